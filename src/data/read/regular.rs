//! A faster way through blocks in which every line is a full row and no cell needs unquoting.
//! Whatever it accepts, it reads exactly as the general parser does.
//!
//! It stays in place of the libraries, which would nearly double the 0.3 CPU seconds that loading a million rows of 20
//! numbers with six decimals takes. CPU seconds to turn such rows into floats, on Zen 5:
//!
//! | Cells found by | Numbers read by | Six decimals | 17 digits |
//! |---|---|---|---|
//! | `cell_ends` | `short_decimal`, else fast-float2 | 0.12 | 0.43 |
//! | memchr | `short_decimal`, else fast-float2 | 0.16 | 0.42 |
//! | `cell_ends` | fast-float2 | 0.25 | 0.40 |
//! | csv-core | fast-float2 | 0.39 | 0.62 |

use super::blocks::Block;
use super::layout::Layout;
use crate::data::table::RawTableBuilder;
use crate::data::table::spelling::{has_leading_zero, trim};

const POWERS_OF_TEN: [f64; 16] = [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];
/// Times a byte: that byte in every place.
const EACH: u64 = u64::MAX / 255;

pub fn parse_regular(layout: &Layout, block: &Block) -> Option<RawTableBuilder> {
    let width = layout.header.width();
    if width == 1 || block.delimiter == b' ' {
        return None;
    }
    let skipped = layout.first_data_line.saturating_sub(block.first_line);
    let skipped_bytes = block.text.split_inclusive('\n').take(skipped as usize).map(str::len).sum();
    let text = &block.text[skipped_bytes..];
    let bytes = text.as_bytes();
    let mark = if layout.header.notation.decimal_comma { b',' } else { b'.' };
    let mut table = RawTableBuilder::new(layout.header.clone());
    table.reserve(bytes.len() / 2);
    let mut line = block.first_line + skipped;
    let mut start = 0;
    // Of the row so far.
    let (mut cells, mut empty) = (0, 0);
    for (index, chunk) in bytes.chunks(64).enumerate() {
        let mut ends = cell_ends(chunk, block.delimiter);
        while ends != 0 {
            let end = 64 * index + ends.trailing_zeros() as usize;
            ends &= ends - 1;
            if let Some(number) = short_decimal(bytes, start, end, mark) {
                table.push_number(number);
            } else {
                let cell = trim(unquoted(&text[start..end])?);
                empty += usize::from(cell.is_empty());
                table.push_text(cell);
            }
            start = end + 1;
            cells += 1;
            if bytes[end] == b'\n' {
                if cells != width || empty == width {
                    return None;
                }
                table.push_line(line);
                line += 1;
                (cells, empty) = (0, 0);
            }
        }
    }
    Some(table)
}

fn unquoted(cell: &str) -> Option<&str> {
    let Some(opened) = cell.strip_prefix('"') else { return Some(cell) };
    opened.strip_suffix('"').filter(|inner| !inner.contains('"'))
}

/// A bit for each delimiter or line end among at most 64 bytes.
#[inline]
fn cell_ends(chunk: &[u8], delimiter: u8) -> u64 {
    let mut is_end = [0u8; 64];
    for (is_end, &byte) in is_end.iter_mut().zip(chunk) {
        *is_end = u8::from(byte == delimiter) | u8::from(byte == b'\n');
    }
    // The product gathers the lowest bit of each byte in the top byte.
    let bits = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    is_end.as_chunks().0.iter().rfold(0, |ends, eight| ends << 8 | bits(eight))
}

/// A minus sign or none, and then at most 15 digits and marks, read eight at a time with no branch on their number.
/// So few digits are an exact float, and one division by an exact power of ten rounds correctly.
#[inline]
fn short_decimal(text: &[u8], start: usize, end: usize, mark: u8) -> Option<f64> {
    if has_leading_zero(&text[start..]) {
        return None;
    }
    let negative = text[start] == b'-';
    let length = (end - start).wrapping_sub(usize::from(negative));
    let (digits, decimals) = match length {
        1..=8 => match Digits::ending_at(text, end, length, mark)? {
            Digits { decimals: Some(_), .. } if length == 1 => return None,
            Digits { value, decimals } => (value, decimals.unwrap_or(0)),
        },
        9..=15 => {
            let (high, low) =
                (Digits::ending_at(text, end - 8, length - 8, mark)?, Digits::ending_at(text, end, 8, mark)?);
            match (high.decimals, low.decimals) {
                (Some(_), Some(_)) => return None,
                (None, Some(decimals)) => (high.value * 10_000_000 + low.value, decimals),
                (decimals, None) => (high.value * 100_000_000 + low.value, decimals.map_or(0, |decimals| decimals + 8)),
            }
        }
        _ => return None,
    };
    let sign = -i64::from(negative);
    Some(((digits as i64 ^ sign) - sign) as f64 / POWERS_OF_TEN[decimals])
}

struct Digits {
    value: u64,
    /// How many follow the decimal mark, if there is one.
    decimals: Option<usize>,
}

impl Digits {
    /// Of the 1 to 8 bytes before `end`.
    #[inline]
    fn ending_at(text: &[u8], end: usize, length: usize, mark: u8) -> Option<Self> {
        let bytes = u64::from_le_bytes(*text[..end].last_chunk()?);
        // Each digit becomes its value, and what precedes the cell becomes 0.
        let mut digits = (bytes ^ (EACH * u64::from(b'0'))) & (u64::MAX << (64 - 8 * length));
        let others = (digits | ((digits & (EACH * 0x7f)) + EACH * (0x80 - 10))) & (EACH * 0x80);
        let mut decimals = None;
        if others != 0 {
            let at = others.trailing_zeros() - 7;
            if !others.is_power_of_two() || (bytes >> at) as u8 != mark {
                return None;
            }
            let before = (1 << at) - 1;
            digits = (digits & before) << 8 | (digits & !before << 8);
            decimals = Some(7 - at as usize / 8);
        }
        let pairs = (digits.wrapping_mul(10 << 8 | 1) >> 8) & 0x00ff_00ff_00ff_00ff;
        let fours = (pairs.wrapping_mul(100 << 16 | 1) >> 16) & 0x0000_ffff_0000_ffff;
        Some(Self { value: fours.wrapping_mul(10_000 << 32 | 1) >> 32, decimals })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::math::random::{Purpose, Stream};

    #[test]
    fn short_decimals_are_what_the_standard_library_reads() {
        let mut stream = Stream::new(0, Purpose::Generator, 0);
        for _ in 0..300_000 {
            let alphabet: Vec<char> = "000123456789012345678999...-/:é".chars().collect();
            let digits: String = (0..stream.below(17)).map(|_| alphabet[stream.below(alphabet.len())]).collect();
            let cell = format!("{}{digits}", ["", "-"][stream.below(2)]);
            let text = format!("1.345678,{cell}\n");
            let is_padded = matches!(cell.as_bytes(), [b'0', b'0'..=b'9', ..]);
            let is_short = cell.trim_start_matches('-').len() <= 15 && !is_padded;
            let expected = cell.parse::<f64>().ok().filter(|_| is_short).map(|number| (number + 0.0).to_bits());
            assert_eq!(short_decimal(text.as_bytes(), 9, text.len() - 1, b'.').map(f64::to_bits), expected, "{cell}");
        }
    }
}
