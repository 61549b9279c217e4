//! Where records go, and how they are counted.

use millrace_protocol::{Outcome, Totals};

use crate::{Bench, up_to};

fn tripping(to: i64, trip: &str) -> String {
    format!(
        "
stages:
  - {{id: in, type: count, settings: {{to: {to}, defers: true}}}}
  - {{id: trip, type: trip, inputs: [in], {trip}}}
  - {{id: out, type: lines, inputs: [trip]}}
"
    )
}

#[tokio::test]
async fn records_keep_their_order_though_batches_overtake_one_another() {
    let bench = Bench::new();
    let ran = bench.run(&tripping(20_000, "settings: {dawdles_at: 5}"), "a").await;
    assert_eq!(ran.outcome, Outcome::Finished);
    assert_eq!(bench.numbers("out"), up_to(20_000));
    assert_eq!(ran.counts.records, Totals { input: 20_000, output: 20_000, error: 0 });
    assert!(ran.counts.stages["trip"].busy_nanos >= 100_000_000, "the stage's own time is counted");
}

#[tokio::test]
async fn outputs_fan_out_and_inputs_merge_in_their_listed_order() {
    let bench = Bench::new();
    let yaml = "
parameters: {LIMIT: 2}
stages:
  - {id: both, type: lines, inputs: [split.default, split.low]}
  - {id: low, type: lines, inputs: [split.low]}
  - {id: in, type: count, settings: {to: '${LIMIT + 3}'}}
  - id: split
    type: route
    inputs: [in]
    settings: {routes: [{output: low, when: '${record:value(\"/n\") < LIMIT}'}]}
";
    let ran = bench.run(yaml, "a").await;
    assert_eq!((bench.numbers("low"), bench.numbers("both")), (vec![0, 1], vec![2, 3, 4, 0, 1]));
    assert_eq!(ran.counts.stages["split"].outputs, [2, 3]);
    assert_eq!(ran.counts.records, Totals { input: 5, output: 7, error: 0 });
}

#[tokio::test]
async fn preconditions_filter_before_the_stage_and_errors_are_stored() {
    let bench = Bench::new();
    let trip = "preconditions: ['${record:value(\"/n\") != 3}'], required_fields: [/n], settings: {rejects: [1, 3]}";
    let ran = bench.run(&tripping(5, trip), "a").await;
    assert_eq!(bench.numbers("out"), [0, 2, 4]);
    assert_eq!(bench.errors(), ["trip COMMON_0001 3", "trip TRIP_00 1"]);
    assert_eq!(ran.counts.records, Totals { input: 5, output: 3, error: 2 });
}

#[tokio::test]
async fn a_record_without_a_required_field_does_not_enter() {
    let bench = Bench::new();
    bench.run(&tripping(1, "required_fields: [/n, /other]"), "a").await;
    assert_eq!((bench.numbers("out"), bench.errors()), (vec![], vec!["trip COMMON_0001 0".to_owned()]));
}

#[tokio::test]
async fn discarded_records_are_counted_but_not_kept() {
    let bench = Bench::new();
    let ran = bench.run(&tripping(3, "on_error: discard, settings: {rejects: [1]}"), "a").await;
    assert_eq!((bench.numbers("out"), bench.errors()), (vec![0, 2], vec![]));
    assert_eq!((ran.counts.stages["trip"].discarded, ran.counts.records.error), (1, 0));
}

#[tokio::test]
async fn stopping_at_a_bad_record_keeps_earlier_batches_and_tells_the_hub_no_value() {
    let bench = Bench::new();
    let ran = bench.run(&tripping(5_000, "on_error: stop_pipeline, settings: {rejects: [2345]}"), "a").await;
    assert_eq!(ran.failure(), (Some("trip"), "TRIP_00"));
    assert!(!format!("{:?} {:?}", ran.outcome, ran.progress.checkpoint).contains("2345 is bad"));
    assert_eq!(ran.detail.as_deref(), Some("2345 is bad"));
    assert_eq!((bench.numbers("out"), bench.errors()), (up_to(2_000), vec!["trip TRIP_00 2345".to_owned()]));
    assert!(!bench.path().join("out.open").exists());

    bench.run(&tripping(5_000, "settings: {}"), "b").await;
    assert_eq!(bench.numbers("out"), up_to(5_000));
}

#[tokio::test]
async fn a_panic_fails_its_own_run_and_no_other() {
    let bench = Bench::new();
    assert_eq!(bench.run(&tripping(3_000, "settings: {panics_at: 1500}"), "a").await.failure(), (None, "crashed"));
    assert_eq!(bench.run(&tripping(3_000, "settings: {}"), "b").await.outcome, Outcome::Finished);
    assert_eq!(bench.numbers("out"), up_to(3_000));
}

#[tokio::test]
async fn a_record_knows_the_stages_that_it_came_through() {
    let bench = Bench::new();
    let picky = "  - {id: picky, type: lines, inputs: [in, trip], preconditions: ['${record:path() == \"in:trip\"}']}";
    bench.run(&(tripping(1, "settings: {}") + picky), "a").await;
    assert_eq!((bench.numbers("picky"), bench.errors()), (vec![0], vec!["picky COMMON_0001 0".to_owned()]));
}
