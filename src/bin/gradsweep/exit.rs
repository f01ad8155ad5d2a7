//! Exit codes.

use std::io::ErrorKind;

use gradsweep::Error;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Exit {
    /// Diverged runs are results.
    Done = 0,
    CheckFailed = 1,
    /// Bad usage, experiment or data.
    Invalid = 2,
    /// I/O, a locked folder, or missing shards.
    Unfinished = 3,
    Interrupted = 130,
}

impl Exit {
    pub fn of(error: &Error) -> Self {
        match error {
            Error::Invalid(_) => Self::Invalid,
            Error::Io { source, .. } if source.kind() == ErrorKind::BrokenPipe => Self::Done,
            Error::Interrupted => Self::Interrupted,
            _ => Self::Unfinished,
        }
    }
}
