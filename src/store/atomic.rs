//! Replaces files so that a reader, or a crash, sees the old one or the new one.

use std::io::{self, BufWriter, Write};
use std::path::Path;

use crate::error::{Error, Result};

pub const PARTIAL_SUFFIX: &str = ".partial";

/// Makes the folder if need be. A device or pipe, such as `/dev/stdout`, is written in place.
pub fn replace_file(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let replace = || {
        if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
            return fill(&mut std::fs::File::create(path)?);
        }
        let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        std::fs::create_dir_all(folder)?;
        // `create_new` gives the usual permissions, where a temporary file's would be private.
        let mut partial =
            tempfile::Builder::new().suffix(PARTIAL_SUFFIX).make_in(folder, |path| std::fs::File::create_new(path))?;
        let mut writer = BufWriter::new(partial.as_file_mut());
        fill(&mut writer)?;
        writer.into_inner()?;
        partial.persist(path).map(drop).map_err(|failure| failure.error)
    };
    replace().map_err(Error::io("write", path))
}

/// Leaves an equal file alone: on a network file system, replacing it fails those who are reading it.
pub fn update_file(path: &Path, contents: &str) -> Result<()> {
    if std::fs::read(path).is_ok_and(|old| old == contents.as_bytes()) { Ok(()) } else { write_file(path, contents) }
}

pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    replace_file(path, |writer| writer.write_all(contents.as_ref()))
}
