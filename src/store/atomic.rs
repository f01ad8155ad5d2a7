//! Replaces files so that a reader, or a crash, sees the old one or the new one.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::error::{Error, Result};

pub const PARTIAL_SUFFIX: &str = ".partial";

/// A file that is written and has yet to take its place. It is removed if it is dropped.
pub struct Staged {
    partial: NamedTempFile,
    path: PathBuf,
}

impl Staged {
    /// Makes the folder if need be.
    pub fn write(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<Self> {
        let write = || {
            let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
            std::fs::create_dir_all(folder)?;
            // `create_new` gives the usual permissions, where a temporary file's would be private.
            let mut partial =
                tempfile::Builder::new().suffix(PARTIAL_SUFFIX).make_in(folder, |path| File::create_new(path))?;
            let mut writer = BufWriter::new(partial.as_file_mut());
            fill(&mut writer)?;
            writer.into_inner()?;
            Ok(Self { partial, path: path.into() })
        };
        write().map_err(Error::io("write", path))
    }

    pub fn commit(self) -> Result<()> {
        self.partial.persist(&self.path).map(drop).map_err(|failure| Error::io("write", &self.path)(failure.error))
    }
}

/// A device or pipe, such as `/dev/stdout`, is written in place.
pub fn replace_file(path: &Path, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        return File::create(path).and_then(|mut file| fill(&mut file)).map_err(Error::io("write", path));
    }
    Staged::write(path, fill)?.commit()
}

/// Leaves an equal file alone: on a network file system, replacing it fails those who are reading it.
pub fn update_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    if std::fs::read(path).is_ok_and(|old| old == contents.as_ref()) { Ok(()) } else { write_file(path, contents) }
}

/// A file that is not there, which another shard may have seen to, is no error.
pub fn remove_file(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(Error::io("remove", path)(error)),
        _ => Ok(()),
    }
}

pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    replace_file(path, |writer| writer.write_all(contents.as_ref()))
}
