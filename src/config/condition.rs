//! The conditions of `exclude` and `where`.

use std::ops::{Bound, RangeBounds};

use super::fields::{Field, Fields};
use super::keys::SEED;
use super::kind::{Kind, NUMBER};
use super::suggest::did_you_mean;
use super::value::{Entry, flatten};
use super::{Axis, Name, Node, Value};
use crate::error::{Error, Result};

pub const BOUND_FIELDS: &[Field] = &[
    ("min", Some(NUMBER), "At least"),
    ("max", Some(NUMBER), "At most"),
    ("above", Some(NUMBER), "More than"),
    ("below", Some(NUMBER), "Less than"),
];

/// Conditions that must all hold.
#[derive(Clone, Debug)]
pub struct Rule {
    pub conditions: Vec<Condition>,
    pub node: Node,
}

#[derive(Clone, Debug)]
pub struct Condition {
    /// A setting's name, a case axis, `seed` or `fold`.
    pub subject: String,
    test: Test,
}

#[derive(Clone, Debug)]
enum Test {
    OneOf(Vec<Value>),
    Within([(Bound<f64>, Bound<f64>); 2]),
}

impl Rule {
    pub fn parse(node: &Node, axes: &[Axis]) -> Result<Self> {
        let entries = node.entries("{ train.optimizer = \"adam\", train.learning_rate = { above = 0.1 } }")?;
        let entries = flatten(entries, "", &|key| BOUND_FIELDS.iter().any(|field| field.0 == key));
        let conditions = entries.iter().map(|entry| Condition::parse(entry, axes)).collect::<Result<Vec<_>>>()?;
        let entries = entries.into_iter().zip(&conditions).map(|(entry, condition)| match &condition.test {
            // As accepted, so that a path is still the same one when the rule is written elsewhere.
            Test::OneOf(values) if values.len() == 1 => Entry { node: entry.node.with(values[0].clone()), ..entry },
            _ => entry,
        });
        Ok(Self { node: node.with(Value::Table(entries.collect())), conditions })
    }

    pub fn selects_nothing(&self) -> Error {
        let help = "`gradsweep plan --csv` lists the runs; all conditions must hold, and one on a setting that does not apply is false";
        self.node.origin.error("this `where` selects no run", help)
    }
}

impl Condition {
    fn parse(entry: &Entry, axes: &[Axis]) -> Result<Self> {
        let subject = if entry.key == "train.seed" { "seed" } else { &entry.key };
        let cases = axes.iter().find(|axis| axis.name.is_none() && axis.label == subject);
        let name = match (subject, cases) {
            ("seed" | "fold", _) | (_, Some(_)) => None,
            _ => Some(Name::parse(subject, &entry.key_origin).map_err(|error| {
                match did_you_mean(subject, axes.iter().map(|axis| axis.label.as_str()).chain(["seed"])) {
                    Some(guess) => entry.key_origin.error(format!("there is no setting or axis `{subject}`"), guess),
                    None => error,
                }
            })?),
        };
        let accept = |node: &Node| match (name, cases) {
            (Some(name), _) => name.accept(node).map(|node| node.value),
            (_, Some(_)) => Ok(Value::text(node.as_name())),
            _ => SEED.check(&format!("`{subject}`"), node).map(|()| node.value.clone()),
        };
        let test = match &entry.node.value {
            Value::Table(entries) => {
                let fields = Fields::check(entries, "a condition", BOUND_FIELDS)?;
                let is_numeric = |name: Name| {
                    name.kind().options().iter().any(|kind| matches!(kind, Kind::Number(..) | Kind::Whole(..)))
                };
                if cases.is_some() || name.is_some_and(|name| !is_numeric(name)) {
                    return Err(entry.node.origin.error(
                        format!("`{subject}` is not a number, so it has no bounds"),
                        "give a value, or a list of values",
                    ));
                }
                let bound = |key, make: fn(f64) -> Bound<f64>| fields.number(key).map_or(Bound::Unbounded, make);
                Test::Within([
                    (bound("min", Bound::Included), bound("max", Bound::Included)),
                    (bound("above", Bound::Excluded), bound("below", Bound::Excluded)),
                ])
            }
            value if name.is_some_and(|name| name.kind().accepts(value)) => {
                // A list of activations may be one for each layer, or a choice among single ones.
                let singles = value.as_list().unwrap_or_default().iter().filter_map(|item| accept(item).ok());
                Test::OneOf([accept(&entry.node)?].into_iter().chain(singles).collect())
            }
            _ => Test::OneOf(entry.node.items().iter().map(accept).collect::<Result<_>>()?),
        };
        Ok(Self { subject: subject.into(), test })
    }

    pub fn holds(&self, value: &Value) -> bool {
        match (&self.test, value) {
            (Test::OneOf(values), _) => values.contains(value),
            (Test::Within(ranges), Value::Number(number)) => ranges.iter().all(|range| range.contains(number)),
            (Test::Within(_), _) => false,
        }
    }
}
