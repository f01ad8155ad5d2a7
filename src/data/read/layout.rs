//! Finds the table in a file's first records: its width, header, first row and decimal mark.

use std::collections::BTreeMap;
use std::sync::Arc;

use csv::StringRecord;

use super::blocks::Block;
use super::input::{COLUMN_BYTES, require_memory_for};
use crate::data::error::{DataError, Result};
use crate::data::keys;
use crate::data::settings::Dialect;
use crate::data::table::Header;
use crate::data::table::spelling::{Notation, canonical, is_digits, is_grouped, is_quantity, may_be_missing, trim};
use crate::text::{count, quote};

const SAMPLE_ROWS: usize = 100;

#[derive(Clone)]
pub struct Layout {
    pub header: Arc<Header>,
    pub first_data_line: u64,
    /// A row whose cells are all empty is a row of missing cells, and not left out.
    pub keeps_blank_rows: bool,
}

struct Row {
    line: u64,
    cells: Vec<String>,
}

pub fn is_blank(record: &StringRecord) -> bool {
    record.iter().all(|cell| trim(cell).is_empty())
}

/// Blank rows, and the fences around a table that was copied from Markdown.
pub fn is_filler(record: &StringRecord) -> bool {
    is_blank(record) || (record.len() == 1 && record[0].starts_with("```"))
}

fn is_number(cell: &str) -> bool {
    Notation::POINT.number(cell).or_else(|| Notation::COMMA.number(cell)).is_some()
}

fn is_word(cell: &str) -> bool {
    !is_number(cell) && !may_be_missing(cell)
}

impl Row {
    fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.is_empty()).count()
    }

    /// The number of cells without the empty ones at the end.
    fn used(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |last| last + 1)
    }

    fn cell(&self, column: usize) -> &str {
        self.cells.get(column).map_or("", String::as_str)
    }

    fn has_numbers(&self) -> bool {
        self.cells.iter().any(|cell| is_number(cell))
    }
}

impl Layout {
    pub fn find(file: &str, block: Option<&Block>, dialect: &Dialect, notices: Vec<String>) -> Result<Self> {
        let sample = block.map_or(Ok(Vec::new()), |block| first_rows(file, block))?;
        let Some(fields) = commonest_length(&sample) else {
            return Err(DataError::in_file(format!("{file} is empty"), "save the table again"));
        };
        let (titles, rows) = sample.split_at(title_rows(&sample, fields, dialect));
        let named = dialect.header.unwrap_or_else(|| is_header(&rows[0], &rows[1..]));
        let body = &rows[usize::from(named)..];
        let names = named.then(|| column_names(&rows[0], body, fields));
        let width = used_width(body, fields).max(names.as_ref().map_or(0, Vec::len));

        let mut header = Header::new(file.to_owned(), width, names, notation(body, dialect)?);
        header.notices = notices;
        if let Some(title) = titles.first() {
            let (lines, text) = (count(titles.len(), "line"), quote(title.cells.join(" ").trim()));
            header.notices.push(format!("{file}: skipped {lines} above the table, starting with {text}"));
        }
        if !named && dialect.header.is_none() {
            let line = rows[0].line;
            let notice = format!("{file}: line {line} is read as data; if it holds names, set `data.header = true`");
            header.notices.push(notice);
        }
        let above = if named { rows.first() } else { titles.last() };
        let first_data_line = above.map_or(1, |row| row.line + 1);
        Ok(Self { header: Arc::new(header), first_data_line, keeps_blank_rows: false })
    }
}

fn first_rows(file: &str, block: &Block) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    block.records(|line, record| {
        if !is_filler(record) {
            require_memory_for(file, record.len() as f64 * COLUMN_BYTES)?;
            rows.push(Row { line, cells: record.iter().map(|cell| trim(cell).to_owned()).collect() });
        }
        Ok(rows.len() < SAMPLE_ROWS)
    })?;
    Ok(rows)
}

/// Without the columns at the end that are empty in all `rows`.
fn used_width(rows: &[Row], fields: usize) -> usize {
    rows.iter().map(Row::used).max().unwrap_or(0).min(fields)
}

/// Ties go to the longest, since titles are short.
fn commonest_length(rows: &[Row]) -> Option<usize> {
    let mut counts = BTreeMap::<usize, usize>::new();
    rows.iter().for_each(|row| *counts.entry(row.cells.len()).or_default() += 1);
    counts.into_iter().max_by_key(|&(_, count)| count).map(|(length, _)| length)
}

/// How many rows stand above the table. Always fewer than all.
fn title_rows(sample: &[Row], fields: usize, dialect: &Dialect) -> usize {
    let width = used_width(sample, fields);
    let is_full = |row: &Row| row.filled() + usize::from(row.cell(0).is_empty()) >= width;
    let is_remark = |row: &Row| {
        let is_short = row.cells.len() + 1 < width || (row.cells.len() == 1 && width == 2);
        let is_comment = row.cell(0).starts_with('#') && row.cells.len() != fields;
        is_comment || (is_short && is_word(row.cell(0)))
    };
    // Spreadsheets pad titles and group names to the table's width, so only the names below give them away.
    let names = sample.iter().position(|row| is_full(row) && !is_remark(row)).filter(|&index| {
        let (row, below) = (&sample[index], &sample[index + 1..]);
        let only_titles_above = sample[..index].iter().all(|row| row.filled() == 1 || is_remark(row));
        dialect.header != Some(false)
            && is_header(row, below)
            && (only_titles_above || below.iter().any(Row::has_numbers))
    });
    names.unwrap_or_else(|| sample[..sample.len() - 1].iter().take_while(|row| is_remark(row)).count())
}

fn is_header(first: &Row, below: &[Row]) -> bool {
    let columns = 0..first.used();
    let holds_numbers = |&column: &usize| {
        let cells = || below.iter().map(move |row| row.cell(column));
        cells().filter(|cell| is_number(cell)).count() > cells().filter(|cell| is_word(cell)).count()
    };
    let mut above_numbers = columns.clone().filter(holds_numbers).map(|column| first.cell(column)).peekable();
    if above_numbers.peek().is_none() {
        let recurs =
            |column| is_word(first.cell(column)) && below.iter().any(|row| row.cell(column) == first.cell(column));
        return !first.has_numbers() && !columns.clone().any(recurs);
    }
    // pandas names columns 0, 1, 2 and so on.
    let labels = || first.cells[..first.used()].iter().skip_while(|cell| cell.is_empty());
    let counts_up = labels().count() > 3 && labels().enumerate().all(|(index, cell)| *cell == index.to_string());
    counts_up || above_numbers.any(|cell| is_word(cell) && !(is_quantity(cell) && first.has_numbers()))
}

fn column_names(header: &Row, body: &[Row], fields: usize) -> Vec<String> {
    let mut names: Vec<String> = header.cells[..header.used()].iter().map(|name| canonical(name).into()).collect();
    // NumPy writes its header as a comment.
    if let Some(name) = names[0].strip_prefix("# ").filter(|name| !name.contains(' ')) {
        names[0] = name.to_owned();
    }
    // R's `write.table` gives its row labels no cell in the header.
    let mut labels: Vec<&str> = body.iter().map(|row| row.cell(0)).collect();
    labels.sort_unstable();
    labels.dedup();
    if header.cells.len() + 1 == fields
        && labels.len() == body.len()
        && labels.iter().all(|label| !is_number(label) || is_digits(label))
        && body.iter().any(|row| row.used() == fields)
    {
        names.insert(0, String::new());
    }
    names
}

fn notation(body: &[Row], dialect: &Dialect) -> Result<Notation> {
    let only_as = |notation: Notation, mark: char| {
        let proves =
            |cell: &&String| cell.contains(mark) && notation.number(cell).is_some() && !is_grouped(cell, &[mark]);
        body.iter().flat_map(|row| &row.cells).filter(proves).count()
    };
    match dialect.decimal {
        Some(mark @ ('.' | ',')) => Ok(Notation { decimal_comma: mark == ',', grouped: true }),
        Some(mark) => {
            Err(DataError::new(&keys::DECIMAL, format!("{} is no decimal mark", quote(mark)), "use \".\" or \",\""))
        }
        None if only_as(Notation::COMMA, ',') > only_as(Notation::POINT, '.') => Ok(Notation::COMMA),
        None => Ok(Notation::POINT),
    }
}
