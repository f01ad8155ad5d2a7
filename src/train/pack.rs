//! Runs that train side by side: their training steps, and their passes over whole splits.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::clock::{Batch, Clock};
use super::cost::chunk_rows;
use super::loader::{Loader, Subset};
use super::recipe::BLOCK_ROWS;
use super::tally::{Detail, Tally};
use super::{Interrupted, Job, Member, Position, Recipe, Reduction, Split};
use crate::error::Result;
use crate::math::{Level, Masks, Real, Tensor, lanes_for};
use crate::nn::{BadFactor, Gradient, Hyperparameter, Network, Norm, Pass, Setup, Updater};

/// What a pass does beside computing outputs.
#[derive(Clone, Copy, PartialEq)]
enum Mode {
    Measure,
    MeasureWithGradient,
    Train,
}

pub struct Pack<'a, T> {
    level: Level,
    recipe: &'a Recipe,
    interrupt: &'a AtomicBool,
    /// How many may share its work for now.
    pub threads: usize,
    pub network: Network<T>,
    pub updater: Updater<T>,
    pub tallies: [Tally<'a, T>; 3],
    loader: Loader<'a, T>,
    dropout: Option<Masks<T>>,
    scratch: Tensor<T>,
    rows: [usize; 3],
    pub clock: Clock,
    next_batch: Batch,
    /// The pass over the training rows that the loader and the masks are ready for.
    pass: Option<u64>,
    capacity: usize,
    /// Batch norm needs a whole batch at once.
    block_rows: usize,
    /// Whether a training pass computes the same function as a measurement.
    trains_as_measured: bool,
    gammas: Vec<f64>,
    factors: Vec<f64>,
    rates_are_stale: bool,
    /// The stored gradient is the next step's.
    has_next_gradient: bool,
    output_share: f64,
}

impl<'a, T: Real> Pack<'a, T> {
    /// With zero weights. Spare lanes repeat the last member.
    pub fn new(job: &Job<'a>, members: &[Member<'a>], rereads: bool) -> Self {
        let (level, recipe) = (job.level, job.recipe);
        let lanes = lanes_for(members.len(), level.width::<T>());
        let members: Vec<_> = (0..lanes).map(|lane| &members[lane.min(members.len() - 1)]).collect();
        let hyperparameters: Vec<_> = members.iter().map(|member| &member.hyperparameters).collect();
        let rows = members[0].fold.rows.each_ref().map(Vec::len);
        let (clock, architecture) = (recipe.clock(rows[0]), &recipe.architecture);
        let batch_rows = clock.largest_batch();
        let capacity = chunk_rows(recipe, level.width::<T>(), lanes, batch_rows)
            .min(rows.into_iter().fold(batch_rows, usize::max));
        let dropout = hyperparameters[0].is_on(Hyperparameter::Dropout).then(|| {
            let lanes: Vec<_> =
                members.iter().map(|member| (member.seed, member.hyperparameters[Hyperparameter::Dropout])).collect();
            Masks::new(&lanes, architecture.activations.len())
        });
        let setup =
            Setup { level, lanes, capacity, derivative_at: recipe.derivative_at, has_dropout: dropout.is_some() };
        let mut network = Network::new(architecture, setup);
        let smooths_labels = hyperparameters[0].is_on(Hyperparameter::LabelSmoothing);
        if smooths_labels {
            let shares: Vec<_> =
                hyperparameters.iter().map(|of_lane| of_lane[Hyperparameter::LabelSmoothing]).collect();
            // Without classes, each output is a yes or no of its own.
            network.smooth_labels(&shares, members[0].fold.class_counts.len().max(2));
        }
        let has_batch_norm = architecture.norm == Some(Norm::Batch);
        let trains_as_measured = dropout.is_none() && !smooths_labels && !has_batch_norm;
        let loader = Loader::new(level, recipe, &members, capacity, rereads || clock.is_full_batch());
        Self {
            level,
            recipe,
            interrupt: job.interrupt,
            threads: 1,
            updater: Updater::new(&network, recipe.optimizer, recipe.nesterov, &hyperparameters),
            tallies: [Split::Train, Split::Val, Split::Test]
                .map(|split| Tally::new(recipe, split, &network, &loader.samplers)),
            output_share: network.output_share(recipe.loss),
            network,
            loader,
            dropout,
            scratch: setup.zeros(architecture.outputs()),
            rows,
            clock,
            next_batch: clock.batch(members[0].position()),
            pass: None,
            capacity,
            block_rows: if has_batch_norm { BLOCK_ROWS.max(batch_rows) } else { BLOCK_ROWS },
            trains_as_measured,
            gammas: hyperparameters.iter().map(|hyperparameters| hyperparameters[Hyperparameter::Gamma]).collect(),
            factors: vec![0.0; lanes],
            rates_are_stale: true,
            has_next_gradient: false,
        }
    }

    pub fn lanes(&self) -> usize {
        self.factors.len()
    }

    pub fn clear_lane(&mut self, lane: usize) {
        self.updater.clear_lane(&mut self.network, lane);
        self.loader.end_lane(lane);
        self.rates_are_stale = true;
    }

    /// Sets the rates for the rest of an epoch, under a schedule without a formula.
    #[inline]
    pub fn follow_decay(&mut self, position: Position) {
        if std::mem::take(&mut self.rates_are_stale) || self.recipe.schedule.changes_at(position.epoch) {
            let (time, mut lane) = (self.clock.time(position), 0);
            for gammas in self.gammas.chunk_by(f64::eq) {
                self.factors[lane..lane + gammas.len()].fill(self.recipe.schedule.factor(gammas[0], time));
                lane += gammas.len();
            }
            self.updater.set_factors(&mut self.network, &self.factors);
        }
    }

    /// Sets the rates for one update.
    pub fn follow_formula(&mut self, position: Position) -> Result<(), BadFactor> {
        let factor = self.recipe.schedule.checked_factor(self.clock.time(position))?;
        if std::mem::take(&mut self.rates_are_stale) || factor != self.factors[0] {
            self.factors.fill(factor);
            self.updater.set_factors(&mut self.network, &self.factors);
        }
        Ok(())
    }

    #[inline]
    fn begin_pass(&mut self, pass: u64) {
        self.pass = Some(pass);
        self.loader.begin_pass(pass);
        if let Some(dropout) = &mut self.dropout {
            dropout.begin_pass(pass);
        }
    }

    /// Makes the next update.
    #[inline]
    pub fn train(&mut self) -> Result<()> {
        let following = self.clock.batch_after(&self.next_batch);
        let batch = std::mem::replace(&mut self.next_batch, following);
        if std::mem::take(&mut self.has_next_gradient) {
            self.updater.step(&mut self.network, self.threads);
            return Ok(());
        }
        if self.pass != Some(batch.pass) {
            self.begin_pass(batch.pass);
        }
        let subset = if self.clock.is_full_batch() { Subset::Whole(Split::Train) } else { Subset::Batch };
        self.pass(subset, batch.places, Mode::Train)?;
        self.loader.check_batch()
    }

    /// Whether a step's gradient is that of the measured training loss, so that one pass can give both.
    pub fn steps_follow_measurements(&self) -> bool {
        self.clock.is_full_batch() && self.trains_as_measured
    }

    /// Fills the split's tally. `with_gradient` is for the training split.
    pub fn measure(&mut self, split: Split, detail: Detail, with_gradient: bool) -> Result<(), Interrupted> {
        self.tallies[split as usize].reset(detail, &self.loader.samplers);
        self.has_next_gradient |= with_gradient && self.steps_follow_measurements();
        let mode = if with_gradient { Mode::MeasureWithGradient } else { Mode::Measure };
        self.pass(Subset::Whole(split), 0..self.rows[split as usize], mode)
    }

    /// A lane's training loss, estimated from the first chunk of rows.
    pub fn sample_loss(&mut self, lane: usize) -> Result<f64, Interrupted> {
        let rows = self.rows[0].min(self.capacity);
        self.tallies[0].reset(Detail::Loss, &self.loader.samplers);
        self.pass(Subset::Whole(Split::Train), 0..rows, Mode::Measure)?;
        Ok(self.tallies[0].loss(lane) * self.rows[0] as f64 / rows as f64)
    }

    fn pass(&mut self, subset: Subset, places: Range<usize>, mode: Mode) -> Result<(), Interrupted> {
        let (network, loss) = (&mut self.network, self.recipe.loss);
        let divisor = if self.recipe.reduction == Reduction::Mean { places.len() } else { 1 };
        let scale = T::from_f64(self.output_share / divisor as f64);
        let is_fused = mode == Mode::Train && self.updater.is_fused() && places.len() <= self.capacity;
        let mut totals =
            (mode != Mode::Measure && places.len() > self.block_rows).then(|| network.zeros_like_gradient());
        let mut dropout = self.dropout.as_mut().filter(|_| mode == Mode::Train);
        let (mut first, mut block) = (places.start, places.start);
        let mut number = 0;
        while first < places.end {
            if self.interrupt.load(Ordering::Relaxed) {
                return Err(Interrupted);
            }
            let block_end = places.end.min(block + self.block_rows);
            let rows = self.capacity.min(block_end - first);
            let chunk = self.loader.chunk(subset, number, first..first + rows);
            if let Some(masks) = &mut dropout {
                masks.first_row = first;
            }
            let pass = Pass {
                rows,
                inputs: chunk.inputs(rows),
                is_training: mode == Mode::Train,
                dropout: dropout.as_deref(),
                threads: self.threads,
            };
            match (mode, subset) {
                (Mode::Measure | Mode::MeasureWithGradient, Subset::Whole(split)) => {
                    network.forward_with_losses(&pass, loss, &chunk.targets, &mut self.scratch);
                    self.tallies[split as usize].add(self.level, rows, network, &chunk.targets, &mut self.scratch);
                }
                _ => network.forward(&pass),
            }
            if mode != Mode::Measure {
                let stored = if first == block { Gradient::Replace } else { Gradient::Continue };
                network.backward(&pass, loss, &chunk.targets, scale, if is_fused { Gradient::Descend } else { stored });
            }
            first += rows;
            number += 1;
            if first == block_end {
                block = first;
                if let Some(totals) = &mut totals {
                    network.add_gradient(totals);
                }
            }
        }
        if mode == Mode::Train && !is_fused {
            self.updater.step(network, self.threads);
        }
        Ok(())
    }
}
