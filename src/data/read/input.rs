//! A file's bytes, hashed as they are read and unpacked if they are gzipped.

use std::fs::File;
use std::io::{self, BufReader, Chain, Cursor, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;
use xxhash_rust::xxh3::Xxh3;

use crate::data::error::{DataError, Result, require_memory};
use crate::data::keys;

/// What describes a column, roughly.
pub const COLUMN_BYTES: f64 = 400.0;
const GZIP: &[u8] = b"\x1f\x8b";
/// Enough to tell the formats apart.
const SIGNATURE: u64 = 8;

struct Hashed {
    file: File,
    hasher: Xxh3,
    consumed: u64,
}

impl Read for Hashed {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.file.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        self.consumed += length as u64;
        Ok(length)
    }
}

/// A reader whose first bytes can be looked at.
type Peeked<R> = Chain<Cursor<Vec<u8>>, R>;

fn peek<R: Read>(mut reader: R) -> io::Result<Peeked<R>> {
    let mut start = Vec::new();
    reader.by_ref().take(SIGNATURE).read_to_end(&mut start)?;
    Ok(Cursor::new(start).chain(reader))
}

fn peeked<R>(reader: &Peeked<R>) -> &[u8] {
    reader.get_ref().0.get_ref()
}

enum Compression {
    Plain(Box<Peeked<Hashed>>),
    Gzip(Box<Peeked<MultiGzDecoder<BufReader<Peeked<Hashed>>>>>),
}

pub struct Input {
    /// The path, for messages.
    pub file: String,
    reader: Compression,
    stored_bytes: u64,
}

pub fn unreadable(file: &str, error: &io::Error) -> DataError {
    let (cause, help) = match error.kind() {
        io::ErrorKind::NotFound => {
            ("no such file".into(), "check the path; in an experiment it is relative to that file")
        }
        io::ErrorKind::IsADirectory => ("it is a folder".into(), "name a file"),
        io::ErrorKind::PermissionDenied => ("permission denied".into(), "make the file readable"),
        _ => (error.to_string(), "the file may be damaged or cut short: copy or download it again"),
    };
    DataError::in_file(format!("cannot read {file}: {cause}"), help)
}

pub fn require_memory_for(file: &str, bytes: f64) -> Result<()> {
    require_memory(bytes, &keys::PATH, file, "save a file with fewer rows or columns")
}

impl Input {
    pub fn open(path: &Path) -> Result<Self> {
        let file = path.display().to_string();
        let open = || {
            let handle = File::open(path)?;
            let stored_bytes = handle.metadata()?.len();
            let stored = peek(Hashed { file: handle, hasher: Xxh3::new(), consumed: 0 })?;
            let reader = if peeked(&stored).starts_with(GZIP) {
                Compression::Gzip(Box::new(peek(MultiGzDecoder::new(BufReader::with_capacity(1 << 16, stored)))?))
            } else {
                Compression::Plain(Box::new(stored))
            };
            Ok(Self { file: file.clone(), reader, stored_bytes })
        };
        open().map_err(|error| unreadable(&file, &error))
    }

    /// The first bytes of the unpacked content.
    pub fn signature(&self) -> &[u8] {
        match &self.reader {
            Compression::Plain(reader) => peeked(reader),
            Compression::Gzip(reader) => peeked(reader),
        }
    }

    /// Up to `limit` more bytes, and fewer only at the end.
    pub fn read(&mut self, limit: usize) -> Result<Vec<u8>> {
        let (reader, expected): (&mut dyn Read, _) = match &mut self.reader {
            Compression::Plain(reader) => (reader, self.stored_bytes),
            Compression::Gzip(reader) => (reader, self.stored_bytes * 2),
        };
        let mut bytes = Vec::with_capacity(limit.min(expected as usize));
        reader.take(limit as u64).read_to_end(&mut bytes).map_err(|error| unreadable(&self.file, &error))?;
        Ok(bytes)
    }

    fn hashed(&self) -> &Hashed {
        match &self.reader {
            Compression::Plain(reader) => reader.get_ref().1,
            Compression::Gzip(reader) => reader.get_ref().1.get_ref().get_ref().get_ref().1,
        }
    }

    /// Above 0, and 1 if the file's size is unknown.
    pub fn share_read(&self) -> f64 {
        (self.hashed().consumed.max(1) as f64 / self.stored_bytes as f64).min(1.0)
    }

    /// Of the bytes on disk, once all are read.
    pub fn hash(&self) -> String {
        format!("{:032x}", self.hashed().hasher.digest128())
    }
}
