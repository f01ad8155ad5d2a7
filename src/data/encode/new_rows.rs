//! Encodes rows that a model was not trained on: a table from memory, or a file a block at a time.

use std::path::Path;

use ndarray::{Array2, ArrayView2};

use super::encoding::{Encoder, Encoding};
use crate::data::column::{Feature, FeatureKind, TypedColumns, locate_features, unseen_categories};
use crate::data::error::{DataError, Result};
use crate::data::keys;
use crate::data::read::TableFile;
use crate::data::settings::Dialect;
use crate::data::table::{Header, RawTable, Table};
use crate::text::count;

/// Bounds a batch's memory, however wide its rows.
const BATCH_CELLS: usize = 1 << 18;
const MOST_BATCH_ROWS: usize = 1024;
/// Of each feature's unknown categories, which a column of identifiers would have without end.
const MOST_REMEMBERED: usize = 1000;

impl Encoding {
    /// Calls `visit` with each batch of inputs, in the best `InputForm`. Returns the notices.
    pub fn encode_table(&self, table: &Table, mut visit: impl FnMut(ArrayView2<f64>)) -> Result<Vec<String>> {
        let mut rows = NewRows::new(self, &table.0.header)?;
        rows.batches(&table.0)?.for_each(|inputs| visit(inputs.view()));
        Ok(rows.notices(&table.0.header, None))
    }

    /// As `encode_table`. `visit` also gets the batch's cells in the columns that `keep` names, as they are written,
    /// row after row.
    pub fn encode_file<E: From<DataError>>(
        &self,
        path: &Path,
        dialect: &Dialect,
        is_decimal_certain: bool,
        keep: &[String],
        mut visit: impl FnMut(ArrayView2<f64>, &[String]) -> Result<(), E>,
    ) -> Result<Vec<String>, E> {
        let mut file = self.open(path, dialect)?;
        let mut rows = NewRows::new(self, &file.header)?;
        if !is_decimal_certain {
            let numbers = rows.positions.iter().zip(&self.features).filter(|(_, it)| it.kind == FeatureKind::Number);
            file.require_clear_decimal(&numbers.map(|(&position, _)| position).collect::<Vec<_>>())?;
        }
        let kept: Vec<usize> =
            keep.iter().map(|name| file.header.find_name(name, &keys::PATH)).collect::<Result<_>>()?;
        let mut next_line = None;
        let mut first_gap = None;
        while let Some((block, texts)) = file.next_rows(&kept)? {
            for &line in block.lines() {
                if first_gap.is_none() && next_line != Some(line) {
                    first_gap = next_line;
                }
                next_line = Some(line + 1);
            }
            let mut texts = texts.as_slice();
            for inputs in rows.batches(&block)? {
                let (own, rest) = texts.split_at(inputs.nrows() * kept.len());
                visit(inputs.view(), own)?;
                texts = rest;
            }
        }
        Ok(rows.notices(&file.header, first_gap))
    }

    fn open(&self, path: &Path, dialect: &Dialect) -> Result<TableFile> {
        let dialect = dialect.expecting_header(self.named);
        let file = TableFile::open(path, &dialect)?;
        let fits = |file: &TableFile| NewRows::new(self, &file.header).is_ok();
        // A file of one column has no delimiter, so a space or a comma in its cells can pass for one.
        if self.features.len() == 1 && dialect.delimiter.is_none() && !fits(&file) && path.is_file() {
            let unsplit = TableFile::open(path, &Dialect { delimiter: Some('\t'), ..dialect });
            return Ok(unsplit.ok().filter(|file| file.header.named && fits(file)).unwrap_or(file));
        }
        Ok(file)
    }
}

struct NewRows<'a> {
    encoding: &'a Encoding,
    /// Where each feature is in the new rows.
    positions: Vec<usize>,
    /// The encoding's features, with the first few categories that it does not know.
    seen: Vec<Feature>,
    imputed: usize,
    /// For each feature, the first notice of cells that are read as another spelling.
    respelt: Vec<Option<String>>,
}

impl<'a> NewRows<'a> {
    fn new(encoding: &'a Encoding, header: &Header) -> Result<Self> {
        let positions = locate_features(header, &encoding.features, encoding.named, encoding.file_width)?;
        let respelt = vec![None; positions.len()];
        Ok(Self { encoding, positions, respelt, seen: encoding.features.clone(), imputed: 0 })
    }

    fn batches<'t>(&mut self, table: &'t RawTable) -> Result<impl Iterator<Item = Array2<f64>> + use<'t>> {
        let columns = TypedColumns::new(table, &self.positions, &mut self.seen)?;
        let imputed = columns.columns.iter().filter(|column| column.is_imputed());
        self.imputed += imputed.map(|column| column.missing_rows().count()).sum::<usize>();
        for (first, column) in self.respelt.iter_mut().zip(&columns.columns) {
            *first = first.take().or_else(|| column.notice.clone());
        }
        let encoder = Encoder::new(self.encoding.clone(), &self.seen);
        for (seen, known) in self.seen.iter_mut().zip(&self.encoding.features) {
            if let FeatureKind::Categorical { categories } = &mut seen.kind {
                categories.truncate(known.inputs() + MOST_REMEMBERED);
            }
        }

        let batch_rows = (BATCH_CELLS / encoder.row_len().max(1)).clamp(1, MOST_BATCH_ROWS);
        let mut values = vec![0.0; self.positions.len()];
        Ok((0..table.rows()).step_by(batch_rows).map(move |start| {
            let mut inputs = Array2::zeros((batch_rows.min(table.rows() - start), encoder.row_len()));
            for (row, mut out) in (start..).zip(inputs.rows_mut()) {
                columns.fill_rows(&[row], &mut values);
                encoder.encode(encoder.best_form, &values, out.as_slice_mut().expect("rows are contiguous"), |value| {
                    value
                });
            }
            inputs
        }))
    }

    /// `first_gap` is the first line between two rows of a file that starts no row.
    fn notices(&self, header: &Header, first_gap: Option<u64>) -> Vec<String> {
        let file = &header.file;
        let mut notices = header.notices.clone();
        if self.imputed > 0 {
            notices.push(format!("{file}: imputed {}", count(self.imputed, "missing cell")));
        }
        if let Some(line) = first_gap {
            notices.push(format!(
                "{file}: line {line} holds no row of its own, so the predictions follow the rows and not the lines"
            ));
        }
        notices.extend(self.respelt.iter().flatten().cloned());
        notices.extend(unseen_categories(&self.seen, &self.encoding.features));
        notices
    }
}
