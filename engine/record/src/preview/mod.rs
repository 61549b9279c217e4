//! A record as previews and snapshots show it.

mod restore;

use indexmap::IndexMap;
use jiff::tz::TimeZone;
use serde_json::Value as Json;

pub use self::restore::Misfit;
use crate::java::{self, ZonedPattern};
use crate::{FieldPath, Record, Value};

#[derive(Debug, Clone, PartialEq)]
pub struct Preview {
    /// Dates are epoch milliseconds and bytes are base64. Whatever else JSON cannot hold exactly is text.
    pub value: Json,
    /// The name of each field's type, by listed path.
    pub types: IndexMap<String, String>,
    pub attributes: IndexMap<String, String>,
    /// By listed path, and then by name.
    pub field_attributes: IndexMap<String, IndexMap<String, String>>,
}

impl Record {
    pub fn to_preview(&self) -> Preview {
        let mut types = IndexMap::new();
        self.value.walk(|steps, value| {
            types.insert(FieldPath::from(steps).to_string(), value.value_type().to_string());
        });
        let attributes = self.header.attributes().into_iter().map(|(name, value)| (name.into(), value.into()));
        let mut field_attributes = IndexMap::<_, IndexMap<_, _>>::new();
        for (path, name, value) in self.all_field_attributes() {
            field_attributes.entry(path.to_string()).or_default().insert(name.to_owned(), value.to_owned());
        }
        Preview { value: json(&self.value), types, attributes: attributes.collect(), field_attributes }
    }
}

fn json(value: &Value) -> Json {
    if let Some(number) = value.as_whole().or(value.as_millis()) {
        return number.into();
    }
    match value {
        Value::Null(_) => Json::Null,
        Value::Boolean(boolean) => (*boolean).into(),
        // Widening would show 0.1 as 0.10000000149011612.
        Value::Float(number) if number.is_finite() => java::parse_double(&java::float_text(*number)).into(),
        Value::Double(number) if number.is_finite() => (*number).into(),
        Value::ZonedDateTime(zoned) => ZonedPattern::ISO_ZONED.format(zoned).as_str().into(),
        Value::List(items) => items.iter().map(json).collect(),
        Value::Map(map) | Value::ListMap(map) => map.iter().map(|(key, value)| (key.as_str(), json(value))).collect(),
        _ => java::value_text(value, &TimeZone::UTC).as_str().into(),
    }
}
