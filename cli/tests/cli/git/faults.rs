//! Each fault is told with its file, line and column, and leaves the hub as it was.

use std::fs;

use super::{SECRET, assert_holds, plain};
use crate::Desk;

const APPLY: [&str; 3] = ["apply", "repo", "--yes"];

#[test]
fn every_file_that_cannot_be_read_is_named_before_a_hub_is_called() {
    let desk = Desk::new();
    assert_holds(&desk.fail(&APPLY), &["repo is not a folder"]);
    fs::create_dir(desk.path("repo")).unwrap();
    assert_holds(&desk.fail(&["apply", "repo", "--yes", "--prune"]), &["has no .yaml file"]);
    desk.write("repo/pipelines/one.yaml", &plain("One"));
    desk.write("repo/pipelines/same.yaml", &plain("One"));
    desk.write("repo/pipelines/short.yml", &plain("Short"));
    desk.write("repo/pipelines/onw.test.yaml", "tests: []");
    desk.write("repo/jobs/a.yaml", "name: A\npipeline: One\nlables: [west]\n");
    desk.write("repo/jobs/b.yaml", "name: B\npipeline: One\nparameters: {RATE: 1.10}\n");
    let faults = [
        "repo/pipelines/same.yaml:2:7: repo/pipelines/one.yaml has the pipeline “One” too",
        "repo/pipelines/short.yml: its name must end in .yaml",
        "repo/pipelines/onw.test.yaml: a .test.yaml file goes with",
        "repo/jobs/a.yaml:3:1: unknown field `lables`; did you mean `labels`?",
        "repo/jobs/b.yaml:3:1: the parameter `RATE` must be text",
    ];
    assert_holds(&desk.fail(&APPLY), &faults);
}

#[test]
fn values_that_fit_nothing_are_refused() {
    let desk = Desk::new();
    desk.write("repo/pipelines/one.yaml", &plain("One"));
    desk.write("repo/jobs/a.yaml", "name: Nightly\npipeline: One\n");
    let refusal = |values: &str| {
        desk.write("prod.yaml", values);
        desk.fail(&["apply", "repo", "--values", "prod.yaml"])
    };
    let faults = [
        "prod.yaml:2:3: the folder has no job `Nigthly`; did you mean `Nightly`?",
        "prod.yaml:4:42: the variable NO_SUCH_VARIABLE is not set",
        "prod.yaml:5:22: no file uses the connection `Sales`",
        "prod.yaml:6:15: no job or template has the label `dev`",
    ];
    let values = "jobs:\n  Nigthly: {}\n  Nightly:\n    secrets: {parameters.PASSWORD: {env: NO_SUCH_VARIABLE}}\n";
    assert_holds(&refusal(&format!("{values}connections: {{Sales: Live}}\nlabels: {{dev: live}}\n")), &faults);
    let typed = refusal(&format!("jobs:\n  Nightly:\n    secrets: {{parameters.PASSWORD: {SECRET}}}\n"));
    assert!(typed.contains("prod.yaml:3:36: a secret is not written here") && !typed.contains(SECRET), "{typed}");
}

#[test]
fn what_the_hub_refuses_is_placed_in_its_file_and_nothing_is_applied() {
    let desk = Desk::new();
    let _hub = desk.hub();
    desk.write("repo/pipelines/good.yaml", &plain("Good"));
    let bad = "format: 1\nname: Bad\nstages:\n- {id: make, type: dev_data_generator}\n- id: write\n  type: local_fs\n  inputs: [make]\n  settings:\n    directory: out\n    idle_seconds: soon\n";
    desk.write("repo/pipelines/bad.yaml", bad);
    desk.write("repo/jobs/a.yaml", "name: A\npipeline: Good\n");
    desk.write("repo/jobs/b.yaml", "name: B\npipeline: Good\ninstance_count: 0\n");
    desk.write(
        "repo/schedules/a.yaml",
        "name: A\naction: start_job\ntarget: A\ncron: 0 0 29 2 *\ndialect: standard\ntime_zone: Mars\n",
    );
    let faults = [
        "repo/pipelines/bad.yaml:10:19: ",
        "repo/jobs/b.yaml:3:17: This must be from 1",
        "repo/schedules/a.yaml:6:12: ",
    ];
    assert_holds(&desk.fail(&APPLY), &faults);
    assert_eq!(["/pipelines", "/jobs", "/trash"].map(|list| desk.get(list)["total"].as_u64()), [Some(0); 3]);

    desk.write("repo/pipelines/bad.hub.yaml", "draft: true\n");
    desk.write("prod.yaml", "jobs: {B: {instance_count: 2}}\nschedules: {A: {time_zone: UTC, paused: true}}\n");
    desk.succeed(&["apply", "repo", "--yes", "--values", "prod.yaml"]);
    assert_eq!(desk.get("/jobs?search=B")["items"][0]["instance_count"], 2);
    assert_eq!(desk.get("/schedules")["items"][0]["status"], "paused");
}
