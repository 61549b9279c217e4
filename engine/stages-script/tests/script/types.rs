//! Fields keep their types on the way through a script, and a script's own values get the right ones.

use std::path::Path;

use millrace_record::java::ZonedPattern;
use millrace_record::{BigDecimal, FieldPath, Map, Record, Type, Value};
use millrace_stage::{Json, json};

use crate::{bench, errors, evaluating, fed};

fn of_every_type() -> Record {
    let map = |entries: Vec<(&str, Value)>| entries.into_iter().collect::<Map>();
    let zoned = ZonedPattern::ISO_ZONED.parse("2020-07-01T14:30:00.123456789+02:00[Europe/Berlin]").unwrap();
    let values = vec![
        Value::Boolean(true),
        Value::Char('é'),
        Value::Char('🙂'),
        Value::Byte(-128),
        Value::Short(7),
        Value::Integer(i32::MIN),
        Value::Long(1),
        Value::Long(i64::MAX),
        Value::Long(i64::MIN),
        Value::Float(0.1),
        Value::Float(3.0),
        Value::Float(f32::MAX),
        Value::Float(f32::INFINITY),
        Value::Double(2.0),
        Value::Double(0.1 + 0.2),
        Value::Double(1e300),
        Value::Double(5e-324),
        Value::Double(f64::NEG_INFINITY),
        "12345678901234567890.123456789000".parse::<BigDecimal>().unwrap().into(),
        "a \"b\" \\ \n\r\t\0 \u{2028} 🙂".into(),
        r"\u0041 and a last \".into(),
        Value::ByteArray(vec![0, 255, 10]),
        Value::Date(-86_400_001),
        Value::Time(3_600_123),
        Value::DateTime(1_700_000_000_123),
        Value::DateTime(i64::MAX),
        zoned.into(),
        Value::FileRef(Path::new("/data/a file").into()),
        Value::Map(Map::default()),
        Value::List(vec!["LONG".into(), Value::List(Vec::new())]),
    ];
    let nulls = Type::ALL.iter().map(|&it| (it.name(), Value::Null(it))).collect();
    let awkward =
        map(vec![("z", 1.into()), ("2024", 2.into()), ("1", 3.into()), ("__proto__", 4.into()), ("", 5.into())]);
    let root = map(vec![("values", values.into()), ("nulls", map(nulls).into()), ("names", Value::ListMap(awkward))]);
    let mut record = Record::new(Value::ListMap(root));
    record.header.set_attribute("file", "a.csv");
    record.header.set_attribute("a \"name\" \\", "é\n");
    record.set_field_attribute(&FieldPath::parse("/values[3]").unwrap(), "precision", "3");
    record
}

#[track_caller]
fn round_trip(language: &str, mut settings: Json) {
    let (bench, record) = (bench(), of_every_type());
    bench.feed.add([record.clone()]);
    settings["mode"] = json!("record");
    let mut pipeline = evaluating(language, settings);
    pipeline.settings.insert("time_zone".to_owned(), json!("America/St_Johns"));
    bench.run(&pipeline);
    assert_eq!(errors(&bench), []);
    let got = bench.sink.records().remove(0);
    assert_eq!(got.to_preview().value.to_string(), record.to_preview().value.to_string());
    assert_eq!(got, record);
}

#[test]
fn every_type_comes_back_from_javascript() {
    round_trip("javascript", json!({}));
    round_trip("javascript", json!({"nashorn": true}));
}

#[test]
fn every_type_comes_back_from_python() {
    round_trip("python", json!({}));
    round_trip("python", json!({"python_2": true}));
}

#[test]
fn every_type_comes_back_from_groovy() {
    round_trip("groovy", json!({}));
}

/// The type and the value of each item of the list that the script writes.
#[track_caller]
fn made_by(language: &str, script: &str) -> Vec<String> {
    let bench = fed([json!({})]);
    bench.run(&evaluating(language, json!({"script": script})));
    assert_eq!(errors(&bench), []);
    let view = bench.sink.views().remove(0);
    let items = view.value.as_array().unwrap().iter().enumerate();
    items.map(|(at, item)| format!("{} {item}", view.types[&format!("[{at}]")])).collect()
}

#[test]
fn javascripts_own_values_get_types() {
    let script = "
        records[0].value = [1, 2 ** 40, 0.5, 2n, 2n ** 70n, sdc.createDecimal('1.10'), new Date(5), Uint8Array.of(1),
            undefined, sdc.NULL_DATE, new Map([[1, 2]]), new Set('a'), sdc.createMap(true), 'a\\ud800'];
        output.write(records[0]);";
    let wanted = [
        "INTEGER 1",
        "LONG 1099511627776",
        "DOUBLE 0.5",
        "LONG 2",
        r#"DECIMAL "1180591620717411303424""#,
        r#"DECIMAL "1.10""#,
        "DATETIME 5",
        r#"BYTE_ARRAY "AQ==""#,
        "STRING null",
        "DATE null",
        r#"MAP {"1":2}"#,
        r#"LIST ["a"]"#,
        "LIST_MAP {}",
        "STRING \"a\u{fffd}\"",
    ];
    assert_eq!(made_by("javascript", script), wanted);
}

#[test]
fn pythons_own_values_get_types() {
    let script = "
import datetime, decimal, uuid
records[0].value = [1, 2 ** 40, 2.0, 2 ** 70, decimal.Decimal('1.10'), datetime.datetime(1970, 1, 2),
    datetime.date(1970, 1, 3), datetime.time(1), b'\\x01', None, NULL_DATE, {1: 2}, ('a',), sdc.createMap(True),
    uuid.UUID(int=0)]
output.write(records[0])";
    let wanted = [
        "INTEGER 1",
        "LONG 1099511627776",
        "DOUBLE 2.0",
        r#"DECIMAL "1180591620717411303424""#,
        r#"DECIMAL "1.10""#,
        "DATETIME 86400000",
        "DATE 172800000",
        "TIME 3600000",
        r#"BYTE_ARRAY "AQ==""#,
        "STRING null",
        "DATE null",
        r#"MAP {"1":2}"#,
        r#"LIST ["a"]"#,
        "LIST_MAP {}",
        r#"STRING "00000000-0000-0000-0000-000000000000""#,
    ];
    assert_eq!(made_by("python", script), wanted);
}

#[test]
fn a_changed_field_keeps_its_type_while_the_value_fits() {
    let scripts = [
        ("javascript", "for (const r of records) { r.value = r.value.map(it => it * 2); output.write(r); }"),
        ("python", "for r in records: r.value = [it * 2 for it in r.value]; output.write(r)"),
    ];
    for (language, script) in scripts {
        let bench = bench();
        bench.feed.add([Record::new(vec![
            Value::Byte(1),
            Value::Byte(100),
            Value::Long(1),
            Value::Double(1.5),
            i32::MAX.into(),
        ])]);
        bench.run(&evaluating(language, json!({"script": script})));
        let doubled =
            vec![Value::Byte(2), Value::Integer(200), Value::Long(2), Value::Double(3.0), Value::Long(4_294_967_294)];
        assert_eq!(bench.sink.records()[0].value, doubled.into(), "{language}");
    }
}

#[test]
fn a_record_that_is_kept_for_a_later_batch_keeps_its_types() {
    let scripts = [
        ("javascript", "if (state.last) output.write(state.last); state.last = records[0];"),
        ("python", "if state: output.write(state['last'])\nstate['last'] = records[0]"),
    ];
    for (language, script) in scripts {
        let (bench, first) = (bench(), Record::new(vec![Value::Long(1), Value::Null(Type::Date)]));
        bench.feed.add([first.clone()]);
        let mut running = bench.start(&evaluating(language, json!({"script": script})));
        running.until("the first batch", |now| now.counts.records.input == 1);
        bench.feed.add([Record::new(vec![Value::Short(1), Value::Boolean(true)])]);
        running.until("the second batch", |now| now.counts.records.input == 2);
        running.stop();
        assert_eq!(bench.sink.records()[0].value, first.value, "{language}");
    }
}

#[test]
fn a_value_that_no_field_can_hold_costs_only_its_record() {
    let scripts = [
        ("javascript", "const [r] = records; r.value.x = [r.value, new Date(NaN), 1][r.value.n]; output.write(r);"),
        (
            "python",
            "import decimal\nr, = records
r.value['x'] = [r.value, decimal.Decimal('NaN'), 1][r.value['n']]\noutput.write(r)",
        ),
    ];
    for (language, script) in scripts {
        let bench = fed((0..3).map(|n| json!({"n": n})));
        bench.run(&evaluating(language, json!({"script": script, "mode": "record"})));
        assert_eq!(bench.sink.values(), [json!({"n": 2, "x": 1})]);
        let errors = errors(&bench);
        crate::assert_has(&errors[0].1, "the record holds itself");
        crate::assert_has(&errors[1].1, "field cannot hold NaN");
    }
}
