//! An xlsx sheet as tab-separated text, so that one reader finds the table in both.

use std::fmt::Display;
use std::io::Cursor;

use calamine::{DataRef, Reader, Xlsx};

use super::input::{Input, require_memory_for};
use crate::data::error::{DataError, Result};
use crate::data::keys;
use crate::data::settings::Dialect;
use crate::data::table::spelling::{canonical, number_text};
use crate::text::{list, quote};

pub const XLSX_SIGNATURE: &[u8] = b"PK\x03\x04";

pub struct Sheet {
    /// A line for each of the sheet's rows, so that line numbers are row numbers.
    pub text: String,
    pub notice: Option<String>,
}

pub fn read_sheet(input: &mut Input, dialect: &Dialect) -> Result<Sheet> {
    let mut bytes = Vec::new();
    while let block @ [_, ..] = input.read(1 << 20)?.as_slice() {
        bytes.extend_from_slice(block);
        require_memory_for(&input.file, bytes.len() as f64 / input.share_read())?;
    }
    let file = &input.file;
    let unreadable = |error: &dyn Display| {
        let help = "unpack it if it is an archive; else save it as .xlsx or CSV";
        DataError::in_file(format!("{file} is no readable xlsx workbook: {error}"), help)
    };
    let archive = zip::ZipArchive::new(Cursor::new(&bytes)).map_err(|error| unreadable(&error))?;
    require_memory_for(file, 2.0 * archive.decompressed_size().unwrap_or(0) as f64)?;

    let mut workbook = Xlsx::new(Cursor::new(&bytes)).map_err(|error| unreadable(&error))?;
    let names = workbook.sheet_names();
    let wanted =
        |name: &&String| dialect.sheet.as_ref().is_none_or(|sheet| sheet.to_lowercase() == name.to_lowercase());
    let name = names.iter().find(wanted).ok_or_else(|| {
        let message = format!("{file} has no sheet {}", quote(dialect.sheet.as_deref().unwrap_or_default()));
        DataError::new(&keys::SHEET, message, format!("its sheets are {}", list(&names)))
    })?;
    let notice = (dialect.sheet.is_none() && names.len() > 1)
        .then(|| format!("{file}: read the first of the sheets {}; `data.sheet` picks another", list(&names)));

    let mut reader = workbook.worksheet_cells_reader(name).map_err(|error| unreadable(&error))?;
    let mut cells = Vec::new();
    while let Some(cell) = reader.next_cell().map_err(|error| unreadable(&error))? {
        let text = cell_text(cell.get_value(), dialect.decimal.unwrap_or('.'));
        if !text.is_empty() {
            cells.push((cell.get_position(), text));
        }
    }
    cells.sort_by_key(|(position, _)| *position);
    Ok(Sheet { text: join(file, &cells)?, notice })
}

fn cell_text(value: &DataRef, decimal: char) -> String {
    let quoted = |text: &str| {
        if text.is_empty() { String::new() } else { format!("\"{}\"", canonical(text).replace('"', "\"\"")) }
    };
    match value {
        DataRef::Empty => String::new(),
        DataRef::Int(number) => number.to_string(),
        DataRef::Float(number) => number_text(*number).replace('.', &decimal.to_string()),
        DataRef::Bool(truth) => truth.to_string(),
        DataRef::SharedString(text) => quoted(text),
        DataRef::String(text) | DataRef::DateTimeIso(text) | DataRef::DurationIso(text) => quoted(text),
        DataRef::Error(error) => error.to_string(),
        DataRef::DateTime(date) => {
            let (year, month, day, hour, minute, second, _) = date.to_ymd_hms_milli();
            format!("{year}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
        }
    }
}

/// `cells` are sorted by row and column.
fn join(file: &str, cells: &[((u32, u32), String)]) -> Result<String> {
    let columns = || cells.iter().map(|((_, column), _)| *column);
    let (first, last) = (columns().min().unwrap_or(0), columns().max().unwrap_or(0));
    let rows = || cells.chunk_by(|(a, _), (b, _)| a.0 == b.0);
    require_memory_for(file, 16.0 * rows().count() as f64 * (f64::from(last - first) + 1.0))?;
    let (mut text, mut line) = (String::new(), 0);
    for row in rows() {
        let mut at = first;
        for ((row, column), cell) in row {
            text.extend((line..*row).map(|_| '\n').chain((at..*column).map(|_| '\t')));
            text.push_str(cell);
            (line, at) = (*row, *column);
        }
        text.extend((at..last).map(|_| '\t'));
    }
    Ok(text)
}
