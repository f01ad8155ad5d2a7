//! The points that a chain has measured and has yet to store for its followers.
//!
//! Storing each stretch at once for all of them would take a record for each pair of runs.

use crate::plan::Id;
use crate::store::{Batch, Stretch};
use crate::train::{Curve, CurvePoints, Position, Recording};

pub struct Backlog {
    /// From the first epoch that it answers for, to the first that it does not.
    epochs: [u32; 2],
    curve: Curve,
}

impl Backlog {
    pub fn new(start: Position) -> Self {
        Self { epochs: [start.first_unmeasured(); 2], curve: Curve::default() }
    }

    /// How many numbers it holds.
    pub fn values(&self) -> usize {
        self.curve.values.len()
    }

    /// Takes the next stretch, up to before the epoch `end`.
    pub fn extend(&mut self, curve: &Curve, end: u32) {
        self.curve.extend_from(curve, |epoch| epoch < end);
        self.epochs[1] = end;
    }

    /// Adds the points of a follower that has `budget` epochs, and that may be known to end at `last`.
    pub fn store(&self, batch: &mut Batch, follower: Id, recording: Recording, budget: u32, last: Option<u32>) {
        let stretch = Stretch { recording, epochs: self.epochs };
        if recording.points != CurvePoints::None && self.epochs[0] < self.epochs[1] {
            let mut curve = Curve::default();
            curve.extend_from(&self.curve, |epoch| stretch.holds(epoch, budget, last));
            batch.add_curve(follower, stretch, &curve);
        }
    }

    /// Once it is stored for all followers.
    pub fn clear(&mut self) {
        *self = Self { epochs: [self.epochs[1]; 2], curve: Curve::default() };
    }
}
