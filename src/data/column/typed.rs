//! A table's columns, read as features of known kinds. Training, test files and predictions share this.

use foldhash::{HashMap, HashSet};

use super::category::{Category, category_positions};
use super::feature::{Feature, FeatureKind};
use super::infer::not_a_number_error;
use crate::data::error::{DataError, Result};
use crate::data::table::spelling::{may_be_missing, truth};
use crate::data::table::{Cell, Matrix, RawTable};
use crate::text::quote;

/// Gives a column's cells as numbers: NaN if missing, and for a category its place among the categories.
pub struct TypedColumn<'a> {
    table: &'a RawTable,
    pub column: usize,
    of_word: Vec<f64>,
    category_of_number: Option<HashMap<u64, f64>>,
    missing_category: Option<f64>,
}

impl<'a> TypedColumn<'a> {
    /// Levels that `kind` lacks are added to its end, in order.
    pub fn new(table: &'a RawTable, column: usize, kind: &mut FeatureKind) -> Result<Self> {
        let words = table.words[column].keys();
        let unless_missing = |word: &str, value: Option<f64>| value.or(may_be_missing(word).then_some(f64::NAN));
        let of_word = match kind {
            FeatureKind::Categorical { categories } => return Ok(Self::of_categories(table, column, categories)),
            FeatureKind::Number => {
                let values = words.map(|word| unless_missing(word, table.header.notation.number(word)));
                values.collect::<Option<_>>().ok_or_else(|| not_a_number_error(table, column, ""))?
            }
            FeatureKind::Boolean => {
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
        Ok(Self { table, column, of_word, category_of_number: None, missing_category: None })
    }

    fn of_categories(table: &'a RawTable, column: usize, categories: &mut Vec<Category>) -> Self {
        let word_category = |word: &str| {
            let is_known =
                || categories.iter().any(|category| matches!(category, Category::Text(text) if text == word));
            let among_numbers = || table.real_words(column).next().is_none();
            let is_missing = may_be_missing(word)
                && !is_known()
                && (!categories.is_empty() || table.is_missing_text(word) || among_numbers());
            if is_missing { Category::Missing } else { Category::Text(word.to_owned()) }
        };
        let words: Vec<Category> = table.words[column].keys().map(|word| word_category(word)).collect();
        let numbers: HashSet<u64> = table.numbers(column).take(table.number_count(column)).map(f64::to_bits).collect();
        let number_category = |bits: &u64| Category::Number(f64::from_bits(*bits));

        let mut unseen: Vec<Category> = {
            let known = category_positions(categories);
            words
                .iter()
                .cloned()
                .chain(numbers.iter().map(number_category))
                .filter(|category| known(category).is_none())
                .collect()
        };
        unseen.sort_by(Category::order);
        unseen.dedup();
        categories.append(&mut unseen);

        let position = category_positions(categories);
        let code = |category: &Category| position(category).map_or(f64::NAN, |position| position as f64);
        Self {
            table,
            column,
            of_word: words.iter().map(code).collect(),
            category_of_number: Some(numbers.iter().map(|bits| (*bits, code(&number_category(bits)))).collect()),
            missing_category: position(&Category::Missing).map(|position| position as f64),
        }
    }

    #[inline]
    pub fn value(&self, row: usize) -> f64 {
        match (self.table.cell(row, self.column), &self.category_of_number) {
            (Cell::Word(index), _) => self.of_word[index],
            (Cell::Number(number), None) => number,
            (Cell::Number(number), Some(categories)) => categories[&number.to_bits()],
        }
    }

    pub fn changes_nothing(&self) -> bool {
        self.category_of_number.is_none() && self.of_word.is_empty()
    }

    fn means_missing(&self, value: f64) -> bool {
        value.is_nan() || Some(value) == self.missing_category
    }

    pub fn missing_rows(&self) -> impl Iterator<Item = usize> {
        let any = self.of_word.iter().any(|&value| self.means_missing(value));
        (0..if any { self.table.rows() } else { 0 }).filter(|&row| self.means_missing(self.value(row)))
    }
}

/// Columns of one table, each with the way to read it.
pub struct TypedColumns<'a> {
    pub table: &'a RawTable,
    pub columns: Vec<TypedColumn<'a>>,
}

impl<'a> TypedColumns<'a> {
    /// `features` gain the categories that they lack.
    pub fn new(table: &'a RawTable, columns: &[usize], features: &mut [Feature]) -> Result<Self> {
        let readers =
            columns.iter().zip(features).map(|(&column, feature)| TypedColumn::new(table, column, &mut feature.kind));
        Ok(Self { table, columns: readers.collect::<Result<_>>()? })
    }

    pub fn push_row(&self, row: usize, values: &mut Vec<f64>) {
        values.extend(self.columns.iter().map(|reader| reader.value(row)));
    }

    pub fn fill_rows(&self, rows: &[usize], values: &mut [f64]) {
        for (&row, values) in rows.iter().zip(values.chunks_exact_mut(self.columns.len())) {
            values.iter_mut().zip(&self.columns).for_each(|(value, reader)| *value = reader.value(row));
        }
    }

    /// The table's own cells, if these are neighbouring columns that reading would not change.
    pub fn unchanged(&self) -> Option<Matrix> {
        let first = self.columns.first()?.column;
        let columns = first..first + self.columns.len();
        let is_unchanged =
            |(column, reader): (usize, &TypedColumn)| reader.column == column && reader.changes_nothing();
        columns.clone().zip(&self.columns).all(is_unchanged).then(|| self.table.matrix.columns(columns))
    }
}
