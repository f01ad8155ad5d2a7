//! Fetches the winners' weights and data, for the figures of what they have learnt.

use super::fit::{Fit, MOST_CLASSES};
use super::section::Section;
use super::surface::surface;
use crate::error::Result;
use crate::plan::Run;
use crate::report::analysis::Analysis;
use crate::runner::Runner;

const MOST_WINNERS: usize = 4;
/// Fewer rows make no picture.
const LEAST_ROWS: usize = 4;

pub fn section(analysis: &Analysis, runner: &Runner) -> Result<Section> {
    let (results, is_several) = (analysis.results, analysis.winners.len() > 1);
    let mut section =
        Section::new(if is_several { "What the winners have learnt" } else { "What the winner has learnt" });
    let firsts = analysis.winners.iter().filter_map(|&winner| results.plan.config(winner).runs().next());
    let runs: Vec<Run> = firsts.filter(|run| run.config.family().facts.rows[0] >= LEAST_ROWS).collect();
    for (place, &run) in runs.iter().enumerate().take(MOST_WINNERS) {
        let Ok(fold) = run.data() else {
            section.notes.push(format!("The run {} is not drawn: its data files are gone or have changed.", run.id()));
            continue;
        };
        let parameters = match run.config.family().shape.is_long {
            true => results.stored.reader().parameters(run.index),
            false => runner.parameters(results, run),
        };
        let Some(parameters) = parameters? else {
            section.notes.push(format!("The run {} is not drawn: its weights were not stored.", run.id()));
            continue;
        };
        if fold.classes().len() > MOST_CLASSES {
            section.notes.push(format!("A confusion matrix has room for {MOST_CLASSES} classes, and there are more."));
        }
        let recipe = &run.config.spec()?.recipe;
        let fit = Fit { recipe, parameters, fold: &fold };
        for mut figure in [fit.figure(), surface(&fit)].into_iter().flatten() {
            if is_several {
                figure.name += &format!("-{}", place + 1);
                figure.title += &format!(", for {}", analysis.per_label(run.config.index));
            }
            figure.caption.push(provenance(analysis, run));
            section.figures.push(figure);
        }
    }
    if runs.len() > MOST_WINNERS {
        section.notes.push(format!("Only the first {MOST_WINNERS} winners are drawn."));
    }
    Ok(section)
}

fn provenance(analysis: &Analysis, run: Run) -> String {
    let settings = analysis.label(run.config.index, |factor| factor.is_ranked);
    let settings = if settings.is_empty() { settings } else { format!(" ({settings})") };
    let which = if run.config.runs().len() > 1 { "the winner's first run," } else { "the run" };
    format!("From {which} {}{settings}.", run.id())
}
