//! Where the command's words go: results to stdout, and all else to stderr.

use std::io::{self, Write};
use std::path::Path;

use comfy_table::{Table, presets};
use gradsweep::text::printable;
use gradsweep::{Error, Result};

/// For `map_err`.
pub fn stdout_error(source: io::Error) -> Error {
    Error::Io { action: "write", path: "the standard output".into(), source }
}

/// For `map_err` on a call that was given stdout, and reads and writes nothing else that can fail so.
pub fn blame_stdout(error: Error) -> Error {
    match error {
        Error::Io { source, .. } => stdout_error(source),
        other => other,
    }
}

/// A line on stdout. Unlike `println`, it does not panic when the pipe is closed.
pub fn print(text: &str) -> Result<()> {
    writeln!(io::stdout().lock(), "{text}").map_err(stdout_error)
}

/// A line on stderr.
pub fn tell(text: &str) {
    let _ = writeln!(io::stderr().lock(), "{text}");
}

/// A path as a shell needs it.
pub fn quoted(path: &Path) -> String {
    let text = path.to_string_lossy();
    shlex::try_quote(&text).map_or_else(|_| text.to_string(), String::from)
}

/// Columns with two spaces between them.
pub fn columns(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let mut table = Table::new();
    table
        .load_style(presets::NOTHING)
        .add_rows(rows.into_iter().map(|row| row.iter().map(|cell| printable(cell)).collect::<Vec<_>>()));
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    table.trim_fmt()
}
