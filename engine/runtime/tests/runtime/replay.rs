//! Searching error records, and replaying them once.

use millrace_protocol::{
    ErrorFilter, ErrorPage, ErrorSearch, MAX_ERROR_PAGE, NewReplay, Obstacle, Outcome, Replay, StoredError,
};
use millrace_runtime::{Applicant, ErrorStore, Unfinished, WatchError};
use serde_json::{Value, json};

use crate::{Bench, up_to};

/// Counts to `to` into these stages.
fn counting(to: u32, stages: &[&str]) -> String {
    let stages: String = stages.iter().map(|stage| format!("\n  - {{{stage}}}")).collect();
    format!("stages:\n  - {{id: in, type: count, settings: {{to: {to}, defers: true}}}}{stages}")
}

/// It appends, so a replay adds to what the job wrote.
const OUT: &str = "id: out, type: lines, inputs: [trip], settings: {forgets: true}";
const MENDED: &str = "id: trip, type: trip, inputs: [in]";

fn tripping(rejects: &[i64]) -> String {
    format!("{MENDED}, settings: {{rejects: {rejects:?}}}")
}

fn all() -> NewReplay {
    NewReplay::default()
}

impl Bench {
    fn store(&self) -> ErrorStore {
        ErrorStore::of(&self.path().join("state"))
    }

    fn search(&self, search: Value) -> ErrorPage {
        self.store().search(&serde_json::from_value(search).unwrap()).unwrap()
    }

    /// Oldest first.
    pub fn stored_errors(&self) -> Vec<StoredError> {
        let mut errors = Vec::<StoredError>::new();
        loop {
            let before = errors.last().map(|error| error.id.clone());
            let page = self.search(json!({"before": before, "limit": MAX_ERROR_PAGE}));
            if page.items.is_empty() {
                return errors.into_iter().rev().collect();
            }
            errors.extend(page.items);
        }
    }

    /// The error is the code of the refusal.
    fn begin(&self, yaml: &str, request: &NewReplay) -> Result<Unfinished, &'static str> {
        let stages = self.launch(yaml).pipeline.stages.into_iter().map(|stage| stage.id).collect();
        let applicant = Applicant { user: "Ann".into(), version: "2".into(), stages, papers: json!("papers") };
        self.store().begin(request, applicant).map_err(|error| match error {
            WatchError::Conflict { code, .. } => code,
            other => panic!("{other}"),
        })
    }

    async fn finish(&self, yaml: &str, unfinished: Unfinished) -> Replay {
        let outcome = self.start(yaml, unfinished.options).end().await.outcome;
        self.store().conclude(outcome).unwrap().unwrap()
    }

    async fn replay(&self, yaml: &str, request: &NewReplay) -> Result<Replay, &'static str> {
        Ok(self.finish(yaml, self.begin(yaml, request)?).await)
    }
}

#[tokio::test]
async fn errors_are_searched_and_paged_across_runs() {
    let bench = Bench::new();
    let picky = "id: out, type: lines, inputs: [trip], preconditions: [\"${record:value('/n') != 1012}\"]";
    let yaml =
        |to| counting(to, &["id: trip, type: trip, inputs: [in], settings: {rejects: [3, 14, 25], adds: 1000}", picky]);
    bench.run(&yaml(20), "a").await;
    bench.run(&yaml(30), "b").await;
    let numbers = |search| -> Vec<_> {
        bench.search(search).items.iter().map(|found| found.error.record.value["n"].clone()).collect()
    };

    let first = bench.search(json!({"limit": 3}));
    assert_eq!((first.total, first.kept, first.replayable, first.items.len()), (4, 4, 4, 3));
    assert_eq!(json!([first.stages, first.codes]), json!([["out", "trip"], ["COMMON_0001", "TRIP_00"]]));
    assert_eq!(first.items.iter().map(|found| found.run.as_str()).collect::<Vec<_>>(), ["b", "a", "a"]);
    assert_eq!(numbers(json!({"before": first.items[2].id})), [3]);
    for (filter, found) in [
        (json!({"text": " 14 IS BAD"}), vec![14]),
        (json!({"text": "12"}), vec![1012]),
        (json!({"text": "types"}), vec![]),
        (json!({"stages": ["trip"]}), vec![25, 14, 3]),
        (json!({"code": "COMMON_0001"}), vec![1012]),
        (json!({"through": first.items[2].id}), vec![14, 3]),
        (json!({"ids": [first.items[0].id]}), vec![25]),
        (json!({"ids": []}), vec![]),
        (json!({"replayed": true}), vec![]),
    ] {
        assert_eq!(numbers(json!({"filter": filter})), found, "{filter}");
    }
    let too_many = bench.store().search(&ErrorSearch { limit: Some(MAX_ERROR_PAGE + 1), ..ErrorSearch::default() });
    assert!(matches!(too_many, Err(WatchError::BadRequest { field: "limit", .. })));
}

#[tokio::test]
async fn originals_are_replayed_once_beside_the_running_job_and_one_that_fails_again_can_be_replayed_later() {
    let bench = Bench::new();
    let raise = "id: raise, type: trip, inputs: [in], settings: {adds: 100}";
    let faulty = counting(5, &[raise, "id: trip, type: trip, inputs: [raise], settings: {rejects: [101, 103]}", OUT]);
    let mut running = bench.start(&faulty, bench.endless("a"));
    running.until_read(5).await;

    // It would stop at the bad record, and tell of its start, if it ran as a job.
    let (strict, starts) =
        (tripping(&[3]) + ", on_error: stop_pipeline", "id: starts, type: lines, inputs: [pipeline.start]");
    let better = counting(99, &[&strict, OUT, starts]);
    let begun = bench.begin(&better, &all()).unwrap();
    assert_eq!(bench.begin(&better, &all()).err(), Some("replay_under_way"));
    let replay = bench.finish(&better, begun).await;
    assert_eq!(
        (replay.outcome, replay.done, replay.records.output, replay.records.error),
        (Some(Outcome::Finished), 2, 1, 1)
    );
    assert_eq!((bench.numbers("out"), bench.lines("starts")), (vec![100, 102, 104, 1], vec![]));

    let again = bench.search(json!({"filter": {"replayed": false}})).items;
    assert_eq!(
        again.iter().map(|error| (error.run.as_str(), &error.error.record.value["n"])).collect::<Vec<_>>(),
        [("replay-1", &json!(3))]
    );
    let mended = counting(99, &[MENDED, OUT]);
    assert_eq!(bench.replay(&mended, &all()).await.unwrap().done, 1);
    assert_eq!(bench.replay(&mended, &all()).await.err(), Some("nothing_to_replay"));
    let marks: Vec<_> = bench.stored_errors().into_iter().map(|error| error.replay.unwrap().number).collect();
    assert_eq!(marks, [1, 1, 2]);

    running.stop.cancel();
    running.end().await;
    bench.run(&counting(6, &[MENDED, OUT]), "b").await;
    assert_eq!(bench.numbers("out"), [100, 102, 104, 1, 3, 5], "the job goes on from its own offset");
}

#[tokio::test]
async fn of_many_who_ask_at_once_one_gets_the_records() {
    let (bench, mended) = (Bench::new(), counting(3, &[MENDED, OUT]));
    bench.run(&counting(3, &[&tripping(&[1]), OUT]), "a").await;
    let winners = std::thread::scope(|scope| {
        let askers = [(); 8].map(|()| scope.spawn(|| bench.begin(&mended, &all()).is_ok()));
        askers.into_iter().filter_map(|asker| asker.join().unwrap().then_some(())).count()
    });
    assert_eq!((winners, bench.store().replays().unwrap().len()), (1, 1));
}

#[tokio::test]
async fn the_marks_follow_the_checkpoint_through_a_crash_and_a_failure() {
    let bench = Bench::new();
    bench.run(&counting(600, &["id: out, type: lines, inputs: [in], preconditions: ['${false}']"]), "a").await;
    let yaml = |rate: u32, out: &str| {
        format!(
            "settings: {{rate_limit: {rate}}}\n{}",
            counting(0, &[&format!("id: out, type: lines, inputs: [in], settings: {{{out}}}")])
        )
    };
    let replayed = || bench.search(json!({"filter": {"replayed": true}})).total;

    let options = bench.begin(&yaml(5, ""), &all()).unwrap().options;
    let mut running = bench.start(&yaml(5, ""), options.clone());
    running.until_read(1).await;
    options.permit.withdraw();
    running.end().await;
    // As if the crash had come between a write and its checkpoint.
    std::fs::write(bench.path().join("out"), bench.lines("out").join("\n") + "\n999\n").unwrap();
    let unfinished = bench.store().unfinished().unwrap().unwrap();
    assert_eq!((unfinished.replay.done, &unfinished.papers), (replayed(), &json!("papers")));
    assert_eq!(bench.search(json!({})).replayable, 0, "the rest stay taken");

    let failed = bench.finish(&yaml(2_000, "fails_at: 500"), unfinished).await;
    assert!(matches!(failed.outcome, Some(Outcome::Failed(_))) && (1..=500).contains(&failed.done), "{failed:?}");
    assert_eq!((bench.numbers("out"), replayed()), (up_to(failed.done as i64), failed.done));

    assert_eq!(bench.replay(&yaml(0, "forgets: true"), &all()).await.unwrap().done, 600 - failed.done);
    assert_eq!((bench.numbers("out"), replayed()), (up_to(600), 600));
}

#[tokio::test]
async fn a_destination_that_another_branch_wrote_to_is_passed_by_however_often_the_record_fails() {
    let bench = Bench::new();
    let copy = "id: copy, type: lines, inputs: [in], settings: {forgets: true}";
    let rejects = "id: rejects, type: lines, inputs: [pipeline.errors], settings: {forgets: true}";
    let (second, more) =
        ("id: second, type: trip, inputs: [in]", "id: more, type: lines, inputs: [second], settings: {forgets: true}");
    let faulty =
        counting(3, &[copy, &tripping(&[1]), OUT, &format!("{second}, settings: {{rejects: [1]}}"), more, rejects]);
    bench.run(&faulty, "a").await;
    let page = bench.search(json!({}));
    assert_eq!((page.total, page.replayable, &page.items[0].written_to), (2, 1, &vec!["copy".to_owned()]));

    let one = NewReplay {
        filter: ErrorFilter { ids: Some(vec![page.items[0].id.clone()]), ..ErrorFilter::default() },
        ..all()
    };
    bench.replay(&counting(3, &[copy, &tripping(&[1]), OUT, second, more, rejects]), &one).await.unwrap();
    assert_eq!(bench.search(json!({"filter": {"replayed": true}})).total, 2, "both errors are of the one original");
    let renamed = counting(3, &[&copy.replace("copy", "archive"), MENDED, OUT, second, more]);
    assert_eq!(bench.replay(&renamed, &all()).await.err(), Some("would_repeat"));
    bench.replay(&counting(3, &[copy, MENDED, OUT, second, more, rejects]), &all()).await.unwrap();
    assert_eq!(
        ["copy", "out", "more", "rejects"].map(|file| bench.numbers(file)),
        [[0, 1, 2], [0, 2, 1], [0, 2, 1], [1, 1, 1]]
    );
}

#[tokio::test]
async fn a_record_that_was_partly_written_is_held_back_unless_repeats_are_allowed() {
    let bench = Bench::new();
    let other = "id: other, type: trip, inputs: [in], settings: {adds: 100";
    let out = "id: out, type: lines, inputs: [trip, other], settings: {forgets: true}";
    bench.run(&counting(2, &[&tripping(&[0, 1]), &format!("{other}, rejects: [0]}}"), out]), "a").await;
    let mended = counting(2, &[MENDED, &format!("{other}}}"), out]);

    let careful = bench.replay(&mended, &all()).await.unwrap();
    assert_eq!((careful.done, careful.held_back, bench.numbers("out")), (1, 1, vec![101, 0, 100]));
    assert_eq!(bench.search(json!({"filter": {"replayed": false}})).items[0].partly_written_to, ["out"]);
    assert_eq!(bench.replay(&mended, &all()).await.err(), Some("would_repeat"));
    bench.replay(&mended, &NewReplay { allow_repeats: true, ..all() }).await.unwrap();
    assert_eq!(bench.numbers("out"), [101, 0, 100, 1, 101]);
}

#[tokio::test]
async fn what_is_read_again_or_has_no_original_is_never_replayed() {
    let sum =
        ["id: sum, type: sum, inputs: [in]", "id: trip, type: trip, inputs: [sum], settings: {rejects: [3]}", OUT];
    let strict = tripping(&[1]) + ", on_error: stop_pipeline";
    for (stages, obstacle) in [(&sum[..], Obstacle::NoOriginal), (&[strict.as_str(), OUT], Obstacle::ReadAgain)] {
        let bench = Bench::new();
        bench.run(&counting(3, stages), "a").await;
        assert_eq!(bench.stored_errors().iter().map(|error| error.obstacle).collect::<Vec<_>>(), [Some(obstacle)]);
        assert_eq!(bench.replay(&counting(3, &[MENDED, OUT]), &all()).await.err(), Some("nothing_to_replay"));
    }
}
