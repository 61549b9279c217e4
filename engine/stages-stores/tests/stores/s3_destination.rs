//! Writing objects.

use millrace_model::{Pipeline, Stage};
use millrace_protocol::Failover;
use millrace_record::Record;
use millrace_runtime::RunOptions;
use millrace_stage::{Entry, Json, json};
use millrace_trials::{Bench, DestinationRig, Link, destination_trials, pipeline, records, stage};

use crate::bucket::Bucket;
use crate::{bench, bytes_under, error_codes, events, example, into_sink, lines, merged, stages, with_events};

struct Rig(Bucket, &'static str);

impl DestinationRig for Rig {
    const IS_EXACT: bool = true;

    fn stages(&self) -> Vec<Entry> {
        stages()
    }

    fn destination(&self) -> Stage {
        let staging = if self.1.is_empty() { String::new() } else { format!("{}/{}", self.0.name, self.1) };
        self.0.destination(json!({"partition": "${record:value('/text')}", "max_wait_seconds": 1, "staging": staging}))
    }

    fn link(&self) -> &Link {
        &self.0.link
    }

    fn bad_record(&self) -> Record {
        records(r#"{"id": -1, "text": "../elsewhere"}"#).remove(0)
    }

    fn written(&self) -> Vec<i64> {
        assert!(self.0.keys().iter().all(|key| key.starts_with("a trial/part-")), "{:?}", self.0.keys());
        self.0.ids()
    }
}

destination_trials!(trials, Rig(Bucket::new(), ""));
destination_trials!(trials_with_staging, Rig(Bucket::new(), "scratch"));

fn from_feed(destination: Stage) -> Pipeline {
    let mut all = pipeline([stage("feed", Json::Null), destination]);
    all.settings.insert("retry_attempts".into(), 0.into());
    all
}

fn write(destination: Stage, input: &str) -> Bench {
    let bench = bench();
    bench.feed.add(records(input));
    bench.run(&from_feed(destination));
    bench
}

#[test]
fn the_example_gives_its_output() {
    let (bucket, (settings, input, output)) = (Bucket::new(), example("s3_destination"));
    write(bucket.destination(json!({"partition": settings["partition"]})), input);
    let [key] = &bucket.keys()[..] else { panic!("{:?}", bucket.keys()) };
    assert!(key.starts_with("city=Oslo/part-") && key.ends_with(".json"), "{key}");
    assert_eq!(bucket.text(key), output);
}

#[test]
fn many_checkpoints_make_one_object_and_its_event_follows_it() {
    let (bucket, bench) = (Bucket::new(), bench());
    let destination = with_events(bucket.destination(json!({"max_wait_seconds": 3600, "json_content": "array"})));
    let mut running = bench.start(&from_feed(destination));
    for id in 0..4 {
        bench.feed.add_json([json!({"id": id})]);
        running.until("a checkpoint", |now| now.counts.records.input > id);
    }
    assert!(bucket.keys().is_empty());
    running.stop();
    let key = bucket.keys().remove(0);
    assert_eq!(bucket.text(&key).parse::<Json>().unwrap(), json!([{"id": 0}, {"id": 1}, {"id": 2}, {"id": 3}]));
    let told = json!({"bucket": bucket.name, "objectKey": key, "recordCount": 4});
    assert_eq!(events(&bench), [("S3 Object Written".to_owned(), told)]);
}

#[test]
fn objects_close_by_records_and_by_size_and_large_ones_go_in_parts() {
    let bucket = Bucket::new();
    write(bucket.destination(json!({"max_records": 400})), &lines(0..1000, ""));
    assert_eq!(bucket.keys().iter().map(|key| bucket.text(key).lines().count()).collect::<Vec<_>>(), [400, 400, 200]);
    assert_eq!(bucket.ids(), Vec::from_iter(0..1000));

    let bucket = Bucket::new();
    let settings = json!({"max_mebibytes": 9, "max_wait_seconds": 3600, "encryption": "s3"});
    let bench = write(bucket.destination(settings), &lines(0..100, &"x".repeat(100_000)));
    let keys = bucket.keys();
    assert!(keys.len() == 2 && bucket.header(&keys[0], "etag").contains("-2"), "{keys:?}");
    assert_eq!(bucket.header(&keys[0], "x-amz-server-side-encryption"), "AES256");
    assert_eq!(bucket.ids(), Vec::from_iter(0..100));
    assert!(bytes_under(&bench.options().state_dir) < 100_000);
}

#[test]
fn each_format_comes_back_as_it_was_written() {
    let input = r#"{"sku": "007", "note": "small, red"} {"sku": "008", "note": "ü"}"#;
    for (format, compression, extension, start) in [
        ("delimited", "none", ".csv", &b"sku,note"[..]),
        ("json", "gzip", ".json.gz", b"\x1f\x8b"),
        ("sdc_json", "zstd", ".sdc.zst", b"\x28\xb5"),
        ("avro", "none", ".avro", b"Obj"),
        ("parquet", "none", ".parquet", b"PAR1"),
    ] {
        let (bucket, reading) = (Bucket::new(), bench());
        write(bucket.destination(json!({"format": format, "compression": compression})), input);
        let key = bucket.keys().remove(0);
        assert!(key.ends_with(extension) && bucket.get(&key).starts_with(start), "{key}");
        reading.run(&into_sink(bucket.origin(json!({"format": format}))));
        assert_eq!(
            reading.sink.values(),
            [json!({"sku": "007", "note": "small, red"}), json!({"sku": "008", "note": "ü"})]
        );
    }
}

#[test]
fn records_choose_their_bucket_and_their_time_and_a_bad_choice_costs_only_that_record() {
    let bucket = Bucket::new();
    let settings = json!({
        "bucket": "${record:value('/to')}", "folder": "/top/",
        "partition": "${YYYY()}/${record:value('/city')}/${hh()}",
        "time_basis": "${time:millisecondsToDateTime(record:value('/at'))}", "time_zone": "Asia/Tokyo",
        "prefix": "trips", "suffix": "",
    });
    let record = |to: &str, city: &str| json!({"to": to, "city": city, "at": 1_000_000_000_000_i64}).to_string();
    let long = "x".repeat(300);
    let input =
        [(&*bucket.name, ""), ("no-such-bucket", "a"), ("a/b", "a"), (&bucket.name, ".."), (&bucket.name, &long)];
    let bench = write(bucket.destination(settings), &input.map(|(to, city)| record(to, city)).concat());
    assert_eq!(error_codes(&bench), ["S3_21", "S3_01", "S3_03", "S3_03"]);
    assert!(matches!(&bucket.keys()[..], [key] if key.starts_with("top/2001/10/trips-") && !key.contains('.')));
}

#[test]
fn an_object_has_its_kms_key_and_its_tags() {
    let bucket = Bucket::new();
    let pairs = json!([{"key": "team", "value": "sales + more"}]);
    let settings = json!({"encryption": "kms", "kms_key": "trial", "encryption_context": pairs, "tags": pairs});
    write(bucket.destination(settings), &lines(0..1, ""));
    let key = bucket.keys().remove(0);
    assert!(bucket.header(&key, "x-amz-server-side-encryption-aws-kms-key-id").ends_with("trial"));
    let tags = String::from_utf8(bucket.call("GET", &key, "?tagging=", &[], Vec::new()).1).unwrap();
    assert!(tags.contains("<Key>team</Key><Value>sales + more</Value>"), "{tags}");
    assert_eq!(bucket.ids(), [0]);
}

#[test]
fn another_engine_finishes_the_open_objects_of_a_job_that_can_fail_over_and_otherwise_refuses() {
    for failover in [Failover::NeverTwice, Failover::Off] {
        let (bucket, bench) = (Bucket::new(), bench());
        let writing = from_feed(bucket.destination(json!({"folder": "out", "max_wait_seconds": 3600})));
        let mut running =
            bench.start_with(bench.launch(&writing), RunOptions { failover, epoch: 1, ..bench.options() });
        for count in [10, 20] {
            bench.feed.add(records(&lines(count - 10..count, "")));
            running.until("a checkpoint", |now| now.counts.records.input == count as u64);
        }
        let offered = running.halt().checkpoint;
        bench.feed.add(records(&lines(20..30, "")));
        let state_dir = bench.path().join("another engine");
        let options = RunOptions { failover, epoch: 2, offered, state_dir, until_idle: true, ..bench.options() };
        let ran = bench.start_with(bench.launch(&writing), options).end();
        if failover == Failover::Off {
            assert_eq!(ran.failure().code, "missing_state");
        } else {
            assert_eq!(bucket.ids(), Vec::from_iter(0..30), "{ran:?}");
            assert_eq!(bucket.keys().len(), 2, "{:?}", bucket.keys());
        }
    }
}

#[test]
fn a_whole_file_is_refused_for_an_object_in_its_way_but_not_for_its_own_upload() {
    let (bucket, bench) = (Bucket::new(), bench());
    std::fs::create_dir(bench.path().join("in")).unwrap();
    let supply = |name: &str| std::fs::write(bench.path().join("in").join(name), "abc").unwrap();
    let origin = stage("directory", json!({"directory": "in", "format": "whole_file", "after_reading": "delete"}));
    let copying = |more| {
        let settings = merged(json!({"format": "whole_file", "checksum": "md5"}), more);
        pipeline([origin.clone(), with_events(bucket.destination(settings.into()))])
    };
    bucket.put("taken", "theirs");
    for name in ["free", "taken", "free"] {
        supply(name);
        bench.run(&copying(json!({})));
        // Directory tells two files of one name apart by their times.
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    assert_eq!((bucket.text("free"), bucket.text("taken")), ("abc".to_owned(), "theirs".to_owned()));
    assert_eq!(error_codes(&bench), ["S3_51"]);
    let (kind, fields) = events(&bench).remove(0);
    assert_eq!((&*kind, &fields["checksum"]), ("wholeFileProcessed", &json!("900150983cd24fb0d6963f7d28e17f72")));
    assert_eq!(fields["targetFileInfo"], json!({"bucket": bucket.name, "objectKey": "free"}));

    supply("taken");
    bench.run(&copying(json!({"if_exists": "overwrite"})));
    assert_eq!(bucket.text("taken"), "abc");
}

#[test]
fn a_preview_writes_nothing() {
    let (bucket, bench) = (Bucket::new(), bench());
    bench.feed.add_json([json!({"id": 1})]);
    assert_eq!(bench.preview(&from_feed(bucket.destination(json!({})))).failure, None);
    assert!(bucket.keys().is_empty());
}
