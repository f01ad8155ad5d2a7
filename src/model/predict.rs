//! A model's predictions for a file, as CSV.

use std::io::{self, Write};
use std::path::Path;

use ndarray::ArrayView1;

use super::trained::{Description, Model};
use crate::data::{DataError, Dialect, RowStream};
use crate::text::spreadsheet_safe;

#[derive(Debug, thiserror::Error)]
pub enum PredictError {
    #[error(transparent)]
    Data(#[from] DataError),
    #[error("cannot write the predictions: {0}")]
    Write(#[from] io::Error),
}

impl From<csv::Error> for PredictError {
    /// Keeps the error's kind, so that a closed pipe can be told from a full disk.
    fn from(error: csv::Error) -> Self {
        Self::Write(match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })
    }
}

impl Model {
    /// Writes a row for each row of `data`, which is read a block at a time. Returns notices for the user.
    pub fn predict(
        &self,
        data: &Path,
        dialect: &Dialect,
        keep: &[String],
        out: impl Write,
    ) -> Result<Vec<String>, PredictError> {
        let rows = RowStream::open(data, dialect, &self.description.encoding, keep)?;
        let mut writer = csv::Writer::from_writer(out);
        let mut header = Some([keep, &self.description.column_names()].concat());
        // The header waits for the first rows, so that a short file with a fault gives no output at all.
        let mut start = |writer: &mut csv::Writer<_>| match header.take() {
            Some(names) => writer.write_record(names.iter().map(|name| spreadsheet_safe(name).into_owned())),
            None => Ok(()),
        };
        let notices = rows.for_each::<PredictError>(|inputs, kept| {
            start(&mut writer)?;
            for (row, outputs) in self.outputs(inputs.view()).rows().into_iter().enumerate() {
                for cell in &kept[row * keep.len()..][..keep.len()] {
                    writer.write_field(&*spreadsheet_safe(cell))?;
                }
                self.description.write_prediction(outputs, &mut writer)?;
                writer.write_record(None::<&[u8]>)?;
            }
            Ok(())
        })?;
        start(&mut writer)?;
        writer.flush()?;
        Ok(notices)
    }
}

impl Description {
    fn column_names(&self) -> Vec<String> {
        if self.targets.len() > 1 {
            return self.targets.iter().map(|target| format!("prediction_{target}")).collect();
        }
        ["prediction".to_owned()].into_iter().chain(self.classes.iter().map(|class| format!("p_{class}"))).collect()
    }

    fn write_prediction(&self, outputs: ArrayView1<f64>, writer: &mut csv::Writer<impl Write>) -> csv::Result<()> {
        let both_classes = [1.0 - outputs[0], outputs[0]];
        let numbers = if outputs.len() < self.classes.len() { ArrayView1::from(&both_classes) } else { outputs };
        if !self.classes.is_empty() {
            // The first of equals wins, as in training.
            let best =
                (1..numbers.len()).fold(0, |best, class| if numbers[class] > numbers[best] { class } else { best });
            let class = if numbers[best].is_nan() { "" } else { &self.classes[best] };
            writer.write_field(&*spreadsheet_safe(class))?;
        }
        numbers.iter().try_for_each(|&number| writer.write_field(zmij::Buffer::new().format(number)))
    }
}
