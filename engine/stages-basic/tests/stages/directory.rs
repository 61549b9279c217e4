//! Which files Directory reads, how it resumes, and what it does with them afterwards.

use std::fs::{self, File};
use std::io::Write;
use std::time::{Duration, UNIX_EPOCH};

use flate2::Compression;
use flate2::write::GzEncoder;
use millrace_record::Record;
use millrace_stage::{BatchLimit, Context, Json, Logic, Origin, Output, Supply, json};

use crate::disk::Disk;
use crate::harness::{build, lone_stage, values};

const BY_NAME: &str = "order: lexicographical";
const BY_TIME: &str = "order: timestamp";

pub fn start(disk: &Disk, settings: &str, offset: Option<&Json>) -> Box<dyn Origin> {
    let Logic::Origin(mut origin) = disk.build("directory", &format!("directory: in\n{settings}"), "engine") else {
        panic!("Directory is not an origin");
    };
    origin.restore(offset).unwrap();
    origin
}

pub fn read_output(origin: &mut dyn Origin, records: usize) -> Output {
    let mut output = Output::limited(BatchLimit { records, bytes: usize::MAX, may_defer: false });
    while !matches!(origin.read(&mut output).unwrap(), Supply::Idle(_)) && !output.is_full() {}
    output
}

/// The `id` of each record, and then the code of each error.
pub fn read(origin: &mut dyn Origin, records: usize) -> Vec<String> {
    let output = read_output(origin, records);
    let id = |record: &Record| record.value.as_map().unwrap().get("id").unwrap().as_str().unwrap().to_owned();
    output.lanes[0].iter().map(id).chain(output.rejected.iter().map(|bad| bad.error.code.to_owned())).collect()
}

fn write_dated(disk: &Disk, name: &str, content: &str, seconds: u64) {
    disk.write(name, content);
    let file = File::options().write(true).open(disk.path(name)).unwrap();
    file.set_modified(UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
}

pub fn gzip(content: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(content.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn a_restart_after_every_record_reads_each_once() {
    let disk = Disk::new();
    write_dated(&disk, "in/a.csv", "\u{feff}id\r\n1\r\n\"2\n\"\r\n", 1);
    write_dated(&disk, "in/b.csv", "", 1);
    disk.write("in/c.csv.gz", gzip("id\n3\n4,x\n5"));
    for order in [BY_NAME, BY_TIME] {
        let (mut offset, mut all) = (None, Vec::new());
        for _ in 0..7 {
            let mut origin = start(&disk, order, offset.as_ref());
            all.extend(read(&mut *origin, 1));
            offset = Some(origin.offset());
        }
        assert_eq!(all, ["1", "2\n", "3", "DELIMITED_PARSER_01", "5"], "{order}");
    }
}

#[test]
fn a_record_says_where_it_came_from() {
    let disk = Disk::new();
    write_dated(&disk, "in/a.csv", "id\n1\n", 2);
    let header = read_output(&mut *start(&disk, "", None), 1).lanes[0].remove(0).header;
    assert_eq!(header.source_id(), "a.csv::3");
    let path = |name| disk.path(name).display().to_string();
    let attributes = ["file", "baseDir", "filename", "mtime", "offset"].map(|name| header.attribute(name).unwrap());
    assert_eq!(attributes, [&path("in/a.csv"), &path("in"), "a.csv", "2000", "3"]);
}

#[test]
fn the_settings_pick_the_files_and_their_order() {
    let disk = Disk::new();
    for (seconds, name) in (1..).zip(["c.csv", "b.txt", "sub/d.csv", "a.csv", "_tmp_e.csv"]) {
        write_dated(&disk, &format!("in/{name}"), &format!("id\n{name}"), seconds);
    }
    let names = |settings: &str| read(&mut *start(&disk, settings, None), 9).join(" ");
    assert_eq!(names(BY_NAME), "a.csv b.txt c.csv");
    assert_eq!(names("pattern: '*.csv'\nsubfolders: true"), "c.csv sub/d.csv a.csv");
    assert_eq!(names("pattern: '[ab]\\..*'\npattern_syntax: regex"), "b.txt a.csv");
    write_dated(&disk, "in/c.csv", "id\nc.csv", 1);
    assert_eq!(names("first_file: b.txt"), "b.txt a.csv");
    assert_eq!(names(&format!("first_file: b.txt\n{BY_NAME}")), "b.txt c.csv");
}

#[test]
fn timestamp_order_reads_whatever_is_new() {
    let disk = Disk::new();
    write_dated(&disk, "in/a.csv", "id\n1", 50);
    let mut origin = start(&disk, BY_TIME, None);
    assert_eq!(read(&mut *origin, 9), ["1"]);
    write_dated(&disk, "in/a.csv", "id\n2", 50);
    assert_eq!(read(&mut *origin, 9), ["2"], "a reused name");
    write_dated(&disk, "in/old.csv", "id\n3", 1);
    assert_eq!(read(&mut *origin, 9), ["3"], "a file that kept its old time");
    fs::set_permissions(disk.path("in/old.csv"), disk.path("in/old.csv").metadata().unwrap().permissions()).unwrap();
    assert!(read(&mut *start(&disk, BY_TIME, Some(&origin.offset())), 9).is_empty());
}

#[test]
fn a_half_read_file_is_resumed_only_if_it_is_the_same_file() {
    for (now, expected) in [(Some("id\n1\n2\n3\n"), "2 3"), (Some("id\n7\n8\n9\n"), "7 8 9"), (None, "SPOOLDIR_01")] {
        let disk = Disk::new();
        disk.write("in/a.csv", "id\n1\n2\n");
        let mut origin = start(&disk, BY_TIME, None);
        assert_eq!(read(&mut *origin, 1), ["1"]);
        fs::remove_file(disk.path("in/a.csv")).unwrap();
        now.inspect(|content| disk.write("in/a.csv", content));
        assert_eq!(read(&mut *start(&disk, BY_TIME, Some(&origin.offset())), 9).join(" "), expected);
    }
}

#[test]
fn files_are_archived_only_by_a_commit_that_covers_them() {
    let disk = Disk::new();
    let settings = format!("{BY_NAME}\nsubfolders: true\nafter_reading: archive\narchive_directory: in/done");
    disk.write("in/a.csv", "id\n1\n");
    disk.write("in/b.csv", "id\n2\n3\n");
    disk.write("in/done/a.csv", "id\nold\n");
    let mut origin = start(&disk, &settings, None);
    assert_eq!(read(&mut *origin, 2), ["1", "2"]);
    let stored = origin.offset();
    assert_eq!(read(&mut *origin, 9), ["3"]);
    assert_eq!(disk.names("in"), ["a.csv", "b.csv", "done/a.csv"]);

    let mut restarted = start(&disk, &settings, Some(&stored));
    restarted.commit(&stored).unwrap();
    disk.write("in/a.csv", "id\nunread\n");
    restarted.commit(&stored).unwrap();
    assert_eq!(disk.names("in"), ["a.csv", "b.csv", "done/a.csv", "done/a.csv.1"]);
}

#[test]
fn an_unreadable_file_is_reported_and_never_deleted() {
    let disk = Disk::new();
    disk.write("in/a.csv", "id\n1\n\"2\n");
    disk.write("in/b.csv", "id\n3\n");
    let mut origin = start(&disk, &format!("{BY_NAME}\nafter_reading: delete"), None);
    let output = read_output(&mut *origin, 9);
    assert_eq!((output.lanes[0].len(), output.rejected.len()), (2, 1));
    assert!(
        output.rejected[0].error.to_string().starts_with("SPOOLDIR_01 - a.csv cannot be read from here on. Line 3")
    );
    origin.commit(&origin.offset()).unwrap();
    assert_eq!(disk.names("in"), ["a.csv"]);
}

#[test]
fn a_gzip_that_is_cut_short_gives_its_whole_records_and_an_error() {
    let disk = Disk::new();
    let packed = gzip("id\n1\n2\n3");
    disk.write("in/a.gz", &packed[..packed.len() - 4]);
    assert_eq!(read(&mut *start(&disk, "", None), 9), ["1", "2", "SPOOLDIR_01"]);
}

#[test]
fn a_missing_folder_is_refused_unless_it_may_be_late() {
    let disk = Disk::new();
    assert_eq!(start(&disk, "", None).check().unwrap_err().code, "SPOOLDIR_12");
    let mut patient = start(&disk, "allow_late_directory: true", None);
    patient.check().unwrap();
    assert!(read(&mut *patient, 9).is_empty());
    disk.write("in/a.csv", "id\n1");
    assert_eq!(read(&mut *patient, 9), ["1"]);
}

#[test]
fn new_permissions_bring_nothing_back_and_lose_nothing() {
    let disk = Disk::new();
    let touch = |name| fs::set_permissions(disk.path(name), disk.path(name).metadata().unwrap().permissions()).unwrap();
    (1..=3).for_each(|id| disk.write(&format!("in/{id}.csv"), format!("id\n{id}")));
    let mut origin = start(&disk, BY_TIME, None);
    assert_eq!(read(&mut *origin, 2), ["1", "2"]);
    ["in/1.csv", "in/3.csv"].into_iter().for_each(touch);
    assert_eq!(read(&mut *origin, 9), ["3"]);
    touch("in/2.csv");
    disk.write("in/4.csv", "id\n4");
    assert_eq!(read(&mut *start(&disk, BY_TIME, Some(&origin.offset())), 9), ["4"]);
}

#[test]
fn a_folder_that_is_moved_in_whole_is_read_once() {
    let disk = Disk::new();
    for (name, id) in [("staged/deep/a.csv", 3), ("staged/deep/b.csv", 4), ("in/old/c.csv", 1), ("in/old/d.csv", 2)] {
        write_dated(&disk, name, &format!("id\n{id}"), id);
    }
    let mut offset = None;
    let mut next = |records| {
        let mut origin = start(&disk, "subfolders: true", offset.as_ref());
        let ids = read(&mut *origin, records).join(" ");
        offset = Some(origin.offset());
        ids
    };
    assert_eq!(next(9), "1 2");
    fs::rename(disk.path("staged"), disk.path("in/new")).unwrap();
    fs::rename(disk.path("in/old"), disk.path("in/renamed")).unwrap();
    assert_eq!([next(1), next(1), next(9)], ["3", "4", ""]);
}

#[test]
fn events_count_each_file_and_each_spell_of_work() {
    let disk = Disk::new();
    disk.write("in/a.csv", "id\n1\n2,x\n3\n");
    let context = Context { base_dir: disk.path(""), wants_events: true, ..Context::default() };
    let start = |offset: Option<&Json>| {
        let settings = &lone_stage("directory", &format!("directory: in\n{BY_NAME}")).stages[0].settings;
        let Ok(Logic::Origin(mut origin)) = build("directory", settings, &context) else { panic!("not an origin") };
        origin.restore(offset).unwrap();
        origin
    };
    let events = |origin: &mut dyn Origin, records| {
        let mut output = Output::limited(BatchLimit { records, bytes: usize::MAX, may_defer: true });
        origin.read(&mut output).unwrap();
        let kinds: Vec<_> = output.events.iter().map(|event| event.header.attribute("sdc.event.type")).collect();
        json!([kinds, values(&output.events)])
    };
    let (path, mut killed) = (disk.path("in/a.csv"), start(None));
    assert_eq!(events(&mut *killed, 1), json!([["new-file"], [{"filepath": path}]]));
    let origin = &mut *start(Some(&killed.offset()));
    assert_eq!(
        events(origin, 9),
        json!([["finished-file"], [{"filepath": path, "record-count": 2, "error-count": 1}]])
    );
    assert_eq!(events(origin, 9), json!([["no-more-data"], [{"file-count": 1, "record-count": 1, "error-count": 1}]]));
    assert_eq!(events(origin, 9), json!([[], []]));
    disk.write("in/b.csv", "id\n4\n");
    assert_eq!(events(origin, 9)[0], json!(["new-file", "finished-file"]));
    assert_eq!(events(origin, 9)[1], json!([{"file-count": 1, "record-count": 1, "error-count": 0}]));
}
