//! Where Local FS puts records, when it closes files, and what survives a crash.

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use millrace_record::{Record, Value};
use millrace_stage::{Destination, Json, Logic, Output};

use crate::disk::Disk;
use crate::harness::records;

pub fn start(disk: &Disk, settings: &str, engine: &str, state: Option<&Json>) -> Box<dyn Destination> {
    let Logic::Destination(mut stage) = disk.build("local_fs", settings, engine) else {
        panic!("Local FS is not a destination");
    };
    stage.restore(state).unwrap();
    stage
}

/// Returns the codes of the errors.
pub fn write(stage: &mut dyn Destination, records: Vec<Record>) -> Vec<&'static str> {
    let mut output = Output::new(0);
    stage.write(records, &mut output).unwrap();
    output.rejected.iter().map(|rejected| rejected.error.code).collect()
}

pub fn checkpoint(stage: &mut dyn Destination, closing: bool) -> Json {
    let prepared = stage.prepare(closing).unwrap();
    prepared.flush.unwrap()().unwrap();
    stage.commit().unwrap();
    prepared.state
}

pub fn numbered(ids: Range<u32>) -> Vec<Record> {
    records(&ids.map(|id| format!(r#"{{"id":{id},"city":"city{}"}}"#, id % 3)).collect::<String>())
}

pub fn finished(disk: &Disk) -> BTreeMap<String, String> {
    disk.files("out").into_iter().filter(|(name, _)| !name.contains("_tmp_")).collect()
}

#[test]
fn a_file_takes_its_name_with_the_commit_that_covers_its_close() {
    let disk = Disk::new();
    let mut stage = start(&disk, "directory: out\nmax_records: 2", "one", None);
    write(&mut *stage, records("1 2 3"));
    stage.prepare(false).unwrap();
    write(&mut *stage, records("4 5"));
    assert_eq!((disk.names("out").len(), finished(&disk).len()), (3, 0));
    stage.commit().unwrap();
    assert!(finished(&disk).into_values().eq(["1\n2\n"]));
    checkpoint(&mut *stage, true);
    assert!(finished(&disk).into_values().eq(["1\n2\n", "3\n4\n", "5\n"]));
    assert!(disk.names("out").iter().all(|name| name.starts_with("part_3-") && name.ends_with(".json")));
}

#[test]
fn files_close_by_size_idleness_attribute_and_number() {
    let mut flagged = numbered(0..2);
    flagged[1].header.set_attribute("roll", "");
    for (settings, records, closed) in [
        ("directory: out", numbered(0..2), 0),
        ("directory: out\nmax_mebibytes: 1", vec![Record::new("x".repeat(600_000)); 3], 1),
        ("directory: out\nidle_seconds: 0", numbered(0..2), 1),
        ("directory: out\nroll_attribute: roll", flagged, 1),
        ("directory: out/${record:value('/city')}\nmax_open_files: 1", numbered(0..3), 2),
    ] {
        let disk = Disk::new();
        let mut stage = start(&disk, settings, "one", None);
        write(&mut *stage, records);
        checkpoint(&mut *stage, false);
        assert_eq!(finished(&disk).len(), closed, "{settings}");
    }
}

#[test]
fn a_record_can_neither_leave_the_directory_nor_reach_the_state() {
    let disk = Disk::new();
    let mut stage = start(&disk, "directory: out/${record:value('/')}", "one", None);
    let folders = ["../up", "a/../../up", "nul\0", &"x".repeat(300), "private..value"];
    assert_eq!(write(&mut *stage, folders.map(Record::new).into()), ["HADOOPFS_20"; 4]);
    assert!(!checkpoint(&mut *stage, false).to_string().contains("private"));
    assert!(disk.names("out")[0].starts_with("private..value/_tmp_"));

    let mut bare = start(&disk, "directory: ${record:value('/')}", "two", None);
    assert_eq!(write(&mut *bare, vec![Record::new(disk.path("elsewhere").display().to_string())]), ["HADOOPFS_20"]);
}

#[test]
fn the_time_basis_picks_the_folder_and_says_what_is_late() {
    let base = "directory: out/${YYYY()}-${MM()}-${DD()}\ntime_basis: ${record:value('/')}\ntime_zone: Asia/Tokyo";
    for (more, folder, errors) in [
        ("", Some("1970-01-02"), vec!["HADOOPFS_20"]),
        ("late_after_seconds: 60", None, vec!["HADOOPFS_12", "HADOOPFS_20"]),
        ("late_after_seconds: 60\nlate_directory: out/late", Some("late"), vec!["HADOOPFS_20"]),
    ] {
        let disk = Disk::new();
        let mut stage = start(&disk, &format!("{base}\n{more}"), "one", None);
        assert_eq!(write(&mut *stage, vec![Record::new(Value::Date(20 * 3_600_000)), Record::new("no date")]), errors);
        assert_eq!(disk.names("out").first().and_then(|name| name.split('/').next()), folder);
    }
}

#[test]
fn another_engine_on_the_same_disk_closes_the_files_at_the_checkpoint() {
    let (disk, settings) = (Disk::new(), "directory: out\njson_content: array");
    let mut first = start(&disk, settings, "one", None);
    write(&mut *first, records("1 2"));
    let state = checkpoint(&mut *first, false);
    write(&mut *first, records("3"));
    start(&disk, settings, "two", Some(&state));
    assert!(first.write(records("4"), &mut Output::new(0)).is_err());
    assert!(finished(&disk).into_values().eq(["[\n1,\n2\n]\n"]));
}

#[test]
fn a_reset_after_a_crash_keeps_what_was_checkpointed() {
    let disk = Disk::new();
    let mut stage = start(&disk, "directory: out", "one", None);
    write(&mut *stage, records("1"));
    checkpoint(&mut *stage, false);
    write(&mut *stage, records("2"));
    start(&disk, "directory: out", "one", None);
    assert!(finished(&disk).into_values().eq(["1\n"]));
}

#[test]
fn the_journal_forgets_finished_folders_but_not_open_ones() {
    let (disk, settings) = (Disk::new(), "directory: out/${record:value('/')}\nmax_open_files: 1");
    let mut stage = start(&disk, settings, "one", None);
    let long = vec!["x".repeat(200); 9].join("/");
    let mut state = Json::Null;
    for number in 0..200 {
        write(&mut *stage, vec![Record::new(format!("{long}/{number}"))]);
        state = stage.prepare(false).unwrap().state;
        stage.commit().unwrap();
    }
    assert!(disk.files("one").values().all(|journal| !journal.contains("x/0\"")));
    start(&disk, settings, "one", Some(&state));
    assert_eq!(finished(&disk).len(), 200);
}

/// Plays the runtime's part with crashes at random steps, and gives the ids written and how many there should be.
fn simulate(seed: u64, has_failovers: bool) -> (Vec<u32>, u32) {
    let (disk, mut dice) = (Disk::new(), Rng::with_seed(seed));
    let folder = ["out", "out/${record:value('/city')}"][seed as usize % 2];
    let format = ["format: json", "json_content: array", "format: delimited"][seed as usize % 3];
    let settings = format!("directory: {folder}\n{format}\nmax_records: 7\nmax_open_files: 2");
    let mut stored: Vec<(u32, Option<Json>)> = vec![(0, None)];
    for _ in 0..8 {
        let engine = if has_failovers && dice.bool() { "two" } else { "one" };
        if has_failovers && stored.len() > 1 && dice.u8(..4) == 0 {
            // The last checkpoint never reached the hub.
            stored.pop();
        }
        let (mut next, state) = stored.last().cloned().unwrap();
        let before = finished(&disk);
        let mut stage = start(&disk, &settings, engine, state.as_ref());
        assert!(before.iter().all(|(name, content)| finished(&disk).get(name) == Some(content)));
        let (mut prepared, mut is_stored) = (None, false);
        for _ in 0..dice.u8(..16) {
            if dice.bool() {
                let batch = next..next + dice.u32(1..9);
                next = batch.end;
                assert!(write(&mut *stage, numbered(batch)).is_empty());
            } else if let Some(checkpoint) = prepared.take() {
                stored.push(checkpoint);
                is_stored = true;
            } else if std::mem::take(&mut is_stored) {
                stage.commit().unwrap();
            } else {
                prepared = Some((next, Some(stage.prepare(false).unwrap().state)));
            }
        }
    }
    let (total, state) = stored.pop().unwrap();
    for engine in ["one", "two"] {
        start(&disk, &settings, engine, state.as_ref());
    }
    assert_eq!(finished(&disk), disk.files("out"), "seed {seed} leaves a temporary file");
    let mut ids: Vec<_> = finished(&disk).values().flat_map(|content| ids_in(content)).collect();
    ids.sort_unstable();
    (ids, total)
}

/// Fails on a torn record, a second header or an unclosed array.
fn ids_in(content: &str) -> Vec<u32> {
    if let Some(rows) = content.strip_prefix("id,city\r\n") {
        return rows.lines().map(|row| row.split_once(",city").unwrap().0.parse().unwrap()).collect();
    }
    let values = serde_json::Deserializer::from_str(content).into_iter::<Json>().map(Result::unwrap);
    let objects = values.flat_map(|value| value.as_array().cloned().unwrap_or(vec![value]));
    objects.map(|object| object["id"].as_u64().unwrap() as u32).collect()
}

#[test]
fn crashes_at_any_step_leave_each_record_once() {
    for seed in 0..18 {
        let (ids, total) = simulate(seed, false);
        assert_eq!(ids, Vec::from_iter(0..total), "seed {seed}");
    }
}

#[test]
fn failovers_to_an_older_state_lose_nothing() {
    for seed in 0..18 {
        let (ids, total) = simulate(seed, true);
        assert!((0..total).all(|id| ids.contains(&id)), "seed {seed}: {ids:?}");
    }
}
