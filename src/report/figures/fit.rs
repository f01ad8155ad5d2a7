//! A model's predictions beside its targets.

use ndarray::{Array2, ArrayView1};

use crate::data::{Fold, TargetValues};
use crate::report::chart::{Axis, Colour, Figure, Mark, Panel, Scale, Shape, Stroke, Symbol};
use crate::report::factor::FEW_LEVELS;
use crate::report::sample::evenly_spaced;
use crate::text::{grouped, rounded};
use crate::train::Recipe;

const MOST_DOTS: usize = 1000;
const MOST_COUNTED_ROWS: usize = 10_000;
pub const MOST_CLASSES: usize = 40;

pub struct Fit<'a> {
    pub recipe: &'a Recipe,
    pub parameters: Vec<f64>,
    pub fold: &'a Fold,
}

/// The likeliest class, and its probability. One output is that of the second of two classes.
pub fn likeliest(outputs: ArrayView1<f64>) -> (usize, f64) {
    match outputs.len() {
        1 if outputs[0] > 0.5 => (1, outputs[0]),
        1 => (0, 1.0 - outputs[0]),
        _ => outputs
            .iter()
            .copied()
            .enumerate()
            .fold((0, f64::MIN), |best, next| if next.1 > best.1 { next } else { best }),
    }
}

impl Fit<'_> {
    pub fn figure(&self) -> Option<Figure> {
        match self.fold.targets() {
            TargetValues::Classes { of_row: classes, .. } => self.confusion(classes),
            TargetValues::Numbers(targets) => {
                Some(self.scatter(|row, output| targets[[row as usize, output]], targets.ncols()))
            }
        }
    }

    pub fn predict(&self, inputs: &Array2<f64>) -> Array2<f64> {
        self.recipe.predict(&self.parameters, self.fold, inputs.view())
    }

    /// At most `most` validation rows, or else training rows, and words for them. Test rows are kept for the end.
    pub fn rows(&self, most: usize) -> (Vec<u32>, String) {
        let [training, validation, _] = &self.fold.rows;
        let (all, split) = if validation.is_empty() { (training, "training") } else { (validation, "validation") };
        let part = if all.len() > most { format!("{} of ", grouped(most)) } else { String::new() };
        (evenly_spaced(all, most), format!("{part}the {} {split} rows", grouped(all.len())))
    }

    fn confusion(&self, classes: &[u32]) -> Option<Figure> {
        let names = Some(self.fold.classes()).filter(|names| names.len() <= MOST_CLASSES)?;
        let (rows, which) = self.rows(MOST_COUNTED_ROWS);
        let mut counts = Array2::<usize>::zeros((names.len(), names.len()));
        for (&row, outputs) in rows.iter().zip(self.predict(&self.fold.inputs_of(&rows)).rows()) {
            counts[[classes[row as usize] as usize, likeliest(outputs).0]] += 1;
        }
        let cell = |((actual, predicted), &count): ((usize, usize), &usize)| {
            let share = count as f64 / counts.row(actual).sum().max(1) as f64;
            Mark::Cell {
                at: [predicted as f64, (names.len() - 1 - actual) as f64],
                colour: Colour::hex(0xf4f8fc).towards(Colour::hex(0x08519c), share.sqrt()),
                text: if count > 0 { count.to_string() } else { String::new() },
                is_outlined: false,
                tip: format!("{} taken for {}: {count} ({:.0}%)", names[actual], names[predicted], 100.0 * share),
            }
        };
        let x = Axis::new("predicted", Scale::bands(names.iter().cloned()));
        let y = Axis::new("actual", Scale::bands(names.iter().rev().cloned()));
        let mut figure = Figure::new("confusion", "Confusion matrix");
        figure.panel_size = Some([(44.0 * names.len() as f64).clamp(260.0, 600.0); 2]);
        figure.panels.push(Panel::new(x, y, counts.indexed_iter().map(cell).collect()));
        figure.caption.push(format!("Counts of {which}, shaded by their share of the actual class."));
        Some(figure)
    }

    fn scatter(&self, target: impl Fn(u32, usize) -> f64, outputs: usize) -> Figure {
        let shown = outputs.min(FEW_LEVELS);
        let (rows, which) = self.rows(MOST_DOTS / shown);
        let (predictions, names) = (self.predict(&self.fold.inputs_of(&rows)), self.fold.target_names());
        let mut figure =
            Figure { panel_size: Figure::SQUARE, ..Figure::new("predicted-actual", "Predicted against actual") };
        let (mut marks, mut values) = (Vec::new(), Vec::new());
        for (output, name) in names.iter().enumerate().take(shown) {
            let (colour, shape) =
                (Colour::distinct(output), if rows.len() > 200 { Shape::SmallDisc } else { Shape::Disc });
            figure.legend.add(Symbol::Dot(Shape::Disc, colour), if outputs > 1 { name } else { "" });
            for (&row, &predicted) in rows.iter().zip(predictions.column(output)) {
                let at = [target(row, output), predicted];
                let tip = format!("actual {}, predicted {}", rounded(at[0]), rounded(at[1]));
                marks.push(Mark::Dot { at, shape, colour, tip });
                values.extend(at);
            }
        }
        let (scale, stroke) = (Scale::linear(values), Stroke::guide(Colour::GREY));
        marks.push(Mark::guide(scale.limits().map(|end| [end; 2]).into(), stroke, String::new()));
        figure.legend.add(Symbol::Line(stroke), "predicted = actual");
        let axis = |kind: &str| {
            Axis::new(if outputs == 1 { format!("{kind} {}", names[0]) } else { kind.into() }, scale.clone())
        };
        figure.panels.push(Panel::new(axis("actual"), axis("predicted"), marks));
        figure.caption.push(format!("Dots are {which}."));
        if shown < outputs {
            figure.caption.push(format!("The first {shown} of {outputs} targets."));
        }
        figure
    }
}
