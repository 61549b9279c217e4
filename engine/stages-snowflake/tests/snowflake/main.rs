//! The stages against fakesnow, so run these under `scripts/services`, with `snowflake`.

mod account;
mod destination;
mod executor;
mod importing;
mod origin;
mod protocol;
mod stand_in;
mod trials;

use millrace_model::{Pipeline, Stage};
use millrace_stage::{Json, json};
use millrace_stages_snowflake::stages;
use millrace_trials::{Bench, definitions, pipeline, records, stage};

use crate::account::Account;

fn reading(origin: Stage) -> Pipeline {
    pipeline([origin, stage("sink", Json::Null)])
}

/// A failure ends its run.
fn writing(destination: Stage) -> Pipeline {
    let mut pipeline = pipeline([stage("feed", Json::Null), destination]);
    pipeline.settings.insert("retry_attempts".to_owned(), json!(0));
    pipeline
}

fn error_codes(bench: &Bench) -> Vec<String> {
    bench.errors().into_iter().map(|stored| stored.error.code).collect()
}

/// The field of the one issue that explicit validation finds.
#[track_caller]
fn blamed(pipeline: &Pipeline) -> String {
    let mut issues = Bench::new(stages()).validate_explicitly(pipeline).issues;
    assert_eq!(issues.len(), 1, "{issues:?}");
    issues.remove(0).field.unwrap_or_default()
}

#[test]
fn the_definitions_make_forms_that_work() {
    definitions::check(stages());
}

#[test]
fn each_example_gives_the_output_that_it_shows() {
    for (entry, example) in stages().iter().flat_map(|entry| entry.examples.iter().map(move |it| (entry, it))) {
        let (account, bench) = (Account::with(&[]), Bench::new(stages()));
        let mut settings = definitions::lone_stage(entry.about.stage_type, example.settings).stages.remove(0).settings;
        settings.retain(|name, _| name != "database");
        let it = account.stage(entry.about.stage_type, settings.into());
        bench.feed.add(records(example.input));
        if it.stage_type == "snowflake_executor" {
            account.run("CREATE TABLE orders (id INT, item VARCHAR)");
        }
        let is_origin = it.stage_type == "snowflake_table";
        bench.run(&writing(if is_origin { account.destination(json!({"create_tables": true})) } else { it.clone() }));
        let reader = Bench::new(stages());
        reader.run(&reading(if is_origin { it } else { account.stage("snowflake_table", json!({"table": "orders"})) }));
        assert_eq!(
            reader.sink.values(),
            [serde_json::from_str::<Json>(example.outputs[0]).unwrap()],
            "{}",
            example.title
        );
    }
}
