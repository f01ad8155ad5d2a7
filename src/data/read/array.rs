//! NumPy's `.npy` and MNIST's IDX. The first axis is the rows, and the others are flattened.

use std::sync::Arc;

use ndarray::{ArrayView, IxDyn, ShapeBuilder};

use super::input::{COLUMN_BYTES, Input, require_memory_for};
use crate::data::error::{DataError, Result};
use crate::data::table::spelling::Notation;
use crate::data::table::{Header, RawTable};
use crate::text::quote;

pub const NPY_SIGNATURE: &[u8] = b"\x93NUMPY";

#[derive(Clone, Copy, PartialEq)]
enum Element {
    Unsigned(usize),
    Signed(usize),
    Float(usize),
}

struct Format {
    element: Element,
    big_endian: bool,
    column_major: bool,
    shape: Vec<usize>,
}

fn idx_element(code: u8) -> Option<Element> {
    match code {
        0x08 => Some(Element::Unsigned(1)),
        0x09 => Some(Element::Signed(1)),
        0x0b => Some(Element::Signed(2)),
        0x0c => Some(Element::Signed(4)),
        0x0d => Some(Element::Float(4)),
        0x0e => Some(Element::Float(8)),
        _ => None,
    }
}

pub fn is_idx(signature: &[u8]) -> bool {
    matches!(signature, [0, 0, code, ..] if idx_element(*code).is_some())
}

fn damaged(input: &Input, fault: &str) -> DataError {
    DataError::in_file(format!("{} {fault}", input.file), "the file is damaged: save or download it again")
}

fn read_exactly(input: &mut Input, length: usize) -> Result<Vec<u8>> {
    let bytes = input.read(length)?;
    if bytes.len() < length { Err(damaged(input, "is shorter than its header says")) } else { Ok(bytes) }
}

pub fn read_idx(input: &mut Input) -> Result<RawTable> {
    let start = read_exactly(input, 4)?;
    let element = idx_element(start[2]).ok_or_else(|| damaged(input, "has an unknown element type"))?;
    let sizes = read_exactly(input, 4 * usize::from(start[3]))?;
    let shape = sizes.as_chunks().0.iter().map(|&size| u32::from_be_bytes(size) as usize).collect();
    read_elements(input, &Format { element, big_endian: true, column_major: false, shape })
}

/// The header is a Python dict that NumPy always spells alike. npyz would read it with a parser generator, which adds
/// 22 CPU seconds to a release build, and a C compiler for the target to every build and cross-check.
pub fn read_npy(input: &mut Input) -> Result<RawTable> {
    const LONGEST_HEADER: usize = 1 << 20;
    let version = read_exactly(input, 8)?[6];
    let length = unsigned(&read_exactly(input, if version == 1 { 2 } else { 4 })?, false) as usize;
    let header = String::from_utf8_lossy(&read_exactly(input, length.min(LONGEST_HEADER))?).replace(' ', "");
    let field = |start: &str, end: char| Some(header.split_once(start)?.1.split_once(end)?.0);
    let sizes = field("'shape':(", ')').map(|sizes| sizes.split_terminator(',').map(str::parse).collect());
    let Some(Ok(shape)) = sizes else { return Err(damaged(input, "has a header with no shape")) };
    let description = field("'descr':'", '\'').unwrap_or("records");
    let element = match description.split_at_checked(2).map(|(kind, size)| (kind.as_bytes()[1], size.parse())) {
        Some((b'u' | b'b', Ok(size @ (1 | 2 | 4 | 8)))) => Element::Unsigned(size),
        Some((b'i', Ok(size @ (1 | 2 | 4 | 8)))) => Element::Signed(size),
        Some((b'f', Ok(size @ (4 | 8)))) => Element::Float(size),
        _ => {
            let message = format!("{} holds {}, which is no supported type of number", input.file, quote(description));
            return Err(DataError::in_file(message, "save `array.astype(float)`, or a CSV file for text"));
        }
    };
    let column_major = header.contains("'fortran_order':True");
    read_elements(input, &Format { element, big_endian: description.starts_with('>'), column_major, shape })
}

fn read_elements(input: &mut Input, format: &Format) -> Result<RawTable> {
    let (Element::Unsigned(size) | Element::Signed(size) | Element::Float(size)) = format.element;
    if format.shape.is_empty() || format.shape.contains(&0) {
        return Err(DataError::in_file(format!("{} holds no rows", input.file), "save an array of rows"));
    }
    let stays_bytes = format.element == Element::Unsigned(1) && !format.column_major;
    let cells: f64 = format.shape.iter().map(|&size| size as f64).product();
    let cell_bytes = if stays_bytes { 2.0 } else { 16.0 };
    require_memory_for(&input.file, cells * cell_bytes + cells / format.shape[0] as f64 * COLUMN_BYTES)?;

    let width: usize = format.shape[1..].iter().product();
    let bytes = read_exactly(input, format.shape[0] * width * size)?;
    if !input.read(1)?.is_empty() {
        return Err(damaged(input, "is longer than its header says"));
    }
    let header = Arc::new(Header::new(input.file.clone(), width, None, Notation::POINT));
    if stays_bytes {
        return Ok(RawTable::of_bytes(header, bytes));
    }
    let elements: Vec<f64> = bytes.chunks_exact(size).map(|bytes| format.value(bytes)).collect();
    drop(bytes);
    if !format.column_major {
        return Ok(RawTable::of_numbers(header, elements));
    }
    let array = ArrayView::from_shape(IxDyn(&format.shape).f(), &elements)
        .map_err(|_| damaged(input, "does not match its shape"))?;
    Ok(RawTable::of_numbers(header, array.iter().copied().collect()))
}

fn unsigned(bytes: &[u8], big_endian: bool) -> u64 {
    let shift_in = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    if big_endian { bytes.iter().fold(0, shift_in) } else { bytes.iter().rfold(0, shift_in) }
}

impl Format {
    fn value(&self, bytes: &[u8]) -> f64 {
        let bits = unsigned(bytes, self.big_endian);
        let unused = 64 - 8 * bytes.len();
        match self.element {
            Element::Unsigned(_) => bits as f64,
            Element::Signed(_) => ((bits << unused) as i64 >> unused) as f64,
            Element::Float(4) => f32::from_bits(bits as u32).into(),
            Element::Float(_) => f64::from_bits(bits),
        }
    }
}
