//! Preview and validation.

use millrace_protocol::Preview;
use tokio_util::sync::CancellationToken;

use crate::Bench;

const OPEN_ENDED: &str = "
stages:
  - {id: in, type: count, settings: {to: 100}}
  - {id: trip, type: trip, inputs: [in], settings: {rejects: [1]}}
  - {id: out, type: lines, inputs: [trip]}
  - {id: sum, type: sum, inputs: [trip]}
";

fn preview(bench: &Bench, yaml: &str) -> Preview {
    bench.runtime.preview(&bench.launch(yaml), 4, &CancellationToken::new()).unwrap()
}

#[test]
fn a_preview_shows_each_stage_allows_open_outputs_and_leaves_no_trace() {
    let bench = Bench::new();
    let preview = preview(&bench, OPEN_ENDED);
    let numbers =
        |stage: &str| -> Vec<_> { preview.stages[stage].outputs[0].iter().map(|record| &record.value["n"]).collect() };
    assert_eq!(numbers("in"), [0, 1, 2, 3]);
    assert_eq!(numbers("sum"), [0, 2, 5]);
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
