//! What a column holds, judged from its cells alone.

use crate::data::error::{DataError, Result};
use crate::data::table::spelling::{
    Notation, RECALCULATE, UNCALCULATED, folded, is_code, is_date, is_quantity, may_be_missing, truth,
};
use crate::data::table::{Cell, RawTable};
use crate::setting::Key;
use crate::text::{list, quote};

/// More different values than these are not a handful of classes.
pub const FEW: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    Numbers,
    Booleans,
    Text,
    /// Numbers, some with leading zeros, such as postcodes.
    Codes,
    Empty,
    /// A different value in all or most rows.
    Identifiers,
    Dates,
    /// Numbers that cannot be read as they are written, such as `12%` or `1,234`.
    Quantities,
    /// Numbers in most cells or as most of the different values, and some text.
    Mixed,
}

pub fn column_type(table: &RawTable, column: usize) -> ColumnType {
    let all_words = table.real_words(column);
    let words = all_words.clone().filter(|(word, _)| table.header.notation.number(word).is_none());
    let cells_where = |test: fn(&str) -> bool| -> usize {
        words.clone().filter(|(word, _)| test(word)).map(|(_, seen)| seen.count).sum()
    };
    let present = table.number_count(column) + all_words.map(|(_, seen)| seen.count).sum::<usize>();
    let distinct = words.clone().count();
    let texts = cells_where(|_| true);
    let numbers = present - texts;
    if present == 0 {
        ColumnType::Empty
    } else if texts == 0 && holds_codes(table, column, present) {
        ColumnType::Codes
    } else if texts == 0 {
        ColumnType::Numbers
    } else if numbers >= texts || (numbers > 0 && distinct_numbers(table, column) > distinct) {
        ColumnType::Mixed
    } else if words.clone().all(|(word, _)| truth(word).is_some()) && holds_booleans(table, column, numbers > 0) {
        ColumnType::Booleans
    } else if 2 * cells_where(is_date) > present {
        ColumnType::Dates
    } else if 2 * (numbers + cells_where(is_quantity)) > present {
        ColumnType::Quantities
    } else if are_identifiers(distinct, present) && are_identifiers(distinct_words(table, column), present) {
        ColumnType::Identifiers
    } else {
        ColumnType::Text
    }
}

fn are_identifiers(distinct: usize, present: usize) -> bool {
    (distinct == present && distinct > 3) || (distinct > FEW && 2 * distinct > present)
}

fn codes(table: &RawTable, column: usize) -> impl Iterator<Item = &str> {
    table.real_words(column).map(|(word, _)| word).filter(|word| is_code(word))
}

/// Of a column of numbers. Amounts are padded too: months to two digits, times to four, and a stray cell to any.
fn holds_codes(table: &RawTable, column: usize, present: usize) -> bool {
    const POSTCODE_DIGITS: usize = 5;
    let long_codes = table.real_words(column).filter(|(word, _)| is_code(word) && word.len() > 2);
    let Some(digits) = long_codes.clone().map(|(word, _)| word.len()).min() else { return false };
    if long_codes.map(|(_, seen)| seen.count).sum::<usize>() <= (present / 100).max(1) {
        return false;
    }
    let distinct = distinct_numbers(table, column);
    let smallest = libm::exp10(digits as f64 - 1.0);
    let fits = |number: f64| if distinct <= FEW { number >= 0.0 } else { number >= smallest && number.fract() == 0.0 };
    (distinct <= FEW || digits >= POSTCODE_DIGITS)
        && !are_identifiers(distinct, present)
        && table.numbers(column).all(fits)
}

fn has_both_truths(table: &RawTable, column: usize) -> bool {
    [true, false].iter().all(|&value| table.real_words(column).any(|(word, _)| truth(word) == Some(value)))
}

/// Of a column whose words are all true or false. Beside `yes` alone, `none` or a number is the other answer.
fn holds_booleans(table: &RawTable, column: usize, has_numbers: bool) -> bool {
    let is_answer = |word: &str| may_be_missing(word) && !table.is_missing_text(word);
    has_both_truths(table, column) || !(has_numbers || table.words[column].keys().any(|word| is_answer(word)))
}

/// Of numbers or booleans: one value and gaps, as of a box that is ticked or not. Imputing would make it constant.
pub fn is_one_value_or_missing(table: &RawTable, column: usize) -> bool {
    let words =
        table.real_words(column).map(|(word, _)| truth(word).map(f64::from).or(table.header.notation.number(word)));
    let mut values = words.flatten().chain(table.numbers(column));
    table.words[column].keys().any(|word| may_be_missing(word))
        && values.next().is_some_and(|first| values.all(|value| value == first))
}

/// Whole numbers that count the rows, or that all differ under a name such as `id`.
pub fn numbers_identify_rows(table: &RawTable, column: usize) -> bool {
    let rows = table.rows();
    if rows <= FEW || !table.header.named || !table.is_whole(column) {
        return false;
    }
    let name = table.header.name(column);
    let last_word = name.rsplit([' ', '_', '-', '.']).next().unwrap_or_default().to_lowercase();
    if name.ends_with("Id") || name.ends_with("ID") || ["id", "index", "rowid"].contains(&last_word.as_str()) {
        return distinct_numbers(table, column) + table.words[column].keys().filter(|word| !is_code(word)).count()
            == rows;
    }
    let value = |row| match table.cell(row, column) {
        Cell::Number(number) => number,
        Cell::Word(_) => table.header.notation.number(&table.text(row, column)).unwrap_or(f64::NAN),
    };
    let first = value(0);
    column == 0 && first <= 1.0 && (0..rows).all(|row| value(row) == first + row as f64)
}

/// Different numbers and words, without the missing ones.
pub fn distinct_values(table: &RawTable, column: usize) -> usize {
    distinct_numbers(table, column) + distinct_words(table, column)
}

fn distinct_words(table: &RawTable, column: usize) -> usize {
    let words = table.real_words(column).filter(|(word, _)| !is_code(word));
    words.map(|(word, _)| folded(word)).collect::<foldhash::HashSet<_>>().len()
}

fn distinct_numbers(table: &RawTable, column: usize) -> usize {
    table.numbers(column).map(f64::to_bits).collect::<foldhash::HashSet<_>>().len() + codes(table, column).count()
}

pub fn codes_notice(table: &RawTable, column: usize) -> String {
    let example = quote(codes(table, column).next().unwrap_or_default());
    format!(
        "{} has leading zeros, as in {example}, so it is read as codes and not as amounts",
        table.header.mention(column)
    )
}

/// Only a column that is used needs its formulas' values.
pub fn require_calculated(table: &RawTable, column: usize) -> Result<()> {
    let Some(seen) = table.words[column].get(UNCALCULATED) else { return Ok(()) };
    let message = format!("{}: a formula has no stored value", table.place(seen.first_row, column));
    Err(DataError::in_file(message, RECALCULATE))
}

/// Names the first cell of `column` that is no number. `alternative` is the remedy if the column is not meant as
/// numbers.
pub fn not_a_number_error(table: &RawTable, column: usize, alternative: &str) -> DataError {
    if let Err(error) = require_calculated(table, column) {
        return error;
    }
    let mut words = table.real_words(column).filter(|(word, _)| table.header.notation.number(word).is_none());
    let (word, row) = words.next().map_or(("", 0), |(word, seen)| (word, seen.first_row));
    let with_mark = |decimal_comma| Notation { decimal_comma, grouped: true }.number(word).is_some();
    let is_from_text_file = !table.lines().is_empty();
    let (cause, remedy) = if is_date(word) {
        ("is a date or a time", "turn it into numbers, such as the year or the days since a start")
    } else if is_from_text_file && (with_mark(false) || with_mark(true)) {
        ("has an unclear decimal mark", "write all numbers alike, and set `data.decimal` to \".\" or \",\"")
    } else if word.parse::<f64>().is_ok() {
        ("is infinite or too large", "correct the cell, or empty it to mark it as missing")
    } else if word.starts_with('#') {
        ("is a spreadsheet error", "correct the cell, or empty it to mark it as missing")
    } else {
        ("is not a number", "write a plain number with no unit or symbol, or empty the cell to mark it as missing")
    };
    let help = if alternative.is_empty() { remedy.to_owned() } else { format!("{remedy}; or {alternative}") };
    DataError::in_file(format!("{}: {} {cause}", table.place(row, column), quote(word)), help)
}

/// Refuses a column that `column_type` finds to be identifiers.
pub fn identifiers_error(table: &RawTable, column: usize, key: &'static Key, help: &str) -> DataError {
    let header = &table.header;
    let message = format!(
        "{}, {}: {} different texts in {} rows ({}, ...) look like identifiers",
        header.file,
        header.mention(column),
        distinct_values(table, column),
        table.rows(),
        list(table.real_words(column).take(2).map(|(word, _)| word))
    );
    DataError::new(key, message, help)
}
