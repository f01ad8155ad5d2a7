//! The table of the best configurations.

use comfy_table::{Table, presets};
use strum::IntoEnumIterator;

use crate::config::Objective;
use crate::data::Task;
use crate::rank::Standing;
use crate::report::{short, spread};
use crate::store::Findings;
use crate::text::{count, printable, rounded};
use crate::train::{Metric, Score, Split, Status};

const MOST_GROUPS: usize = 40;

/// Columns with two spaces between them.
pub fn columns(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .add_rows(rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}

/// About `rows` rows, shared among the values of the `per` axes.
pub fn ranking(findings: &Findings, rows: usize) -> String {
    let (plan, results) = (&findings.plan, &findings.stored.results);
    let objective = if let Objective::Mean(score) = plan.objective { score } else { Score::TRAIN_LOSS };
    let companions = [Metric::Accuracy, Metric::Rmse].map(|metric| Score { metric, ..objective });
    let mut scores = vec![objective];
    scores.extend(
        companions
            .into_iter()
            .filter(|&score| score != objective && plan.scores.contains(score) && plan.objective != Objective::Epochs),
    );
    let (by_epochs, has_diverged) = (plan.objective == Objective::Epochs, results.count(Status::Diverged) > 0);
    let is_halved = plan.experiment.search.halving.is_some();
    let mut header = vec!["rank".to_string(), "config".into()];
    header.extend(plan.experiment.axes().iter().map(|axis| axis.label.clone()));
    header.extend(
        [(true, "runs"), (by_epochs, "converged"), (has_diverged, "diverged"), (by_epochs || is_halved, "epochs")]
            .iter()
            .filter(|column| column.0)
            .map(|column| column.1.to_string()),
    );
    header.extend(scores.iter().map(Score::to_string));
    let row = |standing: &Standing| {
        let summary = findings.summary(standing.config);
        let mut cells = vec![standing.rank.to_string(), summary.config.id().to_string()[..8].into()];
        cells.extend((0..plan.experiment.axes().len()).map(|axis| short(summary.config.value(axis))));
        let counts = [
            (true, summary.runs.into()),
            (by_epochs, summary.converged.into()),
            (has_diverged, summary.diverged.into()),
            (by_epochs || is_halved, summary.epochs_median()),
        ];
        cells.extend(counts.iter().filter(|column| column.0).map(|column| column.1.to_string()));
        cells.extend(scores.iter().map(|&score| spread(summary, score)));
        cells
    };
    let groups = findings.groups().count();
    let shown: Vec<_> = findings
        .groups()
        .take(MOST_GROUPS)
        .flat_map(|group| group.iter().take((rows / groups).max(1)))
        .map(row)
        .collect();
    let hidden = findings.standings.len() - shown.len();
    let measure = match plan.objective {
        Objective::Epochs => "epochs (the share that converged, then the median)".into(),
        Objective::Mean(score) if plan.run_count() > plan.config_count() => {
            format!("{score} (mean ± sd over each configuration's runs)")
        }
        Objective::Mean(score) => score.to_string(),
    };
    let per: Vec<_> = plan.per.iter().map(|&axis| plan.experiment.axes()[axis].label.as_str()).collect();
    let within = if per.is_empty() { String::new() } else { format!(", for each {}", printable(&per.join(" and "))) };
    let mut lines = vec![format!("Ranked by {measure}{within}:"), columns([header].into_iter().chain(shown))];
    lines.extend((hidden > 0).then(|| format!("... and {hidden} more in summary.csv")));
    lines.push(String::new());
    lines.extend(verdict(findings, objective.split));
    let statuses = Status::iter()
        .map(|status| (results.count(status), status))
        .filter(|(runs, _)| *runs > 0)
        .map(|(runs, status)| format!("{runs} {status}"));
    let unfinished =
        (!results.is_complete()).then(|| format!("{} not finished", plan.run_count() - results.finished()));
    let statuses: Vec<_> = statuses.chain(unfinished).collect();
    lines.push(format!(
        "{} of {}: {}.",
        count(plan.run_count(), "run"),
        count(plan.config_count(), "configuration"),
        statuses.join(", ")
    ));
    lines.join("\n")
}

/// What the winners are worth: their test scores, and what a model that has learnt nothing scores.
fn verdict(findings: &Findings, split: Split) -> Vec<String> {
    let mut lines = Vec::new();
    let (groups, winners) = (findings.groups().count(), findings.winners().count());
    if winners < groups {
        let place =
            if winners == 0 { String::new() } else { format!(" in {} of the {groups} groups", groups - winners) };
        lines.push(format!("No winner{place}: {}.", findings.why_no_winner()));
    }
    for winner in findings.winners().take(if groups > 4 { 0 } else { groups }) {
        let (facts, summary) = (&winner.spec().facts, findings.summary(winner.index));
        let (metric, guess) = if facts.task == Task::Classification {
            (Metric::Accuracy, "commonest class")
        } else {
            (Metric::Rmse, "mean")
        };
        let of = if groups > 1 { format!(" ({:.8})", winner.id().to_string()) } else { String::new() };
        let ranked = if let Objective::Mean(score) = findings.plan.objective { score.metric } else { metric };
        let mut tested: Vec<_> = [ranked, metric].map(|metric| Score { split: Split::Test, metric }).into();
        tested.dedup();
        if facts.rows[Split::Test as usize] > 0 {
            let scores: Vec<_> =
                tested.into_iter().map(|score| format!("{score} {}", spread(summary, score))).collect();
            lines.push(format!("The winner{of} scores {} on the test rows.", scores.join(", ")));
        }
        if let Some(naive) = facts.naive[split as usize].filter(|_| split == Split::Val || facts.rows[0] > 8) {
            lines.push(format!(
                "Always predicting the {guess}{of} scores {} {}.",
                Score { split, metric },
                rounded(naive)
            ));
        }
    }
    lines
}
