//! An engine makes a test of a preview, and that test then runs anywhere.

use std::fs;

use millrace_model::Pipeline;
use millrace_model::testing::{self, PipelineTest};
use reqwest::Method;
use serde_json::{Value, json};

use crate::Desk;

/// Every record gets a fresh id before the script, which a test does not run.
const STAMPING: &str = r#"
format: 1
name: Stamping
stages:
- id: read
  type: dev_raw_data
  settings: {format: delimited, data: "n,$word\n1,'007'\n2,$any\n3,no\nfour,x\n5,too,many\n"}
- {id: types, type: field_type_converter, inputs: [read], settings: {by_field: [{fields: [/n], to: decimal}]}}
- id: stamp
  type: expression_evaluator
  inputs: [types]
  settings: {fields: [{field: /id, expression: '${uuid:uuid()}'}, {field: /at, expression: '${time:now()}'}]}
- id: script
  type: python_evaluator
  inputs: [stamp]
  settings:
    script: |
      for record in sdc.records:
          if record.value['n'] == 2:
              sdc.error.write(record, 'Two')
              continue
          record.value['big'] = record.value['n'] > 2
          sdc.output.write(record)
- {id: write, type: local_fs, inputs: [script], settings: {directory: out}}
"#;

#[test]
fn a_drafted_test_passes_offline_notices_a_change_and_shows_nothing_while_preview_is_off() {
    let desk = Desk::new();
    let _hub = desk.hub();
    let _engine = desk.engine_with(&["--install", "python"], &[]);
    let ask = |path, body: Value| desk.ask_engine(&json!({"allow": "author"}), Method::POST, path, &body);
    let document = Pipeline::from_text(STAMPING).unwrap();
    let (status, preview) = ask("/preview", json!({"document": document}));
    assert_eq!(status, 200, "{preview}");
    let request = json!({"document": document, "preview": preview});
    let (_, drafted) = ask("/tests/draft", request.clone());
    assert_eq!(drafted["result"]["problems"], json!([]), "{drafted:#}");
    let test: PipelineTest = serde_json::from_value(drafted["test"].clone()).unwrap();
    assert_eq!(test.ignore, ["/id", "/at"]);
    assert_eq!((test.expect.len(), test.expect["write"].count(), test.errors.as_ref().unwrap().count()), (1, 2, 3));
    assert_eq!(test.stand_ins["script"][0].set.as_ref().unwrap()["big"], false);

    desk.write("p.yaml", STAMPING);
    desk.write("p.test.yaml", &testing::to_yaml(std::slice::from_ref(&test)));
    assert_eq!(testing::from_yaml(&fs::read_to_string(desk.path("p.test.yaml")).unwrap()).unwrap()[0], test);
    assert_eq!(desk.json(&["test", "p.yaml"])["passed"], 1);

    let changed =
        Pipeline { tests: vec![test], ..Pipeline::from_text(&STAMPING.replace("decimal", "double")).unwrap() };
    let first_problem = || ask("/tests/run", json!({"document": changed})).1[0]["problems"][0].clone();
    assert!(first_problem()["differences"][0]["actual"].is_string());
    assert_eq!(ask("/tests/run", json!({"document": changed, "name": "Another"})).0, 400);
    let off = json!({"preview": {"snowflake": true, "other_engines": false}});
    desk.ask_hub(Method::PUT, "/organization/settings", &off);
    assert_eq!(first_problem()["differences"], json!([]));
    assert_eq!(ask("/tests/draft", request).1["code"], "preview_off");
}
