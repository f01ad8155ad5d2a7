//! Reads the up to four tables of a file source, side by side.

use std::path::Path;
use std::sync::Arc;

use crate::data::choices::Column;
use crate::data::error::{DataError, Result};
use crate::data::keys;
use crate::data::settings::{Dialect, FileSource};
use crate::data::table::{RawTable, without_totals};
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
    pub fn read(source: &FileSource, read: &ReadTable, notices: &mut Vec<String>) -> Result<Self> {
        let has_name = |columns: &[Column]| columns.iter().any(|column| matches!(column, Column::Name(_)));
        let listed = source.features.as_deref().unwrap_or_default();
        let mentioned = [source.own_targets(), listed, &source.drop, &source.categorical, source.group.as_slice()];
        let dialect = source.dialect.expecting_header(mentioned.into_iter().any(has_name));
        let target_dialect = source.dialect.expecting_header(has_name(&source.target));
        let mut tables = std::thread::scope(|scope| {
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
        if tables.train.header.notation.decimal_comma {
            let paths =
                [(&keys::TARGET_PATH, &source.target_path), (&keys::TEST_TARGET_PATH, &source.test_target_path)];
            for (table, (key, path)) in [&mut tables.targets, &mut tables.test_targets].into_iter().zip(paths) {
                // Alone, a column of `6,87` cannot show that it is not two columns without names.
                if let (Some(table), Some(path)) = (table, path)
                    && table.header.width() == 2
                    && !table.header.has_name(0)
                    && let Ok(whole) = read(key, path, &Dialect { decimal: Some(','), ..target_dialect.clone() })
                    && whole.header.width() == 1
                    && !whole.header.name(0).starts_with(',')
                {
                    *table = whole;
                }
            }
        }
        let others = [&mut tables.targets, &mut tables.test, &mut tables.test_targets];
        for table in std::iter::once(&mut tables.train).chain(others.into_iter().flatten()) {
            notices.extend(table.header.notices.clone());
            *table = without_totals(table.clone(), notices);
        }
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
}
