//! Finds what unfinished runs can take from stored runs that differ from them only in their length.
//!
//! What a run takes is stored again under its own id, so reading a folder knows nothing of this.

use std::cmp::Reverse;

use foldhash::HashMap;

use super::batch::Batch;
use super::journal::{FrameReader, Journal, Location};
use super::kept::read_kept_state;
use super::link::{Link, Offer};
use super::record::Stretch;
use super::stored_runs::{Resumption, Source, StoredRuns};
use crate::error::Result;
use crate::plan::{Plan, Run};
use crate::train::{CurvePoints, Evaluation, Outcome, Position, Recording};

/// What some runs take from their forerunners.
#[derive(Default)]
pub struct Inheritance {
    /// By run.
    shares: Vec<Share>,
    /// How many runs take nothing only because their forerunner's curve lacks points or columns.
    pub lacking_curves: usize,
}

struct Share {
    run: u32,
    /// The forerunner's, with this run's budget.
    outcome: Outcome,
    /// The stretches of the forerunner's curve that this run lacks, in order and cut to size.
    stretches: Vec<(Stretch, Location)>,
    gift: Gift,
}

#[derive(Clone, Copy)]
enum Gift {
    State(Resumption),
    /// The record of an early end, which leaves nothing to train.
    Result(Location),
}

/// What one record of a forerunner holds.
struct Entry {
    outcome: Option<Outcome>,
    stretch: Option<Stretch>,
    position: Option<Position>,
    has_parameters: bool,
    location: Location,
}

impl StoredRuns {
    /// For unfinished `runs`, in order, that train to the epoch `until`. Those that take a state then start from it.
    pub fn find_forerunners(&mut self, plan: &Plan, runs: &[u32], until: u32) -> Result<Inheritance> {
        let candidates = self.candidates(plan, runs, until);
        let mut inheritance = Inheritance::default();
        if candidates.is_empty() {
            return Ok(inheritance);
        }
        let linked = candidates.iter().flat_map(|(_, links)| links);
        let mut records: HashMap<u128, Vec<Entry>> = linked.map(|link| (link.run.0, Vec::new())).collect();
        self.snapshot.scan(|head, location| {
            if let Some(entries) = records.get_mut(&head.id.0) {
                let (outcome, stretch, position) = (head.outcome, head.stretch, head.position);
                entries.push(Entry { outcome, stretch, position, has_parameters: head.has_parameters, location });
            }
        })?;
        for (run, links) in candidates {
            let (mut share, mut lacks_curve) = (None, false);
            for link in links {
                let entries = &records[&link.run.0];
                let Some((budget, outcome, gift)) = self.gift(run, link, entries)? else { continue };
                match self.stretches(run, plan.recording, entries, budget, outcome, gift) {
                    Some(stretches) => {
                        share = Some(Share { run: run.index, outcome, stretches, gift });
                        break;
                    }
                    None => lacks_curve = true,
                }
            }
            inheritance.lacking_curves += usize::from(lacks_curve && share.is_none());
            inheritance.shares.extend(share);
        }
        for share in &inheritance.shares {
            if let Gift::State(resumption) = share.gift {
                self.resumptions.insert(share.run, resumption);
            }
        }
        Ok(inheritance)
    }

    /// Each run that has any, with the links that lead beyond its own start and not beyond its horizon, furthest first.
    fn candidates<'p>(&self, plan: &'p Plan, runs: &[u32], until: u32) -> Vec<(Run<'p>, Vec<&Link>)> {
        let mut by_trajectory: HashMap<u128, Vec<&Link>> = HashMap::default();
        for link in &self.snapshot.links {
            by_trajectory.entry(link.trajectory.0).or_default().push(link);
        }
        if by_trajectory.is_empty() {
            return Vec::new();
        }
        let of_run = |&index: &u32| {
            let run = plan.run(index);
            let mut links = by_trajectory.get(&run.trajectory()?.0)?.clone();
            let (id, horizon) = (run.id(), Position { epoch: until.min(plan.last_epoch(index)), batch: 0 });
            let helps = |link: &Link| link.offer == Offer::EarlyEnd || link.position > self.start(index);
            links.retain(|link| link.run != id && link.position <= horizon && helps(link));
            links.sort_by_key(|link| Reverse((link.position, link.offer == Offer::EarlyEnd)));
            (!links.is_empty()).then_some((run, links))
        };
        runs.iter().filter_map(of_run).collect()
    }

    /// If `run` is long enough for it: the forerunner's budget, its outcome with that of `run`, and what it gives.
    fn gift(&self, run: Run, link: &Link, entries: &[Entry]) -> Result<Option<(u32, Outcome, Gift)>> {
        // A replay for the weights of a long run would be the training that this is to spare.
        let has_weights = |entry: &Entry, outcome: Outcome| {
            entry.has_parameters || outcome.has_diverged() || !run.config.family().shape.is_long
        };
        let is_linked = |entry: &Entry, outcome: Outcome| match link.offer {
            Offer::EarlyEnd => outcome.has_ended_early() && has_weights(entry, outcome),
            Offer::Suspended => entry.position == Some(link.position),
            Offer::Kept(_) => true,
        };
        let linked =
            entries.iter().find_map(|entry| Some((entry, entry.outcome.filter(|&own| is_linked(entry, own))?)));
        let Some((entry, outcome)) = linked else { return Ok(None) };
        let steps = run.config.spec()?.recipe.length.steps(outcome.epoch_steps);
        if link.position.steps(outcome.epoch_steps) >= steps {
            return Ok(None);
        }
        let state = |source: Source| Gift::State(Resumption { position: link.position, source });
        let gift = match link.offer {
            Offer::EarlyEnd => Gift::Result(entry.location),
            Offer::Suspended => state(Source::Record(entry.location)),
            Offer::Kept(at) if read_kept_state(&self.folder, at).is_ok() => state(Source::Kept(at)),
            Offer::Kept(_) => return Ok(None),
        };
        Ok(Some((outcome.budget, outcome.with_budget(steps), gift)))
    }

    /// What completes the curve of `run` up to its gift, from the records of a forerunner of `budget` epochs. `None` if
    /// they lack something that is `wanted`.
    fn stretches(
        &self,
        run: Run,
        wanted: Recording,
        entries: &[Entry],
        budget: u32,
        outcome: Outcome,
        gift: Gift,
    ) -> Option<Vec<(Stretch, Location)>> {
        let mut taken = Vec::new();
        if wanted.points == CurvePoints::None {
            return Some(taken);
        }
        // Any curve has a point at its run's end.
        let (end, chosen_end) = match gift {
            Gift::State(Resumption { position, .. }) => (position.first_unmeasured(), position.first_unmeasured()),
            Gift::Result(_) => (outcome.epochs + 1, outcome.epochs),
        };
        let mut stored: Vec<_> = entries.iter().filter_map(|entry| Some((entry.stretch?, entry.location))).collect();
        stored.sort_by_key(|(stretch, _)| stretch.epochs);
        let mut reached = self.curve_end(run.index);
        for (Stretch { recording, epochs: [from, to] }, location) in stored {
            let to = to.min(end);
            if (from..to).contains(&reached)
                && recording.covers(budget, wanted, outcome.budget, [reached, to.min(chosen_end)])
            {
                let recording = Recording { points: wanted.points, ..recording };
                taken.push((Stretch { recording, epochs: [reached, to] }, location));
                reached = to;
            }
        }
        (reached >= end).then_some(taken)
    }
}

impl Inheritance {
    fn gift(&self, run: u32) -> Option<Gift> {
        Some(self.shares[self.shares.binary_search_by_key(&run, |share| share.run).ok()?].gift)
    }

    /// Whether it goes on from a forerunner's state.
    pub fn continues(&self, run: u32) -> bool {
        matches!(self.gift(run), Some(Gift::State(_)))
    }

    /// Whether it takes a forerunner's result.
    pub fn finishes(&self, run: u32) -> bool {
        matches!(self.gift(run), Some(Gift::Result(_)))
    }

    /// Appends the curves and results to the `journal` that `stored` was loaded from, and visits each result.
    pub fn store(
        &self,
        journal: &Journal,
        stored: &StoredRuns,
        plan: &Plan,
        mut visit: impl FnMut(Run, &Evaluation),
    ) -> Result<()> {
        if self.shares.is_empty() {
            return Ok(());
        }
        let (mut reader, mut batch) = (FrameReader::new(&stored.snapshot), Batch::default());
        for Share { run, outcome, stretches, gift } in &self.shares {
            let run = plan.run(*run);
            let last = matches!(gift, Gift::Result(_)).then_some(outcome.epochs);
            for &(stretch, location) in stretches {
                let mut curve = reader.read(location)?.curve;
                curve.retain(|epoch| stretch.holds(epoch, outcome.budget, last));
                batch.add_curve(run.id(), stretch, &curve);
                journal.append_if_full(&mut batch)?;
            }
            if let Gift::Result(location) = *gift {
                let (steps, is_long) = (outcome.steps_until(outcome.budget), run.config.family().shape.is_long);
                let evaluation = reader.evaluation(location)?.for_length(steps, is_long);
                batch.add_evaluation(run.id(), &evaluation);
                journal.append_if_full(&mut batch)?;
                visit(run, &evaluation);
            }
        }
        journal.append(batch)?;
        journal.sync()
    }
}
