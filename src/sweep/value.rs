//! Settings as a caller reads them.

use std::fmt;

use crate::config::render_settings;
use crate::setting::{FilePath, Name, Value};

/// A list whose TOML is longer is abridged.
const LONGEST_LIST: usize = 200;

/// The value of a setting, or the name of a case. `Display` gives it as the tables do.
#[derive(Clone, PartialEq)]
pub struct SettingValue(pub(super) Value);

impl SettingValue {
    /// If it is `true` or `false`.
    pub fn as_bool(&self) -> Option<bool> {
        if let Value::Bool(flag) = self.0 { Some(flag) } else { None }
    }

    /// If it is a number, whole or not.
    pub fn as_number(&self) -> Option<f64> {
        self.0.as_number()
    }

    /// If it is text, or a path as it was written.
    pub fn as_text(&self) -> Option<&str> {
        if let Value::Path(path) = &self.0 { Some(&path.written) } else { self.0.as_text() }
    }

    /// If it is a list, its items.
    pub fn as_list(&self) -> Option<Vec<Self>> {
        Some(self.0.as_list()?.iter().map(|item| Self(item.value.clone())).collect())
    }

    /// For a narrow column: four digits of a fraction, and only a part of a long text or list.
    pub fn short(&self) -> String {
        self.0.short()
    }
}

impl fmt::Display for SettingValue {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.pad(&self.0.label())
    }
}

impl fmt::Debug for SettingValue {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}", self.0)
    }
}

/// All settings that apply to one run, defaults included. `Display` gives an experiment file of that run alone.
#[derive(Clone)]
pub struct Settings(pub(super) Vec<(Name, Value)>);

impl Settings {
    /// Each key, such as `train.epochs`, with its value.
    pub fn iter(&self) -> impl Iterator<Item = (String, SettingValue)> {
        self.0.iter().map(|(name, value)| (name.to_string(), SettingValue(value.clone())))
    }

    /// `None` if there is no such setting, or it does not apply.
    pub fn get(&self, key: &str) -> Option<SettingValue> {
        self.iter().find(|(name, _)| name == key).map(|(_, value)| value)
    }

    /// For people: long lists, such as inline data, become text that shows their start.
    pub fn abridged(mut self) -> Self {
        for (_, value) in &mut self.0 {
            if value.as_list().is_some() && value.to_string().len() > LONGEST_LIST {
                *value = Value::text(&value.brief());
            }
        }
        self
    }
}

impl fmt::Display for Settings {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(render_settings(&self.0, &FilePath::as_absolute).trim_start())
    }
}
