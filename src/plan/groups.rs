//! Sorts runs into groups whose members can share a pack.

use std::collections::HashMap;

use indexmap::IndexMap;
use rayon::prelude::*;

use super::chains::Chains;
use super::family::Family;
use super::layout::Plan;
use super::view::Run;
use crate::config::Spec;
use crate::data::DataSeed;
use crate::error::Result;
use crate::nn::Hyperparameters;
use crate::train::{Position, Recording, Workload};

pub struct Group<'a> {
    /// Of one of its runs, as are the hyperparameters.
    pub spec: &'a Spec,
    hyperparameters: Hyperparameters,
    recording: Recording,
    rows: [usize; 3],
    pub position: Position,
    /// Its runs follow others in their chains, and take over from them near `position`.
    pub follows: bool,
    /// The same for groups that differ only in their position.
    pub class: usize,
    /// Runs that see the same batches are neighbours.
    pub runs: Vec<u32>,
    sharing: usize,
}

impl Group<'_> {
    pub fn workload(&self, register_bytes: usize) -> Workload<'_> {
        Workload {
            recipe: &self.spec.recipe,
            hyperparameters: &self.hyperparameters,
            recording: self.recording,
            rows: self.rows,
            sharing: self.sharing,
            register_bytes,
        }
    }

    pub fn epochs_until(&self, until: u32) -> u32 {
        self.spec.recipe.epochs(self.rows[0]).min(until).saturating_sub(self.position.epoch)
    }

    /// The time that one core takes to bring one of its runs to the epoch `until`, in a pack of the best size.
    pub fn seconds_each(&self, register_bytes: usize, until: u32) -> f64 {
        let workload = self.workload(register_bytes);
        let size = workload.pack_size(self.runs.len());
        workload.seconds(size, self.epochs_until(until)) / size as f64
    }
}

impl Plan {
    /// The time that one core takes for the whole plan, if only halving stops runs early.
    pub(crate) fn seconds(&self, register_bytes: usize) -> Result<f64> {
        // By what runs must share to be in one pack: one of them, and how many configurations and runs there are.
        let mut classes: IndexMap<_, (&Family, usize, usize)> = IndexMap::new();
        let mut sizes = vec![(0, 0); self.families.len()];
        for config in self.configs() {
            let (configs, runs) = &mut sizes[self.grid.family(config.point())];
            *configs += 1;
            *runs += config.run_indices().len();
        }
        for (family, (configs, runs)) in self.families.iter().zip(sizes) {
            let Some(family) = family else { continue };
            let recipe = &family.spec(&self.inputs)?.recipe;
            let class = classes.entry((recipe, family.facts.rows)).or_insert((family, 0, 0));
            class.1 += configs;
            class.2 += runs;
        }
        let mut seconds = 0.0;
        for ((recipe, rows), (family, sharing, runs)) in classes {
            let nominal = Workload::nominal(recipe, family.some_hyperparameters(), rows);
            let workload = Workload { recording: self.recording, sharing, register_bytes, ..nominal };
            let epochs = family.shape.epochs;
            let epochs = self.experiment.search.halving.map_or(epochs, |halving| halving.mean_epochs(epochs));
            let size = workload.pack_size(runs);
            seconds += workload.seconds(size, epochs) * runs as f64 / size as f64;
        }
        Ok(seconds * self.expected_runs() as f64 / self.run_count() as f64)
    }

    /// What part of training all runs from their start it is to finish `runs`, which are as for `groups`.
    pub(crate) fn share_of_work<'a>(
        &'a self,
        runs: impl Iterator<Item = (Run<'a>, Position)>,
        chains: &Chains,
        register_bytes: usize,
    ) -> Result<f64> {
        let seconds = |groups: Vec<Group>| -> f64 {
            groups.iter().map(|group| group.seconds_each(register_bytes, u32::MAX) * group.runs.len() as f64).sum()
        };
        let all = self.runs().map(|run| (run, Position::default()));
        let whole = seconds(self.groups(all, &Chains::default(), self.recording, false)?);
        Ok(seconds(self.groups(runs, chains, self.recording, false)?) / whole)
    }

    /// `runs` are in plan order, each with where it stands. With `looks_at_folds`, folds of different sizes are kept
    /// apart, which needs the data.
    pub(crate) fn groups<'a>(
        &'a self,
        runs: impl Iterator<Item = (Run<'a>, Position)>,
        chains: &Chains,
        recording: Recording,
        looks_at_folds: bool,
    ) -> Result<Vec<Group<'a>>> {
        let (mut classes, mut class_of) = (IndexMap::new(), HashMap::new());
        let mut groups: IndexMap<(usize, Position, bool), (Group, Vec<u64>)> = IndexMap::new();
        let (mut hyperparameters, mut last_config, mut last_key, mut place) =
            (Hyperparameters::default(), u32::MAX, None, 0);
        for (run, position) in runs {
            let (config, spec) = (run.config, run.config.spec()?);
            let handover = chains.handover(run.index);
            let (position, follows) = (handover.unwrap_or(position), handover.is_some());
            if std::mem::replace(&mut last_config, config.index) != config.index {
                hyperparameters = config.hyperparameters();
            }
            let has_own_size = looks_at_folds && spec.facts.folds > 1 && spec.data.seed != DataSeed::Run;
            let kind = (self.grid.family(config.point()), hyperparameters.switches(), has_own_size.then_some(run.fold));
            if last_key.replace((kind, position, follows)) != Some((kind, position, follows)) {
                let (class, rows) = match class_of.get(&kind) {
                    Some(known) => *known,
                    None => {
                        spec.require_memory(&hyperparameters)?;
                        let rows =
                            if has_own_size { run.data()?.rows.each_ref().map(Vec::len) } else { spec.facts.rows };
                        let (class, _) =
                            classes.insert_full((&spec.recipe, kind.1, rows, spec.facts.classes.len()), ());
                        *class_of.entry(kind).or_insert((class, rows))
                    }
                };
                let entry = groups.entry((class, position, follows));
                place = entry.index();
                entry.or_insert_with(|| {
                    (
                        Group {
                            spec,
                            hyperparameters: hyperparameters.clone(),
                            recording,
                            rows,
                            position,
                            follows,
                            class,
                            runs: Vec::new(),
                            sharing: 1,
                        },
                        Vec::new(),
                    )
                });
            }
            let seed_place = (run.index - config.run_indices().start) / spec.folds.len() as u32;
            groups[place].1.push(
                u64::from(run.fold.wrapping_mul(config.seeds().count()).wrapping_add(seed_place)) << 32
                    | u64::from(run.index),
            );
        }
        let finish = |(mut group, mut keys): (Group<'a>, Vec<u64>)| {
            keys.par_sort_unstable();
            let spec = group.spec;
            let differ = spec.recipe.has_seeded_batches(group.rows[0])
                || spec.facts.folds > 1
                || spec.data.seed == DataSeed::Run;
            group.sharing = if differ { keys.partition_point(|key| key >> 32 == keys[0] >> 32) } else { keys.len() };
            group.runs = keys.iter().map(|&key| key as u32).collect();
            group
        };
        Ok(groups.into_values().map(finish).collect())
    }
}
