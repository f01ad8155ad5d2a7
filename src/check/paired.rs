//! The one-sided paired t-test.

use statrs::distribution::{ContinuousCDF, StudentsT};

use crate::rank::mean;

/// The chance of differences this far above 0 if their true mean is 0. `None` for fewer than two.
pub fn p_value(differences: &[f64]) -> Option<f64> {
    let (count, mean) = (differences.len() as f64, mean(differences.iter().copied()));
    let distribution = StudentsT::new(0.0, 1.0, count - 1.0).ok()?;
    let variance =
        differences.iter().map(|difference| (difference - mean) * (difference - mean)).sum::<f64>() / (count - 1.0);
    let statistic = mean / (variance / count).sqrt();
    Some(if statistic.is_finite() { distribution.sf(statistic) } else { f64::from(mean <= 0.0) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn matches_the_closed_form_for_two_degrees_of_freedom() {
        // t = 2 sqrt(3), and the tail is (1 - t / sqrt(2 + t^2)) / 2.
        let expected = (1.0 - (12.0f64 / 14.0).sqrt()) / 2.0;
        assert!((p_value(&[1.0, 2.0, 3.0]).unwrap() - expected).abs() < 1e-12);
        assert_eq!([p_value(&[1.0, 1.0]), p_value(&[0.0, 0.0]), p_value(&[1.0])], [Some(0.0), Some(1.0), None]);
    }
}
