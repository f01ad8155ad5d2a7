//! A table that a program hands over, in place of a file.

use std::collections::HashSet;
use std::fmt;
use std::sync::Arc;

use ndarray::ArrayView2;

use super::header::Header;
use super::raw::{RawTable, RawTableBuilder};
use super::spelling::{Notation, canonical, trailing_zeros, trim};
use crate::data::error::{Result, require_memory};
use crate::data::keys;
use crate::error::Error;
use crate::text::{count, quote};

/// What messages call it.
const SUBJECT: &str = "the table";

/// Named columns of data in memory, to train on or to predict for.
///
/// A table is understood exactly as the same cells in a CSV file are, takes a file's defaults, and gives the same run
/// ids and numbers. So text such as `"1.5"` is a number, `"yes"` is true and `"N/A"` is missing. Numbers in text have
/// a decimal point, and the settings for reading a file (`delimiter`, `decimal`, `header`, `sheet`) have no effect.
///
/// It takes 8 bytes a cell, and each different text once. Clones share that memory. Messages count its rows from 0.
///
/// ```
/// use gradsweep::Table;
///
/// let table = Table::builder()
///     .numbers("mass", [3750.0, f64::NAN, 5200.0])
///     .booleans("ringed", [Some(true), Some(false), None])
///     .text("species", ["Adelie", "Adelie", "Gentoo"])
///     .build()?;
/// assert_eq!((table.row_count(), table.column_count()), (3, 3));
/// # Ok::<(), gradsweep::Error>(())
/// ```
#[derive(Clone)]
pub struct Table(pub(in crate::data) Arc<RawTable>);

impl Table {
    /// Starts a table whose columns are given one by one.
    pub fn builder<'a>() -> TableBuilder<'a> {
        TableBuilder { names: Vec::new(), columns: Vec::new() }
    }

    /// Copies a matrix of `[row, column]`, in any memory order. Otherwise as [`Table::from_row_major`].
    pub fn from_array(matrix: ArrayView2<f64>, names: Option<&[&str]>) -> Result<Self, Error> {
        require_room(matrix.nrows(), matrix.ncols())?;
        let mut numbers = Vec::with_capacity(matrix.len());
        numbers.extend(matrix);
        Self::from_row_major(numbers, matrix.ncols(), names)
    }

    /// Takes over rows of `width` numbers, one after the other, without copying them. NaN is a missing cell.
    /// Without `names`, columns go by their position, as in a file with no header.
    ///
    /// ```
    /// let table = gradsweep::Table::from_row_major(vec![1.0, 2.0, 3.0, 4.0, 5.0, 6.0], 2, Some(&["x", "y"]))?;
    /// assert_eq!(table.row_count(), 3);
    /// # Ok::<(), gradsweep::Error>(())
    /// ```
    ///
    /// # Errors
    /// If the last row is incomplete, or the names are not one for each column, and as [`TableBuilder::build`].
    pub fn from_row_major(numbers: Vec<f64>, width: usize, names: Option<&[&str]>) -> Result<Self, Error> {
        check_size(numbers.len(), width)?;
        if !numbers.len().is_multiple_of(width) {
            let message = format!("{} cannot fill rows of {width}", count(numbers.len(), "number"));
            return Err(Error::invalid(message, "give whole rows, with NaN for a missing cell"));
        }
        let table = RawTable::of_numbers(new_header(width, names)?, numbers);
        (0..width).try_for_each(|column| check_finite(&table, column))?;
        Ok(Self(Arc::new(table)))
    }

    /// At least 1.
    pub fn row_count(&self) -> usize {
        self.0.rows()
    }

    /// At least 1.
    pub fn column_count(&self) -> usize {
        self.0.header.width()
    }
}

impl fmt::Debug for Table {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.debug_struct("Table").field("rows", &self.row_count()).field("columns", &self.column_count()).finish()
    }
}

/// The columns of a [`Table`], in order. In each, `None` is a missing cell.
///
/// The cells are not read until [`build`](Self::build), which copies each once, straight to its place.
#[must_use]
pub struct TableBuilder<'a> {
    names: Vec<String>,
    columns: Vec<GivenColumn<'a>>,
}

type GivenCells<'a, T> = Box<dyn ExactSizeIterator<Item = Option<T>> + 'a>;

enum GivenColumn<'a> {
    Numbers(GivenCells<'a, f64>),
    Text(GivenCells<'a, &'a str>),
}

impl GivenColumn<'_> {
    fn len(&self) -> usize {
        match self {
            Self::Numbers(cells) => cells.len(),
            Self::Text(cells) => cells.len(),
        }
    }
}

impl<'a> TableBuilder<'a> {
    /// Adds a column of `f64` or `Option<f64>`. NaN is missing too.
    pub fn numbers<C>(self, name: &str, cells: C) -> Self
    where
        C: IntoIterator<Item: Into<Option<f64>>, IntoIter: ExactSizeIterator + 'a>,
    {
        self.with(name, GivenColumn::Numbers(Box::new(cells.into_iter().map(|cell| cell.into()))))
    }

    /// Adds a column of `&str` or `Option<&str>`.
    pub fn text<C>(self, name: &str, cells: C) -> Self
    where
        C: IntoIterator<Item: Into<Option<&'a str>>, IntoIter: ExactSizeIterator + 'a>,
    {
        self.with(name, GivenColumn::Text(Box::new(cells.into_iter().map(|cell| cell.into()))))
    }

    /// Adds a column of `bool` or `Option<bool>`. As classes they are named `false` and `true`.
    pub fn booleans<C>(self, name: &str, cells: C) -> Self
    where
        C: IntoIterator<Item: Into<Option<bool>>, IntoIter: ExactSizeIterator + 'a>,
    {
        let word = |truth: bool| if truth { "true" } else { "false" };
        self.with(name, GivenColumn::Text(Box::new(cells.into_iter().map(move |cell| cell.into().map(word)))))
    }

    fn with(mut self, name: &str, column: GivenColumn<'a>) -> Self {
        self.names.push(name.to_owned());
        self.columns.push(column);
        self
    }

    /// Reads the columns.
    ///
    /// # Errors
    /// If there is no column or no row, the columns differ in length, a name is repeated, a number is infinite or
    /// larger in size than 1e290, or the cells would not fit in memory.
    pub fn build(self) -> Result<Table, Error> {
        let Self { names, mut columns } = self;
        let names: Vec<&str> = names.iter().map(String::as_str).collect();
        let rows = columns.first().map_or(0, GivenColumn::len);
        if let Some(other) = columns.iter().position(|column| column.len() != rows) {
            let (first, name, length) = (quote(names[0]), quote(names[other]), columns[other].len());
            let message = format!("column {first} has {}, and column {name} has {length}", count(rows, "row"));
            return Err(Error::invalid(message, "give every column a cell for each row, even a missing one"));
        }
        check_size(rows, columns.len())?;
        require_room(rows, columns.len())?;

        let mut table = RawTableBuilder::new(new_header(columns.len(), Some(&names))?);
        table.reserve(rows * columns.len());
        let mut zeros = vec![Vec::new(); columns.len()];
        for row in 0..rows {
            for (column, zeros) in columns.iter_mut().zip(&mut zeros) {
                match column {
                    GivenColumn::Numbers(cells) => table.push_any_number(cells.next().flatten().unwrap_or(f64::NAN)),
                    GivenColumn::Text(cells) => {
                        let text = trim(cells.next().flatten().unwrap_or(""));
                        table.push_text(text);
                        if let count @ 1.. = trailing_zeros(text, Notation::POINT) {
                            zeros.resize(rows, 0);
                            zeros[row] = count;
                        }
                    }
                }
            }
        }
        let table = table.finish().with_trailing_zeros(move |column| Ok(zeros[column].clone()));
        for (position, column) in columns.iter().enumerate() {
            if let GivenColumn::Numbers(_) = column {
                check_finite(&table, position)?;
            }
        }
        Ok(Table(Arc::new(table)))
    }
}

fn check_size(length: usize, width: usize) -> Result<(), Error> {
    if width == 0 {
        return Err(Error::invalid(format!("{SUBJECT} has no columns"), "give it at least one"));
    }
    if length == 0 {
        return Err(Error::invalid(format!("{SUBJECT} has no rows"), "give it at least one"));
    }
    Ok(())
}

fn require_room(rows: usize, width: usize) -> Result<()> {
    require_memory(8.0 * rows as f64 * width as f64, &keys::PATH, SUBJECT, "use fewer rows or columns")
}

fn new_header(width: usize, names: Option<&[&str]>) -> Result<Arc<Header>, Error> {
    let names: Option<Vec<String>> = names.map(|names| names.iter().map(|name| canonical(trim(name)).into()).collect());
    if let Some(names) = &names {
        if names.len() != width {
            let message = format!("{SUBJECT} has {} and {}", count(width, "column"), count(names.len(), "name"));
            return Err(Error::invalid(message, "give one name for each column"));
        }
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !name.is_empty() && !seen.insert(*name)) {
            let message = format!("{SUBJECT} has several columns named {}", quote(name));
            return Err(Error::invalid(message, "give each column a name of its own"));
        }
    }
    Ok(Arc::new(Header::new(SUBJECT.to_owned(), width, names, Notation::POINT)))
}

/// In a column that was given as numbers, those out of range are the only words.
fn check_finite(table: &RawTable, column: usize) -> Result<(), Error> {
    match table.real_words(column).next() {
        None => Ok(()),
        Some((word, seen)) => {
            let message = format!("{}: {} is infinite or too large", table.place(seen.first_row, column), quote(word));
            Err(Error::invalid(message, "correct the cell, or make it NaN to mark it as missing"))
        }
    }
}
