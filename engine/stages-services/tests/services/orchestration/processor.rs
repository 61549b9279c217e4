use millrace_model::Pipeline;
use millrace_protocol::Outcome;
use millrace_runtime::RunOptions;
use millrace_stage::{Json, json};
use millrace_trials::Link;

use super::{Hub, endless, results, start_run, starter};
use crate::{bench, codes, example, ran, through, unique, with, without_retries};

/// Each record names its job, and gives a region.
fn starting(login: Json, more: Json) -> Pipeline {
    let row = json!({"job": "${record:value('/job')}", "parameters": r#"{"REGION": "${record:value('/region')}"}"#});
    without_retries(through(starter("start_jobs", login, with(json!({"jobs": [row]}), more))))
}

#[test]
fn the_example_runs_an_instance_and_a_preview_makes_none() {
    let hub = Hub::shared();
    let template = hub.create("templates", "Load a region", json!({}));
    let shown = example("start_jobs", with(hub.login(), json!({"poll_ms": 100})));
    let pipeline = through(shown.stage);
    let bench = ran(&pipeline, shown.input);
    assert_eq!(bench.preview(&pipeline).stages["start_jobs"].outputs[0].len(), 1);
    let [mut value] = bench.sink.values().try_into().unwrap();
    value["orchestratorTasks"]["load"].as_object_mut().unwrap().retain(|name, _| name == "success");
    assert_eq!([value], shown.output.as_slice());
    let history = hub.get(&format!("templates/{template}/instances"));
    assert_eq!((&history["total"], &history["items"][0]["parameters"]), (&json!(1), &json!({"REGION": "east"})));
}

#[test]
fn each_record_has_a_run_of_its_own_with_its_value_and_no_other() {
    let (hub, name) = (Hub::shared(), unique());
    let job = hub.create("jobs", &name, json!({"OTHER": "own"}));
    let (pipeline, odd) = (starting(hub.login(), json!({})), r#"x", "OTHER": "taken"#);
    let earlier = json!({"first": {"success": true}});
    let input = [
        json!({"job": name, "region": "east", "orchestratorTasks": earlier}),
        json!({"job": "absent"}),
        json!({"job": name, "region": odd}),
    ];
    let bench = ran(&pipeline, input);
    assert_eq!(codes(&bench), ["START_JOB_07"]);
    assert_eq!(results(&bench).iter().map(|task| &task["success"]).collect::<Vec<_>>(), [true, true]);
    assert_eq!(bench.sink.values()[0]["orchestratorTasks"]["first"], earlier["first"]);
    assert_eq!(hub.get(&format!("jobs/{job}"))["parameters"], json!({"OTHER": "own", "REGION": odd}));

    let previewed = bench.preview(&pipeline).stages["start_jobs"].outputs[0][0].value.clone();
    assert_eq!(previewed["orchestratorTasks"]["jobs"]["jobResults"][&job]["startedSuccessfully"], false);
    assert_eq!(hub.runs(&job), 2);
}

#[test]
fn a_records_value_is_never_evaluated_as_an_expression() {
    let (hub, name) = (Hub::shared(), unique());
    let job = hub.create("jobs", &name, json!({}));
    let bench =
        ran(&starting(hub.login(), json!({})), [json!({"job": name, "region": "${credential:get('', '', 'x')}"})]);
    assert_eq!((codes(&bench), hub.runs(&job)), (vec!["START_JOB_05".to_owned()], 0));
}

#[test]
fn parameters_that_make_no_sense_or_that_the_hub_refuses_are_errors() {
    let (hub, name) = (Hub::shared(), unique());
    let job = hub.create("jobs", &name, json!({}));
    let pipeline = starting(hub.login(), json!({"jobs": [{"job": name, "parameters": "${record:value('/p')}"}]}));
    let bench = ran(&pipeline, ["{", r#"{"UNKNOWN": 1}"#, r#"{"REGION": 5}"#].map(|text| json!({"p": text})));
    assert_eq!(codes(&bench), ["START_JOB_05", "START_JOB_03"]);
    assert_eq!((&hub.get(&format!("jobs/{job}"))["parameters"], hub.runs(&job)), (&json!({"REGION": "5"}), 1));
}

#[test]
fn a_batch_can_start_its_jobs_in_the_background_and_give_one_record() {
    let (hub, names) = (Hub::shared(), [unique(), unique()]);
    let jobs = names.each_ref().map(|name| hub.create("jobs", name, endless()));
    let settings = json!({"wait": false, "one_record_per_batch": true, "if_not_started": "pass_on"});
    let bench = ran(&starting(hub.login(), settings), [0, 1, 0].map(|at| json!({"job": names[at]})));
    let [task] = results(&bench).try_into().unwrap();
    assert_eq!((&task["jobIds"], task.get("success")), (&json!(jobs), None));
    assert!(task["errorMessage"].as_str().unwrap().contains("twice"), "{task}");
    for job in jobs {
        assert_eq!(task["jobResults"][&job]["startedSuccessfully"], true);
        hub.until_status(&job, "ACTIVE");
        hub.stop(&job);
    }
}

#[test]
fn records_that_come_again_start_nothing_again_until_the_origin_is_reset() {
    let (hub, bench, quick, slow) = (Hub::shared(), bench(), unique(), unique());
    let jobs = [hub.create("jobs", &quick, json!({})), hub.create("jobs", &slow, endless())];
    let link = Link::to(hub.port);
    let pipeline = starting(hub.login_at(link.port()), json!({"retries": 0}));
    let runs = || jobs.each_ref().map(|job| hub.runs(job));
    bench.feed.add_json([&quick, &quick, &slow].map(|name| json!({"job": name})));
    let running = start_run(&bench, &pipeline, 1);
    hub.until_status(&jobs[1], "ACTIVE");
    running.halt();

    let mut running = start_run(&bench, &pipeline, 1);
    running.until_started();
    link.cut();
    assert_eq!(running.end().failure().code, "START_JOB_01");
    link.mend();
    hub.stop(&jobs[1]);
    bench.feed.add_json([json!({"job": quick})]);
    assert_eq!(start_run(&bench, &pipeline, 2).end().outcome, Outcome::Finished);
    assert_eq!((bench.sink.count(), runs()), (4, [3, 1]));

    let mut launch = bench.launch(&pipeline);
    launch.facts.start_time = 3;
    let _after_a_reset = bench.start_with(launch, RunOptions { generation: 1, ..bench.options() });
    hub.until_status(&jobs[1], "ACTIVE");
    assert_eq!(runs(), [5, 2]);
    hub.stop(&jobs[1]);
}
