//! Records that are appended to the journal together.

use super::frame;
use super::link::Link;
use super::record::{Record, Stretch, encode};
use crate::plan::Id;
use crate::train::{Curve, Evaluation};

#[derive(Default)]
pub struct Batch(pub(super) Vec<u8>);

impl Batch {
    /// With the state of a run that waits for a later round, and no other.
    pub fn add_results(&mut self, record: &Record) {
        if record.has_results() {
            frame::write(&mut self.0, |bytes| record.encode_results(bytes));
        }
    }

    pub fn add_curve(&mut self, run: Id, stretch: Stretch, curve: &Curve) {
        frame::write(&mut self.0, |bytes| encode(bytes, run, None, Some((stretch, curve)), None));
    }

    pub fn add_evaluation(&mut self, run: Id, evaluation: &Evaluation) {
        frame::write(&mut self.0, |bytes| encode(bytes, run, Some(evaluation), None, None));
    }

    pub fn add_link(&mut self, link: Link) {
        frame::write(&mut self.0, |bytes| link.encode(bytes));
    }

    /// Whether it should be appended before it grows further.
    pub(super) fn is_full(&self) -> bool {
        self.0.len() > 1 << 22
    }
}
