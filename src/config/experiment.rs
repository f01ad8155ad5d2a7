//! An experiment whose parts are each valid. Planning checks them against the data and each other.

use std::fmt;
use std::path::Path;

use strum::{Display, EnumString, IntoStaticStr, VariantNames};

use super::reader::Reader;
use super::suggest::guess_or_list;
use super::{Axis, Baseline, Check, Document, Name, Node, Reading, Rule, Value};
use crate::error::{Origin, Result};
use crate::train::{CurvePoints, Extra, Score};

/// How configurations are chosen: `search.method`.
#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString, IntoStaticStr, VariantNames)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum Method {
    /// Every combination of the axes' values.
    Grid,
    /// Independent draws.
    Random,
    /// Draws that cover the ranges evenly.
    Sobol,
    /// Draws near the best results so far.
    Tpe,
}

/// What ranks configurations.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Objective {
    /// The share of runs that converged, then their median epochs.
    Epochs,
    /// The mean of a score over a configuration's runs.
    Mean(Score),
}

impl fmt::Display for Objective {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Epochs => formatter.write_str("epochs"),
            Self::Mean(score) => score.fmt(formatter),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Halving {
    pub factor: u32,
    pub min_epochs: u32,
}

impl Halving {
    /// The epochs at which runs of `budget` epochs are compared.
    pub fn rounds(self, budget: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(Some(self.min_epochs), move |epochs| epochs.checked_mul(self.factor))
            .take_while(move |&epochs| epochs < budget)
    }

    pub fn mean_epochs(self, budget: u32) -> u32 {
        let (mut mean, mut share, mut reached) = (0.0, 1.0, 0);
        for epochs in self.rounds(budget).chain([budget]) {
            mean += share * f64::from(epochs - reached);
            (share, reached) = (share / f64::from(self.factor), epochs);
        }
        mean as u32
    }
}

#[derive(Clone, Debug)]
pub struct Search {
    pub metric: Option<Node>,
    /// Places in `Document::axes`.
    pub per: Option<Vec<usize>>,
    pub method: Method,
    /// 0 for a grid.
    pub trials: usize,
    pub seed: u64,
    pub halving: Option<Halving>,
}

/// `None` leaves the choice to the size of the plan.
#[derive(Clone, Copy, Debug)]
pub struct Output {
    pub curve_points: Option<CurvePoints>,
    pub extras: u8,
    pub run_folders: Option<bool>,
    pub report: bool,
}

/// A parsed experiment file, with its bases and overrides applied.
#[derive(Clone, Debug)]
pub struct Experiment {
    pub(crate) document: Document,
    /// As it was before the overrides, if there are any.
    pub(crate) overridden: Option<Box<Document>>,
    /// Places in `Document::axes` that move together; each axis is in one.
    pub(crate) dimensions: Vec<Vec<usize>>,
    pub(crate) exclude: Vec<Rule>,
    pub(crate) search: Search,
    pub(crate) output: Output,
    pub(crate) checks: Vec<Check>,
    /// The `where` of a check that was set aside because an override left it without runs.
    pub(crate) idle_selection: Option<Rule>,
    pub(crate) baseline: Option<Baseline>,
    /// Of `[search]` and `[output]`.
    pub(crate) reading: Reading,
}

impl Experiment {
    /// Reads an experiment file. Each of `overrides` is `KEY=VALUE`, as for `--set`.
    pub fn load(path: impl AsRef<Path>, overrides: &[&str]) -> Result<Self> {
        Self::with_overrides(Document::load(path.as_ref())?, overrides)
    }

    /// Like [`load`](Self::load), from TOML text whose paths are relative to the working directory.
    pub fn from_toml(text: &str, overrides: &[&str]) -> Result<Self> {
        Self::with_overrides(Document::from_text(text, Path::new(""))?, overrides)
    }

    fn with_overrides(mut document: Document, overrides: &[&str]) -> Result<Self> {
        let overridden = (!overrides.is_empty()).then(|| Box::new(document.clone()));
        for (number, text) in overrides.iter().enumerate() {
            document.set(text, number)?;
        }
        Ok(Self { overridden, ..Self::new(document)? })
    }

    pub(crate) fn new(document: Document) -> Result<Self> {
        let axes = &document.axes;
        let mut reader = Reader::new([&document.settings, &[], &[]]);
        let (search, output) = (search(&mut reader, axes)?, output(&mut reader));
        Ok(Self {
            overridden: None,
            dimensions: dimensions(&document)?,
            exclude: document.exclude.iter().flatten().map(|node| exclusion(node, axes)).collect::<Result<_>>()?,
            search,
            output,
            checks: document.checks.iter().flatten().map(|node| Check::parse(node, axes)).collect::<Result<_>>()?,
            idle_selection: None,
            baseline: Baseline::parse(&document.baseline)?,
            reading: reader.reading,
            document,
        })
    }

    /// The same, without the settings and axes for which `is_gone` holds.
    pub(crate) fn without(&self, is_gone: impl Fn(Name, &Origin) -> bool) -> Result<Self> {
        let mut document = self.document.clone();
        document.retain(|name, origin| !is_gone(name, origin));
        Ok(Self { overridden: self.overridden.clone(), ..Self::new(document)? })
    }

    /// Whether `check` has anything to judge.
    pub fn has_gate(&self) -> bool {
        !self.checks.is_empty() || self.baseline.is_some() || self.idle_selection.is_some()
    }

    pub(crate) fn axes(&self) -> &[Axis] {
        &self.document.axes
    }
}

fn exclusion(node: &Node, axes: &[Axis]) -> Result<Rule> {
    let rule = Rule::parse(node, axes)?;
    if rule.conditions.is_empty() || rule.conditions.iter().any(|condition| condition.subject == "fold") {
        return Err(node.origin.error(
            "an `exclude` needs conditions on settings, case axes or `seed`",
            "such as { train.optimizer = \"adam\" }",
        ));
    }
    Ok(rule)
}

fn find_axis(label: &Node, axes: &[Axis]) -> Result<usize> {
    let text = label.value.label();
    axes.iter().position(|axis| axis.label == text).ok_or_else(|| {
        let help = if axes.is_empty() {
            "add it to [sweep]".into()
        } else {
            guess_or_list(&text, axes.iter().map(|axis| axis.label.as_str()))
        };
        label.origin.error(format!("`{text}` is not an axis of the sweep"), help)
    })
}

/// A zipped group stands where its first axis does.
fn dimensions(document: &Document) -> Result<Vec<Vec<usize>>> {
    let axes = &document.axes;
    let mut dimensions: Vec<Vec<usize>> = Vec::new();
    for labels in document.zip.iter().flatten().filter(|labels| !labels.is_empty()) {
        let mut group = Vec::new();
        for label in labels {
            let place = find_axis(label, axes)?;
            let (axis, first) = (&axes[place], &axes[*group.first().unwrap_or(&place)]);
            if dimensions.iter().flatten().chain(&group).any(|&other| other == place) {
                return Err(label
                    .origin
                    .error(format!("`{}` is zipped twice", axis.label), "put axes that move together in one group"));
            }
            let (len, first_len) = (axis.grid_len()?, first.grid_len()?);
            if len != first_len {
                let message = format!(
                    "`{}` has {len} values and `{}` has {first_len}, so they cannot be zipped",
                    axis.label, first.label
                );
                return Err(label.origin.error(message, "give them as many"));
            }
            group.push(place);
        }
        group.sort_unstable();
        dimensions.push(group);
    }
    let single: Vec<_> =
        (0..axes.len()).filter(|place| !dimensions.iter().flatten().any(|other| other == place)).collect();
    dimensions.extend(single.into_iter().map(|place| vec![place]));
    dimensions.sort_unstable();
    Ok(dimensions)
}

fn search(reader: &mut Reader, axes: &[Axis]) -> Result<Search> {
    let method = reader.choice_or("search.method", Method::Grid);
    let (mut trials, mut seed) = (0.0, 0.0);
    if method != Method::Grid {
        trials = reader.number("search.trials").ok_or_else(|| {
            reader.error(
                "search.method",
                format!("the method {method} needs `search.trials`"),
                "add, say, trials = 100",
            )
        })?;
        seed = reader.number_or("search.seed", 0.0);
    }
    let halving = reader.number("search.halving").map(|factor| match reader.number("search.min_epochs") {
        Some(epochs) => Ok(Halving { factor: factor as u32, min_epochs: epochs as u32 }),
        None => Err(reader.error(
            "search.halving",
            "halving needs `search.min_epochs`",
            "give the epochs of its first round, such as a ninth of `train.epochs`",
        )),
    });
    Ok(Search {
        metric: reader.node("search.metric").cloned(),
        per: reader
            .node("search.per")
            .map(|node| node.items().iter().map(|label| find_axis(label, axes)).collect())
            .transpose()?,
        method,
        trials: trials as usize,
        seed: seed as u64,
        halving: halving.transpose()?,
    })
}

fn output(reader: &mut Reader) -> Output {
    let curve_points = reader.node("output.curve_points").map(|node| match &node.value {
        Value::Number(0.0) => CurvePoints::None,
        Value::Number(count) => CurvePoints::Even((*count as u32).max(2)),
        value if value.as_text() == Some("all") => CurvePoints::All,
        _ => CurvePoints::Auto,
    });
    let record = (curve_points != Some(CurvePoints::None)).then(|| reader.node("output.record")).flatten();
    let extras =
        record.into_iter().flat_map(Node::items).filter_map(|name| name.value.as_text()?.parse::<Extra>().ok());
    Output {
        curve_points,
        extras: extras.fold(0, |bits, extra| bits | extra as u8),
        run_folders: reader.flag("output.run_folders"),
        report: reader.flag_or("output.report", true),
    }
}
