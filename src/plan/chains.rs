//! Lines up runs that differ only in their length, so that each goes on from the end of the one before.

use foldhash::{HashMap, HashSet};
use rayon::prelude::*;

use super::layout::Plan;
use super::view::Run;
use crate::error::Result;
use crate::train::{Length, Position};

/// The first run of a chain starts as any other does. The rest are its followers.
#[derive(Default)]
pub struct Chains {
    /// By run. Empty if no run follows another.
    places: Vec<Place>,
}

#[derive(Clone, Copy)]
struct Place {
    follower: Option<u32>,
    longest: u32,
    handover: Option<Position>,
}

/// A run in the order of chains. Epochs and steps are not mixed, since their order can depend on the data's split.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    trajectory: u128,
    counts_steps: bool,
    length: u32,
    run: u32,
    /// In the first fold.
    end: Position,
}

impl Chains {
    /// Of runs that train to the epoch `until`. `gains(first, run, handover)` says whether a run can follow in the chain
    /// of `first`, and is better off there.
    pub fn new<'p>(
        plan: &'p Plan,
        runs: impl Iterator<Item = Run<'p>>,
        until: u32,
        gains: impl Fn(u32, u32, Position) -> bool,
    ) -> Result<Self> {
        let candidates = candidates(plan, runs)?;
        let mut chains = Self::default();
        let mut chain: Vec<&Candidate> = Vec::new();
        let handover = |shorter: &Candidate| shorter.end.min(Position { epoch: until, batch: 0 });
        for alike in candidates.chunk_by(|a, b| (a.trajectory, a.counts_steps) == (b.trajectory, b.counts_steps)) {
            for candidate in alike {
                let follows = chain.last().is_some_and(|shorter| {
                    shorter.length < candidate.length && gains(chain[0].run, candidate.run, handover(shorter))
                });
                if !follows {
                    chains.add(plan, &chain, handover);
                    chain.clear();
                }
                chain.push(candidate);
            }
            chains.add(plan, &chain, handover);
            chain.clear();
        }
        Ok(chains)
    }

    /// Of all runs, with nothing stored.
    pub fn afresh(plan: &Plan) -> Result<Self> {
        Self::new(plan, plan.runs(), u32::MAX, |_, _, handover| handover > Position::default())
    }

    fn add(&mut self, plan: &Plan, chain: &[&Candidate], handover: impl Fn(&Candidate) -> Position) {
        let [first, .., last] = chain else { return };
        if self.is_empty() {
            let alone = |run| Place { follower: None, longest: run, handover: None };
            self.places = (0..plan.run_count() as u32).map(alone).collect();
        }
        self.places[first.run as usize].longest = last.run;
        for &[shorter, longer] in chain.array_windows() {
            self.places[shorter.run as usize].follower = Some(longer.run);
            self.places[longer.run as usize] =
                Place { follower: None, longest: last.run, handover: Some(handover(shorter)) };
        }
    }

    pub fn is_empty(&self) -> bool {
        self.places.is_empty()
    }

    #[inline]
    pub fn follower(&self, run: u32) -> Option<u32> {
        self.places.get(run as usize)?.follower
    }

    /// The shortest first.
    pub fn followers(&self, run: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(self.follower(run), |&run| self.follower(run))
    }

    /// The last of its chain, or itself.
    pub fn longest(&self, run: u32) -> u32 {
        self.places.get(run as usize).map_or(run, |place| place.longest)
    }

    /// For a follower, where it takes over in a fold like the first.
    #[inline]
    pub fn handover(&self, run: u32) -> Option<Position> {
        self.places.get(run as usize)?.handover
    }
}

/// Sorted. It looks at no run unless some families differ only in their length.
fn candidates<'p>(plan: &'p Plan, runs: impl Iterator<Item = Run<'p>>) -> Result<Vec<Candidate>> {
    let (mut first_families, mut shared) = (HashMap::default(), HashSet::default());
    for family in plan.families() {
        if let Some(trajectory) = family.trajectory
            && *first_families.entry(trajectory.0).or_insert(family.id) != family.id
        {
            shared.insert(trajectory.0);
        }
    }
    let mut candidates = Vec::new();
    if shared.is_empty() {
        return Ok(candidates);
    }
    for run in runs.filter(|run| run.config.family().trajectory.is_some_and(|family| shared.contains(&family.0))) {
        let (spec, Some(trajectory)) = (run.config.spec()?, run.trajectory()) else { continue };
        let (counts_steps, length) = match spec.recipe.length {
            Length::Epochs(epochs) => (false, epochs),
            Length::Steps(steps) | Length::StepsRoundedUp(steps) => (true, steps),
        };
        let end = spec.recipe.clock(spec.facts.rows[0]).end();
        candidates.push(Candidate { trajectory: trajectory.0, counts_steps, length, run: run.index, end });
    }
    candidates.par_sort_unstable();
    Ok(candidates)
}
