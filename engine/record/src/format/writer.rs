//! Writes records as bytes.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use compact_str::CompactString;
use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Charset, JsonLayout, WriteDelimited, WriteText, WriteXml, json};
use crate::java::{value_text, with_double_text};
use crate::{Record, RecordError, Value};

#[derive(Debug, Clone)]
pub struct WriteOptions {
    pub layout: WriteLayout,
    pub charset: Charset,
    /// Writes as Data Collector does: `?` for a character that the charset lacks, dates as Java prints them, and
    /// columns by position whatever their names.
    pub lenient: bool,
}

#[derive(Debug, Clone)]
pub enum WriteLayout {
    Delimited(WriteDelimited),
    Json(JsonLayout),
    Text(WriteText),
    Xml(WriteXml),
}

impl WriteOptions {
    /// What must follow the last record of a file, if it has any.
    pub fn ending(&self) -> Vec<u8> {
        let text = match &self.layout {
            WriteLayout::Json(JsonLayout::Array) => json::ARRAY_END.to_owned(),
            WriteLayout::Xml(layout) => layout.ending(),
            _ => String::new(),
        };
        let mut bytes = Vec::new();
        for letter in text.chars() {
            self.charset.encode(letter, &mut bytes);
        }
        bytes
    }
}

/// Makes the content of one file or message.
#[derive(Debug)]
pub struct Writer {
    options: Arc<WriteOptions>,
    has_begun: bool,
    /// Those of the first delimited record.
    columns: Vec<CompactString>,
}

impl Writer {
    pub fn new(options: Arc<WriteOptions>) -> Self {
        Self { options, has_begun: false, columns: Vec::new() }
    }

    /// Appends a record, after the header if it is the first. A record that is refused appends nothing.
    pub fn write(&mut self, record: &Record, bytes: &mut Vec<u8>) -> Result<(), RecordError> {
        let start = bytes.len();
        let outcome = self.write_utf8(record, bytes).and_then(|()| self.convert(bytes, start));
        match outcome {
            Ok(()) => self.has_begun |= bytes.len() > start,
            Err(_) => bytes.truncate(start),
        }
        outcome
    }

    /// Whether the records that `other` wrote after its first can follow this writer's as they are.
    pub fn can_continue_with(&self, other: &Writer) -> bool {
        self.has_begun && (!self.matches_columns_by_name() || self.columns == other.columns)
    }

    /// Whether what is written for a record depends on which record was the first.
    pub fn matches_columns_by_name(&self) -> bool {
        matches!(self.options.layout, WriteLayout::Delimited(_)) && !self.options.lenient
    }

    pub fn has_begun(&self) -> bool {
        self.has_begun
    }

    fn write_utf8(&mut self, record: &Record, bytes: &mut Vec<u8>) -> Result<(), RecordError> {
        let (is_first, lenient) = (!self.has_begun, self.options.lenient);
        match &self.options.layout {
            WriteLayout::Delimited(layout) => {
                if is_first {
                    self.columns = layout.write_header(&record.value, lenient, bytes)?;
                }
                layout.write_row(&record.value, &self.columns, lenient, bytes)
            }
            WriteLayout::Json(layout) => layout.write(&record.value, is_first, bytes),
            WriteLayout::Text(layout) => layout.write(&record.value, lenient, bytes),
            WriteLayout::Xml(layout) => layout.write(record, &self.options, is_first, bytes),
        }
    }

    fn convert(&self, bytes: &mut Vec<u8>, start: usize) -> Result<(), RecordError> {
        let charset = self.options.charset;
        if charset == Charset::Utf8 || bytes.len() == start {
            return Ok(());
        }
        let utf8 = bytes.split_off(start);
        let mark = (charset == Charset::Utf16 && !self.has_begun).then_some('\u{FEFF}');
        for letter in mark.into_iter().chain(String::from_utf8_lossy(&utf8).chars()) {
            if charset.encode(letter, bytes).is_some() {
                continue;
            }
            if !self.options.lenient {
                let message = format!("{} has no `{letter}`. Write UTF-8 instead.", charset.name());
                return Err(RecordError::new("DATA_GENERATOR_01", message));
            }
            bytes.push(b'?');
        }
        Ok(())
    }
}

/// Shows `write` a value as a column or a line holds it. A null, a container or a file has no such text.
pub(super) fn with_plain_text(value: &Value, lenient: bool, write: impl FnOnce(&str)) -> Option<()> {
    match value {
        Value::String(text) => write(text),
        Value::Integer(number) => write(itoa::Buffer::new().format(*number)),
        Value::Long(number) => write(itoa::Buffer::new().format(*number)),
        Value::Double(number) => with_double_text(*number, write),
        Value::Null(_) | Value::Map(_) | Value::List(_) | Value::ListMap(_) | Value::FileRef(_) => return None,
        Value::ByteArray(_) if lenient => return None,
        Value::ByteArray(bytes) => write(&BASE64_STANDARD.encode(bytes)),
        Value::Date(millis) | Value::Time(millis) | Value::DateTime(millis) if !lenient => {
            write(&Timestamp::from_millisecond(*millis).ok()?.to_string());
        }
        _ => write(&value_text(value, &TimeZone::UTC)),
    }
    Some(())
}
