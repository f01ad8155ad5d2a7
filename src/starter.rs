//! Writes a first experiment for a data file.

use std::path::Path;
use std::sync::Arc;

use crate::data::keys;
use crate::data::{Column, ColumnSummary, Dialect, read_table, without_totals};
use crate::error::{Error, Result};
use crate::setting::Value;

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

fn written_list<'a>(columns: impl IntoIterator<Item = &'a ColumnSummary>) -> String {
    columns.into_iter().map(|summary| written(&summary.column).to_string()).collect::<Vec<_>>().join(", ")
}

/// `path` is how the experiment is to name `data`.
pub fn for_table(data: &Path, path: &str, target: Option<&str>) -> Result<String> {
    let (table, _) = read_table(data, &Dialect::default())?;
    let table = without_totals(Arc::new(table), &mut Vec::new());
    let mut columns: Vec<_> = (0..table.header.width()).map(|position| ColumnSummary::new(&table, position)).collect();
    let Some(target) = target else {
        let help = format!("add --target with one of: {}", written_list(columns.iter().take(30)));
        return Err(Error::invalid("which column is to be predicted?", help));
    };
    let position = match (table.header.find_name(target, &keys::TARGET), target.parse()) {
        (Err(_), Ok(position)) => table.header.find(&Column::Position(position), &keys::TARGET)?,
        (by_name, _) => by_name?,
    };
    let target = columns.remove(position);
    let (dropped, kept): (Vec<_>, Vec<_>) = columns.iter().partition(|summary| summary.must_drop);
    let inputs: usize =
        kept.iter().map(|summary| if summary.has_text || summary.has_codes { summary.distinct } else { 1 }).sum();

    let target_name = written(&target.column);
    let description =
        format!("Predict {} from {}", target_name.label(), data.file_name().unwrap_or_default().display());
    let mut text = format!("description = {}\n\n[data]\n", Value::text(&description));
    text += &format!("path = {}\ntarget = {target_name}\n", Value::text(path));
    if !target.has_text {
        let has_classes = target.has_codes || (target.whole && target.distinct <= MOST_CLASSES);
        let (task, other) =
            if has_classes { ("classification", "regression") } else { ("regression", "classification") };
        text += &format!(
            "task = \"{task}\"   # the target has {} different values; the other task is \"{other}\"\n",
            target.distinct
        );
    }
    if !dropped.is_empty() {
        text += &format!(
            "drop = [{}]   # identifiers, dates or quantities with units, which a network cannot use as they are\n",
            written_list(dropped)
        );
    }
    let categorical = written_list(columns.iter().chain([&target]).filter(|summary| summary.must_be_categorical));
    if !categorical.is_empty() {
        text +=
            &format!("categorical = [{categorical}]   # numbers beside yes and no; if they are slips, correct them\n");
    }
    Ok(text + &splits_and_sweep(table.rows(), inputs, target.distinct.min(MOST_CLASSES)))
}

/// The rest of the experiment, as large as the work budget allows.
fn splits_and_sweep(rows: usize, inputs: usize, outputs: usize) -> String {
    let wide = if rows < 1000 { 32 } else { 128 };
    let narrow = wide / 4;
    let multiply_adds = (inputs + outputs + 16) as f64 * f64::from(wide + narrow) * 2.0 * rows as f64;
    let affordable_epochs = |runs: f64| WORK_BUDGET / (multiply_adds * runs);
    let folds = if affordable_epochs(40.0) >= 50.0 { rows.clamp(2, 5) } else { 1 };
    let validation = match folds {
        1 => "validation = 0.15   # ranks the configurations".into(),
        _ => format!(
            "folds = {folds}   # each configuration is trained {folds} times, \
             and ranked on the rows that each training left out"
        ),
    };
    let test = match rows {
        ..1000 => "# test = 0.2   # with rows to spare, keep some for a score that no choice has seen",
        _ => "test = 0.15   # never trained on and never used to choose: the score to quote",
    };
    let (decays, rates) = if affordable_epochs(8.0) >= 10.0 { ("[0, 1e-3]", 4) } else { ("[0]", 2) };
    let epochs = affordable_epochs(f64::from(rates * rates / 2) * folds as f64).clamp(2.0, 300.0) as u32;
    let patience = (epochs / 10).max(3);
    let batch_size = if rows > 20_000 { 128 } else { 32 };
    format!(
        "{validation}
{test}
# group = \"customer\"   # if several rows belong together, keep them on one side of every split

[train]
epochs = {epochs}
patience = {patience}   # stop after so many epochs without a better val_loss, and keep the best weights
batch_size = {batch_size}
precision = \"f32\"

[sweep]   # every combination of these
model.hidden = [[], [{narrow}], [{wide}]]   # the first is a linear model, to compare with
train.learning_rate = {{ log = [1e-3, 3e-2], count = {rates} }}
train.weight_decay = {decays}
"
    )
}
