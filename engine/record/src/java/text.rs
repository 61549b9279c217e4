//! Java's strings: counted in UTF-16 units, and made from any value.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use compact_str::{CompactString, ToCompactString};
use jiff::tz::TimeZone;

use super::{date_text, decimal_text, double_text, float_text, zoned_text};
use crate::Value;

/// Removes characters up to U+0020 from both ends.
pub fn trim(text: &str) -> &str {
    text.trim_matches(|c| c <= ' ')
}

pub fn utf16_length(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.encode_utf16().count() }
}

/// The units from `start` up to `end`, as far as the text has them. Half of a pair becomes `?`, as Java writes it.
pub fn utf16_slice(text: &str, start: usize, end: usize) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.get(start..end.min(text.len())).unwrap_or("").into();
    }
    char::decode_utf16(text.encode_utf16().take(end).skip(start)).map(|unit| unit.unwrap_or('?')).collect()
}

/// Sorts entries into the order in which a `HashMap` with these keys would list them.
pub fn hash_order<K: AsRef<str>, V>(entries: &mut [(K, V)]) {
    let buckets = (entries.len() * 4).div_ceil(3).next_power_of_two().max(16);
    entries.sort_by_cached_key(|(key, _)| {
        let hash = key.as_ref().encode_utf16().fold(0u32, |hash, unit| hash.wrapping_mul(31).wrapping_add(unit.into()));
        (hash ^ (hash >> 16)) as usize % buckets
    });
}

/// As `toString`, with dates shown in `zone`. Bytes, for which Java shows an address, become base64.
pub fn value_text(value: &Value, zone: &TimeZone) -> CompactString {
    let field = |value: &Value| format!("Field[{}:{}]", value.value_type(), value_text(value, zone));
    match value {
        Value::Null(_) => "null".into(),
        Value::Boolean(boolean) => boolean.to_compact_string(),
        Value::Char(character) => character.to_compact_string(),
        Value::Byte(number) => number.to_compact_string(),
        Value::Short(number) => number.to_compact_string(),
        Value::Integer(number) => number.to_compact_string(),
        Value::Long(number) => number.to_compact_string(),
        Value::Float(number) => float_text(*number),
        Value::Double(number) => double_text(*number),
        Value::Decimal(number) => decimal_text(number),
        Value::String(text) => text.clone(),
        Value::ByteArray(bytes) => BASE64_STANDARD.encode(bytes).into(),
        Value::Date(millis) | Value::Time(millis) | Value::DateTime(millis) => date_text(*millis, zone),
        Value::ZonedDateTime(zoned) => zoned_text(zoned),
        Value::FileRef(path) => path.to_string_lossy().into(),
        Value::List(items) => format!("[{}]", items.iter().map(field).collect::<Vec<_>>().join(", ")).into(),
        Value::Map(map) | Value::ListMap(map) => {
            let entries: Vec<_> = map.iter().map(|(key, value)| format!("{key}={}", field(value))).collect();
            format!("{{{}}}", entries.join(", ")).into()
        }
    }
}
