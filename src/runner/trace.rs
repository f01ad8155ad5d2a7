//! The trace's events of packs and runs.

use super::round::Runner;
use crate::plan::{Id, MANY_RUNS, Plan};
use crate::store::trace_event;
use crate::train::{Evaluation, Score};

/// What a run's result took in this round. The default is for one that it took from another run.
#[derive(Clone, Copy, Default)]
pub struct Effort {
    /// Of its last pack, as are the runs.
    pub seconds: f64,
    pub pack_runs: usize,
    pub new_steps: u64,
}

fn is_brief(plan: &Plan) -> bool {
    plan.run_count() as u64 > MANY_RUNS
}

impl Runner<'_> {
    pub(super) fn trace_pack(&self, plan: &Plan, runs: usize, seconds: f64, thread: usize) {
        if is_brief(plan) {
            trace_event!(self.trace, INFO, runs, seconds, thread, "pack");
        }
    }

    #[inline]
    pub fn trace_run(&self, plan: &Plan, run: Id, Evaluation { outcome, scores, .. }: &Evaluation, effort: Effort) {
        let Effort { seconds, pack_runs, new_steps } = effort;
        let (status, epochs, train_loss) = (<&str>::from(outcome.status), outcome.epochs, scores[Score::TRAIN_LOSS]);
        if outcome.has_diverged() {
            trace_event!(self.trace, WARN, %run, status, epochs, new_steps, seconds, pack_runs, "run");
        } else if !is_brief(plan) {
            trace_event!(self.trace, INFO, %run, status, epochs, new_steps, train_loss, seconds, pack_runs, "run");
        }
    }
}
