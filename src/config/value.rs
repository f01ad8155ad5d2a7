//! TOML values that remember where they were written.

use std::fmt;
use std::sync::Arc;

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::error::{Origin, Result, SourceText};
use crate::text::rounded;

const LARGEST_EXACT_WHOLE: f64 = (1u64 << 53) as f64;

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Number(f64),
    Text(Arc<str>),
    List(Arc<[Node]>),
    Table(Arc<[Entry]>),
}

#[derive(Clone, Debug)]
pub struct Node {
    pub value: Value,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub struct Entry {
    pub key: String,
    pub key_origin: Origin,
    pub node: Node,
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.value == other.value
    }
}

impl PartialEq for Entry {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key && self.node == other.node
    }
}

impl Value {
    pub fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub fn as_number(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    pub fn as_text(&self) -> Option<&str> {
        if let Self::Text(text) = self { Some(text) } else { None }
    }

    pub fn as_list(&self) -> Option<&[Node]> {
        if let Self::List(nodes) = self { Some(nodes) } else { None }
    }

    pub fn is_none(&self) -> bool {
        self.as_text() == Some("none")
    }

    /// As in a table's cell: TOML, but text is bare.
    pub fn label(&self) -> String {
        self.as_text().map_or_else(|| self.to_string(), String::from)
    }

    /// For a narrow column. The end of a text says most, if it is a path.
    pub fn short(&self) -> String {
        match self {
            Self::Number(number) if number.fract() != 0.0 => rounded(*number),
            Self::Text(text) if text.len() > 40 => format!("...{}", &text[text.ceil_char_boundary(text.len() - 37)..]),
            Self::Text(text) => text.to_string(),
            _ => self.brief(),
        }
    }

    /// A start of the TOML that suits a message.
    pub fn brief(&self) -> String {
        let text = self.to_string();
        if text.len() <= 60 { text } else { format!("{}...", &text[..text.floor_char_boundary(57)]) }
    }
}

/// TOML, on one line.
impl fmt::Display for Value {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Bool(value) => write!(formatter, "{value}"),
            Self::Number(number) if number.is_nan() => formatter.write_str("nan"),
            Self::Number(number) if number.fract() == 0.0 && number.abs() <= LARGEST_EXACT_WHOLE => {
                formatter.write_str(itoa::Buffer::new().format(*number as i64))
            }
            Self::Number(number) => formatter.write_str(zmij::Buffer::new().format(*number)),
            Self::Text(text) => formatter.write_str(&quoted(text)),
            Self::List(nodes) => write!(
                formatter,
                "[{}]",
                nodes.iter().map(|node| node.value.to_string()).collect::<Vec<_>>().join(", ")
            ),
            Self::Table(entries) => {
                let pairs: Vec<_> =
                    entries.iter().map(|entry| format!("{} = {}", key_text(&entry.key), entry.node.value)).collect();
                write!(formatter, "{{ {} }}", pairs.join(", "))
            }
        }
    }
}

fn quoted(text: &str) -> String {
    toml_writer::ToTomlValue::to_toml_value(&toml_writer::TomlStringBuilder::new(text).as_basic())
}

/// One part of a TOML key, quoted if it must be.
pub fn key_text(key: &str) -> String {
    toml_writer::ToTomlKey::to_toml_key(key)
}

impl Node {
    pub fn parse_document(source: &Arc<SourceText>) -> Result<Self> {
        let table = DeTable::parse(&source.text).map_err(|error| {
            let origin = Origin { source: source.clone(), span: error.span().unwrap_or_default() };
            let help = "in TOML, text is in straight quotes (\"relu\", 'C:\\data.csv'), numbers look like 0.5 or 1e-3, \
                        true and false are lower case, and a key or [section] appears once";
            origin.error(format!("this is not valid TOML: {}", error.message()), help)
        })?;
        Self::convert(&Spanned::new(0..0, DeValue::Table(table.into_inner())), source, 0)
    }

    /// The rest of `source` from `start`: a TOML value, or else bare text.
    pub fn parse_loosely(source: &Arc<SourceText>, start: usize) -> Result<Self> {
        let (text, origin) =
            (source.text[start..].trim(), Origin { source: source.clone(), span: start..source.text.len() });
        match DeValue::parse(text) {
            Ok(value) => Self::convert(&value, source, source.text.len() - source.text[start..].trim_start().len()),
            Err(error) if text.is_empty() || text.starts_with(['[', '{', '"']) => Err(origin.error(
                format!("this is not a TOML value: {}", error.message()),
                "text inside a list needs quotes: '[\"sgd\", \"adam\"]'",
            )),
            // TOML wants `0.5` for `.5`, which nobody means as text.
            Err(_) => Ok(Self { value: text.parse().map_or_else(|_| Value::text(text), Value::Number), origin }),
        }
    }

    fn convert(spanned: &Spanned<DeValue>, source: &Arc<SourceText>, offset: usize) -> Result<Self> {
        let locate = |span: std::ops::Range<usize>| Origin {
            source: source.clone(),
            span: span.start + offset..span.end + offset,
        };
        let origin = locate(spanned.span());
        let value = match spanned.get_ref() {
            DeValue::Boolean(value) => Value::Bool(*value),
            DeValue::String(text) => Value::text(text),
            DeValue::Datetime(date) => Value::text(&date.to_string()),
            DeValue::Integer(whole) => match i128::from_str_radix(whole.as_str(), whole.radix()) {
                Ok(whole) if whole as f64 as i128 == whole => Value::Number(whole as f64),
                _ => {
                    return Err(origin.error(
                        "this whole number is too large to hold exactly",
                        "keep it below 2^53, or write it as a float",
                    ));
                }
            },
            // Adding 0 makes -0 the same setting as 0.
            DeValue::Float(float) => Value::Number(float.as_str().parse().unwrap_or(f64::NAN) + 0.0),
            DeValue::Array(items) => {
                Value::List(items.iter().map(|item| Self::convert(item, source, offset)).collect::<Result<_>>()?)
            }
            DeValue::Table(table) => {
                let entries = table.iter().map(|(key, item)| {
                    Ok(Entry {
                        key: key.get_ref().to_string(),
                        key_origin: locate(key.span()),
                        node: Self::convert(item, source, offset)?,
                    })
                });
                Value::Table(entries.collect::<Result<_>>()?)
            }
        };
        Ok(Self { value, origin })
    }

    pub fn with(&self, value: Value) -> Self {
        Self { value, origin: self.origin.clone() }
    }

    /// Text, or else the value as it was typed: the case `1.10` is not the case `1.1`.
    pub fn as_name(&self) -> &str {
        self.value.as_text().unwrap_or_else(|| self.origin.source.text[self.origin.span.clone()].trim())
    }

    /// The items of a list, or else the value itself.
    pub fn items(&self) -> &[Node] {
        self.value.as_list().unwrap_or(std::slice::from_ref(self))
    }

    /// `example` shows what belongs here.
    pub fn entries(&self, example: &str) -> Result<&[Entry]> {
        match &self.value {
            Value::Table(entries) => Ok(entries),
            other => Err(self
                .origin
                .error(format!("expected a table, not {}", other.brief()), format!("write it like {example}"))),
        }
    }
}

/// Joins nested keys with dots, down to values for which `is_leaf` holds, and orders them as they were written.
pub fn flatten(entries: &[Entry], prefix: &str, is_leaf: &dyn Fn(&str) -> bool) -> Vec<Entry> {
    let mut leaves = Vec::new();
    for entry in entries {
        let key = if prefix.is_empty() { entry.key.clone() } else { format!("{prefix}.{}", entry.key) };
        match &entry.node.value {
            Value::Table(inner)
                if inner.iter().all(|entry| !is_leaf(&entry.key)) && (!inner.is_empty() || !key.contains('.')) =>
            {
                leaves.extend(flatten(inner, &key, is_leaf));
            }
            _ => leaves.push(Entry { key, ..entry.clone() }),
        }
    }
    leaves.sort_by_key(|entry| entry.key_origin.span.start);
    leaves
}
