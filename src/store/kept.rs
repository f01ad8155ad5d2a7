//! The last states of runs that took long, from which longer runs go on. A pack's states share a file.
//!
//! They are large and soon outdone, so they are not among the records, and a missing or damaged one only costs
//! training.

use std::collections::hash_map::Entry;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::atomic::Ordering;

use foldhash::{HashMap, HashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::atomic::{Durability, replace_file};
use super::batch::Batch;
use super::frame;
use super::index::Index;
use super::journal::{Journal, KEPT};
use super::link::{KeptAt, Link, Offer};
use super::record::{Decoder, encode_kept_state};
use crate::error::{Error, Result};
use crate::plan::{Id, Plan};
use crate::train::State;

/// A finished run's last state.
pub struct KeptState<'a> {
    pub trajectory: Id,
    pub run: Id,
    pub state: &'a State,
}

fn path_of(folder: &Path, file: u64) -> PathBuf {
    folder.join(format!("{file:016x}.{KEPT}"))
}

/// `folder` is the journal's.
pub fn read_kept_state(folder: &Path, KeptAt { file, offset }: KeptAt) -> Result<State> {
    let path = path_of(folder, file);
    let read = || {
        let (file, mut payload) = (File::open(&path)?, Vec::new());
        let is_whole = frame::read_at(&file, offset, file.metadata()?.len().max(offset), &mut payload)?;
        Decoder(&payload).kept_state().filter(|_| is_whole).ok_or_else(|| std::io::Error::other("it is damaged"))
    };
    read().map_err(Error::io("read", &path))
}

impl Journal {
    /// Writes the states, and appends the links to them. Once that fails no more are kept, and a notice says why.
    pub fn keep(&self, states: &[KeptState]) -> Result<Option<String>> {
        if states.is_empty() || self.has_failed_to_keep.load(Ordering::Relaxed) {
            return Ok(None);
        }
        let (mut bytes, mut offsets) = (Vec::new(), Vec::new());
        for kept in states {
            offsets.push(bytes.len() as u64);
            frame::write(&mut bytes, |bytes| encode_kept_state(bytes, kept.state));
        }
        let file = xxh3_64(&bytes);
        if let Err(error) = replace_file(&path_of(&self.folder, file), Durability::Accepted, &bytes) {
            let is_first = !self.has_failed_to_keep.swap(true, Ordering::Relaxed);
            return Ok(is_first.then(|| format!("{error}. No more states are kept, so longer runs will start again")));
        }
        let mut batch = Batch::default();
        for (&KeptState { trajectory, run, state }, offset) in states.iter().zip(offsets) {
            let offer = Offer::Kept(KeptAt { file, offset });
            batch.add_link(Link { trajectory, run, position: state.position, offer });
        }
        self.append(batch).map(|()| None)
    }

    /// Leaves the files that hold the furthest state on some trajectory, or the state of a run of `plan`. No other
    /// process may be training here.
    pub fn remove_outdone_states(&self, plan: &Plan) -> Result<()> {
        let paths: HashSet<PathBuf> = self.files(&[KEPT])?.into_iter().collect();
        if paths.is_empty() {
            return Ok(());
        }
        let mut links = self.scan(|_, _, _| {})?.links;
        links.retain(|link| !matches!(link.offer, Offer::Kept(at) if !paths.contains(&path_of(&self.folder, at.file))));
        let mut furthest = HashMap::default();
        for link in &links {
            let position = furthest.entry(link.trajectory.0).or_insert(link.position);
            *position = link.position.max(*position);
        }
        // By run, one file: training it again in another pack has made a second.
        let (mut index, mut needed) = (Index::new(plan), HashMap::default());
        for link in &links {
            if let (Offer::Kept(at), Entry::Vacant(file)) = (link.offer, needed.entry(link.run.0))
                && (link.position == furthest[&link.trajectory.0] || index.runs(link.run).next().is_some())
            {
                file.insert(at.file);
            }
        }
        let needed: HashSet<PathBuf> = needed.into_values().map(|file| path_of(&self.folder, file)).collect();
        for path in paths.difference(&needed) {
            // One that stays behind only takes room.
            let _ = std::fs::remove_file(path);
        }
        Ok(())
    }
}
