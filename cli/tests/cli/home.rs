//! `millrace local`: an engine's own pipelines, alone and with a hub.

use std::fs;
use std::io::Write;
use std::process::Stdio;

use reqwest::Method;
use serde_json::{Value, json};

use crate::desk::{Answer, Desk, LOG, Process, free_port, rest, wait_until};

const SECRET: &str = "t0p-s3cret-x";

/// An engine in the default data folder, so that `millrace local` finds it with no option.
fn start(desk: &Desk, options: &[&str]) -> Process {
    let engine = desk.spawn(&[&["engine", "--name", "laptop", "--port", &free_port()], options].concat());
    wait_until("the engine answers", || local(desk, &["list"]).code == 0);
    engine
}

/// Registered, and signed in as the hub's administrator.
fn start_registered(desk: &Desk) -> Process {
    let engine = start(desk, &["--hub", &desk.url(), "--token", &desk.engine_token()]);
    let mut login = desk.command(&["local", "login"]).stdin(Stdio::piped()).stdout(Stdio::null()).spawn().unwrap();
    login.stdin.take().unwrap().write_all(&fs::read(desk.path("hub/admin.token")).unwrap()).unwrap();
    assert!(login.wait().unwrap().success());
    engine
}

fn local(desk: &Desk, args: &[&str]) -> Answer {
    desk.run(&[&["local"], args].concat())
}

fn ask(desk: &Desk, args: &[&str]) -> Value {
    desk.json(&[&["local"], args].concat())
}

fn refused(desk: &Desk, args: &[&str], code: i32, reason: &str) {
    let answer = local(desk, args);
    assert!(answer.code == code && answer.err.contains(reason), "{args:?} gave {}: {}", answer.code, answer.err);
}

fn edit(desk: &Desk, stem: &str, old: &str, new: &str) {
    let name = format!("millrace-engine/pipelines/{stem}.yaml");
    let text = fs::read_to_string(desk.path(&name)).unwrap();
    assert!(text.contains(old), "{text}");
    desk.write(&name, &text.replace(old, new));
}

/// It writes one record to a folder that is named after its secret.
fn with_secret(desk: &Desk) {
    let document = json!({
        "format": 1, "name": "Keyed", "description": "first", "parameters": {"API_TOKEN": SECRET},
        "stages": [
            {"id": "read", "type": "dev_raw_data", "settings": {"format": "json", "data": "{\"id\": 1}", "stop_at_end": true}},
            {"id": "write", "type": "local_fs", "inputs": ["read"], "settings": {"directory": "out/${API_TOKEN}"}},
        ],
    });
    desk.write("keyed.json", &document.to_string());
}

fn run_keyed(desk: &Desk, id: &str) {
    let _ = fs::remove_dir_all(desk.path("millrace-engine/files/out"));
    ask(desk, &["start", id, "--reset-origin"]);
    assert_eq!(ask(desk, &["wait", id])["job"]["records"]["output"], 1);
    assert!(desk.path("millrace-engine/files/out").join(SECRET).is_dir());
}

#[test]
fn a_local_run_goes_on_after_a_kill_and_a_restart_and_writes_each_record_once() {
    let desk = Desk::new();
    desk.copying(3000, 1000);
    let mut engine = start(&desk, &[]);
    ask(&desk, &["import", "copy.yaml"]);
    ask(&desk, &["start", "Copy", "--wait"]);
    refused(&desk, &["start", "copy"], 1, "is running");
    refused(&desk, &["delete", "copy"], 1, "is running");
    let read = || ask(&desk, &["status", "copy"])["job"]["records"]["input"].as_u64().unwrap();

    wait_until("some is read", || read() > 200);
    drop(engine);
    engine = start(&desk, &[]);
    wait_until("more is read", || read() > 1200);
    assert_eq!(engine.terminate(), Some(0));
    let _engine = start(&desk, &[]);
    wait_until("all is read", || read() == 3000);
    let job = &ask(&desk, &["stop", "copy"])["job"];
    assert_eq!((&job["status"], &job["run_count"]), (&json!("INACTIVE"), &json!(1)));
    desk.assert_copied(3000);

    ask(&desk, &["reset-origin", "copy"]);
    ask(&desk, &["start", "copy"]);
    wait_until("it is read again", || read() > 0);
    refused(&desk, &["start", "copy", "--param", "SORCE=x"], 1, "SORCE");
    refused(&desk, &["publish", "copy", "-m", "First"], 1, "not registered with a hub");
    fs::remove_file(desk.path("millrace-engine/pipelines/copy.yaml")).unwrap();
    assert!(local(&desk, &["list"]).err.contains("copy.yaml, has gone"));
    ask(&desk, &["stop", "copy", "--force"]);
    assert_eq!(ask(&desk, &["list"]), json!([]));
}

#[test]
fn home_is_closed_to_strangers_and_its_ids_reach_no_other_file() {
    let desk = Desk::new();
    let _engine = start(&desk, &[]);
    let read = |name: &str| fs::read_to_string(desk.path("millrace-engine").join(name)).unwrap().trim().to_owned();
    let call = |method, path: &str, token: &str, body: Value| {
        rest::send(method, &format!("{}/api/v1{path}", read("url")), token, &body)
    };
    let routes = [
        "GET /home",
        "GET /home/pipelines",
        "GET /live",
        "GET /catalog",
        "POST /engines/this/tickets",
        "POST /pipelines",
        "GET /pipelines/a",
        "POST /pipelines/a/draft-run",
        "POST /jobs/a/stop",
        "POST /jobs/a/errors",
        "PUT /home/hub-user",
    ];
    for (method, path) in routes.map(|route| route.split_once(' ').unwrap()) {
        for token in ["", "guess"] {
            assert_eq!(call(method.parse().unwrap(), path, token, Value::Null).0, 401, "{path}");
        }
    }
    desk.write("millrace-engine/outside.yaml", "format: 1\nname: Outside\nstages: []\n");
    for id in ["..%2Foutside", "~2E~2E~2Foutside"] {
        assert_eq!(call(Method::GET, &format!("/pipelines/{id}"), &read("admin.token"), Value::Null).0, 404);
    }

    let setup = |code: &str| json!({"code": code, "name": "Ann", "email": "ann@example.test", "password": "long enough to pass"});
    let code = read("setup.code");
    assert_eq!(
        [&"guess".to_owned(), &code, &code].map(|code| call(Method::POST, "/setup", "", setup(code)).0),
        [400, 200, 409]
    );
    let guess = || call(Method::POST, "/session", "", json!({"email": "ann@example.test", "password": "guess"})).0;
    assert_eq!(std::iter::repeat_with(guess).take(11).position(|status| status == 429), Some(10));
}

#[test]
fn a_secret_stays_out_of_files_and_exports_and_follows_its_pipeline_to_the_hub_and_back() {
    let desk = Desk::new();
    let hub = desk.hub();
    let _engine = start_registered(&desk);
    with_secret(&desk);
    ask(&desk, &["import", "keyed.json"]);
    run_keyed(&desk, "keyed");

    desk.write("millrace-engine/pipelines/seven.txt", r#"{"id": 7}"#);
    let test = "tests:\n- {name: Seven, input: {file: seven.txt}, expect: {write: [{id: 7}]}}\n";
    desk.write("millrace-engine/pipelines/keyed.test.yaml", test);
    ask(&desk, &["publish", "keyed", "-m", "First"]);
    let is_changed = || ask(&desk, &["status", "keyed"])["kind"]["is_changed"] == true;
    desk.write("millrace-engine/pipelines/seven.txt", r#"{"id": 8}"#);
    assert!(is_changed());
    desk.write("millrace-engine/pipelines/keyed.test.yaml", &test.replace("expect", "expcet"));
    run_keyed(&desk, "keyed");
    refused(&desk, &["publish", "keyed", "-m", "Slip"], 1, "keyed.test.yaml:2:");
    ask(&desk, &["revert", "keyed"]);
    assert!(!is_changed());
    assert_eq!(ask(&desk, &["download", "Keyed"])["id"], "keyed-2");
    fs::remove_file(desk.path("millrace-engine/pipelines/keyed.test.yaml")).unwrap();
    fs::remove_file(desk.path("millrace-engine/pipelines/seven.txt")).unwrap();
    assert_eq!(desk.run(&["test", "millrace-engine/pipelines"]).code, 0, "the test has not come back whole");
    run_keyed(&desk, "keyed-2");
    ask(&desk, &["export", "keyed"]);
    refused(&desk, &["export", "keyed"], 1, "Keyed.json exists");
    for name in ["Keyed.json", "millrace-engine/pipelines/keyed.yaml", "millrace-engine/pipelines/keyed-2.yaml", LOG] {
        assert!(!fs::read_to_string(desk.path(name)).unwrap().contains(SECRET), "{name}");
    }

    edit(&desk, "keyed", "out/${API_TOKEN}", "elsewhere/${API_TOKEN}");
    refused(&desk, &["start", "keyed", "--wait"], 1, "saved for another address");
    refused(&desk, &["publish", "keyed", "-m", "Moved"], 3, "saved for another address");
    drop(hub);
    refused(&desk, &["start", "keyed-2", "--wait"], 1, "The hub does not answer this engine");
    ask(&desk, &["stop", "keyed-2"]);
    ask(&desk, &["logout"]);
    refused(&desk, &["start", "keyed-2", "--wait"], 1, "This secret is kept by a hub. Sign in");
}

#[test]
fn versions_are_published_reverted_and_got_and_a_draft_on_the_hub_stays() {
    let desk = Desk::new();
    let _hub = desk.hub();
    let _engine = start_registered(&desk);
    with_secret(&desk);
    ask(&desk, &["import", "keyed.json"]);
    let publish = || ask(&desk, &["publish", "keyed", "-m", "More"])[0]["version"].clone();
    let kind = || ask(&desk, &["list"])[0]["kind"].clone();
    let first = publish();
    refused(&desk, &["publish", "keyed", "-m", "Again"], 1, "Nothing has changed since v1");

    let on_hub = format!("/pipelines/{}", ask(&desk, &["published"])[0]["id"].as_str().unwrap());
    let mut draft = desk.must(Method::POST, &format!("{on_hub}/draft"), &json!({"version": first["id"]}));
    draft["document"]["description"] = json!("a colleague's work");
    desk.must(
        Method::PUT,
        &format!("{on_hub}/draft"),
        &json!({"revision": draft["revision"], "document": draft["document"]}),
    );

    for (old, new) in [("first", "second"), ("second", "third")] {
        edit(&desk, "keyed", old, new);
        assert_eq!(kind()["is_changed"], true);
        publish();
    }
    edit(&desk, "keyed", "third", "a mistake");
    assert!(local(&desk, &["list"]).out.contains("Keyed *  published v3"));
    refused(&desk, &["get", "keyed", "2"], 1, "--discard");
    ask(&desk, &["revert", "keyed"]);
    assert_eq!(kind(), json!({"type": "published", "version": "3", "is_changed": false}));

    ask(&desk, &["get", "keyed", "v2"]);
    edit(&desk, "keyed", "second", "a branch");
    assert_eq!(publish()["number"], "2.1");
    let history = ask(&desk, &["history", "keyed"]);
    assert_eq!(history.as_array().unwrap().iter().map(|it| &it["number"]).collect::<Vec<_>>(), ["2.1", "3", "2", "1"]);
    let kept = desk.get(&on_hub);
    assert_eq!((&kept["document"], &kept["summary"]["published"]["number"]), (&draft["document"], &json!("2.1")));
}

#[test]
fn tests_in_a_pipelines_own_file_move_beside_it_when_it_is_saved() {
    let desk = Desk::new();
    let _engine = start(&desk, &[]);
    let read = |name: &str| fs::read_to_string(desk.path("millrace-engine").join(name)).unwrap();
    let tests = "tests:\n- {name: Inner, input: {records: []}, expect: {bin: []}}\n";
    desk.write("millrace-engine/pipelines/own.yaml", &format!("format: 1\nname: Own\nstages: []\n{tests}"));
    let (url, token) = (format!("{}/api/v1/pipelines/own", read("url").trim()), read("admin.token"));
    let mut detail = rest::send(Method::GET, &url, token.trim(), &Value::Null).1;
    detail["document"]["description"] = json!("edited");

    let draft = json!({"revision": detail["revision"], "document": detail["document"]});
    let (status, saved) = rest::send(Method::PUT, &format!("{url}/draft"), token.trim(), &draft);
    assert_eq!((status, &saved["document"]), (200, &detail["document"]));
    assert!(read("pipelines/own.test.yaml").contains("Inner") && !read("pipelines/own.yaml").contains("Inner"));
}

#[test]
fn a_job_that_is_stopped_on_its_engine_stays_stopped_and_the_hub_says_by_whom() {
    let desk = Desk::new();
    desk.copying(100_000, 200);
    let _hub = desk.hub();
    let _engine = start_registered(&desk);
    let job = desk.start_job(&["--failover"]);
    wait_until("the job reads", || desk.records_read(&job) > 0);
    assert_eq!(ask(&desk, &["list"])[0]["kind"], json!({"type": "controlled", "job": "Copy", "version": "1"}));
    refused(&desk, &["delete", "Copy"], 1, "The hub controls this pipeline");

    ask(&desk, &["stop", "Copy"]);
    desk.wait_until_inactive(&job);
    let problem = &desk.status(&job)["problem"];
    assert_eq!(problem["message"], "Stopped on the engine “laptop” by its administrator, Administrator.");
    desk.assert_copied(desk.records_read(&job));
    assert_eq!(ask(&desk, &["list"]), json!([]));
}
