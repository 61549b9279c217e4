//! What a run logs.

use std::sync::{Arc, Mutex};

use millrace_runtime::{Log, RunOptions};

use crate::Bench;

impl Bench {
    /// Runs to the end, and gives each line as its level, its stage and its message.
    async fn logged(&self, yaml: &str, run: &str) -> Vec<String> {
        let lines = Arc::new(Mutex::new(Vec::new()));
        let sink = lines.clone();
        let log = Log::new(move |level, stage, message| {
            sink.lock().unwrap().push(format!("{level:?} {}: {message}", stage.unwrap_or("-")));
        });
        self.start(yaml, RunOptions { log, ..self.options(run) }).end().await;
        lines.lock().unwrap().clone()
    }
}

#[tokio::test]
async fn a_run_tells_where_it_starts_how_it_ends_and_of_its_errors_but_not_of_their_records() {
    let bench = Bench::new();
    let yaml = |to: u32| {
        format!(
            "
stages:
  - {{id: in, type: count, settings: {{to: {to}}}}}
  - {{id: trip, type: trip, inputs: [in], settings: {{rejects: [77, 78]}}}}
  - {{id: out, type: lines, inputs: [trip]}}"
        )
    };
    let first = [
        "Info -: Reading from the beginning.",
        "Warning trip: Sent 2 records to error with the code TRIP_00.",
        "Info -: Finished: 100 read, 98 written, 2 sent to error.",
    ];
    assert_eq!(bench.logged(&yaml(100), "a").await, first);
    let second = ["Info -: Resuming from the saved offset.", "Info -: Finished: 5 read, 5 written, 0 sent to error."];
    assert_eq!(bench.logged(&yaml(105), "b").await, second);
}

#[tokio::test]
async fn a_retry_and_a_failure_name_their_stage_and_leave_out_the_detail() {
    let yaml = "
settings: {retry_attempts: 1, retry_delay_seconds: 0}
stages:
  - {id: in, type: count, settings: {to: 100}}
  - {id: out, type: lines, inputs: [in], settings: {fails_at: 77}}";
    let mut lines = Bench::new().logged(yaml, "a").await;
    lines.retain(|line| !line.starts_with("Info"));
    let told = [
        "Warning out: Failed with LINES_00: The disk is full. Retry 1 follows in 0 s.",
        "Error out: Failed with LINES_00: The disk is full. Until then: 0 read, 0 written, 0 sent to error.",
    ];
    assert_eq!(lines, told);
}
