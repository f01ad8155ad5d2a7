//! Lays one document over another, for `extends` and `--set`.

use std::path::PathBuf;
use std::sync::Arc;

use super::axis::Part;
use super::value::Entry;
use super::{Assignment, Axis, Document, Name, Node, Value};
use crate::error::{Origin, Result, SourceText};

impl Document {
    pub(super) fn extend(&mut self, over: Self) {
        for setting in &over.settings {
            self.forget(|name| setting.name.replaces(name));
        }
        let in_cases: Vec<Name> = over.axes.iter().filter(|axis| axis.name.is_none()).flat_map(Axis::names).collect();
        self.remove_axes(|name, _| in_cases.iter().any(|set| set.replaces(name)));
        self.settings.extend(over.settings);
        over.axes.into_iter().for_each(|axis| self.add_axis(axis));
        self.description = over.description.or(self.description.take());
        self.zip = over.zip.or(self.zip.take());
        self.exclude = over.exclude.or(self.exclude.take());
        self.checks = over.checks.or(self.checks.take());
        self.baseline.retain(|entry| over.baseline.iter().all(|newer| newer.key != entry.key));
        self.baseline.extend(over.baseline);
        self.top_layer = self.top_layer.max(over.top_layer);
    }

    /// Removes settings from the sections, the cases and the axes.
    fn forget(&mut self, is_gone: impl Fn(Name) -> bool) {
        self.retain(|name, _| !is_gone(name));
    }

    /// Keeps the settings and axes for which `keeps` holds, given their names and where their keys stand.
    pub fn retain(&mut self, keeps: impl Fn(Name, &Origin) -> bool) {
        let cases = self.axes.iter_mut().flat_map(|axis| &mut axis.cases);
        for settings in cases.chain([&mut self.settings]) {
            settings.retain(|setting| keeps(setting.name, &setting.origin));
        }
        self.remove_axes(|name, origin| !keeps(name, origin));
    }

    /// Also from `zip` and `search.per`.
    fn remove_axes(&mut self, is_gone: impl Fn(Name, &Origin) -> bool) {
        for gone in self.axes.extract_if(.., |axis| axis.name.is_some_and(|name| is_gone(name, &axis.origin))) {
            let is_other = |label: &Node| label.value.as_text() != Some(&gone.label);
            self.zip.iter_mut().flatten().for_each(|group| group.retain(is_other));
            let per = self.settings.iter_mut().find(|setting| setting.name.key.name == "search.per");
            if let Some(Assignment { node, .. }) = per.filter(|per| !per.node.value.is_none()) {
                node.value = Value::List(node.items().iter().filter(|label| is_other(label)).cloned().collect());
            }
        }
    }

    fn add_axis(&mut self, axis: Axis) {
        let Some(old) = self.axes.iter_mut().find(|old| old.label == axis.label) else {
            let place =
                if axis.name.is_some() { self.axes.len() } else { self.axes.partition_point(|old| old.name.is_none()) };
            return self.axes.insert(place, axis);
        };
        if axis.name.is_some() {
            *old = axis;
            return;
        }
        for (part, settings) in axis.parts.into_iter().zip(axis.cases) {
            match old
                .parts
                .iter()
                .position(|old| matches!((old, &part), (Part::One(old), Part::One(new)) if old == new))
            {
                Some(place) => {
                    old.cases[place].retain(|old| !settings.iter().any(|new| new.name.replaces(old.name)));
                    old.cases[place].extend(settings);
                }
                None => {
                    old.parts.push(part);
                    old.cases.push(settings);
                }
            }
        }
    }

    /// Applies `KEY=VALUE`, as the `number`th such override.
    pub fn set(&mut self, text: &str, number: usize) -> Result<()> {
        let source = Arc::new(SourceText {
            name: "--set".into(),
            text: text.into(),
            folder: PathBuf::new(),
            layer: self.top_layer + 1 + number,
        });
        let key = text.split('=').next().unwrap_or_default();
        let key_origin = Origin { source: source.clone(), span: 0..key.len() };
        if key.len() == text.len() {
            return Err(key_origin.error("--set needs KEY=VALUE", "such as --set train.epochs=50"));
        }
        let (node, key) = (Node::parse_loosely(&source, key.len() + 1)?, key.trim());
        if let Some(place) = self.axes.iter().position(|axis| axis.label == key) {
            return self.pin(place, key_origin, node);
        }
        if key == "extends" {
            return Err(key_origin.error("--set cannot change `extends`", "write a file that extends the other"));
        }
        let mut parts =
            key.splitn(if key.starts_with("cases.") { 4 } else { 2 }, '.').collect::<Vec<_>>().into_iter().rev();
        let entry = |key: &str, node| Entry { key: key.into(), key_origin: key_origin.clone(), node };
        let innermost = entry(parts.next().unwrap_or_default(), node.clone());
        let nested = parts.fold(innermost, |inner, key| entry(key, node.with(Value::Table([inner].into()))));
        self.extend(Self::from_entries(&[nested])?);
        Ok(())
    }

    /// Narrows an axis to one value, and the axes zipped with it to that value's row.
    fn pin(&mut self, place: usize, origin: Origin, node: Node) -> Result<()> {
        let axis = &self.axes[place];
        let node = axis.name.map_or_else(|| Ok(node.with(Value::text(node.as_name()))), |name| name.accept(&node))?;
        let is_label = |node: &Node, axis: &Axis| node.value.as_text() == Some(&axis.label);
        let group =
            self.zip.iter().flatten().find(|group| group.len() > 1 && group.iter().any(|label| is_label(label, axis)));
        if let (None, Some(name)) = (group, axis.name) {
            self.axes[place] = Axis { origin, parts: vec![Part::One(node)], ..axis.clone() };
            self.forget(|other| other != name && name.replaces(other));
            return Ok(());
        }
        let values = axis.values()?;
        let Some(row) = values.iter().position(|value| *value == node.value) else {
            let known: Vec<_> = values.iter().take(12).map(Value::label).collect();
            let why = if axis.name.is_some() { "it is zipped, so choose one of its rows" } else { "its cases are" };
            return Err(node.origin.error(
                format!("the axis `{}` has no value {}", axis.label, node.value.brief()),
                format!("{why}: {}", known.join(", ")),
            ));
        };
        for (index, axis) in self.axes.iter_mut().enumerate() {
            let is_zipped = group.is_some_and(|group| group.iter().any(|label| is_label(label, axis)));
            if (index == place || is_zipped) && axis.len() == Some(values.len() as u64) {
                axis.pin(row)?;
            }
        }
        Ok(())
    }

    /// Every setting in the sections and the cases.
    pub fn assignments(&self) -> impl Iterator<Item = &Assignment> {
        self.settings.iter().chain(self.axes.iter().flat_map(|axis| axis.cases.iter().flatten()))
    }
}
