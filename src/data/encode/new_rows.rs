//! New rows for a trained model, a block at a time.

use std::path::Path;

use ndarray::Array2;

use super::encoding::{Encoder, Encoding};
use crate::data::column::{Feature, FeatureKind, TypedColumns, locate_features, unseen_categories};
use crate::data::error::{DataError, Result};
use crate::data::read::TableFile;
use crate::data::settings::Dialect;
use crate::data::table::RawTable;
use crate::text::count;

/// Bounds a batch's memory, however wide its one-hot encoding.
const BATCH_CELLS: usize = 1 << 18;

pub struct RowStream<'a> {
    reader: TableFile,
    encoding: &'a Encoding,
    columns: Vec<usize>,
    kept: Vec<usize>,
    /// The encoding's features, with the first few categories that it does not know.
    seen: Vec<Feature>,
    imputed: usize,
}

impl<'a> RowStream<'a> {
    /// `keep` names columns whose text is wanted as it stands.
    pub fn open(path: &Path, dialect: &Dialect, encoding: &'a Encoding, keep: &[String]) -> Result<Self> {
        let dialect = Dialect { header: dialect.header.or(encoding.named.then_some(true)), ..dialect.clone() };
        let reader = TableFile::open(path, &dialect)?;
        let columns = locate_features(&reader.header, &encoding.features, encoding.named, encoding.file_width)?;
        let kept = keep.iter().map(|name| reader.header.find_name(name, "--keep")).collect::<Result<_>>()?;
        Ok(Self { reader, encoding, columns, kept, seen: encoding.features.clone(), imputed: 0 })
    }

    /// Calls `visit` with inputs as `[row, input]`, and the kept cells of those rows one after the other.
    /// Returns the notices.
    pub fn for_each<E: From<DataError>>(
        mut self,
        mut visit: impl FnMut(Array2<f64>, &[String]) -> std::result::Result<(), E>,
    ) -> std::result::Result<Vec<String>, E> {
        let (mut last_line, mut first_gap) = (None, None);
        while let Some((table, texts)) = self.reader.next_rows(&self.kept)? {
            for &line in table.lines() {
                first_gap = first_gap.or(last_line.replace(line).map(|last| last + 1).filter(|&next| next != line));
            }
            let (columns, encoder) = self.prepare(&table)?;
            let batch_rows = (BATCH_CELLS / encoder.inputs.max(1)).clamp(1, 1024);
            let mut values = Vec::new();
            for start in (0..table.rows()).step_by(batch_rows) {
                let end = table.rows().min(start + batch_rows);
                let mut inputs = Array2::zeros((end - start, encoder.inputs));
                for (row, mut out) in (start..end).zip(inputs.rows_mut()) {
                    values.clear();
                    columns.push_row(row, &mut values);
                    encoder.encode(&values, out.as_slice_mut().expect("rows are contiguous"), |value| value);
                }
                visit(inputs, &texts[start * self.kept.len()..end * self.kept.len()])?;
            }
        }
        let header = &self.reader.header;
        let mut notices = header.notices.clone();
        notices.extend(
            (self.imputed > 0).then(|| format!("{}: imputed {}", header.file, count(self.imputed, "missing cell"))),
        );
        notices.extend(first_gap.map(|line| {
            format!("{}: line {line} starts no row, and blank rows get no prediction; match rows by a --keep column, not by position", header.file)
        }));
        notices.extend(unseen_categories(&self.seen, &self.encoding.features));
        Ok(notices)
    }

    fn prepare<'t>(&mut self, table: &'t RawTable) -> Result<(TypedColumns<'t>, Encoder)> {
        const MOST_REMEMBERED: usize = 1000;
        let mut features = self.seen.clone();
        let columns = TypedColumns::new(table, &self.columns, &mut features)?;
        self.imputed += columns.columns.iter().map(|reader| reader.missing_rows().count()).sum::<usize>();
        let encoder = Encoder::new(self.encoding.clone(), &features);
        for ((seen, mut read), known) in self.seen.iter_mut().zip(features).zip(&self.encoding.features) {
            if let FeatureKind::Categorical { categories } = &mut read.kind {
                categories.truncate(known.inputs() + MOST_REMEMBERED);
            }
            *seen = read;
        }
        Ok((columns, encoder))
    }
}
