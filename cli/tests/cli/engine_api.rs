//! What a browser asks of an engine, with tickets from a real hub.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use millrace_model::Pipeline;
use reqwest::Method;
use serde_json::{Value, json};

use crate::rest::send;
use crate::{Desk, Process, wait_until};

impl Desk {
    pub fn only_engine(&self) -> Value {
        let engines = self.ask_hub(Method::GET, "/engines", &Value::Null);
        engines.get("items").unwrap_or(&engines)[0]["id"].clone()
    }

    /// Starts the desk's one engine, and waits until it takes tickets.
    pub fn engine_with(&self, options: &[&str], variables: &[(&str, &str)]) -> Process {
        let (url, token) = (self.url(), self.engine_token());
        let mut command =
            self.command(&[&["engine", "--hub", &url, "--token", &token, "--data-dir", "engine"], options].concat());
        command.envs(variables.iter().copied());
        let engine = self.launch(command);
        let catalog = || self.ask_engine(&json!({"allow": "author"}), Method::GET, "/catalog", &Value::Null).0;
        wait_until("the engine takes tickets", || self.only_engine().is_string() && catalog() == 200);
        engine
    }

    pub fn ask_engine(&self, grant: &Value, method: Method, path: &str, body: &Value) -> (u16, Value) {
        let ticket =
            self.ask_hub(Method::POST, &format!("/engines/{}/tickets", self.only_engine().as_str().unwrap()), grant);
        send(
            method,
            &format!("{}/api/v1{path}", ticket["url"].as_str().unwrap()),
            ticket["token"].as_str().unwrap(),
            body,
        )
    }
}

/// Every file and folder, with the content of each file.
pub fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| contents(&path).into_iter().chain([(path.clone(), fs::read(&path).unwrap_or_default())]))
        .collect()
}

#[test]
fn an_engine_keeps_nothing_of_a_validation_or_a_preview_even_one_that_writes() {
    let desk = Desk::new();
    desk.copying(5, 0);
    let _hub = desk.hub();
    let _engine = desk.engine(&desk.engine_token());
    let ask = |path, body: Value| desk.ask_engine(&json!({"allow": "author"}), Method::POST, path, &body);
    wait_until("the engine takes tickets", || desk.only_engine().is_string() && ask("/preview", json!({})).0 == 422);
    let (source, target) = (desk.path("in"), desk.path("out"));
    let yaml = format!(
        "
format: 1
name: Tidy
stages:
  - {{id: read, type: directory, settings: {{directory: {source:?}, after_reading: delete}}}}
  - {{id: once, type: record_deduplicator, inputs: [read]}}
  - {{id: write, type: local_fs, inputs: [once.unique, once.duplicate], settings: {{directory: {target:?}}}}}
"
    );
    let document = Pipeline::from_text(&yaml).unwrap();
    let before = (contents(&desk.path("engine")), contents(&source));

    assert_eq!(ask("/validate", json!({"document": document})).1["issues"], json!([]));
    let (_, read) = ask("/preview", json!({"document": document, "records": 3}));
    assert_eq!((read["stages"]["once"]["outputs"][0].as_array().unwrap().len(), target.exists()), (3, false));
    let mut given = json!({"read": read["stages"]["read"]});
    assert_eq!(ask("/preview", json!({"document": document, "given": given, "write": true})).0, 200);
    desk.assert_copied(3);
    fs::remove_dir_all(&target).unwrap();
    assert_eq!(ask("/preview", json!({"document": document, "write": true})).0, 200);
    desk.assert_copied(5);
    assert_eq!((contents(&desk.path("engine")), contents(&source)), before);

    given["read"]["outputs"][0][1]["types"]["/id"] = json!("BOOLEAN");
    for (name, value, field) in [
        ("given", given, "given.read.outputs[0][1]"),
        ("records", json!(0), "records"),
        ("time_limit_millis", json!(120_001), "time_limit_millis"),
    ] {
        let (status, refusal) = ask("/preview", json!({"document": document, name: value}));
        assert_eq!((status, &refusal["field"]), (400, &json!(field)));
    }
}

#[test]
fn a_jobs_snapshots_and_alerts_take_a_ticket_for_that_job_and_survive_its_engine() {
    let desk = Desk::new();
    desk.copying(100_000, 100);
    let rule = r#"rules: [{id: third, kind: data, enabled: true, on: read, condition: "${record:value('/id') == 2}"}]"#;
    let pipeline =
        fs::read_to_string(desk.path("copy.yaml")).unwrap().replace("{SOURCE:", "{API_TOKEN: s3cret, SOURCE:");
    desk.write("copy.yaml", &(pipeline + rule));
    let _hub = desk.hub();
    let token = desk.engine_token();
    let engine = desk.engine(&token);
    let (job, other) = (desk.start_job(&[]), desk.start_job(&["--label", "elsewhere"]));
    wait_until("the job runs", || desk.records_read(&job) > 2);
    let with = |grant: Value, method, path: &str| {
        let body = if method == Method::POST { json!({"name": "Now", "records": 2}) } else { Value::Null };
        desk.ask_engine(&grant, method, &format!("/jobs/{job}/{path}"), &body)
    };
    let ask = |method, path| with(json!({"allow": "monitor", "job": job}), method, path);

    let (status, asked) = ask(Method::POST, "snapshots");
    assert_eq!((status, &asked["id"], &asked["captured_at"]), (201, &json!("1"), &Value::Null));
    wait_until("it is captured", || ask(Method::GET, "snapshots").1[0]["captured_at"].is_i64());
    let routes = [
        (Method::POST, "errors"),
        (Method::GET, "replays"),
        (Method::GET, "snapshots"),
        (Method::POST, "snapshots"),
        (Method::GET, "snapshots/1"),
        (Method::DELETE, "snapshots/1"),
        (Method::GET, "rules"),
        (Method::DELETE, "rules/third/alert"),
    ];
    for (method, path) in routes {
        assert_eq!(with(json!({"allow": "monitor", "job": other}), method.clone(), path).0, 403, "{method} {path}");
        assert_eq!(with(json!({"allow": "author"}), method.clone(), path).0, 403, "{method} {path}");
    }
    let alert = ask(Method::GET, "rules").1[0]["alert"].clone();
    assert_eq!(alert["text"], "A record matched.");

    drop(engine);
    let _engine = desk.engine(&token);
    desk.json(&["job", "stop", &job]);
    desk.wait_until_inactive(&job);
    let (rules, snapshot) = (ask(Method::GET, "rules").1, ask(Method::GET, "snapshots/1").1);
    assert_eq!((&rules[0]["alert"], &rules[0]["evaluated"]), (&alert, &json!(desk.records_read(&job))));
    assert_eq!(snapshot["preview"]["stages"]["read"]["outputs"][0].as_array().unwrap().len(), 2);
    assert!(snapshot["document"]["parameters"]["API_TOKEN"].as_str().unwrap().starts_with("millrace-secret:"));
    assert_eq!(ask(Method::POST, "snapshots").1["code"], "not_running");
    assert_eq!([ask(Method::DELETE, "rules/third/alert").0, ask(Method::DELETE, "snapshots/1").0], [204, 204]);
    assert_eq!((&ask(Method::GET, "rules").1[0]["alert"], ask(Method::GET, "snapshots/1").0), (&Value::Null, 404));
}
