//! A table's columns, read as features of known kinds. Training, test files and predictions share this.

use foldhash::{HashMap, HashSet};

use super::category::{Category, add_categories, category_positions};
use super::feature::{Feature, FeatureKind};
use super::infer::not_a_number_error;
use crate::data::error::{DataError, Result};
use crate::data::table::spelling::{may_be_missing, truth};
use crate::data::table::{Cell, Matrix, RawTable};
use crate::text::quote;

/// Gives a column's cells as numbers: NaN if missing, and for a category its place among the categories.
pub struct TypedColumn<'a> {
    table: &'a RawTable,
    pub position: usize,
    of_word: Vec<f64>,
    category_of_number: Option<HashMap<u64, f64>>,
    missing_category: Option<f64>,
}

impl<'a> TypedColumn<'a> {
    /// Categories that `kind` lacks are added to its end, in order.
    pub fn new(table: &'a RawTable, position: usize, kind: &mut FeatureKind) -> Result<Self> {
        if let FeatureKind::Categorical { categories } = kind {
            return Ok(Self::of_categories(table, position, categories));
        }
        let is_boolean = *kind == FeatureKind::Boolean;
        let mut of_word = Vec::new();
        for (word, seen) in &table.words[position] {
            let value = if is_boolean { truth(word).map(f64::from) } else { table.header.notation.number(word) };
            of_word.push(match value {
                Some(value) => value,
                None if may_be_missing(word) => f64::NAN,
                None if is_boolean => {
                    let place = table.place(seen.first_row, position);
                    let message = format!("{place}: {} is neither true nor false", quote(word));
                    return Err(DataError::in_file(message, "write true or false, as in the training data"));
                }
                None => return Err(not_a_number_error(table, position, "")),
            });
        }
        Ok(Self { table, position, of_word, category_of_number: None, missing_category: None })
    }

    fn of_categories(table: &'a RawTable, position: usize, categories: &mut Vec<Category>) -> Self {
        let word_category = |word: &str| {
            let text = Category::Text(word.to_owned());
            if !may_be_missing(word) || categories.contains(&text) {
                return text;
            }
            let is_among_numbers = table.real_words(position).next().is_none();
            let is_after_training = !categories.is_empty();
            if is_after_training || is_among_numbers || table.is_missing_text(word) { Category::Missing } else { text }
        };
        let words: Vec<Category> = table.words[position].keys().map(|word| word_category(word)).collect();
        let numbers: HashSet<u64> =
            table.numbers(position).take(table.number_count(position)).map(f64::to_bits).collect();
        let number_category = |bits: &u64| Category::Number(f64::from_bits(*bits));
        add_categories(categories, words.iter().cloned().chain(numbers.iter().map(number_category)));

        let place_of = category_positions(categories);
        let value = |category: &Category| place_of(category).map_or(f64::NAN, |place| place as f64);
        Self {
            table,
            position,
            of_word: words.iter().map(value).collect(),
            category_of_number: Some(numbers.iter().map(|bits| (*bits, value(&number_category(bits)))).collect()),
            missing_category: place_of(&Category::Missing).map(|place| place as f64),
        }
    }

    #[inline]
    pub fn value(&self, row: usize) -> f64 {
        match (self.table.cell(row, self.position), &self.category_of_number) {
            (Cell::Word(index), _) => self.of_word[index],
            (Cell::Number(number), None) => number,
            (Cell::Number(number), Some(categories)) => categories[&number.to_bits()],
        }
    }

    fn changes_nothing(&self) -> bool {
        self.category_of_number.is_none() && self.of_word.is_empty()
    }

    fn means_missing(&self, value: f64) -> bool {
        value.is_nan() || Some(value) == self.missing_category
    }

    pub fn missing_rows(&self) -> impl Iterator<Item = usize> {
        let any = self.of_word.iter().any(|&value| self.means_missing(value));
        let searched_rows = if any { self.table.rows() } else { 0 };
        (0..searched_rows).filter(|&row| self.means_missing(self.value(row)))
    }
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
