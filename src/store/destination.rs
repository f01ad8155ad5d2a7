//! Writes to a path that the user has named, which may be a link, a pipe, a device or an open descriptor.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::atomic::{Durability, folder_of, replace_file, write_and_close};
use super::manifest::Manifest;
use super::tables::TABLES;
use crate::error::{Error, Result};

/// As on Linux.
const MOST_LINKS: usize = 40;

enum Destination {
    /// A regular file or none yet, and no link.
    File(PathBuf),
    Stream(File),
}

/// A regular file is replaced whole, at the end of any links. Anything else is written through.
pub fn write_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    match follow(path).map_err(Error::io("write", path))? {
        Destination::File(target) if is_table_of_results(&target) => Err(Error::invalid(
            format!("`{}` is a table of a results folder", path.display()),
            "write to a file of another name",
        )),
        Destination::File(target) => replace_file(&target, Durability::OnDisk, contents.as_ref()),
        Destination::Stream(stream) => write_through(stream, contents.as_ref()).map_err(Error::io("write", path)),
    }
}

fn is_table_of_results(path: &Path) -> bool {
    TABLES.iter().any(|table| path.ends_with(table)) && Manifest::read(folder_of(path)).is_ok_and(|it| it.is_some())
}

pub fn append_to_file(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let file = File::options().append(true).create(true).open(path);
    file.and_then(|file| write_through(file, contents.as_ref())).map_err(Error::io("write", path))
}

fn write_through(stream: File, contents: &[u8]) -> io::Result<()> {
    write_and_close(stream, Durability::Accepted, |stream| stream.write_all(contents))
}

/// One link at a time, because the last may lead to no file yet, and any may name a descriptor.
fn follow(path: &Path) -> io::Result<Destination> {
    let mut target = path.to_path_buf();
    for _ in 0..MOST_LINKS {
        #[cfg(unix)]
        if let Some(descriptor) = open_descriptor(&target) {
            return descriptor.map(Destination::Stream);
        }
        match target.read_link() {
            Ok(next) => target = folder_of(&target).join(next),
            Err(_) if path.metadata().is_ok_and(|metadata| !metadata.is_file()) => {
                return File::options().write(true).open(path).map(Destination::Stream);
            }
            Err(_) => return Ok(Destination::File(target)),
        }
    }
    Err(io::Error::other("its links go in a circle"))
}

/// For a path such as `/dev/fd/3`. Opening it anew would give a position of its own, and the two would overwrite each
/// other.
#[cfg(unix)]
#[expect(unsafe_code)]
fn open_descriptor(path: &Path) -> Option<io::Result<File>> {
    let number = path.file_name()?.to_str()?.parse().ok()?;
    let folder = folder_of(path).canonicalize().ok()?;
    let is_own =
        ["/dev/fd", "/proc/self/fd"].iter().any(|own| Path::new(own).canonicalize().is_ok_and(|own| own == folder));
    if !is_own || !path.exists() {
        return None;
    }
    // SAFETY: the descriptor is open, since its path exists, and is borrowed only to be duplicated.
    let descriptor = unsafe { std::os::fd::BorrowedFd::borrow_raw(number) };
    Some(descriptor.try_clone_to_owned().map(File::from))
}
