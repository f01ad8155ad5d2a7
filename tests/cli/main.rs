//! The `gradsweep` command, used as its users use it.

mod report;
mod support;
