//! Turns text into bytes and back as `String.getBytes` and `new String` do.

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use super::Error;

#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Charset(Kind);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Kind {
    /// Each byte up to this one is the character of the same number. The web's tables read both as windows-1252.
    Direct(u8),
    /// Big-endian, after a byte order mark.
    MarkedUtf16,
    Web(&'static Encoding),
}

impl Charset {
    pub fn named(name: &str) -> Result<Charset, Error> {
        Ok(Charset(match name.to_ascii_uppercase().replace(['-', '_'], "").as_str() {
            "USASCII" | "ASCII" => Kind::Direct(0x7f),
            "ISO88591" | "LATIN1" => Kind::Direct(0xff),
            "UTF16" => Kind::MarkedUtf16,
            _ => {
                Kind::Web(Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
                    Error(format!("`{name}` is not a charset. Use a name such as UTF-8 or ISO-8859-1"))
                })?)
            }
        }))
    }

    /// A character that the charset lacks becomes `?`.
    pub fn encode(self, text: &str) -> Vec<u8> {
        let units = text.encode_utf16();
        match self.0 {
            Kind::Direct(last) => {
                text.chars().map(|c| u8::try_from(c).ok().filter(|byte| *byte <= last).unwrap_or(b'?')).collect()
            }
            Kind::MarkedUtf16 if text.is_empty() => Vec::new(),
            Kind::MarkedUtf16 => [0xfeff].into_iter().chain(units).flat_map(u16::to_be_bytes).collect(),
            Kind::Web(encoding) if encoding == UTF_8 => text.into(),
            Kind::Web(encoding) if encoding == UTF_16BE => units.flat_map(u16::to_be_bytes).collect(),
            Kind::Web(encoding) if encoding == UTF_16LE => units.flat_map(u16::to_le_bytes).collect(),
            Kind::Web(encoding) => match encoding.encode(text) {
                (bytes, _, false) => bytes.into(),
                _ => {
                    let known = |c: char| if encoding.encode(c.encode_utf8(&mut [0; 4])).2 { '?' } else { c };
                    encoding.encode(&text.chars().map(known).collect::<String>()).0.into()
                }
            },
        }
    }

    /// Bytes that make no character become U+FFFD.
    pub fn decode(self, bytes: &[u8]) -> String {
        match self.0 {
            Kind::Direct(last) => {
                bytes.iter().map(|&byte| if byte <= last { byte.into() } else { char::REPLACEMENT_CHARACTER }).collect()
            }
            Kind::MarkedUtf16 => UTF_16BE.decode(bytes).0.into(),
            Kind::Web(encoding) => encoding.decode_without_bom_handling(bytes).0.into(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn encodes_and_decodes_as_java_does() {
        for (name, bytes, read_back) in [
            ("utf8", &b"\xc3\xa9\xe2\x82\xac"[..], "é€"),
            ("ISO-8859-1", b"\xe9?", "é?"),
            ("US-ASCII", b"??", "??"),
            ("windows-1251", b"?\x88", "?€"),
            ("UTF-16", b"\xfe\xff\x00\xe9\x20\xac", "é€"),
            ("UTF-16LE", b"\xe9\x00\xac\x20", "é€"),
        ] {
            let charset = Charset::named(name).unwrap();
            assert_eq!(charset.encode("é€"), bytes, "{name}");
            assert_eq!(charset.decode(bytes), read_back, "{name}");
        }
        assert!(Charset::named("klingon").is_err());
    }
}
