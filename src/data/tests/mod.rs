mod catalog;
mod columns;
mod formats;
mod generators;
mod in_memory;
mod splits;
