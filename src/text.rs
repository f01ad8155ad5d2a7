//! Numbers and users' text, made fit for people and for other programs.

use std::borrow::Cow;

/// Puts an apostrophe before a cell that a spreadsheet would run as a formula. Numbers stay as they are.
pub fn spreadsheet_safe(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}").into() } else { cell.into() }
}

/// "1 row", "2 rows"
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// Four significant digits, for people.
pub fn rounded(number: f64) -> String {
    let scientific = format!("{number:.3e}");
    match scientific.parse::<f64>() {
        Ok(short) if short == 0.0 || (1e-4..1e6).contains(&short.abs()) => short.to_string(),
        Ok(short) if short.is_finite() => format!("{short:e}"),
        _ => scientific.to_lowercase(),
    }
}

/// Without the control characters that would steer a terminal or start a new line in a log.
pub fn printable(text: &str) -> String {
    text.chars().map(|letter| if letter.is_control() { '\u{fffd}' } else { letter }).collect()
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
