//! A feature's kind, and reading a table's column as that kind. Training, test files and predictions share this.

use std::cmp::Ordering;
use std::fmt;

use foldhash::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::error::{DataError, Result};
use super::profile::not_a_number;
use super::spelling::{may_be_missing, number_text, truth};
use super::table::{Cell, Table};
use super::wording::quote;

/// One value of a column of categories.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Level {
    Number(f64),
    Text(String),
    Missing,
}

#[derive(PartialEq, Eq, Hash)]
pub(super) enum LevelKey<'a> {
    Number(u64),
    Text(&'a str),
    Missing,
}

impl Level {
    fn key(&self) -> LevelKey<'_> {
        match self {
            Self::Number(number) => LevelKey::Number(number.to_bits()),
            Self::Text(text) => LevelKey::Text(text),
            Self::Missing => LevelKey::Missing,
        }
    }

    /// Numbers by value, then text. What may mean missing comes last, so that its spelling moves no input.
    fn order(&self, other: &Self) -> Ordering {
        let rank = |level: &Self| match level {
            Self::Number(_) => 0,
            Self::Text(text) => 1 + u8::from(may_be_missing(text)),
            Self::Missing => 3,
        };
        rank(self).cmp(&rank(other)).then_with(|| match (self, other) {
            (Self::Number(a), Self::Number(b)) => a.total_cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            _ => Ordering::Equal,
        })
    }
}

impl fmt::Display for Level {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(number) => out.write_str(&number_text(*number)),
            Self::Text(text) => out.write_str(text),
            Self::Missing => out.write_str("(missing)"),
        }
    }
}

/// Where each of `levels` stands.
pub(super) fn positions(levels: &[Level]) -> impl Fn(&Level) -> Option<usize> {
    let index: HashMap<_, _> = levels.iter().map(Level::key).zip(0..).collect();
    move |level| index.get(&level.key()).copied()
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Kind {
    Number,
    /// Read as 0 or 1, and then a number.
    Boolean,
    Category {
        levels: Vec<Level>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Feature {
    pub name: String,
    /// The column's place in the training file, from 0.
    pub position: usize,
    #[serde(flatten)]
    pub kind: Kind,
}

/// Gives a column's cells as numbers: NaN if missing, and for a category its place among the levels.
pub(super) struct ColumnReader<'a> {
    table: &'a Table,
    pub column: usize,
    of_word: Vec<f64>,
    level_of_number: Option<HashMap<u64, f64>>,
    missing_level: Option<f64>,
}

impl<'a> ColumnReader<'a> {
    /// Levels that `kind` lacks are added to its end, in order.
    pub fn new(table: &'a Table, column: usize, kind: &mut Kind) -> Result<Self> {
        let words = table.words[column].keys();
        let unless_missing = |word: &str, value: Option<f64>| value.or(may_be_missing(word).then_some(f64::NAN));
        let of_word = match kind {
            Kind::Category { levels } => return Ok(Self::of_categories(table, column, levels)),
            Kind::Number => {
                let values = words.map(|word| unless_missing(word, table.header.notation.number(word)));
                values.collect::<Option<_>>().ok_or_else(|| not_a_number(table, column, ""))?
            }
            Kind::Boolean => {
                let value = |word: &str| unless_missing(word, truth(word).map(f64::from));
                let values = table.words[column].iter().map(|(word, seen)| {
                    value(word).ok_or_else(|| {
                        let message = format!(
                            "{}: {} is neither true nor false",
                            table.place(seen.first_row, column),
                            quote(word)
                        );
                        DataError::in_file(message, "write true or false, as in the training data")
                    })
                });
                values.collect::<Result<_>>()?
            }
        };
        Ok(Self { table, column, of_word, level_of_number: None, missing_level: None })
    }

    fn of_categories(table: &'a Table, column: usize, levels: &mut Vec<Level>) -> Self {
        let word_level = |word: &str| {
            let is_known = || levels.iter().any(|level| level.key() == LevelKey::Text(word));
            let among_numbers = || table.real_words(column).next().is_none();
            let is_missing = may_be_missing(word)
                && !is_known()
                && (!levels.is_empty() || table.is_missing_text(word) || among_numbers());
            if is_missing { Level::Missing } else { Level::Text(word.to_owned()) }
        };
        let words: Vec<Level> = table.words[column].keys().map(|word| word_level(word)).collect();
        let numbers: HashSet<u64> = table.numbers(column).take(table.number_count(column)).map(f64::to_bits).collect();
        let number_level = |bits: &u64| Level::Number(f64::from_bits(*bits));

        let mut unseen: Vec<Level> = {
            let known = positions(levels);
            words
                .iter()
                .cloned()
                .chain(numbers.iter().map(number_level))
                .filter(|level| known(level).is_none())
                .collect()
        };
        unseen.sort_by(Level::order);
        unseen.dedup();
        levels.append(&mut unseen);

        let position = positions(levels);
        let code = |level: &Level| position(level).map_or(f64::NAN, |position| position as f64);
        Self {
            table,
            column,
            of_word: words.iter().map(code).collect(),
            level_of_number: Some(numbers.iter().map(|bits| (*bits, code(&number_level(bits)))).collect()),
            missing_level: position(&Level::Missing).map(|position| position as f64),
        }
    }

    #[inline]
    pub fn value(&self, row: usize) -> f64 {
        match (self.table.cell(row, self.column), &self.level_of_number) {
            (Cell::Word(index), _) => self.of_word[index],
            (Cell::Number(number), None) => number,
            (Cell::Number(number), Some(levels)) => levels[&number.to_bits()],
        }
    }

    pub fn changes_nothing(&self) -> bool {
        self.level_of_number.is_none() && self.of_word.is_empty()
    }

    fn means_missing(&self, value: f64) -> bool {
        value.is_nan() || Some(value) == self.missing_level
    }

    pub fn missing_rows(&self) -> impl Iterator<Item = usize> {
        let any = self.of_word.iter().any(|&value| self.means_missing(value));
        (0..if any { self.table.rows() } else { 0 }).filter(|&row| self.means_missing(self.value(row)))
    }
}
