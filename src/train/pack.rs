//! Runs in lockstep: their training steps, and their passes over whole splits.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};

use super::cost::{chunk_rows, lanes_for};
use super::feed::{Feed, Source};
use super::tally::{Detail, Tally};
use super::{Interrupted, Job, Member, Position, Recipe, Reduction, Split};
use crate::math::{Level, Real, Tensor};
use crate::nn::{Descent, Dropout, Gradient, Knob, Network};

/// A gradient is summed in blocks of so many rows, which are then added in order. That keeps `f32` accurate on large
/// batches. It is part of the numerics; the size of a chunk is not.
const BLOCK_ROWS: usize = 3840;

/// What a pass does beside computing outputs.
#[derive(Clone, Copy, PartialEq)]
enum Aim {
    Measure,
    MeasureWithGradient,
    Train,
}

pub struct Pack<'a, T> {
    level: Level,
    recipe: &'a Recipe,
    interrupt: &'a AtomicBool,
    pub network: Network<T>,
    pub descent: Descent<T>,
    pub tallies: [Tally<'a, T>; 3],
    feed: Feed<'a, T>,
    dropout: Option<Dropout<T>>,
    scratch: Tensor<T>,
    rows: [usize; 3],
    batch_rows: usize,
    capacity: usize,
    gammas: Vec<f64>,
    factors: Vec<f64>,
    rates_are_stale: bool,
    /// The stored gradient is the next step's.
    has_next_gradient: bool,
}

impl<'a, T: Real> Pack<'a, T> {
    /// With zero weights. Spare lanes repeat the last member.
    pub fn new(job: &Job<'a>, members: &[Member<'a>], rereads: bool) -> Self {
        let (level, recipe) = (job.level, job.recipe);
        let lanes = lanes_for(members.len(), level.width::<T>());
        let members: Vec<_> = (0..lanes).map(|lane| &members[lane.min(members.len() - 1)]).collect();
        let knobs: Vec<_> = members.iter().map(|member| &member.knobs).collect();
        let rows = members[0].fold.rows.each_ref().map(Vec::len);
        let (batch_rows, architecture) = (recipe.batch_rows(rows[0]), &recipe.architecture);
        let capacity =
            chunk_rows(recipe, level.width::<T>(), lanes, batch_rows).min(rows.into_iter().fold(0, usize::max));
        let dropout = knobs[0].is_on(Knob::Dropout).then(|| {
            let lanes: Vec<_> = members.iter().map(|member| (member.seed, member.knobs[Knob::Dropout])).collect();
            Dropout::new(&lanes, architecture.activations.len())
        });
        let network = Network::new(level, architecture, recipe.derivative_at, dropout.is_some(), (capacity, lanes));
        let feed = Feed::new(level, recipe, &members, capacity, rereads || batch_rows == rows[0]);
        Self {
            level,
            recipe,
            interrupt: job.interrupt,
            descent: Descent::new(&network, recipe.optimizer, recipe.nesterov, &knobs),
            tallies: [Split::Train, Split::Val, Split::Test]
                .map(|split| Tally::new(recipe, split, &network, &feed.readers)),
            network,
            feed,
            dropout,
            scratch: Tensor::zeros(level, capacity, architecture.outputs(), lanes),
            rows,
            batch_rows,
            capacity,
            gammas: knobs.iter().map(|knobs| knobs[Knob::Gamma]).collect(),
            factors: vec![0.0; lanes],
            rates_are_stale: true,
            has_next_gradient: false,
        }
    }

    pub fn lanes(&self) -> usize {
        self.factors.len()
    }

    pub fn silence(&mut self, lane: usize) {
        self.descent.silence(&mut self.network, lane);
        self.rates_are_stale = true;
    }

    #[inline]
    pub fn begin_epoch(&mut self, epoch: u32, budget: u32) {
        self.feed.begin_epoch(epoch);
        if let Some(dropout) = &mut self.dropout {
            dropout.begin_epoch(epoch);
        }
        if std::mem::take(&mut self.rates_are_stale) || self.recipe.schedule.changes_at(epoch) {
            let mut lane = 0;
            for gammas in self.gammas.chunk_by(f64::eq) {
                self.factors[lane..lane + gammas.len()].fill(self.recipe.schedule.factor(gammas[0], epoch, budget));
                lane += gammas.len();
            }
            self.descent.set_factors(&self.factors);
        }
    }

    #[inline]
    pub fn train(&mut self, position: Position) -> Result<(), Interrupted> {
        if std::mem::take(&mut self.has_next_gradient) {
            self.descent.step(&mut self.network);
            return Ok(());
        }
        let first = position.batch as usize * self.batch_rows;
        let source = if self.batch_rows == self.rows[0] { Source::Whole(Split::Train) } else { Source::Batch };
        self.pass(source, first..(first + self.batch_rows).min(self.rows[0]), Aim::Train)
    }

    /// Whether a step's gradient is that of the measured training loss, so that one pass can give both.
    pub fn steps_follow_measurements(&self) -> bool {
        self.batch_rows == self.rows[0] && self.dropout.is_none()
    }

    /// Fills the split's tally. `with_gradient` is for the training split.
    pub fn measure(&mut self, split: Split, detail: Detail, with_gradient: bool) -> Result<(), Interrupted> {
        self.tallies[split as usize].reset(detail, &self.feed.readers);
        self.has_next_gradient |= with_gradient && self.steps_follow_measurements();
        let aim = if with_gradient { Aim::MeasureWithGradient } else { Aim::Measure };
        self.pass(Source::Whole(split), 0..self.rows[split as usize], aim)
    }

    /// A lane's training loss, estimated from the first chunk of rows.
    pub fn sample_loss(&mut self, lane: usize) -> Result<f64, Interrupted> {
        let rows = self.rows[0].min(self.capacity);
        self.tallies[0].reset(Detail::Loss, &self.feed.readers);
        self.pass(Source::Whole(Split::Train), 0..rows, Aim::Measure)?;
        Ok(self.tallies[0].loss(lane) * self.rows[0] as f64 / rows as f64)
    }

    fn pass(&mut self, source: Source, places: Range<usize>, aim: Aim) -> Result<(), Interrupted> {
        let (network, loss) = (&mut self.network, self.recipe.loss);
        let divisor = if self.recipe.reduction == Reduction::Mean { places.len() } else { 1 };
        let scale = T::from_f64(network.output_share(loss) / divisor as f64);
        let plain_steps = self.descent.plain_steps().filter(|_| aim == Aim::Train && places.len() <= self.capacity);
        let mut totals = (aim != Aim::Measure && places.len() > BLOCK_ROWS).then(|| network.zeros_like_parameters());
        let (mut first, mut block, mut number) = (places.start, places.start, 0);
        while first < places.end {
            if self.interrupt.load(Ordering::Relaxed) {
                return Err(Interrupted);
            }
            let block_end = places.end.min(block + BLOCK_ROWS);
            let rows = self.capacity.min(block_end - first);
            let chunk = self.feed.chunk(source, number, first..first + rows);
            let inputs = chunk.inputs.view(rows);
            let dropout = self.dropout.as_mut().filter(|_| aim == Aim::Train).map(|dropout| {
                dropout.first_row = first;
                &*dropout
            });
            network.forward(inputs, dropout);
            match (aim, source) {
                (Aim::Measure | Aim::MeasureWithGradient, Source::Whole(split)) => {
                    network.activate_with_losses(rows, loss, &chunk.targets, &mut self.scratch);
                    self.tallies[split as usize].add(self.level, rows, network, &chunk.targets, &mut self.scratch);
                }
                _ => network.activate_outputs(rows),
            }
            if aim != Aim::Measure {
                network.seed_deltas(rows, loss, &chunk.targets, scale);
                let stored = if first == block { Gradient::Replace } else { Gradient::Continue };
                network.backward(inputs, dropout.is_some(), plain_steps.map_or(stored, Gradient::Descend));
            }
            (first, number) = (first + rows, number + 1);
            if first == block_end {
                block = first;
                if let Some(totals) = &mut totals {
                    network.add_gradient(totals);
                }
            }
        }
        if aim == Aim::Train && plain_steps.is_none() {
            self.descent.step(network);
        }
        Ok(())
    }
}
