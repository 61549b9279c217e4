//! One JSON value as a [`Value`], with no tree in between.
//!
//! A whole number is an INTEGER, a LONG or a DECIMAL by its size, and any other number a DOUBLE.

use std::fmt;

use compact_str::CompactString;
use serde::de::{Deserialize, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use crate::{BigDecimal, Map, Value};

/// The same as serde_json's own limit.
const MAX_DEPTH: usize = 127;
/// Reading a number takes time that grows with the square of its length.
const MAX_DIGITS: usize = 10_000;

/// The value that the text starts with and its length, unless it is invalid or needs [`parse_exactly`].
pub fn parse_ordinary(text: &[u8]) -> Option<(usize, Value)> {
    let mut values = serde_json::Deserializer::from_slice(text).into_iter();
    let Ordinary(value) = values.next()?.ok()?;
    Some((values.byte_offset(), value))
}

/// Slower, because it looks at how each number is spelt.
pub fn parse_exactly(text: &str) -> serde_json::Result<Value> {
    parse_nested(text, 0)
}

fn parse_nested(text: &str, depth: usize) -> serde_json::Result<Value> {
    let inner = |raw: &RawValue| parse_nested(raw.get(), depth + 1);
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
        Some(b'-' | b'0'..=b'9') if text.contains(['.', 'e', 'E']) => serde_json::from_str(text).map(Value::Double),
        Some(b'-' | b'0'..=b'9') if text.len() > MAX_DIGITS => {
            Err(Error::custom(format!("a number has over {MAX_DIGITS} digits")))
        }
        Some(b'-' | b'0'..=b'9') => match text.parse() {
            Ok(number) => Ok(whole(number)),
            Err(_) => text.parse::<BigDecimal>().map(Value::from).map_err(Error::custom),
        },
        _ => serde_json::from_str(text).map(|Ordinary(value)| value),
    }
}

fn whole(number: i64) -> Value {
    i32::try_from(number).map_or(Value::Long(number), Value::Integer)
}

struct Ordinary(Value);

impl<'de> Deserialize<'de> for Ordinary {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(OrdinaryVisitor).map(Ordinary)
    }
}

struct OrdinaryVisitor;

impl<'de> Visitor<'de> for OrdinaryVisitor {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::NULL)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Value, E> {
        Ok(whole(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Value, E> {
        Ok(i64::try_from(number).map_or_else(|_| BigDecimal::from(number).into(), whole))
    }

    fn visit_f64<E: Error>(self, number: f64) -> Result<Value, E> {
        // serde_json also gives `-0` and very large whole numbers as doubles.
        if number.abs() >= i64::MAX as f64 || (number == 0.0 && number.is_sign_negative()) {
            return Err(E::custom("this may be a whole number"));
        }
        Ok(number.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Value, E> {
        Ok(text.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let mut items = Vec::new();
        while let Some(Ordinary(item)) = access.next_element()? {
            items.push(item);
        }
        Ok(items.into())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut access: A) -> Result<Value, A::Error> {
        let entries = std::iter::from_fn(|| access.next_entry().transpose());
        let fields = entries.map(|entry| entry.map(|(Key(key), Ordinary(value))| (key, value)));
        fields.collect::<Result<_, _>>().map(Value::Map)
    }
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

struct Key(CompactString);

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match deserializer.deserialize_str(OrdinaryVisitor)? {
            Value::String(key) => Ok(Key(key)),
            _ => Err(Error::custom("a key must be a string")),
        }
    }
}
