//! Cuts delimited text into blocks of whole records, which can be parsed apart.

use csv::{ReaderBuilder, StringRecord};
use memchr::{memchr_iter, memrchr};

use super::text::Text;
use crate::data::error::{DataError, Result};
use crate::data::table::spelling::{Notation, trim};

const LONGEST_RECORD: usize = 64 << 20;

pub struct Block {
    file: String,
    /// Ends with a line end, unless empty.
    pub text: String,
    pub first_line: u64,
    pub delimiter: u8,
}

impl Block {
    /// Calls `visit` with each record's line and cells, until it returns false.
    pub fn records(&self, mut visit: impl FnMut(u64, &StringRecord) -> Result<bool>) -> Result<()> {
        let mut builder = ReaderBuilder::new();
        let mut reader =
            builder.has_headers(false).flexible(true).delimiter(self.delimiter).from_reader(self.text.as_bytes());
        let mut record = StringRecord::new();
        let malformed = |error: csv::Error| DataError::in_file(error.to_string(), "save the file as CSV in UTF-8");
        let mut start = reader.position().clone();
        while reader.read_record(&mut record).map_err(malformed)? {
            let end = reader.position().clone();
            // The reader counts from 1, and has passed the record's line end.
            let line = self.first_line + end.line() - 2;
            if end.line() > start.line() + 1 {
                self.check_quotes(&self.text[start.byte() as usize..end.byte() as usize], &record, line)?;
            }
            start = end;
            if self.delimiter == b' ' {
                record = record.iter().filter(|cell| !cell.is_empty()).collect();
            }
            if !visit(line, &record)? {
                break;
            }
        }
        Ok(())
    }

    /// A stray quote at the start of a cell would swallow all rows up to the next quote.
    fn check_quotes(&self, written: &str, record: &StringRecord, last_line: u64) -> Result<()> {
        let mut long_cells = record.iter().filter(|cell| cell.contains('\n')).peekable();
        let is_well_quoted =
            |cell: &str| written.contains(&format!("\"{}", cell.trim_end_matches(' ').replace('"', "\"\"")));
        if long_cells.peek().is_none()
            || (long_cells.all(is_well_quoted) && !self.looks_like_rows(written, record.len()))
        {
            return Ok(());
        }
        let line = last_line - record.as_slice().matches('\n').count() as u64;
        let message = format!("{}, line {line}: a quote (\") makes one cell of all up to line {last_line}", self.file);
        Err(DataError::in_file(message, "remove the quote, or put the cell in quotes and double those inside it"))
    }

    /// Every line has a row's cells. Prose has commas too, so two such lines count only beside a column of numbers.
    fn looks_like_rows(&self, written: &str, width: usize) -> bool {
        let lines = written.lines().filter(|line| !line.is_empty());
        let rows: Vec<Vec<&str>> = lines.map(|line| line.split(char::from(self.delimiter)).collect()).collect();
        let is_number =
            |cell: &str| [Notation::POINT, Notation::COMMA].iter().any(|it| it.number(trim(cell)).is_some());
        let has_numbers = || (0..width).any(|column| rows.iter().all(|row| is_number(row[column])));
        width > 1
            && rows.iter().all(|row| row.len() == width)
            && (self.delimiter == b'\t' || rows.len() > 2 || (rows.len() * width > 4 && has_numbers()))
    }
}

pub struct Blocks {
    pub text: Text,
    pending: String,
    line: u64,
    delimiter: u8,
}

impl Blocks {
    /// `start` has been taken from `text` already.
    pub fn new(text: Text, start: String, delimiter: u8) -> Self {
        Self { text, pending: start, line: 1, delimiter }
    }

    pub fn is_at_end(&self) -> bool {
        self.text.ended && self.pending.is_empty()
    }

    pub fn next_block(&mut self) -> Result<Option<Block>> {
        loop {
            if self.text.ended && !self.pending.is_empty() && !self.pending.ends_with('\n') {
                self.pending.push('\n');
            }
            if let Some(end) = last_record_end(self.pending.as_bytes(), self.delimiter) {
                let rest = self.pending.split_off(end);
                let text = std::mem::replace(&mut self.pending, rest);
                let first_line = self.line;
                self.line += memchr_iter(b'\n', text.as_bytes()).count() as u64;
                return Ok(Some(Block {
                    file: self.text.input.file.clone(),
                    text,
                    first_line,
                    delimiter: self.delimiter,
                }));
            }
            if self.is_at_end() {
                return Ok(None);
            }
            if self.text.ended || self.pending.len() > LONGEST_RECORD {
                let message = format!("{}, line {}: this row never ends", self.text.input.file, self.line);
                return Err(DataError::in_file(message, "look for a quote (\") that is opened and not closed"));
            }
            // Doubling keeps the search through a very long record linear.
            let wanted = 2 * self.pending.len();
            while !self.text.ended && self.pending.len() <= wanted {
                self.pending.push_str(&self.text.next_piece()?);
            }
        }
    }
}

/// The position after the last line end that is outside quotes.
fn last_record_end(text: &[u8], delimiter: u8) -> Option<usize> {
    let line_end_in = |start: usize, end: usize| memrchr(b'\n', &text[start..end]).map(|at| start + at + 1);
    let (mut found, mut unquoted_from) = (None, Some(0));
    for quote in memchr_iter(b'"', text) {
        match unquoted_from {
            None => unquoted_from = Some(quote + 1),
            // A quote opens only at the start of a cell, or as the second of a doubled pair.
            Some(start) if quote == start || [delimiter, b'\n'].contains(&text[quote - 1]) => {
                found = line_end_in(start, quote).or(found);
                unquoted_from = None;
            }
            Some(_) => {}
        }
    }
    unquoted_from.and_then(|start| line_end_in(start, text.len())).or(found)
}
