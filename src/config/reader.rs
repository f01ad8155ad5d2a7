//! Looks up settings, and notes which were asked for: a setting applies to a run exactly if it is read.

use std::str::FromStr;

use super::keys::{KEYS, Key};
use super::{Assignment, Name, Node, Value};
use crate::error::{Error, Result};

/// The settings that were read, each with its value or default; `None` if it has neither.
#[derive(Clone, Debug, Default)]
pub struct Reading(Vec<(&'static str, Option<usize>, Option<Value>)>);

impl Reading {
    /// `None` if the setting does not apply.
    pub fn get(&self, name: Name) -> Option<Value> {
        let entry = self.0.iter().rev().find(|entry| entry.0 == name.key.name && entry.1 == name.item)?;
        Some(entry.2.clone().unwrap_or_else(|| Value::text("none")))
    }

    /// Those that have a value, in the order of the reference.
    pub fn settings(&self) -> Vec<(Name, Value)> {
        let setting = |key: &'static Key| {
            Some((
                Name { key, item: None },
                self.0.iter().rfind(|entry| entry.0 == key.name && entry.1.is_none())?.2.clone()?,
            ))
        };
        KEYS.iter().filter_map(setting).collect()
    }
}

/// The highest tier.
const AXES: usize = 2;

pub struct Reader<'a> {
    /// Sections, then cases, then axes: later ones override.
    tiers: [&'a [Assignment]; 3],
    pub reading: Reading,
}

impl<'a> Reader<'a> {
    pub fn new(tiers: [&'a [Assignment]; 3]) -> Self {
        Self { tiers, reading: Reading::default() }
    }

    fn find(&self, key: &str, item: Option<usize>) -> Option<(usize, &'a Assignment)> {
        let tiers = self.tiers.into_iter().enumerate().rev();
        let mut all = tiers.flat_map(|(tier, settings)| settings.iter().rev().map(move |setting| (tier, setting)));
        all.find(|(_, setting)| setting.name.key.name == key && setting.name.item == item)
    }

    /// Looks without reading. "none" counts as a value.
    pub fn peek(&self, key: &str) -> Option<&'a Node> {
        self.find(key, None).map(|(_, setting)| &setting.node)
    }

    /// Of settings that stand in for each other, the one from the highest tier; the first on a tie. A section's setting
    /// also beats all from earlier layers. Those that are "none" count as read.
    pub fn strongest(&mut self, keys: &[&'static str]) -> Option<&'static str> {
        let mut rivals = Vec::new();
        for &key in keys {
            match self.find(key, None) {
                Some((_, setting)) if setting.node.value.is_none() => self.note(key, None, None),
                found => rivals.extend(found.map(|(tier, setting)| (key, tier, setting.origin.source.layer))),
            }
        }
        let newest_section = rivals.iter().filter(|(_, tier, _)| *tier == 0).map(|(_, _, layer)| *layer).max();
        let standing = rivals.into_iter().rev().filter(|(_, _, layer)| Some(*layer) >= newest_section);
        standing.max_by_key(|(_, tier, _)| *tier).map(|(key, ..)| key)
    }

    pub fn note(&mut self, key: &'static str, item: Option<usize>, value: Option<Value>) {
        self.reading.0.push((key, item, value));
    }

    pub fn node(&mut self, key: &'static str) -> Option<&'a Node> {
        let node = self.peek(key).filter(|node| !node.value.is_none());
        self.note(key, None, node.map(|node| node.value.clone()));
        node
    }

    pub fn value_or(&mut self, key: &'static str, default: Value) -> Value {
        let value = self.peek(key).map(|node| node.value.clone()).filter(|value| !value.is_none()).unwrap_or(default);
        self.note(key, None, Some(value.clone()));
        value
    }

    pub fn number(&mut self, key: &'static str) -> Option<f64> {
        self.node(key)?.value.as_number()
    }

    pub fn number_or(&mut self, key: &'static str, default: f64) -> f64 {
        self.value_or(key, Value::Number(default)).as_number().unwrap_or(default)
    }

    pub fn flag(&mut self, key: &'static str) -> Option<bool> {
        Some(self.node(key)?.value == Value::Bool(true))
    }

    pub fn flag_or(&mut self, key: &'static str, default: bool) -> bool {
        self.value_or(key, Value::Bool(default)) == Value::Bool(true)
    }

    pub fn text(&mut self, key: &'static str) -> Option<&'a str> {
        self.node(key)?.value.as_text()
    }

    pub fn choice<T: FromStr>(&mut self, key: &'static str) -> Option<T> {
        self.text(key)?.parse().ok()
    }

    pub fn choice_or<T: FromStr + Copy + Into<&'static str>>(&mut self, key: &'static str, default: T) -> T {
        self.value_or(key, Value::text(default.into())).as_text().and_then(|text| text.parse().ok()).unwrap_or(default)
    }

    /// How many items of `key` are set one by one, counting gaps.
    pub fn itemised_len(&self, key: &str) -> usize {
        let items = self.tiers.into_iter().flatten().filter(|setting| setting.name.key.name == key);
        items.filter_map(|setting| setting.name.item).map(|item| item + 1).max().unwrap_or(0)
    }

    /// An item for each of `defaults`: from `key.N`, else from the list or single value of `key`, else the default.
    /// `each` says what has one.
    pub fn items(&mut self, key: &'static str, defaults: Vec<Value>, each: &str) -> Result<Vec<Value>> {
        let whole = self.node(key);
        if let Some(list) = whole.and_then(|node| node.value.as_list()).filter(|list| list.len() != defaults.len()) {
            let message = format!("`{key}` needs {} values here, not {}", defaults.len(), list.len());
            return Err(self.error(key, message, format!("give one for {each}")));
        }
        let is_swept_whole = self.find(key, None).is_some_and(|(tier, _)| tier == AXES);
        let (mut items, mut itemised) = (defaults, None);
        for (index, item) in items.iter_mut().enumerate() {
            let own = self
                .find(key, Some(index))
                .filter(|(tier, _)| *tier == AXES || !is_swept_whole)
                .map(|(_, setting)| &setting.node);
            let node = own.or(whole.map(|node| node.value.as_list().map_or(node, |list| &list[index])));
            if let Some(node) = node.filter(|node| !node.value.is_none()) {
                *item = node.value.clone();
            }
            self.note(key, Some(index), Some(item.clone()));
            itemised = own.or(itemised);
        }
        if let Some(node) = itemised {
            let kept = items.iter().filter(|item| !item.is_none() || key == "train.layer_rates");
            self.note(key, None, Some(Value::List(kept.map(|item| node.with(item.clone())).collect())));
        }
        Ok(items)
    }

    /// An error at the value of `key` or, if that is not set, at the nearest thing that is.
    pub fn error(&self, key: &str, message: impl Into<String>, help: impl Into<String>) -> Error {
        let mut all = self.tiers.into_iter().flatten();
        let section = &key[..key.find('.').unwrap_or(0)];
        let nearest = all
            .clone()
            .rfind(|setting| setting.name.key.name == key)
            .or_else(|| all.find(|setting| setting.name.key.name.starts_with(section)));
        match nearest {
            Some(setting) => setting.node.origin.error(message, help),
            None => Error::invalid(message, help),
        }
    }
}
