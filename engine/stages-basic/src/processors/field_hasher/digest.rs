//! The bytes that stand for a value, and their hash.

use jiff::tz::TimeZone;
use millrace_record::{CompactString, Value, java};
use millrace_stage::Choice;
use millrace_stage::streamsets::Translation;
use sha2::Digest;

#[derive(Clone, Copy, Choice)]
pub enum Algorithm {
    #[choice(value = "sha256", label = "SHA-256")]
    Sha256,
    #[choice(value = "sha512", label = "SHA-512")]
    Sha512,
    #[choice(value = "sha1", label = "SHA-1")]
    Sha1,
    #[choice(value = "md5", label = "MD5")]
    Md5,
    #[choice(value = "murmur3_128", label = "MurmurHash3, 128 bits")]
    Murmur3,
}

impl Algorithm {
    pub fn translate(from: &mut Translation, ours: &str) {
        if from.same_choice(ours, "hashType", "MD5") == "SHA2" {
            from.set(ours, "sha256");
        }
    }

    /// In lower-case hexadecimal.
    pub fn hash(self, bytes: &[u8]) -> CompactString {
        match self {
            Self::Sha256 => hexadecimal(&sha2::Sha256::digest(bytes)),
            Self::Sha512 => hexadecimal(&sha2::Sha512::digest(bytes)),
            Self::Sha1 => hexadecimal(&sha1::Sha1::digest(bytes)),
            Self::Md5 => hexadecimal(&md5::Md5::digest(bytes)),
            Self::Murmur3 => hexadecimal(&murmur3::murmur3_x64_128_of_slice(bytes, 0).to_le_bytes()),
        }
    }
}

fn hexadecimal(bytes: &[u8]) -> CompactString {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    let mut text = CompactString::with_capacity(bytes.len() * 2);
    text.extend(bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]));
    text
}

/// Bytes stay as they are, and a date is its milliseconds since 1970, so that no time zone changes the hash.
pub fn write_as_text(value: &Value, bytes: &mut Vec<u8>) {
    match (value, value.as_millis()) {
        (Value::ByteArray(own), _) => bytes.extend(own),
        (Value::String(text), _) => bytes.extend(text.as_bytes()),
        (_, Some(millis)) => bytes.extend(millis.to_string().as_bytes()),
        _ => bytes.extend(java::value_text(value, &TimeZone::UTC).as_bytes()),
    }
}

/// What Data Collector hashes: a primitive's little-endian bytes, and nothing at all for a ZONED_DATETIME.
pub fn write_as_java(value: &Value, bytes: &mut Vec<u8>) {
    match *value {
        Value::Boolean(flag) => bytes.push(flag.into()),
        Value::Char(letter) => bytes.extend(letter.encode_utf16(&mut [0; 2])[0].to_le_bytes()),
        Value::Byte(number) => bytes.extend(number.to_le_bytes()),
        Value::Short(number) => bytes.extend(number.to_le_bytes()),
        Value::Integer(number) => bytes.extend(number.to_le_bytes()),
        Value::Long(number) | Value::Date(number) | Value::Time(number) | Value::DateTime(number) => {
            bytes.extend(number.to_le_bytes());
        }
        Value::Float(number) => bytes.extend(number.to_le_bytes()),
        Value::Double(number) => bytes.extend(number.to_le_bytes()),
        Value::ZonedDateTime(_) => {}
        _ => write_as_text(value, bytes),
    }
}
