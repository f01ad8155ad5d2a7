//! Reads the up to four tables of a file source, side by side.

use std::path::Path;
use std::sync::Arc;

use crate::data::error::{DataError, Result};
use crate::data::keys;
use crate::data::settings::{Column, Dialect, FileSource};
use crate::data::table::RawTable;
use crate::setting::Key;
use crate::sync::join;

/// Gives the table at a path, and blames its faults on the setting with that key.
pub type ReadTable<'a> = dyn Fn(&'static Key, &Path, &Dialect) -> Result<Arc<RawTable>> + Sync + 'a;

pub struct Tables {
    pub train: Arc<RawTable>,
    pub targets: Option<Arc<RawTable>>,
    pub test: Option<Arc<RawTable>>,
    pub test_targets: Option<Arc<RawTable>>,
}

impl Tables {
    pub fn read(source: &FileSource, read: &ReadTable) -> Result<Self> {
        let has_name = |columns: &[Column]| columns.iter().any(|column| matches!(column, Column::Name(_)));
        let listed = source.features.as_deref().unwrap_or_default();
        let mentioned = [source.own_targets(), listed, &source.drop, &source.categorical, source.group.as_slice()];
        let dialect = source.dialect.expecting_header(mentioned.into_iter().any(has_name));
        let target_dialect = source.dialect.expecting_header(has_name(&source.target));
        let tables = std::thread::scope(|scope| {
            let start = |key, path: Option<_>, dialect| path.map(|path| scope.spawn(move || read(key, path, dialect)));
            let targets = start(&keys::TARGET_PATH, source.target_path.as_deref(), &target_dialect);
            let test = start(&keys::TEST_PATH, source.test_path.as_deref(), &dialect);
            let test_targets = start(&keys::TEST_TARGET_PATH, source.test_target_path.as_deref(), &target_dialect);
            Ok(Self {
                train: read(&keys::PATH, &source.path, &dialect)?,
                targets: targets.map(join).transpose()?,
                test: test.map(join).transpose()?,
                test_targets: test_targets.map(join).transpose()?,
            })
        })?;
        match (&tables.targets, &tables.test, &tables.test_targets) {
            (_, None, Some(_)) => Err(DataError::new(
                &keys::TEST_TARGET_PATH,
                "there are test targets and no test rows",
                "set `data.test_path`",
            )),
            (Some(_), Some(_), None) => {
                Err(DataError::new(&keys::TEST_PATH, "the test rows have no targets", "set `data.test_target_path`"))
            }
            _ => Ok(tables),
        }
    }

    /// The table with the training rows' targets, and the setting that names it.
    pub fn of_targets(&self) -> (&RawTable, &'static Key) {
        self.targets.as_deref().map_or((&self.train, &keys::PATH), |table| (table, &keys::TARGET_PATH))
    }

    pub fn notices(&self) -> Vec<String> {
        let tables = [Some(&self.train), self.targets.as_ref(), self.test.as_ref(), self.test_targets.as_ref()];
        tables.into_iter().flatten().flat_map(|table| table.header.notices.clone()).collect()
    }
}
