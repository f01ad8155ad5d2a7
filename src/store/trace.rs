//! `tracing` events. They go to the caller's subscriber, and as one JSON object a line to the end of `trace.jsonl`.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use tracing::{Dispatch, Span, dispatcher};
use xxhash_rust::xxh3::xxh3_128;

use crate::error::{Error, Result};
use crate::plan::Id;
use crate::sync::lock;

/// Takes an `Option<&Trace>`, the name of a level, and then what `tracing::event!` takes after its level.
///
/// A thread has only one subscriber at a time, so the event is emitted once for the file and once for the caller.
macro_rules! trace_event {
    ($trace:expr, $level:ident, $($fields:tt)+) => {{
        if let Some(trace) = $trace {
            trace.capture(|| tracing::event!(tracing::Level::$level, $($fields)+));
        }
        tracing::event!(tracing::Level::$level, $($fields)+);
    }};
}
pub(crate) use trace_event;

/// A thread's subscriber and span, to carry to the threads that work for it.
pub struct TracingContext {
    dispatch: Dispatch,
    span: Span,
}

impl TracingContext {
    pub fn current() -> Self {
        Self { dispatch: dispatcher::get_default(Dispatch::clone), span: Span::current() }
    }

    pub fn enter<R>(&self, work: impl FnOnce() -> R) -> R {
        dispatcher::with_default(&self.dispatch, || self.span.in_scope(work))
    }
}

/// The first failure ends the writing, and is kept for `flush`: `tracing` has no way to report it.
struct Sink(Mutex<io::Result<BufWriter<File>>>);

impl Write for &Sink {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let mut sink = lock(&self.0);
        if let Some(error) = sink.as_mut().ok().and_then(|file| file.write_all(line).err()) {
            *sink = Err(error);
        }
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        match &mut *lock(&self.0) {
            Ok(file) => file.flush(),
            Err(error) => Err(io::Error::new(error.kind(), error.to_string())),
        }
    }
}

pub struct Trace {
    path: PathBuf,
    sink: Arc<Sink>,
    dispatch: Dispatch,
}

impl Trace {
    pub fn open(path: PathBuf) -> Result<Self> {
        let open = || {
            cut_torn_line(&path)?;
            File::options().append(true).open(&path)
        };
        let sink = Arc::new(Sink(Mutex::new(Ok(BufWriter::with_capacity(
            1 << 16,
            open().map_err(Error::io("write", &path))?,
        )))));
        let format = tracing_subscriber::fmt()
            .json()
            .flatten_event(true)
            .with_target(false)
            .with_current_span(false)
            .with_span_list(false);
        Ok(Self { path, dispatch: format.with_writer(sink.clone()).finish().into(), sink })
    }

    /// The events that `emit` makes go to the file alone.
    pub fn capture(&self, emit: impl FnOnce()) {
        dispatcher::with_default(&self.dispatch, emit);
    }

    pub fn flush(&self) -> Result<()> {
        (&*self.sink).flush().map_err(Error::io("write", &self.path))
    }

    /// Adds the whole lines of other traces that it lacks. Their timestamps tell equal events apart.
    pub fn absorb(&self, others: &[PathBuf]) -> Result<()> {
        let mut known: HashSet<u128> = lines(&self.path).map(|line| xxh3_128(line.as_bytes())).collect();
        for line in others.iter().flat_map(|other| lines(other)) {
            if known.insert(xxh3_128(line.as_bytes())) {
                let _ = (&*self.sink).write((line + "\n").as_bytes());
            }
        }
        self.flush()
    }
}

/// A full disk can leave half a line, which would spoil the file for a JSON reader. Windows cannot shorten a file
/// through a handle that appends, so this has its own.
fn cut_torn_line(path: &Path) -> io::Result<()> {
    const TAIL_BYTES: u64 = 1 << 16;
    let mut file = File::options().read(true).write(true).create(true).truncate(false).open(path)?;
    let (start, mut tail) = (file.metadata()?.len().saturating_sub(TAIL_BYTES), Vec::new());
    file.seek(SeekFrom::Start(start))?;
    (&file).take(TAIL_BYTES).read_to_end(&mut tail)?;
    let whole = tail.iter().rposition(|&byte| byte == b'\n').map_or(0, |end| end + 1);
    if whole < tail.len() { file.set_len(start + whole as u64) } else { Ok(()) }
}

fn lines(path: &Path) -> impl Iterator<Item = String> {
    File::open(path)
        .into_iter()
        .flat_map(|file| BufReader::new(file).lines().map_while(io::Result::ok))
        .filter(|line| line.ends_with('}'))
}

/// The lines of a trace that belong to each of `runs`.
pub fn events_of(path: &Path, runs: impl IntoIterator<Item = Id>) -> HashMap<String, String> {
    let mut events: HashMap<String, String> = runs.into_iter().map(|id| (id.to_string(), String::new())).collect();
    for line in lines(path) {
        if let Some(events) = line.split_once("\"run\":\"").and_then(|(_, rest)| events.get_mut(rest.get(..16)?)) {
            *events += &line;
            events.push('\n');
        }
    }
    events
}
