//! A batch whose parsing is deferred goes through the stages in slices, and must give what a whole batch gives.

use millrace_protocol::{Outcome, Totals};

use crate::{Bench, Ran, up_to};

/// Runs in slices, and checks that whole batches give the same outcome, lines, errors, counts and findings.
async fn run_both_ways(to: i64, garbles: &str, stages: &str) -> (Bench, Ran) {
    let run = async |defers: bool| {
        let settings = format!("{{to: {to}, garbles: [{garbles}], defers: {defers}}}");
        let origin = format!("stages:\n  - {{id: in, type: count, settings: {settings}}}");
        let bench = Bench::new();
        let mut ran = bench.run(&(origin + stages), "a").await;
        ran.counts.stages.values_mut().for_each(|stage| stage.busy_nanos = 0);
        (bench, ran)
    };
    let summary = |(bench, ran): &(Bench, Ran)| {
        let rules = bench.rules().into_iter().map(|rule| (rule.evaluated, rule.matched, rule.alert.map(|it| it.text)));
        let written = (bench.lines("out"), bench.lines("other"), bench.errors());
        format!("{:?}", (&ran.outcome, &ran.detail, &ran.counts, written, rules.collect::<Vec<_>>()))
    };
    let (sliced, whole) = (run(true).await, run(false).await);
    assert_eq!(summary(&sliced), summary(&whole));
    sliced
}

#[tokio::test]
async fn no_record_is_lost_or_moved_at_the_edge_of_a_slice() {
    let stages = "
  - {id: trip, type: trip, inputs: [in]}
  - {id: out, type: lines, inputs: [trip]}
  - {id: sum, type: sum, inputs: [trip]}
  - {id: other, type: lines, inputs: [sum]}";
    for to in [1, 63, 64, 65, 128, 960, 961, 999, 1_001] {
        assert_eq!(run_both_ways(to, "", stages).await.0.numbers("out"), up_to(to));
    }
}

#[tokio::test]
async fn errors_come_stage_by_stage() {
    let stages = r#"
  - {id: a, type: trip, inputs: [in], preconditions: ['${record:value("/n") != 700}'], settings: {rejects: [300, 800], adds: 1}}
  - {id: b, type: trip, inputs: [a], settings: {rejects: [2, 600]}}
  - {id: c, type: trip, inputs: [b], on_error: discard, settings: {rejects: [5, 500]}}
  - {id: out, type: lines, inputs: [c]}"#;
    let (bench, ran) = run_both_ways(950, "63, 64, 900", stages).await;
    let stages: Vec<_> = bench.errors().iter().map(|error| error.rsplit_once(' ').unwrap().0.to_owned()).collect();
    let expected = [("in COUNT_00", 3), ("a COMMON_0001", 1), ("a TRIP_00", 2), ("b TRIP_00", 2)];
    assert_eq!(stages, expected.map(|(error, times)| vec![error; times]).concat());
    assert_eq!(ran.counts.records, Totals { input: 950, output: 940, error: 8 });
}

#[tokio::test]
async fn the_first_stage_with_a_bad_record_stops_the_run() {
    let stages = "
  - {id: a, type: trip, inputs: [in], on_error: stop_pipeline, settings: {rejects: [800]}}
  - {id: b, type: trip, inputs: [a], on_error: stop_pipeline, settings: {rejects: [1]}}
  - {id: out, type: lines, inputs: [b]}";
    let (bench, ran) = run_both_ways(900, "", stages).await;
    assert_eq!((ran.failure(), bench.numbers("out")), ((Some("a"), "TRIP_00"), vec![]));
}

#[tokio::test]
async fn inputs_merge_batch_by_batch() {
    let stages = r#"
  - {id: split, type: route, inputs: [in], settings: {routes: [{output: low, when: '${record:value("/n") < 500}'}]}}
  - {id: out, type: lines, inputs: [split.default, split.low]}"#;
    let (bench, _) = run_both_ways(900, "", stages).await;
    assert_eq!(bench.numbers("out"), (500..900).chain(0..500).collect::<Vec<_>>());
}

#[tokio::test]
async fn an_event_of_the_origin_comes_once() {
    let bench = Bench::new();
    let yaml = "
stages:
  - {id: in, type: count, events: true, settings: {to: 900, defers: true}}
  - {id: out, type: lines, inputs: [in]}
  - {id: other, type: lines, inputs: [in.events]}";
    assert_eq!(bench.run(yaml, "a").await.outcome, Outcome::Finished);
    assert_eq!((bench.numbers("out"), bench.numbers("other")), (up_to(900), vec![900]));
}

#[tokio::test]
async fn a_percentage_is_judged_after_the_batch_and_not_after_its_first_slice() {
    let stages = r#"
  - {id: out, type: lines, inputs: [in]}
rules:
  - {enabled: true, id: early, kind: data, on: in, condition: "${record:value('/n') < 90}", settings: {threshold_type: percentage, threshold: 50, min_volume: 10}}"#;
    let (bench, _) = run_both_ways(900, "", stages).await;
    let rule = bench.rules().remove(0);
    assert_eq!((rule.evaluated, rule.matched, rule.alert.is_some()), (900, 90, false));
}
