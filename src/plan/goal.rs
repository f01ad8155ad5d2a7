//! What a plan ranks by and records, and whether its checks fit it.

use std::collections::BTreeSet;
use std::sync::Arc;

use super::Plan;
use crate::config::{Experiment, Method, Objective, Quantity, Spec, choose_score};
use crate::error::{Error, Result};
use crate::nn::Knob;
use crate::train::{CurveColumns, CurvePoints, Recording, Score, ScoreSet};

/// Above so many runs there are no curves unless asked for, and the trace has an event for each pack.
pub const MANY_RUNS: u64 = 10_000;
const MAX_CURVE_VALUES: f64 = 1e10;

fn common_scores<'a>(specs: impl Iterator<Item = &'a Spec>) -> ScoreSet {
    ScoreSet(specs.fold(u32::MAX, |bits, spec| bits & spec.scores().0))
}

impl Plan {
    pub(super) fn choose_goal(&mut self) -> Result<()> {
        let specs: Vec<&Spec> = self.live_families().map(|(_, family)| &family.spec).collect();
        let (search, common) = (&self.experiment.search, common_scores(specs.iter().copied()));
        let stop_at_loss = specs.iter().all(|spec| spec.knobs.is_on(Knob::StopAtLoss));
        let objective = match &search.metric {
            None if stop_at_loss => Objective::Epochs,
            None => Objective::Mean(if common.contains(Score::VAL_LOSS) { Score::VAL_LOSS } else { Score::TRAIN_LOSS }),
            Some(node) if node.value.as_text() != Some("epochs") => Objective::Mean(
                choose_score(&node.value.label(), common, false)
                    .map_err(|(message, help)| node.origin.error(message, help))?,
            ),
            Some(_) if specs.iter().any(|spec| spec.knobs.is_on(Knob::StopAtLoss)) => Objective::Epochs,
            Some(node) => {
                return Err(node
                    .origin
                    .error("`epochs` ranks by how soon runs converge, and none can", "set `train.stop_at_loss`"));
            }
        };
        let per = search.per.clone().unwrap_or_else(|| self.problem_axes(objective));
        let scores = specs.iter().fold(ScoreSet::default(), |scores, spec| scores | spec.scores());
        (self.objective, self.per, self.scores) = (objective, per, scores);
        if self.experiment.search.method == Method::Grid { self.choose_recording() } else { Ok(()) }
    }

    pub(super) fn choose_recording(&mut self) -> Result<()> {
        let output = self.experiment.output;
        let default =
            if self.expected_runs() > MANY_RUNS && output.extras == 0 { CurvePoints::None } else { CurvePoints::Auto };
        self.recording = Recording { points: output.curve_points.unwrap_or(default), extras: output.extras };
        let values = |spec: &Spec| {
            f64::from(self.recording.points.at_most(spec.epochs())) * self.curve_columns(spec).width() as f64
        };
        let most = self.live_families().map(|(_, family)| values(&family.spec)).fold(0.0, f64::max)
            * self.expected_runs() as f64;
        if most > MAX_CURVE_VALUES {
            let (message, help) = (
                format!("the curves would hold {most:.1e} numbers, and the limit is {MAX_CURVE_VALUES:e}"),
                "lower `output.curve_points`, or record less",
            );
            let blamed = self
                .experiment
                .document
                .settings
                .iter()
                .find(|setting| ["output.curve_points", "output.record"].contains(&setting.name.key.name));
            return Err(
                blamed.map_or_else(|| Error::invalid(&message, help), |setting| setting.origin.error(&message, help))
            );
        }
        Ok(())
    }

    pub(crate) fn with_recording(self, recording: Recording) -> Self {
        Self { recording, ..self }
    }

    pub(crate) fn curve_columns(&self, spec: &Spec) -> CurveColumns {
        let architecture = &spec.recipe.architecture;
        CurveColumns::new(
            self.recording,
            spec.scores(),
            architecture.parameter_count(),
            spec.facts.rows[0] * architecture.outputs(),
        )
    }

    /// A check that only an override keeps from selecting runs is set aside, which `check` refuses.
    pub(super) fn check_gate(&mut self) -> Result<()> {
        let mut idle = Vec::new();
        for (place, check) in self.experiment.checks.iter().enumerate() {
            let mut selected = self.select(check.selection.as_ref())?.map(|run| run.config.spec()).peekable();
            if let (None, Some(rule)) = (selected.peek(), &check.selection) {
                let is_own = rule.node.origin.source.layer >= self.experiment.document.top_layer;
                let selected_before = || {
                    let Some(before) = self.before_overrides() else { return self.experiment.overridden.is_some() };
                    before.experiment.search.method != Method::Grid
                        || before.select(Some(rule)).is_ok_and(|mut runs| runs.next().is_some())
                };
                if is_own && self.experiment.search.method != Method::Tpe && !selected_before() {
                    return Err(rule.selects_nothing());
                }
                idle.extend((self.experiment.search.method != Method::Tpe).then(|| (place, rule.clone())));
                continue;
            }
            let specs: Vec<&Spec> = if check.selection.is_some() {
                selected.collect()
            } else {
                self.live_families().map(|(_, family)| &family.spec).collect()
            };
            let at_metric = |(message, help): (String, String)| check.metric.origin.error(message, help);
            match check.quantity {
                Quantity::Score(score) => drop(
                    choose_score(&score.to_string(), common_scores(specs.iter().copied()), true).map_err(at_metric)?,
                ),
                Quantity::BestEpoch if specs.iter().any(|spec| spec.recipe.patience.is_none()) => {
                    return Err(at_metric((
                        "only runs with patience have a `best_epoch`".into(),
                        "set `train.patience`, or narrow `where`".into(),
                    )));
                }
                _ => {}
            }
        }
        for metric in self
            .experiment
            .baseline
            .iter()
            .flat_map(|baseline| &baseline.metrics)
            .filter(|metric| metric.value.as_text() != Some("epochs"))
        {
            choose_score(&metric.value.label(), self.scores, true)
                .map_err(|(message, help)| metric.origin.error(message, help))?;
        }
        if !idle.is_empty() {
            let mut experiment = Experiment::clone(&self.experiment);
            for (place, rule) in idle.into_iter().rev() {
                self.notices.push(format!("{}: this check's `where` no longer selects a run", rule.node.origin));
                experiment.checks.remove(place);
                experiment.idle_selection = Some(rule);
            }
            self.experiment = Arc::new(experiment);
        }
        Ok(())
    }

    pub(super) fn add_notices(&mut self) {
        let about_data: BTreeSet<String> =
            self.live_families().flat_map(|(_, family)| family.spec.facts.notices.clone()).collect();
        self.notices.extend(about_data);
    }

    /// The axes along which runs make different numbers of updates, though their epochs are not what is swept.
    pub fn uneven_axes(&self) -> Vec<&str> {
        let updates = |point: u32| {
            let spec = &self.families[self.grid.family(point)].as_ref()?.spec;
            Some((spec.recipe.length, u64::from(spec.epochs()) * u64::from(spec.recipe.batches(spec.facts.rows[0]))))
        };
        let is_uneven = |axis: usize| {
            self.live_families().any(|(point, _)| {
                let pair = updates(point).zip(updates(self.grid.with_first_row(point, axis)));
                pair.is_some_and(|((length, here), (first_length, there))| {
                    length == first_length && here.abs_diff(there) * 10 > here
                })
            })
        };
        let axes = self.experiment.axes();
        let dimensions = self.experiment.dimensions.iter().filter(|_| self.draws.is_empty());
        dimensions.filter(|group| is_uneven(group[0])).map(|group| axes[group[0]].label.as_str()).collect()
    }
}
