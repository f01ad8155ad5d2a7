//! A table's columns, and how to find one.

use std::collections::{HashMap, HashSet};
use std::sync::OnceLock;

use super::spelling::{Notation, loose};
use crate::data::choices::Column;
use crate::data::error::{DataError, Result};
use crate::setting::Key;
use crate::text::{count, list, quote};

#[derive(Debug)]
pub struct Header {
    /// What messages call the table: the path, for a file.
    pub file: String,
    /// Empty where the file gives none.
    names: Vec<String>,
    /// The file has a row of names.
    pub named: bool,
    pub notation: Notation,
    pub notices: Vec<String>,
    by_loose_name: OnceLock<HashMap<String, Vec<usize>>>,
}

fn loose_name(name: &str) -> String {
    loose(name, &[' ', '_', '-', '.'])
}

impl Header {
    pub fn new(file: String, width: usize, names: Option<Vec<String>>, notation: Notation) -> Self {
        let named = names.is_some();
        let mut names = names.unwrap_or_default();
        names.resize(width, String::new());
        Self { file, names, named, notation, notices: Vec::new(), by_loose_name: OnceLock::new() }
    }

    pub fn width(&self) -> usize {
        self.names.len()
    }

    pub fn has_name(&self, column: usize) -> bool {
        !self.names[column].is_empty()
    }

    pub fn name(&self, column: usize) -> String {
        if self.has_name(column) { self.names[column].clone() } else { format!("column {column}") }
    }

    /// "column `mass`", "column 3"
    pub fn mention(&self, column: usize) -> String {
        if self.has_name(column) { format!("column {}", quote(&self.names[column])) } else { self.name(column) }
    }

    /// The row labels that pandas and R write in front of a table.
    pub fn is_index(&self, column: usize) -> bool {
        let name = &self.names[column];
        self.named && ((column == 0 && name.is_empty()) || name.starts_with("Unnamed: 0") || name == "...1")
    }

    /// All columns but the row labels.
    pub fn without_index(&self) -> Vec<usize> {
        (0..self.width()).filter(|&column| !self.is_index(column)).collect()
    }

    pub fn find_all(&self, columns: &[Column], key: &'static Key) -> Result<Vec<usize>> {
        let found = columns.iter().map(|column| self.find(column, key)).collect::<Result<Vec<_>>>()?;
        let mut seen = HashSet::new();
        match found.iter().find(|&&column| !seen.insert(column)) {
            Some(&twice) => {
                Err(DataError::new(key, format!("{} is listed twice", self.mention(twice)), "list it once"))
            }
            None => Ok(found),
        }
    }

    pub fn find(&self, column: &Column, key: &'static Key) -> Result<usize> {
        match column {
            Column::Name(name) => self.find_name(name, key),
            Column::Position(position) => {
                let width = self.width();
                let from_start = if *position < 0 { position + width as i64 } else { *position };
                usize::try_from(from_start).ok().filter(|&column| column < width).ok_or_else(|| {
                    let message = format!("{} has {}, so none is at {position}", self.file, count(width, "column"));
                    DataError::new(key, message, "positions count from 0, and -1 is the last column")
                })
            }
        }
    }

    /// An exact match wins over one in another letter case or with other word separators.
    pub fn find_name(&self, name: &str, key: &'static Key) -> Result<usize> {
        let index = self.by_loose_name.get_or_init(|| {
            let mut index = HashMap::<_, Vec<_>>::new();
            for column in 0..self.width() {
                index.entry(loose_name(&self.name(column))).or_default().push(column);
            }
            index
        });
        let similar = index.get(&loose_name(name)).ok_or_else(|| self.no_such_name(name, key))?;
        let exact: Vec<usize> = similar.iter().copied().filter(|&column| self.names[column] == name).collect();
        let candidates = if exact.is_empty() { similar } else { &exact };
        match candidates.as_slice() {
            [column] => Ok(*column),
            several => {
                let message = format!("{} has {} columns named {}", self.file, several.len(), quote(name));
                Err(DataError::new(key, message, "give each column a name of its own"))
            }
        }
    }

    fn no_such_name(&self, name: &str, key: &'static Key) -> DataError {
        let message = format!("{} has no column {}", self.file, quote(name));
        if !self.named {
            return DataError::new(key, message, "it has no header: give a position from 0, or -1 for the last column");
        }
        let likeness = |other: &&String| strsim::jaro_winkler(&loose_name(other), &loose_name(name));
        let nearest = self.names.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        let help = match nearest.filter(|nearest| likeness(nearest) > 0.85) {
            Some(nearest) => format!("did you mean {}?", quote(nearest)),
            None => format!(
                "its columns are {}; if those are not its names, set `data.delimiter` or `data.header`",
                list(&self.names)
            ),
        };
        DataError::new(key, message, help)
    }
}
