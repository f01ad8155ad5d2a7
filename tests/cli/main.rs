//! The `gradsweep` command, used as its users use it.

mod bad_input;
mod gallery;
mod gate;
mod planning;
mod repeatable;
mod report;
mod training;

mod support;
