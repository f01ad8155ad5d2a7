//! What a round of training is given.

use std::collections::HashMap;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;

use super::Event;
use crate::error::Result;
use crate::math::Level;
use crate::plan::{Chains, Plan};
use crate::store::{Journal, Record, StoredRuns, Trace};
use crate::train::{Recording, State};

/// The means to train. It uses all threads of the rayon pool that it is called in.
pub struct Runner<'a> {
    pub level: Level,
    pub interrupt: &'a AtomicBool,
    pub events: &'a (dyn Fn(Event) + Sync),
    pub trace: Option<&'a Trace>,
    /// The most training of one pack that a kill may cost.
    pub checkpoint_seconds: f64,
    /// The least training for which a finished run keeps its state. If it is infinite, none does.
    pub keep_seconds: f64,
}

/// How far to train some runs, and where their records go.
pub struct Round<'a> {
    pub plan: &'a Plan,
    pub until: u32,
    pub recording: Recording,
    /// Only for the journal.
    pub chains: &'a Chains,
    pub destination: Destination<'a>,
}

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    /// With what it held before, from which runs continue.
    Journal(&'a Journal, &'a StoredRuns),
    /// With the states from which runs continue, by run index. They are taken out.
    Caller(Receiver<'a>, &'a Mutex<HashMap<u32, State>>),
}

/// Takes the record of the run with this index.
type Receiver<'a> = &'a (dyn Fn(u32, &mut Record) -> Result<()> + Sync);
