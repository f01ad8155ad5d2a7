//! Curves as CSV.

use std::collections::BTreeSet;
use std::io::{self, Write};

use super::cells::{Cells, axis_labels, write_blocks};
use super::stored_runs::StoredRuns;
use crate::nn::Entry;
use crate::plan::{Family, Plan, Run};
use crate::train::{Column, Curve, CurvePoints, Extra, ScoreSet};

/// How many numbers a thread formats at a time, and above which a run's curve is streamed by itself.
const BLOCK_VALUES: usize = 1 << 14;
const STREAMED_VALUES: usize = 1 << 18;

/// The columns that some runs need between them.
pub struct CurveTable<'a> {
    plan: &'a Plan,
    /// After `epoch`.
    columns: Vec<Column>,
}

impl<'a> CurveTable<'a> {
    pub fn of_plan(plan: &'a Plan) -> Self {
        Self::new(plan, plan.families())
    }

    pub fn new(plan: &'a Plan, families: impl IntoIterator<Item = &'a Family>) -> Self {
        let (mut scores, mut layers) = (ScoreSet::default(), 0);
        let (mut parameters, mut predictions) = (BTreeSet::new(), (0, 0));
        for family in families {
            scores = scores | family.scores();
            layers = layers.max(family.shape.architecture.shapes().len());
            if plan.recording.has(Extra::Weights) {
                parameters.extend(Entry::all(&family.shape.architecture));
            }
            if plan.recording.has(Extra::Predictions) {
                // Other folds may have more training rows than the first.
                let rows = family.facts.rows[0] + if family.facts.folds > 1 { family.facts.rows[1] } else { 0 };
                predictions = (predictions.0.max(rows), predictions.1.max(family.shape.architecture.outputs()));
            }
        }
        let scores = if plan.recording.has(Extra::Test) { scores } else { scores.without_test() };
        let mut columns: Vec<_> = scores.iter().map(Column::Score).collect();
        columns.extend(plan.recording.extras.iter().flat_map(|extra| extra.columns(layers)));
        columns.extend(parameters.into_iter().map(Column::Parameter));
        columns.extend(Column::predictions(predictions.0, predictions.1));
        Self { plan, columns }
    }

    /// Of the columns after `epoch`.
    pub fn value_headings(&self) -> Vec<String> {
        self.columns.iter().map(Column::to_string).collect()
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
        let places = curve.columns.places(&run.config.family().shape.architecture, &self.columns);
        let mut row_values = Vec::with_capacity(places.len());
        for (epoch, point) in curve.points() {
            row_values.clear();
            row_values.extend(places.iter().map(|place| place.map_or(f64::NAN, |place| point[place])));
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
        let width = self.columns.len();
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
