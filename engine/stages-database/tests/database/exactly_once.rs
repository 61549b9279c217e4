//! The Producer with the checkpoint in its own transaction.
//!
//! The table has no key, so a row that is written twice is there twice.

use millrace_model::Pipeline;
use millrace_protocol::link::{Checkpoint, CheckpointPosition};
use millrace_runtime::RunOptions;
use millrace_stage::{Destination, Json, Output, StageError, json};
use millrace_stages_database::stages;
use millrace_trials::{Bench, Running, pipeline, records, stage, until};

use crate::{Dialect, Place};

on_each!(
    a_crash_between_the_commit_and_the_engines_own_checkpoint_repeats_nothing,
    a_failover_goes_on_from_the_database_and_not_from_the_hubs_older_checkpoint,
    two_runs_at_once_write_each_record_once,
    a_run_that_has_been_overtaken_commits_nothing,
    adding_a_column_commits_no_row_without_its_checkpoint,
);
on_each!(servers: a_frozen_run_is_ended_by_its_successor);

const RECORDS: i64 = 400;

fn settings() -> Json {
    json!({"table": "t", "exactly_once": true, "takeover_seconds": 600})
}

fn bench(place: &Place) -> Bench {
    place.run("CREATE TABLE t (id int)");
    let bench = Bench::new(stages());
    bench.feed.add_json((0..RECORDS).map(|id| json!({"id": id})));
    bench
}

/// With a rate limit, unless that is 0.
fn writing(place: &Place, settings: Json, rate: u64) -> Pipeline {
    let mut pipeline = pipeline([stage("feed", Json::Null), place.stage("database_producer", settings)]);
    pipeline.settings.insert("rate_limit".to_owned(), rate.into());
    pipeline
}

/// On the engine that has this folder for its state.
fn start(bench: &Bench, pipeline: &Pipeline, folder: &str, options: RunOptions) -> Running {
    let options = RunOptions { run: "trial".to_owned(), state_dir: bench.path().join(folder), ..options };
    bench.start_with(bench.launch(pipeline), options)
}

fn to_the_end(epoch: i64) -> RunOptions {
    RunOptions { epoch, until_idle: true, ..RunOptions::default() }
}

fn written(place: &Place) -> Vec<i64> {
    place.numbers("SELECT id FROM t ORDER BY id")
}

#[track_caller]
fn assert_exact(place: &Place, running: Running) {
    let ran = running.end();
    assert_eq!((ran.counts.records.input, ran.counts.records.output), (RECORDS as u64, RECORDS as u64), "{ran:?}");
    assert_eq!(written(place), Vec::from_iter(0..RECORDS));
}

/// Waits for a checkpoint of more than `count` records, and tells how many it has.
fn beyond(running: &mut Running, count: u64) -> u64 {
    running.until("a checkpoint", |now| now.counts.records.input > count);
    running.progress().counts.records.input
}

fn a_crash_between_the_commit_and_the_engines_own_checkpoint_repeats_nothing(place: Place) {
    let (bench, slow) = (bench(&place), writing(&place, settings(), 20));
    let mut running = start(&bench, &slow, "state", RunOptions::default());
    beyond(&mut running, 0);
    let first = running.halt().counts.records.input;
    let copy = |from: &str, to: &str| {
        let files =
            std::fs::read_dir(bench.path().join(from)).unwrap().map(Result::unwrap).filter(|it| it.path().is_file());
        std::fs::create_dir_all(bench.path().join(to)).unwrap();
        assert!(
            files.map(|it| std::fs::copy(it.path(), bench.path().join(to).join(it.file_name())).unwrap()).sum::<u64>()
                > 0
        );
    };
    copy("state", "behind");
    let mut running = start(&bench, &slow, "state", RunOptions::default());
    beyond(&mut running, first + 10);
    running.halt();
    assert!((first as usize + 10..RECORDS as usize).contains(&written(&place).len()));
    assert_exact(&place, start(&bench, &writing(&place, settings(), 0), "behind", to_the_end(0)));
}

fn a_failover_goes_on_from_the_database_and_not_from_the_hubs_older_checkpoint(place: Place) {
    let (bench, slow, quick) = (bench(&place), writing(&place, settings(), 20), writing(&place, settings(), 0));
    let mut running = start(&bench, &slow, "first", RunOptions { epoch: 1, ..RunOptions::default() });
    beyond(&mut running, 0);
    let reported = running.progress();
    beyond(&mut running, reported.counts.records.input);
    running.halt();
    // An engine that held the job in between reported it again under its own epoch, and got no further.
    let position = CheckpointPosition { generation: 0, epoch: 2, sequence: 0 };
    let relabelled = reported.checkpoint.clone().map(|checkpoint| Checkpoint { position, ..checkpoint });
    let options =
        RunOptions { epoch: 3, offered: relabelled, counts: reported.counts.clone(), ..RunOptions::default() };
    let (mut running, so_far) = (start(&bench, &slow, "third", options), written(&place).len());
    running.until_started();
    beyond(&mut running, so_far as u64);
    running.halt();
    let options = RunOptions { offered: reported.checkpoint, counts: reported.counts, ..to_the_end(4) };
    assert_exact(&place, start(&bench, &quick, "second", options));

    assert_eq!(start(&bench, &quick, "first", to_the_end(1)).end().failure().code, "superseded");
    assert_eq!(written(&place).len() as i64, RECORDS);
    start(&bench, &quick, "second", RunOptions { generation: 1, ..to_the_end(5) }).end();
    assert_eq!(written(&place).len() as i64, 2 * RECORDS, "a reset starts afresh");
}

fn two_runs_at_once_write_each_record_once(place: Place) {
    let (bench, pipeline) = (bench(&place), writing(&place, settings(), 200));
    let [one, other] = ["one", "other"].map(|folder| start(&bench, &pipeline, folder, to_the_end(0)));
    assert_exact(&place, one);
    assert_exact(&place, other);
}

fn a_frozen_run_is_ended_by_its_successor(place: Place) {
    let (bench, (link, url)) = (bench(&place), place.link());
    let through_link = json!({"table": "t", "exactly_once": true, "url": url});
    let mut frozen =
        start(&bench, &writing(&place, through_link, 20), "first", RunOptions { epoch: 1, ..RunOptions::default() });
    beyond(&mut frozen, 0);
    let holds_lock = place.pick([
        "SELECT count(*) FROM pg_locks WHERE relation = 't'::regclass AND mode = 'RowExclusiveLock'",
        "SET SESSION TRANSACTION ISOLATION LEVEL READ UNCOMMITTED; SELECT count(*) FROM t",
        "",
    ]);
    until("it to freeze with rows that are not committed", || {
        link.hang();
        std::thread::sleep(std::time::Duration::from_millis(100));
        let committed = place.pick([0, written(&place).len() as i64, 0]);
        let is_caught = place.numbers(holds_lock)[0] > committed;
        is_caught.then_some(()).or_else(|| {
            link.mend();
            None
        })
    });
    let impatient = json!({"table": "t", "exactly_once": true, "takeover_seconds": 1});
    assert_exact(&place, start(&bench, &writing(&place, impatient, 0), "second", to_the_end(2)));
    link.mend();
    frozen.end().failure();
    assert_eq!(written(&place), Vec::from_iter(0..RECORDS));
}

fn keeper(place: &Place, settings: Json) -> (Box<dyn Destination>, Option<String>) {
    let mut producer = place.producer(settings);
    let recalled = producer.keeper().unwrap().recall().unwrap();
    (producer, recalled)
}

fn a_run_that_has_been_overtaken_commits_nothing(mut place: Place) {
    place.run("CREATE TABLE t (id int)");
    assert!(place.producer(settings()).keeper().is_none(), "a run without a name keeps no checkpoint");
    place.context.checkpoint_name = Some("job/it's/1".to_owned());
    let (mut old, nothing) = keeper(&place, settings());
    old.keeper().unwrap().keep("old's \\").unwrap();
    let (mut new, recalled) = keeper(&place, settings());
    new.write(records(r#"{"id": 1}"#), &mut Output::new(0)).unwrap();
    new.keeper().unwrap().keep("new").unwrap();
    assert_eq!((nothing, recalled.as_deref()), (None, Some("old's \\")));
    assert_eq!(old.write(records(r#"{"id": 1}"#), &mut Output::new(0)).unwrap_err().code, StageError::OVERTAKEN);
    assert_eq!(old.keeper().unwrap().keep("stale").unwrap_err().code, StageError::OVERTAKEN);
    if place.dialect != Dialect::Sqlite {
        // As a rival would that did not heed the lock.
        new.write(records(r#"{"id": 2}"#), &mut Output::new(0)).unwrap();
        place.run("UPDATE millrace_checkpoints SET revision = revision + 1");
        assert_eq!(new.keeper().unwrap().keep("late").unwrap_err().code, StageError::OVERTAKEN);
    }
    assert_eq!((written(&place), keeper(&place, settings()).1.as_deref()), (vec![1], Some("new")));
}

fn adding_a_column_commits_no_row_without_its_checkpoint(mut place: Place) {
    place.run("CREATE TABLE t (id int CHECK (id > 0))");
    place.context.checkpoint_name = Some("pipeline/drifting".to_owned());
    for (column, is_kept) in [("lost", false), ("kept", true)] {
        let (mut producer, _) = keeper(&place, json!({"table": "t", "exactly_once": true, "add_columns": true}));
        let mut output = Output::new(0);
        producer.write(records(r#"{"id": 1} {"id": 0} {"id": 2}"#), &mut output).unwrap();
        producer.write(vec![crate::record(json!({"id": 3, column: 1}))], &mut output).unwrap();
        if is_kept {
            producer.keeper().unwrap().keep("three").unwrap();
        }
        drop(producer);
        assert_eq!((written(&place), output.rejected.len()), (if is_kept { vec![1, 2, 3] } else { vec![] }, 1));
    }
}

#[test]
fn a_table_without_transactions_is_refused() {
    let mut place = Place::with(Dialect::MySql, "CREATE TABLE t (id int) ENGINE = MyISAM");
    place.context.checkpoint_name = Some(String::new());
    assert_eq!(place.fault("database_producer", settings()), "exactly_once bad_value");
}
