//! The S3 stages against MinIO, and the SFTP origin against OpenSSH.

mod bucket;
mod imports;
mod s3_connection;
mod s3_destination;
mod s3_origin;
mod sftp;

use std::io::Write;
use std::ops::Range;

use millrace_model::{Pipeline, Stage};
use millrace_stage::{Json, Settings, json};
use millrace_stages_stores::stages;
use millrace_trials::{Bench, definitions, pipeline, stage};

#[test]
fn each_definition_makes_a_form_that_works() {
    definitions::check(stages());
}

fn bench() -> Bench {
    Bench::new(stages())
}

fn merged(base: Json, more: Json) -> Settings {
    [base, more].into_iter().flat_map(|part| part.as_object().cloned().unwrap_or_default()).collect()
}

fn into_sink(origin: Stage) -> Pipeline {
    pipeline([origin, stage("sink", Json::Null)])
}

fn with_events(stage: Stage) -> Stage {
    Stage { events: true, ..stage }
}

/// The settings, the input and the output of a stage's example.
fn example(stage_type: &str) -> (Json, &'static str, &'static str) {
    let entry = stages().into_iter().find(|entry| entry.about.stage_type == stage_type).unwrap();
    let [example] = entry.examples else { panic!("each example needs a test") };
    let settings = definitions::lone_stage(stage_type, example.settings).stages.remove(0).settings;
    (settings.into(), example.input, example.outputs[0])
}

fn lines(ids: Range<i64>, text: &str) -> String {
    ids.map(|id| format!("{}\n", json!({"id": id, "text": text}))).collect()
}

fn ids(bench: &Bench) -> Vec<i64> {
    bench.sink.values().iter().map(|value| value["id"].as_i64().unwrap()).collect()
}

fn events(bench: &Bench) -> Vec<(String, Json)> {
    bench.event_sink.views().into_iter().map(|view| (view.attributes["sdc.event.type"].clone(), view.value)).collect()
}

fn error_codes(bench: &Bench) -> Vec<String> {
    bench.errors().into_iter().map(|stored| stored.error.code).collect()
}

/// The field and the message of the one thing that explicit validation finds.
#[track_caller]
fn blamed(pipeline: &Pipeline) -> (String, String) {
    let mut issues = bench().validate_explicitly(pipeline).issues;
    assert_eq!(issues.len(), 1, "{issues:?}");
    let issue = issues.remove(0);
    (issue.field.unwrap_or_default(), issue.message)
}

fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

fn bytes_under(path: &std::path::Path) -> u64 {
    match std::fs::read_dir(path) {
        Ok(entries) => entries.map(|entry| bytes_under(&entry.unwrap().path())).sum(),
        Err(_) => path.metadata().unwrap().len(),
    }
}
