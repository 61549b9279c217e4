//! The stages that move fields about, as new stages: what they keep, and what they leave in a refused record.

use millrace_record::{FieldPath, Record, Type, Value};
use millrace_stage::{Json, Output, json};

use crate::harness::{lone_stage, process, records, values};

fn run(stage_type: &str, settings: &str, input: Vec<Record>) -> Output {
    process(stage_type, &lone_stage(stage_type, settings).stages[0].settings, input).unwrap()
}

fn one(record: &Json) -> Vec<Record> {
    records(&record.to_string())
}

fn path(text: &str) -> FieldPath {
    FieldPath::parse(text).unwrap()
}

#[test]
fn a_new_stage_loses_nothing() {
    let cases = [
        ("field_flattener", "", json!({"a": {"e": {}, "l": []}}), json!({"a.e": {}, "a.l": []})),
        ("field_flattener", "flatten: specific_fields\nfields: [/a]", json!({"a": 1}), json!({"a": 1})),
        (
            "field_order",
            "{fields: [/c, /a], extra_fields: discard}",
            json!({"a": 1, "b": 2, "c": 3}),
            json!({"c": 3, "a": 1}),
        ),
        ("field_order", "fields: [/m/y, /l]", json!({"l": [1], "m": {"y": 2}}), json!({"m.y": 2, "l": [1]})),
        ("field_order", "fields: [/m, /m/y, /m]\noutput: list", json!({"m": {"y": 2}}), json!([{"y": 2}, 2, {"y": 2}])),
        (
            "field_renamer",
            "renames: [{from: /a/a, to: /a}]\non_collision: replace",
            json!({"a": {"a": {"a": 1}}}),
            json!({"a": {"a": 1}}),
        ),
        (
            "field_splitter",
            "field: /v\ninto: [/v]\nextra_pieces: to_list",
            json!({"v": "p q "}),
            json!({"v": "p", "rest": ["q", ""]}),
        ),
        ("field_pivoter", "field: /v", json!({"v": []}), json!({"v": []})),
        ("field_pivoter", "field: /v[0]", json!({"v": [[1], 2]}), json!({"v": [1, 2]})),
        ("field_merger", "merges: [{from: /s, to: /}]\noverwrite: true", json!({"s": {"s": 1}}), json!({"s": 1})),
        (
            "field_zip",
            "zips: [{first: /a, second: /b}]\non_uneven: pad",
            json!({"a": [1], "b": []}),
            json!({"a": [1], "b": [], "zipped": [{"a": 1, "b": null}]}),
        ),
    ];
    for (stage_type, settings, input, expected) in cases {
        assert_eq!(values(&run(stage_type, settings, one(&input)).lanes[0]), [expected], "{stage_type} {settings}");
    }
}

#[test]
fn a_refused_record_is_whole() {
    let input = json!({"a.b": 1, "a": {"b": 2}, "l": [1, 2], "m": [3], "t": {"b": 4}});
    for (stage_type, settings, code) in [
        ("field_flattener", "", "FIELD_FLATTENER_04"),
        (
            "field_flattener",
            "{flatten: specific_fields, fields: [/a], in_place: false, target: /t}",
            "FIELD_FLATTENER_04",
        ),
        ("field_order", "{fields: [/a, /l, /absent], extra_fields: discard}", "FIELD_ORDER_001"),
        ("field_order", "{fields: [/l, /a, /absent], extra_fields: discard}", "FIELD_ORDER_001"),
        ("field_order", "fields: [/a]", "FIELD_ORDER_002"),
        ("field_renamer", "renames: [{from: /a, to: /a/inside}]", "FIELD_RENAMER_04"),
        ("field_pivoter", "{field: /l, item_field: /no/parent}", "LIST_PIVOT_04"),
        ("field_merger", "merges: [{from: /a, to: /t}]", "FIELD_MERGER_01"),
        ("field_merger", "merges: [{from: /a, to: /no/parent}]", "FIELD_MERGER_04"),
        ("field_zip", "zips: [{first: /l, second: /m}]", "ZIP_02"),
        ("field_zip", "zips: [{first: /l, second: /l}]", "ZIP_03"),
    ] {
        let rejected = run(stage_type, settings, one(&input)).rejected.remove(0);
        assert_eq!((rejected.error.code, &rejected.record.to_preview().value), (code, &input), "{settings}");
    }
}

#[test]
fn a_record_that_cannot_be_flattened_gets_back_each_value_that_was_taken() {
    let clashing = json!({"e": {}, "a": {"n": null, "l": [[], [1, {"x": "y"}]], "b": 2}, "a.b": 3, "z": 4});
    let huge = json!({"first": [1, "two"], "x".repeat(100_000): (0..3000).collect::<Vec<_>>(), "last": 3});
    for (settings, input) in [("", &clashing), ("drop_empty: true", &clashing), ("", &huge)] {
        let rejected = run("field_flattener", settings, one(input)).rejected.remove(0);
        assert!(rejected.record.value == one(input)[0].value, "{settings} {}", rejected.error.code);
    }
}

#[test]
fn attributes_follow_their_field() {
    for (stage_type, settings, places) in [
        ("field_flattener", "", &["/'m.l.0'"][..]),
        ("field_flattener", "{flatten: specific_fields, fields: [/m], in_place: false}", &["/'l.0'"]),
        ("field_order", "fields: [/k, /m/l]", &["/'m.l'[0]"]),
        ("field_order", "{fields: [/k, /m], output: list}", &["[1]/l[0]"]),
        ("field_renamer", "renames: [{from: /m, to: /n}]", &["/n/l[0]"]),
        ("field_pivoter", "{field: /m/l, item_field: /item}", &["/item"]),
        ("field_merger", "merges: [{from: /m/l, to: /k}]", &["/k[1]"]),
        ("field_merger", "merges: [{from: /m, to: /}]", &["/l[0]"]),
        ("field_zip", "zips: [{first: /k, second: /m/l}]", &["/m/l[0]", "/zipped[0]/l"]),
    ] {
        let mut input = one(&json!({"m": {"l": [1]}, "k": [2]}));
        input[0].set_field_attribute(&path("/m/l[0]"), "unit", "kg");
        let record = run(stage_type, settings, input).lanes[0].remove(0);
        let marked = record.paths().into_iter().filter(|path| record.field_attribute(path, "unit") == Some("kg"));
        assert_eq!(marked.map(|path| path.to_string()).collect::<Vec<_>>(), places, "{stage_type} {settings}");
    }
}

#[test]
fn a_name_is_never_run_as_an_expression() {
    for to in ["/$1${''}", r#"/${str:trim("$1")}"#, "/${str:trim($1)}"] {
        let settings = json!({"renames": [{"find_by": "regex", "from": "/(.*)", "to": to}], "on_collision": "replace"});
        let input = json!({"${1 + 1}": 1, r#"")}${2}${str:trim(""#: 2});
        let output = run("field_renamer", &settings.to_string(), one(&input));
        assert_eq!(values(&output.lanes[0]), [input], "{to}");
    }
}

#[test]
fn a_default_value_has_its_type() {
    for (settings, expected) in [
        (
            "missing_fields: use_default, default_type: datetime, default_value: '1970-01-01T00:01Z'",
            Value::DateTime(60_000),
        ),
        ("missing_fields: use_default, default_type: long", Value::Null(Type::Long)),
        ("missing_fields: use_default", "".into()),
        ("missing_fields: use_null", Value::NULL),
    ] {
        let output = run("field_order", &format!("{{fields: [/a], {settings}}}"), one(&json!({})));
        assert_eq!(output.lanes[0][0].get(&path("/a")), Some(&expected), "{settings}");
    }
}

#[test]
fn the_hash_of_a_record_depends_on_its_names_but_not_their_order() {
    let input = records(r#"{"a": 1, "b": 2} {"b": 2, "a": 1} {"a": 1, "c": 2}"#);
    let hashed = values(&run("field_hasher", "hash_record: true", input).lanes[0]);
    assert_eq!(hashed[0]["hash"], hashed[1]["hash"]);
    assert_ne!(hashed[0]["hash"], hashed[2]["hash"]);
}

#[test]
fn one_record_cannot_fill_the_memory() {
    let long = "x".repeat(100_000);
    let input = one(&json!({"l": vec![0; 3000], long: vec![0; 3000]}));
    for (stage_type, settings) in [
        ("field_flattener", ""),
        ("field_pivoter", "field: /l"),
        ("field_renamer", "renames: [{find_by: regex, from: /l, to: /m}]"),
    ] {
        assert_eq!(run(stage_type, settings, input.clone()).rejected[0].error.code, "RECORD_TOO_LARGE", "{stage_type}");
    }
}
