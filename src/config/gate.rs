//! `[[check]]` and `[baseline]`, as written.

use std::ops::Bound::{Excluded, Included};
use std::path::{PathBuf, absolute};

use strum::{Display, EnumString, VariantNames};

use super::fields::{Field, Fields};
use super::keys::EPOCH;
use super::kind::{Kind, NOT_NEGATIVE, NUMBER};
use super::suggest::guess_or_list;
use super::value::Entry;
use super::{Axis, Node, Rule, Value};
use crate::error::{Origin, Result};
use crate::train::{Score, Status};

const TOLERANCE: Field = ("tolerance", Some(NOT_NEGATIVE), "An absolute allowance; default 0");
const RELATIVE_TOLERANCE: Field =
    ("relative_tolerance", Some(NOT_NEGATIVE), "An allowance as a share of the expected value; default 0");

pub const CHECK_FIELDS: &[Field] = &[
    ("name", Some(Kind::Text), "What the check is called in the output"),
    ("source", Some(Kind::Text), "Where the expected value comes from"),
    ("metric", Some(Kind::Text), "A metric, or epochs, status, weights, biases or predictions"),
    ("where", None, "Conditions that select runs"),
    ("epoch", Some(EPOCH), "The epoch to look at; by default where each run ended"),
    ("of", Some(Kind::Choice(Aggregate::VARIANTS)), "What is judged; default every"),
    ("min", Some(NUMBER), "The least value that passes"),
    ("max", Some(NUMBER), "The greatest value that passes"),
    ("equals", None, "The expected value"),
    TOLERANCE,
    RELATIVE_TOLERANCE,
    (
        "share",
        Some(Kind::Number(Excluded(0.0), Included(1.0))),
        "With `every`, the share of runs that must pass; default 1",
    ),
];

pub const BASELINE_FIELDS: &[Field] = &[
    ("path", Some(Kind::Path), "The committed CSV file"),
    ("metrics", Some(Kind::List(&Kind::Text)), "The metrics to compare; by default the one that ranks"),
    TOLERANCE,
    RELATIVE_TOLERANCE,
    (
        "confidence",
        Some(Kind::Number(Included(0.5), Excluded(1.0))),
        "A worsening must also be significant at this level across the paired seeds",
    ),
];

#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Aggregate {
    Every,
    Mean,
    Median,
    Min,
    Max,
    Best,
}

#[derive(Clone, Copy, Debug, PartialEq, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Quantity {
    #[strum(disabled)]
    Score(Score),
    Epochs,
    BestEpoch,
    Steps,
    Status,
    Weights,
    Biases,
    Predictions,
}

impl Quantity {
    pub fn is_array(self) -> bool {
        matches!(self, Self::Weights | Self::Biases | Self::Predictions)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Tolerance {
    pub absolute: f64,
    pub relative: f64,
}

impl Tolerance {
    fn read(fields: &Fields) -> Self {
        Self {
            absolute: fields.number("tolerance").unwrap_or(0.0),
            relative: fields.number("relative_tolerance").unwrap_or(0.0),
        }
    }

    pub fn around(self, expected: f64) -> f64 {
        self.absolute + if expected.is_finite() { self.relative * expected.abs() } else { 0.0 }
    }
}

#[derive(Clone, Debug)]
pub enum Expectation {
    Status(Status),
    /// Both inclusive; an open end is infinite.
    Between(f64, f64),
    /// A number, or nested lists of them.
    Near(Node, Tolerance),
}

#[derive(Clone, Debug)]
pub struct Check {
    pub name: Option<String>,
    pub source: Option<String>,
    pub metric: Node,
    pub quantity: Quantity,
    pub selection: Option<Rule>,
    pub epoch: Option<u32>,
    pub of: Aggregate,
    pub expectation: Expectation,
    pub share: f64,
    pub entries: Vec<Entry>,
}

impl Check {
    pub fn parse(node: &Node, axes: &[Axis]) -> Result<Self> {
        let entries = node.entries("[[check]]")?;
        let fields = Fields::check(entries, "a check", CHECK_FIELDS)?;
        let metric = fields
            .get("metric")
            .ok_or_else(|| node.origin.error("this check has no `metric`", "add, say, metric = \"train_loss\""))?;
        let name = metric.value.label();
        let quantity = name.parse().map(Quantity::Score).or_else(|_| name.parse()).map_err(|_| {
            let scores: Vec<_> = Score::all().map(|score| score.to_string()).collect();
            let others = ["epochs", "best_epoch", "steps", "status", "weights", "biases", "predictions"];
            metric.origin.error(
                format!("there is no metric `{name}`"),
                guess_or_list(&name, scores.iter().map(String::as_str).chain(others)),
            )
        })?;
        let of = fields.text("of").and_then(|name| name.parse().ok()).unwrap_or(Aggregate::Every);
        let refuse = |key, why: &str| {
            fields
                .get(key)
                .map_or(Ok(()), |node| Err(node.origin.error(format!("`{key}` does not apply to this check"), why)))
        };
        if of != Aggregate::Every {
            refuse("share", "it goes with `of = \"every\"`")?;
            if quantity.is_array() || quantity == Quantity::Status {
                refuse("of", &format!("`{name}` is judged for every run"))?;
            }
        }
        let expectation = match (fields.get("equals"), fields.number("min"), fields.number("max")) {
            (Some(equals), None, None) => expected_value(equals, quantity, &fields)?,
            (None, low, high) if low.or(high).is_some() && quantity != Quantity::Status => {
                Expectation::Between(low.unwrap_or(f64::NEG_INFINITY), high.unwrap_or(f64::INFINITY))
            }
            _ => {
                return Err(metric
                    .origin
                    .error("a check needs either `equals`, or `min` or `max` or both", "a `status` takes `equals`"));
            }
        };
        if !matches!(expectation, Expectation::Near(..)) {
            ["tolerance", "relative_tolerance"]
                .into_iter()
                .try_for_each(|key| refuse(key, "it goes with a number in `equals`"))?;
        }
        if matches!(expectation, Expectation::Between(low, high) if low > high) {
            return Err(metric.origin.error("this check's `min` is above its `max`", "swap them"));
        }
        let selection = fields.get("where").map(|node| Rule::parse(node, axes)).transpose()?;
        let mut entries = entries.to_vec();
        if let (Some(entry), Some(rule)) = (entries.iter_mut().find(|entry| entry.key == "where"), &selection) {
            entry.node = rule.node.clone();
        }
        Ok(Self {
            name: fields.text("name").map(String::from),
            source: fields.text("source").map(String::from),
            metric: metric.clone(),
            quantity,
            selection,
            epoch: fields.number("epoch").map(|epoch| epoch as u32),
            of,
            expectation,
            share: fields.number("share").unwrap_or(1.0),
            entries,
        })
    }
}

fn expected_value(equals: &Node, quantity: Quantity, fields: &Fields) -> Result<Expectation> {
    const ROWS: Kind = Kind::List(&Kind::List(&NUMBER));
    let kind = match quantity {
        Quantity::Status => Kind::Choice(Status::VARIANTS),
        Quantity::Weights => Kind::List(&ROWS),
        Quantity::Biases => ROWS,
        Quantity::Predictions => Kind::List(&Kind::Either(&[NUMBER, Kind::List(&NUMBER)])),
        _ => NUMBER,
    };
    kind.check("`equals`", equals)?;
    let status = equals.value.as_text().and_then(|name| name.parse().ok());
    Ok(status.map_or_else(|| Expectation::Near(equals.clone(), Tolerance::read(fields)), Expectation::Status))
}

#[derive(Clone, Debug)]
pub struct Baseline {
    pub path: PathBuf,
    pub origin: Origin,
    pub metrics: Vec<Node>,
    pub tolerance: Tolerance,
    pub confidence: Option<f64>,
    pub entries: Vec<Entry>,
}

impl Baseline {
    /// `path = "none"` switches a base's baseline off.
    pub fn parse(entries: &[Entry]) -> Result<Option<Self>> {
        let fields = Fields::check(entries, "[baseline]", BASELINE_FIELDS)?;
        let Some(written) = fields.get("path") else {
            let orphan = entries.first().filter(|_| entries.iter().all(|entry| entry.key != "path"));
            return orphan.map_or(Ok(None), |entry| {
                Err(entry
                    .key_origin
                    .error("[baseline] has no `path`", "name the CSV file that `check --update` is to write"))
            });
        };
        let path = written.origin.source.folder.join(written.value.label());
        let anchored = Value::text(&absolute(&path).as_ref().unwrap_or(&path).to_string_lossy());
        let mut entries = entries.to_vec();
        entries.iter_mut().filter(|entry| entry.key == "path").for_each(|entry| entry.node.value = anchored.clone());
        Ok(Some(Self {
            path,
            origin: written.origin.clone(),
            metrics: fields.get("metrics").map_or_else(Vec::new, |node| node.items().to_vec()),
            tolerance: Tolerance::read(&fields),
            confidence: fields.number("confidence"),
            entries,
        }))
    }
}
