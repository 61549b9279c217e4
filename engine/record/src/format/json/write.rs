//! Writes JSON as Data Collector does: a double keeps its `.0`, a date is epoch milliseconds, and bytes are base64.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::tz::TimeZone;

use super::JsonLayout;
use crate::format::scan;
use crate::java::{append_double, decimal_text, float_text, value_text};
use crate::{RecordError, Value};

pub(in crate::format) const ARRAY_END: &str = "\n]\n";

impl JsonLayout {
    pub(in crate::format) fn write(self, root: &Value, is_first: bool, bytes: &mut Vec<u8>) -> Result<(), RecordError> {
        if self == JsonLayout::Array {
            bytes.extend_from_slice(if is_first { b"[\n" } else { b",\n" });
        }
        write_value(root, bytes)?;
        if self == JsonLayout::Sequence {
            bytes.push(b'\n');
        }
        Ok(())
    }
}

/// One value, with no line break after it.
pub fn json_text(value: &Value) -> Result<String, RecordError> {
    let mut bytes = Vec::new();
    write_value(value, &mut bytes).map(|()| String::from_utf8_lossy(&bytes).into_owned())
}

fn write_value(value: &Value, bytes: &mut Vec<u8>) -> Result<(), RecordError> {
    match value {
        Value::String(text) => write_string(text, bytes),
        Value::Null(_) => bytes.extend_from_slice(b"null"),
        Value::Boolean(truth) => bytes.extend_from_slice(if *truth { b"true" } else { b"false" }),
        Value::Byte(number) => write_whole(*number, bytes),
        Value::Short(number) => write_whole(*number, bytes),
        Value::Integer(number) => write_whole(*number, bytes),
        Value::Long(number) | Value::Date(number) | Value::Time(number) | Value::DateTime(number) => {
            write_whole(*number, bytes);
        }
        Value::Float(number) if number.is_finite() => bytes.extend_from_slice(float_text(*number).as_bytes()),
        Value::Double(number) if number.is_finite() => append_double(*number, bytes),
        Value::Decimal(number) => bytes.extend_from_slice(decimal_text(number).as_bytes()),
        Value::ByteArray(content) => write_string(&BASE64_STANDARD.encode(content), bytes),
        Value::Float(_) | Value::Double(_) | Value::Char(_) | Value::ZonedDateTime(_) => {
            write_string(&value_text(value, &TimeZone::UTC), bytes);
        }
        Value::FileRef(_) => {
            return Err(RecordError::new("JSON_GENERATOR_01", "JSON cannot hold a whole file. Remove that field."));
        }
        Value::List(items) => {
            bytes.push(b'[');
            for (index, item) in items.iter().enumerate() {
                if index > 0 {
                    bytes.push(b',');
                }
                write_value(item, bytes)?;
            }
            bytes.push(b']');
        }
        Value::Map(fields) | Value::ListMap(fields) => {
            if fields.is_empty() {
                bytes.push(b'{');
            }
            let mut lead = b'{';
            for (key, field) in fields.iter() {
                if !scan::append_between(bytes, ([lead, b'"'], *b"\":"), key.as_bytes(), super::needs_escape) {
                    bytes.push(lead);
                    write_escaped(key, bytes);
                    bytes.push(b':');
                }
                lead = b',';
                match field {
                    Value::String(text) => write_string(text, bytes),
                    Value::Double(number) if number.is_finite() => append_double(*number, bytes),
                    _ => write_value(field, bytes)?,
                }
            }
            bytes.push(b'}');
        }
    }
    Ok(())
}

fn write_whole(number: impl itoa::Integer, bytes: &mut Vec<u8>) {
    bytes.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

#[inline(always)]
fn write_string(text: &str, bytes: &mut Vec<u8>) {
    if !scan::append_between(bytes, (*b"\"", *b"\""), text.as_bytes(), super::needs_escape) {
        write_escaped(text, bytes);
    }
}

#[cold]
fn write_escaped(text: &str, bytes: &mut Vec<u8>) {
    serde_json::to_writer(bytes, text).expect("a string can always be written to memory");
}
