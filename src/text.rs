//! Text that other programs will read.

use std::borrow::Cow;

/// Puts an apostrophe before a cell that a spreadsheet would run as a formula. Numbers stay as they are.
pub fn spreadsheet_safe(cell: &str) -> Cow<'_, str> {
    let is_formula = cell.trim_start().starts_with(['=', '+', '-', '@']) && cell.parse::<f64>().is_err();
    if is_formula { format!("'{cell}").into() } else { cell.into() }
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
