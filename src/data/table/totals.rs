//! Rows of totals or averages below a table. A label alone proves nothing: the numbers must add up.

use std::sync::Arc;

use super::raw::{Cell, RawTable};
use super::spelling::{may_be_missing, number_text};
use crate::text::{count, quote};

const MOST_ROWS: usize = 3;
const TOTAL: [&str; 7] = ["total", "totals", "totale", "sum", "summe", "gesamt", "gesamtergebnis"];
const AVERAGE: [&str; 4] = ["average", "mean", "avg", "mittelwert"];

pub fn without_totals(mut table: Arc<RawTable>, notices: &mut Vec<String>) -> Arc<RawTable> {
    let rows = table.rows();
    let is_end = |&body: &usize| (body..rows).all(|row| Footer { table: &table, body, row }.is_summary());
    if let Some(body) = (rows.saturating_sub(MOST_ROWS).max(1)..rows).find(is_end) {
        notices.push(format!("{}: left out {} of totals", table.row_place(body), count(rows - body, "row")));
        Arc::make_mut(&mut table).truncate(body);
    } else if let Some(label) = (Footer { table: &table, body: rows - 1, row: rows - 1 }).label(&TOTAL) {
        let place = table.row_place(rows - 1);
        notices.push(format!("{place}: {} is read as data, since it does not add up the rows above", quote(label)));
    }
    table
}

/// A `row` that may sum up the first `body` rows.
struct Footer<'a> {
    table: &'a RawTable,
    body: usize,
    row: usize,
}

impl Footer<'_> {
    fn is_summary(&self) -> bool {
        if self.label(&TOTAL).is_some() {
            // Other columns may hold averages, and the cells may have been rounded after they were added.
            self.numbers().any(|(column, number)| self.terms(column) >= 3 && self.is_sum(column, number, 1e-3))
        } else if self.label(&AVERAGE).is_some() {
            self.body >= 10
                && self.numbers().count() >= 2
                && self.numbers().all(|(column, number)| self.is_mean(column, number))
        } else {
            self.is_unlabelled_total()
        }
    }

    /// All numbers are sums, and too many or too lonely for chance. Its text is its own, in whatever language.
    fn is_unlabelled_total(&self) -> bool {
        // A look at the nearest rows settles it for nearly all tables, with no pass over a column.
        let stands_out = |&(column, number): &(usize, f64)| {
            let mut nearest = (self.body.saturating_sub(100)..self.body).map(|row| self.table.matrix.get(row, column));
            !nearest.any(|other| 2.0 * other.abs() >= number.abs())
        };
        let large: Vec<_> = self.numbers().filter(stands_out).collect();
        let needed = if self.words().any(|(word, is_own)| is_own && word.is_empty()) { 1 } else { 2 };
        large.len() >= needed
            && self.words().all(|(word, is_own)| is_own || may_be_missing(word))
            && large.iter().copied().chain(self.numbers()).all(|(column, number)| self.is_sum(column, number, 1e-6))
            && large.iter().filter(|&&(column, _)| self.terms(column) >= 5).count() >= needed
    }

    fn numbers(&self) -> impl Iterator<Item = (usize, f64)> {
        let cells = (0..self.table.header.width()).map(|column| (column, self.table.matrix.get(self.row, column)));
        cells.filter(|(_, value)| !value.is_nan())
    }

    /// Each with whether no row of the body has it in that column.
    fn words(&self) -> impl Iterator<Item = (&str, bool)> {
        self.table.words.iter().enumerate().filter_map(|(column, words)| match self.table.cell(self.row, column) {
            Cell::Word(index) => words.get_index(index).map(|(word, seen)| (&**word, seen.first_row >= self.body)),
            Cell::Number(_) => None,
        })
    }

    fn label(&self, labels: &[&str]) -> Option<&str> {
        let is_label = |part: &str| labels.iter().any(|label| part.eq_ignore_ascii_case(label));
        let mut own = self.words().filter(|(_, is_own)| *is_own).map(|(word, _)| word);
        own.find(|word| word.split(|c: char| !c.is_alphabetic()).any(is_label))
    }

    fn above(&self, column: usize) -> impl Iterator<Item = f64> {
        (0..self.body).map(move |row| self.table.matrix.get(row, column)).filter(|value| !value.is_nan())
    }

    fn terms(&self, column: usize) -> usize {
        self.above(column).filter(|&number| number != 0.0).count()
    }

    fn is_sum(&self, column: usize, number: f64, tolerance: f64) -> bool {
        (self.above(column).sum::<f64>() - number).abs() <= tolerance * number.abs()
    }

    /// To as many decimals as `number` has.
    fn is_mean(&self, column: usize, number: f64) -> bool {
        let mean = self.above(column).sum::<f64>() / self.above(column).count() as f64;
        let decimals = number_text(number).split_once('.').map_or(0, |(_, decimals)| decimals.len());
        (mean - number).abs() <= 0.5 / libm::exp10(decimals as f64) + 1e-9 * number.abs()
    }
}
