//! The journal's framing: a mark, a length and a checksum before each record, so that damage stays local.

use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};

const MARK: [u8; 4] = [0xd7, b'G', b'S', 0x1e];
const HEADER_BYTES: usize = 16;

/// Appends a frame whose payload `fill` appends.
pub fn write(bytes: &mut Vec<u8>, fill: impl FnOnce(&mut Vec<u8>)) {
    let start = bytes.len();
    bytes.extend(MARK);
    bytes.extend([0; HEADER_BYTES - MARK.len()]);
    fill(bytes);
    let (header, payload) = bytes[start..].split_at_mut(HEADER_BYTES);
    header[4..12].copy_from_slice(&(payload.len() as u64).to_le_bytes());
    header[12..].copy_from_slice(&crc32fast::hash(payload).to_le_bytes());
}

/// Reads the frame at the reader's position, of which `left` bytes remain. Returns whether it is whole.
pub fn read(reader: &mut impl Read, left: u64, payload: &mut Vec<u8>) -> io::Result<bool> {
    let mut header = [0; HEADER_BYTES];
    if left < HEADER_BYTES as u64 {
        return Ok(false);
    }
    reader.read_exact(&mut header)?;
    let len = u64::from_le_bytes(header[4..12].try_into().expect("eight bytes"));
    if header[..4] != MARK || len > left - HEADER_BYTES as u64 {
        return Ok(false);
    }
    payload.resize(len as usize, 0);
    reader.read_exact(payload)?;
    Ok(header[12..] == crc32fast::hash(payload).to_le_bytes())
}

/// Visits each whole frame among the first `len` bytes, with its offset. Returns the offsets where damage starts,
/// and whether a whole frame follows the last of them.
pub fn scan(file: impl Read + Seek, len: u64, mut visit: impl FnMut(u64, &[u8])) -> io::Result<(Vec<u64>, bool)> {
    let mut reader = BufReader::with_capacity(len.clamp(1, 1 << 18) as usize, file);
    reader.rewind()?;
    let (mut offset, mut payload) = (0, Vec::new());
    let (mut damage, mut is_in_step) = (Vec::new(), true);
    while offset < len {
        if read(&mut reader, len - offset, &mut payload)? {
            visit(offset, &payload);
            (offset, is_in_step) = (offset + (HEADER_BYTES + payload.len()) as u64, true);
            continue;
        }
        if std::mem::take(&mut is_in_step) {
            damage.push(offset);
        }
        let here = reader.stream_position()?;
        reader.seek_relative((offset + 1).wrapping_sub(here) as i64)?;
        offset += (reader.skip_until(MARK[0])? as u64).max(1);
        reader.seek_relative(-1)?;
    }
    Ok((damage, is_in_step))
}

pub fn read_at(mut file: impl Read + Seek, offset: u64, len: u64, payload: &mut Vec<u8>) -> io::Result<bool> {
    file.seek(SeekFrom::Start(offset))?;
    read(&mut file, len - offset, payload)
}
