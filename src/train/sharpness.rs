//! The largest eigenvalue of the Hessian of the training loss.
//!
//! A product with the Hessian is a central difference of gradients, in `f64` whatever the run's precision. Each run
//! takes a step that is found for its own weights, since no one step suits all scales of inputs, weights and errors.

use std::sync::atomic::Ordering;

use super::cost::chunk_rows;
use super::lanczos::{combine, largest_eigenvalues, norms, start_vector};
use super::loader::{Loader, Subset};
use super::{Interrupted, Job, Member, Split, Workload};
use crate::math::lanes_for;
use crate::nn::{DerivativeAt, Gradient, GradientDifference, Pass, Setup};

/// Steps are tried from this one down, and then from `LONG_STEP` times the size of the weights or errors.
const USUAL_STEP: f64 = 1e-4;
const LONG_STEP: f64 = 1e-2;
const STEPS_TRIED: usize = 13;
/// It is no simple fraction, so that differences of a few roundings do not agree by chance.
const STEP_RATIO: f64 = 7.389_056;
/// How far the products of two neighbouring steps may differ: to try no more, and to be used at all.
const CLOSE: f64 = 1e-5;
const USABLE: f64 = 3e-4;
/// The start and the next vector, which leans towards the directions of most curvature.
const TUNED_PRODUCTS: usize = 2;

/// A run at some epoch.
pub struct Snapshot<'m, 'a> {
    pub member: &'m Member<'a>,
    pub parameters: Vec<f64>,
    pub loss: f64,
}

impl Snapshot<'_, '_> {
    /// A gradient may be so large that only a step of this size changes it.
    fn size(&self) -> f64 {
        self.parameters.iter().fold(self.loss.sqrt().max(1.0), |size, parameter| size.max(parameter.abs()))
    }
}

/// For each run; NaN where its loss is not finite, or `f64` cannot resolve it. The sum of the outputs' losses is
/// `loss_scale` times the loss.
pub fn sharpness(job: &Job, workload: Workload, runs: &[Snapshot], loss_scale: f64) -> Result<Vec<f64>, Interrupted> {
    let recipe = job.recipe.for_sharpness();
    let job = Job { recipe: &recipe, ..*job };
    let mut all = Vec::with_capacity(runs.len());
    for runs in runs.chunks(Workload { recipe: &recipe, ..workload }.pack_size(runs.len())) {
        let mut hessian = Hessian::new(job, runs);
        let is_open = (0..hessian.steps.len()).map(|lane| runs.get(lane).is_some_and(|run| run.loss.is_finite()));
        let mut products = 0;
        let start = start_vector(hessian.difference.learned_count());
        let eigenvalues = largest_eigenvalues(&start, is_open.collect(), |vector, product, is_open| {
            products += 1;
            if products <= TUNED_PRODUCTS {
                hessian.tune(vector, product, is_open)
            } else {
                hessian.multiply(vector, product)
            }
        })?;
        all.extend(eigenvalues[..runs.len()].iter().map(|eigenvalue| eigenvalue / loss_scale));
    }
    Ok(all)
}

/// Of the summed losses, in each lane.
struct Hessian<'a> {
    job: Job<'a>,
    difference: GradientDifference,
    loader: Loader<'a, f64>,
    rows: usize,
    capacity: usize,
    /// By lane, as are the steps.
    sizes: Vec<f64>,
    steps: Vec<f64>,
    offsets: Vec<f64>,
}

/// What the steps that were tried have shown in one lane.
#[derive(Clone)]
struct Tuning {
    step: f64,
    disagreement: f64,
    /// Whether no shorter step gave a larger product, as rounding would.
    vanishes: bool,
}

impl<'a> Hessian<'a> {
    /// Spare lanes repeat the last run.
    fn new(job: Job<'a>, runs: &[Snapshot<'_, 'a>]) -> Self {
        let (level, recipe) = (job.level, job.recipe);
        let lanes = lanes_for(runs.len(), level.width::<f64>());
        let runs: Vec<_> = (0..lanes).map(|lane| &runs[lane.min(runs.len() - 1)]).collect();
        let members: Vec<_> = runs.iter().map(|run| run.member).collect();
        let rows = members[0].fold.rows[0].len();
        let capacity = chunk_rows(recipe, level.width::<f64>(), lanes, 1).min(rows);
        let setup = Setup { level, lanes, capacity, derivative_at: DerivativeAt::Input, has_dropout: false };
        let mut difference = GradientDifference::new(&recipe.architecture, recipe.loss, setup);
        for (lane, run) in runs.iter().enumerate() {
            difference.set_centre(lane, &run.parameters);
        }
        Self {
            job,
            loader: Loader::new(level, recipe, &members, capacity, true),
            rows,
            capacity,
            sizes: runs.iter().map(|run| run.size()).collect(),
            steps: vec![USUAL_STEP; lanes],
            offsets: vec![0.0; difference.learned_count() * lanes],
            difference,
        }
    }

    /// `vector` has length 1.
    fn multiply(&mut self, vector: &[f64], product: &mut [f64]) -> Result<(), Interrupted> {
        combine(&mut self.offsets, vector, &self.steps, |_, entry, step| entry * step);
        self.difference.set_offsets(&self.offsets);
        for (number, first) in (0..self.rows).step_by(self.capacity).enumerate() {
            if self.job.interrupt.load(Ordering::Relaxed) {
                return Err(Interrupted);
            }
            let rows = self.capacity.min(self.rows - first);
            let chunk = self.loader.chunk(Subset::Whole(Split::Train), number, first..first + rows);
            let pass = Pass::new(rows, chunk.inputs(rows));
            self.difference.add(&pass, &chunk.targets, if first == 0 { Gradient::Replace } else { Gradient::Continue });
        }
        self.difference.read(&mut self.offsets);
        combine(product, &self.offsets, &self.steps, |_, difference, step| difference / (2.0 * step));
        Ok(())
    }

    /// Like `multiply`, after choosing the steps. One that is too long bends the product, and one that is too short
    /// leaves it to rounding, so a step is right if a longer one gives the same.
    fn tune(&mut self, vector: &[f64], product: &mut [f64], is_open: &[bool]) -> Result<(), Interrupted> {
        let lanes = is_open.len();
        let mut tunings = vec![Tuning { step: USUAL_STEP, disagreement: f64::INFINITY, vanishes: true }; lanes];
        let is_pending = |lane: usize, tunings: &[Tuning]| is_open[lane] && tunings[lane].disagreement > CLOSE;
        let (mut longer, mut shorter) = (vec![0.0; vector.len()], vec![0.0; vector.len()]);
        for attempt in 0..2 * STEPS_TRIED {
            if !(0..lanes).any(|lane| is_pending(lane, &tunings)) {
                break;
            }
            for (step, size) in self.steps.iter_mut().zip(&self.sizes) {
                *step = match attempt {
                    0 => USUAL_STEP,
                    STEPS_TRIED => LONG_STEP * size,
                    _ => *step / STEP_RATIO,
                };
            }
            std::mem::swap(&mut longer, &mut shorter);
            self.multiply(vector, &mut shorter)?;
            if attempt % STEPS_TRIED == 0 {
                continue;
            }
            let (longer_norms, shorter_norms) = (norms(&longer, lanes), norms(&shorter, lanes));
            combine(&mut longer, &shorter, &self.steps, |longer, shorter, _| longer - shorter);
            for (lane, distance) in norms(&longer, lanes).into_iter().enumerate() {
                let (is_pending, tuning) = (is_pending(lane, &tunings), &mut tunings[lane]);
                let norm = shorter_norms[lane];
                tuning.vanishes &= norm.is_finite() && norm <= longer_norms[lane];
                if is_pending && norm.is_finite() && distance / norm < tuning.disagreement {
                    (tuning.step, tuning.disagreement) = (self.steps[lane], distance / norm);
                    (lane..product.len()).step_by(lanes).for_each(|at| product[at] = shorter[at]);
                }
            }
        }
        for (lane, Tuning { step, disagreement, vanishes }) in tunings.into_iter().enumerate() {
            self.steps[lane] = step;
            if disagreement > USABLE {
                let entry = if vanishes { 0.0 } else { f64::NAN };
                (lane..product.len()).step_by(lanes).for_each(|at| product[at] = entry);
            }
        }
        Ok(())
    }
}
