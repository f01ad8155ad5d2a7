//! One axis of a sweep: a setting with its values, or a group of named cases.

use std::sync::Arc;

use rayon::prelude::*;

use super::{Assignment, MAX_RUNS, Name, Node, Span, Value};
use crate::error::{Origin, Result};
use crate::memory;

/// An item of an axis's list.
#[derive(Clone, Debug)]
pub enum Part {
    One(Node),
    Range(Span, Origin),
}

#[derive(Clone, Debug)]
pub struct Axis {
    /// The heading of its column.
    pub label: String,
    /// `None` for cases.
    pub name: Option<Name>,
    pub origin: Origin,
    /// For cases, their names.
    pub parts: Vec<Part>,
    /// For cases, the settings of each part.
    pub cases: Vec<Vec<Assignment>>,
}

/// An axis's values, one for each row of its dimension.
pub type Values = Arc<[Value]>;

impl Axis {
    pub fn parse(name: Name, origin: Origin, node: &Node) -> Result<Self> {
        let part = |node: &Node| {
            let Value::Table(_) = node.value else { return name.accept(node).map(Part::One) };
            let span = Span::parse(node, !name.kind().takes_fractions())?;
            for end in span.ends {
                name.kind().check(&format!("`{name}`"), &node.with(Value::Number(end)))?;
            }
            Ok(Part::Range(span, node.origin.clone()))
        };
        if node.items().is_empty() {
            return Err(node
                .origin
                .error(format!("the axis `{name}` has no values"), "list at least one, or remove the axis"));
        }
        let parts = node.items().iter().map(part).collect::<Result<_>>()?;
        Ok(Self { label: name.to_string(), name: Some(name), origin, parts, cases: Vec::new() })
    }

    /// `None` if a range has no `count`.
    pub fn len(&self) -> Option<u64> {
        self.parts.iter().map(|part| if let Part::Range(span, _) = part { span.count } else { Some(1) }).sum()
    }

    /// The length, where the axis must have one.
    pub fn grid_len(&self) -> Result<u64> {
        let open = self.spans().find(|(span, _)| span.count.is_none()).map_or(&self.origin, |(_, origin)| origin);
        self.len().ok_or_else(|| {
            open.error(
                "this range needs a `count` or a `step`",
                "only the search methods random, sobol and tpe draw from open ranges, and never in a `zip`",
            )
        })
    }

    pub fn spans(&self) -> impl Iterator<Item = (&Span, &Origin)> {
        self.parts
            .iter()
            .filter_map(|part| if let Part::Range(span, origin) = part { Some((span, origin)) } else { None })
    }

    /// All values, where an open range gives its ends.
    pub fn values(&self) -> Result<Values> {
        let len = self.len().unwrap_or(0);
        let too_many = |cause: String| {
            self.origin.error(format!("the axis `{}` has {len} values and {cause}", self.label), "take fewer")
        };
        if len > MAX_RUNS {
            return Err(too_many(format!("a plan holds {MAX_RUNS} runs")));
        }
        memory::require(2.0 * len as f64 * size_of::<Value>() as f64).map_err(too_many)?;
        let mut values = Vec::new();
        for part in &self.parts {
            match part {
                Part::One(node) => values.push(node.value.clone()),
                Part::Range(span, _) => {
                    let indices = (0..span.count.unwrap_or(2) as usize).into_par_iter().with_min_len(1 << 14);
                    values.par_extend(indices.map(|index| Value::Number(span.value(index as u64))));
                }
            }
        }
        Ok(values.into())
    }

    /// The value for a uniform number from [0, 1). Without an open range, every value is as likely.
    pub fn draw(&self, uniform: f64) -> Value {
        let is_open = self.len().is_none();
        let weight = |part: &Part| {
            if let (Part::Range(span, _), false) = (part, is_open) { span.count.unwrap_or(1) as f64 } else { 1.0 }
        };
        let mut place = uniform * self.parts.iter().map(weight).sum::<f64>();
        let mut parts = &self.parts[..];
        while parts.len() > 1 && place >= weight(&parts[0]) {
            place -= weight(&parts[0]);
            parts = &parts[1..];
        }
        match &parts[0] {
            Part::One(node) => node.value.clone(),
            Part::Range(span, _) if is_open => Value::Number(span.draw(place)),
            Part::Range(span, _) => Value::Number(span.value(place as u64)),
        }
    }

    pub fn is_numeric(&self) -> bool {
        self.parts.iter().all(|part| !matches!(part, Part::One(node) if node.value.as_number().is_none()))
    }

    /// With each range cut down to its ends.
    pub fn corners(&self) -> Vec<Value> {
        let corners = |part: &Part| match part {
            Part::One(node) => vec![node.value.clone()],
            Part::Range(span, _) => span.ends.map(Value::Number).into(),
        };
        self.parts.iter().flat_map(corners).collect()
    }

    /// What choosing `value` sets.
    pub fn assignments(&self, value: &Value) -> Vec<Assignment> {
        let place = self.parts.iter().position(|part| matches!(part, Part::One(node) if node.value == *value));
        let Some(name) = self.name else { return place.map_or_else(Vec::new, |place| self.cases[place].clone()) };
        let origin = match place.map(|place| &self.parts[place]) {
            Some(Part::One(node)) => &node.origin,
            _ => self.spans().next().map_or(&self.origin, |(_, origin)| origin),
        };
        vec![Assignment {
            name,
            origin: self.origin.clone(),
            node: Node { value: value.clone(), origin: origin.clone() },
        }]
    }

    /// The settings that it can change.
    pub fn names(&self) -> impl Iterator<Item = Name> {
        self.name.into_iter().chain(self.cases.iter().flatten().map(|assignment| assignment.name))
    }

    /// Keeps only the value at `row`.
    pub fn pin(&mut self, row: usize) -> Result<()> {
        let value = self.values()?[row].clone();
        if self.name.is_none() {
            self.cases = vec![self.cases.swap_remove(row)];
        }
        self.parts = vec![Part::One(Node { value, origin: self.origin.clone() })];
        Ok(())
    }
}
