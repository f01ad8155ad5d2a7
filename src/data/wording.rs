//! Pieces of messages.

use std::fmt::Display;

pub use crate::text::count;

/// Text from a file, in backticks, cut short and safe to print on a terminal.
pub fn quote(text: impl Display) -> String {
    const LONGEST: usize = 40;
    let text = text.to_string();
    let shown: String = text.chars().take(LONGEST).map(|c| if c.is_control() { '\u{fffd}' } else { c }).collect();
    format!("`{shown}{}`", if text.chars().nth(LONGEST).is_some() { "..." } else { "" })
}

/// "`a`, `b` and 7 more"
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    const MOST: usize = 8;
    let mut items = items.into_iter();
    let shown = items.by_ref().take(MOST).map(quote).collect::<Vec<_>>().join(", ");
    match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    }
}
