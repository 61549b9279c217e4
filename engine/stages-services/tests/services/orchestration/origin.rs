use std::time::Duration;

use millrace_model::Pipeline;
use millrace_protocol::Outcome;
use millrace_stage::{Context, Json, Logic, Output, Registry, Supply, json};
use millrace_trials::Link;
use reqwest::Method;

use super::{Hub, endless, results, start_run, starter};
use crate::{bench, codes, example, out_of, stages, unique, with, without_retries};

fn starting(login: Json, jobs: &[&str], more: Json) -> Pipeline {
    let rows: Vec<_> = jobs.iter().map(|job| json!({"find_by": "id", "job": job})).collect();
    without_retries(out_of(starter("start_jobs_origin", login, with(json!({"jobs": rows}), more))))
}

#[test]
fn the_example_runs_its_job_once_in_each_run_and_gives_data_collectors_record() {
    let (hub, bench) = (Hub::shared(), bench());
    let job = hub.create("jobs", "Load orders", json!({}));
    hub.create("jobs", "Load orders again", json!({}));
    let shown = example("start_jobs_origin", with(hub.login(), json!({"poll_ms": 100})));
    let pipeline = out_of(shown.stage);
    for run in [1, 2] {
        assert_eq!(start_run(&bench, &pipeline, run).end().outcome, Outcome::Finished);
        assert_eq!(hub.runs(&job), run);
    }
    let counts = |input| json!({"inputRecords": input, "outputRecords": 2, "errorRecords": 0, "errorMessages": 0});
    let mut task = bench.sink.values()[1]["orchestratorTasks"]["load"].clone();
    assert_eq!(task["jobResults"][&job]["jobMetrics"]["stages"].take()["hold"], counts(2));
    let result = json!({
        "jobId": job, "startedSuccessfully": true, "finishedSuccessfully": true,
        "jobMetrics": {"pipeline": counts(2), "stages": null},
        "jobStatus": "INACTIVE", "jobStatusColor": "GRAY", "errorMessage": null,
    });
    let part = shown.output[0]["orchestratorTasks"]["load"].clone();
    assert_eq!(task, with(part, json!({"jobIds": [job], "jobResults": {&job: result}})));
}

#[test]
fn a_job_that_fails_is_no_success_and_one_that_cannot_start_is_an_error() {
    let hub = Hub::shared();
    let [good, failing, busy] =
        [json!({}), json!({"NEED": "/absent"}), endless()].map(|values| hub.create("jobs", &unique(), values));
    let bench = bench();
    bench.run(&starting(hub.login(), &[&good, &failing], json!({})));
    let [task] = results(&bench).try_into().unwrap();
    let (passed, failed) = (&task["jobResults"][&good], &task["jobResults"][&failing]);
    assert_eq!(
        json!([task["success"], passed["finishedSuccessfully"], failed["jobStatusColor"]]),
        json!([false, true, "RED"])
    );
    assert!(failed["errorMessage"].as_str().unwrap().contains("drop"), "{failed}");

    hub.call(Method::POST, &format!("jobs/{busy}/start"), &Json::Null);
    let bench = crate::bench();
    bench.run(&starting(hub.login(), &[&busy], json!({})));
    assert_eq!(codes(&bench), ["START_JOB_03"]);
    start_run(&bench, &starting(hub.login(), &[&busy], json!({"if_not_started": "pass_on"})), 1).end();
    let [task] = results(&bench).try_into().unwrap();
    assert_eq!(json!([task["success"], task["jobResults"][&busy]["startedSuccessfully"]]), json!([false, false]));
    hub.stop(&busy);
}

#[test]
fn the_origin_is_reset_only_when_that_is_asked_for() {
    let (hub, bench) = (Hub::shared(), bench());
    let job = hub.create("jobs", &unique(), json!({}));
    for (run, reset_origin, read) in [(1, false, 1), (2, true, 2)] {
        hub.call(Method::PUT, &format!("jobs/{job}/offsets/1"), &json!({"offset": {"records": 1}}));
        start_run(&bench, &starting(hub.login(), &[&job], json!({"reset_origin": reset_origin})), run).end();
        assert_eq!(hub.get(&format!("jobs/{job}"))["records"]["input"], read);
    }
}

#[test]
fn nothing_is_started_before_the_plan_is_stored_or_after_the_record_has_been_given() {
    let (hub, context) = (Hub::shared(), Context::default());
    let job = hub.create("jobs", &unique(), json!({}));
    let settings = starting(hub.login(), &[&job], json!({"wait": false})).stages.remove(0).settings;
    let build = || (Registry::new(stages()).get("start_jobs_origin").unwrap().build)(&settings, &context);
    let (Ok(Logic::Origin(mut first)), Ok(Logic::Origin(mut second))) = (build(), build()) else { panic!("no origin") };
    let mut output = Output::new(1);
    first.restore(None).unwrap();
    while first.read(&mut output).unwrap() == Supply::More {}
    assert_eq!(hub.runs(&job), 0);
    first.commit(&first.offset()).unwrap();
    while first.read(&mut output).unwrap() != Supply::Finished {}
    hub.until_status(&job, "INACTIVE");

    second.restore(Some(&first.offset())).unwrap();
    assert_eq!(second.read(&mut output).unwrap(), Supply::Finished);
    assert_eq!((output.count(), hub.runs(&job)), (1, 1));
}

#[test]
fn a_crash_a_stop_and_a_hung_hub_start_nothing_twice() {
    let (hub, bench) = (Hub::shared(), bench());
    let (job, link) = (hub.create("jobs", &unique(), endless()), Link::to(hub.port));
    let pipeline = starting(hub.login_at(link.port()), &[&job], json!({"reset_origin": true}));
    let running = start_run(&bench, &pipeline, 1);
    hub.until_status(&job, "ACTIVE");
    link.hang();
    std::thread::sleep(Duration::from_millis(500));
    running.halt();
    link.mend();

    let mut running = start_run(&bench, &pipeline, 1);
    running.until_started();
    assert_eq!(running.stop().outcome, Outcome::Stopped);
    hub.stop(&job);
    assert_eq!(start_run(&bench, &pipeline, 2).end().outcome, Outcome::Finished);
    assert_eq!((results(&bench).len(), hub.runs(&job)), (1, 1));
}

#[test]
fn the_wait_outlasts_an_outage() {
    let (hub, bench) = (Hub::shared(), bench());
    let (job, link) = (hub.create("jobs", &unique(), endless()), Link::to(hub.port));
    let running = start_run(&bench, &starting(hub.login_at(link.port()), &[&job], json!({})), 1);
    hub.until_status(&job, "ACTIVE");
    link.cut();
    hub.stop(&job);
    std::thread::sleep(Duration::from_millis(500));
    assert_eq!(bench.sink.count(), 0);
    link.mend();
    assert_eq!(running.end().outcome, Outcome::Finished);
    assert_eq!((&results(&bench)[0]["success"], hub.runs(&job)), (&json!(true), 1));
}

#[test]
fn instances_are_made_once_and_followed_even_when_they_are_deleted() {
    let (hub, bench, name) = (Hub::shared(), bench(), unique());
    let template = hub.create("templates", &name, json!({}));
    let settings = json!({
        "start": "template", "template": template, "instances": r#"[{"REGION": "east"}, {"REGION": 2, "PAUSE": 3000}]"#,
        "suffix": "parameter", "suffix_parameter": "REGION", "delete_when_done": true, "poll_ms": 3_600_000,
    });
    let pipeline = starting(hub.login(), &[], settings);
    bench.preview(&pipeline);
    let history = || hub.get(&format!("templates/{template}/instances"))["items"].as_array().unwrap().clone();
    assert_eq!(history().len(), 0);

    let mut running = start_run(&bench, &pipeline, 1);
    running.until("their deletion", |_| history().iter().filter(|it| it["standing"] == "deleted").count() == 2);
    running.halt();
    assert_eq!(start_run(&bench, &pipeline, 1).end().outcome, Outcome::Finished);
    let mut names: Vec<_> = history().iter().map(|it| it["name"].as_str().unwrap().replace(&name, "")).collect();
    names.sort();
    assert_eq!(names, [" - 2", " - east"]);
    let [task] = results(&bench).try_into().unwrap();
    let first = &task["jobResults"][task["jobIds"][0].as_str().unwrap()];
    assert_eq!(json!([task["success"], first["jobMetrics"]["pipeline"]["inputRecords"]]), json!([true, 2]));
}
