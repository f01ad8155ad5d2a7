//! Rows that are written in the experiment file.

use ndarray::{Array2, s};

use crate::data::column::kept_features;
use crate::data::dataset::{Dataset, TargetValues};
use crate::data::error::{DataError, Result};
use crate::data::keys;
use crate::data::settings::{DataSettings, Inline, InlineTargets, Task};
use crate::data::table::spelling::number_text;

pub fn inline_dataset(inline: &Inline, settings: &DataSettings) -> Result<Dataset> {
    let width = kept_features(inline.x.ncols(), settings.inputs)?;
    let targets = match (&inline.y, settings.task) {
        (InlineTargets::Labels(_), Some(Task::Regression)) => {
            let message = "regression needs numbers, and `y` holds labels";
            return Err(DataError::new(&keys::Y, message, "remove `data.task`"));
        }
        (InlineTargets::Labels(labels), _) => {
            let mut names = labels.clone();
            names.sort_unstable();
            names.dedup();
            let of_row = labels.iter().map(|label| names.partition_point(|name| name < label) as u32).collect();
            TargetValues::classes(of_row, names)?
        }
        (InlineTargets::Numbers(numbers), Some(Task::Classification)) => numbered_classes(numbers)?,
        (InlineTargets::Numbers(numbers), _) => TargetValues::Numbers(numbers.as_standard_layout().into_owned()),
    };
    Ok(Dataset::of_numbers(width, inline.x.slice(s![.., ..width]).iter().copied().collect(), targets))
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
