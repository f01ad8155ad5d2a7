//! Rows that are written in the experiment file.

use std::collections::BTreeMap;

use ndarray::{Array2, s};

use crate::data::choices::Task;
use crate::data::column::{kept_features, respelling_notice, usual_spellings};
use crate::data::dataset::{Dataset, TargetValues};
use crate::data::error::{DataError, Result};
use crate::data::keys;
use crate::data::settings::{DataSettings, Inline, InlineTargets};
use crate::data::table::spelling::number_text;

pub fn inline_dataset(inline: &Inline, settings: &DataSettings) -> Result<Dataset> {
    let width = kept_features(inline.x.ncols(), settings.inputs)?;
    let mut notices = Vec::new();
    let targets = match (&inline.y, settings.task) {
        (InlineTargets::Labels(_), Some(Task::Regression)) => {
            let message = "regression needs numbers, and `y` holds labels";
            return Err(DataError::new(&keys::Y, message, "remove `data.task`"));
        }
        (InlineTargets::Labels(labels), _) => named_classes(labels, &mut notices)?,
        (InlineTargets::Numbers(numbers), Some(Task::Classification)) => numbered_classes(numbers)?,
        (InlineTargets::Numbers(numbers), _) => TargetValues::Numbers(numbers.as_standard_layout().into_owned()),
    };
    let values = inline.x.slice(s![.., ..width]).iter().copied().collect();
    Ok(Dataset { notices, ..Dataset::of_numbers(width, values, targets) })
}

fn named_classes(labels: &[String], notices: &mut Vec<String>) -> Result<TargetValues> {
    let mut counts = BTreeMap::<&str, usize>::new();
    labels.iter().for_each(|label| *counts.entry(label).or_default() += 1);
    let mut names = usual_spellings(&Vec::from_iter(counts.clone()));
    let usual: BTreeMap<&str, &str> = counts.into_keys().zip(names.clone()).collect();
    notices.extend(respelling_notice(usual.iter()).map(|notice| format!("`data.y`: {notice}")));
    names.sort_unstable();
    names.dedup();
    let class = |label: &String| names.partition_point(|name| *name < usual[label.as_str()]) as u32;
    TargetValues::classes(labels.iter().map(class).collect(), names.iter().map(|&name| name.to_owned()).collect())
}

fn numbered_classes(numbers: &Array2<f64>) -> Result<TargetValues> {
    if numbers.ncols() > 1 {
        let class = |row: ndarray::ArrayView1<f64>| {
            let is_one_hot = row.iter().filter(|&&number| number != 0.0).count() == 1;
            row.iter().position(|&number| number == 1.0 && is_one_hot).map(|class| class as u32)
        };
        let of_row = numbers.rows().into_iter().map(class).collect::<Option<_>>().ok_or_else(|| {
            let help = "give one label or one one-hot row for each row, or set `data.task = \"regression\"`";
            DataError::new(&keys::Y, "a row of `y` names no single class", help)
        })?;
        return TargetValues::classes(of_row, (0..numbers.ncols()).map(|class| class.to_string()).collect());
    }
    let mut values: Vec<f64> = numbers.iter().map(|number| number + 0.0).collect();
    // A worked example may show only one of the classes 0 and 1.
    if values.iter().all(|&value| value == 0.0 || value == 1.0) {
        values = vec![0.0, 1.0];
    }
    values.sort_by(f64::total_cmp);
    values.dedup();
    let of_row = numbers.iter().map(|number| values.partition_point(|value| value < number) as u32).collect();
    TargetValues::classes(of_row, values.into_iter().map(number_text).collect())
}
