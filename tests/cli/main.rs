//! The `gradsweep` command, used as its users use it.

mod bad_input;
mod docs;
mod gallery;
mod gate;
mod jobs;
mod planning;
mod repeatable;
mod training;

mod support;
