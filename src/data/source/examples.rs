//! The usable rows of the training file or of the test file.

use crate::data::column::{TypedColumn, TypedColumns};
use crate::data::error::{DataError, Result, require_memory};
use crate::data::settings::Missing;
use crate::data::table::Matrix;
use crate::text::{count, list};

/// Fewer cells are not worth a thread.
const THREAD_CELLS: usize = 1 << 18;

pub struct Examples<'a> {
    pub features: TypedColumns<'a>,
    pub targets: TypedColumns<'a>,
    /// The rows that are kept.
    pub rows: Vec<usize>,
}

impl<'a> Examples<'a> {
    pub fn new(
        features: TypedColumns<'a>,
        targets: TypedColumns<'a>,
        missing: Missing,
        notices: &mut Vec<String>,
    ) -> Result<Self> {
        let (rows, target_rows) = (features.table.rows(), targets.table.rows());
        if rows != target_rows || u32::try_from(2 * rows).is_err() {
            let (file, target_file) = (&features.table.header.file, &targets.table.header.file);
            let message = format!("{file} has {}, and {target_file} has {target_rows}", count(rows, "row"));
            return Err(DataError::in_file(message, "give one target for each row, and at most 2 billion rows"));
        }
        let mut part = Self { features, targets, rows: (0..rows).collect() };
        let unlabelled = part.lacking(&part.targets);
        part.drop_rows(|row| unlabelled[row], "with no target", notices)?;
        match missing {
            Missing::Impute => notices.extend(part.imputation_notice()),
            Missing::Error => part.refuse_missing()?,
            Missing::Drop => {
                let incomplete = part.lacking(&part.features);
                part.drop_rows(|row| incomplete[row], "with missing cells", notices)?;
            }
        }
        Ok(part)
    }

    fn lacking(&self, columns: &TypedColumns) -> Vec<bool> {
        let mut lacking = vec![false; self.features.table.rows()];
        columns.columns.iter().flat_map(TypedColumn::missing_rows).for_each(|row| lacking[row] = true);
        lacking
    }

    pub fn drop_rows(&mut self, unwanted: impl Fn(usize) -> bool, why: &str, notices: &mut Vec<String>) -> Result<()> {
        let (before, file) = (self.rows.len(), &self.features.table.header.file);
        self.rows.retain(|&row| !unwanted(row));
        if self.rows.is_empty() {
            let message = format!("{file} has only rows {why}");
            return Err(DataError::in_file(message, "correct those cells, or leave their column out with `data.drop`"));
        }
        if self.rows.len() < before {
            notices.push(format!("{file}: dropped {} {why}", count(before - self.rows.len(), "row")));
        }
        Ok(())
    }

    fn missing_rows<'b>(&'b self, reader: &'b TypedColumn) -> impl Iterator<Item = usize> {
        let keeps_all = self.rows.len() == self.features.table.rows();
        reader.missing_rows().filter(move |row| keeps_all || self.rows.binary_search(row).is_ok())
    }

    pub fn has_missing(&self) -> bool {
        self.features.columns.iter().any(|reader| self.missing_rows(reader).next().is_some())
    }

    fn imputation_notice(&self) -> Option<String> {
        let header = &self.features.table.header;
        let gaps = self.features.columns.iter().map(|reader| (reader.column, self.missing_rows(reader).count()));
        let gaps: Vec<_> = gaps.filter(|&(_, cells)| cells > 0).collect();
        let cells = count(gaps.iter().map(|(_, cells)| cells).sum(), "missing cell");
        let columns = list(gaps.iter().map(|&(column, _)| header.name(column)));
        (!gaps.is_empty()).then(|| format!("{}: imputed {cells} in {columns}", header.file))
    }

    fn refuse_missing(&self) -> Result<()> {
        let first =
            self.features.columns.iter().filter_map(|reader| Some((self.missing_rows(reader).next()?, reader.column)));
        first.min().map_or(Ok(()), |(row, column)| {
            let message = format!("{}: the cell is missing", self.features.table.place(row, column));
            Err(DataError::new("data.missing", message, "fill it in, or set `data.missing` to \"impute\" or \"drop\""))
        })
    }
}

/// The features of all `parts`, one below the other. Plain numbers in one file are not even copied.
pub fn stack_features(parts: &[Examples]) -> Result<Matrix> {
    let unchanged =
        |part: &Examples| (part.rows.len() == part.features.table.rows()).then(|| part.features.unchanged())?;
    let whole = parts.iter().map(unchanged).collect::<Option<Vec<_>>>().and_then(|matrices| match &matrices[..] {
        [only] => Some(only.clone()),
        several => Matrix::stack_bytes(several),
    });
    if let Some(matrix) = whole {
        return Ok(matrix);
    }
    let width = parts[0].features.columns.len();
    let cells = width * parts.iter().map(|part| part.rows.len()).sum::<usize>();
    let held: usize = parts.iter().map(|part| part.features.table.bytes()).sum();
    let file = &parts[0].features.table.header.file;
    require_memory(8.0 * cells as f64 + held as f64, "data.path", file, "use fewer rows or columns")?;
    let mut values = vec![0.0; cells];
    let mut rest = &mut values[..];
    // Plain threads, because this runs inside the cache, which must not wait for rayon.
    std::thread::scope(|scope| {
        for part in parts {
            let share = part.rows.len().div_ceil(rayon::current_num_threads()).max(THREAD_CELLS / width).max(1);
            for (place, rows) in part.rows.chunks(share).enumerate() {
                let values = rest.split_off_mut(..rows.len() * width).expect("there is a cell for each");
                let mut fill = move || part.features.fill_rows(rows, values);
                if (place + 1) * share < part.rows.len() { drop(scope.spawn(fill)) } else { fill() }
            }
        }
    });
    Ok(Matrix::of_numbers(width, values))
}

pub fn stack_targets(parts: &[Examples]) -> Vec<f64> {
    let mut values = Vec::new();
    for part in parts {
        part.rows.iter().for_each(|&row| part.targets.push_row(row, &mut values));
    }
    values
}
