//! The table of the best configurations.

use comfy_table::{Table, presets};
use indexmap::IndexSet;
use strum::IntoEnumIterator;

use crate::config::Objective;
use crate::data::Task;
use crate::plan::Plan;
use crate::rank::{Standing, Summary};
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

/// A heading, and how to fill its cells.
type Column<'a> = (String, Box<dyn Fn(&Standing, Summary) -> String + 'a>);

fn column<'a>(heading: impl ToString, cell: impl Fn(&Standing, Summary) -> String + 'a) -> Column<'a> {
    (heading.to_string(), Box::new(cell))
}

/// The score that ranks, and beside it the one that people read most easily.
fn shown_scores(plan: &Plan, split: Split) -> Vec<Score> {
    let metrics = match plan.objective {
        Objective::Mean(score) => vec![score.metric, Metric::Accuracy, Metric::Rmse],
        Objective::Epochs => vec![Metric::Loss],
    };
    let scores: IndexSet<_> = metrics.into_iter().map(|metric| Score { split, metric }).collect();
    scores.into_iter().filter(|&score| plan.scores.contains(score)).collect()
}

/// What a model that has learnt nothing predicts, and its score. On a handful of training rows that says nothing.
fn naive_score(summary: Summary, split: Split) -> Option<(&'static str, String)> {
    let facts = &summary.config.spec().facts;
    let (guess, metric) =
        if facts.task == Task::Classification { ("commonest class", Metric::Accuracy) } else { ("mean", Metric::Rmse) };
    let value = facts.naive[split as usize].filter(|_| split == Split::Val || facts.rows[0] > 8)?;
    Some((guess, format!("{} {}", Score { split, metric }, rounded(value))))
}

fn table_columns(findings: &Findings, split: Split) -> Vec<Column<'_>> {
    let (plan, by_epochs) = (&findings.plan, findings.plan.objective == Objective::Epochs);
    let mut all = vec![
        column("rank", |standing, _| standing.rank.to_string()),
        column("config", |_, summary| format!("{:.8}", summary.config.id().to_string())),
    ];
    let axes = plan.experiment.axes().iter().enumerate();
    all.extend(axes.map(|(place, axis)| column(&axis.label, move |_, summary| short(summary.config.value(place)))));
    all.push(column("runs", |_, summary| summary.runs.to_string()));
    all.extend(by_epochs.then(|| column("converged", |_, summary| summary.converged.to_string())));
    if findings.stored.results.count(Status::Diverged) > 0 {
        all.push(column("diverged", |_, summary| summary.diverged.to_string()));
    }
    if by_epochs || plan.experiment.search.halving.is_some() {
        all.push(column("epochs", |_, summary| summary.epochs_median().to_string()));
    }
    all.extend(
        shown_scores(plan, split).into_iter().map(|score| column(score, move |_, summary| spread(summary, score))),
    );
    // With one winner, these two are sentences below the table.
    if findings.groups().nth(1).is_some() {
        // Only winners show a test score, so that it tempts nobody to choose by it.
        let of_winner = |score| {
            column(score, move |standing, summary| if standing.wins { spread(summary, score) } else { String::new() })
        };
        all.extend(shown_scores(plan, Split::Test).into_iter().map(of_winner));
        if findings.groups().any(|group| naive_score(findings.summary(group[0].config), split).is_some()) {
            all.push(column("a constant scores", move |_, summary| naive_score(summary, split).unwrap_or_default().1));
        }
    }
    all
}

/// About `rows` rows, shared among the values of the `per` axes.
pub fn ranking(findings: &Findings, rows: usize) -> String {
    let plan = &findings.plan;
    let (split, measure) = match plan.objective {
        Objective::Epochs => (Split::Train, "epochs (the share that converged, then the median)".into()),
        Objective::Mean(score) if plan.run_count() > plan.config_count() => {
            (score.split, format!("{score} (mean ± sd over each configuration's runs)"))
        }
        Objective::Mean(score) => (score.split, score.to_string()),
    };
    let (table, groups) = (table_columns(findings, split), findings.groups().count());
    let shown = findings.groups().take(MOST_GROUPS).flat_map(|group| group.iter().take((rows / groups).max(1)));
    let hidden = findings.standings.len() - shown.clone().count();
    let header = table.iter().map(|(heading, _)| heading.clone()).collect();
    let cells =
        shown.map(|standing| table.iter().map(|(_, cell)| cell(standing, findings.summary(standing.config))).collect());
    let mut lines =
        vec![format!("Ranked by {measure}{}:", for_each_problem(plan)), columns([header].into_iter().chain(cells))];
    lines.extend((hidden > 0).then(|| format!("... and {hidden} more in summary.csv")));
    lines.push(String::new());
    lines.extend(verdict(findings, split));
    lines.push(counts(findings));
    lines.join("\n")
}

/// Such as " for each data.inputs", or nothing.
pub fn for_each_problem(plan: &Plan) -> String {
    let per: Vec<_> = plan.per.iter().map(|&axis| plan.experiment.axes()[axis].label.as_str()).collect();
    if per.is_empty() { String::new() } else { format!(" for each {}", printable(&per.join(" and "))) }
}

fn verdict(findings: &Findings, split: Split) -> Vec<String> {
    let mut lines = Vec::new();
    let (groups, winners) = (findings.groups().count(), findings.winners().count());
    if winners < groups {
        let place =
            if winners == 0 { String::new() } else { format!(" in {} of the {groups} groups", groups - winners) };
        lines.push(format!("No winner{place}: {}.", findings.why_no_winner()));
    }
    if let Some(summary) =
        findings.winners().next().filter(|_| groups == 1).map(|winner| findings.summary(winner.index))
    {
        let tested: Vec<_> = shown_scores(&findings.plan, Split::Test)
            .into_iter()
            .map(|score| format!("{score} {}", spread(summary, score)))
            .collect();
        lines
            .extend((!tested.is_empty()).then(|| format!("The winner scores {} on the test rows.", tested.join(", "))));
        lines.extend(
            naive_score(summary, split).map(|(guess, score)| format!("Always predicting the {guess} scores {score}.")),
        );
    }
    lines
}

fn counts(findings: &Findings) -> String {
    let (plan, results) = (&findings.plan, &findings.stored.results);
    let statuses = Status::iter().map(|status| (results.count(status), status.into()));
    let all = statuses.chain([(plan.run_count() - results.finished(), "not finished")]);
    let parts: Vec<_> = all.filter(|(runs, _)| *runs > 0).map(|(runs, status)| format!("{runs} {status}")).collect();
    format!(
        "{} of {}: {}.",
        count(plan.run_count(), "run"),
        count(plan.config_count(), "configuration"),
        parts.join(", ")
    )
}
