//! Replaces files so that a reader, or a crash, sees the old one or the new one.

use std::fs::File;
use std::io::{self, BufWriter, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use crate::error::{Error, Result};

pub const PARTIAL_SUFFIX: &str = ".partial";
const READ_ATTEMPTS: usize = 10;

/// How far a file's bytes get before it counts as written.
#[derive(Clone, Copy, PartialEq)]
pub enum Durability {
    /// The file system has accepted them. That is enough for what the next command would write again.
    Accepted,
    /// They outlast a power cut.
    OnDisk,
}

/// A file that is written and has yet to take its place. It is removed if it is dropped.
pub struct Staged {
    partial: TempPath,
    path: PathBuf,
}

impl Staged {
    /// Makes the folder if need be.
    pub fn write(
        path: &Path,
        durability: Durability,
        fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<Self> {
        let write = || {
            std::fs::create_dir_all(folder_of(path))?;
            // `create_new` gives the usual permissions, where a temporary file's would be private.
            let (file, partial) = tempfile::Builder::new()
                .suffix(PARTIAL_SUFFIX)
                .make_in(folder_of(path), |path| File::create_new(path))?
                .into_parts();
            write_and_close(file, durability, fill)?;
            Ok(Self { partial, path: path.into() })
        };
        write().map_err(Error::io("write", path))
    }

    /// Leaves an equal file alone: on a network file system, replacing it disturbs those who are reading it.
    /// Waits for the disk only where there is an old file to lose.
    pub fn if_changed(path: &Path, durability: Durability, contents: impl AsRef<[u8]>) -> Result<Option<Self>> {
        let durability = match read_shared(path) {
            Ok(old) if old == contents.as_ref() => return Ok(None),
            Ok(_) => durability,
            Err(_) => Durability::Accepted,
        };
        Self::write(path, durability, |file| file.write_all(contents.as_ref())).map(Some)
    }

    pub fn commit(self) -> Result<()> {
        self.partial.persist(&self.path).map_err(|failure| Error::io("write", &self.path)(failure.error))
    }
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."))
}

/// Dropping a file ignores the result of `close`, which is where NFS reports a full quota.
pub fn write_and_close(
    mut file: File,
    durability: Durability,
    fill: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let mut writer = BufWriter::new(&mut file);
    fill(&mut writer)?;
    writer.into_inner()?;
    if durability == Durability::OnDisk {
        sync(&file)?;
    }
    #[cfg(unix)]
    nix::unistd::close(file)?;
    Ok(())
}

/// A file system that cannot sync is no error.
pub fn sync(file: &File) -> io::Result<()> {
    match file.sync_data() {
        Err(error) if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::InvalidInput) => Ok(()),
        synced => synced,
    }
}

pub fn replace_file(path: &Path, durability: Durability, contents: &[u8]) -> Result<()> {
    Staged::write(path, durability, |file| file.write_all(contents))?.commit()
}

pub fn update_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    Staged::if_changed(path, Durability::OnDisk, contents)?.map_or(Ok(()), Staged::commit)
}

/// For a file that a shard on another machine may replace meanwhile, which NFS reports as a stale handle.
pub fn read_shared(path: &Path) -> io::Result<Vec<u8>> {
    for _ in 1..READ_ATTEMPTS {
        match std::fs::read(path) {
            Err(error) if error.kind() == ErrorKind::StaleNetworkFileHandle => {}
            read => return read,
        }
    }
    std::fs::read(path)
}

/// A file that is not there, which another shard may have seen to, is no error.
pub fn remove_file(path: &Path) -> Result<()> {
    match std::fs::remove_file(path) {
        Err(error) if !is_gone(&error) => Err(Error::io("remove", path)(error)),
        _ => Ok(()),
    }
}

/// Whether the file was removed or replaced, here or on another machine.
pub fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::StaleNetworkFileHandle)
}
