//! A job that changes engines: whose checkpoint counts, when the source is acknowledged, and being halted.

use std::time::{Duration, Instant};

use millrace_protocol::link::Checkpoint;
use millrace_protocol::{Failover, Outcome};
use millrace_runtime::{Permit, RunOptions, checkpoint_from, offset_in};
use millrace_stage::json;
use tokio::sync::watch;

use crate::checkpoints::copying;
use crate::{Bench, Ran, until, up_to};

impl Bench {
    /// For the run `a` of a job that can fail over, carrying on from what the hub heard of `before`.
    fn on(&self, engine: &str, epoch: i64, before: Option<&Ran>) -> RunOptions {
        RunOptions {
            state_dir: self.path().join(engine),
            epoch,
            failover: Failover::NeverTwice,
            offered: before.and_then(|ran| ran.progress.checkpoint.clone()),
            counts: before.map(|ran| ran.counts.clone()).unwrap_or_default(),
            ..self.endless("a")
        }
    }

    async fn stopped_at(&self, records: u64, options: RunOptions) -> Ran {
        let mut running = self.start(&copying(&format!("to: {records}"), ""), options);
        let has_all = |checkpoint: &Checkpoint| offset_in(&checkpoint.body) == records;
        let reached = running.progress.wait_for(|now| now.started && now.checkpoint.as_ref().is_some_and(has_all));
        reached.await.unwrap();
        running.stop.cancel();
        running.end().await
    }
}

#[tokio::test]
async fn a_successor_counts_on_and_is_not_bound_by_the_failure_that_called_it() {
    let bench = Bench::new();
    let first = bench.stopped_at(10, bench.on("one", 1, None)).await;
    let failed = bench.start(&copying("to: 20", "fails_at: 15"), bench.on("two", 2, Some(&first))).end().await;
    assert_eq!((failed.failure().1, failed.counts.records.input), ("LINES_00", 10));
    for (engine, epoch) in [("two", 3), ("one", 4)] {
        assert_eq!(bench.stopped_at(20, bench.on(engine, epoch, Some(&failed))).await.counts.records.input, 20);
        assert_eq!(bench.numbers("out"), up_to(20));
    }
}

#[tokio::test]
async fn an_engines_newer_checkpoint_is_void_once_another_has_held_the_job() {
    for (epoch, kept) in [(1, 20), (2, 20), (3, 10)] {
        let bench = Bench::new();
        let at_hub = bench.stopped_at(10, bench.on("one", 1, None)).await;
        bench.stopped_at(20, bench.on("one", 1, Some(&at_hub))).await;
        let (launch, progress) = (bench.launch(&copying("to: 0", "")), watch::Sender::default());
        bench.runtime.settle(launch, bench.on("one", epoch, Some(&at_hub)), progress.clone()).await;
        assert_eq!((bench.numbers("out"), progress.borrow().counts.records.input), (up_to(kept), kept as u64));
    }
}

#[tokio::test]
async fn each_instance_keeps_its_own_checkpoint_in_one_folder() {
    let bench = Bench::new();
    for (instance, run, to, read) in [(1, "a", 10, 10), (2, "b", 4, 4), (1, "c", 13, 3), (2, "d", 5, 1)] {
        let running = bench.start(&copying(&format!("to: {to}"), ""), RunOptions { instance, ..bench.options(run) });
        assert_eq!(running.end().await.counts.records.input, read);
    }
}

#[tokio::test]
async fn the_source_is_acknowledged_only_as_far_as_the_hub_has_confirmed() {
    let (bench, hub) = (Bench::new(), watch::Sender::new(None));
    let older = bench.stopped_at(10, bench.on("one", 1, None)).await;
    std::fs::remove_file(bench.path().join("committed")).unwrap();
    let options = RunOptions { confirmed: Some(hub.subscribe()), ..bench.on("one", 1, None) };
    let mut running = bench.start(&copying("to: 20", ""), options);
    running.until_read(20).await;
    assert!(bench.numbers("committed").is_empty());
    hub.send_replace(older.progress.checkpoint);
    until(|| (bench.numbers("committed") == [10]).then_some(())).await;

    running.stop.cancel();
    let last = running.progress.wait_for(|now| now.awaits_hub).await.unwrap().checkpoint.clone();
    assert_eq!(bench.numbers("committed"), [10]);
    hub.send_replace(last);
    running.end().await;
    assert_eq!(bench.numbers("committed"), [20]);
}

#[tokio::test]
async fn a_run_whose_permit_lapses_closes_nothing_and_is_resumed_exactly() {
    let (bench, permit) = (Bench::new(), Permit::until(Instant::now() + Duration::from_hours(1)));
    let slowly = format!("settings: {{rate_limit: 100}}{}", copying("to: 100000", ""));
    let mut running = bench.start(&slowly, RunOptions { permit: permit.clone(), ..bench.on("one", 1, None) });
    running.until_read(1).await;
    permit.extend(Instant::now());
    let ending = running.task.await.unwrap();
    assert_eq!((ending.is_halted, ending.outcome), (true, Outcome::Stopped));
    assert!(bench.path().join("out.open").exists());

    assert_eq!(bench.stopped_at(100_000, bench.on("one", 1, None)).await.counts.records.input, 100_000);
    assert_eq!(bench.numbers("out"), up_to(100_000));
}

#[tokio::test]
async fn an_uploaded_offset_is_the_one_that_is_shown_and_resumed_from() {
    let bench = Bench::new();
    let launch = bench.launch(&copying("to: 9", ""));
    let upload = |offset| checkpoint_from(bench.runtime.registry(), &launch.pipeline, &offset);
    assert_eq!(offset_in(&upload(json!({"at": 7})).unwrap()), json!({"at": 7}));
    assert!(upload(json!({"version": 2, "offsets": {}})).unwrap_err().contains("will not do for count"));
    assert!(upload(json!({})).unwrap_err().contains("reset the origin"));

    let mut body = upload(json!({"at": 0})).unwrap();
    body["offset"]["value"] = json!(7);
    let position = millrace_protocol::link::CheckpointPosition { generation: 1, ..Default::default() };
    let options = RunOptions { generation: 1, offered: Some(Checkpoint { position, body }), ..bench.options("a") };
    bench.start(&copying("to: 9", ""), options).end().await;
    assert_eq!(bench.numbers("out"), [7, 8]);
}
