//! Puts a first experiment into a new file.

use std::fs::File;
use std::io::ErrorKind;
use std::path::{Path, PathBuf, absolute};

use crate::error::{Error, Result};
use crate::starter;
use crate::store::{Durability, write_and_close};

/// Writes a short commented experiment to `to`, which must not exist, as `gradsweep init` does.
///
/// It predicts `target`, a column's name or position, from the table `data`. Without `data` it generates its own, and
/// without `target` the error lists the table's columns.
pub fn write_starter(to: impl AsRef<Path>, data: Option<&Path>, target: Option<&str>) -> Result<()> {
    let to = to.as_ref();
    let exists = || Error::invalid(format!("{} exists already", to.display()), "choose another name with --to");
    if to.exists() {
        return Err(exists());
    }
    let mut folder = absolute(to).map_err(Error::io("write", to))?;
    folder.pop();
    std::fs::create_dir_all(&folder).map_err(Error::io("make", &folder))?;
    let text = match data {
        None => starter::EXAMPLE.into(),
        Some(data) => {
            let is_right_as_given = data.is_absolute() || to.parent() == Some(Path::new(""));
            let moved = if is_right_as_given { None } else { seen_from(&folder, data) };
            starter::for_table(data, &moved.as_deref().unwrap_or(data).to_string_lossy(), target)?
        }
    };
    let write = |file| write_and_close(file, Durability::Accepted, |out| out.write_all(text.as_bytes()));
    match File::create_new(to).and_then(write) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => Err(exists()),
        written => written.map_err(Error::io("write", to)),
    }
}

fn seen_from(folder: &Path, file: &Path) -> Option<PathBuf> {
    pathdiff::diff_paths(file.canonicalize().ok()?, folder.canonicalize().ok()?)
}
