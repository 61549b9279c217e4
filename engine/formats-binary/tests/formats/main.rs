//! Each format, written and read as a stage would.

mod avro;
mod excel;
mod parquet;
mod properties;

use std::io::Cursor;
use std::sync::Arc;

use jiff::tz::TimeZone;
use millrace_formats_binary::{ReadLayout, ReadOptions, Reader, WriteLayout, WriteOptions, Writer};
use millrace_record::{Record, Value};
use serde_json::Value as Json;

fn reader(bytes: &[u8], layout: ReadLayout) -> Reader {
    let options = Arc::new(ReadOptions { layout, zone: TimeZone::UTC });
    Reader::new(Cursor::new(bytes.to_vec()), None, options, Arc::default())
}

fn read(bytes: &[u8], layout: ReadLayout) -> Vec<Record> {
    reader(bytes, layout).map(Result::unwrap).collect()
}

/// The message of the first error.
fn refusal(bytes: &[u8], layout: ReadLayout) -> String {
    reader(bytes, layout).find_map(Result::err).expect("it should be refused").error.message
}

fn options(layout: WriteLayout, lenient: bool) -> Arc<WriteOptions> {
    Arc::new(WriteOptions { layout, zone: TimeZone::UTC, lenient })
}

/// Ends a block after every seven records.
fn write(records: &[Record], layout: WriteLayout) -> Vec<u8> {
    let codec = if let WriteLayout::Parquet(_, codec) = layout { Some(codec) } else { None };
    let (mut writer, mut bytes, mut converted) = (Writer::new(options(layout, false)), Vec::new(), Vec::new());
    for some in records.chunks(7) {
        some.iter().for_each(|record| writer.write(record, &mut bytes).unwrap());
        writer.flush(&mut bytes);
    }
    let Some(codec) = codec else { return bytes };
    millrace_formats_binary::parquet::convert(&bytes[..], &mut converted, codec).unwrap();
    converted
}

fn row<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::ListMap(fields.into_iter().collect())
}

fn shown(records: &[Record]) -> Json {
    records.iter().map(|record| record.to_preview().value).collect()
}
