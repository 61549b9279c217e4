//! A file's bytes as text, however an editor or a shell saved it.

use std::borrow::Cow;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::OpenError;

pub fn decode(file: &[u8]) -> Result<Cow<'_, str>, OpenError> {
    // A pipeline starts with an ASCII character, so a zero byte beside it gives UTF-16 away.
    let (encoding, mark) = Encoding::for_bom(file).unwrap_or(match file {
        [0, _, ..] => (UTF_16BE, 0),
        [_, 0, ..] => (UTF_16LE, 0),
        _ => (UTF_8, 0),
    });
    match encoding.decode_without_bom_handling_and_without_replacement(&file[mark..]) {
        Some(text) if text.trim().is_empty() => Err(OpenError::Empty),
        Some(text) if !text.contains('\0') => Ok(text),
        _ => Err(OpenError::NotText),
    }
}
