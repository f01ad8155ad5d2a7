//! Where the command's words go: results to stdout, and all else to stderr.

use std::io::{self, Write};
use std::path::Path;
use std::sync::Once;
use std::sync::atomic::Ordering;

use tracing::Dispatch;

use super::Exit;
use super::progress::Progress;
use crate::error::{Error, Result};
use crate::runner::{Event, Runner};
use crate::sweep::Options;

pub struct Console {
    pub options: Options,
    pub progress: Progress,
    signals: Once,
}

impl Console {
    pub fn new(options: Options, is_quiet: bool, is_verbose: bool) -> Self {
        Self { options, progress: Progress::new(is_quiet, is_verbose), signals: Once::new() }
    }

    pub fn notice(&self, text: &str) {
        self.progress.hear(Event::Notice(text));
    }

    /// From now on a first Ctrl-C or SIGTERM stops the training in good order, and a second ends the process.
    pub fn catch_signals(&self) {
        self.signals.call_once(|| {
            let interrupt = self.options.interrupt.clone();
            // Without a handler a signal is a kill, which the journal survives.
            let _ = ctrlc::set_handler(move || {
                if interrupt.swap(true, Ordering::Relaxed) {
                    std::process::exit(Exit::Interrupted as i32);
                }
            });
        });
    }

    pub fn with_runner<R: Send>(&self, work: impl FnOnce(&Runner) -> Result<R> + Send) -> Result<R> {
        let result = self.options.with_runner(&|event| self.progress.hear(event), Dispatch::none(), work);
        self.progress.clear();
        result
    }
}

/// For `map_err`.
pub fn stdout_error(error: io::Error) -> Error {
    Error::io("write", Path::new("the standard output"))(error)
}

/// A line on stdout. Unlike `println`, it does not panic when the pipe is closed.
pub fn print(text: &str) -> Result<()> {
    writeln!(io::stdout().lock(), "{text}").map_err(stdout_error)
}

/// A line on stderr.
pub fn tell(text: &str) {
    let _ = writeln!(io::stderr().lock(), "{text}");
}

/// A path as a shell needs it.
pub fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), String::from)
}
