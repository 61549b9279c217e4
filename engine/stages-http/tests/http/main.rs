//! The HTTP and TCP stages, against servers and senders on loopback.

mod auth;
mod destination;
mod examples;
mod imports;
mod origin;
mod processor;
mod receiving;
mod rest;
mod retries;
mod site;
mod tcp;
mod trials;

use millrace_model::{Pipeline, Stage};
use millrace_stage::{Json, json};
use millrace_trials::{Bench, Ran, pipeline, stage};

#[test]
fn the_definitions_make_forms_that_work() {
    millrace_trials::definitions::check(millrace_stages_http::stages());
}

fn bench() -> Bench {
    Bench::new(millrace_stages_http::stages())
}

fn with(mut settings: Json, more: Json) -> Json {
    settings.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    settings
}

/// The stage, between a feed and a sink as far as it has use for them. A failure ends the run.
fn around(tested: Stage) -> Pipeline {
    let (feed, sink) = (stage("feed", Json::Null), stage("sink", Json::Null));
    let stages = match tested.stage_type.as_str() {
        "http_processor" => vec![feed, tested, sink],
        "http_destination" => vec![feed, tested],
        _ => vec![tested, sink],
    };
    Pipeline { settings: json!({"retry_attempts": 0}).as_object().unwrap().clone(), ..pipeline(stages) }
}

/// Runs a client stage until it has nothing more to do, or fails.
fn run(stage_type: &str, settings: Json, input: impl IntoIterator<Item = Json>) -> (Bench, Ran) {
    let bench = bench();
    bench.feed.add_json(input);
    let ran = bench.try_run(&around(stage(stage_type, with(json!({"first_wait_millis": 1}), settings))));
    (bench, ran)
}

fn error_codes(bench: &Bench) -> Vec<String> {
    bench.errors().into_iter().map(|stored| stored.error.code).collect()
}

/// The fields that explicit validation blames.
fn blamed(stage_type: &str, settings: Json) -> Vec<String> {
    let verdict = bench().validate_explicitly(&around(stage(stage_type, settings)));
    verdict.blockers().map(|issue| issue.field.clone().unwrap_or_default()).collect()
}

fn ids(bench: &Bench) -> Vec<i64> {
    bench.sink.values().iter().map(|value| value["id"].as_i64().unwrap()).collect()
}
