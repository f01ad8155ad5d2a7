//! The usable rows of the training file or of the test file.

use foldhash::HashSet;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::data::choices::Missing;
use crate::data::column::{FEW, TypedColumn, TypedColumns};
use crate::data::error::{DataError, Result, require_memory};
use crate::data::keys;
use crate::data::table::Matrix;
use crate::text::{count, list, quote};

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
        notices.extend(features.notices().chain(targets.notices()));
        let mut examples = Self { features, targets, rows: (0..rows).collect() };
        let unlabelled = examples.targets.incomplete_rows();
        examples.drop_rows(|row| unlabelled[row], "with no target", notices)?;
        match missing {
            Missing::Impute => notices.extend(examples.imputation_notice()),
            Missing::Error => examples.refuse_missing()?,
            Missing::Drop => {
                let incomplete = examples.features.incomplete_rows();
                examples.drop_rows(|row| incomplete[row], "with missing cells", notices)?;
            }
        }
        Ok(examples)
    }

    /// In any order. The first column in which they differ ends the comparison.
    pub fn has_the_rows_of(&self, other: &Self) -> bool {
        self.rows.len() == other.rows.len() && self.fingerprints().eq(other.fingerprints())
    }

    /// Nearly all of a sample of its rows are `training` rows, in data too varied for that to be natural.
    pub fn is_copied_from(&self, training: &Self) -> bool {
        const SAMPLE_ROWS: usize = 200;
        const FEWEST_ROWS: usize = 36;
        const GLANCED_COLUMNS: usize = 16;
        let sample = || self.rows.iter().copied().step_by(self.rows.len().div_ceil(SAMPLE_ROWS));
        let is_varied =
            |column: &TypedColumn| sample().map(|row| column.value(row).to_bits()).collect::<HashSet<_>>().len() > FEW;
        let mut new: HashSet<u64> = sample().map(|row| self.row_hash(row, 1)).collect();
        let distinct = new.len();
        if distinct < FEWEST_ROWS || !self.features.columns.iter().any(is_varied) {
            return false;
        }
        // A few columns rule out most training rows.
        let step = self.features.columns.len().div_ceil(GLANCED_COLUMNS);
        let glances: HashSet<u64> = sample().map(|row| self.row_hash(row, step)).collect();
        for &row in training.rows.iter().filter(|&&row| glances.contains(&training.row_hash(row, step))) {
            new.remove(&training.row_hash(row, 1));
        }
        // Where training repeats its own rows, new ones repeat them too.
        let distinct_training = || training.rows.iter().map(|&row| training.row_hash(row, 1)).collect::<HashSet<_>>();
        20 * new.len() <= distinct && 10 * distinct_training().len() >= 9 * training.rows.len()
    }

    /// Of the targets and every `step`th feature.
    fn row_hash(&self, row: usize, step: usize) -> u64 {
        let columns = self.targets.columns.iter().chain(self.features.columns.iter().step_by(step));
        columns.fold(0, |hash, column| xxh3_64_with_seed(&column.value(row).to_le_bytes(), hash))
    }

    /// For each column, the sum of the rows' hashes up to it.
    fn fingerprints(&self) -> impl Iterator<Item = u64> {
        let mut hashes = vec![0; self.rows.len()];
        self.targets.columns.iter().chain(&self.features.columns).map(move |column| {
            for (hash, &row) in hashes.iter_mut().zip(&self.rows) {
                *hash = xxh3_64_with_seed(&column.value(row).to_le_bytes(), *hash);
            }
            hashes.iter().copied().fold(0, u64::wrapping_add)
        })
    }

    /// An output for a class that only the test file has would let that file change the training.
    /// The first `given` classes have one anyway.
    pub fn drop_classes_unknown_to(&mut self, training: &Self, given: usize, notices: &mut Vec<String>) -> Result<()> {
        let class = |examples: &Self, row: usize| examples.targets.columns[0].value(row).to_bits();
        let mut known: HashSet<u64> = training.rows.iter().map(|&row| class(training, row)).collect();
        known.extend((0..given).map(|class| (class as f64).to_bits()));
        let unknown: Vec<usize> = self.rows.iter().copied().filter(|&row| !known.contains(&class(self, row))).collect();
        let Some(&first) = unknown.first() else { return Ok(()) };
        let example = quote(self.targets.table.text(first, self.targets.columns[0].position));
        let why = format!("of classes that the training file lacks, such as {example}");
        self.drop_rows(|row| unknown.binary_search(&row).is_ok(), &why, notices)
    }

    fn drop_rows(&mut self, unwanted: impl Fn(usize) -> bool, why: &str, notices: &mut Vec<String>) -> Result<()> {
        let file = &self.features.table.header.file;
        let before = self.rows.len();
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

    fn keeps_all_rows(&self) -> bool {
        self.rows.len() == self.features.table.rows()
    }

    /// Among the rows that are kept.
    fn missing_rows(&self, column: &TypedColumn) -> impl Iterator<Item = usize> {
        column.missing_rows().filter(|row| self.keeps_all_rows() || self.rows.binary_search(row).is_ok())
    }

    pub fn has_missing(&self) -> bool {
        self.features.columns.iter().any(|column| self.missing_rows(column).next().is_some())
    }

    fn imputation_notice(&self) -> Option<String> {
        let header = &self.features.table.header;
        let mut cells = 0;
        let mut names = Vec::new();
        for column in self.features.columns.iter().filter(|column| column.is_imputed()) {
            let missing = self.missing_rows(column).count();
            if missing > 0 {
                cells += missing;
                names.push(header.name(column.position));
            }
        }
        (cells > 0).then(|| format!("{}: imputed {} in {}", header.file, count(cells, "missing cell"), list(names)))
    }

    fn refuse_missing(&self) -> Result<()> {
        let first_gap = |column: &TypedColumn| Some((self.missing_rows(column).next()?, column.position));
        let Some((row, position)) = self.features.columns.iter().filter_map(first_gap).min() else { return Ok(()) };
        let message = format!("{}: the cell is missing", self.features.table.place(row, position));
        Err(DataError::new(&keys::MISSING, message, "fill it in, or set `data.missing` to \"impute\" or \"drop\""))
    }

    fn unchanged_features(&self) -> Option<Matrix> {
        if self.keeps_all_rows() { self.features.unchanged() } else { None }
    }
}

/// The features of all `sets`, one below the other. Plain numbers in one file are not even copied.
pub fn stack_features(sets: &[Examples]) -> Result<Matrix> {
    let unchanged: Option<Vec<Matrix>> = sets.iter().map(Examples::unchanged_features).collect();
    if let Some(matrix) = unchanged.as_deref().and_then(Matrix::stack_cheaply) {
        return Ok(matrix);
    }
    let width = sets[0].features.columns.len();
    let cells = width * sets.iter().map(|examples| examples.rows.len()).sum::<usize>();
    let held: usize = sets.iter().map(|examples| examples.features.table.bytes()).sum();
    let file = &sets[0].features.table.header.file;
    require_memory(8.0 * cells as f64 + held as f64, &keys::PATH, file, "use fewer rows or columns")?;
    let mut values = vec![0.0; cells];
    let mut rest = &mut values[..];
    // Plain threads, because this runs inside the cache, which must not wait for rayon.
    std::thread::scope(|scope| {
        for examples in sets {
            let share = examples.rows.len().div_ceil(rayon::current_num_threads()).max(THREAD_CELLS / width).max(1);
            for (place, rows) in examples.rows.chunks(share).enumerate() {
                let values = rest.split_off_mut(..rows.len() * width).expect("there is a cell for each");
                let mut fill = move || examples.features.fill_rows(rows, values);
                let is_last = (place + 1) * share >= examples.rows.len();
                if is_last {
                    fill();
                } else {
                    scope.spawn(fill);
                }
            }
        }
    });
    Ok(Matrix::of_numbers(width, values))
}

pub fn stack_targets(sets: &[Examples]) -> Vec<f64> {
    let mut values = Vec::new();
    for examples in sets {
        let start = values.len();
        values.resize(start + examples.rows.len() * examples.targets.columns.len(), 0.0);
        examples.targets.fill_rows(&examples.rows, &mut values[start..]);
    }
    values
}
