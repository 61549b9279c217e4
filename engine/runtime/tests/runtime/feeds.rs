//! Events, and the records that the pipeline itself makes.

use millrace_protocol::{Outcome, Totals};
use millrace_runtime::RunOptions;

use crate::{Bench, up_to};

#[tokio::test]
async fn error_records_reach_their_readers_in_the_chosen_form() {
    for (form, defers, expected) in [("original", false, 2), ("original", true, 2), ("stage", true, 102)] {
        let bench = Bench::new();
        let yaml = format!(
            "
settings: {{error_records: {form}}}
stages:
  - id: bad
    type: lines
    inputs: [pipeline.errors]
    settings: {{text: '${{record:value(\"/n\")}} ${{record:errorStageLabel()}} ${{record:errorCode()}}'}}
  - {{id: in, type: count, settings: {{to: 4, defers: {defers}}}}}
  - {{id: add, type: trip, inputs: [in], settings: {{adds: 100}}}}
  - {{id: trip, name: Picky, type: trip, inputs: [add], settings: {{rejects: [102]}}}}
  - {{id: out, type: lines, inputs: [trip]}}
"
        );
        let ran = bench.run(&yaml, "a").await;
        assert_eq!(bench.lines("bad"), [format!("{expected} Picky TRIP_00")]);
        assert_eq!(ran.counts.records, Totals { input: 4, output: 3, error: 1 });
        let stored = bench.stored_errors().pop().unwrap();
        assert_eq!([&stored.error.record.value["n"], &stored.original.unwrap().value["n"]], [102, 2]);
    }
}

#[tokio::test]
async fn an_error_record_that_fails_again_is_logged_and_goes_round_no_more() {
    let bench = Bench::new();
    let yaml = "
stages:
  - {id: in, type: count, settings: {to: 1}}
  - {id: out, type: lines, inputs: [in], required_fields: [/x]}
  - {id: first, type: lines, inputs: [pipeline.errors], required_fields: [/x]}
  - {id: second, type: lines, inputs: [pipeline.errors]}
";
    bench.run(yaml, "a").await;
    assert_eq!(bench.errors(), ["out COMMON_0001 0", "first COMMON_0001 0"]);
    assert_eq!(bench.numbers("second"), [0]);
}

#[tokio::test]
async fn start_and_stop_events_frame_each_run_and_tell_how_it_ended() {
    let bench = Bench::new();
    let yaml = |to: i64, destination: &str| {
        format!(
            "
stages:
  - {{id: in, type: count, settings: {{to: {to}}}}}
  - {{id: out, type: lines, inputs: [in], settings: {{{destination}}}}}
  - id: log
    type: lines
    inputs: [pipeline.start, pipeline.stop]
    settings: {{forgets: true, text: '${{record:eventType()}}:${{record:value(\"/reason\")}}'}}
"
        )
    };
    bench.run(&yaml(1, ""), "a").await;
    let mut running = bench.start(&yaml(2, ""), RunOptions { until_idle: false, ..bench.options("b") });
    running.until_read(1).await;
    running.stop.cancel();
    running.end().await;
    bench.run(&yaml(3, "fails_at: 2"), "c").await.failure();
    let expected =
        ["FINISHED", "USER_ACTION", "FAILURE"].map(|reason| format!("pipeline-start: pipeline-stop:{reason}"));
    assert_eq!(bench.lines("log").join(" "), expected.join(" "));
}

#[tokio::test]
async fn an_event_can_finish_the_run_and_reset_its_origin() {
    for (resets, read_again) in [(false, 0), (true, 2_500)] {
        let bench = Bench::new();
        let yaml = format!(
            "
stages:
  - {{id: in, type: count, events: true, settings: {{to: 2500, defers: true}}}}
  - {{id: out, type: lines, inputs: [in]}}
  - {{id: end, type: end, inputs: [in.events], settings: {{resets: {resets}}}}}
"
        );
        let run = |id| bench.start(&yaml, RunOptions { until_idle: false, ..bench.options(id) }).end();
        let first = run("a").await;
        assert_eq!((first.outcome, first.counts.records.input), (Outcome::Finished, 2_500));
        assert_eq!((bench.numbers("out"), bench.numbers("committed")), (up_to(2_500), vec![2_500]));
        assert!(first.progress.checkpoint.is_some());
        assert_eq!(run("b").await.counts.records.input, read_again);
    }
}

#[tokio::test]
async fn the_event_of_a_file_that_closes_with_the_run_is_still_delivered() {
    let bench = Bench::new();
    let yaml = "
stages:
  - {id: in, type: count, settings: {to: 7}}
  - {id: out, type: lines, inputs: [in], events: true}
  - {id: log, type: lines, inputs: [out.events]}
";
    bench.run(yaml, "a").await;
    assert_eq!(bench.numbers("log"), [7]);
}
