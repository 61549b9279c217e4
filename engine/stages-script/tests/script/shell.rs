//! The Shell executor.

use millrace_model::Pipeline;
use millrace_stage::{Json, json};
use millrace_trials::{pipeline, stage, until};

use crate::processes::until_gone;
use crate::{assert_has, errors, fed, issue_of};

/// With the record's `/text` in `TEXT`.
fn shell(mut settings: Json) -> Pipeline {
    settings["parameters"] = json!([{"name": "TEXT", "value": "${record:value('/text')}"}]);
    pipeline([stage("feed", Json::Null), stage("shell", settings)])
}

#[test]
fn a_value_reaches_the_script_as_it_is_and_never_as_code() {
    let texts = ["plain", "a'b\"c; touch made", "$(touch made) `touch made`", "two\nlines é"];
    let bench = fed(texts.map(|text| json!({"text": text})));
    bench.run(&shell(json!({"script": "printf '%s|%s|' \"${TEXT}\" '${1 + 1}' >> out\r\n"})));
    let wanted: String = texts.map(|text| format!("{text}|${{1 + 1}}|")).concat();
    assert_eq!(std::fs::read_to_string(bench.path().join("out")).unwrap(), wanted);
    assert!(!bench.path().join("made").exists());
}

#[test]
fn a_failure_makes_an_error_record_with_what_was_printed_but_no_secret() {
    let bench = fed(["0", "3", "0"].map(|status| json!({"text": status})));
    let secrets = json!([{"name": "KEY", "value": "s3cr3t"}]);
    bench
        .run(&shell(json!({"script": "echo \"no luck with $KEY\" >&2; exit \"$TEXT\"", "secret_parameters": secrets})));
    let message = "Script return non-zero value: 3. It printed: no luck with [secret]";
    assert_eq!(errors(&bench), [("SHELL_003".to_owned(), message.to_owned())]);
}

#[test]
fn a_value_that_no_variable_can_hold_costs_only_its_record() {
    let bench = fed(["a\0b".to_owned(), "x".repeat(3_000_000), "fine".to_owned()].map(|text| json!({"text": text})));
    bench.run(&shell(json!({"script": "printf %s \"$TEXT\" >> out"})));
    assert_eq!(std::fs::read_to_string(bench.path().join("out")).unwrap(), "fine");
    let errors = errors(&bench);
    assert!(errors.iter().all(|(code, _)| code == "SHELL_001"));
    assert_has(&errors[0].1, "TEXT has a null character");
    assert_has(&errors[1].1, "larger than the system allows");
}

#[test]
fn the_time_limit_ends_all_that_the_script_started() {
    let bench = fed([json!({})]);
    bench.run(&shell(json!({"script": "trap '' TERM; sleep 300 & echo $$ $! > ids; wait", "time_limit_ms": 3000})));
    assert_eq!(errors(&bench), [("SHELL_002".to_owned(), "Script execution timed out".to_owned())]);
    let ids = std::fs::read_to_string(bench.path().join("ids")).unwrap();
    until_gone(&ids.split_whitespace().map(str::to_owned).collect::<Vec<_>>());
}

#[test]
fn a_script_may_print_much_and_leave_work_in_the_background() {
    let bench = fed([json!({})]);
    let script = "seq 50000; (for n in $(seq 900); do [ -e go ] && touch done && break; sleep 0.1; done) &";
    assert_eq!(bench.run(&shell(json!({"script": script}))).counts.records.error, 0);
    std::fs::write(bench.path().join("go"), "").unwrap();
    until("the work in the background", || bench.path().join("done").exists().then_some(()));
}

#[test]
fn neither_a_preview_nor_validation_runs_it() {
    let (bench, mut pipeline) = (fed([json!({})]), shell(json!({"script": "touch made"})));
    assert!(bench.preview(&pipeline).failure.is_none() && bench.validate_explicitly(&pipeline).is_valid());
    assert!(!bench.path().join("made").exists());

    pipeline.stages[1].settings["parameters"][0]["name"] = json!("A=B");
    assert_eq!(issue_of(&bench, &pipeline).field.as_deref(), Some("parameters[0].name"));
}
