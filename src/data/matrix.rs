//! Rows of numbers, a byte each where that loses nothing.

use xxhash_rust::xxh3::Xxh3;

#[derive(Debug)]
pub enum Cells {
    Bytes(Vec<u8>),
    Floats(Vec<f64>),
}

#[derive(Debug)]
pub struct Matrix {
    /// At least 1.
    pub width: usize,
    /// Row after row.
    pub cells: Cells,
}

impl Matrix {
    pub fn compact(width: usize, values: Vec<f64>) -> Self {
        let fits = values.iter().all(|&value| f64::from(value as u8) == value);
        let cells =
            if fits { Cells::Bytes(values.iter().map(|&value| value as u8).collect()) } else { Cells::Floats(values) };
        Self { width, cells }
    }

    pub fn rows(&self) -> usize {
        match &self.cells {
            Cells::Bytes(cells) => cells.len() / self.width,
            Cells::Floats(cells) => cells.len() / self.width,
        }
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        match &self.cells {
            Cells::Bytes(cells) => cells[row * self.width + column].into(),
            Cells::Floats(cells) => cells[row * self.width + column],
        }
    }

    pub fn bytes(&self) -> usize {
        match &self.cells {
            Cells::Bytes(cells) => cells.len(),
            Cells::Floats(cells) => size_of_val(cells.as_slice()),
        }
    }

    pub fn hash_into(&self, hasher: &mut Xxh3) {
        hasher.update(&[self.rows() as u64, self.width as u64].map(u64::to_le_bytes).concat());
        match &self.cells {
            Cells::Bytes(cells) => hasher.update(cells),
            Cells::Floats(cells) => hash_each(hasher, cells, f64::to_le_bytes),
        }
    }
}

/// Hashes the same bytes on every platform, many items at a time.
pub fn hash_each<T: Copy, const N: usize>(hasher: &mut Xxh3, items: &[T], bytes: impl Fn(T) -> [u8; N]) {
    let mut buffer = Vec::new();
    for chunk in items.chunks(2048) {
        buffer.clear();
        buffer.extend(chunk.iter().map(|&item| bytes(item)));
        hasher.update(buffer.as_flattened());
    }
}
