//! Makes a record of its preview again, which a user may have edited.

use std::path::Path;
use std::str::FromStr;

use bigdecimal::BigDecimal;
use indexmap::IndexMap;
use serde_json::Value as Json;

use super::Preview;
use crate::java::{self, ZonedPattern};
use crate::{FieldPath, Header, Map, Record, Step, Type, Value};

/// Arithmetic on a decimal such as `1E+999999999` would write out all of its digits.
const MAX_SCALE: u64 = 100_000;
/// How much of a value a message quotes.
const QUOTED_CHARS: usize = 40;

/// A field that is not what its preview says.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{path}: {reason}")]
pub struct Misfit {
    pub path: String,
    pub reason: String,
}

impl Record {
    /// The reverse of [`Self::to_preview`]. A field with no listed type gets the one that its JSON suggests.
    pub fn from_preview(preview: &Preview, mut header: Header) -> Result<Record, Misfit> {
        preview.attributes.iter().for_each(|(name, value)| header.set_attribute(name, value));
        let mut record = Record::with_header(field(&preview.value, &FieldPath::default(), &preview.types)?, header);
        for (path, attributes) in &preview.field_attributes {
            let parsed =
                FieldPath::parse(path).map_err(|error| Misfit { path: path.clone(), reason: error.to_string() })?;
            // Those of a field that was edited away go with it.
            for (name, value) in attributes {
                record.set_field_attribute(&parsed, name, value);
            }
        }
        Ok(record)
    }
}

fn field(json: &Json, path: &FieldPath, types: &IndexMap<String, String>) -> Result<Value, Misfit> {
    let listed = path.to_string();
    let misfit = |reason: String| Misfit { path: listed.clone(), reason };
    let wanted = match types.get(&listed) {
        Some(name) => Type::from_name(name).ok_or_else(|| misfit(format!("`{name}` is not a type.")))?,
        None => suggested_type(json),
    };
    let child = |step: Step, json: &Json| field(json, &path.child(step), types);
    Ok(match (wanted, json) {
        (_, Json::Null) => Value::Null(wanted),
        (Type::List, Json::Array(items)) => {
            let items = items.iter().enumerate().map(|(index, item)| child(Step::Index(index), item));
            Value::List(items.collect::<Result<_, _>>()?)
        }
        (Type::Map | Type::ListMap, Json::Object(members)) => {
            let entries = members.iter().map(|(name, json)| Ok((name.as_str(), child(Step::Key(name.into()), json)?)));
            let map: Map = entries.collect::<Result<_, _>>()?;
            if wanted == Type::Map { Value::Map(map) } else { Value::ListMap(map) }
        }
        (_, Json::Array(_)) => return Err(misfit(format!("a list does not fit {wanted}, {}.", takes(wanted)))),
        (_, Json::Object(_)) => return Err(misfit(format!("a map does not fit {wanted}, {}.", takes(wanted)))),
        (_, Json::String(_) | Json::Bool(_) | Json::Number(_)) => {
            let text = json.as_str().map_or_else(|| json.to_string(), str::to_owned);
            let quoted = || text.chars().take(QUOTED_CHARS).collect::<String>();
            scalar(wanted, &text)
                .ok_or_else(|| misfit(format!("`{}` does not fit {wanted}, {}.", quoted(), takes(wanted))))?
        }
    })
}

fn suggested_type(json: &Json) -> Type {
    match json {
        Json::Null | Json::String(_) => Type::String,
        Json::Bool(_) => Type::Boolean,
        Json::Number(number) if number.is_f64() => Type::Double,
        Json::Number(_) => Type::Long,
        Json::Array(_) => Type::List,
        Json::Object(_) => Type::Map,
    }
}

fn scalar(wanted: Type, text: &str) -> Option<Value> {
    fn parsed<T: FromStr>(text: &str) -> Option<T> {
        text.trim().parse().ok()
    }
    // Digits that overflow are read as infinity.
    let is_spelt_out = || !text.contains(|letter: char| letter.is_ascii_digit());
    Some(match wanted {
        Type::Boolean => Value::Boolean(parsed(text)?),
        Type::Char => Value::Char(text.parse().ok()?),
        Type::Byte => Value::Byte(parsed(text)?),
        Type::Short => Value::Short(parsed(text)?),
        Type::Integer => Value::Integer(parsed(text)?),
        Type::Long => Value::Long(parsed(text)?),
        Type::Float => Value::Float(parsed(text).filter(|number: &f32| number.is_finite() || is_spelt_out())?),
        Type::Double => Value::Double(parsed(text).filter(|number: &f64| number.is_finite() || is_spelt_out())?),
        Type::Decimal => parsed(text)
            .filter(|number: &BigDecimal| number.fractional_digit_count().unsigned_abs() <= MAX_SCALE)?
            .into(),
        Type::String => text.into(),
        Type::ByteArray => Value::ByteArray(java::decode_base64(text, false)?),
        Type::Date => Value::Date(parsed(text)?),
        Type::Time => Value::Time(parsed(text)?),
        Type::DateTime => Value::DateTime(parsed(text)?),
        Type::ZonedDateTime => ZonedPattern::ISO_ZONED.parse(text.trim()).ok()?.into(),
        Type::FileRef => Value::FileRef(Path::new(text).into()),
        Type::Map | Type::List | Type::ListMap => return None,
    })
}

fn takes(wanted: Type) -> &'static str {
    match wanted {
        Type::Boolean => "which takes true or false",
        Type::Char => "which takes one character",
        Type::Byte => "which takes a whole number from -128 to 127",
        Type::Short => "which takes a whole number from -32768 to 32767",
        Type::Integer => "which takes a whole number of 32 bits",
        Type::Long => "which takes a whole number of 64 bits",
        Type::Float => "which takes a number up to about 3.4E38",
        Type::Double => "which takes a number up to about 1.8E308",
        Type::Decimal => "which takes a number such as 12.50",
        Type::String | Type::FileRef => "which takes text",
        Type::ByteArray => "which takes base64",
        Type::Date | Type::Time | Type::DateTime => "which takes milliseconds since 1970",
        Type::ZonedDateTime => "which takes a time such as 2020-07-01T14:30:15+02:00[Europe/Berlin]",
        Type::List => "which takes a list",
        Type::Map | Type::ListMap => "which takes a map",
    }
}
