//! CSV and its relatives.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};

use csv::StringRecord;

use super::blocks::{Block, Blocks};
use super::input::require_memory_for;
use super::layout::{Layout, is_blank, is_filler};
use super::regular::parse_regular;
use super::text::Text;
use crate::data::error::{DataError, Result};
use crate::data::keys;
use crate::data::settings::Dialect;
use crate::data::table::spelling::{Notation, is_grouped, trailing_zeros, trim};
use crate::data::table::{RawTable, RawTableBuilder};
use crate::sync::lock;
use crate::text::{count, quote};

/// The delimiter and the layout are found in a start of at least so many lines, unless those are very long.
const SAMPLE_LINES: usize = 30;
const LONGEST_START: usize = 4 << 20;

pub struct Delimited {
    pub layout: Layout,
    pub blocks: Blocks,
    /// The block that the layout was found in, until it is handed out.
    first: Option<Block>,
}

impl Delimited {
    pub fn open(mut text: Text, dialect: &Dialect, notices: Vec<String>) -> Result<Self> {
        let mut start = String::new();
        while !text.ended && start.len() < LONGEST_START && start.matches('\n').nth(SAMPLE_LINES).is_none() {
            start.push_str(&text.next_piece()?);
        }
        let is_binary = |byte: &u8| *byte < b'\t';
        if start.bytes().take(1000).filter(is_binary).count() * 50 > start.len().min(1000) {
            return Err(text.not_text());
        }
        let file = text.input.file.clone();
        let delimiter = delimiter(&start, dialect)?;
        let mut blocks = Blocks::new(text, start, delimiter);
        let first = blocks.next_block()?;
        let layout = Layout::find(&file, first.as_ref(), dialect, notices)?;
        Ok(Self { layout, blocks, first })
    }

    /// Refuses `1.037` in these `columns` if the delimiter suggests the other decimal mark, and no cell settles it.
    pub fn require_clear_decimal(&self, columns: &[usize]) -> Result<()> {
        let Some(block) = &self.first else { return Ok(()) };
        let header = &self.layout.header;
        let mark = if header.notation.decimal_comma { ',' } else { '.' };
        if self.blocks.text.is_sheet || header.width() == 1 || (block.delimiter == b',') != (mark == ',') {
            return Ok(());
        }
        let settles =
            |cell: &str| cell.contains(mark) && header.notation.number(cell).is_some() && !is_grouped(cell, &[mark]);
        let is_unclear = |cell: &&str| is_grouped(cell, &['.']) && Notation::POINT.number(cell).is_some();
        let (mut is_settled, mut unclear) = (false, None);
        self.layout.rows(block, |line, record| {
            is_settled = is_settled || record.iter().map(trim).any(settles);
            if unclear.is_none() {
                let cell = columns.iter().map(|&column| trim(&record[column])).find(is_unclear);
                unclear = cell
                    .map(|cell| format!("{}, line {line}: {} has an unclear decimal mark", header.file, quote(cell)));
            }
        })?;
        let help = "set `data.decimal = .` if it is a fraction, or `data.decimal = ,` if it is thousands";
        unclear.filter(|_| !is_settled).map_or(Ok(()), |message| Err(DataError::in_file(message, help)))
    }

    pub fn next_block(&mut self) -> Result<Option<Block>> {
        self.first.take().map_or_else(|| self.blocks.next_block(), |first| Ok(Some(first)))
    }

    /// As `next_block`, with a row for each row that a spreadsheet shows in it, however blank.
    pub fn next_block_with_blank_rows(&mut self) -> Result<Option<Block>> {
        self.layout.keeps_blank_rows = true;
        let Some(mut block) = self.next_block()? else { return Ok(None) };
        let width = self.layout.header.width();
        // Among several columns of a text file, an empty line lacks the delimiters of a row.
        if width == 1 || self.blocks.text.is_sheet {
            // The parser skips empty lines, and a no-break space is padding that separates no cells.
            let blank = format!("\u{a0}{}", String::from(char::from(block.delimiter)).repeat(width - 1));
            let text = if self.blocks.is_at_end() { block.text.trim_end_matches('\n') } else { &block.text };
            block.text = text.lines().flat_map(|line| [if line.is_empty() { &blank } else { line }, "\n"]).collect();
        }
        Ok(Some(block))
    }

    /// Workers take turns to read, parse side by side, and append in the file's order.
    pub fn read_all(&mut self) -> Result<RawTable> {
        let layout = self.layout.clone();
        let assembly = Mutex::new(Assembly::new(&layout));
        let blocks = std::iter::from_fn(|| Some((self.next_block().transpose()?, self.blocks.text.input.share_read())));
        let blocks = Mutex::new(blocks.enumerate());
        let next_block = || lock(&blocks).next();
        rayon::broadcast(|_| {
            while let Some((index, (block, share_read))) = next_block() {
                let parsed = block.and_then(|block| {
                    Ok(Parsed { rows: layout.parse(&block)?, text_bytes: block.text.len(), share_read })
                });
                if lock(&assembly).add(index, parsed, &layout.header.file).is_break() {
                    break;
                }
            }
        });
        Ok(assembly.into_inner().unwrap_or_else(PoisonError::into_inner).table?.finish())
    }
}

struct Parsed {
    rows: RawTableBuilder,
    text_bytes: usize,
    /// Of the file, when this block had been read.
    share_read: f64,
}

struct Assembly {
    /// Or the file's first fault, whichever worker is faster.
    table: Result<RawTableBuilder>,
    waiting: BTreeMap<usize, Result<Parsed>>,
    next: usize,
    text_bytes: usize,
}

impl Assembly {
    fn new(layout: &Layout) -> Self {
        Self {
            table: Ok(RawTableBuilder::new(layout.header.clone())),
            waiting: BTreeMap::new(),
            next: 0,
            text_bytes: 0,
        }
    }

    fn add(&mut self, index: usize, parsed: Result<Parsed>, file: &str) -> ControlFlow<()> {
        let is_sound = parsed.is_ok();
        self.waiting.insert(index, parsed);
        while let (Ok(table), Some(parsed)) = (&mut self.table, self.waiting.remove(&self.next)) {
            self.next += 1;
            let appended = parsed.and_then(|parsed| {
                table.append(parsed.rows);
                self.text_bytes += parsed.text_bytes;
                // The features may have to be copied out of the table once.
                require_memory_for(file, self.text_bytes.max(2 * table.bytes()) as f64 / parsed.share_read)
            });
            if let Err(error) = appended {
                self.table = Err(error);
            }
        }
        if is_sound && self.table.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    }
}

fn delimiter(start: &str, dialect: &Dialect) -> Result<u8> {
    const SAMPLE_BYTES: usize = 1 << 15;
    let first_line = start.lines().next().unwrap_or_default();
    match dialect.delimiter.or(dialect.likely_delimiter.filter(|&likely| first_line.contains(likely))) {
        Some(stated) if stated.is_ascii() && !matches!(stated, '"' | '\n' | '\r') => Ok(stated as u8),
        Some(stated) => {
            let message = format!("{stated:?} cannot separate cells");
            Err(DataError::new(&keys::DELIMITER, message, "use one ASCII character, such as \";\" or \"\\t\""))
        }
        None => {
            let end: usize = start.split_inclusive('\n').take(SAMPLE_LINES).map(str::len).sum();
            let sample = &start[..start.floor_char_boundary(end.min(SAMPLE_BYTES))];
            Ok(guess_delimiter(sample, dialect.decimal))
        }
    }
}

fn sniff(sample: &str) -> u8 {
    // The sniffer takes 8 ms to start, longer than many sweeps, so it is asked only if there is a choice.
    if sample.contains(',') && !sample.contains([';', '\t', '|']) {
        return b',';
    }
    csv_nose::Sniffer::new().sniff_bytes(sample.as_bytes()).map_or(b',', |metadata| metadata.dialect.delimiter)
}

/// Where a comma is the decimal mark, commas separate cells only if most rows have others, as in `"1,5","2,5"`.
fn guess_delimiter(sample: &str, decimal: Option<char>) -> u8 {
    let notation = Notation { decimal_comma: true, grouped: true };
    let is_number = |piece: &str| notation.number(trim(piece)).is_some();
    let has_other_commas = |row: &&str| row.split([';', '\t', '|', ' ']).any(|it| it.contains(',') && !is_number(it));
    let rows = || sample.lines().filter(|line| !line.trim().is_empty());
    let may_be_commas = match decimal {
        Some(',') => 2 * rows().filter(has_other_commas).count() > rows().count(),
        Some(_) => true,
        None => rows().any(|row| !row.contains([';', '\t']) || has_other_commas(&row)),
    };
    if may_be_commas {
        return sniff(sample);
    }
    match sniff(&sample.replace(',', ".")) {
        b',' => b';',
        other => other,
    }
}

impl Layout {
    pub fn parse(&self, block: &Block) -> Result<RawTableBuilder> {
        if let Some(table) = parse_regular(self, block) {
            return Ok(table);
        }
        let mut table = RawTableBuilder::new(self.header.clone());
        self.rows(block, |line, record| {
            table.push_line(line);
            record.iter().take(self.header.width()).for_each(|cell| table.push_text(trim(cell)));
        })?;
        Ok(table)
    }

    pub fn trailing_zeros(&self, block: &Block, column: usize) -> Result<Vec<u8>> {
        let mut zeros = Vec::new();
        self.rows(block, |_, record| zeros.push(trailing_zeros(trim(&record[column]), self.header.notation)))?;
        Ok(zeros)
    }

    /// Visits the rows of data, each with at least the header's width.
    pub fn rows(&self, block: &Block, mut visit: impl FnMut(u64, &StringRecord)) -> Result<()> {
        let width = self.header.width();
        block.records(|line, record| {
            let is_kept = self.keeps_blank_rows && record.len() >= width && is_blank(record);
            if line < self.first_data_line || (is_filler(record) && !is_kept) {
                return Ok(true);
            }
            if record.len() < width || (width..record.len()).any(|extra| !trim(&record[extra]).is_empty()) {
                let row = format!("{}, line {line}: the row that starts with {}", self.header.file, quote(&record[0]));
                let message = format!("{row} has {}, not {width}", count(record.len(), "cell"));
                let help = format!(
                    "correct or remove the line, and quote cells that hold {0:?}; \
                     if {0:?} is not the separator, set `data.delimiter`",
                    char::from(block.delimiter)
                );
                return Err(DataError::in_file(message, help));
            }
            visit(line, record);
            Ok(true)
        })
    }
}
