//! Append-only files of records. Each process writes a new file, and nothing ever rewrites one.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use super::atomic::{Durability, Staged, is_gone, replace_file, sync};
use super::batch::Batch;
use super::link::Link;
use super::record::{Body, Decoder, Head};
use super::{Record, frame};
use crate::error::{Error, Result};
use crate::plan::Id;
use crate::sync::lock;
use crate::train::Evaluation;

const RECORDS: &str = "records";
/// The latest state of one long run, which is replaced as it goes on and removed when it ends.
const CHECKPOINT: &str = "state";
/// The last states of a pack's runs, which links point to.
pub(super) const KEPT: &str = "kept";
/// Against a power cut. A killed process loses nothing that it has appended.
const SYNC_INTERVAL: Duration = Duration::from_secs(5);
/// So many are sent to the disk ahead of a sync, which then has little to wait for.
const SYNC_AHEAD_BYTES: usize = 2 << 20;

/// A frame in one of the files that a scan saw.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Location(u64);

impl Location {
    fn new(file: usize, offset: u64) -> Self {
        Self((file as u64) << 40 | offset)
    }
}

/// The files that a scan saw, with their lengths then.
#[derive(Default)]
pub struct Snapshot {
    files: Vec<(PathBuf, u64)>,
    pub links: Vec<Link>,
    pub notices: Vec<String>,
}

impl Snapshot {
    /// Visits its records again, but for the checkpoints.
    pub fn scan(&self, mut visit: impl FnMut(Head, Location)) -> Result<()> {
        for (number, (path, len)) in self.files.iter().enumerate().filter(|(_, (path, _))| !is_checkpoint(path)) {
            let visit = |offset: u64, payload: &[u8]| {
                if let Some(head) = Decoder(payload).head() {
                    visit(head, Location::new(number, offset));
                }
            };
            File::open(path).and_then(|file| frame::scan(file, *len, visit)).map_err(Error::io("read", path))?;
        }
        Ok(())
    }
}

struct Writer {
    file: File,
    path: PathBuf,
    synced: Instant,
    unsynced_bytes: usize,
    /// A sync that goes on beside the training.
    syncing: Option<JoinHandle<io::Result<()>>>,
}

pub struct Journal {
    pub(super) folder: PathBuf,
    /// Whether scans pass over what other processes wrote.
    is_fresh: bool,
    writer: Mutex<Option<Writer>>,
    /// Empty ones, whose memory need not be fetched from the system again.
    spare_batches: Mutex<Vec<Batch>>,
    pub(super) has_failed_to_keep: AtomicBool,
}

impl Journal {
    pub fn new(folder: PathBuf, is_fresh: bool) -> Self {
        Self {
            folder,
            is_fresh,
            writer: Mutex::new(None),
            spare_batches: Mutex::default(),
            has_failed_to_keep: false.into(),
        }
    }

    /// An empty one.
    pub fn batch(&self) -> Batch {
        lock(&self.spare_batches).pop().unwrap_or_default()
    }

    pub fn append(&self, mut batch: Batch) -> Result<()> {
        self.write(&batch.0)?;
        let mut spares = lock(&self.spare_batches);
        if !batch.is_full() && spares.len() < rayon::current_num_threads() {
            batch.0.clear();
            spares.push(batch);
        }
        Ok(())
    }

    fn write(&self, bytes: &[u8]) -> Result<()> {
        let mut writer = lock(&self.writer);
        let writer = match &mut *writer {
            Some(writer) => writer,
            none => none.insert(self.create().map_err(Error::io("write in", &self.folder))?),
        };
        writer.file.write_all(bytes).map_err(Error::io("write", &writer.path))?;
        writer.unsynced_bytes += bytes.len();
        if writer.synced.elapsed() > SYNC_INTERVAL { writer.sync() } else { writer.sync_ahead() }
    }

    /// Empties a batch that has grown large.
    pub fn append_if_full(&self, batch: &mut Batch) -> Result<()> {
        if batch.is_full() { self.append(std::mem::take(batch)) } else { Ok(()) }
    }

    fn create(&self) -> io::Result<Writer> {
        std::fs::create_dir_all(&self.folder)?;
        let suffix = format!(".{RECORDS}");
        let named = tempfile::Builder::new()
            .prefix("")
            .rand_bytes(16)
            .suffix(&suffix)
            .make_in(&self.folder, |path| File::create_new(path))?;
        let (file, path) = named.keep()?;
        Ok(Writer { file, path, synced: Instant::now(), unsynced_bytes: 0, syncing: None })
    }

    pub fn sync(&self) -> Result<()> {
        lock(&self.writer).as_mut().map_or(Ok(()), Writer::sync)
    }

    fn checkpoint_path(&self, id: Id) -> PathBuf {
        self.folder.join(format!("{id}.{CHECKPOINT}"))
    }

    pub fn checkpoint(&self, record: &Record) -> Result<()> {
        let mut bytes = Vec::new();
        frame::write(&mut bytes, |bytes| record.encode_checkpoint(bytes));
        replace_file(&self.checkpoint_path(record.id), Durability::OnDisk, &bytes)
    }

    /// Once the record that takes its place is on the disk.
    pub fn remove_checkpoint(&self, id: Id) -> Result<()> {
        self.sync()?;
        // One that stays behind only takes room.
        let _ = std::fs::remove_file(self.checkpoint_path(id));
        Ok(())
    }

    fn paths(&self) -> Result<Vec<PathBuf>> {
        if self.is_fresh {
            return Ok(lock(&self.writer).iter().map(|writer| writer.path.clone()).collect());
        }
        self.files(&[RECORDS, CHECKPOINT])
    }

    pub(super) fn files(&self, extensions: &[&str]) -> Result<Vec<PathBuf>> {
        let entries = match std::fs::read_dir(&self.folder) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => {
                entries.and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>())
            }
        };
        let mut paths = entries.map_err(Error::io("read", &self.folder))?;
        paths.retain(|path| path.extension().is_some_and(|own| extensions.iter().any(|extension| own == *extension)));
        paths.sort();
        Ok(paths)
    }

    pub fn is_empty(&self) -> Result<bool> {
        Ok(self.paths()?.is_empty())
    }

    /// Visits every whole record that is no link, and says of each whether it is a checkpoint.
    pub(super) fn scan(&self, mut visit: impl FnMut(Head, Location, bool)) -> Result<Snapshot> {
        let mut snapshot = Snapshot::default();
        for path in self.paths()? {
            let (number, is_checkpoint) = (snapshot.files.len(), is_checkpoint(&path));
            let mut scan = || {
                let file = File::open(&path)?;
                let len = file.metadata()?.len();
                let scanned = frame::scan(file, len, |offset, payload| {
                    if let Some(link) = Link::decode(payload) {
                        snapshot.links.push(link);
                    } else if let Some(head) = Decoder(payload).head() {
                        visit(head, Location::new(number, offset), is_checkpoint);
                    }
                });
                Ok((len, scanned?))
            };
            let (len, (damage, ends_whole)) = match scan() {
                // The shard that trains that run has just replaced or removed it.
                Err(error) if is_checkpoint && is_gone(&error) => continue,
                scanned => scanned.map_err(Error::io("read", &path))?,
            };
            if let Some(offset) = damage.first() {
                let what =
                    if damage.len() == 1 && !ends_whole { "is cut short or damaged from" } else { "is damaged at" };
                snapshot.notices.push(format!(
                    "the journal file {} {what} byte {offset}; its whole records are kept",
                    path.display()
                ));
            }
            snapshot.files.push((path, len));
        }
        Ok(snapshot)
    }

    /// Copies in what `other` has and this lacks.
    pub fn absorb(&self, other: &Self) -> Result<()> {
        let len = |path: &Path| path.metadata().map(|metadata| metadata.len()).ok();
        for from in other.files(&[RECORDS, CHECKPOINT, KEPT])? {
            let to = self.folder.join(from.file_name().unwrap_or_default());
            if len(&to) < len(&from) {
                match Staged::write(&to, Durability::OnDisk, |file| io::copy(&mut File::open(&from)?, file).map(drop)) {
                    Err(Error::Io { source, .. }) if is_removable(&from) && is_gone(&source) => {}
                    copy => copy?.commit()?,
                }
            }
        }
        Ok(())
    }
}

fn is_checkpoint(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == CHECKPOINT)
}

fn is_removable(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension != RECORDS)
}

impl Writer {
    fn sync(&mut self) -> Result<()> {
        self.finish_syncing()?;
        (self.synced, self.unsynced_bytes) = (Instant::now(), 0);
        sync(&self.file).map_err(Error::io("write", &self.path))
    }

    fn sync_ahead(&mut self) -> Result<()> {
        if self.unsynced_bytes >= SYNC_AHEAD_BYTES && self.syncing.as_ref().is_none_or(JoinHandle::is_finished) {
            self.finish_syncing()?;
            self.unsynced_bytes = 0;
            // Without a thread or a descriptor to spare, the next sync does it all.
            let spawn = |file: File| std::thread::Builder::new().spawn(move || sync(&file));
            self.syncing = self.file.try_clone().and_then(spawn).ok();
        }
        Ok(())
    }

    /// The system reports a failed write to one sync only, so none may go unheard.
    fn finish_syncing(&mut self) -> Result<()> {
        let Some(syncing) = self.syncing.take() else { return Ok(()) };
        syncing.join().expect("a sync does not panic").map_err(Error::io("write", &self.path))
    }
}

/// Reads single records again, keeping the last file open.
pub struct FrameReader<'a> {
    snapshot: &'a Snapshot,
    open: Option<(u64, File)>,
    payload: Vec<u8>,
}

impl<'a> FrameReader<'a> {
    pub fn new(snapshot: &'a Snapshot) -> Self {
        Self { snapshot, open: None, payload: Vec::new() }
    }

    pub fn read(&mut self, location: Location) -> Result<Body> {
        self.decode(location, |decoder| decoder.body())
    }

    pub fn evaluation(&mut self, location: Location) -> Result<Evaluation> {
        self.decode(location, |decoder| decoder.evaluation())
    }

    fn decode<T>(&mut self, Location(location): Location, decode: impl Fn(Decoder) -> Option<T>) -> Result<T> {
        let (number, offset) = (location >> 40, location & ((1 << 40) - 1));
        let (path, len) = &self.snapshot.files[number as usize];
        let mut read = || {
            let file = match self.open.take() {
                Some((open, file)) if open == number => file,
                _ => File::open(path)?,
            };
            let is_whole = frame::read_at(&self.open.insert((number, file)).1, offset, *len, &mut self.payload)?;
            decode(Decoder(&self.payload))
                .filter(|_| is_whole)
                .ok_or_else(|| io::Error::other("it changed while it was in use"))
        };
        read().map_err(Error::io("read", path))
    }
}
