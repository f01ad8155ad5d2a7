//! What a journal holds of one plan.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::index::Index;
use super::journal::{FrameReader, Journal, Location, Snapshot};
use super::kept::read_kept_state;
use super::link::KeptAt;
use super::record::Head;
use crate::error::Result;
use crate::plan::{Chains, Edition, Family, Plan, Run};
use crate::rank::Outcomes;
use crate::train::{Curve, CurvePoints, Outcome, Position, State};

#[derive(Clone, Copy)]
pub struct Resumption {
    pub position: Position,
    pub(super) source: Source,
}

/// Where a state is.
#[derive(Clone, Copy)]
pub(super) enum Source {
    Record(Location),
    Kept(KeptAt),
}

impl Resumption {
    pub fn is_kept_state(self) -> bool {
        matches!(self.source, Source::Kept(_))
    }
}

/// A run, the epochs that a stretch of its curve answers for, and its record.
type Piece = (u32, [u32; 2], Location);

pub struct StoredRuns {
    /// Only of runs that lack nothing that the plan asks for.
    pub outcomes: Outcomes,
    /// How many more are finished but lack their curves.
    pub lacking_curves: usize,
    /// Runs with a result that lacks what pooling their folds needs.
    pub lacking_sums: Vec<u32>,
    /// Runs that have finished beyond their horizon.
    pub overshot: Vec<u32>,
    pub resumptions: HashMap<u32, Resumption>,
    /// Runs with a checkpoint file within their horizon, usable or not.
    pub checkpointed: HashSet<u32>,
    parameters: HashMap<u32, Location>,
    pieces: Vec<Piece>,
    pub(super) snapshot: Snapshot,
    /// The journal's.
    pub(super) folder: PathBuf,
}

/// Whether it is how a run stands at the epoch `until`.
fn answers_for(outcome: Outcome, until: u32, edition: Edition) -> bool {
    // The first edition called a pruned run diverged for a loss that it might have recovered from.
    let is_misjudged = !outcome.is_final && outcome.has_diverged() && edition > Edition::First;
    !is_misjudged && (outcome.epochs == until || (outcome.is_final && outcome.epochs < until))
}

fn lacks_sums(head: &Head, outcome: Outcome, run: Run) -> bool {
    head.fold_sums.is_none() && !outcome.has_diverged() && run.config.family().may_pool()
}

impl StoredRuns {
    /// A run's horizon is the epoch `until`, or the one at which it was pruned.
    pub fn load(journal: &Journal, plan: &Plan, until: u32) -> Result<Self> {
        let mut index = if journal.is_empty()? { Index::default() } else { Index::new(plan) };
        let mut stored = Self {
            outcomes: Outcomes::new(plan),
            lacking_curves: 0,
            lacking_sums: Vec::new(),
            overshot: Vec::new(),
            resumptions: HashMap::new(),
            checkpointed: HashSet::new(),
            parameters: HashMap::new(),
            pieces: Vec::new(),
            snapshot: Snapshot::default(),
            folder: journal.folder.clone(),
        };
        let (mut states, mut fold_sums) = (Vec::new(), foldhash::HashMap::default());
        // Stretches with other points than the plan's. Whether they will do depends on the run's budget.
        let mut other_stretches = Vec::new();
        let wants_curves = plan.recording.points != CurvePoints::None;
        let may_pool = plan.families().any(Family::may_pool);
        stored.snapshot = journal.scan(|head, location, is_checkpoint| {
            for run in index.runs(head.id) {
                let until = until.min(plan.last_epoch(run));
                match head.outcome {
                    Some(outcome) if outcome.is_final && outcome.epochs > until => stored.overshot.push(run),
                    Some(outcome) if !answers_for(outcome, until, plan.edition) => {}
                    Some(outcome) if may_pool && lacks_sums(&head, outcome, plan.run(run)) => {
                        stored.lacking_sums.push(run)
                    }
                    Some(outcome) => {
                        stored.outcomes.set(run, outcome, &head.scores);
                        if head.has_parameters {
                            stored.parameters.insert(run, location);
                        }
                        if let Some(sums) = head.fold_sums.as_ref().filter(|_| may_pool) {
                            fold_sums.insert(run, sums.clone());
                        }
                    }
                    None => {}
                }
                if let Some(position) =
                    head.position.filter(|&position| position <= Position { epoch: until, batch: 0 })
                {
                    states.push((run, Resumption { position, source: Source::Record(location) }));
                    if is_checkpoint {
                        stored.checkpointed.insert(run);
                    }
                }
                match head.stretch.filter(|_| wants_curves) {
                    Some(stretch) if stretch.recording == plan.recording => {
                        stored.pieces.push((run, stretch.epochs, location))
                    }
                    Some(stretch) => other_stretches.push((run, stretch, head.outcome, location)),
                    None => {}
                }
            }
        })?;
        for (run, stretch, outcome, location) in other_stretches {
            let outcome = outcome.or(stored.outcomes.outcome(run));
            let budget = outcome.map_or_else(|| plan.run(run).config.family().shape.epochs, |outcome| outcome.budget);
            if stretch.recording.covers(budget, plan.recording, budget, stretch.epochs) {
                stored.pieces.push((run, stretch.epochs, location));
            }
        }
        stored.pieces.sort_unstable();
        stored.overshot.sort_unstable();
        stored.lacking_sums.sort_unstable();
        for run in (0..plan.run_count() as u32).filter(|_| wants_curves) {
            if stored.outcomes.outcome(run).is_some_and(|outcome| !stored.has_curve_to(run, outcome.epochs)) {
                stored.outcomes.forget(run);
                stored.lacking_curves += 1;
            }
        }
        if may_pool {
            stored.outcomes.pool(plan, |run| fold_sums.get(&run));
        }
        states.sort_by_key(|(_, resumption)| resumption.position);
        for (run, resumption) in states {
            if stored.outcomes.outcome(run).is_none()
                && (!wants_curves || stored.curve_end(run) >= resumption.position.first_unmeasured())
            {
                stored.resumptions.insert(run, resumption);
            }
        }
        Ok(stored)
    }

    /// Damage stays in the journal for good, and is worth telling only while runs are missing.
    pub fn notices(&self) -> &[String] {
        if self.outcomes.is_complete() { &[] } else { &self.snapshot.notices }
    }

    /// Where an unfinished run starts.
    pub fn start(&self, run: u32) -> Position {
        self.resumptions.get(&run).map_or_else(Position::default, |resumption| resumption.position)
    }

    /// Of unfinished runs that train to the epoch `until`.
    pub fn chains<'p>(&self, plan: &'p Plan, runs: impl Iterator<Item = Run<'p>>, until: u32) -> Result<Chains> {
        Chains::new(plan, runs, until, |first, run, handover| {
            // A chain gives its followers the points from its own start on.
            let has_curve = plan.recording.points == CurvePoints::None
                || self.curve_end(run).max(self.start(run).first_unmeasured()) >= self.start(first).first_unmeasured();
            has_curve && handover > self.start(run)
        })
    }

    fn pieces_of(&self, run: u32) -> &[Piece] {
        let from_run = &self.pieces[self.pieces.partition_point(|piece| piece.0 < run)..];
        &from_run[..from_run.iter().take_while(|piece| piece.0 == run).count()]
    }

    /// The first epoch that the run's unbroken curve does not answer for.
    pub(super) fn curve_end(&self, run: u32) -> u32 {
        self.pieces_of(run).iter().fold(0, |end, (_, [from, to], _)| if *from <= end { end.max(*to) } else { end })
    }

    /// A stretch that goes further may have no point at `last`.
    fn has_curve_to(&self, run: u32, last: u32) -> bool {
        self.curve_end(run) > last && self.pieces_of(run).iter().any(|(_, [_, end], _)| *end == last + 1)
    }

    pub fn reader(&self) -> RecordReader<'_> {
        RecordReader { stored: self, records: FrameReader::new(&self.snapshot) }
    }
}

/// Fetches what stays on disk until it is wanted.
pub struct RecordReader<'a> {
    stored: &'a StoredRuns,
    records: FrameReader<'a>,
}

impl RecordReader<'_> {
    pub fn state(&mut self, run: u32) -> Result<Option<State>> {
        match self.stored.resumptions.get(&run).map(|resumption| resumption.source) {
            Some(Source::Record(location)) => Ok(self.records.read(location)?.state),
            Some(Source::Kept(at)) => read_kept_state(&self.stored.folder, at).map(Some),
            None => Ok(None),
        }
    }

    /// Only long runs store theirs.
    pub fn parameters(&mut self, run: u32) -> Result<Option<Vec<f64>>> {
        self.stored.parameters.get(&run).map_or(Ok(None), |location| Ok(self.records.read(*location)?.parameters))
    }

    /// Visits a finished run's curve a stretch at a time, with just the epochs that `points` asks for.
    /// Its columns may be more than were asked for.
    pub fn curve(&mut self, run: Run, points: CurvePoints, mut visit: impl FnMut(&Curve)) -> Result<()> {
        let Some(outcome) = self.stored.outcomes.outcome(run.index) else { return Ok(()) };
        let mut next = 0;
        for &(_, [from, end], location) in self.stored.pieces_of(run.index) {
            if from <= outcome.epochs && end > next && next <= outcome.epochs {
                let mut curve = self.records.read(location)?.curve;
                curve.retain(|epoch| {
                    let is_wanted = (next..=outcome.epochs).contains(&epoch)
                        && (epoch == outcome.epochs || points.next(epoch, outcome.budget) == epoch);
                    next = if is_wanted { epoch + 1 } else { next };
                    is_wanted
                });
                visit(&curve);
            }
        }
        Ok(())
    }
}
