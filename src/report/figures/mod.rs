//! Chooses and makes the figures that suit a sweep.

mod cast;
mod checks;
mod convergence;
mod curves;
mod effect;
mod fit;
mod heat_map;
mod landscape;
mod metric_plot;
mod recorded;
mod repeats;
mod search;
mod winner;

use self::cast::Cast;
use super::chart::Figure;
use super::survey::Survey;
use crate::error::Result;
use crate::runner::Runner;
use crate::train::CurvePoints;

const MOST_AXES: usize = 8;

/// Figures under a heading of the page.
pub struct Section {
    pub heading: &'static str,
    pub figures: Vec<Figure>,
    /// What is left out, and why.
    pub notes: Vec<String>,
}

impl Section {
    fn new(heading: &'static str) -> Self {
        Self { heading, figures: Vec::new(), notes: Vec::new() }
    }
}

pub fn sections(survey: &Survey, runner: &Runner) -> Result<Vec<Section>> {
    if survey.findings.standings.is_empty() {
        return Ok(Vec::new());
    }
    let (winners, (settings, training)) =
        rayon::join(|| winner::section(survey, runner), || rayon::join(|| settings(survey), || training(survey)));
    Ok(vec![settings, training?, winners?])
}

fn settings(survey: &Survey) -> Section {
    let (mut section, factors) = (Section::new("Settings"), survey.by_influence());
    if survey.measure.ordinary.is_none() {
        let label = survey.measure.label();
        section
            .notes
            .extend((!factors.is_empty()).then(|| format!("No configuration has a value of {label} to plot.")));
        section.figures.extend(heat_map::figure(survey).filter(|_| !survey.is_search()));
        return section;
    }
    let shown = factors.iter().take(MOST_AXES);
    if survey.is_search() {
        section.figures.push(search::progress(survey));
        section.figures.extend(search::pair(survey));
        section.figures.extend(shown.map(|factor| search::against(survey, factor)));
    } else {
        section.figures.extend(heat_map::figure(survey));
        section.figures.extend(shown.map(|factor| effect::figure(survey, factor)));
    }
    if factors.len() > MOST_AXES {
        section.notes.push(format!("Only the {MOST_AXES} axes that matter most have a figure."));
    }
    section
}

fn training(survey: &Survey) -> Result<Section> {
    let (mut section, cast) = (Section::new("Training"), Cast::new(survey));
    if survey.findings.plan.recording.points == CurvePoints::None {
        let note = "No curves were stored. Set output.curve_points to have them, or print one with \
                    gradsweep show DIR RUN --replay.";
        section.notes.push(note.into());
    } else {
        section.figures.extend(curves::figures(survey, &cast)?);
        section.figures.extend(search::halving(survey)?);
        section.figures.extend(recorded::figures(survey, &cast)?);
    }
    section.figures.extend(convergence::figure(survey, &cast)?);
    section.figures.extend(repeats::figure(survey));
    Ok(section)
}
