//! What is written is read back, from any resume point, and damage never makes a panic.

use std::sync::Arc;

use bigdecimal::BigDecimal;
use fastrand::Rng;
use millrace_formats_binary::avro::{Codec, Packing, ReadAvro, Schema, SchemaSource, WriteAvro};
use millrace_formats_binary::{ReadLayout, WriteLayout, parquet};
use millrace_record::{ErrorDetails, FieldPath, Record, Type, Value};

use crate::{read, reader, refusal, row, write};

const SCHEMA: &str = r#"{"type": "record", "name": "All", "fields": [
    {"name": "id", "type": "long"}, {"name": "small", "type": "int"}, {"name": "flag", "type": "boolean"},
    {"name": "float", "type": "float"}, {"name": "double", "type": "double"}, {"name": "bytes", "type": "bytes"},
    {"name": "text", "type": ["string", "null"]},
    {"name": "price", "type": {"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": 4}},
    {"name": "rate", "type":
        {"type": "fixed", "name": "Rate", "size": 9, "logicalType": "decimal", "precision": 20, "scale": 2}},
    {"name": "day", "type": {"type": "int", "logicalType": "date"}},
    {"name": "time", "type": {"type": "int", "logicalType": "time-millis"}},
    {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
    {"name": "grid", "type": {"type": "array", "items": ["null", {"type": "array", "items": ["null", "long"]}]}},
    {"name": "parts", "type": {"type": "map", "values": {"type": "record", "name": "Part", "fields": [
        {"name": "tags", "type": {"type": "array", "items": "string"}}, {"name": "n", "type": ["null", "int"]}]}}}
]}"#;

fn text(dice: &mut Rng) -> Value {
    (0..dice.u8(..6)).map(|_| dice.char(..)).collect::<String>().into()
}

fn maybe(dice: &mut Rng, kind: Type, make: impl FnOnce(&mut Rng) -> Value) -> Value {
    if dice.u8(..4) == 0 { Value::Null(kind) } else { make(dice) }
}

fn list(dice: &mut Rng, make: impl Fn(&mut Rng) -> Value) -> Value {
    Value::List((0..dice.u8(..4)).map(|_| make(dice)).collect())
}

fn record(dice: &mut Rng) -> Record {
    let part =
        |dice: &mut Rng| row([("tags", list(dice, text)), ("n", maybe(dice, Type::Integer, |it| it.i32(..).into()))]);
    let line = |dice: &mut Rng| list(dice, |dice| maybe(dice, Type::Long, |dice| dice.i64(..).into()));
    Record::new(row([
        ("id", dice.i64(..).into()),
        ("small", dice.i32(..).into()),
        ("flag", dice.bool().into()),
        ("float", Value::Float(dice.f32())),
        ("double", dice.f64().into()),
        ("bytes", Value::ByteArray(vec![dice.u8(..); dice.usize(..4)])),
        ("text", maybe(dice, Type::String, text)),
        ("price", BigDecimal::new((dice.i128(..) / 2).into(), 4).into()),
        ("rate", BigDecimal::new((dice.i64(..) >> dice.u8(..64)).into(), 2).into()),
        ("day", Value::Date(dice.i64(-50_000..50_000) * 86_400_000)),
        ("time", Value::Time(dice.i64(0..86_400_000))),
        ("at", Value::DateTime(dice.i64(..) >> 20)),
        ("grid", list(dice, |dice| maybe(dice, Type::List, line))),
        ("parts", Value::Map(["a", "b c", ""][..dice.usize(..4)].iter().map(|key| (*key, part(dice))).collect())),
    ]))
}

fn formats() -> Vec<(WriteLayout, ReadLayout)> {
    let schema = Arc::new(Schema::parse(SCHEMA).unwrap());
    let given = || SchemaSource::Given(schema.clone());
    let avro = |packing| WriteLayout::Avro(WriteAvro { schema: given(), packing });
    let mut formats = vec![
        (WriteLayout::SdcJson, ReadLayout::SdcJson),
        (avro(Packing::Bare), ReadLayout::Avro(ReadAvro { schema: Some(schema.clone()), union_indexes: false })),
    ];
    for codec in [Codec::None, Codec::Deflate, Codec::Snappy, Codec::Zstandard] {
        formats.push((avro(Packing::File(codec)), ReadLayout::Avro(ReadAvro::default())));
    }
    for codec in [parquet::Codec::None, parquet::Codec::Snappy, parquet::Codec::Gzip, parquet::Codec::Zstd] {
        formats.push((WriteLayout::Parquet(given(), codec), ReadLayout::Parquet));
    }
    formats
}

#[test]
fn what_is_written_is_read_back_from_any_resume_point() {
    for (seed, (writing, reading)) in formats().into_iter().enumerate() {
        let mut dice = Rng::with_seed(seed as u64);
        let records: Vec<_> = (0..300).map(|_| record(&mut dice)).collect();
        let bytes = write(&records, writing);
        for count in [0, 7, dice.usize(..300), 300] {
            let (mut first, mut second) = (reader(&bytes, reading.clone()), reader(&bytes, reading.clone()));
            let mut values: Vec<_> = first.by_ref().take(count).map(|item| item.unwrap().value).collect();
            second.resume(first.resume_point()).unwrap();
            values.extend(second.map(|item| item.unwrap().value));
            assert!(values.iter().eq(records.iter().map(|record| &record.value)), "seed {seed}, resumed at {count}");
        }
    }
}

#[test]
fn a_damaged_file_ends_without_a_panic_and_a_cut_one_with_an_error() {
    for (seed, (writing, reading)) in formats().into_iter().enumerate() {
        let mut dice = Rng::with_seed(seed as u64);
        let bytes = write(&[record(&mut dice), record(&mut dice)], writing);
        assert!(refusal(&bytes[..bytes.len() - 2], reading.clone()).starts_with("This cannot be read as"), "{seed}");
        for _ in 0..150 {
            let mut damaged = bytes.clone();
            (0..dice.u8(1..4)).for_each(|_| damaged[dice.usize(..bytes.len())] = dice.u8(..));
            assert!(reader(&damaged, reading.clone()).count() < 100, "seed {seed}");
        }
    }
}

#[test]
fn sdc_json_keeps_the_header_the_error_and_odd_names_but_no_file() {
    let odd = row([("it's /a [0] \"b\" \\", Value::Char('é')), ("", Value::Short(-3)), ("*", Value::Byte(1))]);
    let mut record = Record::new(row([("odd", odd), ("file", Value::FileRef(std::path::Path::new("/a").into()))]));
    let path = FieldPath::parse("/odd").unwrap();
    record.set_field_attribute(&path, "unit", "kg");
    record.header.set_attribute("file", "a.csv");
    record.header.set_error(ErrorDetails { code: "X_01".into(), message: "No".into(), time: 5, ..Default::default() });
    let bytes = write(std::slice::from_ref(&record), WriteLayout::SdcJson);
    assert_eq!(bytes[..2], [0xA1, b'{']);
    let back = &read(&bytes, ReadLayout::SdcJson)[0];
    assert_eq!((back.get(&path), back.field_attribute(&path, "unit")), (record.get(&path), Some("kg")));
    assert_eq!((back.header.error(), back.header.attributes()), (record.header.error(), record.header.attributes()));

    let crafted = br#"{"header": {}, "value": {"type": "FILE_REF", "value": "/a"}}
        {"header": {}, "value": {"type": "DECIMAL", "value": 12345678901234567890.123456789}}"#;
    let values = read(crafted, ReadLayout::SdcJson).into_iter().map(|record| record.value);
    let exact: BigDecimal = "12345678901234567890.123456789".parse().unwrap();
    assert!(values.eq([Value::Null(Type::FileRef), exact.into()]));
}

#[test]
fn binary_is_all_of_the_input_up_to_its_limit() {
    let mut dice = Rng::with_seed(1);
    let record = Record::new(Value::ByteArray((0..100).map(|_| dice.u8(..)).collect()));
    let bytes = write(std::slice::from_ref(&record), WriteLayout::Binary(FieldPath::default()));
    assert_eq!(read(&bytes, ReadLayout::Binary { max_bytes: 100 })[0].value, record.value);
    assert!(refusal(&bytes, ReadLayout::Binary { max_bytes: 99 }).contains("longer than 99 bytes"));
}
