//! From a field to the text that its column takes.

use std::fmt::Write;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ZonedDateTime};
use millrace_record::format::json_text;
use millrace_record::{Value, java};

/// What about a column's type decides how a value is written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Category {
    Number,
    Bytes,
    Json,
    Array,
    Other,
}

impl Category {
    /// `letter` is the type's `typcategory`.
    pub fn of(type_name: &str, letter: &str) -> Self {
        match (type_name, letter) {
            ("bytea", _) => Self::Bytes,
            ("json" | "jsonb", _) => Self::Json,
            (_, "N") => Self::Number,
            (_, "A") => Self::Array,
            _ => Self::Other,
        }
    }

    /// For a value that is not null. None if the column cannot take one of its type.
    pub fn encode(self, value: &Value, nanos: i32, zone: &TimeZone) -> Option<String> {
        Some(match (self, value) {
            (Self::Bytes, Value::ByteArray(bytes)) => hex(bytes),
            (Self::Bytes, Value::String(text)) => hex(text.as_bytes()),
            (_, Value::String(text)) => text.to_string(),
            (Self::Json, _) => json_text(value).ok()?,
            (Self::Array, Value::List(items)) => array(items, zone)?,
            // Java's `14.0` and `1E+3` would not go into a column of whole numbers.
            (Self::Number, Value::Float(number)) => number.to_string(),
            (Self::Number, Value::Double(number)) => number.to_string(),
            (Self::Number, Value::Decimal(number)) => number.to_plain_string(),
            (_, Value::Date(millis) | Value::Time(millis) | Value::DateTime(millis)) => {
                let moment = Timestamp::from_millisecond(*millis).ok()?;
                moment_text(
                    &moment.checked_add(SignedDuration::from_nanos(nanos.into())).ok()?.to_zoned_datetime(zone.clone()),
                )
            }
            (_, Value::ZonedDateTime(zoned)) => moment_text(zoned),
            (Self::Bytes, _) | (_, Value::ByteArray(_) | Value::FileRef(_)) => return None,
            _ if value.value_type().is_container() => return None,
            _ => java::value_text(value, zone).into(),
        })
    }
}

/// A date, a time and a timestamp column each take their own parts of this.
fn moment_text(moment: &ZonedDateTime) -> String {
    moment.strftime("%Y-%m-%d %H:%M:%S%.f%:z").to_string()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold("\\x".to_owned(), |mut text, byte| {
        let _ = write!(text, "{byte:02x}");
        text
    })
}

fn array(items: &[Value], zone: &TimeZone) -> Option<String> {
    let item = |item: &Value| match item {
        Value::Null(_) => Some("NULL".to_owned()),
        Value::List(inner) => array(inner, zone),
        _ => {
            Some(format!("\"{}\"", Category::Number.encode(item, 0, zone)?.replace('\\', "\\\\").replace('"', "\\\"")))
        }
    };
    Some(format!("{{{}}}", items.iter().map(item).collect::<Option<Vec<_>>>()?.join(",")))
}
