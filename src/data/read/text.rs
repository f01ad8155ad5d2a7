//! A file as decoded text, piece by piece, with `\n` for every line end.

use encoding_rs::Decoder;

use super::charset::guess_charset;
use super::input::Input;
use crate::data::error::{DataError, Result};

const PIECE_BYTES: usize = 1 << 18;

pub struct Text {
    pub input: Input,
    /// None while all has been ASCII, which says nothing about the encoding.
    decoder: Option<Decoder>,
    /// Text that is there already, to serve in place of the input's.
    converted: Option<String>,
    after_return: bool,
    pub ended: bool,
    /// It is converted from a workbook.
    pub is_sheet: bool,
}

impl Text {
    pub fn new(input: Input, converted: Option<String>) -> Self {
        Self { input, decoder: None, is_sheet: converted.is_some(), converted, after_return: false, ended: false }
    }

    pub fn next_piece(&mut self) -> Result<String> {
        if let Some(text) = self.converted.take() {
            self.ended = true;
            return Ok(text);
        }
        let bytes = self.input.read(PIECE_BYTES)?;
        self.ended = bytes.len() < PIECE_BYTES;
        let mut text = self.decode(bytes)?;
        if std::mem::replace(&mut self.after_return, text.ends_with('\r')) && text.starts_with('\n') {
            text.remove(0);
        }
        if memchr::memchr(b'\r', text.as_bytes()).is_some() {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Ok(text)
    }

    fn decode(&mut self, bytes: Vec<u8>) -> Result<String> {
        if self.decoder.is_none() && bytes.is_ascii() {
            return String::from_utf8(bytes).map_err(|_| self.not_text());
        }
        let decoder = self.decoder.get_or_insert_with(|| guess_charset(&bytes).new_decoder());
        let mut text = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        let (_, _, malformed) = decoder.decode_to_string(&bytes, &mut text, self.ended);
        if malformed { Err(self.not_text()) } else { Ok(text) }
    }

    pub fn not_text(&self) -> DataError {
        let message = format!("{} is not text in one known encoding, nor xlsx, .npy or IDX", self.input.file);
        DataError::in_file(message, "save it as CSV in UTF-8")
    }
}
