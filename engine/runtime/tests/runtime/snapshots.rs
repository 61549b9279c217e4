//! Snapshots of live runs.

use millrace_protocol::{MAX_SNAPSHOTS, NewSnapshot, Snapshot, SnapshotInfo};
use millrace_runtime::{RunOptions, Runtime, WatchError};

use crate::preview::numbers;
use crate::{Bench, Running, stages, until, up_to};

const PIPELINE: &str = "
stages:
  - {id: in, type: tail}
  - {id: sum, type: sum, inputs: [in]}
  - {id: trip, type: trip, inputs: [in], settings: {rejects: [1], adds: 100}}
  - {id: sums, type: lines, inputs: [sum]}
  - {id: out, type: lines, inputs: [trip]}
  - {id: failed, type: lines, inputs: [pipeline.errors]}
";

impl Bench {
    async fn go_live(&self, yaml: &str) -> Running {
        let shown = millrace_model::Pipeline::new("As the hub has it");
        let mut running = self.start(yaml, RunOptions { shown: Some(shown), ..self.endless("a") });
        running.progress.wait_for(|progress| progress.started).await.unwrap();
        running
    }

    fn request(&self, name: &str, records: u32) -> Result<SnapshotInfo, WatchError> {
        self.watch().snapshots.request(&NewSnapshot { name: name.into(), records: Some(records) }, "Ada")
    }

    async fn settled(&self, id: &str) -> Result<Snapshot, WatchError> {
        until(|| self.watch().snapshots.list().into_iter().find(|info| info.id == id && !info.is_pending())).await;
        self.watch().snapshots.get(id)
    }

    /// A read that began before the last request could take records that come now, so this lets it end first.
    async fn send(&self, numbers: Vec<i64>) {
        self.after_next_read().await;
        self.append(&numbers.iter().map(|n| format!("{{\"n\": {n}}}\n")).collect::<String>());
    }

    async fn after_next_read(&self) {
        for _ in 0..2 {
            let _ = std::fs::remove_file(self.path().join("looked"));
            until(|| self.path().join("looked").exists().then_some(())).await;
        }
    }
}

fn conflict<T: std::fmt::Debug>(result: Result<T, WatchError>) -> (&'static str, String) {
    let Err(WatchError::Conflict { code, message }) = result else { panic!("{result:?}") };
    (code, message)
}

#[tokio::test]
async fn a_snapshot_waits_for_the_next_batch_shows_each_stage_and_outlives_the_engine() {
    let mut bench = Bench::new();
    let mut running = bench.go_live(PIPELINE).await;
    let (first, second) = (bench.request(" ", 3).unwrap(), bench.request("Rest", 50).unwrap());
    bench.after_next_read().await;
    assert_eq!(bench.watch().snapshots.list(), [second.clone(), first.clone()]);
    assert_eq!((first.is_pending(), conflict(bench.watch().snapshots.get(&first.id)).0), (true, "not_captured"));

    bench.send(up_to(5)).await;
    let Snapshot { info, document, preview } = bench.settled(&first.id).await.unwrap();
    assert_eq!(
        (&*info.name, &*info.user, info.records, &*document.name),
        ("Snapshot 1", "Ada", 3, "As the hub has it")
    );
    assert_eq!(preview.stages.keys().collect::<Vec<_>>(), ["in", "sum", "trip", "sums", "out", "failed"]);
    assert_eq!([numbers(&preview, "sum"), numbers(&preview, "trip")], [vec![0, 1, 3], vec![100, 102]]);
    assert_eq!((&*preview.stages["trip"].errors[0].code, preview.stages["failed"].fed.len()), ("TRIP_00", 1));
    let rest = bench.settled(&second.id).await.unwrap();
    assert_eq!((rest.info.records, numbers(&rest.preview, "sum")), (2, vec![6, 10]));

    running.until_read(5).await;
    let late = bench.request("Late", 1).unwrap();
    running.stop.cancel();
    running.end().await;
    assert_eq!(bench.numbers("out"), [100, 102, 103, 104]);
    bench.runtime = Runtime::new(stages::registry());
    assert_eq!(bench.settled(&second.id).await.unwrap(), rest);
    assert_eq!(conflict(bench.settled(&late.id).await).1, "The run ended before its next batch came.");
    assert_eq!(conflict(bench.request("", 1)).0, "not_running");
}

#[tokio::test]
async fn a_snapshot_of_the_batch_that_fails_the_run_shows_how_far_it_came() {
    let failing = [
        (PIPELINE.replace("type: trip,", "type: trip, on_error: stop_pipeline,"), "trip"),
        (PIPELINE.replace("inputs: [sum]", "inputs: [sum], settings: {fails_at: 1}"), "sums"),
    ];
    for (yaml, stage) in failing {
        let bench = Bench::new();
        let running = bench.go_live(&yaml).await;
        let asked = bench.request("", 10).unwrap();
        bench.send(up_to(2)).await;
        assert_eq!(running.end().await.failure().0, Some(stage));
        let preview = bench.settled(&asked.id).await.unwrap().preview;
        assert_eq!((numbers(&preview, "in"), preview.failure.unwrap().stage.as_deref()), (vec![0, 1], Some(stage)));
    }
}

#[tokio::test]
async fn snapshots_are_bounded_in_number_and_size_and_the_run_goes_on() {
    let bench = Bench::new();
    assert_eq!((bench.watch().snapshots.list(), std::fs::read_dir(bench.path()).unwrap().count()), (vec![], 0));
    let mut running = bench.go_live(PIPELINE).await;
    for (name, records, wrong) in [("", 0, "records"), ("", 1_001, "records"), (&"é".repeat(201), 1, "name")] {
        assert!(matches!(bench.request(name, records), Err(WatchError::BadRequest { field, .. }) if field == wrong));
    }
    let large = bench.request("", 1).unwrap();
    bench.after_next_read().await;
    bench.append(&format!(r#"{{"n": 0, "text": "{}"}}"#, "x".repeat(9 << 20)));
    assert_eq!(
        conflict(bench.settled(&large.id).await).1,
        "The snapshot would take over 16 MiB. Ask for fewer records."
    );
    running.until_read(1).await;

    let pending: Vec<_> = (1..MAX_SNAPSHOTS).map(|_| bench.request("", 1).unwrap().id).collect();
    assert_eq!(conflict(bench.request("", 1)).0, "too_many_snapshots");
    // Another engine that found this folder would be the successor of one that was killed.
    let found = Runtime::new(stages::registry()).watch(&bench.path().join("state")).snapshots.list();
    assert_eq!(found[0].failure.as_deref(), Some("The engine stopped before the next batch came."));

    pending.iter().chain([&large.id]).for_each(|id| bench.watch().snapshots.delete(id).unwrap());
    let last = bench.request("", 1).unwrap();
    bench.send(vec![7]).await;
    assert_eq!((&*last.id, numbers(&bench.settled(&last.id).await.unwrap().preview, "in")), ("11", vec![7]));
    bench.watch().snapshots.delete(&last.id).unwrap();
    for id in [&last.id, "index", "../checkpoint"] {
        assert!(matches!(bench.watch().snapshots.delete(id), Err(WatchError::NotFound(_))), "{id}");
    }
    assert_eq!(std::fs::read_dir(bench.path().join("state/snapshots")).unwrap().count(), 1);
    running.stop.cancel();
    running.end().await;
}
