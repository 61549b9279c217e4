//! What counts as the expected record, and how a difference is told.

use super::{ORDERS, problems};

const PASS_ON: &str =
    "{format: 1, name: P, stages: [{id: read, type: dev_raw_data}, {id: out, type: trash, inputs: [read]}]}";

fn compared(given: &str, expected: &str, options: &str) -> String {
    problems(PASS_ON, &format!("input: {{records: [{given}]}}\nexpect: {{out: [{expected}]}}\n{options}"))
}

#[test]
fn a_value_needs_a_type_only_where_that_matters() {
    for (given, expected, is_alike) in [
        ("{$decimal: '3.00'}", "3", true),
        ("{$decimal: '3.00'}", "{$decimal: '3.0'}", false),
        ("{$integer: 3}", "3.0", true),
        ("{$integer: 3}", "{$long: 3}", false),
        ("{$float: 0.1}", "0.1", true),
        ("9007199254740993", "9007199254740992", false),
        ("'3'", "3", false),
        ("3", "'3'", false),
        ("{$datetime: 1772442840000}", "'2026-03-02T10:14:00+01:00'", true),
        ("{$date: 2026-03-02}", "{$datetime: 2026-03-02}", false),
        ("{$double: NaN}", "{$double: NaN}", true),
        ("{$integer: null}", "null", true),
        ("''", "null", false),
        ("[1, {$$ref: x}]", "[$any, {$$ref: x}]", true),
        ("[1, 2]", "[1]", false),
    ] {
        let found = compared(&format!("{{v: {given}}}"), &format!("{{v: {expected}}}"), "");
        assert_eq!(found.is_empty(), is_alike, "{given} as {expected}: {found}");
        assert!(is_alike || found.contains("record 1, /v"), "{found}");
    }
    for (expected, fault) in [
        ("{$decmal: '1'}", "record 1, /v: `$decmal` is not a type. Did you mean `$decimal`?"),
        ("{$decimal: 1.50}", "put a decimal in quotes"),
        ("{$date: yesterday}", "`yesterday` is not a time"),
        ("{$file_ref: p.yaml}", "a whole file cannot be part of a test"),
    ] {
        let found = compared("{v: 1}", &format!("{{v: {expected}}}"), "");
        assert!(found.contains(fault), "{found}");
    }
}

#[test]
fn a_diff_names_the_record_and_the_field() {
    let diff = r#"out: expected 3 records, and got 2.
  record 1 is missing
    - {"id":1}
  record 3, /gone is missing
    - true
  record 3, /new is not expected
    + {"$decimal":"1.50"}
  record 3, @kind
    - "a"
    + "b""#;
    let given = "{id: 2}, {id: 3, new: {$decimal: '1.50'}, $attributes: {kind: b}}";
    assert_eq!(compared(given, "{id: 1}, {id: 2}, {id: 3, gone: true, $attributes: {kind: a}}", ""), diff);
    assert!(compared(&["{id: 1}"; 25].join(","), &["{id: 2}"; 25].join(","), "").ends_with("  and 5 more"));
}

#[test]
fn fields_and_order_can_be_left_out_of_the_comparison() {
    let given = "{id: 1, seen: [{at: 5}]}, {id: 2, seen: []}";
    for (expected, options) in [
        ("{id: 1, seen: [{at: 9}]}, {id: 2, seen: []}", "ignore: ['/seen[*]/at']"),
        ("{id: 1}, {id: 2}", "partial: true"),
        ("{id: 2, seen: []}, {id: 1, seen: [{at: 5}]}", "any_order: true"),
        // The first would fit either, and must leave that which the second needs.
        ("{id: $any}, {id: 1}", "any_order: true\npartial: true"),
    ] {
        assert_eq!(compared(given, expected, options), "");
        assert_ne!(compared(given, expected, ""), "");
    }
    assert_ne!(compared(given, "{id: 1}, {id: 1}", "any_order: true\npartial: true"), "");
}

#[test]
fn errors_and_failures_must_be_expected() {
    let input = "input: {raw: \"id,amount\\none,2\\n2,3,4\\n3,5\\n\"}\nparameters: {LEAST: 9}\nexpect: {rejects: 1}";
    let unexpected = problems(ORDERS, input);
    assert!(unexpected.starts_with("errors: expected 0 errors, and got 2.\n  error 1 is not expected"), "{unexpected}");
    let errors =
        "errors: [{stage: read}, {stage: types, code: CONVERTER_00, message: one, record: {id: one, amount: '2'}}]";
    assert_eq!(problems(ORDERS, &format!("{input}\n{errors}")), "");
    let other = problems(ORDERS, &format!("{input}\n{}", errors.replace("_00", "_99")));
    assert!(other.ends_with("error 2, code\n    - \"CONVERTER_99\"\n    + \"CONVERTER_00\""), "{other}");

    let strict = ORDERS.replace("  inputs: [read]", "  inputs: [read]\n  on_error: stop_pipeline");
    let bad = "input: {records: [{id: one}]}";
    assert!(problems(&strict, &format!("{bad}\nexpect: {{write: []}}")).starts_with("The run failed at `types`."));
    assert_eq!(problems(&strict, &format!("{bad}\nfails: {{stage: types, code: CONVERTER_00}}")), "");
    assert!(problems(&strict, &format!("{bad}\nfails: {{stage: split}}")).contains("another way"));
    assert_eq!(problems(ORDERS, &format!("{bad}\nfails: {{}}")), "The run was to fail, and it did not.");
}

#[test]
fn events_reach_their_stages_and_a_fragment_is_tested_at_its_open_ends() {
    let pipeline = "
format: 1
name: Events
stages:
- {id: read, type: directory, events: true, settings: {directory: nowhere}}
- {id: out, type: trash, inputs: [read]}
- {id: done, type: pipeline_finisher, inputs: [read.events]}
- {id: ends, type: trash, inputs: [pipeline.start, pipeline.stop]}";
    let test = "
input: {raw: \"a\\n1\", attributes: {filename: a.csv}, outputs: {events: [{record-count: 1}]}}
partial: true
expect:
  out: [{a: '1', $attributes: {filename: a.csv}}]
  done: [{record-count: 1}]
  ends: [{user: test}, {reason: FINISHED}]";
    assert_eq!(problems(pipeline, test), "");
    let script = "for (const it of sdc.records) { it.value.n += 1; sdc.output.write(it); }";
    let stage = format!("{{id: add, type: javascript_evaluator, settings: {{script: '{script}'}}}}");
    let fragment = format!("{{format: 1, kind: fragment, name: F, stages: [{stage}]}}");
    assert_eq!(problems(&fragment, "input: {records: [{n: 1}]}\nexpect: {add: [{n: 2}]}"), "");
    let host = PASS_ON.replace("type: trash", &format!("type: fragment, fragment: {{document: {fragment}}}"));
    assert_eq!(problems(&host, "input: {raw: '{\"n\": 4}'}\nexpect: {out: [{n: 5}], out_add: 1}"), "");
}
