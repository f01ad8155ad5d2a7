//! Rows of totals or averages below a table, or of totals at its top. A label alone proves nothing: the numbers must add up.

use std::ops::Range;
use std::sync::Arc;

use super::raw::{Cell, Occurrences, RawTable};
use super::spelling::{may_be_missing, number_text};
use crate::text::{count, quote};

const MOST_ROWS: usize = 8;
const TOTAL: [&str; 7] = ["total", "totals", "totale", "sum", "summe", "gesamt", "gesamtergebnis"];
const AVERAGE: [&str; 4] = ["average", "mean", "avg", "mittelwert"];
const STATISTIC: [&str; 9] = ["min", "minimum", "max", "maximum", "count", "median", "std", "stdev", "sd"];

pub fn without_totals(mut table: Arc<RawTable>, notices: &mut Vec<String>) -> Arc<RawTable> {
    let rows = table.rows();
    let is_end = |&end: &usize| {
        let at = |row| Summary { table: &table, body: 0..end, row };
        // Below a row that adds up, a label is enough.
        let is_labelled = |row| [&TOTAL[..], &AVERAGE, &STATISTIC].iter().any(|labels| at(row).label(labels).is_some());
        at(end).is_summary() && (end + 1..rows).all(|row| is_labelled(row) || at(row).is_summary())
    };
    if let Some(end) = (rows.saturating_sub(MOST_ROWS).max(1)..rows).find(is_end) {
        notices.push(format!("{}: left out {} of totals", table.row_place(end), count(rows - end, "row")));
        Arc::make_mut(&mut table).truncate(end);
    } else if (Summary { table: &table, body: 1..rows, row: 0 }).is_labelled_total() {
        notices.push(format!("{}: left out 1 row of totals", table.row_place(0)));
        return Arc::new(table.without_first_row());
    } else if let Some(label) = (Summary { table: &table, body: 0..rows - 1, row: rows - 1 }).label(&TOTAL) {
        let place = table.row_place(rows - 1);
        notices.push(format!("{place}: {} does not add up the rows above, so it is no row of totals", quote(label)));
    }
    table
}

/// A `row` that may sum up the rows of the `body`.
struct Summary<'a> {
    table: &'a RawTable,
    body: Range<usize>,
    row: usize,
}

impl Summary<'_> {
    fn is_summary(&self) -> bool {
        if self.label(&TOTAL).is_some() {
            let blanks = self.words().filter(|(word, _)| word.is_empty()).count();
            self.is_labelled_total() || (blanks > 0 && blanks + 1 == self.table.header.width())
        } else if self.label(&AVERAGE).is_some() {
            self.body.len() >= 10
                && (self.numbers().count() >= 2 || self.numbers().any(|(_, number)| number.fract() != 0.0))
                && self.numbers().all(|(column, number)| self.is_mean(column, number))
        } else {
            self.is_unlabelled_total()
        }
    }

    /// Other columns may hold averages, and the cells may have been rounded after they were added.
    fn is_labelled_total(&self) -> bool {
        self.label(&TOTAL).is_some()
            && self.numbers().any(|(column, number)| self.terms(column) >= 3 && self.is_sum(column, number, 1e-3))
    }

    /// All numbers are sums, and too many or too lonely for chance. Its text is its own, in whatever language.
    fn is_unlabelled_total(&self) -> bool {
        // A look at the nearest rows settles it for nearly all tables, with no pass over a column.
        let stands_out = |&(column, number): &(usize, f64)| {
            let mut nearest = self.body.clone().rev().take(100).map(|row| self.table.matrix.get(row, column));
            !nearest.any(|other| 2.0 * other.abs() >= number.abs())
        };
        let large: Vec<_> = self.numbers().filter(stands_out).collect();
        let needed = if self.words().any(|(word, is_own)| is_own && word.is_empty()) { 1 } else { 2 };
        large.len() >= needed
            && self.words().all(|(word, is_own)| is_own || may_be_missing(word))
            && large.iter().copied().chain(self.numbers()).all(|(column, number)| {
                self.is_sum(column, number, 1e-6) || rounds_to(self.column(column).sum(), number)
            })
            && large.iter().filter(|&&(column, _)| self.terms(column) >= 5).count() >= needed
    }

    fn numbers(&self) -> impl Iterator<Item = (usize, f64)> {
        let cells = (0..self.table.header.width()).map(|column| (column, self.table.matrix.get(self.row, column)));
        cells.filter(|(_, value)| !value.is_nan())
    }

    /// Each with whether no row of the body has it in that column.
    fn words(&self) -> impl Iterator<Item = (&str, bool)> {
        let is_own = move |seen: &Occurrences| {
            if self.row < self.body.start { seen.count == 1 } else { seen.first_row >= self.body.end }
        };
        self.table.words.iter().enumerate().filter_map(move |(column, words)| match self.table.cell(self.row, column) {
            Cell::Word(index) => words.get_index(index).map(|(word, seen)| (&**word, is_own(seen))),
            Cell::Number(_) => None,
        })
    }

    fn label(&self, labels: &[&str]) -> Option<&str> {
        let is_label = |part: &str| labels.iter().any(|label| part.eq_ignore_ascii_case(label));
        let mut own = self.words().filter(|(_, is_own)| *is_own).map(|(word, _)| word);
        own.find(|word| word.split(|c: char| !c.is_alphabetic()).any(is_label))
    }

    fn column(&self, column: usize) -> impl Iterator<Item = f64> {
        self.body.clone().map(move |row| self.table.matrix.get(row, column)).filter(|value| !value.is_nan())
    }

    fn terms(&self, column: usize) -> usize {
        self.column(column).filter(|&number| number != 0.0).count()
    }

    fn is_sum(&self, column: usize, number: f64, tolerance: f64) -> bool {
        (self.column(column).sum::<f64>() - number).abs() <= tolerance * number.abs()
    }

    fn is_mean(&self, column: usize, number: f64) -> bool {
        rounds_to(self.column(column).sum::<f64>() / self.column(column).count() as f64, number)
    }
}

/// To as many decimals as `number` has.
fn rounds_to(exact: f64, number: f64) -> bool {
    let decimals = number_text(number).split_once('.').map_or(0, |(_, decimals)| decimals.len());
    (exact - number).abs() <= 0.5 / libm::exp10(decimals as f64) + 1e-9 * number.abs()
}
