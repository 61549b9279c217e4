//! Directory carries on from an offset that a user gives it, ours or Data Collector's.

use std::fs;
use std::time::Duration;

use millrace_stage::{Json, Upload, json};
use zip::CompressionMethod;

use crate::archives::zip;
use crate::directory::{gzip, read, read_output, start};
use crate::disk::Disk;
use crate::harness::{REGISTRY, lone_stage, records};
use crate::local_fs;

const VERSION_KEY: &str = "$com.streamsets.pipeline.stage.origin.spooldir.SpoolDirSource.offset.version$";

fn accept(stage_type: &str, settings: &str, offset: &Json) -> Result<Json, String> {
    let settings = &lone_stage(stage_type, settings).stages[0].settings;
    (REGISTRY.get(stage_type).unwrap().accept_offset)(settings, Upload::read(offset)?)
}

fn theirs(files: &[(&str, &str)]) -> Json {
    let files = files.iter().map(|(name, position)| (*name, json!({"POS": position}).to_string()));
    json!({"version": 2, "offsets": files.chain([(VERSION_KEY, "1".to_owned())]).collect::<Json>()})
}

/// Each record's first field, and then the errors' codes. The origin is started afresh after every record.
fn rest(disk: &Disk, settings: &str, uploaded: &Json) -> Vec<String> {
    let (mut offset, mut all) = (accept("directory", settings, uploaded).unwrap(), Vec::new());
    loop {
        let mut origin = start(disk, settings, Some(&offset));
        let output = read_output(&mut *origin, 1);
        if output.is_empty() {
            return all;
        }
        let first = output.lanes[0].iter().map(|record| record.value.as_map().unwrap().values().next().unwrap());
        all.extend(first.map(|value| value.as_str().unwrap().to_owned()));
        all.extend(output.rejected.iter().map(|bad| bad.error.code.to_owned()));
        offset = origin.offset();
    }
}

#[test]
fn a_position_counts_javas_characters_in_each_format_of_text() {
    let log = "format: log\nlog_format: regex\nregex: '(.*)'\ngroups: [{field: id, group: 1}]";
    // Data Collector's position after two records is where the bar is.
    for (settings, text) in [
        ("format: delimited", "id\r\né😀€\r\n\"b\n\"\r\n|c\r\nd\r\n"),
        ("format: text", "é😀€\nb\n|c\nd"),
        (log, "é😀€\nb\n|c\nd\n"),
        ("format: json", "{\"id\":\"é😀€\"}\n{\"id\":\"b\"}\n  |{\"id\":\"c\"}{\"id\":\"d\"}"),
        ("format: json\njson_content: array", "[{\"id\":\"é😀€\"},\n{\"id\":\"b\"|},{\"id\":\"c\"},{\"id\":\"d\"}]"),
    ] {
        let (before, whole) = (text.split_once('|').unwrap().0, text.replace('|', ""));
        let offset = theirs(&[("a", &before.encode_utf16().count().to_string())]);
        let utf16 = whole.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (content, charset) in [(whole.clone().into_bytes(), "utf-8"), (gzip(&whole), "utf-8"), (utf16, "utf-16le")]
        {
            let disk = Disk::new();
            disk.write("in/a", content);
            assert_eq!(
                rest(&disk, &format!("{settings}\ncharset: {charset}"), &offset),
                ["c", "d"],
                "{settings} {charset}"
            );
        }
    }
}

#[test]
fn files_before_the_last_one_named_are_passed_over_and_each_threads_file_is_finished() {
    let disk = Disk::new();
    for name in ["a", "b", "c", "d", "e"] {
        disk.write(&format!("in/{name}"), format!("id\n{name}1\n{name}2\n"));
        // The last two may well have one time, and then go by name.
        std::thread::sleep(Duration::from_millis(if name < "d" { 12 } else { 0 }));
    }
    let whole_path = disk.path("in/d").display().to_string();
    for order in ["order: lexicographical", "order: timestamp"] {
        let threads = theirs(&[("b", "6"), ("c", "-1"), (&whole_path, "6")]);
        assert_eq!(rest(&disk, order, &threads), ["b2", "d2", "e1", "e2"], "{order}");
        assert_eq!(rest(&disk, order, &theirs(&[("d", "-1")])), ["e1", "e2"], "{order}");
        assert_eq!(rest(&disk, order, &json!({"version": 1, "offset": "d::6"})), ["d2", "e1", "e2"], "{order}");
        let polled = json!({"version": 2, "offsets": {Upload::POLL_KEY: "e::0"}});
        assert_eq!(rest(&disk, order, &polled), ["e1", "e2"], "{order}");
        let nothing_yet = theirs(&[("NULL_FILE_ID-48496481-5dc5-46ce-9c31-3ab3e034730c", "0")]);
        assert_eq!(rest(&disk, order, &nothing_yet).len(), 10, "{order}");
    }
}

#[test]
fn a_position_can_lie_in_an_archive_or_an_avro_block() {
    let disk = Disk::new();
    let members = ["x", "y", "z"].map(|name| (name, format!("id\n{name}1\n{name}2\n").into_bytes()));
    disk.write("in/a", zip(CompressionMethod::DEFLATE, &members));
    let within = |name, position| theirs(&[("a", &json!({"fileName": name, "fileOffset": position}).to_string())]);
    assert_eq!(rest(&disk, "", &within("y", "6")), ["y2", "z1", "z2"]);
    assert_eq!(rest(&disk, "", &within("y", "-1")), ["z1", "z2"]);
    assert_eq!(rest(&disk, "", &within("absent", "6")), ["SPOOLDIR_01"]);

    let (disk, mut second_block) = (Disk::new(), 0);
    let mut writer = local_fs::start(&disk, "directory: in\nformat: avro", "one", None);
    for (ids, closing) in [(r#"{"id":"a"} {"id":"b"}"#, false), (r#"{"id":"c"} {"id":"d"}"#, true)] {
        second_block = fs::read_dir(disk.path("in"))
            .into_iter()
            .flatten()
            .map(|file| file.unwrap().metadata().unwrap().len())
            .sum();
        local_fs::write(&mut *writer, records(ids));
        local_fs::checkpoint(&mut *writer, closing);
    }
    fs::rename(fs::read_dir(disk.path("in")).unwrap().next().unwrap().unwrap().path(), disk.path("in/a")).unwrap();
    assert_eq!(rest(&disk, "format: avro", &theirs(&[("a", &format!("{second_block}::1"))])), ["d"]);
    assert_eq!(rest(&disk, "format: avro", &theirs(&[("a", &format!("{}::1", second_block + 1))])), ["SPOOLDIR_01"]);
}

#[test]
fn a_file_that_does_not_fit_its_position_is_an_error_and_is_kept() {
    let disk = Disk::new();
    disk.write("in/a", "id\n1\n");
    disk.write("elsewhere", "id\n2\n");
    let elsewhere = disk.path("elsewhere").display().to_string();
    let offset = accept("directory", "", &theirs(&[("a", "900"), (&elsewhere, "0")])).unwrap();
    let mut origin = start(&disk, "after_reading: delete", Some(&offset));
    assert_eq!(read(&mut *origin, usize::MAX), ["SPOOLDIR_01"; 2]);
    origin.commit(&origin.offset()).unwrap();
    assert!(disk.path("in/a").exists() && disk.path("elsewhere").exists());
}

#[test]
fn our_own_offset_is_taken_back_and_what_will_not_do_is_refused_with_the_reason() {
    let disk = Disk::new();
    disk.write("in/a", "id\n1\n2\n");
    let mut origin = start(&disk, "", None);
    read(&mut *origin, 1);
    assert_eq!(rest(&disk, "", &origin.offset()), ["2"]);

    let mut outside = origin.offset();
    outside["place"]["file"]["name"] = json!("/etc/a");
    for (stage_type, settings, offset, reason) in [
        ("directory", "", json!(7), "JSON object"),
        ("directory", "", json!({"row": 7}), "unknown field `row`"),
        ("directory", "", outside, "outside the folder"),
        ("directory", "", theirs(&[("../a", "0")]), "outside the folder"),
        ("directory", "", json!({"version": 3, "offsets": {}}), "`version` 1 or 2"),
        ("directory", "", json!({"version": 2, "offsets": {"a": 5}}), "must be text"),
        ("directory", "", json!({"version": 2, "offsets": {"orders": "id=5"}}), "not from a Directory"),
        ("directory", "", theirs(&[("a", "Sheet1::4")]), "In a, `Sheet1::4` is not a position"),
        ("directory", "format: xml", theirs(&[("a", "40")]), "Change it to 0"),
        ("file_tail", "", theirs(&[("a", "0")]), "not from a File Tail"),
        ("dev_raw_data", "", json!({"records": -1}), "how many records"),
    ] {
        let refusal = accept(stage_type, settings, &offset).unwrap_err();
        assert!(refusal.contains(reason), "{offset}: {refusal}");
    }
}

#[test]
fn an_offset_survives_a_tool_that_holds_numbers_as_doubles() {
    fn rounded(json: &Json) -> Json {
        match json {
            Json::Number(number) => json!(number.as_f64().unwrap() as u64),
            Json::Array(items) => items.iter().map(rounded).collect(),
            Json::Object(members) => members.iter().map(|(name, value)| (name, rounded(value))).collect(),
            other => other.clone(),
        }
    }
    let disk = Disk::new();
    disk.write("in/a", "id\n1\n2\n");
    let mut origin = start(&disk, "", None);
    for (count, expected) in [(1, &["2"][..]), (usize::MAX, &[])] {
        read(&mut *origin, count);
        assert_eq!(rounded(&origin.offset()), origin.offset());
        assert_eq!(rest(&disk, "", &rounded(&origin.offset())), expected);
    }
}
