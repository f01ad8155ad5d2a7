//! What is wrong with a dataset, and what to do about it.

use super::keys::PATH;
use crate::memory;
use crate::setting::Key;

#[derive(Clone, Debug, thiserror::Error)]
#[error("{message}")]
pub struct DataError {
    /// The setting to blame.
    pub key: &'static Key,
    /// The cause, with file, line and column where known.
    pub message: String,
    /// The remedy.
    pub help: String,
}

pub type Result<T, E = DataError> = std::result::Result<T, E>;

impl DataError {
    pub(super) fn new(key: &'static Key, message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { key, message: message.into(), help: help.into() }
    }

    /// A fault in a file's content.
    pub(super) fn in_file(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::new(&PATH, message, help)
    }

    /// For stored results whose `Facts::digest` the data no longer gives.
    pub fn changed() -> Self {
        let message = "the data has changed since these results were made, or this gradsweep prepares it differently";
        Self::in_file(message, "run the experiment again, or restore the data and use the version in manifest.json")
    }

    /// Moves the blame for a fault in a file to the setting that names that file.
    pub(super) fn for_file(self, key: &'static Key) -> Self {
        if self.key == &*PATH { Self { key, ..self } } else { self }
    }
}

pub fn require_memory(bytes: f64, key: &'static Key, subject: &str, help: &str) -> Result<()> {
    memory::require(bytes).map_err(|need| DataError::new(key, format!("{subject} {need}"), help))
}

impl From<DataError> for crate::error::Error {
    fn from(error: DataError) -> Self {
        Self::invalid(error.message, error.help)
    }
}
