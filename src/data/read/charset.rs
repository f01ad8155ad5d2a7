//! Bytes to text, in whatever encoding they were saved.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;

/// The detector is slow, and learns little from more bytes than these after the leading ASCII.
const SAMPLE: usize = 1 << 16;

pub fn guess_charset(bytes: &[u8]) -> &'static Encoding {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..bytes.len().min(Encoding::ascii_valid_up_to(bytes) + SAMPLE)], false);
    detector.guess(None, Utf8Detection::Allow)
}

/// Follows and removes a byte-order mark. Malformed bytes become U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    guess_charset(bytes).decode(bytes).0
}
