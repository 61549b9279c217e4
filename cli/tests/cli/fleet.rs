//! A hub and an engine, either of which may be killed.

use serde_json::json;

use crate::{Desk, free_port, wait_until};

#[test]
fn a_job_waits_for_an_engine_and_survives_the_death_of_either_side() {
    let desk = Desk::new();
    desk.copying(12_000, 2_000);
    let hub = desk.hub();
    let job = desk.start_job(&[]);
    assert_eq!((&desk.status(&job)["status"], &desk.status(&job)["engines"]), (&json!("ACTIVE"), &json!([])));

    let token = desk.engine_token();
    let engine = desk.engine(&token);
    wait_until("the hub has counts", || desk.records_read(&job) >= 1_000);
    drop(engine);
    let engine = desk.engine(&token);
    wait_until("the engine has resumed", || desk.lines_written() >= 5_000);

    drop(hub);
    let before = desk.lines_written();
    wait_until("the job goes on without the hub", || desk.lines_written() >= (before + 1_000).min(11_999));
    let hub = desk.hub();
    wait_until("every record is counted", || desk.records_read(&job) >= 12_000);
    desk.json(&["job", "stop", &job]);
    desk.wait_until_inactive(&job);
    desk.assert_copied(12_000);

    drop((engine, hub));
    let _hub = desk.hub();
    assert_eq!(desk.status(&job)["records"], json!({ "input": 12_000, "output": 12_000, "error": 0 }));
}

#[test]
fn a_job_stopped_while_its_engine_is_dead_is_closed_and_not_resumed() {
    let desk = Desk::new();
    desk.copying(100_000, 1_000);
    let _hub = desk.hub();
    let token = desk.engine_token();
    let engine = desk.engine(&token);
    let job = desk.start_job(&[]);
    wait_until("the hub has counts", || desk.records_read(&job) > 0);
    drop(engine);
    let at_death = desk.lines_written() as u64;
    assert_eq!(desk.json(&["job", "stop", &job])["status"], "DEACTIVATING");

    let _engine = desk.engine(&token);
    desk.wait_until_inactive(&job);
    let counted = desk.records_read(&job);
    assert!(counted <= at_death + 1, "{counted} records were counted, and {at_death} lines had been ended");
    desk.assert_copied(counted);
}

#[test]
fn up_resumes_its_jobs_after_a_clean_stop_and_takes_its_engine_with_it() {
    let desk = Desk::new();
    desk.copying(6_000, 2_000);
    let up = || {
        let up = desk.spawn(&["up", "--data-dir", "hub", "--port", &desk.port, "--engine-port", &free_port()]);
        wait_until("the hub answers", || desk.run(&["job", "list"]).code == 0);
        up
    };
    let first = up();
    let job = desk.start_job(&[]);
    wait_until("the job is under way", || desk.lines_written() > 500);
    assert_eq!(first.terminate(), Some(0));
    desk.assert_copied(desk.lines_written() as u64);

    let second = up();
    wait_until("every record is counted", || desk.records_read(&job) >= 6_000);
    assert_eq!((&desk.status(&job)["status"], &desk.status(&job)["engines"]), (&json!("ACTIVE"), &json!(["local"])));
    assert_eq!(second.terminate(), Some(0));
    desk.assert_copied(6_000);
}

#[test]
fn a_job_that_cannot_start_says_why() {
    let desk = Desk::new();
    desk.copying(1, 0);
    let _hub = desk.hub();
    let _engine = desk.engine(&desk.engine_token());
    let job = desk.start_job(&["--param", "SOURCE=nowhere"]);
    desk.wait_until_inactive(&job);
    assert!(desk.status(&job)["problem"]["message"].as_str().unwrap().contains("nowhere"), "{}", desk.status(&job));
    assert!(desk.run(&["job", "list"]).out.contains("nowhere"));
}

#[test]
fn a_secret_is_stored_by_reference_and_reaches_the_job() {
    let desk = Desk::new();
    let target = desk.path("out");
    let pipeline = format!(
        "
format: 1
name: Secret
parameters: {{API_TOKEN: t0p/s3cret+x}}
stages:
  - {{id: in, type: dev_raw_data, settings: {{data: '{{}}'}}}}
  - {{id: set, type: expression_evaluator, inputs: [in], settings: {{fields: [{{field: /key, expression: '${{API_TOKEN}}'}}]}}}}
  - {{id: out, type: local_fs, inputs: [set], settings: {{directory: {target:?}}}}}
"
    );
    desk.write("copy.yaml", &pipeline);
    let _hub = desk.hub();
    let _engine = desk.engine(&desk.engine_token());
    let job = desk.start_job(&[]);
    desk.wait_until_inactive(&job);
    assert_eq!(std::fs::read_to_string(&desk.output_files()[0]).unwrap().trim(), r#"{"key":"t0p/s3cret+x"}"#);

    let exported = desk.run(&["pipeline", "export", desk.status(&job)["pipeline"]["id"].as_str().unwrap()]).out;
    assert!(exported.contains("millrace-secret:") && !exported.contains("s3cret"), "{exported}");
}

#[test]
fn an_engine_with_a_wrong_token_gives_up_and_says_how_to_get_one() {
    let desk = Desk::new();
    let _hub = desk.hub();
    let answer = desk.run(&["engine", "--hub", &desk.url(), "--token", "wrong"]);
    assert_eq!(answer.code, 1);
    assert!(answer.err.contains("millrace token create --engine"), "{}", answer.err);
}

#[test]
fn a_second_hub_on_the_same_folder_is_refused() {
    let desk = Desk::new();
    let _hub = desk.hub();
    let answer = desk.run(&["hub", "--data-dir", "hub", "--port", "0"]);
    assert_eq!(answer.code, 1);
    assert!(answer.err.contains("another hub is using hub"), "{}", answer.err);
}
