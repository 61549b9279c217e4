//! What an origin does beyond the trials.

use millrace_stage::{Json, Settings, Upload, json};
use millrace_trials::until;

use crate::{assert_has, bench, errors, producing};

/// The script carries on from the last run's offsets, and uses each method of a batch.
#[track_caller]
fn makes_batches(language: &str, script: &str, runs: i64) {
    let (bench, pipeline) = (bench(), producing(language, json!({"script": script, "batch_size": 7, "threads": 2})));
    for run in 1..=runs {
        let checkpoint = json!(bench.run(&pipeline).checkpoint).to_string();
        assert_has(&checkpoint, &format!(r#""entities":{{"":"{run}","other":"x"}}"#));
    }
    let of_run = |run| [json!([run, 7, 2]), json!([run, 7, 2]), json!([2, 1, 1, 0, true])];
    assert_eq!(bench.sink.values(), (1..=runs).flat_map(of_run).collect::<Vec<_>>());
    assert_eq!(errors(&bench)[0], ("SCRIPTING_04".to_owned(), "Script sent record to error: bad".to_owned()));
    assert_eq!(bench.event_sink.views()[0].attributes["sdc.event.type"], "page");
}

#[test]
fn javascript_makes_batches() {
    let script = "
        const run = sdc.lastOffsets.containsKey('') ? Number(sdc.lastOffsets.get('')) + 1 : 1;
        const batch = sdc.createBatch(), record = sdc.createRecord('r');
        record.value = [run, sdc.batchSize, sdc.numThreads];
        batch.add([record, record]); batch.addError(record, 'bad'); batch.addEvent(sdc.createEvent('page', 1));
        const counts = [batch.size(), batch.errorCount(), batch.eventCount()], taken = batch.process(null, run);
        record.value = [...counts, batch.size(), taken];
        batch.add(record); batch.process('gone', 1);
        sdc.commitOffset('other', 'x'); sdc.commitOffset('gone', null);";
    makes_batches("javascript", script, 2);
}

#[test]
fn python_makes_batches() {
    let script = "
run = int(sdc.lastOffsets.get('')) + 1 if sdc.lastOffsets.containsKey('') else 1
batch, record = sdc.createBatch(), sdc.createRecord('r')
record.value = [run, sdc.batchSize, sdc.numThreads]
batch.add([record, record]); batch.addError(record, 'bad'); batch.addEvent(sdc.createEvent('page', 1))
counts, taken = [batch.size(), batch.errorCount(), batch.eventCount()], batch.process(None, run)
record.value = [*counts, batch.size(), taken]
batch.add(record); batch.process('gone', 1)
sdc.commitOffset('other', 'x'); sdc.commitOffset('gone', None)";
    makes_batches("python", script, 2);
}

#[test]
fn groovy_makes_batches() {
    let script = "
        def run = sdc.lastOffsets.containsKey('') ? sdc.lastOffsets.get('').toInteger() + 1 : 1
        def batch = sdc.createBatch(), record = sdc.createRecord('r')
        record.value = [run, sdc.batchSize, sdc.numThreads]
        batch.add([record, record]); batch.addError(record, 'bad'); batch.addEvent(sdc.createEvent('page', 1))
        def counts = [batch.size(), batch.errorCount(), batch.eventCount()], taken = batch.process(null, run)
        record.value = counts + [batch.size(), taken]
        batch.add(record); batch.process('gone', 1)
        sdc.commitOffset('other', 'x'); sdc.commitOffset('gone', null)";
    makes_batches("groovy", script, 1);
}

#[test]
fn threads_each_keep_their_own_offset() {
    let script = "
import threading
def produce(name):
    for n in range(5):
        batch, record = sdc.createBatch(), sdc.createRecord(name)
        record.value = name + str(n)
        batch.add(record)
        batch.process(name, n)
threads = [threading.Thread(target=produce, args=[name]) for name in 'abc']
for thread in threads: thread.start()
for thread in threads: thread.join()";
    let bench = bench();
    let ran = bench.run(&producing("python", json!({"script": script})));
    assert_has(&json!(ran.checkpoint).to_string(), r#""entities":{"a":"4","b":"4","c":"4"}"#);
    assert_eq!(bench.sink.count(), 15);
}

/// It ignores a stop, and swallows what it can. Each acknowledgement is a line in a file.
const ACKNOWLEDGING: &str = "
n = 0
try:
    while True:
        try:
            batch = sdc.createBatch()
            for _ in range(25):
                n += 1
                record = sdc.createRecord('r')
                record.value = n
                batch.add(record)
            batch.process('', n)
        except Exception:
            pass
        with open('acknowledged', 'a') as file: print(n, file=file)
finally:
    open('closed', 'w').close()";

#[test]
fn a_script_gets_to_acknowledge_exactly_what_is_stored_and_to_clean_up() {
    let bench = bench();
    let mut running = bench.start(&producing("python", json!({"script": ACKNOWLEDGING})));
    running.until("some batches", |now| now.counts.records.input >= 75);
    let stored = running.stop().counts.records.output;
    let acknowledged = std::fs::read_to_string(bench.path().join("acknowledged")).unwrap();
    assert_eq!(acknowledged.lines().last().unwrap(), stored.to_string());
    assert!(bench.path().join("closed").exists());
}

#[test]
fn a_batch_that_is_not_stored_is_not_acknowledged() {
    let (bench, mut pipeline) = (bench(), producing("python", json!({"script": ACKNOWLEDGING})));
    let preview = bench.preview(&pipeline);
    assert_eq!(preview.stages["python_origin"].outputs[0].len(), 10, "a preview shows its share of the batch");

    pipeline.stages[1].preconditions = vec!["${false}".to_owned()];
    pipeline.stages[1].on_error = millrace_model::OnError::StopPipeline;
    bench.try_run(&pipeline).failure();
    assert!(!bench.path().join("acknowledged").exists());
}

#[test]
fn a_script_that_reads_ahead_is_held_back_by_the_pipeline() {
    let script = "
        for (let n = 1; ; n++) {
          const batch = sdc.createBatch(), record = sdc.createRecord('r');
          record.value = Date.now();
          batch.add(record);
          batch.process('', n);
        }";
    let (bench, mut pipeline) =
        (bench(), producing("javascript", json!({"script": script, "waits_for_commit": false})));
    pipeline.settings.insert("rate_limit".to_owned(), json!(10));
    let running = bench.start(&pipeline);
    until("twenty records", || (bench.sink.count() >= 20).then_some(()));
    running.halt();
    let made: Vec<_> = bench.sink.values().iter().filter_map(Json::as_i64).collect();
    assert!(made[19] - made[0] > 500, "they were made long before they were wanted: {made:?}");
}

#[test]
fn an_empty_batch_says_that_the_source_is_idle() {
    let script = "while (true) { sdc.createBatch().process('', 'same'); sdc.sleep(50); }";
    assert_eq!(bench().run(&producing("javascript", json!({"script": script}))).counts.records.input, 0);
}

#[test]
fn a_failure_shows_its_line_and_keeps_the_batches_before_it() {
    let script = "batch = sdc.createBatch(); batch.add(sdc.createRecord('r'))\nbatch.process('', 1)\nnothing()";
    for language in ["javascript", "python"] {
        let ran = bench().try_run(&producing(language, json!({"script": script})));
        assert_eq!((ran.failure().code.as_str(), ran.counts.records.output), ("SCRIPTING_10", 1));
        assert_has(&ran.failure().message, "at line 3");
    }
}

#[test]
fn a_script_may_be_silent_only_so_long_and_keep_only_so_much() {
    let ran = bench().try_run(&producing("python", json!({"script": "\nsdc.sleep(600000)", "time_limit_seconds": 5})));
    assert_has(&ran.failure().message, "time limit of 5 s. It was last seen at line 2.");
    let ran = bench().try_run(&producing("javascript", json!({"script": "sdc.commitOffset('a', 'x'.repeat(2e6))"})));
    assert_has(&ran.failure().message, "offsets take more than 1 MB");
}

#[test]
fn data_collectors_offsets_can_be_uploaded() {
    for entry in millrace_stages_script::stages().iter().filter(|it| it.about.stage_type.ends_with("origin")) {
        let accept = |offset: Json| (entry.accept_offset)(&Settings::new(), Upload::read(&offset).unwrap());
        let ours = json!({"entities": {"": "42"}, "serial": 0});
        assert_eq!(accept(json!({"version": 2, "offsets": {"": "42"}})), Ok(ours.clone()));
        assert_eq!(accept(json!({"entities": {"": "42"}})), Ok(ours));
        assert_has(&accept(json!({"entities": {"": 42}})).unwrap_err(), "text for each entity");
    }
}
