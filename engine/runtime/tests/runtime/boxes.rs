//! Pipelines with boxes, fragments by themselves, and test origins.

use millrace_runtime::{PreviewError, PreviewOptions};

use crate::Bench;
use crate::preview::numbers;

const BOXED: &str = "
parameters: {a_STEP: '100'}
stages:
  - {id: in, type: count, settings: {to: 4}}
  - id: box
    type: fragment
    inputs: [in]
    fragment:
      prefix: a_
      document:
        format: 1
        kind: fragment
        name: Add
        parameters: {STEP: '1'}
        stages:
          - {id: add, type: trip, settings: {adds: '${STEP}', rejects: [2]}}
          - {id: sum, type: sum, inputs: [add]}
        rules: [{id: big, kind: data, enabled: true, on: add, condition: '${record:value(\"/n\") > STEP}'}]
  - {id: out, type: lines, inputs: [box]}
rules: [{id: all, kind: data, enabled: true, on: box, condition: '${true}'}]
";

const FRAGMENT: &str = "
kind: fragment
stages:
  - {id: add, type: trip, settings: {adds: 10}}
  - {id: out, type: lines, inputs: [add]}
";

const TEST_ORIGIN: &str = "test_origin: {id: test, type: tail}\n";

fn places(verdict: millrace_model::Verdict) -> Vec<String> {
    verdict
        .blockers()
        .map(|issue| format!("{} {}", issue.stage.as_deref().unwrap_or("-"), issue.field.as_deref().unwrap_or("-")))
        .collect()
}

fn refusal(bench: &Bench, yaml: &str, options: &PreviewOptions) -> Vec<String> {
    let Err(PreviewError::Invalid(verdict)) = bench.preview(yaml, options) else { panic!("it was previewed") };
    places(verdict)
}

#[tokio::test]
async fn a_box_is_previewed_counted_and_watched_as_its_stages() {
    let bench = Bench::new();
    let preview = bench.preview(BOXED, &PreviewOptions::default()).unwrap();
    assert_eq!(preview.stages.keys().collect::<Vec<_>>(), ["in", "box_add", "box_sum", "out"]);
    assert_eq!(numbers(&preview, "box_sum"), [100, 201, 304]);

    let ran = bench.run(BOXED, "a").await;
    assert_eq!((bench.numbers("out"), ran.counts.stages["box_add"].error), (vec![100, 201, 304], 1));
    assert_eq!(bench.errors(), ["box_add TRIP_00 2"]);
    let rules: Vec<_> = bench.rules().into_iter().map(|rule| (rule.rule, rule.on.unwrap(), rule.matched)).collect();
    assert_eq!(rules, [("all".into(), "box_sum".into(), 3), ("box_big".into(), "box_add".into(), 2)]);
}

#[test]
fn a_fault_inside_a_box_is_reported_once() {
    let bench = Bench::new();
    let faults = |from, to| places(bench.runtime.validate_explicitly(&bench.launch(&BOXED.replace(from, to))));
    assert_eq!(faults("", ""), [""; 0]);
    assert_eq!(faults("a_STEP: '100'", "a_STEP: many"), ["box_add adds"]);
    assert_eq!(faults("type: sum", "type: unheard_of").iter().filter(|place| place.starts_with("box")).count(), 1);
}

#[tokio::test]
async fn a_fragment_is_validated_and_previewed_from_its_test_origin_but_never_run() {
    let (bench, options) = (Bench::new(), PreviewOptions::default());
    bench.append(r#"{"n": 5}"#);
    assert!(bench.runtime.validate_explicitly(&bench.launch(FRAGMENT)).is_valid());
    assert_eq!(refusal(&bench, FRAGMENT, &options), ["- test_origin"]);
    let preview = bench.preview(&format!("{TEST_ORIGIN}{FRAGMENT}"), &options).unwrap();
    assert_eq!([numbers(&preview, "test"), numbers(&preview, "add")], [[5], [15]]);

    let ran = bench.run(&format!("{TEST_ORIGIN}{FRAGMENT}"), "a").await;
    assert!(format!("{:?}", ran.outcome).contains("A fragment cannot run by itself"), "{:?}", ran.outcome);
    assert!(!bench.path().join("out").exists());
}

#[tokio::test]
async fn a_test_origin_stands_in_for_the_origin_only_when_asked() {
    let bench = Bench::new();
    bench.append(r#"{"n": 5}"#);
    let stages = "
stages:
  - {id: in, type: count, events: true, settings: {to: 1}}
  - {id: out, type: lines, inputs: [in]}
  - {id: news, type: lines, inputs: [in.events]}
";
    let (yaml, testing) =
        (format!("{TEST_ORIGIN}{stages}"), PreviewOptions { test_origin: true, ..PreviewOptions::default() });
    assert_eq!(numbers(&bench.preview(&yaml, &PreviewOptions::default()).unwrap(), "in"), [0]);
    assert_eq!(numbers(&bench.preview(&yaml.replace("type: count", "type: unheard_of"), &testing).unwrap(), "in"), [5]);
    assert_eq!(refusal(&bench, stages, &testing), ["- test_origin"]);
    assert_eq!(refusal(&bench, &yaml.replace("type: tail", "type: sum"), &testing), ["- test_origin"]);

    let broken = yaml.replace("type: tail", "type: count, settings: {to: 1, needs: gone}");
    assert_eq!(refusal(&bench, &broken, &testing), ["- test_origin.needs"]);
    bench.run(&broken, "a").await;
    assert_eq!(bench.numbers("out"), [0]);
}
