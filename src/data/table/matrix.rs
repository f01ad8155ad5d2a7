//! Rows of numbers, a byte each where that loses nothing.

use std::ops::Range;
use std::sync::Arc;

#[derive(Debug)]
pub enum Cells {
    Bytes(Vec<u8>),
    Floats(Vec<f64>),
}

/// Where a matrix lies among cells that it may share with a wider one.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    pub rows: usize,
    /// At least 1.
    pub width: usize,
    first: usize,
    stride: usize,
}

impl Shape {
    pub fn dense(cells: usize, width: usize) -> Self {
        Self { rows: cells / width, width, first: 0, stride: width }
    }

    #[inline(always)]
    pub fn row<C>(self, cells: &[C], row: usize) -> &[C] {
        &cells[self.first + row * self.stride..][..self.width]
    }

    pub fn each_row<C>(self, cells: &[C]) -> impl Iterator<Item = &[C]> {
        (0..self.rows).map(move |row| self.row(cells, row))
    }
}

#[derive(Clone, Debug)]
pub struct Matrix {
    pub shape: Shape,
    pub cells: Arc<Cells>,
}

impl Matrix {
    pub fn of_bytes(width: usize, bytes: Vec<u8>) -> Self {
        Self { shape: Shape::dense(bytes.len(), width), cells: Arc::new(Cells::Bytes(bytes)) }
    }

    pub fn of_numbers(width: usize, values: Vec<f64>) -> Self {
        Self { shape: Shape::dense(values.len(), width), cells: Arc::new(Cells::Floats(values)) }.compact()
    }

    /// Shares the cells, unless these columns fit in bytes and the others do not.
    pub fn columns(&self, columns: Range<usize>) -> Self {
        let shape = Shape { width: columns.len(), first: self.shape.first + columns.start, ..self.shape };
        Self { shape, cells: self.cells.clone() }.compact()
    }

    fn compact(&self) -> Self {
        let Cells::Floats(cells) = &*self.cells else { return self.clone() };
        let mut bytes = Vec::new();
        for row in self.shape.each_row(cells) {
            // Adding 2^52 leaves a small whole number in the lowest bits, with no conversion that resists vectorising.
            let byte = |value: f64| (value + (1u64 << 52) as f64).to_bits() as u8;
            if !row.iter().fold(true, |fits, &value| fits & (f64::from(byte(value)) == value)) {
                return self.clone();
            }
            bytes.extend(row.iter().map(|&value| byte(value)));
        }
        Self::of_bytes(self.shape.width, bytes)
    }

    /// One below the other, if there is only one or all are bytes.
    pub fn stack_cheaply(parts: &[Self]) -> Option<Self> {
        if let [only] = parts {
            return Some(only.clone());
        }
        let mut bytes = Vec::new();
        for part in parts {
            let Cells::Bytes(cells) = &*part.cells else { return None };
            bytes.reserve_exact(part.rows() * part.shape.width);
            part.shape.each_row(cells).for_each(|row| bytes.extend_from_slice(row));
        }
        Some(Self::of_bytes(parts.first()?.shape.width, bytes))
    }

    pub fn rows(&self) -> usize {
        self.shape.rows
    }

    #[inline(always)]
    pub fn get(&self, row: usize, column: usize) -> f64 {
        match &*self.cells {
            Cells::Bytes(cells) => self.shape.row(cells, row)[column].into(),
            Cells::Floats(cells) => self.shape.row(cells, row)[column],
        }
    }

    /// All that it keeps alive.
    pub fn bytes(&self) -> usize {
        match &*self.cells {
            Cells::Bytes(cells) => cells.len(),
            Cells::Floats(cells) => size_of_val(cells.as_slice()),
        }
    }
}
