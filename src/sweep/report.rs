//! Draws a results folder again.

use std::path::Path;

use super::Sweep;
use crate::error::Result;
use crate::report::write_report;
use crate::runner::{Event, Runner};
use crate::store::Folder;

impl Sweep {
    /// Gives the number of figures.
    pub(crate) fn report(path: &Path, runner: &Runner, with_png: bool) -> Result<usize> {
        let plan = Self::stored_plan(&Folder::at(path))?;
        let sweep = Self::read(plan, Folder::claim(path, None)?)?;
        sweep.findings.stored.notices().iter().for_each(|notice| (runner.events)(Event::Notice(notice)));
        write_report(path, &sweep.findings, runner, with_png)
    }
}
