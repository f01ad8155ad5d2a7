//! Configurations that differ only in their hyperparameters, and so are checked once for all.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::formulas::Formulas;
use super::grid::{Grid, Role};
use super::id::{Id, later_hyperparameters};
use super::shared::SharedSettings;
use crate::config::{
    Axis, Experiment, Inputs, Quantity, Resolved, ResolvedSettings, Spec, Subject, convergence_of, hyperparameters_of,
    resolve, train,
};
use crate::data::{DataError, Facts};
use crate::error::{Error, Origin, Result};
use crate::nn::{Architecture, Hyperparameter, Hyperparameters, Loss, Output};
use crate::setting::{Assignment, Name, Node, Value};
use crate::train::{Convergence, CurveColumns, Reduction, Score, ScoreSet, Split, Workload};

const LONG_RUN_SECONDS: f64 = 0.03;
const FEW_ROWS: usize = 10;

/// All but `spec` is kept in a results folder, so reading one needs neither data nor defaults.
pub struct Family {
    pub id: Id,
    /// Its id without the length. `None` if its schedule depends on that.
    pub trajectory: Option<Id>,
    pub facts: Arc<Facts>,
    pub shape: RunShape,
    pub convergence: Option<Convergence>,
    /// Those of one of its configurations, as are the hyperparameters.
    pub(super) settings: SharedSettings,
    hyperparameters: Hyperparameters,
    later_hyperparameters: Vec<Hyperparameter>,
    /// By axis, whether its setting applies.
    pub(super) applies: Vec<bool>,
    /// `None` in an experiment without variables.
    pub(super) formulas: Option<Box<Formulas>>,
    /// Empty in a family from a results folder, until one of its runs is replayed.
    spec: OnceLock<Spec>,
}

/// What tables and figures need to know of a family's runs. It is part of the results folder's format.
#[derive(Clone, Serialize, Deserialize)]
pub struct RunShape {
    pub architecture: Architecture,
    /// The most that a run of the first fold trains.
    pub epochs: u32,
    pub folds: Range<u32>,
    pub has_patience: bool,
    /// Long runs store their weights. Others are replayed when those are wanted.
    pub is_long: bool,
    /// The same for families whose loss is the same function of a row's outputs and target.
    #[serde(default)]
    pub loss_digest: u64,
    /// `train.steps` can end within an epoch.
    #[serde(default)]
    pub cuts_last_epoch: bool,
}

fn loss_digest(Spec { recipe, facts, .. }: &Spec) -> u64 {
    // One sigmoid unit and a softmax over two give the same mean loss. Over more classes, or summed, they do not.
    let form = match recipe.loss {
        Loss::CrossEntropy => usize::from(facts.classes.len() > 2 && recipe.architecture.output == Output::Softmax),
        Loss::HalfSse => recipe.architecture.outputs(),
        _ => 0,
    };
    // Class weights come from the training rows.
    let weighting = recipe.balances_classes.then_some(facts.row_digests[0]);
    let scale = recipe.scales_target.then_some(facts.scale_digest);
    xxh3_64(serde_json::json!([recipe.loss, recipe.reduction, form, weighting, scale]).to_string().as_bytes())
}

impl Family {
    pub(super) fn new(
        Resolved { spec, settings, changed, .. }: Resolved,
        base: Arc<ResolvedSettings>,
        axes: &[Axis],
    ) -> Self {
        let epochs = spec.recipe.epochs(spec.facts.rows[0]);
        let seconds = Workload::nominal(&spec.recipe, &hyperparameters_of(|name| settings.get(name)), spec.facts.rows)
            .seconds(1, epochs);
        let shape = RunShape {
            architecture: spec.recipe.architecture.clone(),
            epochs,
            folds: spec.folds.clone(),
            has_patience: spec.recipe.patience.is_some(),
            is_long: seconds > LONG_RUN_SECONDS,
            loss_digest: loss_digest(&spec),
            cuts_last_epoch: spec.may_cut_last_epoch(),
        };
        let settings = SharedSettings::new(&settings, base);
        let (id, trajectory) = Id::of_family(&spec, &changed);
        let described = Self::described(id, trajectory, spec.facts.clone(), shape, settings, axes);
        Self { spec: spec.into(), ..described }
    }

    pub(super) fn described(
        id: Id,
        trajectory: Option<Id>,
        facts: Arc<Facts>,
        shape: RunShape,
        settings: SharedSettings,
        axes: &[Axis],
    ) -> Self {
        let applies = |name: Name| settings.get(name).is_some();
        Self {
            id,
            trajectory,
            facts,
            shape,
            convergence: convergence_of(|name| settings.get(name)),
            hyperparameters: hyperparameters_of(|name| settings.get(name)),
            later_hyperparameters: later_hyperparameters()
                .filter(|hyperparameter| applies(Name::whole(hyperparameter.key())))
                .collect(),
            applies: axes.iter().map(|axis| axis.name().is_none_or(applies)).collect(),
            settings,
            formulas: None,
            spec: OnceLock::new(),
        }
    }

    /// With its variables as they are at `point`, and these formulas of its hyperparameters.
    pub(super) fn with_formulas(
        self,
        experiment: &Experiment,
        grid: &Grid,
        point: u32,
        formulas: &[(Name, Node)],
    ) -> Result<Self> {
        Ok(Self { formulas: Formulas::new(experiment, grid, point, &self.applies, formulas)?, ..self })
    }

    /// The hyperparameters that formulas give, each with its own.
    pub(super) fn written_formulas(&self) -> impl Iterator<Item = (Name, &Node)> {
        self.formulas.iter().flat_map(|formulas| formulas.written())
    }

    /// Whether its runs can be measured for that.
    pub fn has(&self, quantity: Quantity) -> bool {
        match quantity {
            Quantity::Score(score) => self.scores().contains(score),
            Quantity::Recorded(column) => {
                let (architecture, extras) = (&self.shape.architecture, column.extra().into_iter().collect());
                let columns = CurveColumns::new(extras, ScoreSet::default(), architecture, self.facts.rows[0]);
                columns.place(architecture, column).is_some()
            }
            Quantity::BestEpoch => self.shape.has_patience,
            _ => true,
        }
    }

    pub fn scores(&self) -> ScoreSet {
        ScoreSet::available(self.facts.classes.len(), self.facts.rows)
    }

    #[inline]
    pub fn can_converge(&self) -> bool {
        self.convergence.is_some()
    }

    /// The score that tells how near a run is to converging.
    #[inline]
    pub fn converges_by(&self) -> Score {
        self.convergence.map_or(Score::TRAIN_LOSS, Convergence::score)
    }

    /// Whether its folds may be too small to be scored alone.
    pub fn may_pool(&self) -> bool {
        self.facts.has_small_folds && self.shape.folds.len() > 1
    }

    /// Whether patience picks each fold's epoch on the few rows that then score it.
    pub(super) fn picks_epoch_on_few_rows(&self) -> bool {
        let watched = self.settings.get(Name::whole(&train::PATIENCE_METRIC));
        let watched = watched.and_then(|name| name.to::<String>().parse::<Score>().ok());
        self.facts.folds > 1 && self.facts.rows[1] < FEW_ROWS && watched.is_some_and(|score| score.split == Split::Val)
    }

    pub fn sums_losses(&self) -> bool {
        self.settings.get(Name::whole(&train::REDUCTION)).is_some_and(|value| value.to::<Reduction>() == Reduction::Sum)
    }

    /// Those of one of its configurations.
    pub(super) fn some_hyperparameters(&self) -> &Hyperparameters {
        &self.hyperparameters
    }

    #[inline]
    pub(super) fn spec(&self, inputs: &Inputs) -> Result<&Spec> {
        match self.spec.get() {
            Some(spec) => Ok(spec),
            None => self.restore(inputs).map(|spec| self.spec.get_or_init(|| spec)),
        }
    }

    /// From its stored settings. The id proves that training would give the stored numbers.
    #[cold]
    fn restore(&self, inputs: &Inputs) -> Result<Spec> {
        let assign = |(name, value)| {
            let origin = Origin::nowhere();
            Assignment::new(name, origin.clone(), Node { value, origin })
        };
        let settings: Vec<_> = self.settings.all().written_out().into_iter().map(assign).collect();
        let Resolved { spec, changed, .. } = resolve([&settings, &[], &[]], inputs)?;
        if spec.facts.digest != self.facts.digest {
            return Err(DataError::changed().into());
        }
        if Id::of_family(&spec, &changed).0 != self.id {
            let message = "the stored settings no longer give the stored runs, so they cannot be replayed";
            return Err(Error::invalid(message, "use the version in manifest.json, or run the experiment again"));
        }
        Ok(spec)
    }

    /// With those of the axes, and before those of formulas.
    #[inline(always)]
    fn swept_hyperparameters(&self, grid: &Grid, point: u32) -> Hyperparameters {
        let mut hyperparameters = self.hyperparameters.clone();
        for (axis, role) in grid.roles.iter().enumerate().filter(|(axis, _)| self.applies[*axis]) {
            if let Role::Hyperparameter(_) | Role::LayerRate(_) = role
                && let Value::Number(value) = grid.value(point, axis)
            {
                role.set(&mut hyperparameters, *value);
            }
        }
        hyperparameters
    }

    #[inline(always)]
    pub(super) fn hyperparameters(&self, grid: &Grid, point: u32) -> Hyperparameters {
        let mut hyperparameters = self.swept_hyperparameters(grid, point);
        if let Some(formulas) = &self.formulas {
            formulas.apply(grid, point, &mut hyperparameters);
        }
        hyperparameters
    }

    #[inline]
    pub(super) fn config_id(&self, grid: &Grid, point: u32) -> Id {
        Id::of_config(self.id, &self.hyperparameters(grid, point), &self.later_hyperparameters)
    }

    #[inline]
    pub(super) fn config_trajectory(&self, grid: &Grid, point: u32) -> Option<Id> {
        Some(Id::of_config(self.trajectory?, &self.hyperparameters(grid, point), &self.later_hyperparameters))
    }

    /// An error if a hyperparameter refuses what its formula gives.
    #[inline]
    pub(super) fn checked_config_id(&self, grid: &Grid, point: u32) -> Result<Id> {
        let mut hyperparameters = self.swept_hyperparameters(grid, point);
        if let Some(formulas) = &self.formulas {
            formulas.apply_checked(grid, point, &mut hyperparameters)?;
        }
        Ok(Id::of_config(self.id, &hyperparameters, &self.later_hyperparameters))
    }

    /// What a condition on `subject` is tested on at `point`. `None` if its setting does not apply.
    #[inline]
    pub(super) fn value<'a>(&'a self, grid: &'a Grid, point: u32, subject: Subject) -> Option<Cow<'a, Value>> {
        match subject {
            Subject::Axis(axis) => self.applies[axis].then(|| Cow::Borrowed(grid.value(point, axis))),
            Subject::Setting(name) => self.setting(grid, point, name),
            Subject::Seed | Subject::Fold => None,
        }
    }

    /// Of a setting that is no axis of numbers. `None` if it does not apply.
    pub(super) fn setting(&self, grid: &Grid, point: u32, name: Name) -> Option<Cow<'_, Value>> {
        if name.key.is_variable() {
            let value = self.formulas.as_ref()?.variable(grid, point, name.key);
            return (!value.is_nan()).then_some(Cow::Owned(Value::Number(value)));
        }
        if !self.written_formulas().any(|(computed, _)| name.replaces(computed)) {
            return self.settings.get(name).map(Cow::Borrowed);
        }
        let hyperparameters = self.hyperparameters(grid, point);
        Some(Cow::Owned(match Role::of(name) {
            Role::Hyperparameter(hyperparameter) => Value::Number(hyperparameters[hyperparameter]),
            Role::LayerRate(layer) => Value::Number(hyperparameters.rate(layer)),
            Role::Variable | Role::Structure => Value::of(&hyperparameters.layer_rates),
        }))
    }

    /// Whether another point is the same once the settings that do not apply are dropped.
    #[inline]
    pub(super) fn repeats(&self, grid: &Grid, point: u32) -> bool {
        grid.dimensions.iter().any(|dimension| self.ignores(&dimension.axes) && dimension.row(point) > 0)
    }

    pub(super) fn ignores(&self, axes: &[usize]) -> bool {
        axes.iter().all(|&axis| !self.applies[axis])
    }
}
