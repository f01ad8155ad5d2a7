//! The configurations and runs of a plan, worked out when they are asked for.

use std::ops::Range;
use std::sync::{Arc, LazyLock};

use super::family::{Family, choices};
use super::{Draw, Entry, Id, Plan};
use crate::config::{Memo, Name, Reading, Seeds, Spec, Value, resolve};
use crate::data::Fold;
use crate::error::Result;
use crate::nn::Knobs;

static DROPPED: LazyLock<Value> = LazyLock::new(|| Value::text("none"));

/// A point of the sweep.
#[derive(Clone, Copy)]
pub struct Config<'a> {
    plan: &'a Plan,
    family: &'a Family,
    entry: Entry,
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
    /// How many runs there are. For TPE, only those that have been proposed so far.
    pub fn run_count(&self) -> usize {
        self.runs as usize
    }

    /// How many configurations there are.
    pub fn config_count(&self) -> usize {
        self.entries.len()
    }

    /// What a user should hear about the experiment and its data, none of which is an error.
    pub fn notices(&self) -> &[String] {
        &self.notices
    }

    #[inline]
    pub(crate) fn config(&self, index: u32) -> Config<'_> {
        let entry = self.entries[index as usize];
        let family = self.families[self.grid.family(entry.point)].as_ref().expect("a configuration has a family");
        Config { plan: self, family, entry, index }
    }

    pub(crate) fn configs(&self) -> impl ExactSizeIterator<Item = Config<'_>> + Clone {
        (0..self.entries.len() as u32).map(|index| self.config(index))
    }

    #[inline]
    pub(crate) fn run(&self, index: u32) -> Run<'_> {
        let search = || self.entries.partition_point(|entry| entry.first_run <= index) as u32 - 1;
        self.config(self.even_runs.map_or_else(search, |each| index / each)).run(index)
    }

    pub(crate) fn runs(&self) -> impl Iterator<Item = Run<'_>> {
        self.configs().flat_map(Config::runs)
    }

    /// The families that have configurations, each with its first one's point.
    pub(super) fn live_families(&self) -> impl Iterator<Item = (u32, &Family)> {
        let (mut is_seen, mut unseen) = (vec![false; self.families.len()], self.families.iter().flatten().count());
        let first_sights = self.entries.iter().map_while(move |entry| {
            let (place, is_done) = (self.grid.family(entry.point), unseen == 0);
            let is_new = !std::mem::replace(&mut is_seen[place], true);
            unseen -= usize::from(is_new);
            (!is_done).then(|| self.families[place].as_ref().filter(|_| is_new).map(|family| (entry.point, family)))
        });
        first_sights.flatten()
    }

    /// One for each group of configurations that differ only in their knobs.
    pub(crate) fn specs(&self) -> impl Iterator<Item = &Spec> {
        self.live_families().map(|(_, family)| &family.spec)
    }

    /// Whether different named cases may hold the same run.
    pub(crate) fn may_have_twins(&self) -> bool {
        let mut families: Vec<_> = self.families.iter().flatten().map(|family| (family.digest, family.cases)).collect();
        families.sort_unstable();
        families.windows(2).any(|pair| pair[0].0 == pair[1].0 && pair[0].1 != pair[1].1)
    }

    /// An axis's values as written; for a search, as drawn.
    pub(crate) fn axis_values(&self, axis: usize) -> &[Value] {
        &self.grid.values[axis]
    }

    pub(super) fn reading(&self, point: u32, memo: &mut Memo) -> Result<Reading> {
        let [cases, swept] = choices(&self.experiment, &self.grid, point);
        Ok(resolve([&self.experiment.document.settings, &cases, &swept], &self.catalog, memo)?.1)
    }
}

impl<'a> Config<'a> {
    pub(super) fn point(self) -> u32 {
        self.entry.point
    }

    pub(super) fn family(self) -> usize {
        self.plan.grid.family(self.entry.point)
    }

    /// Its knobs are those of some configuration of the same family; `knobs` gives this one's.
    pub fn spec(self) -> &'a Spec {
        &self.family.spec
    }

    #[inline]
    pub fn knobs(self) -> Knobs {
        self.family.knobs(&self.plan.grid, self.entry.point)
    }

    #[inline]
    pub fn id(self) -> Id {
        self.family.id(&self.knobs())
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

    /// For a search, where it was drawn.
    pub fn draw(self) -> &'a Draw {
        &self.plan.draws[self.entry.point as usize]
    }

    pub fn seeds(self) -> &'a Seeds {
        &self.plan.seed_lists[self.entry.seed_list as usize]
    }

    #[inline]
    pub fn run_indices(self) -> Range<u32> {
        self.entry.first_run..self.entry.first_run + self.seeds().count() * self.spec().folds.len() as u32
    }

    pub fn runs(self) -> impl ExactSizeIterator<Item = Run<'a>> + Clone {
        self.run_indices().map(move |index| self.run(index))
    }

    #[inline]
    fn run(self, index: u32) -> Run<'a> {
        let (place, folds) = (index - self.entry.first_run, &self.spec().folds);
        let count = folds.len() as u32;
        Run { config: self, index, seed: self.seeds().get(place / count), fold: folds.start + place % count }
    }
}

impl Run<'_> {
    pub fn id(self) -> Id {
        self.id_within(self.config.id())
    }

    /// Spares hashing the configuration again for each of its runs.
    #[inline]
    pub fn id_within(self, config: Id) -> Id {
        config.with([self.seed, self.fold.into()])
    }

    /// Its configuration's label, with the seed and fold if it has several.
    pub fn label(self) -> String {
        let seed = (self.config.seeds().count() > 1).then(|| format!("seed={}", self.seed));
        let fold = (self.config.spec().facts.folds > 1).then(|| format!("fold={}", self.fold));
        [self.config.label()]
            .into_iter()
            .filter(|label| !label.is_empty())
            .chain(seed)
            .chain(fold)
            .collect::<Vec<_>>()
            .join(", ")
    }

    pub fn data(self) -> Result<Arc<Fold>> {
        Ok(self.config.plan.catalog.fold(&self.config.spec().data, self.seed, self.fold)?)
    }

    /// The settings, with their defaults, that make an experiment of this run alone.
    pub fn settings(self) -> Result<Vec<(Name, Value)>> {
        let mut settings = self.config.plan.reading(self.config.point(), &mut Memo::default())?.settings();
        settings.retain(|(name, _)| !["train.seed", "train.seeds", "data.fold"].contains(&name.key.name));
        let fold = (self.config.spec().facts.folds > 1).then_some(("data.fold", self.fold.into()));
        let own = [("train.seed", self.seed)].into_iter().chain(fold);
        settings.extend(own.filter_map(|(key, value)| Some((Name::find(key)?, Value::Number(value as f64)))));
        Ok(settings)
    }
}
