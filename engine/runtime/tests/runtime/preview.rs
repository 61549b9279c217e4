//! Preview and validation.

use std::time::Duration;

use millrace_protocol::Preview;
use millrace_runtime::PreviewOptions;

use crate::Bench;

pub const OPEN_ENDED: &str = "
stages:
  - {id: in, type: count, settings: {to: 100}}
  - {id: trip, type: trip, inputs: [in], settings: {rejects: [1]}}
  - {id: out, type: lines, inputs: [trip]}
  - {id: sum, type: sum, inputs: [trip]}
";

fn preview(bench: &Bench, yaml: &str) -> Preview {
    bench.preview(yaml, &PreviewOptions { records: 4, ..PreviewOptions::default() }).unwrap()
}

/// Those on a stage's first output.
pub fn numbers(preview: &Preview, stage: &str) -> Vec<i64> {
    preview.stages[stage].outputs[0].iter().map(|record| record.value["n"].as_i64().unwrap()).collect()
}

#[test]
fn a_preview_shows_each_stage_allows_open_outputs_and_leaves_no_trace() {
    let bench = Bench::new();
    let preview = preview(&bench, OPEN_ENDED);
    assert_eq!(numbers(&preview, "in"), [0, 1, 2, 3]);
    assert_eq!(numbers(&preview, "sum"), [0, 2, 5]);
    assert_eq!(preview.stages["trip"].errors[0].message, "1 is bad");
    assert_eq!(preview.stages["in"].outputs[0][0].types["/n"], "LONG");
    assert_eq!(std::fs::read_dir(bench.path()).unwrap().count(), 0);
}

#[test]
fn a_preview_shows_where_a_run_would_stop() {
    let preview = preview(&Bench::new(), &OPEN_ENDED.replace("inputs: [in]", "inputs: [in], on_error: stop_pipeline"));
    assert_eq!(preview.stages.keys().collect::<Vec<_>>(), ["in", "trip"]);
    assert_eq!(preview.stages["trip"].errors[0].record.value["n"], 1);
    assert_eq!(preview.failure.unwrap().stage.as_deref(), Some("trip"));
}

#[test]
fn at_its_time_limit_a_preview_shows_what_was_read_and_says_so() {
    let bench = Bench::new();
    let within = |millis| PreviewOptions {
        records: 2,
        time_limit: Some(Duration::from_millis(millis)),
        ..PreviewOptions::default()
    };
    assert!(!bench.preview(OPEN_ENDED, &within(3_600_000)).unwrap().timed_out);
    let waiting = format!("{OPEN_ENDED}  - {{id: wait, type: wait, inputs: [in]}}");
    let preview = bench.preview(&waiting, &within(500)).unwrap();
    assert_eq!((preview.timed_out, &preview.failure, numbers(&preview, "wait")), (true, &None, vec![0, 1]));
}

const WRITING: &str = "
stages:
  - {id: in, type: count, settings: {to: 100}}
  - {id: trip, type: trip, inputs: [in], settings: {rejects: [1]}}
  - {id: out, type: lines, events: true, inputs: [trip]}
  - {id: closed, type: lines, inputs: [out.events]}
  - {id: failed, type: lines, inputs: [pipeline.errors]}
";

fn write(bench: &Bench, yaml: &str) -> (Preview, Vec<String>) {
    let preview =
        bench.preview(yaml, &PreviewOptions { records: 4, write: true, ..PreviewOptions::default() }).unwrap();
    let entries = std::fs::read_dir(bench.path()).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    files.sort();
    (preview, files)
}

#[test]
fn a_preview_that_writes_closes_its_destinations_and_commits_nothing_at_the_source() {
    let bench = Bench::new();
    let (preview, files) = write(&bench, WRITING);
    assert_eq!(files, ["closed", "failed", "out"]);
    assert_eq!(["out", "closed", "failed"].map(|file| bench.numbers(file)), [vec![0, 2, 3], vec![3], vec![1]]);
    assert_eq!((numbers(&preview, "out"), preview.stages["failed"].fed.len(), preview.failure), (vec![3], 1, None));
}

#[test]
fn a_preview_that_fails_takes_back_what_it_wrote() {
    let bench = Bench::new();
    let (preview, files) = write(&bench, &WRITING.replace("inputs: [trip]", "inputs: [trip], settings: {fails_at: 2}"));
    assert_eq!(preview.failure.unwrap().code, "LINES_00");
    assert_eq!((files, bench.numbers("out")), (vec!["out".to_owned()], vec![]));
}

#[test]
fn only_explicit_validation_looks_at_the_source_and_it_reports_the_rest_too() {
    let bench = Bench::new();
    let yaml = OPEN_ENDED.replace("to: 100", "to: 100, needs: gone").replace("[1]", "['${WORD}']");
    let launch = bench.launch(&format!("parameters: {{WORD: one}}{yaml}"));
    let fields = |verdict: millrace_model::Verdict| -> Vec<_> {
        verdict.issues.into_iter().map(|issue| issue.field.unwrap_or(issue.code)).collect()
    };
    assert_eq!(fields(bench.runtime.validate(&launch)), ["open_output", "rejects[0]"]);
    assert_eq!(fields(bench.runtime.validate_explicitly(&launch)), ["open_output", "needs", "rejects[0]"]);
}

#[test]
fn an_unknown_time_zone_is_an_issue_of_the_pipeline() {
    let bench = Bench::new();
    let verdict = bench.runtime.validate(&bench.launch(&format!("settings: {{time_zone: Mars/Olympus}}{OPEN_ENDED}")));
    let issue = verdict.issues.last().unwrap();
    assert_eq!((issue.stage.as_deref(), issue.field.as_deref()), (None, Some("time_zone")));
}
