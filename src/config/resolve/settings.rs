//! The settings that apply to a configuration, with their defaults filled in.

use indexmap::IndexMap;

use crate::setting::{Name, Value};

/// A setting that applies and has no value is "none". A list's items are there beside the list.
#[derive(Clone, Debug, Default)]
pub struct ResolvedSettings(IndexMap<Name, Value, foldhash::fast::RandomState>);

impl ResolvedSettings {
    /// `None` if the setting does not apply.
    pub fn get(&self, name: Name) -> Option<&Value> {
        self.0.get(&name)
    }

    pub fn set(&mut self, name: Name, value: Value) {
        self.0.insert(name, value);
    }

    pub fn remove(&mut self, name: Name) {
        self.0.shift_remove(&name);
    }

    pub fn iter(&self) -> impl Iterator<Item = (Name, &Value)> {
        self.0.iter().map(|(name, value)| (*name, value))
    }

    /// What an experiment of this configuration alone would say.
    pub fn written_out(&self) -> Vec<(Name, Value)> {
        let said = self.iter().filter(|(name, value)| name.item.is_none() && !name.key.is_unset_by(value));
        said.map(|(name, value)| (name, value.clone())).collect()
    }
}
