//! Writes a first experiment for a data file.

use std::path::Path;

use crate::config::Value;
use crate::data::{Column, ColumnSummary, Dialect, read_table};
use crate::error::{Error, Result};

pub const EXAMPLE: &str = r#"description = "How the best learning rate moves with the input size"

[data]
generator = "teacher"   # targets from a random tanh network; for a table, try `gradsweep init DATA --target COLUMN`
rows = 256
validation = 0.25

[model]
hidden = [16]
activation = "tanh"

[train]
optimizer = "sgd"
epochs = 200
seeds = 5               # each configuration is trained five times and ranked by its mean

[sweep]                 # every combination of these
data.inputs = [2, 8, 32]
train.learning_rate = { log = [1e-3, 1], count = 10 }

[[check]]               # `gradsweep check` fails unless this holds
metric = "val_loss"
of = "best"
where = { data.inputs = 2 }
max = 0.05
"#;

/// At most so many different whole numbers in a target are taken for classes.
const MOST_CLASSES: usize = 20;
/// Multiply-adds that two cores do in about half a minute.
const WORK_BUDGET: f64 = 6e11;

fn written(column: &Column) -> Value {
    match column {
        Column::Name(name) => Value::text(name),
        Column::Position(position) => Value::Number(*position as f64),
    }
}

/// `path` is how the experiment is to name `data`.
pub fn for_table(data: &Path, path: &str, target: Option<&str>) -> Result<String> {
    let (table, _) = read_table(data, &Dialect::default())?;
    let mut columns: Vec<ColumnSummary> =
        (0..table.header.width()).map(|position| ColumnSummary::new(&table, position)).collect();
    let Some(target) = target else {
        let names: Vec<_> = columns.iter().take(30).map(|summary| written(&summary.column).to_string()).collect();
        return Err(Error::invalid(
            "which column is to be predicted?",
            format!("add --target with one of: {}", names.join(", ")),
        ));
    };
    let find = |column: Column| table.header.find(&column, "data.target");
    let by_position = |error| target.parse().map_or(Err(error), |position| find(Column::Position(position)));
    let target = columns.remove(find(Column::Name(target.into())).or_else(by_position)?);
    let has_classes = target.has_text || (target.whole && target.distinct <= MOST_CLASSES);
    let (dropped, kept): (Vec<_>, Vec<_>) = columns.iter().partition(|summary| summary.must_drop);
    let inputs: usize = kept.iter().map(|summary| if summary.has_text { summary.distinct } else { 1 }).sum();

    let rows = table.rows();
    let mut text = format!(
        "description = {}\n\n[data]\n",
        Value::text(&format!(
            "Predict {} from {}",
            written(&target.column).label(),
            data.file_name().unwrap_or_default().display()
        ))
    );
    text += &format!("path = {}\ntarget = {}\n", Value::text(path), written(&target.column));
    if !target.has_text {
        let (task, other) =
            if has_classes { ("classification", "regression") } else { ("regression", "classification") };
        text += &format!(
            "task = \"{task}\"   # the target has {} different values; the other task is \"{other}\"\n",
            target.distinct
        );
    }
    if !dropped.is_empty() {
        let names: Vec<_> = dropped.iter().map(|summary| written(&summary.column).to_string()).collect();
        text += &format!(
            "drop = [{}]   # identifiers, dates or quantities with units, which a network cannot use as they are\n",
            names.join(", ")
        );
    }
    let wide = if rows < 1000 { 32 } else { 128 };
    let multiply_adds =
        (inputs + target.distinct.min(MOST_CLASSES) + 16) as f64 * f64::from(wide + wide / 4) * 2.0 * rows as f64;
    let affordable_epochs = |runs: f64| WORK_BUDGET / (multiply_adds * runs);
    let folds = if affordable_epochs(40.0) >= 50.0 { rows.clamp(2, 5) } else { 1 };
    text += &match folds {
        1 => "validation = 0.15   # ranks the configurations\n".into(),
        _ => format!(
            "folds = {folds}   # each configuration is trained {folds} times, and ranked on the rows that each training left out\n"
        ),
    };
    text += match rows {
        ..1000 => "# test = 0.2   # with rows to spare, keep some for a score that no choice has seen\n",
        _ => "test = 0.15   # never trained on and never used to choose: the score to quote\n",
    };
    text += "# group = \"customer\"   # if several rows belong together, keep them on one side of every split\n";
    let (decays, rates) = if affordable_epochs(8.0) >= 10.0 { ("[0, 1e-3]", 4) } else { ("[0]", 2) };
    let epochs = affordable_epochs(f64::from(rates * rates / 2) * folds as f64).clamp(2.0, 300.0) as u32;
    let (patience, batch_size) = ((epochs / 10).max(3), if rows > 20_000 { 128 } else { 32 });
    Ok(text
        + &format!(
            "
[train]
epochs = {epochs}
patience = {patience}   # stop after so many epochs without a better val_loss, and keep the best weights
batch_size = {batch_size}
precision = \"f32\"

[sweep]   # every combination of these
model.hidden = [[], [{}], [{wide}]]   # the first is a linear model, to compare with
train.learning_rate = {{ log = [1e-3, 3e-2], count = {rates} }}
train.weight_decay = {decays}
",
            wide / 4
        ))
}
