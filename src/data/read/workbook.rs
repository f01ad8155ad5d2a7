//! An xlsx sheet as tab-separated text, so that one reader finds the table in both.

use std::fmt::Display;
use std::io::Cursor;

use calamine::{DataRef, Reader, SheetType, SheetVisible, Xlsx};

use super::input::{Input, require_memory_for};
use crate::data::error::{DataError, Result};
use crate::data::keys;
use crate::data::settings::Dialect;
use crate::data::table::spelling::{RECALCULATE, UNCALCULATED, canonical, number_text};
use crate::text::{list, quote};

pub const XLSX_SIGNATURE: &[u8] = b"PK\x03\x04";

pub struct Sheet {
    /// A line for each of the sheet's rows, so that line numbers are row numbers.
    pub text: String,
    pub notices: Vec<String>,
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
    let mut notices = Vec::new();
    let name = choose_sheet(file, workbook.sheets_metadata(), dialect.sheet.as_deref(), &mut notices)?;

    let mut reader = workbook.worksheet_cells_reader(&name).map_err(|error| unreadable(&error))?;
    let mut cells = Vec::new();
    let (mut formulas, mut zeros) = (0, 0);
    while let Some(cell) = reader.next_cell_with_formula_metadata().map_err(|error| unreadable(&error))? {
        if cell.formula.is_some() {
            if cell.value == DataRef::Empty {
                cells.push((cell.pos, UNCALCULATED.to_owned()));
                continue;
            }
            formulas += 1;
            zeros += usize::from(cell.value == DataRef::Float(0.0));
        }
        let text = cell_text(&cell.value, dialect.decimal.unwrap_or('.'));
        if !text.is_empty() {
            cells.push((cell.pos, text));
        }
    }
    // XlsxWriter stores 0 for whatever it has not calculated.
    if formulas > 1 && zeros == formulas {
        notices.push(format!("{file}: all formulas have the stored value 0; if that is wrong, {RECALCULATE}"));
    }
    cells.sort_by_key(|(position, _)| *position);
    Ok(Sheet { text: join(file, &cells)?, notices })
}

/// The worksheet that is `wanted`, or else the first that a user sees.
fn choose_sheet(
    file: &str,
    sheets: &[calamine::Sheet],
    wanted: Option<&str>,
    notices: &mut Vec<String>,
) -> Result<String> {
    let worksheets = || sheets.iter().filter(|sheet| sheet.typ == SheetType::WorkSheet);
    let names = list(worksheets().map(|sheet| &sheet.name));
    let chosen = match wanted {
        Some(wanted) => worksheets().find(|sheet| sheet.name.to_lowercase() == wanted.to_lowercase()),
        None => worksheets().find(|sheet| sheet.visible == SheetVisible::Visible),
    };
    let Some(chosen) = chosen else {
        let what = wanted.map_or("visible worksheet".to_owned(), |wanted| format!("worksheet {}", quote(wanted)));
        let help =
            if names.is_empty() { "save the table in one".to_owned() } else { format!("its sheets are {names}") };
        return Err(DataError::new(&keys::SHEET, format!("{file} has no {what}"), help));
    };
    if wanted.is_none() && worksheets().count() > 1 {
        notices.push(format!("{file}: read {} of the sheets {names}; `data.sheet` picks another", quote(&chosen.name)));
    }
    Ok(chosen.name.clone())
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
