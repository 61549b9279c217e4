//! The formats that are not lines of text, in Local FS and the stages that parse, generate and describe.

use std::fs::{self, File};
use std::io::Read;
use std::path::PathBuf;
use std::sync::Arc;

use fastrand::Rng;
use millrace_record::Record;
use millrace_stage::{Context, Destination, Form, Json, Logic, Output, json};
use millrace_stages_basic::formats::ReadFormat;

use crate::disk::Disk;
use crate::harness::{build, lone_stage, process, records, values};

fn start(disk: &Disk, settings: &str, state: Option<&Json>) -> Box<dyn Destination> {
    let (base_dir, private_dir) = (disk.path(""), disk.path("private"));
    let context = Context { base_dir, private_dir, wants_events: true, ..Context::default() };
    let settings = &lone_stage("local_fs", &format!("directory: out\n{settings}")).stages[0].settings;
    let Ok(Logic::Destination(mut stage)) = build("local_fs", settings, &context) else { panic!("{settings:?}") };
    stage.restore(state).unwrap();
    stage
}

/// Writes, closes and commits, and gives the errors and events.
fn write_all(stage: &mut dyn Destination, records: Vec<Record>) -> Output {
    let mut output = Output::new(0);
    stage.write(records, &mut output).unwrap();
    stage.prepare(true).unwrap();
    stage.tick(true, &mut output).unwrap();
    assert!(output.events.is_empty(), "an event came before its commit");
    stage.commit().unwrap();
    assert!(stage.wake_at().is_some());
    stage.tick(true, &mut output).unwrap();
    output
}

fn files(disk: &Disk) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(disk.path("out")).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    paths
}

fn read(path: &PathBuf, format: &str) -> Vec<Record> {
    let (context, file, mut bytes) = (Context::default(), File::open(path).unwrap(), Vec::new());
    let mut content: Box<dyn Read> = match path.extension().and_then(|extension| extension.to_str()) {
        Some("gz") => Box::new(flate2::read::MultiGzDecoder::new(file)),
        Some("zst") => Box::new(zstd::Decoder::new(file).unwrap()),
        _ => Box::new(file),
    };
    content.read_to_end(&mut bytes).unwrap();
    let settings = &lone_stage("directory", format).stages[0].settings;
    let opener = ReadFormat::from_settings(settings, &context).unwrap().opener(&context).unwrap();
    opener.open(std::io::Cursor::new(bytes), Some(path), Arc::default()).map(Result::unwrap).collect()
}

fn run(stage_type: &str, settings: &str, records: Vec<Record>) -> Output {
    process(stage_type, &lone_stage(stage_type, settings).stages[0].settings, records).unwrap()
}

fn codes(output: &Output) -> Vec<&'static str> {
    output.rejected.iter().map(|rejected| rejected.error.code).collect()
}

#[test]
fn crashes_leave_each_record_once_in_every_format() {
    let formats = [
        ("format: avro", "avro_codec: deflate"),
        ("format: parquet", ""),
        ("format: sdc_json", "compression: zstd"),
        ("format: json\njson_content: array", "compression: gzip"),
    ];
    for (seed, (format, more)) in formats.iter().cycle().take(12).enumerate() {
        let (disk, mut dice) = (Disk::new(), Rng::with_seed(seed as u64));
        let (settings, mut stored) = (format!("{format}\n{more}\nmax_records: 9"), (0, None));
        for _ in 0..5 {
            let (mut stage, mut next) = (start(&disk, &settings, stored.1.as_ref()), stored.0);
            // The crash comes after a write, a prepare, the storing of a checkpoint, or its commit.
            let mut prepared = None;
            for step in 0..dice.u8(4..14) {
                let ids = next..next + dice.u32(0..4);
                next = ids.end;
                stage
                    .write(
                        records(&ids.map(|id| json!({"id": id}).to_string()).collect::<String>()),
                        &mut Output::new(0),
                    )
                    .unwrap();
                match step % 3 {
                    0 => prepared = Some((next, Some(stage.prepare(false).unwrap().state))),
                    1 => stored = prepared.take().unwrap(),
                    _ => stage.commit().unwrap(),
                }
            }
        }
        start(&disk, &settings, stored.1.as_ref());
        assert!(files(&disk).iter().all(|path| !path.to_string_lossy().contains("_tmp_")), "seed {seed}");
        let written: Vec<_> = files(&disk).iter().flat_map(|path| read(path, format)).collect();
        assert_eq!(values(&written), Vec::from_iter((0..stored.0).map(|id| json!({"id": id}))), "seed {seed}");
    }
}

#[test]
fn a_parquet_file_that_was_converted_just_before_a_crash_is_only_renamed() {
    let disk = Disk::new();
    let mut stage = start(&disk, "format: parquet", None);
    stage.write(records(r#"{"id": 1}"#), &mut Output::new(0)).unwrap();
    let state = stage.prepare(false).unwrap().state;
    let temporary = files(&disk).remove(0);
    start(&disk, "format: parquet", Some(&state));
    fs::rename(&files(&disk)[0], temporary).unwrap();
    start(&disk, "format: parquet", Some(&state));
    assert_eq!(values(&read(&files(&disk)[0], "format: parquet")), [json!({"id": 1})]);
}

#[test]
fn a_new_schema_in_the_header_starts_a_new_file_and_each_has_its_event() {
    let described = || run("schema_generator", "", records(r#"{"a": 1} {"a": 2} {"b": {"c": "x"}}"#)).lanes.remove(0);
    let (disk, settings) = (Disk::new(), "format: avro\nschema_source: header");
    let output = write_all(&mut *start(&disk, settings, None), [described(), records(r#"{"a": 3}"#)].concat());
    assert_eq!(codes(&output), ["AVRO_GENERATOR_03"]);
    let written: Vec<_> = files(&disk).iter().map(|path| values(&read(path, "format: avro"))).collect();
    assert_eq!(json!(written), json!([[{"a": 1}, {"a": 2}], [{"b": {"c": "x"}}]]));
    let event = |path: &PathBuf| {
        let (name, length) = (path.file_name().unwrap().to_str(), path.metadata().unwrap().len());
        json!({"filepath": path, "filename": name, "length": length})
    };
    assert_eq!(values(&output.events), Vec::from_iter(files(&disk).iter().map(event)));

    let disk = Disk::new();
    let output = write_all(&mut *start(&disk, &format!("{settings}\nlenient: true"), None), described());
    assert_eq!(codes(&output), ["AVRO_GENERATOR_04"]);
}

#[test]
fn a_whole_file_is_copied_once_under_its_own_name() {
    let (disk, settings) = (Disk::new(), "format: whole_file\nchecksum: md5");
    disk.write("in/a.b.txt", "abc");
    let file = || read(&disk.path("in/a.b.txt"), "format: whole_file");
    start(&disk, settings, None).write(file(), &mut Output::new(0)).unwrap();
    let output = write_all(&mut *start(&disk, settings, None), [file(), file(), records("1")].concat());
    assert_eq!(codes(&output), ["HADOOPFS_54", "WHOLE_FILE_GENERATOR_ERROR_0"]);
    assert_eq!(json!(disk.files("out")), json!({"a.b.txt": "abc"}));
    let event = &values(&output.events)[0];
    let told = json!([event["checksum"], event["sourceFileInfo"]["size"], event["targetFileInfo"]["path"]]);
    assert_eq!(told, json!(["900150983cd24fb0d6963f7d28e17f72", 3, disk.path("out/a.b.txt")]));

    disk.write("in/a.b.txt", "new");
    write_all(&mut *start(&disk, "format: whole_file\nif_exists: overwrite\npermissions: rw-r-----", None), file());
    assert_eq!(json!(disk.files("out")), json!({"a.b.txt": "new"}));
    assert_eq!(values(&read(&files(&disk)[0], "format: whole_file"))[0]["fileInfo"]["permissions"], "rw-r-----");

    let mut output = Output::new(0);
    start(&disk, "format: whole_file\nfile_name: ../up", None).write(file(), &mut output).unwrap();
    assert_eq!(codes(&output), ["HADOOPFS_14"]);
}

#[test]
fn the_header_can_name_the_folder_but_not_climb() {
    let (disk, mut input) = (Disk::new(), records("1 2 3"));
    input[0].header.set_attribute("targetDirectory", disk.path("out/x").to_str().unwrap());
    input[1].header.set_attribute("targetDirectory", "out/../up");
    let output = write_all(&mut *start(&disk, "directory_in_header: true", None), input);
    assert_eq!(codes(&output), ["HADOOPFS_20", "HADOOPFS_51"]);
    assert!(disk.files("out/x").into_values().eq(["1\n"]));
}

#[test]
fn what_data_generator_makes_data_parser_reads() {
    let input = || records(r#"{"id": 9007199254740993, "tags": ["é"]}"#);
    for format in ["json", "avro", "parquet", "sdc_json"] {
        let generated = run("data_generator", &format!("format: {format}"), input()).lanes.remove(0);
        let parsed = run("data_parser", &format!("field: /\nformat: {format}"), generated);
        assert_eq!(values(&parsed.lanes[0]), values(&input()), "{format}");
    }
    let texts = || records(r#"{"text": "1 2"} {"text": ""} {"text": "{"} {"text": 1} {}"#);
    for (multiple, expected) in [("first", json!([1, {"text": ""}])), ("list", json!([[1, 2], {"text": ""}]))] {
        let output = run("data_parser", &format!("multiple: {multiple}"), texts());
        assert_eq!(json!(values(&output.lanes[0])), expected);
        assert_eq!(codes(&output), ["DATAPARSER_01", "DATAPARSER_02", "DATAPARSER_05"]);
    }
}

#[test]
fn schema_generator_describes_or_says_why_not() {
    let settings = "name: Sale\nnullable: false\nnested_records: false\ndefaults: [{of: integer, value: '7'}]";
    let input = r#"{"a": 1, "m": {"k": [true]}} 1 {"a": []} {"a": [1, "x"]} {"a": {}} {"a": {"b": 1, "c": "x"}}
        {"a": 123456789012345678901234567890}"#;
    let output = run("schema_generator", settings, records(input));
    let schema: Json = serde_json::from_str(&output.lanes[0][0].header.attribute("avroSchema").unwrap()).unwrap();
    let map = json!({"type": "map", "values": {"type": "array", "items": "boolean"}});
    assert_eq!(schema["fields"], json!([{"name": "a", "type": "int", "default": 7}, {"name": "m", "type": map}]));
    assert_eq!(codes(&output), [3, 6, 5, 8, 7, 4].map(|number| format!("SCHEMA_GEN_000{number}")));

    let cached = run("schema_generator", "cache_key: same", records(r#"{"a": 1} {"b": 2}"#)).lanes.remove(0);
    assert_eq!(cached[0].header.attribute("avroSchema"), cached[1].header.attribute("avroSchema"));
}
