//! What a job's next engine makes of a checkpoint, and what the last may still do.

use std::fs;

use millrace_record::Record;
use millrace_stage::{Context, Courier, Destination, Json, Logic, Output, StageError, StatefulProcessor};

use crate::disk::Disk;
use crate::harness::{build, lone_stage, records, values};
use crate::local_fs::{checkpoint, finished, numbered, start, write};

fn logic(stage_type: &str, settings: &str, context: &Context) -> Logic {
    build(stage_type, &lone_stage(stage_type, settings).stages[0].settings, context).unwrap()
}

fn local_fs(context: &Context) -> Box<dyn Destination> {
    let Logic::Destination(mut stage) = logic("local_fs", "directory: out", context) else { panic!() };
    stage.restore(None).unwrap();
    stage
}

fn stateful(stage_type: &str, settings: &str, context: &Context, state: Option<&Json>) -> Box<dyn StatefulProcessor> {
    let Logic::StatefulProcessor(mut stage) = logic(stage_type, settings, context) else { panic!() };
    stage.restore(state).unwrap();
    stage
}

fn state_after(stage: &mut dyn StatefulProcessor, records: Vec<Record>) -> Json {
    stage.process(records, &mut Output::new(2)).unwrap();
    let prepared = stage.prepare(false).unwrap();
    prepared.flush.into_iter().for_each(|flush| flush().unwrap());
    prepared.state
}

#[test]
fn a_successor_leaves_no_temporary_file_and_the_engine_that_returns_changes_nothing() {
    for folder in ["out", "out/${YYYY()}", "out/${record:value('/city')}", "out/${YYYY()}/${record:value('/city')}"] {
        for covered in [0, 2] {
            let (disk, settings) = (Disk::new(), format!("directory: {folder}"));
            let mut first = start(&disk, &settings, "one", None);
            write(&mut *first, numbered(0..covered));
            let at_hub = checkpoint(&mut *first, false);
            write(&mut *first, numbered(covered..5));
            let own = checkpoint(&mut *first, false);

            let mut second = start(&disk, &settings, "two", Some(&at_hub));
            assert_eq!(finished(&disk), disk.files("out"), "{folder}");
            assert_eq!(finished(&disk).values().flat_map(|file| file.lines()).count(), covered as usize, "{folder}");
            write(&mut *second, numbered(covered..7));
            let before = disk.files("out");
            assert_eq!(first.write(numbered(5..6), &mut Output::new(0)).unwrap_err().code, StageError::TAKEN_OVER);
            start(&disk, &settings, "one", Some(&own));
            assert_eq!(disk.files("out"), before, "{folder}");
        }
    }
}

#[test]
fn a_closing_that_was_cut_short_is_finished_at_the_length_that_it_claimed() {
    let (disk, settings) = (Disk::new(), "directory: out\njson_content: array");
    let mut first = start(&disk, settings, "one", None);
    write(&mut *first, records("1"));
    let length = checkpoint(&mut *first, false)["open"]["0"].clone();
    write(&mut *first, records("2"));
    let own = checkpoint(&mut *first, false);
    let name = disk.names("out").remove(0);
    let claimed = name.replace("_tmp_", &format!("out/_tmp_~{length}~"));
    fs::rename(disk.path("out").join(&name), disk.path(&claimed)).unwrap();

    start(&disk, settings, "one", Some(&own));
    assert_eq!(disk.files("out"), [(name.replace("_tmp_", ""), "[\n1\n]\n".to_owned())].into());
}

#[test]
fn the_files_of_a_job_that_cannot_fail_over_are_left_to_its_own_engine() {
    let disk = Disk::new();
    let mut first = local_fs(&Context { can_fail_over: false, ..disk.context("one") });
    write(&mut *first, records("1"));
    let at_hub = checkpoint(&mut *first, false);
    write(&mut *first, records("2"));
    let own = checkpoint(&mut *first, false);
    start(&disk, "directory: out", "two", Some(&at_hub));
    start(&disk, "directory: out", "one", Some(&own));
    assert!(finished(&disk).into_values().eq(["1\n2\n"]));
}

#[test]
fn without_its_permit_local_fs_neither_writes_nor_names_a_file() {
    let disk = Disk::new();
    let context = disk.context("one");
    let mut stage = local_fs(&context);
    write(&mut *stage, records("1"));
    stage.prepare(true).unwrap();
    let before = disk.files("out");
    context.permit.withdraw();
    assert_eq!(stage.commit().unwrap_err().code, "halted");
    assert_eq!(stage.write(records("2"), &mut Output::new(0)).unwrap_err().code, "halted");
    assert_eq!(disk.files("out"), before);
}

#[test]
fn the_deduplicators_newest_fingerprints_follow_it_from_engine_to_engine() {
    let disk = Disk::new();
    let on = |engine, state: Option<&Json>| stateful("record_deduplicator", "", &disk.context(engine), state);
    let first = state_after(&mut *on("one", None), (0..3_000_i64).map(Record::new).collect());
    let second = state_after(&mut *on("two", Some(&first)), Vec::new());
    let mut output = Output::new(2);
    on("three", Some(&second)).process([269, 270, 2_999_i64].map(Record::new).into(), &mut output).unwrap();
    assert_eq!(values(&output.lanes[1]), [270, 2_999]);
}

#[test]
fn the_aggregators_counts_follow_it_and_values_of_records_only_under_a_key() {
    let by_city = r#", group_by: "${record:value('/city')}""#;
    for (more, key, follows) in [("", None, true), (by_city, None, false), (by_city, Some("shared"), true)] {
        let (disk, courier) = (Disk::new(), key.map(Courier::with_key).unwrap_or_default());
        let settings = format!("length_seconds: 86400\naggregations: [{{name: seen{more}}}]");
        let on = |engine, state: Option<&Json>| {
            let context = Context { wants_events: true, courier: Some(courier.clone()), ..disk.context(engine) };
            stateful("windowing_aggregator", &settings, &context, state)
        };
        let state = state_after(&mut *on("one", None), numbered(0..1));
        assert_eq!(state["parcel"]["plain"].is_string(), more.is_empty());
        let mut output = Output::new(1);
        on("two", Some(&state)).tick(true, &mut output).unwrap();
        let results = Json::from(values(&output.events)).to_string();
        assert_eq!(results.contains(r#""count":1"#), follows, "{more} {key:?}: {results}");
    }
}
