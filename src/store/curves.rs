//! Curves as CSV.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::cells::{Cells, axis_labels, write_blocks};
use super::stored_runs::StoredRuns;
use crate::nn::Entry;
use crate::plan::{Family, Plan, Run};
use crate::train::{Curve, CurvePoints, Extra, ScoreSet};

/// How many numbers a thread formats at a time, and above which a run's curve is streamed by itself.
const BLOCK_VALUES: usize = 1 << 15;
const STREAMED_VALUES: usize = 1 << 18;

/// The columns that some runs need between them.
pub struct CurveTable<'a> {
    plan: &'a Plan,
    scores: ScoreSet,
    parameters: Vec<Entry>,
    /// The most training rows and outputs.
    predictions: (usize, usize),
}

impl<'a> CurveTable<'a> {
    pub fn of_plan(plan: &'a Plan) -> Self {
        Self::new(plan, plan.families())
    }

    pub fn new(plan: &'a Plan, families: impl IntoIterator<Item = &'a Family>) -> Self {
        let (mut scores, mut parameters, mut predictions) = (ScoreSet::default(), BTreeSet::new(), (0, 0));
        for family in families {
            scores = scores | family.scores().without_test();
            if plan.recording.has(Extra::Weights) {
                parameters.extend(family.shape.architecture.entries().flatten());
            }
            if plan.recording.has(Extra::Predictions) {
                // Other folds may have more training rows than the first.
                let rows = family.facts.rows[0] + if family.facts.folds > 1 { family.facts.rows[1] } else { 0 };
                predictions = (predictions.0.max(rows), predictions.1.max(family.shape.architecture.outputs()));
            }
        }
        Self { plan, scores, parameters: parameters.into_iter().collect(), predictions }
    }

    /// Of the columns after `epoch`.
    pub fn value_headings(&self) -> Vec<String> {
        let mut headings: Vec<String> = self.scores.iter().map(|score| score.to_string()).collect();
        let norms = [Extra::GradNorm, Extra::WeightNorm].into_iter().filter(|&extra| self.plan.recording.has(extra));
        headings.extend(norms.map(|extra| <&str>::from(extra).to_string()));
        headings.extend(self.parameters.iter().map(Entry::to_string));
        let (rows, outputs) = self.predictions;
        headings.extend((0..rows * outputs).map(|place| format!("prediction_{}_{}", place / outputs, place % outputs)));
        headings
    }

    pub fn header(&self) -> Cells {
        let mut cells = Cells::default();
        cells.headings(["run"]).headings(axis_labels(self.plan)).headings(["seed", "fold", "epoch"]);
        cells.headings(self.value_headings()).end_row();
        cells
    }

    pub fn rows(&self, cells: &mut Cells, run: Run, curve: &Curve) {
        let mut prefix = Cells::default();
        prefix.id(run.id()).axes(run.config, self.plan.experiment.axes().len()).whole(run.seed).whole(run.fold);
        self.for_each_point(run, curve, |epoch, values| {
            cells.0.extend_from_slice(&prefix.0);
            values.iter().fold(cells.whole(epoch), |cells, &value| cells.number(value)).end_row();
        });
    }

    /// Visits each epoch with its values under `value_headings`; NaN where the run has none.
    pub fn for_each_point(&self, run: Run, curve: &Curve, mut visit: impl FnMut(u32, &[f64])) {
        let (family, recording) = (run.config.family(), self.plan.recording);
        let score_places: Vec<_> = self.scores.iter().map(|score| curve.columns.scores.position(score)).collect();
        let mut parameter_places = vec![None; self.parameters.len()];
        if !self.parameters.is_empty() {
            // The columns are in the order of any run's entries, with those of other runs between them.
            let mut columns = self.parameters.iter().zip(&mut parameter_places);
            for (place, entry) in family.shape.architecture.entries().enumerate() {
                if let Some((_, found)) = entry.and_then(|entry| columns.find(|(column, _)| **column == entry)) {
                    *found = Some(place);
                }
            }
        }
        let outputs = family.shape.architecture.outputs();
        let mut row_values = Vec::new();
        for (epoch, point) in curve.points() {
            let [scores, grad_norm, weight_norm, parameters, predictions] = curve.columns.split(point);
            row_values.clear();
            let mut put = |values: &[f64], place: Option<usize>| {
                row_values.push(*place.and_then(|place| values.get(place)).unwrap_or(&f64::NAN));
            };
            score_places.iter().for_each(|&place| put(scores, place));
            for (extra, values) in [(Extra::GradNorm, grad_norm), (Extra::WeightNorm, weight_norm)] {
                if recording.has(extra) {
                    put(values, Some(0));
                }
            }
            parameter_places.iter().for_each(|&place| put(parameters, place));
            for row in 0..self.predictions.0 {
                (0..self.predictions.1)
                    .for_each(|output| put(predictions, (output < outputs).then_some(row * outputs + output)));
            }
            visit(epoch, &row_values);
        }
    }

    /// The header and the curves of `runs`, a stretch at a time.
    pub fn write<'r>(
        &self,
        out: &mut dyn Write,
        stored: &StoredRuns,
        runs: impl IntoIterator<Item = Run<'r>>,
    ) -> io::Result<()> {
        let (mut cells, mut reader, mut written) = (self.header(), stored.reader(), Ok(()));
        for run in runs {
            let read = reader.curve(run, self.plan.recording.points, |curve| {
                if written.is_ok() {
                    self.rows(&mut cells, run, curve);
                    written = out.write_all(&std::mem::take(&mut cells).0);
                }
            });
            read.map_err(io::Error::other)?;
        }
        written.and_then(|()| out.write_all(&cells.0))
    }

    pub(super) fn write_all(&self, out: &mut dyn Write, stored: &StoredRuns) -> io::Result<()> {
        let (plan, points) = (self.plan, self.plan.recording.points);
        let width = self.scores.count() + self.parameters.len() + self.predictions.0 * self.predictions.1;
        let values_each =
            plan.families().map(|family| points.at_most(family.shape.epochs) as usize).fold(1, usize::max) * width;
        if points == CurvePoints::None || values_each > STREAMED_VALUES {
            return self.write(out, stored, plan.runs().take_while(|_| points != CurvePoints::None));
        }
        out.write_all(&self.header().0)?;
        write_blocks(out, plan.run_count(), BLOCK_VALUES.div_ceil(values_each), |cells, indices| {
            let mut reader = stored.reader();
            let mut runs = indices.map(|index| plan.run(index as u32));
            runs.try_for_each(|run| reader.curve(run, points, |curve| self.rows(cells, run, curve)))
                .map_err(io::Error::other)
        })
    }
}
