//! Files, which only Spark has.

use std::fs;
use std::time::{Duration, SystemTime};

use millrace_trials::service;
use serde_json::{Value, json};

use crate::{Backend, Site, answer, lines, on_each, raw, sorted};

on_each!([sail: Sail, spark: Spark] {
    each_format_is_read_as_it_was_written,
    new_files_are_read_once_also_when_their_times_tie,
    a_failed_overwrite_leaves_the_folder_whole,
    partitions_are_folders,
    sorted_rows_fill_the_files_that_were_asked_for,
    a_folder_with_nothing_to_read_is_named,
    what_cannot_be_written_is_refused_before_any_folder_is_touched,
    a_key_that_comes_late_is_a_column,
});

fn writing(csv: &str, settings: &Value) -> String {
    format!(
        "stages:{}\n- {{id: write, type: file_destination, inputs: [read], settings: {settings}}}",
        raw("read", csv)
    )
}

#[track_caller]
fn read(site: &Site, stage_type: &str, settings: &Value) -> Vec<String> {
    let preview = site.preview(&format!("stages: [{{id: it, type: {stage_type}, settings: {settings}}}]"));
    sorted(lines(&preview["stages"]["it"]["outputs"][0]))
}

pub fn data_files(site: &Site, folder: &str) -> Vec<std::path::PathBuf> {
    let paths = fs::read_dir(site.path(folder)).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| !path.file_name().unwrap().to_string_lossy().starts_with(['.', '_'])).collect()
}

fn each_format_is_read_as_it_was_written(site: &Site) {
    for format in ["csv", "json", "parquet"] {
        let settings = json!({"path": if format == "csv" { "odd csv 100%".to_owned() } else { format!("odd [{format}] 100%") }, "format": format});
        site.run(&writing("a,b / 1,\" say \"\"hi\"\", C:\\x\nbye \" / 2,", &settings));
        site.run(&writing("a,b / 3,é", &settings));
        assert_eq!(read(site, "file_origin", &settings), ["1, say \"hi\", C:\\x\nbye ", "2,", "3,é"], "{format}");
    }
    site.write("saved/a.csv", "\u{feff}zip;n\r\n00725;1\r\n");
    let typed = json!({"path": "saved/a.csv", "format": "csv", "delimiter": ";", "schema": "zip STRING, n INT"});
    assert_eq!(read(site, "file_origin", &typed), ["00725,1"]);
}

fn new_files_are_read_once_also_when_their_times_tie(site: &Site) {
    let add = |name: &str, number: u32, seconds: u64| {
        site.write(&format!("in/{name}"), &format!("n\n{number}\n"));
        let file = fs::File::options().write(true).open(site.path("in").join(name)).unwrap();
        file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1_800_000_000 + seconds)).unwrap();
    };
    let pipeline = "stages:
- {id: read, type: file_origin, settings: {path: in, pattern: '*.csv', format: csv, schema: n INT, incremental: true, max_files: 2}}
- {id: write, type: file_destination, inputs: [read], settings: {path: out}}";
    let stream = || {
        answer(site.command("run", pipeline, json!({"mode": "streaming"})).args([
            "--state-dir",
            "state",
            "--until-idle",
        ]))
        .counts()
    };
    assert_eq!(stream(), (0, 0));
    [("b [1] *.csv", 1, 0), ("c.csv", 2, 5), ("d.csv", 3, 5), ("other.txt", 0, 5), ("_open.csv", 0, 5)]
        .into_iter()
        .for_each(|(name, number, seconds)| add(name, number, seconds));
    assert_eq!((stream(), stream()), ((3, 3), (0, 0)));
    add("a.csv", 4, 5);
    assert_eq!(stream(), (1, 1));
    assert_eq!(read(site, "file_origin", &json!({"path": "out"})), ["1", "2", "3", "4"]);
}

fn a_failed_overwrite_leaves_the_folder_whole(site: &Site) {
    let rewrite = |expression: &str| {
        site.try_run(&format!(
            "stages:
- {{id: read, type: file_origin, settings: {{path: out}}}}
- {{id: set, type: sql_expression, inputs: [read], settings: {{expressions: [{{column: v, expression: \"{expression}\"}}]}}}}
- {{id: write, type: file_destination, inputs: [set], settings: {{path: out, mode: overwrite}}}}"
        ))
    };
    site.run(&writing("v / a / b", &json!({"path": "out"})));
    assert_eq!(rewrite("CAST(v AS INT)").code, 1);
    assert_eq!(rewrite("UPPER(v)").counts(), (2, 2));
    assert_eq!(read(site, "file_origin", &json!({"path": "out"})), ["A", "B"]);
}

fn what_cannot_be_written_is_refused_before_any_folder_is_touched(site: &Site) {
    site.run(&writing("v / a", &json!({"path": "data/in"})));
    for (settings, reason) in [
        ("path: data/in, mode: overwrite, format: csv", "CSV cannot hold `parts`"),
        ("path: data/in, mode: overwrite, partition_by: [v, parts]", "leaves no column"),
        ("path: data, mode: overwrite", "which the pipeline reads"),
        ("path: data/in, mode: create", "has files already"),
    ] {
        let refused = site.try_run(&format!(
            "stages:
- {{id: read, type: file_origin, settings: {{path: data/in}}}}
- {{id: set, type: sql_expression, inputs: [read], settings: {{expressions: [{{column: parts, expression: ARRAY(v)}}]}}}}
- {{id: first, type: file_destination, inputs: [read], settings: {{path: other}}}}
- {{id: second, type: file_destination, inputs: [set], settings: {{{settings}}}}}"
        ));
        assert!(refused.err.contains(reason) && !site.path("other").exists(), "{}", refused.err);
    }
    assert_eq!(read(site, "file_origin", &json!({"path": "data/in"})), ["a"]);
    assert_eq!(site.run(&writing("v / b", &json!({"path": "new", "mode": "create"}))), (1, 1));
}

fn a_key_that_comes_late_is_a_column(site: &Site) {
    site.write("in/a.json", &("{\"a\": 0}\n".repeat(3000) + "{\"a\": 1.5, \"b\": \"x\"}\n"));
    let preview = site.preview(
        "stages:
- {id: read, type: file_origin, settings: {path: in, format: json}}
- {id: it, type: filter, inputs: [read], settings: {condition: a > 0}}",
    );
    assert_eq!(lines(&preview["stages"]["it"]["outputs"][0]), ["1.5,x"]);
}

#[test]
fn spark_reads_no_csv_under_another_files_header() {
    let site = Site::on(Backend::Spark);
    site.write("in/a.csv", "name,city\nAnn,Oslo\n");
    site.write("in/b.csv", "city,name\nLima,Bob\n");
    let refused = site.try_run(
        "stages:
- {id: read, type: file_origin, settings: {path: in, format: csv}}
- {id: write, type: file_destination, inputs: [read], settings: {path: out}}",
    );
    assert!(refused.code == 1 && !site.path("out").exists(), "{}", refused.err);
}

fn partitions_are_folders(site: &Site) {
    let to = |mode: &str| json!({"path": "out", "partition_by": ["day"], "mode": mode});
    site.run(&writing("day,n / mon,1 / tue,2", &to("overwrite")));
    assert!(site.path("out/day=mon").is_dir());
    let partly = site.try_run(&writing("day,n / tue,3", &to("overwrite_partitions")));
    let expected = if site.backend == Backend::Sail { (1, ["1,mon", "2,tue"]) } else { (0, ["1,mon", "3,tue"]) };
    assert_eq!(
        (partly.code, read(site, "file_origin", &json!({"path": "out"}))),
        (expected.0, expected.1.map(String::from).into())
    );
}

fn sorted_rows_fill_the_files_that_were_asked_for(site: &Site) {
    for files in [1, 3] {
        site.run(&format!(
            "stages:
- {{id: read, type: query_origin, settings: {{query: SELECT id * 7919 % 30000 AS n FROM range(30000)}}}}
- {{id: sort, type: sort, inputs: [read], settings: {{order_by: [{{column: 'n', descending: true}}]}}}}
- {{id: split, type: repartition, inputs: [sort], settings: {{partitions: {files}}}}}
- {{id: write, type: file_destination, inputs: [split], settings: {{path: out, mode: overwrite, format: csv, header: false}}}}"
        ));
        let numbers = |file| fs::read_to_string(file).unwrap().lines().map(|line| line.parse().unwrap()).collect();
        let written: Vec<Vec<u32>> = data_files(site, "out").into_iter().map(numbers).collect();
        assert_eq!((written.len(), written.concat().len()), (files, 30_000));
        assert!(written.iter().all(|numbers| numbers.is_sorted_by(|one, next| one > next)));
    }
}

fn a_folder_with_nothing_to_read_is_named(site: &Site) {
    for pattern in ["*", "*.csv"] {
        let origin = json!({"path": "nowhere", "format": "csv", "pattern": pattern});
        let failed = site.try_run(&format!(
            "stages: [{{id: read, type: file_origin, settings: {origin}}}, {{id: t, type: trash, inputs: [read]}}]"
        ));
        assert!(failed.code == 1 && failed.err.contains("nowhere"), "{}", failed.err);
    }
}

#[test]
fn sail_reads_and_writes_s3_with_its_own_keys_only() {
    let site = Site::on(Backend::Sail);
    let bucket = format!("http://127.0.0.1:{}/{}", service("minio"), site.schema);
    let signing = [
        "-sSf",
        "--aws-sigv4",
        "aws:amz:us-east-1:s3",
        "-u",
        "test:testtest",
        "-H",
        "x-amz-content-sha256: UNSIGNED-PAYLOAD",
    ];
    assert!(std::process::Command::new("curl").args(signing).args(["-X", "PUT", &bucket]).status().unwrap().success());
    let mut settings = json!({"path": format!("s3://{}/my orders", site.schema)});
    let to_s3 = |settings: &Value| writing("n / 1 / 2", settings).replace("file_destination", "s3_destination");
    assert_eq!(site.run(&to_s3(&settings)), (2, 2));
    assert_eq!(read(&site, "s3_origin", &settings), ["1", "2"]);
    assert_eq!(read(&site, "s3_origin", &json!({"path": settings["path"], "incremental": true})), ["1", "2"]);
    settings["endpoint"] = bucket.into();
    assert!(site.try_run(&to_s3(&settings)).err.contains("only as its own AWS_ variables say"));
}
