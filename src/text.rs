//! Numbers and users' text, worded as the command, the report and the messages word them.

use std::borrow::Cow;
use std::fmt::Display;

/// Puts an apostrophe before a cell that a spreadsheet would run as a formula. Numbers stay as they are.
pub(crate) fn spreadsheet_safe(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}

/// "1 row", "2 rows"
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// 1,048,576
pub(crate) fn grouped(number: usize) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// "1 run", "2,000 runs"
pub fn counted(number: usize, noun: &str) -> String {
    count(number, noun).replacen(&number.to_string(), &grouped(number), 1)
}

pub(crate) fn significant(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1).parse().unwrap_or(number)
}

pub(crate) fn with_digits(number: f64, digits: usize) -> String {
    match significant(number, digits) {
        short if short == 0.0 || (1e-4..1e6).contains(&short.abs()) => short.to_string(),
        short => format!("{short:e}"),
    }
}

/// Four significant digits, for people.
pub fn rounded(number: f64) -> String {
    // Rounding the very largest floats up would overflow.
    if significant(number, 4).is_finite() { with_digits(number, 4) } else { format!("{number:.3e}").to_lowercase() }
}

/// "0.9533 ± 0.038". A NaN deviation is left out, and a NaN mean is "-".
pub fn spread(mean: f64, deviation: f64) -> String {
    if mean.is_nan() {
        "-".into()
    } else if deviation.is_nan() {
        rounded(mean)
    } else {
        format!("{} ± {}", rounded(mean), with_digits(deviation, 2))
    }
}

/// As in the tables: the shortest text that reads back exactly, and none for NaN.
pub fn number_text(number: f64) -> String {
    if number.is_nan() { String::new() } else { zmij::Buffer::new().format(number).into() }
}

/// Without the control characters that would steer a terminal or start a new line in a log.
pub fn printable(text: &str) -> String {
    text.chars().map(|letter| if letter.is_control() { '\u{fffd}' } else { letter }).collect()
}

/// Text from a file, in backticks, cut short and safe to print on a terminal.
pub fn quote(text: impl Display) -> String {
    const LONGEST: usize = 40;
    let text = text.to_string();
    match text.char_indices().nth(LONGEST) {
        Some((end, _)) => format!("`{}...`", printable(&text[..end])),
        None => format!("`{}`", printable(&text)),
    }
}

/// "`a`, `b` and 7 more"
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    const MOST: usize = 8;
    let mut items = items.into_iter();
    let shown = items.by_ref().take(MOST).map(quote).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn formulas_become_text_and_nothing_else_changes() {
        for formula in ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1"] {
            assert_eq!(spreadsheet_safe(formula), format!("'{formula}"));
        }
        for plain in ["-1.5", "+3", "-1e-7", "a=b", "", "<script>"] {
            assert_eq!(spreadsheet_safe(plain), plain);
        }
    }
}
