//! Editing jobs, finding them, and how long their runs are kept.

use millrace_protocol::{Job, JobFacets, JobStatus, JobTally, OrganizationSettings, Outcome, Page};
use serde_json::json;

use super::{history, job_with, running_on, under_way};
use crate::harness::{ScriptedEngine, World, eventually, on_every_database, profile};

on_every_database!(
    bad_settings_are_refused_by_name,
    an_edit_restarts_a_job_only_if_it_must,
    jobs_are_found_by_every_filter,
    runs_are_kept_by_number_and_by_age,
);

async fn bad_settings_are_refused_by_name(world: World) {
    let route = format!("/jobs/{}", job_with(&world.admin, json!({})).await);
    let table = [
        ("instance_count", json!(0)),
        ("instance_count", json!(101)),
        ("stop_seconds", json!(0)),
        ("max_failures_per_engine", json!(0)),
        ("tags", json!(["a//b"])),
        ("labels", json!([" "])),
        ("description", json!("\0")),
    ];
    for (field, value) in table {
        assert_eq!(world.admin.put(&route, json!({"name": "Nightly", field: value})).await.bad_field(), field);
    }
}

async fn an_edit_restarts_a_job_only_if_it_must(world: World) {
    let (admin, (mut engine, first)) = (&world.admin, under_way(&world.admin).await);
    let route = format!("/jobs/{}", first.job);
    let job: Job = admin.put(&route, json!({"name": "Daily", "tags": [" a / b "], "priority": 3})).await.ok();
    assert_eq!(
        (job.status, job.name.as_str(), job.settings.tags),
        (JobStatus::Active, "Daily", vec!["a/b".to_owned()])
    );

    assert!(
        admin.put(&route, json!({"name": "Daily", "parameters": {"FOLDER": "/new"}})).await.ok::<Job>().is_restarting
    );
    engine.end(&first, Outcome::Stopped, 10).await;
    assert_eq!(engine.given(&first.job).await.document.parameters["FOLDER"], "/new");
}

async fn jobs_are_found_by_every_filter(world: World) {
    let admin = &world.admin;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    job_with(admin, json!({"name": "b idle", "tags": ["finance/daily"]})).await;
    let run = running_on(admin, &mut engine, json!({"name": "C running", "tags": ["finance"]})).await;
    admin.start(&job_with(admin, json!({"name": "a waiting", "tags": ["financed"], "labels": ["gpu"]})).await).await;
    let table = [
        ("", "aCb"),
        ("sort=name", "abC"),
        ("sort=status", "aCb"),
        ("sort=created&limit=1&offset=1", "C"),
        ("search=ING", "aC"),
        ("status=ACTIVE&attention=false", "C"),
        ("tag=finance", "Cb"),
        ("tag=finance/daily", "b"),
        ("tag=Finance", ""),
        ("label=gpu", "a"),
        ("idle_days=0", "b"),
        ("idle_days=1", ""),
        ("template=%00", ""),
        (&format!("engine={}", engine.id()), "C"),
        (&format!("pipeline={}", run.pipeline), "C"),
    ];
    for (query, expected) in table {
        let page: Page<Job> = admin.get(&format!("/jobs?{query}")).await.ok();
        assert_eq!(page.items.iter().map(|job| &job.name[..1]).collect::<String>(), expected, "{query}");
    }
    assert_eq!(admin.get("/jobs/facets").await.ok::<JobFacets>().tags, ["finance", "finance/daily", "financed"]);
    let tally = JobTally { inactive: 1, active: 2, attention: 1, ..JobTally::default() };
    assert_eq!(admin.get("/jobs/tally").await.ok::<JobTally>(), tally);
}

async fn runs_are_kept_by_number_and_by_age(world: World) {
    let (admin, route) = (&world.admin, "/organization/settings");
    assert_eq!(admin.put(route, json!({"runs_kept": 0})).await.bad_field(), "runs_kept");
    admin.put(route, json!({"runs_kept": 3, "run_days_kept": 1})).await.ok::<OrganizationSettings>();
    let job = job_with(admin, json!({})).await;
    for verb in ["start", "stop"].repeat(5) {
        admin.command(&job, verb).await.ok::<Job>();
    }
    let numbers =
        async |world: &World| history(&world.admin, &job).await.iter().map(|run| run.number).collect::<Vec<_>>();
    assert_eq!(numbers(&world).await, [5, 4, 3]);

    world.database.execute("UPDATE job_runs SET ended_at = 1 WHERE number <> 4").await;
    let world = world.restart().await;
    eventually("the old run to go, and the latest to stay", async || numbers(&world).await == [5, 4]).await;
}
