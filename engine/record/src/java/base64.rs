//! Base64 as Apache Commons Codec writes and reads it.

use base64::alphabet;
use base64::engine::general_purpose::{GeneralPurpose, NO_PAD};
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD, Engine};

/// On one line. The URL-safe form has no padding.
pub fn encode_base64(bytes: &[u8], url_safe: bool) -> String {
    if url_safe { BASE64_URL_SAFE_NO_PAD.encode(bytes) } else { BASE64_STANDARD.encode(bytes) }
}

/// Takes either alphabet, with or without padding and line breaks. If `lenient`, it skips whatever is not base64, and
/// stops at the first padding.
pub fn decode_base64(text: &str, lenient: bool) -> Option<Vec<u8>> {
    const DECODER: GeneralPurpose =
        GeneralPurpose::new(&alphabet::STANDARD, NO_PAD.with_decode_allow_trailing_bits(true));
    let mut digits = text.replace('-', "+").replace('_', "/");
    digits.retain(|c| !c.is_ascii_whitespace());
    if lenient {
        digits.truncate(digits.find('=').unwrap_or(digits.len()));
        digits.retain(|c| c.is_ascii_alphanumeric() || matches!(c, '+' | '/'));
        digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    }
    DECODER.decode(digits.trim_end_matches('=')).ok()
}
