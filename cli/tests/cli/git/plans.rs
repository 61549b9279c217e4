//! What a plan refuses, and what it tells.

use std::fs;

use super::{SECRET, assert_holds, plain};
use crate::Desk;

const APPLY: [&str; 3] = ["apply", "repo", "--yes"];
const FILE: &str = "repo/pipelines/one.yaml";

fn reading(pattern: &str) -> String {
    let read =
        format!("- id: read\n  type: directory\n  settings:\n    directory: /no/such/folder\n    pattern: '{pattern}'");
    format!("format: 1\nname: One\nstages:\n{read}\n- {{id: bin, type: trash, inputs: [read]}}\n")
}

#[test]
fn what_check_rejects_is_not_published_unless_it_depends_on_an_engine_or_a_job() {
    let desk = Desk::new();
    let _hub = desk.hub();
    desk.write(FILE, &(reading("[a") + "parameters: {API_TOKEN: SECRET-LEFT-OUT}\n"));
    desk.write("prod.yaml", "pipelines: {One: {secrets: {parameters.API_TOKEN: {env: TOKEN}}}}");
    let refusal =
        desk.command(&["apply", "repo", "--yes", "--values", "prod.yaml"]).env("TOKEN", SECRET).output().unwrap();
    assert_holds(&String::from_utf8_lossy(&refusal.stderr), &["repo/pipelines/one.yaml:8:14: read, pattern: "]);
    assert_eq!(desk.get("/pipelines")["total"], 0);

    desk.write(FILE, &reading("${runtime:loadResource(\"pattern.txt\", false)}"));
    assert_ne!(desk.run(&["check", FILE]).code, 0);
    desk.succeed(&APPLY);
    desk.write(FILE, &(reading("${FILES}") + "parameters: {FILES: '[a'}\n"));
    assert_holds(&desk.fail(&APPLY), &["one.yaml:8:14: "]);
    desk.write("repo/jobs/a.yaml", "name: A\npipeline: One\nparameters: {FILES: '*.csv'}\n");
    desk.succeed(&APPLY);
}

#[test]
fn a_plan_names_links_and_the_jobs_that_stay_behind() {
    let desk = Desk::new();
    let _hub = desk.hub();
    desk.write(FILE, &plain("One"));
    desk.write("repo/jobs/a.yaml", "name: A\npipeline: One\n");
    desk.write("repo/jobs/b.yaml", "name: B\npipeline: One\n");
    desk.succeed(&APPLY);
    desk.write(FILE, &plain("One").replace("bin", "drop"));
    let plan = desk.succeed(&["apply", "repo", "--dry-run", "--only", "pipelines", "--only", "jobs/a.yaml"]);
    assert_holds(
        &plan,
        &["The job “B” stays on v1", " bin: removed\n", "Link removed: make → bin\n", "Link added: make → drop\n"],
    );
    assert!(!plan.contains("“A” stays"), "{plan}");

    fs::rename(desk.path("repo/jobs"), desk.path("repo/job")).unwrap();
    let doubt = "repo/job is not read; did you mean `jobs`?";
    assert_holds(&desk.fail(&["apply", "repo", "--yes", "--prune"]), &[doubt]);
    assert_holds(&desk.run(&["apply", "repo", "--dry-run"]).err, &[doubt]);
    fs::remove_dir_all(desk.path("repo/job")).unwrap();
    assert!(!desk.succeed(&["apply", "repo", "--dry-run", "--prune"]).contains("stays"));
}

#[test]
fn a_problem_names_its_cause_and_the_file_that_it_came_from() {
    let desk = Desk::new();
    let _hub = desk.hub();
    let querying = |settings: &str| {
        plain("Two")
            .replace("dev_data_generator", &format!("database_query, settings: {{query: SELECT 1, {settings}}}"))
    };
    desk.write(FILE, &plain("One"));
    desk.write("repo/pipelines/two.yaml", &querying("connection: Sales"));
    desk.write("repo/pipelines/three.yaml", &plain("Three").replace("trash", "jdbc_producer"));
    desk.write("repo/jobs/a.yaml", "name: A\npipeline: One\n");
    desk.write("repo/jobs/b.yaml", "name: B\npipeline: One\n");
    desk.write("prod.yaml", "jobs:\n  A: {parameters: {OUTT: x}}\n  B: {instance_count: 0}\n");
    let faults = [
        "no connection “Sales” of the type `database`",
        "The stage type `jdbc_producer` is not supported.",
        "prod.yaml:2:26: These values cannot be used",
        "prod.yaml:3:23: This must be from 1",
    ];
    assert_holds(&desk.fail(&["apply", "repo", "--values", "prod.yaml"]), &faults);

    desk.write("drafts/pipelines/two.hub.yaml", "draft: true\n");
    let apply = |settings: &str| {
        desk.write("drafts/pipelines/two.yaml", &querying(settings));
        desk.succeed(&["apply", "drafts", "--yes", "--replace-drafts"])
    };
    apply("password: SECRET-LEFT-OUT");
    assert_holds(&apply("password: one"), &["password: a secret, where the hub had none"]);
    let plan = apply(&format!("pasword: {SECRET}"));
    assert!(plan.contains("pasword") && !plan.contains(SECRET), "{plan}");
}
