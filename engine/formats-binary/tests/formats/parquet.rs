//! Parquet's inferred schemas, and schemas that it cannot hold.

use millrace_formats_binary::avro::{Packing, SchemaSource};
use millrace_formats_binary::parquet::Codec;
use millrace_formats_binary::{ReadLayout, WriteLayout, Writer};
use millrace_record::{Record, Value};
use serde_json::json;

use crate::{options, read, refusal, row, shown, write};

fn inferred() -> WriteLayout {
    WriteLayout::Parquet(SchemaSource::Inferred, Codec::Lz4)
}

#[test]
fn an_inferred_schema_has_room_for_later_records() {
    let prices = |items: &[Value]| Value::List(items.to_vec());
    let first =
        row([("order id", 1.into()), ("prices", prices(&[1.into(), 2.5.into()])), ("to", row([("zip", "07".into())]))]);
    let second = row([("prices", prices(&[])), ("order id", i64::MAX.into())]);
    let bytes = write(&[Record::new(first), Record::new(second)], inferred());
    let expected = json!([
        {"order id": 1, "prices": [1.0, 2.5], "to": {"zip": "07"}},
        {"order id": i64::MAX, "prices": [], "to": null},
    ]);
    assert_eq!(shown(&read(&bytes, ReadLayout::Parquet)), expected);
}

#[test]
fn an_inferred_schema_never_bends_a_record() {
    let mut writer = Writer::new(options(inferred(), true));
    let mut write = |name, value: Value| writer.write(&Record::new(row([(name, value)])), &mut Vec::new()).is_ok();
    assert_eq!([write("a", 1.into()), write("a", 1.5.into()), write("b", 1.into())], [true, false, false]);
}

#[test]
fn a_schema_that_parquet_cannot_hold_is_refused_before_any_record() {
    for (kind, reason) in [(json!(["int", "string"]), "is a union"), (json!(["null", "Row"]), "contains itself")] {
        let schema = json!({"type": "record", "name": "Row", "fields": [{"name": "a", "type": kind}]});
        assert!(Packing::Spool.parse(&schema.to_string()).unwrap_err().contains(reason));
    }
}

#[test]
fn a_footer_of_endless_nesting_is_refused_before_it_is_parsed() {
    let group_of_one = [0x48, 1, b'g', 0x15, 2, 0];
    let footer = [&[0x15, 2, 0x19, 0xFC, 0x90, 0x4E][..], &group_of_one.repeat(10_000)].concat();
    let file = [b"PAR1", &footer[..], &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat();
    assert!(refusal(&file, ReadLayout::Parquet).contains("levels deep"));
}
