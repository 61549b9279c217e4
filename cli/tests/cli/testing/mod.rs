//! `millrace test`: finding tests, and reporting on them.

mod drafting;
mod judging;
mod offline;

use std::fs;

use serde_json::{Value, json};

use crate::Desk;

/// Types CSV rows, and sends those of no amount to `rejects`.
const ORDERS: &str = r#"
format: 1
name: Orders
parameters: {LEAST: '1'}
stages:
- {id: read, type: directory, settings: {directory: nowhere}}
- id: types
  type: field_type_converter
  inputs: [read]
  settings:
    by_field:
    - {fields: [/id], to: integer}
    - {fields: [/amount], to: decimal}
- id: split
  type: stream_selector
  inputs: [types]
  settings: {routes: [{output: good, condition: "${record:value('/amount') >= LEAST}"}]}
- {id: write, type: local_fs, inputs: [split.good], settings: {directory: out}}
- {id: rejects, type: trash, inputs: [split.default]}
"#;

const PASSING: &str = "tests: [{name: One order, input: {raw: \"id,amount\\n1,2.50\\n\"}, expect: {write: 1}}]";

/// What one test's problems read as, which is nothing if it passes. `test` is its members but the name.
fn problems(pipeline: &str, test: &str) -> String {
    let desk = Desk::new();
    desk.write("p.yaml", pipeline);
    desk.write("p.test.yaml", &format!("tests:\n- name: T\n  {}\n", test.trim().replace('\n', "\n  ")));
    let answer = desk.run(&["test"]);
    let lines: Vec<_> = answer.out.lines().filter_map(|line| line.strip_prefix("      ")).collect();
    assert_eq!(answer.code, i32::from(!lines.is_empty()), "{}{}", answer.out, answer.err);
    assert_eq!(fs::read_dir(desk.dir.path()).unwrap().count(), 2, "a test wrote a file");
    lines.join("\n")
}

#[test]
fn the_bundled_sample_passes_its_tests() {
    let report = Desk::new().json(&["test", concat!(env!("CARGO_MANIFEST_DIR"), "/samples")]);
    assert_eq!((&report["passed"], &report["failed"]), (&json!(2), &json!(0)));
}

#[test]
fn a_misspelt_name_fails_and_is_named() {
    for (members, problem) in [
        ("expect: {rejcts: []}", "There is no stage `rejcts`. Did you mean `rejects`?"),
        ("expect: {split.god: []}", "There is no output `split.god`. Write `split.good` or `split.default`."),
        ("expect: {split: []}", "There is no output `split`. Write `split.good` or `split.default`."),
        ("errors: [{stage: type}]", "There is no stage `type`. Did you mean `types`?"),
        ("errors: []\nstand_ins: {wirte: []}", "There is no stage `wirte`. Did you mean `write`?"),
        ("errors: []\nparameters: {LAEST: 2}", "There is no parameter `LAEST`. Did you mean `LEAST`?"),
        ("", "It expects nothing, so it could not fail. Add `expect`, `errors` or `fails`."),
    ] {
        assert_eq!(problems(ORDERS, &format!("input: {{records: []}}\n{members}")), problem);
    }
    let misspelt = problems(ORDERS, "input: {records: []}\nexpcet: {write: []}");
    assert!(misspelt.starts_with("p.test.yaml:4:3: ") && misspelt.contains("`expect`"), "{misspelt}");
    let blank = problems(ORDERS, "input: {records: []}\nexpect:\n  write:");
    assert!(blank.starts_with("p.test.yaml:5:") && blank.contains("`[]` for none"), "{blank}");
}

#[test]
fn finding_no_test_fails() {
    let desk = Desk::new();
    desk.write("good/orders.yaml", ORDERS);
    desk.write("good/orders.test.yaml", PASSING);
    for folder in ["bare", "empty", "misnamed"] {
        desk.write(&format!("{folder}/orders.yaml"), ORDERS);
    }
    desk.write("empty/orders.test.yaml", "tests: []");
    desk.write("misnamed/orders.test.yml", PASSING);
    desk.write("orphan/orders.test.yaml", PASSING);
    for (path, reason) in [
        ("bare", "No test was found here."),
        ("bare/orders.yaml", "No test was found here."),
        ("empty", "It has no test."),
        ("misnamed", "Rename it to end in .test.yaml."),
        ("orphan", "There is no orders.yaml beside it."),
        ("missing", "cannot read missing"),
    ] {
        let answer = desk.run(&["test", "good", path]);
        assert!(answer.code == 1 && answer.out.contains(reason), "{path}: {}", answer.out);
        assert!(answer.out.ends_with("1 passed, 1 failed\n"), "{path}: {}", answer.out);
    }
    assert_eq!(desk.json(&["test", "good", "good/orders.yaml", "--name", "one ORDER"])["passed"], 1);
    let filtered = desk.run(&["test", "good", "--name", "two"]);
    assert!(filtered.code == 1 && filtered.err.contains("no test has “two” in its name"), "{}", filtered.err);
}

#[test]
fn results_come_as_text_as_json_and_as_junit() {
    let desk = Desk::new();
    desk.write("orders.yaml", ORDERS);
    let tests = r#"tests:
- {name: Nothing, input: {records: []}, expect: {write: []}}
- {name: "<a> & \"b\"\a", input: {records: [{id: 1, amount: 2}]}, expect: {write: [{id: 2, amount: 2}]}}
"#;
    // As a Windows editor saves it.
    let utf16 = format!("\u{feff}{}", tests.replace('\n', "\r\n"));
    fs::write(desk.path("orders.test.yaml"), utf16.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>())
        .unwrap();
    let answer = desk.run(&["test", "--junit", "junit.xml"]);
    let diff = "write: the records are not as expected.\n  record 1, /id\n    - 2\n    + 1";
    let indented = diff.replace('\n', "\n      ");
    let listed = "ok    orders.test.yaml:2  Nothing\nFAIL  orders.test.yaml:3  <a> & \"b\"\u{fffd}";
    assert_eq!((answer.code, answer.out), (1, format!("{listed}\n      {indented}\n\n1 passed, 1 failed\n")));

    let junit = fs::read_to_string(desk.path("junit.xml")).unwrap();
    for part in [
        r#"<testsuite name="orders.test.yaml" tests="2" failures="1""#,
        "<testcase name=\"&lt;a&gt; &amp; &quot;b&quot;\u{fffd}\" classname=\"orders.test.yaml\"",
        &format!(r#"<failure message="write: the records are not as expected.">{diff}</failure>"#),
    ] {
        assert!(junit.contains(part), "{junit}");
    }
    let report: Value = serde_json::from_str(&desk.run(&["test", "--json"]).out).unwrap();
    let difference = json!({"item": "record 1", "field": "/id", "expected": "2", "actual": "1"});
    assert_eq!(report["tests"][1]["problems"][0]["differences"], json!([difference]));
    assert_eq!((&report["tests"][0]["passed"], &report["failed"]), (&json!(true), &json!(1)));
}

#[test]
fn all_of_a_file_beside_the_test_is_run_whatever_its_charset() {
    let desk = Desk::new();
    desk.write("in/orders.yaml", ORDERS);
    let rows = (0..2500).fold("\u{feff}id,amount\r\n".to_owned(), |text, id| text + &format!("{id},{}\r\n", id % 2));
    fs::write(desk.path("in/rows.csv"), rows.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()).unwrap();
    desk.write("private.csv", "id,amount\n");
    let run = |file: &str| {
        let test = format!("tests: [{{name: T, input: {{file: {file}}}, expect: {{write: 1250, rejects: 1250}}}}]");
        desk.write("in/orders.test.yaml", &test);
        desk.run(&["test"]).out
    };
    assert!(run("rows.csv").ends_with("1 passed, 0 failed\n"));
    assert!(run("gone.csv").contains("Cannot read the input gone.csv"));
    assert!(run("../private.csv").contains("it must be in the test file's folder"));
}
