//! Retries, and what a failure does to a destination that cannot take a write back.

use millrace_protocol::Outcome;

use crate::checkpoints::copying;
use crate::{Bench, up_to};

#[tokio::test]
async fn a_retry_carries_on_from_the_checkpoint() {
    let bench = Bench::new();
    let settings = "settings: {retry_attempts: 1, retry_delay_seconds: 0}";
    let ran = bench.run(&(settings.to_owned() + &copying("to: 3000", "fails_at: 1500, recovers: true")), "a").await;
    assert_eq!((ran.outcome, ran.counts.records.input, ran.progress.retry), (Outcome::Finished, 3_000, None));
    assert!(bench.path().join("out.failed").exists());
    assert_eq!(bench.numbers("out"), up_to(3_000));
}

#[tokio::test]
async fn retries_run_out() {
    let bench = Bench::new();
    let settings = "settings: {retry_attempts: 2, retry_delay_seconds: 0}";
    let ran = bench.run(&(settings.to_owned() + &copying("to: 9", "fails_at: 0, forgets: true")), "a").await;
    assert_eq!((ran.failure(), bench.numbers("out")), ((Some("out"), "LINES_00"), vec![0, 0, 0]));
}

#[tokio::test]
async fn a_run_that_waits_to_retry_says_why_and_stops_at_once() {
    let bench = Bench::new();
    let yaml = "settings: {retry_attempts: -1, retry_delay_seconds: 300}".to_owned() + &copying("to: 9", "fails_at: 3");
    let mut running = bench.start(&yaml, bench.options("a"));
    let retry = running.progress.wait_for(|progress| progress.retry.is_some()).await.unwrap().retry.clone().unwrap();
    assert_eq!((retry.failure.code.as_str(), retry.attempt, retry.after_seconds), ("LINES_00", 1, 300));
    assert!(!bench.path().join("out.open").exists());
    running.stop.cancel();
    assert_eq!(running.end().await.outcome, Outcome::Stopped);
}

#[tokio::test]
async fn neither_a_misconfigured_start_nor_a_bad_record_is_retried() {
    let bench = Bench::new();
    let for_ever = |stages: String| format!("settings: {{retry_attempts: -1}}{stages}");
    assert_eq!(bench.run(&for_ever(copying("to: 1, needs: gone", "")), "a").await.failure().0, Some("in"));
    let picky =
        copying("to: 1", "").replace("inputs: [in]", "inputs: [in], on_error: stop_pipeline, required_fields: [/x]");
    assert_eq!(bench.run(&for_ever(picky), "b").await.failure(), (Some("out"), "COMMON_0001"));
}

#[tokio::test]
async fn the_delivery_guarantee_picks_between_repeating_and_losing_unless_neither_is_needed() {
    let cases = [
        ("at_least_once", "forgets: true", vec![0, 1, 2, 0, 1, 2, 3, 4]),
        ("at_most_once", "forgets: true", vec![0, 1, 2]),
        ("at_most_once", "forgets: false", vec![0, 1, 2, 3, 4]),
    ];
    for (delivery, destination, expected) in cases {
        let bench = Bench::new();
        let stages = copying("to: 5", &format!("fails_at: 2, recovers: true, {destination}"));
        let yaml = format!("settings: {{delivery: {delivery}}}{stages}");
        bench.run(&yaml, "a").await.failure();
        assert_eq!(bench.run(&yaml, "b").await.outcome, Outcome::Finished);
        assert_eq!(bench.numbers("out"), expected, "{delivery}, {destination}");
    }
}
