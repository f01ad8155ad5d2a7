mod catalog;
mod columns;
mod formats;
mod generators;
mod splits;
