//! A run's curve, thinned while it is read so that its length costs no memory.

use super::chart::{Point, Scale};
use super::measure::quantile;
use crate::error::Result;
use crate::plan::Run;
use crate::store::Results;
use crate::train::{CurveColumns, Score};

/// Longer curves get a logarithmic axis, on which their start is still visible.
const LINEAR_EPOCHS: f64 = 2000.0;

/// An epoch and a value for each point. NaN is stored as infinite.
pub type Series = Vec<Point>;

#[derive(Clone, Copy)]
pub enum Column {
    Score(Score),
    Parameter(usize),
    Prediction(usize),
}

impl Column {
    fn place(self, columns: CurveColumns) -> Option<usize> {
        let predictions = columns.width() - columns.predictions;
        match self {
            Self::Score(score) => columns.scores.position(score),
            Self::Parameter(place) => (place < columns.parameters).then(|| predictions - columns.parameters + place),
            Self::Prediction(place) => (place < columns.predictions).then(|| predictions + place),
        }
    }
}

/// Keeps both ends, and the lowest and the highest point of each bucket of epochs, so no spike is lost.
#[derive(Clone, Default)]
struct Downsampler {
    kept: Series,
    bucket: u32,
    extremes: Option<[Point; 2]>,
    last: Option<Point>,
}

impl Downsampler {
    fn push(&mut self, bucket: u32, point: Point) {
        if std::mem::replace(&mut self.bucket, bucket) != bucket {
            self.close_bucket();
        }
        if self.last.replace(point).is_none() {
            return self.kept.push(point);
        }
        let [low, high] = self.extremes.unwrap_or([point; 2]);
        self.extremes =
            Some([if point[1] < low[1] { point } else { low }, if point[1] > high[1] { point } else { high }]);
    }

    fn close_bucket(&mut self) {
        if let Some([low, high]) = self.extremes.take() {
            self.kept.extend(if low[0] < high[0] { [low, high] } else { [high, low] });
        }
    }

    fn finish(mut self) -> Series {
        self.close_bucket();
        self.kept.extend(self.last);
        self.kept.dedup();
        self.kept
    }
}

/// For each of `runs` a series for each column, of at most about twice `buckets` points; empty where not recorded.
pub fn read(results: &Results, runs: &[Run], columns: &[Column], buckets: usize) -> Result<Vec<Vec<Series>>> {
    let mut reader = results.stored.reader();
    let read_run = |&run: &Run| {
        let last = results.stored.outcomes.outcome(run.index).map_or(1.0, |outcome| f64::from(outcome.epochs.max(1)));
        // As fine on a linear axis as on a logarithmic one, near enough.
        let bucket = |epoch: f64| ((epoch / last + (epoch / last).sqrt().sqrt()) * buckets as f64 / 2.0) as u32;
        let mut downsamplers = vec![Downsampler::default(); columns.len()];
        reader.curve(run, results.plan.recording.points, |curve| {
            for (downsampler, column) in downsamplers.iter_mut().zip(columns) {
                let Some(place) = column.place(curve.columns) else { continue };
                for (epoch, values) in curve.points() {
                    let value = if values[place].is_nan() { f64::INFINITY } else { values[place] };
                    downsampler.push(bucket(epoch.into()), [epoch.into(), value]);
                }
            }
        })?;
        Ok(downsamplers.into_iter().map(Downsampler::finish).collect())
    };
    runs.iter().map(read_run).collect()
}

pub fn epoch_scale(last: f64) -> Scale {
    if last > LINEAR_EPOCHS { Scale::log([0.0, 1.0, last]) } else { Scale::whole([0.0, last.max(1.0)]) }
}

/// The median of several runs, with their quartiles.
#[derive(Default)]
pub struct MedianCurve {
    /// Until half of the runs have ended.
    pub median: Series,
    /// Until three quarters have. Empty for one run.
    pub quartiles: Vec<[f64; 3]>,
}

/// A series that has ended keeps its last value.
fn value_at(series: &[Point], epoch: f64) -> f64 {
    let place = series.partition_point(|point| point[0] < epoch);
    match (series[place.saturating_sub(1)], series.get(place)) {
        ([_, last], None) => last,
        (_, Some(&[next, value])) if next == epoch || place == 0 => value,
        ([previous, from], Some(&[next, to])) => {
            let share = (epoch - previous) / (next - previous);
            from * (1.0 - share) + to * share
        }
    }
}

impl MedianCurve {
    pub fn new<'a>(all: impl Iterator<Item = &'a Series>) -> Self {
        let mut all: Vec<(f64, &Series)> = all.filter_map(|series| Some((series.last()?[0], series))).collect();
        all.sort_by(|first, second| first.0.total_cmp(&second.0));
        let Some((_, longest)) = all.last() else { return Self::default() };
        let [median_end, band_end] = [all.len() / 2, all.len() * 3 / 4].map(|place| all[place].0);
        let mut epochs: Vec<f64> = longest.iter().map(|point| point[0]).filter(|&epoch| epoch < band_end).collect();
        epochs.extend([median_end, band_end]);
        epochs.sort_by(f64::total_cmp);
        epochs.dedup();
        let mut curve = Self::default();
        for epoch in epochs {
            let mut values: Vec<f64> = all.iter().map(|(_, series)| value_at(series, epoch)).collect();
            values.sort_unstable_by(f64::total_cmp);
            if epoch <= median_end {
                curve.median.push([epoch, quantile(&values, 0.5)]);
            }
            if all.len() > 1 {
                curve.quartiles.push([epoch, quantile(&values, 0.25), quantile(&values, 0.75)]);
            }
        }
        curve
    }

    pub fn values(&self) -> impl Iterator<Item = f64> {
        self.median.iter().map(|point| point[1]).chain(self.quartiles.iter().flat_map(|&[_, low, high]| [low, high]))
    }

    pub fn last_epoch(&self) -> f64 {
        self.quartiles.last().map(|span| span[0]).or(self.median.last().map(|point| point[0])).unwrap_or(0.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn thinning_keeps_a_spike_a_dip_and_both_ends() {
        let mut downsampler = Downsampler::default();
        for epoch in 0..=100_000 {
            let value = match epoch {
                54_321 => 9.0,
                54_322 => 0.0,
                _ => 1.0,
            };
            downsampler.push(epoch / 3000, [epoch.into(), value]);
        }
        let series = downsampler.finish();
        assert!(series.len() < 70);
        assert!(series.is_sorted_by(|first, second| first[0] < second[0]));
        for point in [[0.0, 1.0], [54_321.0, 9.0], [54_322.0, 0.0], [100_000.0, 1.0]] {
            assert!(series.contains(&point), "{point:?} is lost");
        }
    }

    #[test]
    fn a_run_that_has_ended_stays_in_the_median() {
        let all = [
            vec![[0.0, 4.0], [1.0, f64::INFINITY]],
            vec![[0.0, 5.0], [1.0, 3.0], [2.0, 2.0]],
            vec![[0.0, 6.0], [1.0, 2.0], [2.0, 1.0]],
        ];
        assert_eq!(MedianCurve::new(all.iter()).median, [[0.0, 5.0], [1.0, 3.0], [2.0, 2.0]]);
    }
}
