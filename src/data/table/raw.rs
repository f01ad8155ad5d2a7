//! A table's cells as numbers and words, before any column is interpreted.

use std::sync::{Arc, OnceLock};

use indexmap::IndexMap;

use super::header::Header;
use super::matrix::Matrix;
use super::spelling::{LARGEST, canonical, is_code, is_missing, may_be_missing, number_text};
use crate::data::error::Result;

/// A cell that is no number is stored as a NaN, whose low bits index its column's words.
const WORD_TAG: u64 = 0x7ff8 << 48;
/// An entry of `Words` with its allocation, roughly.
const WORD_BYTES: usize = 100;

pub type Words = IndexMap<Box<str>, Occurrences, foldhash::fast::RandomState>;

#[derive(Clone, Copy, Debug)]
pub struct Occurrences {
    pub count: usize,
    pub first_row: usize,
}

#[derive(Clone, Copy)]
pub enum Cell {
    Number(f64),
    Word(usize),
}

impl Cell {
    #[inline]
    fn unpack(value: f64) -> Self {
        if value.is_nan() { Self::Word(value.to_bits() as u32 as usize) } else { Self::Number(value) }
    }
}

fn pack_word(index: usize) -> f64 {
    f64::from_bits(WORD_TAG | index as u64)
}

/// Gives each row's `spelling::trailing_zeros` in a column, or nothing if there are none.
type TrailingZeros = dyn Fn(usize) -> Result<Vec<u8>> + Send + Sync;

#[derive(Clone)]
pub struct RawTable {
    pub header: Arc<Header>,
    pub matrix: Matrix,
    /// For each column, in order of appearance.
    pub words: Vec<Words>,
    /// Each row's line in the file. Empty for arrays, and for a table from memory.
    lines: Vec<u64>,
    missing_among_numbers: OnceLock<Vec<Box<str>>>,
    trailing_zeros: Option<Arc<TrailingZeros>>,
}

impl RawTable {
    pub fn of_bytes(header: Arc<Header>, bytes: Vec<u8>) -> Self {
        let matrix = Matrix::of_bytes(header.width(), bytes);
        Self { matrix, ..RawTableBuilder::new(header).finish() }
    }

    /// Takes over the `numbers`, which are row after row, and treats them as `push_any_number` does.
    pub fn of_numbers(header: Arc<Header>, mut numbers: Vec<f64>) -> Self {
        let mut builder = RawTableBuilder::new(header);
        for (index, number) in numbers.iter_mut().enumerate() {
            *number = builder.number_cell(index, *number);
        }
        RawTableBuilder { values: numbers, ..builder }.finish()
    }

    /// Only categories tell `1.10` from `1.1`, so the text is asked again for them, and other columns pay nothing.
    pub fn with_trailing_zeros(self, find: impl Fn(usize) -> Result<Vec<u8>> + Send + Sync + 'static) -> Self {
        Self { trailing_zeros: Some(Arc::new(find)), ..self }
    }

    /// For each row. Empty if the column has none.
    pub fn trailing_zeros(&self, column: usize) -> Result<Vec<u8>> {
        match &self.trailing_zeros {
            Some(find) if self.number_count(column) > 0 && !self.is_whole(column) => find(column),
            _ => Ok(Vec::new()),
        }
    }

    /// Keeps the first `rows`.
    pub fn truncate(&mut self, rows: usize) {
        for (column, words) in self.words.iter_mut().enumerate() {
            for row in rows..self.matrix.rows() {
                if let Cell::Word(index) = Cell::unpack(self.matrix.get(row, column)) {
                    words[index].count -= 1;
                }
            }
            // Those that came last, so no index moves.
            words.retain(|_, seen| seen.count > 0);
        }
        self.matrix.shape.rows = rows;
        self.lines.truncate(rows);
        self.missing_among_numbers.take();
    }

    pub fn without_first_row(&self) -> Self {
        let mut builder = RawTableBuilder::new(self.header.clone());
        builder.lines.extend(self.lines.iter().skip(1));
        for row in 1..self.rows() {
            for column in 0..self.header.width() {
                match self.cell(row, column) {
                    Cell::Number(number) => builder.push_number(number),
                    Cell::Word(_) => builder.push_text(&self.text(row, column)),
                }
            }
        }
        let Some(find) = self.trailing_zeros.clone() else { return builder.finish() };
        builder.finish().with_trailing_zeros(move |column| Ok(find(column)?.into_iter().skip(1).collect()))
    }

    pub fn rows(&self) -> usize {
        self.matrix.rows()
    }

    #[inline]
    pub fn cell(&self, row: usize, column: usize) -> Cell {
        Cell::unpack(self.matrix.get(row, column))
    }

    pub fn text(&self, row: usize, column: usize) -> String {
        match self.cell(row, column) {
            Cell::Number(number) => number_text(number),
            Cell::Word(index) => self.words[column].get_index(index).map_or("", |(word, _)| word).to_owned(),
        }
    }

    /// The column's numbers, without its words.
    pub fn numbers(&self, column: usize) -> impl Iterator<Item = f64> {
        (0..self.rows()).map(move |row| self.matrix.get(row, column)).filter(|value| !value.is_nan())
    }

    /// The column's numbers have no fractions.
    pub fn is_whole(&self, column: usize) -> bool {
        self.numbers(column).all(|number| number.fract() == 0.0)
    }

    pub fn number_count(&self, column: usize) -> usize {
        self.rows() - self.words[column].values().map(|seen| seen.count).sum::<usize>()
    }

    /// The column's words that are no spelling of a missing cell.
    pub fn real_words(&self, column: usize) -> impl Iterator<Item = (&str, Occurrences)> + Clone {
        self.words[column].iter().map(|(word, seen)| (&**word, *seen)).filter(|(word, _)| !may_be_missing(word))
    }

    /// The column holds more than numbers, codes and missing cells.
    pub fn has_text(&self, column: usize) -> bool {
        self.real_words(column).any(|(word, _)| !is_code(word))
    }

    /// Among text, a doubtful spelling such as `NA` is a missing cell only if the file uses it so among numbers.
    pub fn is_missing_text(&self, word: &str) -> bool {
        let used = self.missing_among_numbers.get_or_init(|| {
            let numeric = |&column: &usize| !self.has_text(column);
            let mut used: Vec<_> = (0..self.words.len())
                .filter(numeric)
                .flat_map(|column| self.words[column].keys())
                .filter(|word| may_be_missing(word))
                .cloned()
                .collect();
            used.sort_unstable();
            used.dedup();
            used
        });
        is_missing(word) || used.iter().any(|spelling| **spelling == *word)
    }

    pub fn lines(&self) -> &[u64] {
        &self.lines
    }

    /// "penguins.csv, line 7"
    pub fn row_place(&self, row: usize) -> String {
        let row = self.lines.get(row).map_or_else(|| format!("row {row}"), |line| format!("line {line}"));
        format!("{}, {row}", self.header.file)
    }

    /// "penguins.csv, line 7, column `sex`"
    pub fn place(&self, row: usize, column: usize) -> String {
        format!("{}, {}", self.row_place(row), self.header.mention(column))
    }

    pub fn bytes(&self) -> usize {
        self.matrix.bytes() + size_of_val(self.lines.as_slice()) + word_bytes(&self.words)
    }
}

fn word_bytes(words: &[Words]) -> usize {
    words.iter().map(|words| (words.len() + 1) * WORD_BYTES).sum()
}

/// Takes cells row after row.
pub struct RawTableBuilder {
    header: Arc<Header>,
    values: Vec<f64>,
    words: Vec<Words>,
    lines: Vec<u64>,
}

impl RawTableBuilder {
    pub fn new(header: Arc<Header>) -> Self {
        Self { words: vec![Words::default(); header.width()], header, values: Vec::new(), lines: Vec::new() }
    }

    pub fn reserve(&mut self, cells: usize) {
        self.values.reserve(cells);
    }

    pub fn push_line(&mut self, line: u64) {
        self.lines.push(line);
    }

    #[inline]
    pub fn push_number(&mut self, number: f64) {
        self.values.push(number);
    }

    /// NaN, and what is too large for a number, becomes the word that a text file would have.
    #[inline]
    pub fn push_any_number(&mut self, number: f64) {
        let cell = self.number_cell(self.values.len(), number);
        self.values.push(cell);
    }

    #[inline]
    pub fn push_text(&mut self, text: &str) {
        let cell = match self.header.notation.exact_number(text) {
            Some(number) => number,
            None => self.word_cell(self.values.len(), text),
        };
        self.values.push(cell);
    }

    #[inline]
    fn number_cell(&mut self, index: usize, number: f64) -> f64 {
        // Adding zero turns -0 into 0.
        if number.abs() <= LARGEST { number + 0.0 } else { self.word_cell(index, &number_text(number)) }
    }

    /// `index` counts all cells, row after row.
    fn word_cell(&mut self, index: usize, word: &str) -> f64 {
        let (row, column) = (index / self.words.len(), index % self.words.len());
        pack_word(tally(&mut self.words[column], &canonical(word), Occurrences { count: 1, first_row: row }))
    }

    pub fn append(&mut self, mut other: Self) {
        let width = self.words.len();
        let rows = self.values.len() / width;
        for (column, words) in other.words.iter().enumerate().filter(|(_, words)| !words.is_empty()) {
            let mut indices = Vec::with_capacity(words.len());
            for (word, seen) in words {
                let seen = Occurrences { count: seen.count, first_row: rows + seen.first_row };
                indices.push(tally(&mut self.words[column], word, seen));
            }
            for value in other.values.iter_mut().skip(column).step_by(width) {
                if let Cell::Word(index) = Cell::unpack(*value) {
                    *value = pack_word(indices[index]);
                }
            }
        }
        self.values.append(&mut other.values);
        self.lines.append(&mut other.lines);
    }

    pub fn bytes(&self) -> usize {
        size_of_val(self.values.as_slice()) + size_of_val(self.lines.as_slice()) + word_bytes(&self.words)
    }

    pub fn finish(self) -> RawTable {
        let Self { header, values, words, lines } = self;
        let matrix = Matrix::of_numbers(header.width(), values);
        RawTable { header, matrix, words, lines, missing_among_numbers: OnceLock::new(), trailing_zeros: None }
    }
}

fn tally(words: &mut Words, word: &str, seen: Occurrences) -> usize {
    match words.get_full_mut(word) {
        Some((index, _, earlier)) => {
            earlier.count += seen.count;
            index
        }
        None => words.insert_full(word.into(), seen).0,
    }
}
