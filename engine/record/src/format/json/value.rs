//! One JSON value as a [`Value`], with no tree in between.
//!
//! A whole number is an INTEGER, a LONG or a DECIMAL by its size, and any other number a DOUBLE. Unless reading is
//! lenient, a fraction that a DOUBLE would change is a DECIMAL.

use std::fmt;

use serde::de::{Deserializer, Error, MapAccess, Visitor};
use serde_json::value::RawValue;

use crate::java::double_text;
use crate::{BigDecimal, Map, Value};

/// The same as serde_json's own limit.
pub const MAX_DEPTH: usize = 127;
/// Reading a number takes time that grows with the square of its length.
pub const MAX_DIGITS: usize = 10_000;

/// Takes any JSON, and looks at how each number is spelt.
pub fn parse_exactly(text: &str, lenient: bool) -> serde_json::Result<Value> {
    parse_nested(text, lenient, 0)
}

fn parse_nested(text: &str, lenient: bool, depth: usize) -> serde_json::Result<Value> {
    let inner = |raw: &RawValue| parse_nested(raw.get(), lenient, depth + 1);
    match text.as_bytes().first() {
        Some(b'{' | b'[') if depth == MAX_DEPTH => Err(Error::custom(format!("it nests over {MAX_DEPTH} levels deep"))),
        Some(b'{') => {
            let entries = serde_json::Deserializer::from_str(text).deserialize_map(Entries)?;
            let fields = entries.into_iter().map(|(key, raw)| Ok((key, inner(raw)?)));
            fields.collect::<Result<_, _>>().map(Value::Map)
        }
        Some(b'[') => {
            serde_json::from_str::<Vec<_>>(text)?.into_iter().map(inner).collect::<Result<_, _>>().map(Value::List)
        }
        Some(b'-' | b'0'..=b'9') if text.len() > MAX_DIGITS => {
            Err(Error::custom(format!("a number has over {MAX_DIGITS} digits")))
        }
        Some(b'-' | b'0'..=b'9') if text.contains(['.', 'e', 'E']) => fraction(text, lenient),
        Some(b'-' | b'0'..=b'9') => match text.parse() {
            Ok(number) => Ok(whole(number)),
            Err(_) => text.parse::<BigDecimal>().map(Value::from).map_err(Error::custom),
        },
        Some(b'"') => serde_json::from_str::<String>(text).map(Value::from),
        _ => serde_json::from_str::<Option<bool>>(text).map(Value::from),
    }
}

pub fn fraction(text: &str, lenient: bool) -> serde_json::Result<Value> {
    let double: f64 = serde_json::from_str(text)?;
    let digits = text.bytes().take_while(|byte| !matches!(byte, b'e' | b'E')).filter(u8::is_ascii_digit).count();
    if lenient || digits <= f64::DIGITS as usize || double == 0.0 || double_text(double) == text {
        return Ok(Value::Double(double));
    }
    let exact: BigDecimal = text.parse().map_err(Error::custom)?;
    let is_kept = double_text(double).parse::<BigDecimal>().is_ok_and(|kept| kept == exact);
    Ok(if is_kept { Value::Double(double) } else { exact.into() })
}

#[inline]
pub fn whole(number: i64) -> Value {
    i32::try_from(number).map_or(Value::Long(number), Value::Integer)
}

/// An object's entries, with their values still as text.
struct Entries;

impl<'de> Visitor<'de> for Entries {
    type Value = Map<&'de RawValue>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Self::Value, A::Error> {
        std::iter::from_fn(|| access.next_entry::<String, _>().transpose()).collect()
    }
}
