//! Draws results.

use std::path::{Path, PathBuf};

use super::open::Sweep;
use super::options::Options;
use super::run_result::RunResult;
use crate::error::Result;
use crate::report::{terminal_curve, write_report};
use crate::runner::Event;
use crate::store::{FIGURES, Folder, REPORT_PAGE};

/// What [`Sweep::report`] wrote.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The page, which needs no other file.
    pub page: PathBuf,
    /// The folder with a file for each figure.
    pub figure_folder: PathBuf,
    /// How many figures there are.
    pub figures: usize,
}

impl Sweep {
    /// Replaces the report in a results folder, as `gradsweep report` does. `with_png` adds a PNG beside each SVG.
    pub fn report(
        folder: impl AsRef<Path>,
        with_png: bool,
        options: &Options,
        on_event: impl Fn(Event) + Sync,
    ) -> Result<Report> {
        let path = folder.as_ref();
        options.with_runner(&on_event, None, |runner| {
            // Claiming would make a folder that is not there.
            Folder::at(path).manifest()?;
            let sweep = Self::read(Folder::claim(path, None)?)?;
            sweep.notices().iter().for_each(|notice| on_event(Event::Notice(notice)));
            let figures = write_report(path, &sweep.results, runner, with_png)?;
            Ok(Report { page: path.join(REPORT_PAGE), figure_folder: path.join(FIGURES), figures })
        })
    }
}

impl RunResult<'_> {
    /// Its losses, drawn in Braille letters for a terminal. Empty if it has no stored curve.
    pub fn loss_chart(&self) -> Result<String> {
        terminal_curve(&self.sweep.results, self.run)
    }
}
