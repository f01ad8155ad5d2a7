//! Permutation importance: how much worse a winner does on held-out rows when one feature is shuffled among them.

use ndarray::{Array2, Array3, ArrayView2, s};
use rayon::prelude::*;

use super::learnt::{Learnt, Sample, likeliest};
use crate::data::TargetValues;
use crate::math::random::{Purpose, Stream};
use crate::math::root_mean_square;
use crate::rank::mean;
use crate::report::chart::{Axis, Colour, Figure, Mark, Panel, Scale, Shape, Stroke};
use crate::text::{counted, grouped, rounded};

const MOST_SHOWN: usize = 20;
/// With fewer validation rows there is no figure, and with room for fewer than `ENOUGH_ROWS` a note.
const LEAST_ROWS: usize = 10;
const ENOUGH_ROWS: usize = 100;
/// For one feature, over all its shuffles.
const MOST_PREDICTIONS: usize = 3000;
const MOST_SHUFFLES: usize = 5;
/// It may take half as long as one run's training, within these bounds. Times are estimated, so that all machines agree.
const SECONDS: [f64; 2] = [0.03, 0.5];
/// What predicting a row takes for each parameter and each unit, and what setting up a network takes in rows.
const PARAMETER_SECONDS: f64 = 1e-10;
const UNIT_SECONDS: f64 = 2e-9;
const SETUP_ROWS: usize = 40;
/// If one class has over so many times the rows of another, accuracy would overlook the rare one.
const IMBALANCE: usize = 2;

/// `None` if there is nothing to compare. The error is a note on why it is left out.
pub fn importance(learnt: &Learnt) -> Result<Option<Figure>, String> {
    let features = learnt.first().fold.features().len();
    if features < 2 || learnt.validation_rows() < LEAST_ROWS {
        return Ok(None);
    }
    let predictions = affordable_predictions(learnt).min(MOST_PREDICTIONS);
    if predictions < ENOUGH_ROWS.min(learnt.validation_rows()) {
        return Err(format!(
            "Shuffling each of the {} features to see which matter would take too long.",
            grouped(features)
        ));
    }
    let sample = learnt.sample(predictions);
    let shuffles = (predictions / sample.rows.len()).min(MOST_SHUFFLES);
    let yardstick = Yardstick::new(learnt.first().fold.targets(), &sample.rows);
    let intact = yardstick.error(sample.predictions().view());
    let donors = donors(&sample, shuffles);
    let rises = |feature: usize| {
        let outputs = shuffled_predictions(&sample, &donors, feature);
        (feature, outputs.outer_iter().map(|outputs| yardstick.error(outputs) - intact).collect())
    };
    let mut rises: Vec<(usize, Vec<f64>)> = (0..features).into_par_iter().map(rises).collect();
    rises.sort_by(|first, second| mean(second.1.iter().copied()).total_cmp(&mean(first.1.iter().copied())));
    let mut figure = draw(learnt, &rises[..features.min(MOST_SHOWN)], &yardstick);
    let (name, score) = yardstick.score(intact);
    figure.caption.push(format!(
        "Each feature in turn is shuffled among {}, where the {name} is {}.",
        sample.words,
        rounded(score)
    ));
    if shuffles > 1 {
        figure.caption.push(format!("A dot is the mean of {shuffles} shuffles, and its bar their range."));
    }
    figure.caption.push("Features that can stand in for each other may all seem to matter little.".into());
    if features > MOST_SHOWN {
        figure.caption.push(format!("The first {MOST_SHOWN} of {}.", counted(features, "feature")));
    }
    Ok(Some(figure))
}

/// For each feature.
fn affordable_predictions(learnt: &Learnt) -> usize {
    let (architecture, features) = (&learnt.first().recipe.architecture, learnt.first().fold.features().len());
    let units: usize = architecture.widths.iter().sum();
    let row_seconds = PARAMETER_SECONDS * architecture.parameter_count() as f64 + UNIT_SECONDS * units as f64;
    let seconds = (learnt.seconds_each / 2.0).clamp(SECONDS[0], SECONDS[1]);
    ((seconds / row_seconds) as usize / features).saturating_sub(SETUP_ROWS * learnt.fits.len())
}

/// One network's inputs, shuffle after shuffle: of its own rows, and of those that lend them a feature.
struct Lending {
    own: Array2<f64>,
    lent: Array2<f64>,
}

/// By part of the sample. Rows are shuffled across folds, since a fold may have only one.
fn donors(sample: &Sample, shuffles: usize) -> Vec<Lending> {
    let shuffled = |shuffle: usize| {
        let mut rows = sample.rows.clone();
        Stream::new(0, Purpose::Importance, shuffle as u64).shuffle(&mut rows);
        rows
    };
    let orders: Vec<Vec<u32>> = (0..shuffles).map(shuffled).collect();
    let mut all = Vec::new();
    for (fit, places) in &sample.parts {
        let lent: Vec<u32> = orders.iter().flat_map(|order| &order[places.clone()]).copied().collect();
        let own = sample.rows[places.clone()].repeat(shuffles);
        all.push(Lending { own: fit.fold.inputs_of(&own), lent: fit.fold.inputs_of(&lent) });
    }
    all
}

/// `[shuffle, row, output]`. All inputs of a category move together.
fn shuffled_predictions(sample: &Sample, donors: &[Lending], feature: usize) -> Array3<f64> {
    let (first, places) = &sample.parts[0];
    let shuffles = donors[0].own.nrows() / places.len();
    let mut outputs = Array3::zeros((shuffles, sample.rows.len(), first.recipe.architecture.outputs()));
    for ((fit, places), Lending { own, lent }) in sample.parts.iter().zip(donors) {
        let (mut inputs, columns) = (own.clone(), fit.fold.columns_of(feature));
        inputs.slice_mut(s![.., columns.clone()]).assign(&lent.slice(s![.., columns]));
        let predicted = fit.predict(&inputs);
        for (shuffle, predicted) in predicted.axis_chunks_iter(ndarray::Axis(0), places.len()).enumerate() {
            outputs.slice_mut(s![shuffle, places.clone(), ..]).assign(&predicted);
        }
    }
    outputs
}

/// Measures predictions for the rows of a sample.
enum Yardstick {
    /// `[row, output]`
    Rmse(Array2<f64>),
    /// Each row's class and weight.
    Accuracy { rows: Vec<(usize, f64)>, is_balanced: bool },
}

impl Yardstick {
    fn new(targets: &TargetValues, rows: &[u32]) -> Self {
        let places: Vec<usize> = rows.iter().map(|&row| row as usize).collect();
        if let TargetValues::Numbers(numbers) = targets {
            return Self::Rmse(numbers.select(ndarray::Axis(0), &places));
        }
        let counts = targets.class_counts(rows);
        let present = || counts.iter().copied().filter(|&count| count > 0);
        let (classes, is_balanced) =
            (present().count(), present().max() > present().min().map(|least| IMBALANCE * least));
        let weighted =
            |class: usize| (class, 1.0 / if is_balanced { classes * counts[class] } else { rows.len() } as f64);
        Self::Accuracy { rows: places.into_iter().map(|row| weighted(targets.class(row))).collect(), is_balanced }
    }

    /// Less is better.
    fn error(&self, outputs: ArrayView2<f64>) -> f64 {
        match self {
            Self::Rmse(targets) => {
                let weight = 1.0 / targets.len() as f64;
                root_mean_square(targets.iter().zip(outputs.iter()).map(|(target, output)| (output - target, weight)))
            }
            Self::Accuracy { rows, .. } => {
                let wrong = rows.iter().zip(outputs.rows()).filter(|(row, outputs)| likeliest(*outputs).0 != row.0);
                wrong.fold(0.0, |sum, (row, _)| sum + row.1)
            }
        }
    }

    /// The metric's name, and its value for this error.
    fn score(&self, error: f64) -> (&'static str, f64) {
        match self {
            Self::Rmse(_) => ("rmse", error),
            Self::Accuracy { is_balanced: true, .. } => ("balanced accuracy", 1.0 - error),
            Self::Accuracy { .. } => ("accuracy", 1.0 - error),
        }
    }

    fn label(&self) -> String {
        format!("{} in {}", if matches!(self, Self::Rmse(_)) { "rise" } else { "fall" }, self.score(0.0).0)
    }
}

/// `rises` are features, from the one that matters most, with the rise of the error in each shuffle.
fn draw(learnt: &Learnt, rises: &[(usize, Vec<f64>)], yardstick: &Yardstick) -> Figure {
    let name = |feature: usize| learnt.first().fold.features()[feature].name.clone();
    let (colour, label) = (Colour::distinct(0), yardstick.label());
    let zero = vec![[0.0, f64::NEG_INFINITY], [0.0, f64::INFINITY]];
    let mut marks = vec![Mark::guide(zero, Stroke::guide(Colour::GREY), String::new())];
    for (place, (feature, rises)) in rises.iter().rev().enumerate() {
        let ends = [f64::min, f64::max].map(|end| [rises.iter().copied().fold(rises[0], end), place as f64]);
        marks.push(Mark::guide(ends.into(), Stroke::solid(colour), String::new()));
        let rise = mean(rises.iter().copied());
        let tip = format!("{}: {label} {}", name(*feature), rounded(rise));
        marks.push(Mark::Dot { at: [rise, place as f64], shape: Shape::Disc, colour, tip });
    }
    let x = Axis::new(label, Scale::linear(rises.iter().flat_map(|(_, rises)| rises).copied().chain([0.0])));
    let y = Axis::new("feature", Scale::bands(rises.iter().rev().map(|&(feature, _)| name(feature))));
    let mut figure = Figure::new("importance", "Which features matter");
    figure.panel_size = Some([420.0, (20.0 * rises.len() as f64).max(120.0)]);
    figure.panels.push(Panel::new(x, y, marks));
    figure
}
