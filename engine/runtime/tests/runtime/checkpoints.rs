//! Stopping, failing and resuming.

use millrace_protocol::Outcome;
use millrace_runtime::RunOptions;

use crate::{Bench, up_to};

pub fn copying(origin: &str, destination: &str) -> String {
    format!(
        "
stages:
  - {{id: in, type: count, settings: {{{origin}}}}}
  - {{id: out, type: lines, inputs: [in], settings: {{{destination}}}}}
"
    )
}

#[tokio::test]
async fn a_stop_does_not_wait_out_the_poll_and_the_next_run_counts_from_zero() {
    let bench = Bench::new();
    let mut running = bench.start(&copying("to: 10", ""), RunOptions { until_idle: false, ..bench.options("a") });
    running.until_read(10).await;
    assert!(bench.path().join("out.open").exists());
    running.stop.cancel();
    assert_eq!(running.end().await.outcome, Outcome::Stopped);
    assert!(!bench.path().join("out.open").exists());
    assert_eq!(bench.numbers("committed"), [10]);

    assert_eq!(bench.run(&copying("to: 25", ""), "b").await.counts.records.input, 15);
    assert_eq!(bench.numbers("out"), up_to(25));
}

#[tokio::test]
async fn a_destination_that_fails_in_mid_batch_is_cut_back_with_every_other_stage() {
    let bench = Bench::new();
    let yaml = |failing: &str| {
        format!(
            "settings: {{rate_limit: 5000}}{}  - {{id: sum, type: sum, inputs: [in]}}
  - {{id: trip, type: trip, inputs: [sum], settings: {{rejects: [3, 2876401]}}}}
  - {{id: sums, type: lines, inputs: [trip], settings: {{{failing}}}}}",
            copying("to: 3000", "")
        )
    };
    let failed = bench.run(&yaml("fails_at: 2878800"), "a").await;
    assert_eq!(failed.failure(), (Some("sums"), "LINES_00"));
    assert_eq!(bench.numbers("out"), up_to(failed.counts.records.input as i64));
    assert!(!bench.path().join("sums.open").exists());

    bench.run(&yaml(""), "b").await;
    assert_eq!(bench.numbers("out"), up_to(3_000));
    let sums: Vec<_> = (0..3_000).map(|n| n * (n + 1) / 2).filter(|sum| ![3, 2_876_401].contains(sum)).collect();
    assert_eq!(bench.numbers("sums"), sums);
    assert_eq!(bench.errors(), ["trip TRIP_00 3", "trip TRIP_00 2876401"]);
}

#[tokio::test]
async fn the_same_run_carries_its_counts_on_but_does_not_come_back_once_it_has_finished() {
    let bench = Bench::new();
    let mut running = bench.start(&copying("to: 10", ""), RunOptions { until_idle: false, ..bench.options("a") });
    running.until_read(10).await;
    running.stop.cancel();
    running.end().await;
    assert_eq!(bench.run(&copying("to: 20, finishes: true", ""), "a").await.counts.records.input, 20);

    let again = bench.run(&copying("to: 30", ""), "a").await;
    assert_eq!((again.outcome, again.counts.records.input), (Outcome::Finished, 20));
    assert_eq!(bench.numbers("out"), up_to(20));
}

#[tokio::test]
async fn the_newer_of_the_hubs_checkpoint_and_the_engines_wins() {
    let bench = Bench::new();
    let on = |engine: &str, run: &str, epoch, offered| RunOptions {
        state_dir: bench.path().join(engine),
        epoch,
        offered,
        ..bench.options(run)
    };
    let first = bench.start(&copying("to: 10", ""), on("one", "a", 1, None)).end().await.progress.checkpoint;
    let second = bench.start(&copying("to: 20", ""), on("two", "b", 2, first.clone())).end().await.progress.checkpoint;
    assert_eq!(bench.start(&copying("to: 23", ""), on("two", "c", 3, first)).end().await.counts.records.input, 3);
    assert_eq!(bench.start(&copying("to: 30", ""), on("one", "d", 4, second)).end().await.counts.records.input, 10);
    assert_eq!(bench.numbers("out"), up_to(30));
}

#[tokio::test]
async fn a_new_generation_reads_from_the_beginning() {
    let bench = Bench::new();
    bench.run(&copying("to: 10", ""), "a").await;
    let reset = RunOptions { generation: 1, ..bench.options("b") };
    assert_eq!(bench.start(&copying("to: 10", ""), reset).end().await.counts.records.input, 10);
}

#[tokio::test]
async fn a_run_that_starts_stopped_only_cleans_up_even_if_its_source_is_gone() {
    let bench = Bench::new();
    bench.run(&copying("to: 3", ""), "a").await;
    std::fs::write(bench.path().join("out"), "0\n1\n2\n3\n4").unwrap();
    let running = bench.start(&copying("to: 9, needs: gone", ""), bench.options("b"));
    running.stop.cancel();
    assert_eq!(running.end().await.outcome, Outcome::Stopped);
    assert_eq!(bench.numbers("out"), up_to(3));
}

#[tokio::test]
async fn a_start_is_refused_with_the_reason() {
    let bench = Bench::new();
    let missing = bench.run(&copying("to: 1, needs: gone", ""), "a").await;
    assert_eq!((missing.failure(), &missing.progress.checkpoint), ((Some("in"), "bad_value"), &None));

    let mut running = bench.start(&copying("to: 1", ""), RunOptions { until_idle: false, ..bench.options("b") });
    running.until_read(1).await;
    assert_eq!(bench.run(&copying("to: 1", ""), "c").await.failure(), (None, "state_in_use"));
    running.stop.cancel();
    running.end().await;

    std::fs::write(bench.path().join("state/checkpoint.json"), "{").unwrap();
    assert_eq!(bench.run(&copying("to: 1", ""), "d").await.failure(), (None, "bad_checkpoint"));
    assert_eq!(bench.numbers("out"), [0]);
}
