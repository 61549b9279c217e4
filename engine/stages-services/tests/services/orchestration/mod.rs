//! Start Jobs, against a real hub.

mod hub;
mod origin;
mod processor;

use millrace_model::{Pipeline, Stage};
use millrace_runtime::RunOptions;
use millrace_stage::{Json, json};
use millrace_trials::{Bench, Running, stage};

use self::hub::Hub;
use crate::{bench, blamed, browse, contents, out_of, port, test_connection, unique, with};

fn endless() -> Json {
    json!({"PAUSE": "3600000"})
}

fn starter(stage_type: &str, login: Json, more: Json) -> Stage {
    stage(stage_type, with(with(login, json!({"poll_ms": 100})), more))
}

/// Starts, or carries on with, the run that began at this time. It ends when its origin has no more.
fn start_run(bench: &Bench, pipeline: &Pipeline, start_time: i64) -> Running {
    let mut launch = bench.launch(pipeline);
    launch.facts.start_time = start_time;
    bench.start_with(launch, RunOptions { run: start_time.to_string(), until_idle: true, ..bench.options() })
}

/// The task's part of each record that has come out.
fn results(bench: &Bench) -> Vec<Json> {
    bench.sink.values().iter().map(|value| value["orchestratorTasks"]["jobs"].clone()).collect()
}

#[test]
fn the_connection_tells_whose_token_it_is_and_lists_jobs_without_starting_one() {
    let (hub, name) = (Hub::shared(), format!("{} ${{x}}", unique()));
    let job = hub.create("jobs", &name, json!({}));
    assert!(test_connection("hub", &hub.login()).unwrap().starts_with("A Millrace hub, as "));
    assert!(contents("hub", &hub.login()).contains(&name));
    assert_eq!(browse("hub", &hub.login(), &name)[0]["orchestratorTasks"]["jobs"]["jobIds"], json!([job]));
    assert_eq!(hub.runs(&job), 0);
}

#[test]
fn validation_blames_the_setting_at_fault() {
    let (hub, name) = (Hub::shared(), unique());
    let [east, _] = ["east", "west"].map(|region| hub.create("jobs", &format!("{name} {region}"), json!({})));
    let second =
        |find_by: &str, job: &str| json!({"jobs": [{"find_by": "id", "job": east}, {"find_by": find_by, "job": job}]});
    let pipeline = |change| out_of(starter("start_jobs_origin", with(hub.login(), second("id", &east)), change));
    for found in [second("name_start", &format!("{name} w")), second("name_end", &format!("{} west", &name[1..]))] {
        assert!(bench().validate_explicitly(&pipeline(found)).is_valid());
    }
    for (change, fault) in [
        (json!({"token": "wrong"}), "token START_JOB_01"),
        (json!({"url": format!("http://127.0.0.1:{}", port("influxdb"))}), "url START_JOB_01"),
        (json!({"url": "hub"}), "url bad_value"),
        (second("name", &name), "jobs[1].job START_JOB_07"),
        (second("name_part", &name.to_uppercase()), "jobs[1].job START_JOB_07"),
        (second("id", &format!("absent/../{east}")), "jobs[1].job START_JOB_07"),
        (second("id", "tally"), "jobs[1].job START_JOB_07"),
        (json!({"jobs": [{"job": "any", "parameters": "[1]"}]}), "jobs[0].parameters bad_value"),
        (json!({"start": "template", "template": name}), "template START_JOB_07"),
    ] {
        assert_eq!(blamed(&bench(), &pipeline(change)), fault);
    }
}
