//! What every command has at hand: the common options, progress and signals.

use std::sync::Once;

use gradsweep::{Event, Options};

use crate::progress::Progress;
use crate::signals;

pub struct Console {
    pub options: Options,
    progress: Progress,
    signals: Once,
}

impl Console {
    pub fn new(options: Options, is_quiet: bool, is_verbose: bool) -> Self {
        Self { options, progress: Progress::new(is_quiet, is_verbose), signals: Once::new() }
    }

    pub fn notice(&self, text: &str) {
        self.progress.hear(Event::Notice(text));
    }

    pub fn notices(&self, texts: &[String]) {
        texts.iter().for_each(|text| self.notice(text));
    }

    /// From now on a first Ctrl-C or SIGTERM stops the training in good order, and a second ends the process.
    pub fn catch_signals(&self) {
        self.signals.call_once(|| signals::catch(&self.options.interrupt));
    }

    /// Shows the events that `work` passes to its argument, and then clears the progress away.
    pub fn watch<R>(&self, work: impl FnOnce(&(dyn Fn(Event) + Sync)) -> R) -> R {
        let result = work(&|event| self.progress.hear(event));
        self.progress.clear();
        result
    }
}
