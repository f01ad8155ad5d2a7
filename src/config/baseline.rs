//! `[baseline]`, as written.

use std::ops::Bound::{Excluded, Included};
use std::path::PathBuf;

use super::check::Tolerance;
use crate::error::{Origin, Result};
use crate::setting::Kind::{List, Number, Path, Text};
use crate::setting::kind::NOT_NEGATIVE;
use crate::setting::{Checked, Entry, Name, Node, key, table};

table! {
    pub struct BaselineTable {
        /// The committed CSV file
        path: Option<PathBuf> = None => key("path", Path);
        /// The metrics to compare; by default the one that ranks
        metrics: Option<Vec<String>> = None => key("metrics", List(&Text));
        /// An absolute allowance
        tolerance: f64 = 0.0 => key("tolerance", NOT_NEGATIVE);
        /// An allowance as a share of the expected value
        relative_tolerance: f64 = 0.0 => key("relative_tolerance", NOT_NEGATIVE);
        /// A worsening must also be significant at this level across the paired seeds
        confidence: Option<f64> = None => key("confidence", Number(Included(0.5), Excluded(1.0)));
    }
}

#[derive(Clone, Debug)]
pub struct Baseline {
    pub path: PathBuf,
    pub origin: Origin,
    pub metrics: Vec<Node>,
    pub tolerance: Tolerance,
    pub confidence: Option<f64>,
    /// To write it back.
    pub entries: Vec<Entry>,
}

impl Baseline {
    /// `path = "none"` switches a base's baseline off.
    pub fn parse(entries: &[Entry]) -> Result<Option<Self>> {
        let table = Checked::<BaselineTable>::parse(entries, "[baseline]")?;
        let mut entries = entries.to_vec();
        let Some(first) = entries.first() else { return Ok(None) };
        let help = "name the CSV file that `check --update` is to write";
        let no_path = first.key_origin.error("[baseline] has no `path`", help);
        let written = entries.iter_mut().find(|entry| entry.key == BaselineTable::path().name).ok_or(no_path)?;
        let Some(path) = &table.values.path else { return Ok(None) };
        written.node = Name::whole(BaselineTable::path()).accept(&written.node)?;
        let origin = written.node.origin.clone();
        Ok(Some(Self {
            path: origin.source.folder.join(path),
            origin,
            metrics: table.node(BaselineTable::metrics()).map_or_else(Vec::new, |node| node.items().to_vec()),
            tolerance: Tolerance { absolute: table.values.tolerance, relative: table.values.relative_tolerance },
            confidence: table.values.confidence,
            entries,
        }))
    }
}
