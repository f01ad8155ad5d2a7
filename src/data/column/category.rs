//! The values of a categorical column.

use std::cmp::Ordering;
use std::fmt;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use crate::data::table::spelling::{Notation, may_be_missing, number_text, truth};

/// One value of a column of categories.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Category {
    Number(f64),
    Text(String),
    Missing,
}

#[derive(PartialEq, Eq, Hash)]
enum CategoryKey<'a> {
    Number(u64),
    Text(&'a str),
    Missing,
}

impl Category {
    fn key(&self) -> CategoryKey<'_> {
        match self {
            Self::Number(number) => CategoryKey::Number(number.to_bits()),
            Self::Text(text) => CategoryKey::Text(text),
            Self::Missing => CategoryKey::Missing,
        }
    }

    /// Also of a number that is kept as it is spelt, such as `007` or `1.10`.
    pub(super) fn value(&self) -> Option<f64> {
        match self {
            Self::Number(number) => Some(*number),
            // Longer ones are not exact.
            Self::Text(text) if text.trim_start_matches('0').len() <= 15 => Notation::POINT.number(text),
            Self::Text(_) | Self::Missing => None,
        }
    }

    pub(super) fn truth(&self) -> Option<bool> {
        match self {
            Self::Number(number) => [0.0, 1.0].contains(number).then_some(*number == 1.0),
            Self::Text(text) => truth(text),
            Self::Missing => None,
        }
    }

    /// Numbers by value, then text. What may mean missing comes last, so that its spelling moves no input.
    fn order(&self, other: &Self) -> Ordering {
        let rank = |category: &Self| match category {
            Self::Number(_) => 0,
            Self::Text(text) => 1 + u8::from(may_be_missing(text)),
            Self::Missing => 3,
        };
        let value = |category: &Self| category.value().unwrap_or(f64::INFINITY);
        let by_value = value(self).total_cmp(&value(other));
        by_value.then_with(|| rank(self).cmp(&rank(other))).then_with(|| match (self, other) {
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            _ => Ordering::Equal,
        })
    }
}

impl fmt::Display for Category {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => out.write_str(&number_text(*number)),
            Self::Text(text) => out.write_str(text),
            Self::Missing => out.write_str("(missing)"),
        }
    }
}

/// Where each of `categories` stands.
pub fn category_positions(categories: &[Category]) -> impl Fn(&Category) -> Option<usize> {
    let index: HashMap<_, _> = categories.iter().map(Category::key).zip(0..).collect();
    move |category| index.get(&category.key()).copied()
}

/// Appends those of `found` that are new, in order.
pub fn add_categories(categories: &mut Vec<Category>, found: impl Iterator<Item = Category>) {
    let position = category_positions(categories);
    let mut new: Vec<Category> = found.filter(move |category| position(category).is_none()).collect();
    new.sort_by(Category::order);
    new.dedup();
    categories.append(&mut new);
}
