//! Avro's schemas, what fits them, and files that lie.

use std::sync::Arc;

use jiff::tz::TimeZone;
use millrace_formats_binary::avro::{Codec, Packing, ReadAvro, Schema, SchemaSource, WriteAvro};
use millrace_formats_binary::{ReadLayout, WriteLayout, WriteOptions, Writer};
use millrace_record::{Record, Value};
use serde_json::{Value as Json, json};

use crate::{options, read, refusal, row, shown, write};

fn schema(fields: Json) -> Arc<Schema> {
    Arc::new(Schema::parse(&json!({"type": "record", "name": "Row", "fields": fields}).to_string()).unwrap())
}

fn layout(fields: Json) -> WriteLayout {
    WriteLayout::Avro(WriteAvro { schema: SchemaSource::Given(schema(fields)), packing: Packing::File(Codec::None) })
}

fn reading(fields: Option<Json>) -> ReadLayout {
    ReadLayout::Avro(ReadAvro { schema: fields.map(schema), union_indexes: true })
}

#[test]
fn a_value_is_bent_to_its_type_only_when_lenient() {
    let decimal = json!({"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2});
    let cases: [(Json, Value, Json, Json); 8] = [
        (json!("long"), "9007199254740993".into(), json!(9007199254740993_i64), json!(9007199254740993_i64)),
        (json!("int"), Value::Long((1 << 32) + 5), json!("AVRO_GENERATOR_05"), json!(5)),
        (json!("long"), 2.5.into(), json!("AVRO_GENERATOR_05"), json!(2)),
        (json!("double"), Value::Long((1 << 53) + 1), json!("AVRO_GENERATOR_05"), json!(9007199254740992.0)),
        (decimal.clone(), 0.1.into(), json!("0.10"), json!("0.10")),
        (decimal, 0.125.into(), json!("AVRO_GENERATOR_06"), json!("AVRO_GENERATOR_06")),
        (json!("string"), Value::NULL, json!("AVRO_GENERATOR_01"), json!("AVRO_GENERATOR_01")),
        (json!(["null", "string", "int"]), 7.into(), json!(7), json!(7)),
    ];
    for (kind, value, strictly, leniently) in cases {
        for (lenient, expected) in [(false, strictly), (true, leniently)] {
            let options = options(layout(json!([{"name": "a", "type": kind}])), lenient);
            let outcome = Writer::lone(options, &Record::new(row([("a", value.clone())])));
            let got =
                outcome.map_or_else(|error| json!(error.code), |it| shown(&read(&it, reading(None)))[0]["a"].clone());
            assert_eq!(got, expected, "{kind} from {value:?}");
        }
    }
}

#[test]
fn a_field_that_the_schema_lacks_is_named_unless_lenient() {
    let (fields, record) = (json!([{"name": "a", "type": "int", "default": 4}]), Record::new(row([("b", 1.into())])));
    let error = Writer::lone(options(layout(fields.clone()), false), &record).unwrap_err();
    assert!(error.message.starts_with("/b is not in the schema"), "{error}");
    let bytes = Writer::lone(options(layout(fields), true), &record).unwrap();
    assert_eq!(shown(&read(&bytes, reading(None))), json!([{"a": 4}]));
}

#[test]
fn a_file_is_fitted_to_a_newer_schema() {
    let old = json!([{"name": "a", "type": "int"}, {"name": "gone", "type": "int"}]);
    let bytes = write(&[Record::new(row([("a", 1.into()), ("gone", 2.into())]))], layout(old));
    let new = json!([
        {"name": "b", "aliases": ["a"], "type": ["null", "double"]}, {"name": "c", "type": "string", "default": "x"},
    ]);
    let records = read(&bytes, reading(Some(new)));
    assert_eq!(shown(&records), json!([{"b": 1.0, "c": "x"}]));
    assert_eq!(records[0].header.attribute("avro.union.typeIndex./b").unwrap(), "1");
    assert!(records[0].header.attribute("avroSchema").unwrap().contains("aliases"));
}

#[test]
fn a_date_is_the_day_that_it_is_in_the_zone() {
    let layout = layout(json!([{"name": "a", "type": {"type": "int", "logicalType": "date"}}]));
    let options = WriteOptions { layout, zone: TimeZone::get("Asia/Tokyo").unwrap(), lenient: false };
    let bytes = Writer::lone(Arc::new(options), &Record::new(row([("a", Value::Date(15 * 3_600_000))]))).unwrap();
    assert_eq!(shown(&read(&bytes, reading(None))), json!([{"a": 86_400_000}]));
}

#[test]
fn a_few_bytes_cannot_stand_for_endless_values() {
    let nulls = json!([{"name": "a", "type": {"type": "array", "items": "null"}}]);
    let trillions = [0xFE, 0xFF, 0xFF, 0xFF, 0xFF, 0x7F];
    assert!(refusal(&trillions, reading(Some(nulls))).contains("more than 64 MiB"));
    let chain = json!([{"name": "a", "type": ["null", "Row"]}]);
    assert!(refusal(&[2; 100_000], reading(Some(chain))).contains("levels deep"));
    assert!(refusal(b"id,name\n", reading(None)).contains("does not start as an Avro file does"));
}
