//! Opens a file of any format, and reads it whole or some rows at a time.

use std::path::Path;
use std::sync::Arc;

use super::array::{NPY_SIGNATURE, is_idx, read_idx, read_npy};
use super::delimited::Delimited;
use super::input::{Input, unreadable};
use super::text::Text;
use super::workbook::{XLSX_SIGNATURE, read_sheet};
use crate::data::error::{DataError, Result};
use crate::data::settings::Dialect;
use crate::data::table::spelling::trim;
use crate::data::table::{Header, RawTable};
use crate::sync::join;

const OLD_EXCEL_SIGNATURE: &[u8] = b"\xd0\xcf\x11\xe0";

enum Content {
    Array { table: Option<RawTable>, hash: String },
    Delimited(Box<Delimited>),
}

pub struct TableFile {
    pub header: Arc<Header>,
    content: Content,
}

impl TableFile {
    pub fn open(path: &Path, dialect: &Dialect) -> Result<Self> {
        let mut input = Input::open(path)?;
        let signature = input.signature().to_vec();
        if signature.starts_with(XLSX_SIGNATURE) {
            let sheet = read_sheet(&mut input, dialect)?;
            let dialect = Dialect { delimiter: Some('\t'), ..dialect.clone() };
            return Self::of_text(Text::new(input, Some(sheet.text)), &dialect, sheet.notices);
        }
        if signature.starts_with(OLD_EXCEL_SIGNATURE) {
            let message = format!("{} is an .xls workbook, or one with a password", input.file);
            return Err(DataError::in_file(message, "save it as .xlsx without a password, or as CSV"));
        }
        let table = if signature.starts_with(NPY_SIGNATURE) {
            read_npy(&mut input)?
        } else if is_idx(&signature) {
            read_idx(&mut input)?
        } else {
            let notice = dialect.sheet.as_ref().map(|_| format!("{} is no workbook, so it has no sheets", input.file));
            return Self::of_text(Text::new(input, None), dialect, Vec::from_iter(notice));
        };
        Ok(Self { header: table.header.clone(), content: Content::Array { table: Some(table), hash: input.hash() } })
    }

    fn of_text(text: Text, dialect: &Dialect, notices: Vec<String>) -> Result<Self> {
        let delimited = Delimited::open(text, dialect, notices)?;
        Ok(Self { header: delimited.layout.header.clone(), content: Content::Delimited(Box::new(delimited)) })
    }

    /// Before any rows are taken.
    pub fn require_clear_decimal(&self, columns: &[usize]) -> Result<()> {
        match &self.content {
            Content::Array { .. } => Ok(()),
            Content::Delimited(delimited) => delimited.require_clear_decimal(columns),
        }
    }

    /// Some more rows, blank ones included, and for each of them the text of the `verbatim` columns.
    pub fn next_rows(&mut self, verbatim: &[usize]) -> Result<Option<(RawTable, Vec<String>)>> {
        let mut texts = Vec::new();
        let table = match &mut self.content {
            Content::Array { table, .. } => {
                let Some(table) = table.take() else { return Ok(None) };
                (0..table.rows()).for_each(|row| texts.extend(verbatim.iter().map(|&column| table.text(row, column))));
                table
            }
            Content::Delimited(delimited) => {
                let Some(block) = delimited.next_block_with_blank_rows()? else { return Ok(None) };
                if !verbatim.is_empty() {
                    delimited.layout.rows(&block, |_, record| {
                        texts.extend(verbatim.iter().map(|&column| trim(&record[column]).to_owned()));
                    })?;
                }
                let layout = delimited.layout.clone();
                layout.parse(&block)?.finish().with_trailing_zeros(move |column| layout.trailing_zeros(&block, column))
            }
        };
        Ok(Some((table, texts)))
    }
}

/// A whole file, with at least one row, and its hash.
pub fn read_table(path: &Path, dialect: &Dialect) -> Result<(RawTable, String)> {
    let file = path.display().to_string();
    let metadata = path.metadata().map_err(|error| unreadable(&file, &error))?;
    if !metadata.is_file() {
        let kind = if metadata.is_dir() { "a folder" } else { "a device or a pipe" };
        return Err(DataError::in_file(format!("{file} is {kind}"), "name a file"));
    }
    let (table, hash) = on_own_threads(&file, metadata.len(), || match TableFile::open(path, dialect)?.content {
        Content::Array { table, hash } => Ok((table, hash)),
        Content::Delimited(mut delimited) => {
            let table = delimited.read_all()?;
            let hash = delimited.blocks.text.input.hash();
            let (path, dialect, expected) = (path.to_owned(), dialect.clone(), hash.clone());
            let zeros = move |column| read_trailing_zeros(&path, &dialect, &expected, column);
            Ok((Some(table.with_trailing_zeros(zeros)), hash))
        }
    })?;
    match table {
        Some(table) if table.rows() > 0 => Ok((table, hash)),
        _ => Err(DataError::in_file(format!("{file} has a header and no rows"), "save the table with its rows")),
    }
}

/// Reads the text file with this `hash` again.
fn read_trailing_zeros(path: &Path, dialect: &Dialect, hash: &str, column: usize) -> Result<Vec<u8>> {
    if let Content::Delimited(mut delimited) = TableFile::open(path, dialect)?.content
        && column < delimited.layout.header.width()
    {
        let mut zeros = Vec::new();
        while let Some(block) = delimited.next_block()? {
            zeros.extend(delimited.layout.trailing_zeros(&block, column)?);
        }
        if delimited.blocks.text.input.hash() == hash {
            return Ok(zeros);
        }
    }
    Err(DataError::in_file(format!("{} changed while it was read", path.display()), "try again"))
}

/// A rayon worker that waits takes up other work, which could ask for this very file and wait for it forever.
/// So the caller waits for a plain thread, and that thread has a pool of its own.
fn on_own_threads<T: Send>(file: &str, file_bytes: u64, work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    const BYTES_PER_THREAD: u64 = 1 << 20;
    let threads = match (file_bytes / BYTES_PER_THREAD) as usize {
        0 | 1 => 1,
        useful => useful.min(rayon::current_num_threads()).min(16),
    };
    let in_pool = || {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        pool.map_err(|error| DataError::in_file(format!("cannot read {file}: {error}"), "allow more threads"))?
            .install(work)
    };
    std::thread::scope(|scope| join(scope.spawn(in_pool)))
}
