//! What records are written as.

use super::*;
use crate::FieldPath;

fn written(options: &WriteOptions, values: &[Value]) -> (String, Vec<&'static str>) {
    let (bytes, errors) = write(options, values);
    (String::from_utf8(bytes).unwrap(), errors.iter().map(|error| error.code).collect())
}

fn list_maps(json: &str) -> Vec<Value> {
    values(&json_values(), json).iter().map(|value| Value::ListMap(value.as_map().unwrap().clone())).collect()
}

#[test]
fn json_spells_each_type_as_data_collector_does() {
    let items =
        vec![14.0.into(), f64::NAN.into(), Value::Date(86_400_000), Value::ByteArray(vec![1, 2]), Value::Char('"')];
    assert_eq!(as_json(&items.into()), r#"[14.0,"NaN",86400000,"AQI=","\""]"#);
}

#[test]
fn a_refused_record_leaves_an_array_valid() {
    let file = Value::FileRef(std::path::Path::new("a").into());
    let records = [file.clone(), 1.into(), vec![2.into(), file].into(), 3.into()];
    let array = writing(WriteLayout::Json(JsonLayout::Array));
    assert_eq!(written(&array, &records), ("[\n1,\n3\n]\n".into(), vec!["JSON_GENERATOR_01"; 2]));
}

#[test]
fn columns_follow_the_header_by_name_unless_lenient() {
    let records = list_maps(r#"{"p":[]} {"p":1,"q":2.0} {"q":3,"p":4} {"q":5} {"r":6}"#);
    let strict = writing_rows(Dialect::csv());
    assert_eq!(
        written(&strict, &records),
        ("p,q\r\n1,2.0\r\n4,3\r\n\"\",5\r\n".into(), vec!["DELIMITED_GENERATOR_01"; 2])
    );
    let lenient = WriteOptions { lenient: true, ..strict };
    assert_eq!(written(&lenient, &records).0, "p,q\r\n1,2.0\r\n3,4\r\n5\r\n6\r\n");
    assert_eq!(written(&lenient, &values(&json_values(), r#"{"p":1}"#)).1, ["DELIMITED_GENERATOR_00"]);
}

#[test]
fn a_number_that_holds_the_delimiter_is_quoted() {
    let records = list_maps(r#"{"p":-1.5,"q":1e7}"#);
    for (delimiter, row) in
        [(",", "-1.5,1.0E7"), (".", r#""-1.5"."1.0E7""#), ("-", r#""-1.5"-1.0E7"#), ("E", r#"-1.5E"1.0E7""#)]
    {
        let options = writing_rows(Dialect { delimiter: delimiter.into(), ..Dialect::csv() });
        assert_eq!(written(&options, &records).0.lines().nth(1), Some(row));
    }
}

#[test]
fn each_dialect_protects_a_value_in_its_own_way() {
    let records = list_maps(r#"{"p":"a\t\"b\"\n","q":null}"#);
    assert_eq!(written(&writing_rows(Dialect::csv()), &records).0, "p,q\r\n\"a\t\"\"b\"\"\n\",\r\n");
    assert_eq!(written(&writing_rows(Dialect::mysql()), &records).0, "p\tq\na\\\t\"b\"\\n\t\\N\n");
    let flat = WriteDelimited { dialect: Dialect::csv(), header: false, line_break_replacement: Some("|".into()) };
    assert_eq!(written(&writing(WriteLayout::Delimited(flat)), &list_maps(r#"{"p":"a\r\nb"}"#)).0, "a||b\r\n");
}

#[test]
fn text_is_one_field_of_each_record() {
    let text = |if_missing| {
        let field = FieldPath::parse("/text").unwrap();
        writing(WriteLayout::Text(WriteText { field, separator: ";".into(), if_missing }))
    };
    let mut records = list_maps(r#"{"text":"a"} {} {"text":{}}"#);
    records.push(Value::Map([("text", Value::DateTime(1500))].into_iter().collect()));
    let errors = vec!["TEXT_GENERATOR_01", "TEXT_GENERATOR_00"];
    assert_eq!(written(&text(None), &records), ("a;1970-01-01T00:00:01.5Z;".into(), errors));
    assert_eq!(written(&text(Some(";".into())), &records[..2]).0, "a;;");
}

#[test]
fn a_character_outside_the_charset_is_an_error_unless_lenient() {
    let latin1 = WriteOptions { charset: Charset::Latin1, ..writing(WriteLayout::Json(JsonLayout::Sequence)) };
    let records = ["€".into(), "é".into()];
    let (bytes, errors) = write(&latin1, &records);
    assert_eq!((&bytes[..], errors.len()), (&b"\"\xe9\"\n"[..], 1));
    assert_eq!(write(&WriteOptions { lenient: true, ..latin1 }, &records).0, b"\"?\"\n\"\xe9\"\n");
}
