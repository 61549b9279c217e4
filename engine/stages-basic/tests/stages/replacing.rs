//! What new replacers, mappers and base64 stages do where Data Collector's would lose data.

use millrace_record::{FieldPath, Record};
use millrace_stage::Output;

use crate::harness::{lone_stage, process, records};

fn run(stage_type: &str, settings: &str, input: Vec<Record>) -> Output {
    process(stage_type, &lone_stage(stage_type, settings).stages[0].settings, input).unwrap()
}

#[test]
fn nothing_is_bent_or_dropped() {
    let lower = "operate_on: names\nmapping: ${str:toLower(f:name())}";
    let swap = "operate_on: names\nmapping: \"${f:name() == 'a' ? 'b' : 'a'}\"";
    let fixed = "operate_on: paths\nmapping: /t\nallow_structure_change: false";
    let fill = "nulls: [{fields: [/a]}]\nfills: [{fields: [/a], new_value: 'yes'}]";
    let cases = [
        ("field_mapper", lower, r#"{"A":1,"b":2}"#, r#"{"a":1,"b":2}"#),
        ("field_mapper", lower, r#"{"A":1,"a":2}"#, "INVALID_EVALUATED_FIELD_PATH_02"),
        ("field_mapper", swap, r#"{"a":1,"b":2}"#, r#"{"b":1,"a":2}"#),
        ("field_mapper", "operate_on: paths\nmapping: ${f:path()}", r#"{"a":1,"l":[2]}"#, r#"{"a":1,"l":[2]}"#),
        ("field_mapper", "operate_on: paths\nmapping: /l", r#"{"a":1,"l":[2]}"#, r#"{"l":[1,2]}"#),
        ("field_mapper", fixed, r#"{"a":1}"#, "INVALID_EVALUATED_FIELD_PATH_02"),
        ("value_replacer", fill, r#"{"a":true}"#, "VALUE_REPLACER_00"),
        ("base64_decoder", "field: /a", r#"{"a":"dA==dGVh"}"#, "DATA_FORMAT_302"),
        ("base64_decoder", "field: /a", r#"{"a":"/w=="}"#, "DATA_FORMAT_302"),
        ("base64_encoder", "field: /a", r#"{"a":null}"#, r#"{"a":null}"#),
    ];
    for (stage_type, settings, input, expected) in cases {
        let output = run(stage_type, settings, records(input));
        let passed = output.lanes[0].first().map(|record| record.to_preview().value.to_string());
        assert_eq!(passed.unwrap_or_else(|| output.rejected[0].error.code.to_owned()), expected, "{settings}");
    }
}

#[test]
fn a_mapped_field_keeps_its_attributes() {
    let path = |text| FieldPath::parse(text).unwrap();
    for (settings, moved) in [
        ("operate_on: names\nmapping: ${str:toUpper(f:name())}", "/M/B"),
        ("operate_on: paths\nmapping: /${f:name()}", "/b"),
        ("operate_on: paths\nmapping: /all\naggregation: ${fields}", "/all[1]"),
    ] {
        let mut input = records(r#"{"a": 1, "m": {"b": 2}}"#);
        input[0].set_field_attribute(&path("/m/b"), "unit", "kg");
        let output = run("field_mapper", settings, input);
        assert_eq!(output.lanes[0][0].field_attribute(&path(moved), "unit"), Some("kg"), "{settings}");
    }
}

#[test]
fn a_record_that_keeps_doubling_is_refused() {
    let input = format!(r#"["{}"{}]"#, "x".repeat(500_000), ", 0".repeat(60));
    for (stage_type, settings) in [
        ("field_replacer", "rules: [{fields: '[*]', new_value: '${f:parent()}'}]"),
        ("field_mapper", "mapping: ${f:parent()}"),
    ] {
        assert_eq!(run(stage_type, settings, records(&input)).rejected[0].error.code, "RECORD_TOO_LARGE");
    }
}
