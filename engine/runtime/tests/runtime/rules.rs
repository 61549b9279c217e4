//! Metric, data and drift rules in runs.

use millrace_protocol::{Outcome, RuleStatus};
use millrace_runtime::{Runtime, WatchError};

use crate::{Bench, stages, until};

/// Counts to `to` through a stage that refuses 1 and 2, and is slow on the first batch so that others overtake it.
fn counting(to: u32, rules: &str) -> String {
    format!(
        "
stages:
  - {{id: in, type: count, settings: {{to: {to}, defers: true}}}}
  - {{id: trip, type: trip, inputs: [in], settings: {{rejects: [1, 2], dawdles_at: 0}}}}
  - {{id: out, type: lines, inputs: [trip]}}
rules:{}",
        enabled(rules)
    )
}

/// Reads the file `rows`, one to a batch.
fn tailing(rules: &str) -> String {
    format!(
        "
stages:
  - {{id: in, type: tail, settings: {{batch: 1}}}}
  - {{id: trip, type: trip, inputs: [in], settings: {{dawdles_at: 2}}}}
  - {{id: out, type: lines, inputs: [trip]}}
rules:{}",
        enabled(rules)
    )
}

/// One rule for each line, with `N` for the record's number.
fn enabled(rules: &str) -> String {
    let rules = rules.trim().replace('N', "record:value('/n')");
    rules.lines().map(|rule| format!("\n  - {{enabled: true, {}}}", rule.trim())).collect()
}

fn alert(status: &RuleStatus) -> Option<&str> {
    status.alert.as_ref().map(|alert| alert.text.as_str())
}

fn samples(status: &RuleStatus) -> Vec<i64> {
    status.samples.iter().map(|sample| sample.value["n"].as_i64().unwrap()).collect()
}

#[tokio::test]
async fn a_data_rule_samples_counts_and_alerts_past_its_threshold() {
    let bench = Bench::new();
    let rules = r#"
        id: over, kind: data, on: trip, condition: "${N % 1000 == 7}", alert: "At ${N}: ${alert:info()}", settings: {threshold: 2, samples_kept: 2}
        id: level, kind: data, on: trip, condition: "${N % 1000 == 7}", settings: {threshold: 5}
        id: half, kind: data, on: in, condition: "${N % 2 == 0}", settings: {sampling_percentage: 10, threshold_type: percentage, threshold: 40, min_volume: 500}
        id: scant, kind: data, on: in, condition: "${true}", settings: {sampling_percentage: 10, threshold_type: percentage, threshold: '0.5', min_volume: 501}
        id: early, kind: data, on: in, condition: "${N < 100}", alert: "${N}", settings: {threshold_type: percentage, threshold: 1, min_volume: 4500}
        id: quiet, kind: data, on: in, condition: "${true}", settings: {raises_alert: false, samples_kept: 0}
    "#;
    bench.run(&format!("{}\n  - {{id: off, kind: data, on: gone}}", counting(5_000, rules)), "a").await;
    let [over, level, half, scant, early, quiet] = &bench.rules()[..] else { panic!("only enabled rules are listed") };
    assert_eq!((over.evaluated, over.matched, samples(over)), (4_998, 5, vec![4_007, 3_007]));
    assert_eq!((alert(over), alert(level)), (Some("At 2007: 3 records matched."), None));
    assert_eq!((half.evaluated, half.matched), (500, 250));
    assert_eq!((alert(half), alert(scant)), (Some("250 of 500 sampled records matched (50.0%)."), None));
    assert_eq!(alert(early), Some("99"));
    assert_eq!((quiet.matched, alert(quiet), samples(quiet)), (5_000, None, vec![]));
}

#[tokio::test]
async fn a_drift_rule_compares_each_record_with_the_one_before_it_on_the_link() {
    let bench = Bench::new();
    bench.append(
        r#"{"n": 1, "a": 1, "b": 1, "c": 1}
        {"n": 2, "b": 1, "a": 1, "c": 1}
        {"n": 3, "b": 1, "a": "x", "d": 1, "e": 1, "f": 1}
        {"n": 4, "b": 1, "a": "x", "c": "x"}
        {"n": 5, "b": 1, "a": "x", "c": "x"}"#,
    );
    let cases = [
        ("drift:size('/', true)", vec![4, 3], "The size of / changed from 4 to 6."),
        ("drift:names('/', true)", vec![4, 3], "The fields of / changed: it gained [d, e, f] and lost [c]."),
        (
            "drift:order('/', true)",
            vec![4, 3, 2],
            "The order of the fields of / changed from [n, a, b, c] to [n, b, a, c].",
        ),
        ("drift:type('/c', true)", vec![4], "The type of /c changed from LONG to STRING."),
        ("drift:type('/c', false)", vec![4, 3], "/c has gone missing."),
        ("drift:type('/d', false)", vec![4, 3], "/d was missing, and is now there."),
        ("drift:size('/', true) || drift:type('/a', true)", vec![4, 3], "The size of / changed from 4 to 6."),
        ("N > 2 && drift:type('/a', true)", vec![3], "The type of /a changed from LONG to STRING."),
    ];
    let rule = |(id, case): (usize, &(&str, _, _))| {
        format!("id: r{id}, kind: drift, on: trip, condition: \"${{{}}}\"\n", case.0)
    };
    bench.run(&tailing(&cases.iter().enumerate().map(rule).collect::<String>()), "a").await;
    assert_eq!(bench.rules().len(), cases.len());
    for (status, (condition, matches, text)) in bench.rules().iter().zip(cases) {
        assert_eq!((status.evaluated, status.matched), (5, matches.len() as u64), "{condition}");
        assert_eq!((samples(status), alert(status)), (matches, Some(text)), "{condition}");
    }
}

#[tokio::test]
async fn a_rule_that_cannot_be_evaluated_says_so_and_harms_no_record() {
    let bench = Bench::new();
    let rules = r#"
        id: data, kind: data, on: in, condition: "${N > 7 && N > 'seven'}"
        id: drift, kind: drift, on: in, condition: "${drift:size('/n', true)}"
        id: metric, kind: metric, condition: "${value() > 'seven'}"
        id: text, kind: data, on: in, condition: "${true}", alert: "${N + 'seven'}"
    "#;
    let ran = bench.run(&counting(10, rules), "a").await;
    assert_eq!((ran.outcome, ran.counts.records.output, ran.counts.records.error), (Outcome::Finished, 8, 2));
    let [data, drift, metric, text] = &bench.rules()[..] else { panic!() };
    assert_eq!((data.failed, drift.failed, metric.failed), (2, 10, metric.evaluated));
    assert!(
        [data, metric]
            .iter()
            .all(|status| status.failure.as_ref().unwrap().contains("seven") && status.alert.is_none())
    );
    assert_eq!(drift.failure.as_deref(), Some("/n must be a list or a map, but its type is LONG."));
    assert!(alert(text).unwrap().starts_with("A record matched. The alert's own text could not be made"), "{text:?}");
}

#[test]
fn what_only_compiling_finds_is_an_issue_of_the_rule() {
    let bench = Bench::new();
    let rules = r#"
        id: a, kind: data, on: in, condition: "${str:matches('a', '(')}"
        id: b, kind: data, on: in, condition: "${true}", settings: {sampling_percentage: "${SHARE}"}
    "#;
    let verdict = bench.runtime.validate(&bench.launch(&format!("parameters: {{SHARE: 101}}{}", counting(1, rules))));
    let fields: Vec<_> = verdict.issues.iter().flat_map(|issue| issue.field.as_deref()).collect();
    assert_eq!(fields, ["rules[0].condition", "rules[1].sampling_percentage"]);
}

#[tokio::test]
async fn metric_rules_see_the_figures_of_the_pipeline_and_of_a_stage() {
    let bench = Bench::new();
    let figures = [
        ("metric: input_records", 2_500),
        ("metric: output_records", 2_498),
        ("metric: error_records", 2),
        ("metric: discarded_records", 0),
        ("metric: batches", 3),
        ("metric: input_records, stage: out", 2_498),
        ("metric: error_records, stage: in", 0),
        ("metric: input_per_batch, statistic: last", 500),
        ("metric: output_per_batch, statistic: p50, stage: trip", 998),
        ("metric: errors_per_batch, statistic: max", 2),
        ("metric: batch_age", 0),
    ];
    let rule = |(id, (settings, _)): (usize, &(&str, i32))| {
        format!("id: r{id}, kind: metric, condition: '${{value() == 2}}', settings: {{{settings}}}\n")
    };
    let more = "id: slow, kind: metric, condition: '${value() >= 100}', alert: Slow, settings: {metric: batch_time, statistic: max, stage: trip}
        id: rate, kind: metric, condition: '${value() > 0}', alert: Flowing, settings: {metric: input_records, element: rate_1m}";
    bench.run(&counting(2_500, &(figures.iter().enumerate().map(rule).collect::<String>() + more)), "a").await;
    let statuses = bench.rules();
    for (status, (settings, figure)) in statuses.iter().zip(figures) {
        assert_eq!(status.value, Some(figure.into()), "{settings}");
    }
    assert_eq!((alert(&statuses[2]), alert(&statuses[3])), (Some("Error records: 2."), None));
    assert_eq!(statuses[figures.len()..].iter().map(alert).collect::<Vec<_>>(), [Some("Slow"), Some("Flowing")]);
}

#[tokio::test]
async fn an_idle_pipeline_alerts_and_does_so_again_only_after_it_has_had_a_record() {
    let bench = Bench::new();
    let yaml = tailing("id: idle, kind: metric, condition: '${value() > 1500}', settings: {metric: idle_time}");
    let running = bench.start(&yaml, bench.endless("a"));
    let status = || bench.rules().pop();
    until(|| status()?.alert).await;
    bench.watch().rules.acknowledge("idle").unwrap();
    let matched = status().unwrap().matched;
    assert_eq!(until(|| status().filter(|status| status.matched > matched)).await.alert, None);
    bench.append(r#"{"n": 1}"#);
    assert!(until(|| status()?.alert).await.text.starts_with("Time since the last record (ms): "));
    running.stop.cancel();
    running.end().await;
}

#[tokio::test]
async fn findings_outlive_the_engine_and_the_run_and_an_acknowledged_rule_counts_afresh() {
    let mut bench = Bench::new();
    let yaml = tailing(
        r#"id: many, kind: data, on: in, condition: "${true}", alert: "${N}", settings: {threshold: 1}
        id: width, kind: drift, on: in, condition: "${drift:size('/', true)}""#,
    );
    let mut resume = async |rows: &str, read| {
        bench.runtime = Runtime::new(stages::registry());
        bench.append(rows);
        let mut running = bench.start(&yaml, bench.endless("a"));
        running.until_read(read).await;
        running.stop.cancel();
        running.end().await;
        bench.runtime = Runtime::new(stages::registry());
        (bench.rules(), bench.watch())
    };
    let (first, _) = resume("{\"n\": 10}\n{\"n\": 11}", 2).await;
    assert_eq!((alert(&first[0]), alert(&first[1])), (Some("11"), None));
    let (second, watch) = resume(r#"{"n": 12, "more": 1}"#, 3).await;
    assert_eq!((&second[0].alert, samples(&second[0])), (&first[0].alert, vec![12, 11, 10]));
    assert_eq!(alert(&second[1]), Some("The size of / changed from 1 to 2."));

    watch.rules.acknowledge("many").unwrap();
    assert!(matches!(watch.rules.acknowledge("other"), Err(WatchError::NotFound(_))));
    assert_eq!(alert(&resume(r#"{"n": 13}"#, 4).await.0[0]), None);
    assert_eq!(alert(&resume(r#"{"n": 14}"#, 5).await.0[0]), Some("14"));

    bench.run(&yaml, "b").await;
    assert!(bench.rules().iter().map(|status| (status.evaluated, alert(status))).eq([(0, None); 2]));
}

#[tokio::test]
async fn batches_that_a_retry_reads_again_are_counted_once() {
    let bench = Bench::new();
    let yaml = counting(3_000, r#"id: all, kind: data, on: in, condition: "${true}""#);
    let yaml = yaml.replace("inputs: [trip]", "inputs: [trip], settings: {fails_at: 2500, recovers: true}");
    let ran = bench.run(&format!("settings: {{retry_attempts: 1, retry_delay_seconds: 0}}{yaml}"), "a").await;
    assert_eq!((ran.outcome, bench.rules()[0].matched), (Outcome::Finished, 3_000));
}

#[tokio::test]
async fn a_sample_too_deep_to_be_read_back_is_left_out_of_the_checkpoint() {
    let bench = Bench::new();
    bench.append(&format!(r#"{{"n": 1, "deep": {}{}}}"#, "[".repeat(124), "]".repeat(124)));
    bench.run(&tailing(r#"id: all, kind: data, on: in, condition: "${true}""#), "a").await;
    assert_eq!((bench.rules()[0].matched, samples(&bench.rules()[0])), (1, vec![]));
}
