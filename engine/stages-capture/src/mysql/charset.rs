//! The log has text in its column's character set, where a query would have it converted.

use std::borrow::Cow;

use encoding_rs::Encoding;

/// None for bytes that are not of that set, and for anything beyond ASCII in a set that is not known here.
pub fn decode<'a>(charset: &str, bytes: &'a [u8]) -> Option<Cow<'a, str>> {
    let label = match charset {
        "" | "utf8mb4" | "utf8mb3" | "utf8" => return str::from_utf8(bytes).ok().map(Cow::from),
        "utf32" => {
            let letter = |unit: &[u8]| char::from_u32(u32::from_be_bytes(unit.try_into().ok()?));
            return bytes.chunks(4).map(letter).collect::<Option<String>>().map(Cow::from);
        }
        // It has letters in place of some of ASCII's punctuation.
        "swe7" => return None,
        "ucs2" | "utf16" => "utf-16be",
        "utf16le" => "utf-16le",
        "latin7" => "iso-8859-13",
        "koi8r" => "koi8-r",
        "koi8u" => "koi8-u",
        "macroman" => "macintosh",
        "tis620" => "tis-620",
        "cp932" => "sjis",
        "ujis" | "eucjpms" => "euc-jp",
        "euckr" => "euc-kr",
        same => same,
    };
    match Encoding::for_label(label.as_bytes()) {
        Some(encoding) => encoding.decode_without_bom_handling_and_without_replacement(bytes),
        None => str::from_utf8(bytes).ok().filter(|text| text.is_ascii()).map(Cow::from),
    }
}
