//! One experiment file, sorted into its parts.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use super::axis::Part;
use super::kind::Kind;
use super::suggest::guess_or_list;
use super::value::{Entry, flatten};
use super::{Axis, Name, Node, Value};
use crate::error::{Error, Origin, Result, SourceText};

const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_EXTENDS: usize = 32;
const SECTIONS: [&str; 5] = ["data", "model", "train", "search", "output"];
const OTHER_KEYS: [&str; 6] = ["description", "extends", "sweep", "cases", "check", "baseline"];
/// Columns of the tables, which a case axis must not be named after.
const COLUMNS: [&str; 14] = [
    "run",
    "config",
    "seed",
    "fold",
    "status",
    "epochs",
    "epoch",
    "steps",
    "best_epoch",
    "rank",
    "runs",
    "converged",
    "diverged",
    "epochs_median",
];

#[derive(Clone, Debug)]
pub struct Assignment {
    pub name: Name,
    /// Of the key.
    pub origin: Origin,
    pub node: Node,
}

#[derive(Clone, Debug, Default)]
pub struct Document {
    pub description: Option<String>,
    pub settings: Vec<Assignment>,
    /// Cases first, each group as written.
    pub axes: Vec<Axis>,
    /// Lists of axis labels.
    pub zip: Option<Vec<Vec<Node>>>,
    pub exclude: Option<Vec<Node>>,
    pub checks: Option<Vec<Node>>,
    pub baseline: Vec<Entry>,
    /// The layer of the file that was named; lower ones are its bases, and higher ones come from `--set`.
    pub top_layer: usize,
}

impl Document {
    pub fn load(path: &Path) -> Result<Self> {
        Self::parse(path.display().to_string(), read(path, None)?, path.parent().unwrap_or(path), MAX_EXTENDS)
    }

    pub fn from_text(text: &str, folder: &Path) -> Result<Self> {
        Self::parse("experiment".into(), text.into(), folder, MAX_EXTENDS)
    }

    /// Bases get lower layers than the files that extend them.
    fn parse(name: String, text: String, folder: &Path, layer: usize) -> Result<Self> {
        let root = Node::parse_document(&Arc::new(SourceText { name, text, folder: folder.into(), layer }))?;
        let entries = root.entries("")?;
        let own = Self { top_layer: layer, ..Self::from_entries(entries)? };
        let Some(Entry { node, .. }) =
            entries.iter().find(|entry| entry.key == "extends" && !entry.node.value.is_none())
        else {
            return Ok(own);
        };
        Kind::Path.check("`extends`", node)?;
        if layer == 0 {
            return Err(node.origin.error(
                format!("`extends` goes in a circle, or deeper than {MAX_EXTENDS} files"),
                "a file cannot be its own base",
            ));
        }
        let path = folder.join(node.value.label());
        let mut base = Self::parse(
            path.display().to_string(),
            read(&path, Some(&node.origin))?,
            path.parent().unwrap_or(&path),
            layer - 1,
        )?;
        base.extend(own);
        Ok(base)
    }

    pub(super) fn from_entries(entries: &[Entry]) -> Result<Self> {
        let mut document = Self::default();
        let mut settings = Vec::new();
        for entry @ Entry { key, node, .. } in entries {
            match key.as_str() {
                "extends" => {}
                "description" => {
                    document.description = Some(Kind::Text.check("`description`", node).map(|()| node.value.label())?)
                }
                "sweep" => document.read_sweep(node.entries("[sweep]")?)?,
                "cases" => {
                    let cases =
                        node.entries("[cases.shape.deep]")?.iter().map(case_axis).collect::<Result<Vec<_>>>()?;
                    document.axes.splice(0..0, cases);
                }
                "check" => {
                    document.checks = Some(if node.value.is_none() { Vec::new() } else { node.items().to_vec() })
                }
                "baseline" if node.value.is_none() => {
                    document.baseline = vec![Entry { key: "path".into(), ..entry.clone() }]
                }
                "baseline" => document.baseline = node.entries("[baseline]")?.to_vec(),
                _ if SECTIONS.contains(&key.as_str()) => {
                    settings.push(node.entries(&format!("[{key}]")).map(|_| entry.clone())?)
                }
                _ if !matches!(node.value, Value::Table(_) | Value::List(_)) || key.contains('.') => {
                    settings.push(entry.clone())
                }
                _ => {
                    return Err(entry.key_origin.error(
                        format!("there is no section `{key}`"),
                        guess_or_list(key, SECTIONS.into_iter().chain(OTHER_KEYS)),
                    ));
                }
            }
        }
        document.settings.extend(assignments(&settings)?);
        Ok(document)
    }

    fn read_sweep(&mut self, entries: &[Entry]) -> Result<()> {
        for Entry { key, key_origin, node } in
            flatten(entries, "", &|key| ["linear", "log", "count", "step"].contains(&key))
        {
            let list = || if node.value.is_none() { &[] } else { node.items() };
            match key.as_str() {
                "zip" => {
                    let groups = if list().iter().all(|item| item.value.as_text().is_some()) && !list().is_empty() {
                        std::slice::from_ref(&node)
                    } else {
                        list()
                    };
                    groups.iter().try_for_each(|group| Kind::List(&Kind::Text).check("a group of `zip`", group))?;
                    self.zip = Some(groups.iter().map(|group| group.items().to_vec()).collect());
                }
                "exclude" => self.exclude = Some(list().to_vec()),
                _ if key.starts_with("exclude.") => {
                    return Err(key_origin.error(
                        "`exclude` is a list of tables",
                        "write it like exclude = [{ train.optimizer = \"adam\" }]",
                    ));
                }
                // Seeds repeat a configuration, so they are never an axis of their own.
                "train.seed" => {
                    let seeds = Axis::parse(Name::parse(&key, &key_origin)?, key_origin.clone(), &node)?;
                    seeds.grid_len()?;
                    let node =
                        node.with(Value::List(seeds.values()?.iter().map(|seed| node.with(seed.clone())).collect()));
                    self.settings.extend(assignments(&[Entry { key: "train.seeds".into(), key_origin, node }])?);
                }
                "train.seeds" | "data.fold" => {
                    return Err(key_origin.error(
                        format!("`{key}` cannot be swept"),
                        "every configuration already runs once for each seed and fold: set it in its section",
                    ));
                }
                _ if self.axes.iter().any(|axis| axis.label == key) => return Err(twice(&key, &key_origin)),
                _ => self.axes.push(Axis::parse(
                    per_run(Name::parse(&key, &key_origin)?, &key_origin)?,
                    key_origin,
                    &node,
                )?),
            }
        }
        Ok(())
    }
}

fn read(path: &Path, named_at: Option<&Origin>) -> Result<String> {
    let mut bytes = Vec::new();
    let (message, help) = match std::fs::File::open(path)
        .and_then(|file| file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
    {
        Ok(len) if len as u64 <= MAX_FILE_BYTES => return Ok(crate::data::decode(&bytes).into_owned()),
        Ok(_) => (
            format!("{} is larger than {} MiB", path.display(), MAX_FILE_BYTES >> 20),
            "keep large data in a file of its own, and name it in `data.path`",
        ),
        Err(error) => {
            (format!("cannot read {}: {error}", path.display()), "name an experiment file; `gradsweep init` writes one")
        }
    };
    Err(named_at.map_or_else(
        || Error::invalid(&message, help),
        |origin| origin.error(&message, "paths are relative to the file that names them"),
    ))
}

fn twice(key: &str, origin: &Origin) -> Error {
    origin.error(format!("`{key}` is given twice"), "keep one")
}

fn per_run(name: Name, origin: &Origin) -> Result<Name> {
    if name.key.is_per_run() {
        Ok(name)
    } else {
        Err(origin.error(format!("`{name}` holds for the whole sweep, so it cannot vary"), "set it in its own section"))
    }
}

fn assignments(entries: &[Entry]) -> Result<Vec<Assignment>> {
    let mut assignments: Vec<Assignment> = Vec::new();
    for Entry { key, key_origin, node } in flatten(entries, "", &|_| false) {
        let name = Name::parse(&key, &key_origin)?;
        if assignments.iter().any(|earlier| earlier.name == name) {
            return Err(twice(&key, &key_origin));
        }
        assignments.push(Assignment { name, node: name.accept(&node)?, origin: key_origin });
    }
    Ok(assignments)
}

fn case_axis(group: &Entry) -> Result<Axis> {
    const EXAMPLE: &str =
        "[cases.AXIS.NAME], such as [cases.shape.deep], and then settings such as model.hidden = [8, 8]";
    let Entry { key: label, key_origin: origin, node } = group;
    let is_column = |label: &str| {
        COLUMNS.contains(&label) || ["train_", "val_", "test_"].iter().any(|split| label.starts_with(split))
    };
    if is_column(label) || Name::find(label).is_some() || node.entries(EXAMPLE)?.is_empty() {
        let message =
            format!("a case axis needs cases, and a name that no column or setting has; `{label}` will not do");
        return Err(origin.error(message, format!("write {EXAMPLE}")));
    }
    let mut axis =
        Axis { label: label.clone(), name: None, origin: origin.clone(), parts: Vec::new(), cases: Vec::new() };
    for case in node.entries(EXAMPLE)? {
        let entries = case.node.entries(EXAMPLE)?;
        if entries.iter().any(|entry| Name::find(&format!("{}.{}", case.key, entry.key)).is_some()) {
            return Err(origin.error(format!("the case `{label}` belongs to no axis"), format!("write {EXAMPLE}")));
        }
        let settings = assignments(entries)?;
        settings.iter().try_for_each(|setting| per_run(setting.name, &setting.origin).map(drop))?;
        axis.parts.push(Part::One(Node { value: Value::text(&case.key), origin: case.key_origin.clone() }));
        axis.cases.push(settings);
    }
    Ok(axis)
}
