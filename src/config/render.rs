//! Writes an experiment back as one TOML file that needs no base and no overrides.

use super::axis::Part;
use super::value::{Entry, key_text};
use super::{Axis, Experiment, Name, Value};

/// Sections in the usual order, each with its settings.
pub fn render_settings(settings: &[(Name, Value)]) -> String {
    let mut text = String::new();
    for section in ["data", "model", "train", "search", "output"] {
        let line = |(name, value): &(Name, Value)| {
            Some(format!("{} = {value}\n", key_text(name.to_string().strip_prefix(section)?.strip_prefix('.')?)))
        };
        text += &table(&format!("[{section}]"), settings.iter().filter_map(line).collect());
    }
    text
}

fn table(heading: &str, lines: String) -> String {
    if lines.is_empty() { lines } else { format!("\n{heading}\n{lines}") }
}

fn lines(entries: &[Entry]) -> String {
    entries.iter().map(|entry| format!("{} = {}\n", key_text(&entry.key), entry.node.value)).collect()
}

fn list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(", "))
}

impl Axis {
    /// Its values and ranges.
    pub fn to_toml(&self) -> String {
        list(self.parts.iter().map(|part| match part {
            Part::One(node) => node.value.to_string(),
            Part::Range(span, _) => {
                let (spacing, [first, last]) =
                    (if span.is_log { "log" } else { "linear" }, span.ends.map(Value::Number));
                format!(
                    "{{ {spacing} = [{first}, {last}]{} }}",
                    span.count.map_or_else(String::new, |count| format!(", count = {count}"))
                )
            }
        }))
    }
}

impl Experiment {
    pub(crate) fn to_toml(&self) -> String {
        let document = &self.document;
        let mut text = document
            .description
            .as_ref()
            .map_or_else(String::new, |text| format!("description = {}\n", Value::text(text)));
        text += &render_settings(
            &document.settings.iter().map(|setting| (setting.name, setting.node.value.clone())).collect::<Vec<_>>(),
        );
        let swept = document.axes.iter().filter(|axis| axis.name.is_some());
        let mut sweep: String = swept.map(|axis| format!("{} = {}\n", key_text(&axis.label), axis.to_toml())).collect();
        let label = |&place: &usize| Value::text(&document.axes[place].label).to_string();
        let zip =
            list(self.dimensions.iter().filter(|group| group.len() > 1).map(|group| list(group.iter().map(label))));
        for (key, items) in
            [("zip", zip), ("exclude", list(self.exclude.iter().map(|rule| rule.node.value.to_string())))]
        {
            if items != "[]" {
                sweep += &format!("{key} = {items}\n");
            }
        }
        text += &table("[sweep]", sweep);
        for axis in &document.axes {
            for (part, settings) in axis.parts.iter().zip(&axis.cases) {
                let Part::One(case) = part else { continue };
                text += &format!("\n[cases.{}.{}]\n", key_text(&axis.label), key_text(&case.value.label()));
                text.extend(
                    settings
                        .iter()
                        .map(|setting| format!("{} = {}\n", key_text(&setting.name.to_string()), setting.node.value)),
                );
            }
        }
        text.extend(self.checks.iter().map(|check| table("[[check]]", lines(&check.entries))));
        text.extend(self.baseline.iter().map(|baseline| table("[baseline]", lines(&baseline.entries))));
        text.trim_start().into()
    }
}
