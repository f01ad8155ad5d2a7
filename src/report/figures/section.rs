//! A part of the page.

use crate::report::chart::Figure;

/// Figures under a heading of the page.
pub struct Section {
    pub heading: &'static str,
    pub figures: Vec<Figure>,
    /// What is left out, and why.
    pub notes: Vec<String>,
}

impl Section {
    pub fn new(heading: &'static str) -> Self {
        Self { heading, figures: Vec::new(), notes: Vec::new() }
    }
}
