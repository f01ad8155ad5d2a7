//! Numbers and settings as a reader wants them.

use crate::config::Value;
use crate::rank::Summary;
use crate::text::{rounded, significant, with_digits};
use crate::train::Score;

pub fn short(value: &Value) -> String {
    match value {
        Value::Number(number) if number.fract() != 0.0 => rounded(*number),
        Value::Text(text) if text.len() > 40 => format!("...{}", &text[text.ceil_char_boundary(text.len() - 37)..]),
        Value::Text(text) => text.to_string(),
        _ => value.brief(),
    }
}

/// The mean, and the deviation if there are several runs.
pub fn spread(summary: Summary, score: Score) -> String {
    match summary.mean_and_sd(score) {
        (mean, _) if mean.is_nan() => "-".into(),
        (mean, deviation) if deviation.is_nan() => rounded(mean),
        (mean, deviation) => format!("{} ± {}", rounded(mean), with_digits(deviation, 2)),
    }
}

/// Labels for ascending numbers, with three digits or as many more as neighbours need to differ.
pub fn told_apart(numbers: &[f64]) -> Vec<String> {
    let differ =
        |digits: usize| numbers.windows(2).all(|pair| significant(pair[0], digits) != significant(pair[1], digits));
    let digits = (3..8).find(|&digits| differ(digits)).unwrap_or(8);
    let label = |&number: &f64| match number.fract() == 0.0 && number.abs() < 1e6 {
        true => number.to_string(),
        false => with_digits(number, digits),
    };
    numbers.iter().map(label).collect()
}
