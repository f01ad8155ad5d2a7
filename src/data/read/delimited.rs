//! CSV and its relatives.

use csv::StringRecord;
use rayon::prelude::*;

use super::blocks::{Block, Blocks};
use super::layout::{Layout, is_filler};
use super::text::Text;
use crate::data::error::{DataError, Result};
use crate::data::settings::Dialect;
use crate::data::spelling::trim;
use crate::data::table::{Table, TableBuilder};
use crate::data::wording::{count, quote};

pub struct Delimited {
    pub layout: Layout,
    pub blocks: Blocks,
    /// The block that the layout was found in, until it is handed out.
    first: Option<Block>,
}

impl Delimited {
    pub fn open(mut text: Text, dialect: &Dialect, notice: Option<String>) -> Result<Self> {
        let start = text.next_piece()?;
        let is_binary = |byte: &u8| *byte < b'\t';
        if start.bytes().take(1000).filter(is_binary).count() * 50 > start.len().min(1000) {
            return Err(text.not_text());
        }
        let file = text.input.file.clone();
        let delimiter = delimiter(&start, dialect)?;
        let mut blocks = Blocks::new(text, start, delimiter);
        let first = blocks.next_block()?;
        let layout = Layout::find(&file, first.as_ref(), dialect, notice)?;
        Ok(Self { layout, blocks, first })
    }

    pub fn next_block(&mut self) -> Result<Option<Block>> {
        self.first.take().map_or_else(|| self.blocks.next_block(), |first| Ok(Some(first)))
    }

    pub fn read_all(&mut self) -> Result<Table> {
        let mut table = TableBuilder::new(self.layout.header.clone());
        let mut text_bytes = 0;
        loop {
            let blocks = std::iter::from_fn(|| self.next_block().transpose());
            let blocks: Vec<Block> = blocks.take(4 * rayon::current_num_threads()).collect::<Result<_>>()?;
            if blocks.is_empty() {
                return Ok(table.finish());
            }
            for parsed in blocks.par_iter().map(|block| self.layout.parse(block)).collect::<Vec<_>>() {
                table.append(parsed?);
            }
            text_bytes += blocks.iter().map(|block| block.text.len()).sum::<usize>();
            // The features are copied out of the table once.
            self.blocks.text.input.require_in_proportion(text_bytes.max(2 * table.bytes()))?;
        }
    }
}

fn delimiter(start: &str, dialect: &Dialect) -> Result<u8> {
    const SAMPLE_LINES: usize = 30;
    const SAMPLE_BYTES: usize = 1 << 15;
    match dialect.delimiter {
        Some(stated) if stated.is_ascii() && !matches!(stated, '"' | '\n' | '\r') => Ok(stated as u8),
        Some(stated) => {
            let message = format!("{stated:?} cannot separate cells");
            Err(DataError::new("data.delimiter", message, "use one ASCII character, such as \";\" or \"\\t\""))
        }
        None => {
            let end: usize = start.split_inclusive('\n').take(SAMPLE_LINES).map(str::len).sum();
            let sample = &start.as_bytes()[..end.min(SAMPLE_BYTES)];
            // The sniffer takes 8 ms to start, longer than many sweeps, so it is asked only if there is a choice.
            if sample.contains(&b',') && memchr::memchr3(b';', b'\t', b'|', sample).is_none() {
                return Ok(b',');
            }
            let sniffed = csv_nose::Sniffer::new().sniff_bytes(sample);
            Ok(sniffed.map_or(b',', |metadata| metadata.dialect.delimiter))
        }
    }
}

impl Layout {
    pub fn parse(&self, block: &Block) -> Result<TableBuilder> {
        let mut table = TableBuilder::new(self.header.clone());
        self.rows(block, |line, record| {
            table.start_line(line);
            for cell in record.iter().take(self.header.width()).map(trim) {
                match self.header.notation.exact_number(cell) {
                    Some(number) => table.push_number(number),
                    None => table.push_word(cell),
                }
            }
        })?;
        Ok(table)
    }

    /// Visits the rows of data, each with at least the header's width.
    pub fn rows(&self, block: &Block, mut visit: impl FnMut(u64, &StringRecord)) -> Result<()> {
        let width = self.header.width();
        block.records(|line, record| {
            if line < self.first_data_line || is_filler(record) {
                return Ok(true);
            }
            if record.len() < width || (width..record.len()).any(|extra| !trim(&record[extra]).is_empty()) {
                let (file, cells) = (&self.header.file, count(record.len(), "cell"));
                let message = format!("{file}, line {line}: the row that starts with {} has {cells}, not {width}", quote(&record[0]));
                let help = format!(
                    "correct or remove the line, and quote cells that hold {0:?}; if {0:?} is not the separator, set `data.delimiter`",
                    char::from(block.delimiter)
                );
                return Err(DataError::in_file(message, help));
            }
            visit(line, record);
            Ok(true)
        })
    }
}
