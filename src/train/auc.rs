//! The metrics that depend only on the order of a two-class model's outputs.

use crate::math::sortable;

/// The area under the ROC curve and the average precision, with ties as in scikit-learn; NaN where undefined.
pub fn auc_and_average_precision(rows: impl Iterator<Item = (f64, bool)>) -> [f64; 2] {
    let mut keys = [Vec::new(), Vec::new()];
    for (output, is_positive) in rows {
        if output.is_nan() {
            return [f64::NAN; 2];
        }
        // From the largest output down.
        keys[usize::from(is_positive)].push(!sortable(output));
    }
    keys.iter_mut().for_each(|keys| keys.sort_unstable());
    let [negatives, positives] = keys;
    let (mut area, mut precision) = (0.0, 0.0);
    let (mut hits, mut above) = (0, 0);
    for tied in positives.chunk_by(i64::eq) {
        above += negatives[above..].iter().take_while(|&&key| key < tied[0]).count();
        let level = negatives[above..].iter().take_while(|&&key| key == tied[0]).count();
        hits += tied.len();
        area += tied.len() as f64 * ((negatives.len() - above) as f64 - level as f64 / 2.0);
        precision += tied.len() as f64 * hits as f64 / (hits + above + level) as f64;
    }
    [area / (positives.len() * negatives.len()) as f64, precision / positives.len() as f64]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_pairs_and_precisions() {
        // Three of the four pairs are in order; the precisions at the positives are 1 and 2/3.
        let [auc, precision] =
            auc_and_average_precision([(0.1, false), (0.4, false), (0.35, true), (0.8, true)].into_iter());
        assert_eq!(auc, 0.75);
        assert!((precision - 5.0 / 6.0).abs() < 1e-15);
        let tied = [(-0.0, false), (0.0, true), (0.0, false), (-1.0, false)];
        assert_eq!(auc_and_average_precision(tied.into_iter()), [2.0 / 3.0, 1.0 / 3.0]);
        assert!(auc_and_average_precision([(0.5, true)].into_iter())[0].is_nan());
    }
}
