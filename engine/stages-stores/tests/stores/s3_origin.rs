//! Reading objects.

use std::io::{Cursor, Write};
use std::ops::Range;

use millrace_model::Stage;
use millrace_stage::{Entry, Json, Upload, json};
use millrace_trials::{Link, OriginRig, origin_trials, pipeline, stage};

use crate::bucket::Bucket;
use crate::{bench, error_codes, events, example, gzip, ids, into_sink, lines, merged, stages, with_events};

impl OriginRig for Bucket {
    const IS_EXACT: bool = true;

    fn stages(&self) -> Vec<Entry> {
        stages()
    }

    fn origin(&self) -> Stage {
        Bucket::origin(self, json!({"after_reading": "move"}))
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn supply(&self, ids: Range<i64>, text: &str) {
        self.put(&format!("{}.json", ids.start), lines(ids, text));
    }

    fn supply_bad(&self) {
        self.put("bad.json", "{nonsense\n");
    }
}

origin_trials!(trials, Bucket::new());

#[test]
fn the_example_gives_its_output() {
    let (bucket, bench, (settings, input, output)) = (Bucket::new(), bench(), example("s3_origin"));
    bucket.put("incoming/week 9/stock.csv", input);
    let ours = merged(bucket.login(), json!({"bucket": bucket.name}));
    bench.run(&into_sink(stage("s3_origin", merged(settings, ours.into()).into())));
    assert_eq!(bench.sink.values(), [output.parse::<Json>().unwrap()]);
    assert_eq!(bucket.keys(), ["archive/week 9/stock.csv"]);
}

#[test]
fn patterns_choose_keys_whatever_their_characters() {
    let bucket = Bucket::new();
    let keys = ["in/a +%&ü?.json", "in/b.txt", "in/x/c.json", "in/x/y/d.json", "in/z/_millrace/1/0", "inner/f.json"];
    for (id, key) in (0..).zip(keys) {
        bucket.put(key, lines(id..id + 1, ""));
    }
    bucket.put("in/empty/", "");
    for (pattern, expected) in [
        ("*.json", vec![0]),
        ("**/*.json", vec![0, 2, 3]),
        ("*/*.json", vec![2]),
        ("x/**", vec![2, 3]),
        ("b.txt", vec![1]),
        ("**", vec![0, 1, 2, 3]),
    ] {
        let bench = bench();
        bench.run(&into_sink(bucket.origin(json!({"folder": "/in", "pattern": pattern, "order": "lexicographical"}))));
        assert_eq!(ids(&bench), expected, "{pattern}");
    }
}

#[test]
fn by_time_what_is_new_or_changed_is_read_and_by_name_only_what_sorts_later() {
    let (bucket, by_time, by_name) = (Bucket::new(), bench(), bench());
    let read = || {
        by_time.run(&into_sink(bucket.origin(json!({}))));
        by_name.run(&into_sink(bucket.origin(json!({"order": "lexicographical"}))));
    };
    for (id, key) in (0..).zip(["m", "a", "z", "m"]) {
        bucket.put(key, lines(id..id + 1, ""));
        read();
    }
    read();
    assert_eq!((ids(&by_time), ids(&by_name)), (vec![0, 1, 2, 3], vec![0, 2]));
}

#[test]
fn a_listing_of_several_pages_is_read_whole_with_a_small_offset() {
    let bucket = Bucket::new();
    (0..1010).for_each(|id| bucket.put(&format!("{id:04}"), lines(id..id + 1, "")));
    for order in ["timestamp", "lexicographical"] {
        let (bench, reading) = (bench(), into_sink(bucket.origin(json!({"order": order, "metadata": false}))));
        bench.run(&reading);
        let checkpoint = bench.run(&reading).checkpoint.unwrap();
        assert_eq!(ids(&bench), Vec::from_iter(0..1010));
        assert!(json!(checkpoint).to_string().len() < 40_000);
    }
}

#[test]
fn compressed_objects_and_archives_are_resumed_in_the_middle() {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, ids) in [("a.json", 0..30), ("deep/b.json", 30..200)] {
        archive.start_file(name, zip::write::SimpleFileOptions::default()).unwrap();
        archive.write_all(lines(ids, "zip").as_bytes()).unwrap();
    }
    let zstd = zstd::encode_all(lines(0..200, "zstd").as_bytes(), 1).unwrap();
    for content in [gzip(&lines(0..200, "gzip")), zstd, archive.finish().unwrap().into_inner()] {
        let (bucket, bench) = (Bucket::new(), bench());
        bucket.put("packed", content);
        let (reading, mut slow) = (into_sink(bucket.origin(json!({}))), into_sink(bucket.origin(json!({}))));
        slow.settings.insert("rate_limit".into(), 20.into());
        let mut running = bench.start(&slow);
        running.until("some records", |now| now.counts.records.input > 30);
        assert!(running.halt().counts.records.input < 200);
        bench.run(&reading);
        assert_eq!(ids(&bench), Vec::from_iter(0..200));
    }
}

#[test]
fn an_outage_in_the_middle_of_an_object_is_not_taken_for_damage() {
    let (bucket, bench) = (Bucket::new(), bench());
    bucket.put("large", lines(0..300, &"x".repeat(10_000)));
    let (reading, mut slow) = (into_sink(bucket.origin(json!({}))), into_sink(bucket.origin(json!({}))));
    slow.settings = merged(json!({"rate_limit": 15, "retry_attempts": 0}), Json::Null);
    let mut running = bench.start(&slow);
    running.until("some records", |now| now.counts.records.input > 0);
    bucket.link.cut();
    assert_eq!(running.end().failure().code, "S3_SPOOLDIR_25");
    bucket.link.mend();
    bench.run(&reading);
    assert_eq!((ids(&bench), error_codes(&bench)), (Vec::from_iter(0..300), vec![]));
}

#[test]
fn an_object_that_is_replaced_while_it_is_read_is_read_anew_and_not_spliced() {
    let (bucket, bench) = (Bucket::new(), bench());
    bucket.put("it", lines(0..200, "old"));
    let reading = into_sink(bucket.origin(json!({"after_reading": "delete"})));
    let mut slow = reading.clone();
    slow.settings.insert("rate_limit".into(), 10.into());
    let mut running = bench.start(&slow);
    running.until("some records", |now| now.counts.records.input > 0);
    running.stop();
    let before = ids(&bench);
    bucket.put("it", lines(1000..1200, "new"));
    bench.run(&reading);
    assert_eq!(ids(&bench), [before, Vec::from_iter(1000..1200)].concat());
    assert!(bucket.keys().is_empty());
}

#[test]
fn objects_are_put_away_by_how_reading_them_went_and_events_tell_of_it() {
    let (bucket, other, bench) = (Bucket::new(), Bucket::new(), bench());
    let packed = gzip(&lines(0..5000, "cut short"));
    bucket.put("in/a/good.json", lines(0..2, "") + "{nonsense\n");
    bucket.put("in/b/cut.gz", &packed[..12]);
    let settings = json!({
        "folder": "in", "order": "lexicographical", "after_error": "move", "error_folder": "in/errors",
        "after_reading": "copy", "archive_bucket": other.name, "archive_folder": "/", "drop_folders": true,
    });
    bench.run(&into_sink(with_events(bucket.origin(settings))));
    assert_eq!(bucket.keys(), ["in/a/good.json", "in/errors/cut.gz"]);
    assert_eq!(other.keys(), ["good.json"]);
    assert_eq!(error_codes(&bench).last().unwrap(), "S3_SPOOLDIR_01");
    let expected = [
        ("new-file", json!({"filepath": "in/a/good.json"})),
        ("finished-file", json!({"filepath": "in/a/good.json", "record-count": 2, "error-count": 1})),
        ("new-file", json!({"filepath": "in/b/cut.gz"})),
        ("no-more-data", json!({"file-count": 2, "record-count": 2, "error-count": 2})),
    ];
    assert_eq!(events(&bench), expected.map(|(kind, fields)| (kind.to_owned(), fields)));
}

#[test]
fn nothing_is_put_away_in_a_preview_or_when_the_pipeline_fails() {
    let (bucket, bench) = (Bucket::new(), bench());
    bucket.call(
        "PUT",
        "a.json",
        "",
        &[("x-amz-meta-team", "sales"), ("content-type", "text/x")],
        lines(0..1, "").into(),
    );
    let origin = bucket.origin(json!({"after_reading": "delete"}));
    let record = bench.preview(&into_sink(origin.clone())).stages["s3_origin"].outputs[0][0].clone();
    let shown = ["Name", "team", "Content-Type", "Content-Length"].map(|name| record.attributes[name].as_str());
    assert_eq!(shown, ["a.json", "sales", "text/x", "19"]);

    let refusing = Stage { on_error: millrace_model::OnError::StopPipeline, ..stage("to_error", Json::Null) };
    let mut failing = pipeline([origin, refusing]);
    failing.settings.insert("retry_attempts".into(), 0.into());
    assert_eq!(bench.try_run(&failing).failure().stage.as_deref(), Some("to_error"));
    assert_eq!(bucket.keys(), ["a.json"]);
}

#[test]
fn a_large_whole_file_is_copied_archived_in_parts_and_not_left_on_the_engine() {
    let (bucket, bench) = (Bucket::new(), bench());
    let content: Vec<u8> = Vec::from_iter((0..=250).cycle().take(1 << 20)).repeat(65);
    bucket.call("PUT", "in/large.bin", "", &[("x-amz-meta-team", "sales")], content.clone());
    let origin = bucket.origin(json!({"folder": "in", "format": "whole_file", "after_reading": "move"}));
    let name = "${record:value('/fileInfo/team')}-${record:value('/fileInfo/size')}";
    bench.run(&pipeline([
        origin,
        stage("local_fs", json!({"directory": "out", "format": "whole_file", "file_name": name})),
    ]));
    assert!(std::fs::read(bench.path().join("out/sales-68157440")).unwrap() == content);
    assert_eq!(bucket.keys(), ["archive/large.bin"]);
    assert!(bucket.get("archive/large.bin") == content && bucket.header("archive/large.bin", "etag").contains("-2"));
    assert_eq!(bucket.header("archive/large.bin", "x-amz-meta-team"), "sales");
    assert!(crate::bytes_under(&bench.options().state_dir) < 1 << 20);
}

#[test]
fn an_offset_of_data_collector_is_taken_between_objects_only() {
    let accept = |theirs: Json| {
        let (file, entry) = (json!({"version": 2, "offsets": theirs}), stages().remove(0));
        (entry.accept_offset)(&merged(json!({"order": "lexicographical"}), Json::Null), Upload::read(&file).unwrap())
    };
    let offset = accept(json!({"0": "in/b::c.csv::-1::f00::7", "1": "in/a.csv::-1::f00::9", "2": "::0::::0"})).unwrap();
    assert_eq!(offset["after"], json!({"modified": 7, "name": "in/b::c.csv"}));
    assert!(accept(json!({"0": "a.csv::512::f00::7"})).unwrap_err().contains("inside a.csv"));
    assert!(accept(json!({"0": "a.csv"})).unwrap_err().contains("not an offset"));
}
