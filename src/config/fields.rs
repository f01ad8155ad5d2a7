//! Reads a small table whose keys are fixed, such as a range or a check.

use super::kind::Kind;
use super::suggest::guess_or_list;
use super::value::Entry;
use super::{Node, Value};
use crate::error::Result;

/// A key, what it takes (anything, if `None`), and its meaning.
pub type Field = (&'static str, Option<Kind>, &'static str);

pub struct Fields<'a>(&'a [Entry]);

impl<'a> Fields<'a> {
    /// `what` names the table in errors.
    pub fn check(entries: &'a [Entry], what: &str, known: &[Field]) -> Result<Self> {
        for entry in entries {
            let Some((key, kind, _)) = known.iter().find(|field| field.0 == entry.key) else {
                let help = guess_or_list(&entry.key, known.iter().map(|field| field.0));
                return Err(entry.key_origin.error(format!("{what} has no key `{}`", entry.key), help));
            };
            if let Some(kind) = kind.filter(|_| !entry.node.value.is_none()) {
                kind.check(&format!("`{key}`"), &entry.node)?;
            }
        }
        Ok(Self(entries))
    }

    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.0.iter().find(|entry| entry.key == key).map(|entry| &entry.node).filter(|node| !node.value.is_none())
    }

    pub fn number(&self, key: &str) -> Option<f64> {
        self.get(key)?.value.as_number()
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        self.get(key).map(|node| &node.value).and_then(Value::as_text)
    }
}
