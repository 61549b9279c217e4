//! Run under `SERVICES="redis mosquitto influxdb smtp" scripts/services`, with the `millrace` binary in `MILLRACE`.

mod email;
mod geoip;
mod imports;
mod influxdb;
mod mqtt;
mod orchestration;
mod redis;

use millrace_model::{Pipeline, Stage};
use millrace_stage::{Context, Example, Json, Registry, SettingError, json};
use millrace_stages_services::stages;
use millrace_trials::definitions::{self, lone_stage};
use millrace_trials::{Bench, pipeline, records, service, stage};

/// That of every service's login.
const PASSWORD: &str = "p@ss word";

#[test]
fn each_definition_makes_a_form_that_works() {
    definitions::check(stages());
}

fn bench() -> Bench {
    Bench::new(stages())
}

fn port(name: &str) -> u16 {
    service(name).parse().unwrap()
}

fn certificate(name: &str) -> String {
    std::fs::read_to_string(service(&format!("{name}_pem"))).unwrap()
}

/// A name that no other test has.
fn unique() -> String {
    format!("t{}", uuid::Uuid::new_v4().simple())
}

/// The settings of `base`, with those of `more` over them.
fn with(mut base: Json, more: Json) -> Json {
    base.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    base
}

fn into(destination: Stage) -> Pipeline {
    pipeline([stage("feed", Json::Null), destination])
}

fn through(processor: Stage) -> Pipeline {
    pipeline([stage("feed", Json::Null), processor, stage("sink", Json::Null)])
}

fn out_of(origin: Stage) -> Pipeline {
    pipeline([origin, stage("sink", Json::Null)])
}

/// The bench on which the pipeline has run to its end with these records.
#[track_caller]
fn ran(pipeline: &Pipeline, input: impl IntoIterator<Item = Json>) -> Bench {
    let bench = bench();
    bench.feed.add_json(input);
    bench.run(pipeline);
    bench
}

fn codes(bench: &Bench) -> Vec<String> {
    bench.errors().into_iter().map(|stored| stored.error.code).collect()
}

/// The field that explicit validation blames, and its code.
#[track_caller]
fn blamed(bench: &Bench, pipeline: &Pipeline) -> String {
    let verdict = bench.validate_explicitly(pipeline);
    let [issue] = verdict.issues.as_slice() else { panic!("there is not one issue: {verdict:?}") };
    assert!(!issue.message.contains(PASSWORD), "{issue:?}");
    format!("{} {}", issue.field.as_deref().unwrap_or_default(), issue.code)
}

fn without_retries(mut pipeline: Pipeline) -> Pipeline {
    pipeline.settings.insert("retry_attempts".to_owned(), 0.into());
    pipeline
}

/// A stage's example, with other addresses.
struct Shown {
    stage: Stage,
    input: Vec<Json>,
    output: Vec<Json>,
}

fn example(stage_type: &str, changes: Json) -> Shown {
    let examples = stages().into_iter().find(|entry| entry.about.stage_type == stage_type).unwrap().examples;
    let [Example { settings, input, outputs, .. }] = examples else { panic!("{stage_type} has untested examples") };
    let values = |text: &str| records(text).iter().map(|record| record.to_preview().value).collect();
    let settings = json!(lone_stage(stage_type, settings).stages[0].settings);
    Shown { stage: stage(stage_type, with(settings, changes)), input: values(input), output: values(outputs[0]) }
}

fn test_connection(connection_type: &str, settings: &Json) -> Result<String, SettingError> {
    let test = Registry::new(stages()).connection(connection_type).unwrap().test;
    test(settings.as_object().unwrap(), &Context::default())
}

fn contents(connection_type: &str, settings: &Json) -> Vec<String> {
    let list = Registry::new(stages()).connection(connection_type).unwrap().contents;
    list(settings.as_object().unwrap(), 100_000, &Context::default()).unwrap().concat()
}

/// What the page of a connection shows of one of its contents.
fn browse(connection_type: &str, settings: &Json, item: &str) -> Vec<Json> {
    let values = serde_json::from_value(json!({"type": connection_type, "settings": settings})).unwrap();
    let bench = bench();
    let reader = bench.runtime.connection_reader(&values, &[item.to_owned()]).unwrap();
    let preview = bench.preview(&reader);
    preview.stages[0].outputs[0].iter().map(|view| view.value.clone()).collect()
}

fn block_on<T>(work: impl Future<Output = T>) -> T {
    millrace_connect::reactor().block_on(work)
}

fn web_client() -> reqwest::Client {
    millrace_connect::http::client_builder(&Default::default()).unwrap().no_proxy().build().unwrap()
}
