//! A rough model of what training costs. It shapes packs, shards and estimates, and never changes a result.
//!
//! Its cycles were fitted to 170 random networks in packs of every size, on Zen 3.

use super::recipe::BLOCK_ROWS;
use super::{Extra, Recipe, Recording, Split};
use crate::math::{L1_BYTES, lanes_for};
use crate::nn::{Hyperparameters, Norm, Output, Parameter, Place, Work, orthogonalising_terms};

const CYCLES_PER_SECOND: f64 = 3e9;
const L3_BYTES: usize = 8 << 20;
/// What measuring a row costs, where training on it costs 1.
pub(super) const MEASURING: f64 = 0.35;
const WIDEST_PACK_REGISTERS: usize = 64;
/// What sharpness usually takes: 25 products with the Hessian, each of two gradients and a forward pass.
const SHARPNESS_GRADIENTS: f64 = 60.0;
/// Three networks with their gradients and transposes, and the vectors of the Lanczos method.
const SHARPNESS_COPIES: f64 = 17.0;

/// How many rows to take through the network at a time, so that their activations stay in cache.
pub(super) fn chunk_rows(recipe: &Recipe, width: usize, lanes: usize, batch_rows: usize) -> usize {
    let bytes = |units: usize| (units * lanes).next_multiple_of(width) * recipe.precision.bytes();
    let row_bytes: usize = recipe.architecture.shapes().map(|(_, units)| 2 * bytes(units)).sum();
    // Weights that overflow the cache are read once for each chunk, so then chunks grow with them.
    let weight_bytes: usize = recipe.architecture.shapes().map(|(inputs, units)| inputs * bytes(units)).sum();
    let room = if 2 * weight_bytes > L1_BYTES + L1_BYTES / 4 { 4 * weight_bytes } else { L1_BYTES * 3 / 4 };
    let rows = (room / row_bytes).clamp(24, 240) / 24 * 24;
    let is_indivisible = recipe.architecture.norm == Some(Norm::Batch);
    // A plain step from one chunk touches only the levels of a category that its rows have.
    let has_many_levels = recipe.entries().is_some() && batch_rows <= BLOCK_ROWS.min(weight_bytes / row_bytes);
    if is_indivisible || has_many_levels || batch_rows <= 2 * rows { rows.max(batch_rows) } else { rows }
}

/// One step's way through the layers.
#[derive(Default)]
struct Passes {
    /// In cycles.
    arithmetic: f64,
    /// In registers, as are the rest.
    parameters: f64,
    /// Those of the parameters that a product reads.
    read_parameters: f64,
    /// For each row, as are the terms.
    activations: f64,
    /// Those whose two factors both differ between lanes.
    unshared_terms: f64,
    /// What a lone run transposes for each chunk.
    transposed: f64,
}

/// What decides the cost of a run.
#[derive(Clone, Copy)]
pub struct Workload<'a> {
    pub recipe: &'a Recipe,
    pub hyperparameters: &'a Hyperparameters,
    pub recording: Recording,
    /// In each split.
    pub rows: [usize; 3],
    /// How many neighbouring runs see the same batches.
    pub sharing: usize,
    pub register_bytes: usize,
}

impl<'a> Workload<'a> {
    /// Of the processor that is assumed where a choice must not depend on the machine.
    pub const NOMINAL_REGISTER_BYTES: usize = 64;

    pub fn nominal(recipe: &'a Recipe, hyperparameters: &'a Hyperparameters, rows: [usize; 3]) -> Self {
        let recording = Recording::default();
        Self { recipe, hyperparameters, recording, rows, sharing: 1, register_bytes: Self::NOMINAL_REGISTER_BYTES }
    }

    fn width(&self) -> usize {
        self.register_bytes / self.recipe.precision.bytes()
    }

    fn lanes(&self, runs: usize) -> usize {
        lanes_for(runs, self.width())
    }

    fn batch_rows(&self) -> usize {
        self.recipe.clock(self.rows[0]).largest_batch()
    }

    /// The registers in a row of `units`.
    fn registers(&self, runs: usize, units: usize) -> f64 {
        (units * self.lanes(runs)).div_ceil(self.width()) as f64
    }

    fn passes(&self, runs: usize) -> Passes {
        let (architecture, rows) = (&self.recipe.architecture, self.batch_rows() as f64);
        let mut passes = Passes::default();
        for layer in architecture.layers() {
            let (Place { number, units, .. }, mut row_cycles) = (layer.place, 0.0);
            let registers = self.registers(runs, units);
            let parameters = layer.parameters().iter().map(Parameter::rows).sum::<usize>() as f64 * registers;
            passes.parameters += parameters;
            passes.read_parameters += parameters;
            match layer.work() {
                Work::Product { .. } if number == 0 && self.recipe.entries().is_some() => {
                    let entries = self.recipe.features as f64 * self.orders_in_register(runs);
                    row_cycles += entries * (20.0 + 4.0 * registers) + 4.0 * registers;
                    passes.read_parameters -= (parameters - rows * entries * registers).max(0.0);
                    passes.activations += 2.0 * registers;
                }
                Work::Product { terms } => {
                    // Later layers also send deltas back. A tile that is one register wide waits for its loads.
                    let term_cycles = if number == 0 { 1.15 } else { 1.5 };
                    row_cycles += terms as f64 * registers.max(1.25) * term_cycles + 4.0 * registers;
                    passes.activations += 2.0 * registers;
                    match (runs, number) {
                        (1, 0) => {}
                        (1, _) => passes.transposed += parameters,
                        (_, 0) => passes.unshared_terms += parameters * self.mixed_share(runs),
                        _ => passes.unshared_terms += parameters,
                    }
                }
                Work::Elementwise { is_cheap: true } => {}
                Work::Elementwise { is_cheap: false } => row_cycles += 12.0 * registers,
            }
            passes.arithmetic += rows * row_cycles;
        }
        // The targets, and the losses that are measured.
        passes.activations += 2.0 * self.registers(runs, architecture.outputs());
        passes.activations += self.mixed_share(runs) * self.registers(runs, self.recipe.input_len());
        passes
    }

    fn gathering_cycles(&self, runs: usize) -> f64 {
        if self.recipe.clock(self.rows[0]).is_full_batch() {
            return 0.0;
        }
        let (inputs, outputs) = (self.recipe.input_len(), self.recipe.architecture.outputs());
        let spreading = self.orders_in_register(runs).clamp(2.0, 4.0) * 1.5 * self.registers(runs, inputs + outputs);
        let drawing = if self.recipe.is_streamed { self.drawing_cycles() } else { 0.0 };
        let row_cycles = self.orders(runs) * (15.0 + drawing)
            + self.mixed_share(runs) * spreading
            + 0.4 * inputs as f64
            + 6.0 * self.registers(runs, outputs);
        self.batch_rows() as f64 * row_cycles
    }

    /// How many different batches a pack of `runs` sees.
    fn orders(&self, runs: usize) -> f64 {
        let sharing = self.sharing.max(1);
        if runs.is_multiple_of(sharing) || sharing.is_multiple_of(runs) {
            return runs.div_ceil(sharing) as f64;
        }
        // Packs then start among the runs of a seed.
        1.0 + (runs - 1) as f64 / sharing as f64
    }

    fn orders_in_register(&self, runs: usize) -> f64 {
        self.orders(runs.min(self.width()))
    }

    /// The share of packs that see more than one batch, and so keep inputs for each lane.
    fn mixed_share(&self, runs: usize) -> f64 {
        (self.orders(runs) - 1.0).min(1.0)
    }

    /// For one row of a stream, whose inputs are taken to be normal.
    fn drawing_cycles(&self) -> f64 {
        let value_cycles = 1.0 + 96.0 / self.register_bytes as f64;
        30.0 + value_cycles * self.recipe.architecture.widths[0] as f64
    }

    fn orthogonalising_cycles(&self, runs: usize) -> f64 {
        if !self.recipe.optimizer.orthogonalises() {
            return 0.0;
        }
        let cycles = |(inputs, units): (usize, usize)| {
            let side = inputs.min(units);
            let registers = self.registers(runs, side);
            // Its five matrices are used again and again, but packs load both factors of each term.
            let term_cycles = 0.55 + self.miss_share(5.0 * registers * side as f64) * f64::from(runs > 1);
            term_cycles * orthogonalising_terms(inputs, units) / side as f64 * registers + 5000.0
        };
        self.recipe.architecture.shapes().map(cycles).sum()
    }

    /// How much of so many `registers` must come from beyond the second cache, of which other data takes half.
    fn miss_share(&self, registers: f64) -> f64 {
        // Processors with AVX2 at best are the older ones.
        let room = if self.register_bytes == 32 { 256 << 10 } else { 512 << 10 };
        (1.0 - f64::from(room) / (registers * self.register_bytes as f64)).max(0.0)
    }

    /// The cycles of one step of a pack of `runs`.
    pub(super) fn step_cycles(&self, runs: usize) -> f64 {
        let Recipe { architecture, optimizer, .. } = self.recipe;
        let (passes, rows) = (self.passes(runs), self.batch_rows());
        let chunk_rows = rows.min(chunk_rows(self.recipe, self.width(), self.lanes(runs), rows));
        let (chunks, rows) = (rows.div_ceil(chunk_rows) as f64, rows as f64);

        let moments = optimizer.moment_count(self.hyperparameters);
        let is_fused = optimizer.is_fused(self.hyperparameters) && chunks == 1.0;
        let (updated, copies) =
            if is_fused { (passes.read_parameters, 1.0) } else { (passes.parameters, 2.0 + moments as f64) };
        let update = updated * [2.6, 8.0, 11.6][moments.min(2)] + self.orthogonalising_cycles(runs);

        let held = passes.parameters * copies + passes.activations * chunk_rows as f64;
        let held_bytes = held * self.register_bytes as f64;
        let parameter_cycles = if held_bytes > L3_BYTES as f64 { 3.0 } else { 0.65 };
        let misses = parameter_cycles * (updated * copies + 2.0 * chunks * passes.read_parameters)
            + rows * (1.85 * passes.activations + 0.8 * passes.unshared_terms);
        // The wider a pack, the fewer sets of the first cache its tiles fall into.
        let doublings = libm::log2(self.registers(runs, 1));
        let crowding = 1.0 + 0.06 * doublings * (1.0 - L1_BYTES as f64 / held_bytes).max(0.0);
        let emulation = if self.register_bytes == 16 && cfg!(target_arch = "x86_64") { 30.0 } else { 1.0 };
        let vector_cycles = (passes.arithmetic + update + misses * self.miss_share(held)) * crowding * emulation;

        let has_scalar_softmax = runs == 1 && architecture.output == Output::Softmax;
        let scalar_softmax = if has_scalar_softmax { 6.5 * rows * architecture.outputs() as f64 } else { 0.0 };
        let calls = 330.0 + 570.0 * chunks * architecture.shapes().len() as f64;
        vector_cycles + 5.0 * chunks * passes.transposed + self.gathering_cycles(runs) + scalar_softmax + calls
    }

    /// The cycles of one point's sharpness, if that is recorded. Other columns cost little.
    pub(super) fn sharpness_cycles(&self, runs: usize) -> f64 {
        if !self.recording.has(Extra::Sharpness) {
            return 0.0;
        }
        SHARPNESS_GRADIENTS * Workload { recipe: &self.recipe.for_sharpness(), ..*self }.step_cycles(runs)
    }

    /// How many of `runs` to train together.
    pub fn pack_size(&self, runs: usize) -> usize {
        let per_run = |size: usize| self.step_cycles(size) / size as f64;
        // A wider pack must pay clearly: it is harder to share out among threads, and more to lose in a kill.
        let pays = |wider: usize, size: usize| self.bytes(wider) < 1e8 && per_run(wider) < 0.99 * per_run(size);
        let mut size = self.width().min(runs);
        while size < WIDEST_PACK_REGISTERS * self.width() && pays((2 * size).min(runs), size) {
            size = (2 * size).min(runs);
        }
        // The runs of one seed share their inputs, which may be worth some empty lanes.
        if (2..=runs.min(WIDEST_PACK_REGISTERS * self.width())).contains(&self.sharing) && pays(self.sharing, size) {
            size = self.sharing;
        }
        if pays(size, 1) { size } else { 1 }
    }

    /// Like `pack_size`, for `threads` that should all end together.
    pub fn even_pack_size(&self, runs: usize, threads: usize) -> usize {
        let size = self.pack_size(runs.div_ceil(threads));
        let packs = runs.div_ceil(size).next_multiple_of(threads);
        let even = runs.div_ceil(packs).next_multiple_of(self.width()).min(size);
        // An odd pack out may cost less than packs that straddle seeds.
        let cycles = |size: usize| runs.div_ceil(size).div_ceil(threads) as f64 * self.step_cycles(size);
        if even == size || cycles(size) < cycles(even) { size } else { even }
    }

    /// What the stopping rules cost after each epoch, in passes of training.
    fn watching_passes(&self) -> f64 {
        let watches = |split: &Split| self.recipe.watched().any(|score| score.split == *split);
        let cost = |split: Split| match split {
            // The next step shares that measurement's forward pass.
            Split::Train if self.recipe.clock(self.rows[0]).is_full_batch() => 0.15,
            _ => MEASURING * self.rows[split as usize] as f64 / self.rows[0] as f64,
        };
        [Split::Train, Split::Val].into_iter().filter(watches).map(cost).sum()
    }

    /// The time that one core takes for `epochs` of a pack of `runs`, with its last measurement.
    pub fn seconds(&self, runs: usize, epochs: u32) -> f64 {
        let clock = self.recipe.clock(self.rows[0]);
        let last_measurement = MEASURING * self.rows.iter().sum::<usize>() as f64 / self.rows[0] as f64;
        let passes = f64::from(epochs) * self.watching_passes() + last_measurement;
        let pass_steps = match self.recipe.is_streamed {
            true => self.rows[0] as f64 / self.batch_rows() as f64,
            false => f64::from(clock.pass_steps()),
        };
        let steps = clock.steps_until(epochs) as f64 + passes * pass_steps;
        let setup = runs as f64 * (3000.0 + 10.0 * self.recipe.architecture.parameter_count() as f64);
        let sharpness = self.sharpness_cycles(runs) * f64::from(self.recording.points.at_most(epochs).max(1));
        (steps * self.step_cycles(runs) + sharpness + setup) / CYCLES_PER_SECOND
    }

    /// The memory of a pack of `runs`, with their states outside of it.
    pub fn bytes(&self, runs: usize) -> f64 {
        let widths = self.recipe.architecture.shapes().map(|(_, units)| units).chain([self.recipe.input_len()]);
        let padded = |units: usize| (units as f64 * self.lanes(runs) as f64).max(self.width() as f64);
        let values = |parameter: &Parameter| parameter.rows() as f64 * padded(parameter.place.units);
        let parameters: f64 = self.recipe.architecture.parameters().iter().map(values).sum();
        let Recipe { architecture, optimizer, .. } = self.recipe;
        let scratch = if optimizer.orthogonalises() { 6 } else { 0 };
        let copies = (3 + scratch + optimizer.moment_count(self.hyperparameters)) as f64;
        let batch_rows = if architecture.norm == Some(Norm::Batch) { self.batch_rows() } else { 0 };
        let rows = self.rows[0].min(480).max(batch_rows) as f64;
        let signals = if architecture.norm.is_some() { 5.0 } else { 4.0 };
        let activations = signals * rows * widths.map(padded).sum::<f64>();
        let training = (parameters * copies + activations) * self.recipe.precision.bytes() as f64;
        let sharpness = (parameters * SHARPNESS_COPIES + 2.0 * activations) * size_of::<f64>() as f64;
        training + parameters * copies * 16.0 + if self.recording.has(Extra::Sharpness) { sharpness } else { 0.0 }
    }
}
