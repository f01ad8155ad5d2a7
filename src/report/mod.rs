//! `report.html` and `figures/`, and a run's curve for the terminal.

mod chart;
mod factor;
mod figures;
mod files;
mod influence;
mod measure;
mod page;
mod series;
mod survey;
mod terminal;
mod wording;

use std::path::Path;

use rayon::prelude::*;
pub use terminal::terminal_curve;
pub use wording::{short, spread};

use self::files::{Drawing, Files};
use self::survey::Survey;
use crate::error::Result;
use crate::runner::Runner;
use crate::store::Findings;

pub const PAGE: &str = "report.html";
pub const FIGURES: &str = "figures";

/// Replaces the folder's report, and gives the number of figures. `runner` replays winners that are short.
pub fn write_report(folder: &Path, findings: &Findings, runner: &Runner, with_png: bool) -> Result<usize> {
    let survey = Survey::new(findings);
    let (sections, table) = rayon::join(|| figures::sections(&survey, runner), || page::Table::new(&survey));
    let sections = sections?;
    let figures: Vec<_> = sections.iter().flat_map(|section| &section.figures).collect();
    let stems = files::stems(figures.iter().map(|figure| figure.name.as_str()));
    let draw = |(figure, stem): (&&chart::Figure, String)| Drawing { stem, svg: figure.to_svg() };
    let drawings: Vec<_> = figures.par_iter().zip(stems).map(draw).collect();
    let page = page::page(&survey, &sections, &drawings, &table?);
    Files::of(folder).replace(&page, &drawings, with_png)?;
    Ok(drawings.len())
}

/// For when the tables change and the report does not, so that it cannot contradict them.
pub fn remove_report(folder: &Path) -> Result<()> {
    Files::of(folder).remove()
}
