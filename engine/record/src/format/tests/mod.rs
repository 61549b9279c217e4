//! What the tests of the formats share.

mod detecting;
mod logs;
mod properties;
mod reading;
mod writing;
mod xml;

use std::io::Cursor;
use std::sync::Arc;

use super::*;
use crate::{Record, RecordError, Value};

fn rows(dialect: Dialect, header: HeaderLine) -> ReadDelimited {
    ReadDelimited {
        dialect,
        detect: false,
        header,
        skip_lines: 0,
        extra_column_prefix: None,
        allow_missing_columns: false,
        null_text: None,
        as_list: false,
    }
}

fn reading(layout: ReadLayout) -> ReadOptions {
    ReadOptions { layout, charset: Charset::Utf8, max_record_length: 1_000_000, lenient: false }
}

fn csv_with_header() -> ReadOptions {
    reading(ReadLayout::Delimited(rows(Dialect::csv(), HeaderLine::Use)))
}

fn json_values() -> ReadOptions {
    reading(ReadLayout::Json(JsonLayout::Sequence))
}

fn writing(layout: WriteLayout) -> WriteOptions {
    WriteOptions { layout, charset: Charset::Utf8, lenient: false }
}

fn writing_rows(dialect: Dialect) -> WriteOptions {
    writing(WriteLayout::Delimited(WriteDelimited { dialect, header: true, line_break_replacement: None }))
}

fn reader<'a>(options: &ReadOptions, input: &'a [u8]) -> Reader<Cursor<&'a [u8]>> {
    Reader::new(Cursor::new(input), Arc::new(options.clone()), Arc::default())
}

fn values(options: &ReadOptions, input: impl AsRef<[u8]>) -> Vec<Value> {
    reader(options, input.as_ref()).map(|record| record.unwrap().value).collect()
}

/// Each record as JSON, or else its damage.
fn outcomes(options: &ReadOptions, input: impl AsRef<[u8]>) -> serde_json::Value {
    let outcome = |item: Result<Record, Box<BadInput>>| match item {
        Ok(record) => serde_json::from_str(&as_json(&record.value)).unwrap(),
        Err(bad) => serde_json::Value::from(format!("{:?}", bad.damage)),
    };
    reader(options, input.as_ref()).map(outcome).collect()
}

fn write(options: &WriteOptions, values: &[Value]) -> (Vec<u8>, Vec<RecordError>) {
    let (mut writer, mut bytes) = (Writer::new(Arc::new(options.clone())), Vec::new());
    let errors =
        values.iter().filter_map(|value| writer.write(&Record::new(value.clone()), &mut bytes).err()).collect();
    if !bytes.is_empty() {
        bytes.extend(options.ending());
    }
    (bytes, errors)
}

fn as_json(value: &Value) -> String {
    let (bytes, _) = write(&writing(WriteLayout::Json(JsonLayout::Sequence)), std::slice::from_ref(value));
    String::from_utf8(bytes).unwrap().trim_end().to_owned()
}
