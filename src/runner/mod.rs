//! Groups runs into packs, schedules them on rayon, and emits events.

mod event;
mod meter;
mod queue;
mod replay;
mod worker;

use std::collections::HashSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

pub use event::Event;
pub use replay::Replayed;

use self::meter::Meter;
use self::queue::Queue;
use self::worker::Worker;
use crate::error::{Error, Result};
use crate::math::Level;
use crate::plan::{Plan, Run};
use crate::store::{Journal, Record, Stored, Trace, TracingContext};
use crate::sync::lock;
use crate::train::{Position, Recording};

/// The means to train. It uses all threads of the rayon pool that it is called in.
pub struct Runner<'a> {
    pub level: Level,
    pub interrupt: &'a AtomicBool,
    pub events: &'a (dyn Fn(Event) + Sync),
    pub trace: Option<&'a Trace>,
    /// The most training of one pack that a kill may cost.
    pub checkpoint_seconds: f64,
}

/// Takes the records of the runs with these indices.
type Receiver<'a> = &'a (dyn Fn(&[u32], &mut [Record]) -> Result<()> + Sync);

/// What to train, and where its records go.
struct Order<'a> {
    plan: &'a Plan,
    until: u32,
    recording: Recording,
    destination: Destination<'a>,
}

#[derive(Clone, Copy)]
enum Destination<'a> {
    /// With what it held before, from which runs continue.
    Journal(&'a Journal, &'a Stored),
    Caller(Receiver<'a>),
}

impl Runner<'_> {
    /// Brings `runs`, which are in plan order, to the epoch `until` or to their end.
    pub fn train<'p>(
        &self,
        plan: &'p Plan,
        runs: impl Iterator<Item = Run<'p>>,
        until: u32,
        journal: &'p Journal,
        stored: &'p Stored,
    ) -> Result<()> {
        let (has_twins, mut seen) = (plan.may_have_twins(), HashSet::new());
        let distinct = runs.filter(|run| !has_twins || seen.insert(run.id().0));
        let standing = |run: Run<'p>| {
            (run, stored.resumptions.get(&run.index).map_or_else(Position::default, |resumption| resumption.position))
        };
        let trained = self.execute(
            &Order { plan, until, recording: plan.recording, destination: Destination::Journal(journal, stored) },
            distinct.map(standing),
        );
        trained.and(journal.sync())
    }

    fn execute<'p>(&self, order: &Order<'p>, runs: impl Iterator<Item = (Run<'p>, Position)>) -> Result<()> {
        let groups = order.plan.groups(runs, true)?;
        let runs: usize = groups.iter().map(|group| group.runs.len()).sum();
        let _span =
            tracing::info_span!("round", runs, until = (order.until < u32::MAX).then_some(order.until)).entered();
        let context = TracingContext::current();
        let (queue, threads) = Queue::new(&groups, self.level.register_bytes(), order.until);
        let meter = Meter::new(self.events, &groups, self.level.register_bytes(), order.until, threads);
        let (queue, failure, has_failed) = (Mutex::new(queue), Mutex::new(None), AtomicBool::new(false));
        let work = |slot: usize| {
            let worker = Worker {
                runner: self,
                order,
                groups: &groups,
                queue: &queue,
                meter: &meter,
                slot,
                has_failed: &has_failed,
            };
            if let Err(error) = context.enter(|| worker.work()) {
                has_failed.store(true, Ordering::Relaxed);
                let mut failure = lock(&failure);
                if matches!(*failure, None | Some(Error::Interrupted)) {
                    *failure = Some(error);
                }
            }
        };
        rayon::scope(|scope| (0..threads).for_each(|slot| scope.spawn(move |_| work(slot))));
        lock(&failure).take().map_or(Ok(()), Err)
    }
}
