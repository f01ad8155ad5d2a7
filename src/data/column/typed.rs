//! A table's columns, read as features of known kinds. Training, test files and predictions share this.

use foldhash::{HashMap, HashSet};

use super::category::{Category, add_categories, category_positions};
use super::feature::{Feature, FeatureKind};
use super::infer::{not_a_number_error, require_calculated};
use super::synonyms::{known_category, respelling_notice, usual_spellings};
use crate::data::error::{DataError, Result};
use crate::data::table::spelling::{is_code, may_be_missing, truth};
use crate::data::table::{Cell, Matrix, RawTable};
use crate::text::quote;

/// Gives a column's cells as numbers: NaN if missing, and for a category its place among the categories.
pub struct TypedColumn<'a> {
    table: &'a RawTable,
    pub position: usize,
    of_word: Vec<f64>,
    /// By a number's bits and its trailing zeros.
    category_of_number: Option<HashMap<(u64, u8), f64>>,
    trailing_zeros: Vec<u8>,
    missing_category: Option<f64>,
    /// Its gaps are the second of two values.
    is_tick_box: bool,
    /// Says which cells are read as another spelling.
    pub notice: Option<String>,
}

impl<'a> TypedColumn<'a> {
    /// Categories that `kind` lacks are added to its end, in order.
    pub fn new(table: &'a RawTable, position: usize, kind: &mut FeatureKind) -> Result<Self> {
        require_calculated(table, position)?;
        if let FeatureKind::Categorical { categories } = kind {
            return Self::of_categories(table, position, categories);
        }
        let is_boolean = *kind == FeatureKind::Boolean;
        let mut of_word = Vec::new();
        for (word, seen) in &table.words[position] {
            let value = if is_boolean { truth(word).map(f64::from) } else { table.header.notation.number(word) };
            of_word.push(match value {
                Some(value) => value,
                None if may_be_missing(word) => f64::NAN,
                None if is_boolean => return Err(not_a_truth_error(table, seen.first_row, position)),
                None => return Err(not_a_number_error(table, position, "")),
            });
        }
        let is_no_truth =
            |&row: &usize| matches!(table.cell(row, position), Cell::Number(it) if it != 0.0 && it != 1.0);
        if is_boolean
            && table.number_count(position) > 0
            && let Some(row) = (0..table.rows()).find(is_no_truth)
        {
            return Err(not_a_truth_error(table, row, position));
        }
        let trailing_zeros = Vec::new();
        Ok(Self {
            table,
            position,
            of_word,
            category_of_number: None,
            trailing_zeros,
            missing_category: None,
            is_tick_box: false,
            notice: None,
        })
    }

    fn of_categories(table: &'a RawTable, position: usize, categories: &mut Vec<Category>) -> Result<Self> {
        let trailing_zeros = table.trailing_zeros(position)?;
        let numbers = number_keys(table, position, &trailing_zeros);
        let words = table.words[position].keys().map(|word| Category::Text(word.to_string()));
        let written: Vec<Category> = words.chain(numbers.iter().map(spelt_number)).collect();
        let read = match categories.as_slice() {
            [] => first_categories(table, position, &numbers),
            known => later_categories(&written, known),
        };
        let is_news = |(_, read): &(&Category, &Category)| match read {
            Category::Text(_) => true,
            Category::Number(_) => !categories.is_empty(),
            Category::Missing => false,
        };
        let notice = respelling_notice(written.iter().zip(&read).filter(is_news));
        add_categories(categories, read.iter().cloned());

        let place_of = category_positions(categories);
        let mut values = read.iter().map(|category| place_of(category).map_or(f64::NAN, |place| place as f64));
        Ok(Self {
            table,
            position,
            of_word: values.by_ref().take(table.words[position].len()).collect(),
            category_of_number: Some(numbers.into_iter().zip(values).collect()),
            trailing_zeros,
            missing_category: place_of(&Category::Missing).map(|place| place as f64),
            is_tick_box: categories.get(1) == Some(&Category::Missing),
            notice: notice.map(|notice| format!("{}, {}: {notice}", table.header.file, table.header.mention(position))),
        })
    }

    #[inline]
    pub fn value(&self, row: usize) -> f64 {
        match (self.table.cell(row, self.position), &self.category_of_number) {
            (Cell::Word(index), _) => self.of_word[index],
            (Cell::Number(number), None) => number,
            (Cell::Number(number), Some(categories)) => categories[&number_key(number, &self.trailing_zeros, row)],
        }
    }

    fn changes_nothing(&self) -> bool {
        self.category_of_number.is_none() && self.of_word.is_empty()
    }

    fn means_missing(&self, value: f64) -> bool {
        value.is_nan() || Some(value) == self.missing_category
    }

    /// Whether its missing cells stand for values that are not known.
    pub fn is_imputed(&self) -> bool {
        !self.is_tick_box
    }

    pub fn missing_rows(&self) -> impl Iterator<Item = usize> {
        let any = self.of_word.iter().any(|&value| self.means_missing(value));
        let searched_rows = if any { self.table.rows() } else { 0 };
        (0..searched_rows).filter(|&row| self.means_missing(self.value(row)))
    }
}

fn not_a_truth_error(table: &RawTable, row: usize, column: usize) -> DataError {
    let message = format!("{}: {} is neither true nor false", table.place(row, column), quote(table.text(row, column)));
    DataError::in_file(message, "write true or false; to train on other values, list the column in `data.categorical`")
}

#[inline]
fn number_key(number: f64, trailing_zeros: &[u8], row: usize) -> (u64, u8) {
    (number.to_bits(), trailing_zeros.get(row).copied().unwrap_or(0))
}

/// The different numbers of a column, in order.
fn number_keys(table: &RawTable, column: usize, trailing_zeros: &[u8]) -> Vec<(u64, u8)> {
    let keys = (0..table.rows()).filter_map(|row| match table.cell(row, column) {
        Cell::Number(number) => Some(number_key(number, trailing_zeros, row)),
        Cell::Word(_) => None,
    });
    let mut keys = Vec::from_iter(keys.take(table.number_count(column)).collect::<HashSet<_>>());
    keys.sort_unstable();
    keys
}

fn spelt_number(&(bits, zeros): &(u64, u8)) -> Category {
    let number = f64::from_bits(bits);
    if zeros == 0 { Category::Number(number) } else { Category::Text(format!("{number}{}", "0".repeat(zeros.into()))) }
}

/// What the words and then the `numbers` of the training file mean.
fn first_categories(table: &RawTable, column: usize, numbers: &[(u64, u8)]) -> Vec<Category> {
    let is_among_numbers = !table.has_text(column);
    let is_missing = |word: &str| may_be_missing(word) && (is_among_numbers || table.is_missing_text(word));
    let words = table.words[column].iter().map(|(word, seen)| (if is_missing(word) { "" } else { word }, seen.count));
    let spellings = usual_spellings(&words.collect::<Vec<_>>());
    let word_category = |word: &str| if word.is_empty() { Category::Missing } else { Category::Text(word.to_owned()) };
    spellings.into_iter().map(word_category).chain(numbers.iter().map(spelt_number)).collect()
}

/// What the cells that are `written` in a test file or in new rows mean.
fn later_categories(written: &[Category], known: &[Category]) -> Vec<Category> {
    let find = known_category(known);
    let unknown = |category: &Category| match category {
        Category::Text(word) if may_be_missing(word) => Category::Missing,
        _ => category.clone(),
    };
    // A file that has both `3.10` and `3.1` tells them apart.
    let is_written = category_positions(written);
    let is_other = |read: &Category| {
        matches!(read, Category::Text(text) if !is_code(text)) && read.value().is_some() && is_written(read).is_some()
    };
    let read = |category| find(category).filter(|read| !is_other(read)).unwrap_or_else(|| unknown(category));
    written.iter().map(read).collect()
}

/// Columns of one table, each with the way to read it.
pub struct TypedColumns<'a> {
    pub table: &'a RawTable,
    pub columns: Vec<TypedColumn<'a>>,
}

impl<'a> TypedColumns<'a> {
    /// `features` gain the categories that they lack.
    pub fn new(table: &'a RawTable, positions: &[usize], features: &mut [Feature]) -> Result<Self> {
        let mut columns = Vec::new();
        for (&position, feature) in positions.iter().zip(features) {
            columns.push(TypedColumn::new(table, position, &mut feature.kind)?);
        }
        Ok(Self { table, columns })
    }

    /// For the table that `features` were found in.
    pub fn in_place(table: &'a RawTable, features: &mut [Feature]) -> Result<Self> {
        let positions: Vec<usize> = features.iter().map(|feature| feature.position).collect();
        Self::new(table, &positions, features)
    }

    pub fn notices(&self) -> impl Iterator<Item = String> {
        self.columns.iter().filter_map(|column| column.notice.clone())
    }

    /// Writes the values of `rows`, one row after the other.
    pub fn fill_rows(&self, rows: &[usize], mut values: &mut [f64]) {
        for &row in rows {
            let own = values.split_off_mut(..self.columns.len()).expect("there is a value for each cell");
            for (value, column) in own.iter_mut().zip(&self.columns) {
                *value = column.value(row);
            }
        }
    }

    /// For each row, whether one of its cells is missing.
    pub fn incomplete_rows(&self) -> Vec<bool> {
        let mut incomplete = vec![false; self.table.rows()];
        for row in self.columns.iter().flat_map(TypedColumn::missing_rows) {
            incomplete[row] = true;
        }
        incomplete
    }

    /// The table's own cells, if these are neighbouring columns that reading would not change.
    pub fn unchanged(&self) -> Option<Matrix> {
        let first = self.columns.first()?.position;
        let span = first..first + self.columns.len();
        let are_neighbours = self.columns.iter().map(|column| column.position).eq(span.clone());
        let is_unchanged = are_neighbours && self.columns.iter().all(TypedColumn::changes_nothing);
        is_unchanged.then(|| self.table.matrix.columns(span))
    }
}
