//! The Record Deduplicator's window follows the checkpoints, whenever the engine dies.

use std::collections::VecDeque;
use std::fs;
use std::path::Path;

use millrace_record::Record;
use millrace_stage::{Context, Json, Logic, Output, StageError, StatefulProcessor};

use crate::harness::{build, lone_stage, process, records};

fn start(folder: &Path, window: usize, state: Option<&Json>) -> Result<Box<dyn StatefulProcessor>, StageError> {
    let pipeline = lone_stage("record_deduplicator", &format!("max_records: {window}"));
    let context = Context { private_dir: folder.to_owned(), ..Context::default() };
    let Ok(Logic::StatefulProcessor(mut stage)) = build("record_deduplicator", &pipeline.stages[0].settings, &context)
    else {
        panic!("the deduplicator is stateful");
    };
    stage.restore(state).map(|()| stage)
}

fn unique(stage: &mut dyn StatefulProcessor, numbers: &[i64]) -> Vec<i64> {
    let mut output = Output::new(2);
    stage.process(numbers.iter().copied().map(Record::new).collect(), &mut output).unwrap();
    assert_eq!(output.count(), numbers.len());
    output.lanes[0].iter().filter_map(|record| record.value.as_whole()).collect()
}

fn flushed(stage: &mut dyn StatefulProcessor) -> Json {
    let prepared = stage.prepare(false).unwrap();
    prepared.flush.into_iter().for_each(|flush| flush().unwrap());
    prepared.state
}

#[test]
fn the_window_is_that_of_the_stored_checkpoint_and_its_file_stays_small() {
    const WINDOW: usize = 150;
    let (scratch, mut random) = (tempfile::tempdir().unwrap(), fastrand::Rng::with_seed(7));
    let mut stage = start(scratch.path(), WINDOW, None).unwrap();
    let (mut stored, mut stored_model, mut model) = (None, VecDeque::new(), VecDeque::new());
    for _ in 0..150 {
        let most = *random.choice(&[1, 100, 100, 1500]).unwrap();
        let numbers: Vec<_> = (0..random.usize(..most)).map(|_| random.i64(0..500)).collect();
        let mut expected = numbers.clone();
        expected.retain(|number| {
            let is_new = !model.contains(number);
            model.extend(is_new.then_some(*number));
            model.drain(..model.len().saturating_sub(WINDOW));
            is_new
        });
        assert_eq!(unique(stage.as_mut(), &numbers), expected);

        // How many of the flush, the store's write and the commit happen before a crash; 4 or more is no crash.
        let steps = random.u8(..7);
        let state = (steps > 0).then(|| flushed(stage.as_mut()));
        if steps > 1 {
            (stored, stored_model) = (state, model.clone());
        }
        if steps > 2 {
            stage.commit().unwrap();
            let sizes = fs::read_dir(scratch.path()).unwrap().map(|file| file.unwrap().metadata().unwrap().len());
            assert!(sizes.sum::<u64>() < 110_000);
        }
        if steps < 4 {
            (stage, model) = (start(scratch.path(), WINDOW, stored.as_ref()).unwrap(), stored_model.clone());
        }
    }
}

#[test]
fn a_window_that_is_elsewhere_is_empty_and_one_that_is_damaged_is_refused() {
    let scratch = tempfile::tempdir().unwrap();
    let (here, elsewhere) = (scratch.path().join("here"), scratch.path().join("elsewhere"));
    let mut stage = start(&here, 10, None).unwrap();
    unique(stage.as_mut(), &[1, 2, 3]);
    assert!(!here.exists(), "a preview, which takes no checkpoint, must write nothing");
    let state = flushed(stage.as_mut());

    let unique_after = |folder, window, state| unique(start(folder, window, state).unwrap().as_mut(), &[3, 2, 1]);
    assert_eq!(unique_after(&here, 10, Some(&state)), [0; 0]);
    assert_eq!(unique_after(&here, 2, Some(&state)), [1]);
    assert_eq!(unique_after(&here, 10, None), [3, 2, 1]);
    assert_eq!(unique_after(&elsewhere, 10, Some(&state)), [3, 2, 1]);

    fs::write(fs::read_dir(&here).unwrap().next().unwrap().unwrap().path(), "torn").unwrap();
    assert!(start(&here, 10, Some(&state)).err().unwrap().message.contains("Delete it"));
}

#[test]
fn a_new_stage_tells_apart_what_data_collector_confuses() {
    let input = r#"{"m": {"a": "ab", "b": "c"}} {"m": {"a": "a", "b": "bc"}} {"m": {"z": "abc"}} {"m": ["abc"]}
        {"m": true} {"m": null} {"m": {"b": "c", "a": "ab"}}"#;
    for settings in ["", "compare: listed_fields\nfields: [/m]"] {
        let settings = &lone_stage("record_deduplicator", settings).stages[0].settings;
        let lanes = process("record_deduplicator", settings, records(input)).unwrap().lanes;
        assert_eq!((lanes[0].len(), lanes[1].len()), (6, 1));
    }
}
