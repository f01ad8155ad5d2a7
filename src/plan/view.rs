//! The configurations and runs of a plan, worked out when they are asked for.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::{Arc, LazyLock};

use rayon::prelude::*;

use super::family::Family;
use super::grid::Role;
use super::id::Id;
use super::layout::{ConfigEntry, Draw, Plan};
use crate::config::{Seeds, Spec, Subject, sort_settings, train};
use crate::data::Fold;
use crate::data::keys::FOLD;
use crate::error::Result;
use crate::nn::Hyperparameters;
use crate::setting::{Name, Value, Variables};

static DROPPED: LazyLock<Value> = LazyLock::new(Value::none);

/// A point of the sweep.
#[derive(Clone, Copy)]
pub struct Config<'a> {
    plan: &'a Plan,
    family: &'a Family,
    entry: ConfigEntry,
    pub index: u32,
}

/// A configuration with one seed and one fold.
#[derive(Clone, Copy)]
pub struct Run<'a> {
    pub config: Config<'a>,
    pub index: u32,
    pub seed: u64,
    pub fold: u32,
}

impl Plan {
    #[inline]
    pub(crate) fn config(&self, index: u32) -> Config<'_> {
        let entry = self.configs.entries[index as usize];
        Config { plan: self, family: self.family_at(entry.point).expect("a configuration has a family"), entry, index }
    }

    pub(crate) fn configs(&self) -> impl ExactSizeIterator<Item = Config<'_>> + Clone {
        (0..self.config_count() as u32).map(|index| self.config(index))
    }

    #[inline]
    pub(crate) fn run(&self, index: u32) -> Run<'_> {
        let config = match self.configs.runs_each {
            Some(each) => index / each,
            None => self.configs.entries.partition_point(|entry| entry.first_run <= index) as u32 - 1,
        };
        self.config(config).run(index)
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        self.configs().flat_map(Config::runs)
    }

    pub(crate) fn has_all_runs_of(&self, other: &Self) -> bool {
        let ids = |plan: &Self| -> Vec<u64> {
            (0..plan.run_count() as u32).into_par_iter().map(|run| plan.run(run).id().short()).collect()
        };
        let mut own = ids(self);
        own.par_sort_unstable();
        ids(other).par_iter().all(|id| own.binary_search(id).is_ok())
    }

    /// The epoch beyond which a run does not go, whatever its settings say.
    #[inline]
    pub(crate) fn last_epoch(&self, run: u32) -> u32 {
        if self.pruned_at.is_empty() { u32::MAX } else { self.pruned_at[self.run(run).config.index as usize] }
    }
}

impl<'a> Config<'a> {
    pub(super) fn point(self) -> u32 {
        self.entry.point
    }

    #[inline]
    pub fn family(self) -> &'a Family {
        self.family
    }

    /// What training it needs. In a plan from a results folder that needs the data, and so can fail.
    #[inline]
    pub fn spec(self) -> Result<&'a Spec> {
        self.family.spec(&self.plan.inputs)
    }

    #[inline]
    pub fn hyperparameters(self) -> Hyperparameters {
        self.family.hyperparameters(&self.plan.grid, self.entry.point)
    }

    #[inline]
    pub fn id(self) -> Id {
        self.family.config_id(&self.plan.grid, self.entry.point)
    }

    /// Its id without the length. `None` if its schedule depends on that.
    #[inline]
    pub fn trajectory(self) -> Option<Id> {
        self.family.config_trajectory(&self.plan.grid, self.entry.point)
    }

    /// The place of its value among `Plan::axis_values`, or `None` if the setting does not apply.
    #[inline]
    pub fn row(self, axis: usize) -> Option<usize> {
        self.family.applies[axis].then(|| self.plan.grid.row(self.entry.point, axis))
    }

    /// "none" if the setting does not apply.
    #[inline]
    pub fn value(self, axis: usize) -> &'a Value {
        self.row(axis).map_or(&DROPPED, |row| &self.plan.grid.values[axis][row])
    }

    /// Such as `train.optimizer=sgd, train.momentum=0.9`.
    pub fn label(self) -> String {
        let axes = self.plan.experiment.axes().iter().enumerate().filter(|(place, _)| self.row(*place).is_some());
        axes.map(|(place, axis)| format!("{}={}", axis.label, self.value(place).label())).collect::<Vec<_>>().join(", ")
    }

    /// Of a setting or a variable that is no axis of numbers. `None` if it does not apply.
    pub fn setting(self, name: Name) -> Option<Cow<'a, Value>> {
        self.family.setting(&self.plan.grid, self.entry.point, name)
    }

    /// `None` if its setting does not apply.
    pub(super) fn value_of(self, subject: Subject) -> Option<Cow<'a, Value>> {
        self.family.value(&self.plan.grid, self.entry.point, subject)
    }

    /// Of any setting. `None` if it does not apply, or is no number.
    pub fn number(self, name: Name) -> Option<f64> {
        let axis = self.plan.experiment.axes().iter().position(|axis| axis.name() == Some(name));
        axis.and_then(|axis| self.value(axis).as_number()).or_else(|| self.setting(name)?.as_number())
    }

    /// One that has no value here, as on an axis that does not apply, is NaN.
    pub fn variables(self) -> Variables {
        let formulas = self.family.formulas.as_ref();
        formulas.map(|formulas| formulas.variables(&self.plan.grid, self.entry.point)).unwrap_or_default()
    }

    /// Whether other values of variables or formulas give the same configuration.
    #[inline]
    pub fn has_twin(self) -> bool {
        self.plan.twins.binary_search(&self.entry.point).is_ok()
    }

    /// For a search, where it was drawn.
    pub fn draw(self) -> &'a Draw {
        &self.plan.draws[self.entry.point as usize]
    }

    pub fn seeds(self) -> &'a Seeds {
        &self.plan.configs.seed_lists[self.entry.seed_list as usize]
    }

    #[inline]
    pub fn run_indices(self) -> Range<u32> {
        self.entry.first_run..self.entry.first_run + self.seeds().count() * self.family.shape.folds.len() as u32
    }

    pub fn runs(self) -> impl ExactSizeIterator<Item = Run<'a>> + Clone {
        self.run_indices().map(move |index| self.run(index))
    }

    #[inline]
    fn run(self, index: u32) -> Run<'a> {
        let (place, folds) = (index - self.entry.first_run, &self.family.shape.folds);
        let count = folds.len() as u32;
        Run { config: self, index, seed: self.seeds().get(place / count), fold: folds.start + place % count }
    }
}

impl Run<'_> {
    pub fn id(self) -> Id {
        self.id_within(self.config.id())
    }

    /// The same for runs that differ only in their length, and make the same updates as far as both go.
    pub fn trajectory(self) -> Option<Id> {
        self.config.trajectory().map(|config| self.id_within(config))
    }

    /// Spares hashing the configuration again for each of its runs.
    #[inline]
    pub fn id_within(self, config: Id) -> Id {
        config.with([self.seed, self.fold.into()])
    }

    /// Its configuration's label, with the seed and fold if it has several.
    pub fn label(self) -> String {
        let seed = (self.config.seeds().count() > 1).then(|| format!("seed={}", self.seed));
        let fold = (self.config.family.facts.folds > 1).then(|| format!("fold={}", self.fold));
        [self.config.label()]
            .into_iter()
            .filter(|label| !label.is_empty())
            .chain(seed)
            .chain(fold)
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn data(self) -> Result<Arc<Fold>> {
        Ok(self.config.plan.inputs.catalog.fold(&self.config.spec()?.data, self.seed, self.fold)?)
    }

    /// The settings, with their defaults, that make an experiment of this run alone.
    pub fn settings(self) -> Vec<(Name, Value)> {
        let (config, hyperparameters) = (self.config, self.config.hyperparameters());
        let mut settings = config.family.settings.all();
        let axes = config.plan.experiment.axes().iter().enumerate();
        let swept = axes.filter(|&(place, _)| config.row(place).is_some()).filter_map(|(_, axis)| axis.name());
        for name in swept.chain(config.family.written_formulas().map(|(name, _)| name)) {
            match Role::of(name) {
                _ if settings.get(name).is_none_or(Value::is_none) => {}
                Role::Hyperparameter(hyperparameter) => {
                    settings.set(name, Value::Number(hyperparameters[hyperparameter]))
                }
                Role::LayerRate(_) => {
                    settings.set(Name::whole(&train::LAYER_RATES), Value::of(&hyperparameters.layer_rates))
                }
                Role::Variable | Role::Structure => {}
            }
        }
        settings.remove(Name::whole(&train::SEEDS));
        settings.set(Name::whole(&train::SEED), Value::of(&self.seed));
        if config.family.facts.folds > 1 {
            settings.set(Name::whole(&FOLD), Value::of(&self.fold));
        }
        let mut settings = settings.written_out();
        sort_settings(&mut settings);
        settings
    }
}
