//! Each mistake gives its exit code, and a message with the cause and the remedy.

use std::net::TcpListener;

use crate::{Desk, free_port};

#[track_caller]
fn assert_refused(desk: &Desk, args: &[&str], code: i32, mentions: &[&str]) {
    let answer = desk.run(args);
    assert_eq!(answer.code, code, "{}", answer.err);
    assert!(
        mentions.iter().all(|text| answer.err.contains(text)) && !answer.err.contains("panicked"),
        "{}",
        answer.err
    );
}

#[test]
fn a_file_that_is_no_pipeline() {
    let desk = Desk::new();
    desk.write("rows.csv", "id,name\n1,a\n");
    assert_refused(&desk, &["run", "rows.csv"], 1, &["cannot open rows.csv", "pipeline"]);
    assert_refused(&desk, &["check", "absent.yaml"], 1, &["cannot read absent.yaml", "No such file"]);
}

#[test]
fn a_cycle() {
    let desk = Desk::new();
    let stages = "[{id: in, type: dev_raw_data}, {id: a, type: expression_evaluator, inputs: [in, b]}, \
                  {id: b, type: expression_evaluator, inputs: [a]}]";
    desk.write("loop.yaml", &format!("format: 1\nname: Loop\nstages: {stages}"));
    assert_refused(&desk, &["run", "loop.yaml"], 3, &["a → b → a", "Remove one"]);
    let previewed = desk.run(&["preview", "loop.yaml", "--json"]);
    let issues = &serde_json::from_str::<serde_json::Value>(&previewed.out).unwrap()["issues"];
    assert_eq!((previewed.code, issues[0]["code"].as_str()), (3, Some("cycle")));
}

#[test]
fn a_missing_directory_or_a_misspelt_parameter() {
    let desk = Desk::new();
    desk.copying(1, 0);
    assert_refused(&desk, &["run", "copy.yaml", "--param", "SOURCE=nowhere"], 3, &["read, directory", "nowhere"]);
    assert_refused(&desk, &["run", "copy.yaml", "--param", "SORCE=in"], 2, &["`SORCE`", "it declares SOURCE"]);
}

#[test]
fn a_port_in_use() {
    let (desk, taken) = (Desk::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port().to_string();
    let in_use = format!("port {port} is in use");
    assert_refused(&desk, &["hub", "--port", &port], 1, &[&in_use, "--port"]);
    assert_refused(&desk, &["up", "--port", &free_port(), "--engine-port", &port], 1, &[&in_use, "--engine-port"]);
    assert_refused(&desk, &["engine", "--hub", &desk.url(), "--token", "t", "--port", &port], 1, &[&in_use]);
}

#[test]
fn a_hub_that_is_not_there_or_a_library_that_does_not_exist() {
    let desk = Desk::new();
    assert_refused(&desk, &["job", "list"], 1, &["cannot reach the hub", "MILLRACE_URL"]);
    assert_refused(
        &desk,
        &["engine", "--hub", &desk.url(), "--token", "t", "--library", "hadoop"],
        2,
        &["basic, change-capture, database, dev"],
    );
}
