//! The stages against librdkafka's mock cluster, which the tests start themselves.

mod cluster;
mod connection;
mod consumer;
mod front;
mod importing;
mod producer;
mod registry;
mod trials;

use millrace_model::{Pipeline, Stage};
use millrace_stage::{Json, json};
use millrace_stages_kafka::stages;
use millrace_trials::{Bench, definitions, pipeline, records, stage};

use crate::cluster::Cluster;

fn reading(origin: Stage) -> Pipeline {
    pipeline([origin, stage("sink", Json::Null)])
}

fn writing(destination: Stage) -> Pipeline {
    pipeline([stage("feed", Json::Null), destination])
}

fn error_codes(bench: &Bench) -> Vec<String> {
    bench.errors().into_iter().map(|stored| stored.error.code).collect()
}

/// The field and the message of the one issue that explicit validation finds.
#[track_caller]
fn issue(pipeline: &Pipeline) -> (String, String) {
    let mut issues = Bench::new(stages()).validate_explicitly(pipeline).issues;
    assert_eq!(issues.len(), 1, "{issues:?}");
    let issue = issues.remove(0);
    (issue.field.unwrap_or_default(), issue.message)
}

#[test]
fn the_definitions_make_forms_that_work() {
    definitions::check(stages());
}

#[test]
fn each_example_gives_the_output_that_it_shows() {
    for entry in stages() {
        for example in entry.examples {
            let (cluster, bench) = (Cluster::with(&[("orders", 1)]), Bench::new(stages()));
            let mut it = definitions::lone_stage(entry.about.stage_type, example.settings).stages.remove(0);
            it.settings.insert("brokers".to_owned(), json!(cluster.brokers()));
            if it.stage_type == "kafka_producer" {
                bench.feed.add(records(example.input));
                bench.run(&writing(it));
                assert_eq!(cluster.values("orders"), example.outputs);
            } else {
                cluster.send("orders", [example.input]);
                bench.run(&reading(it));
                assert_eq!(bench.sink.values(), [serde_json::from_str::<Json>(example.outputs[0]).unwrap()]);
            }
        }
    }
}
