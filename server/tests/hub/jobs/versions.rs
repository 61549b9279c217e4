//! Moving a job to another version.

use millrace_protocol::link::{Assignment, Wish};
use millrace_protocol::{Failure, Job, JobStatus, Outcome};
use serde_json::json;

use super::{history, metrics, under_way};
use crate::harness::{
    Client, ScriptedEngine, World, checkpoint, copying, counts, on_every_database, profile, uploading,
};
use crate::secrets::remote_engine;

on_every_database!(
    an_inactive_job_moves_either_way,
    an_active_job_restarts_on_its_new_version,
    a_stop_overrules_a_restart,
    only_unfinished_work_is_restarted,
    a_waiting_job_is_placed_by_its_new_libraries,
    a_move_that_would_break_the_job_changes_nothing,
);

async fn set_version(user: &Client, job: &str, version: Option<&str>) -> Job {
    user.put(&format!("/jobs/{job}/version"), json!({"version": version})).await.ok()
}

/// A job that was running, and has been moved to a second version.
async fn restarting(user: &Client) -> (ScriptedEngine, Assignment) {
    let (mut engine, run) = under_way(user).await;
    user.revise(&run.pipeline, &copying("Second")).await;
    let job = set_version(user, &run.job, None).await;
    assert_eq!((job.status, job.is_restarting, job.version.name.as_str()), (JobStatus::Deactivating, true, "2"));
    engine.await_wanted(|all| all[0].wish == Wish::Stop).await;
    (engine, run)
}

async fn an_inactive_job_moves_either_way(world: World) {
    let admin = &world.admin;
    let mut first = copying("Copy");
    first.parameters.insert("OLD".to_owned(), "default".to_owned());
    let pipeline = admin.published(&first).await;
    let new = json!({"name": "Nightly", "pipeline": pipeline, "parameters": {"FOLDER": "/orders", "OLD": "mine"}});
    let job: Job = admin.post("/jobs", new).await.ok();
    assert_eq!(job.newer_version, None);
    let second = admin.revise(&pipeline, &copying("Copy")).await;
    assert_eq!(admin.job(&job.id).await.newer_version.unwrap().id, second.id);

    let moved = set_version(admin, &job.id, None).await;
    assert_eq!((moved.status, &moved.version.id, moved.newer_version), (JobStatus::Inactive, &second.id, None));
    assert_eq!(json!(moved.parameters), json!({"FOLDER": "/orders"}));
    let back = set_version(admin, &job.id, Some(&job.version.id)).await;
    assert_eq!((back.version, back.parameters), (job.version, moved.parameters));
    assert_eq!(history(admin, &job.id).await, []);
}

async fn an_active_job_restarts_on_its_new_version(world: World) {
    let (engine, first) = restarting(&world.admin).await;
    let old = history(&world.admin, &first.job).await.remove(0).version.id;
    world.admin.delete(&format!("/pipelines/{}/versions/{old}", first.pipeline)).await.done();

    let (token, world) = (engine.vanish(), world.restart().await);
    let admin = &world.admin;
    admin.await_problem(&first.job, "restarts when it is back").await;
    let mut engine = ScriptedEngine::connect(admin, &token, profile("one", &[])).await.unwrap();
    let stopping =
        Assignment { wish: Wish::Stop, checkpoint: Some(checkpoint(&first, 10)), counts: counts(10), ..first.clone() };
    assert_eq!(engine.assignments, [stopping], "the run in progress keeps its document");
    engine.end(&first, Outcome::Stopped, 25).await;

    let second = engine.given(&first.job).await;
    assert_eq!((second.wish, second.version.as_str(), second.document.name.as_str()), (Wish::Run, "2", "Second"));
    assert_eq!((second.generation, &second.checkpoint), (first.generation, &Some(checkpoint(&first, 25))));
    assert_eq!(metrics(admin, &first.job).await.counts.records.input, 0);
    engine.running(&second, 5).await;
    let job = set_version(admin, &first.job, None).await;
    assert_eq!((job.status, job.problem), (JobStatus::Active, None), "a move to the same version stops nothing");
    let runs = history(admin, &first.job).await;
    let rows: Vec<_> = runs.iter().map(|run| (run.version.name.as_str(), run.records.input)).collect();
    assert_eq!(rows, [("2", 5), ("1", 25)]);
}

async fn a_stop_overrules_a_restart(world: World) {
    let (admin, (mut engine, run)) = (&world.admin, restarting(&world.admin).await);
    assert!(!admin.command(&run.job, "stop").await.ok::<Job>().is_restarting);
    admin.revise(&run.pipeline, &copying("Third")).await;
    set_version(admin, &run.job, None).await;
    engine.end(&run, Outcome::Stopped, 10).await;
    let job = admin.job(&run.job).await;
    assert_eq!((job.status, job.version.name.as_str(), engine.assignments), (JobStatus::Inactive, "3", Vec::new()));
}

async fn only_unfinished_work_is_restarted(world: World) {
    let (admin, (mut engine, first)) = (&world.admin, restarting(&world.admin).await);
    let failure = Failure { stage: None, code: "full".to_owned(), message: "No room".to_owned() };
    engine.end(&first, Outcome::Failed(failure), 10).await;
    let second = engine.given(&first.job).await;

    admin.revise(&first.pipeline, &copying("Third")).await;
    set_version(admin, &first.job, None).await;
    engine.end(&second, Outcome::Finished, 10).await;
    assert_eq!(admin.job(&first.job).await.status, JobStatus::Inactive);

    admin.start(&first.job).await;
    set_version(admin, &first.job, Some(&history(admin, &first.job).await[1].version.id)).await;
    let route = format!("/engines/{}", engine.welcome.engine);
    engine.vanish();
    admin.await_problem(&first.job, "restarts when it is back").await;
    admin.delete(&route).await.done();
    let job = admin.job(&first.job).await;
    assert!(job.status == JobStatus::Inactive && job.problem.unwrap().message.contains("was removed"));
}

async fn a_waiting_job_is_placed_by_its_new_libraries(world: World) {
    let admin = &world.admin;
    let mut engine = ScriptedEngine::join(admin, profile("basic", &[])).await;
    let pipeline = admin.published(&uploading("a password")).await;
    let job: Job = admin.post("/jobs", json!({"name": "Send", "pipeline": pipeline})).await.ok();
    assert!(admin.start(&job.id).await.problem.unwrap().message.contains("“remote”"));

    admin.revise(&pipeline, &copying("Copy")).await;
    assert_eq!(set_version(admin, &job.id, None).await.problem, None);
    let run = engine.given(&job.id).await;
    assert_eq!(run.version, "2");

    set_version(admin, &job.id, Some(&job.version.id)).await;
    engine.end(&run, Outcome::Stopped, 10).await;
    let waiting = admin.job(&job.id).await;
    assert!(waiting.problem.as_ref().unwrap().message.contains("“remote”"));
    assert_eq!((waiting.engines.len(), waiting.last_engine().unwrap().name.as_str()), (0, "basic"));
    assert_eq!(remote_engine(admin, "remote").await.given(&job.id).await.checkpoint, Some(checkpoint(&run, 10)));
}

async fn a_move_that_would_break_the_job_changes_nothing(world: World) {
    let admin = &world.admin;
    let mut first = copying("Copy");
    first.parameters.insert("HOST".to_owned(), "files.test".to_owned());
    let pipeline = admin.published(&first).await;
    let new = json!({"name": "Send", "pipeline": pipeline, "parameters": {"HOST": "elsewhere.test"}});
    let job = admin.post("/jobs", new).await.ok::<Job>().id;
    admin.revise(&pipeline, &uploading("saved for files.test")).await;
    let foreign = admin.job(&admin.new_job(&[]).await).await.version.id;

    let (before, route) = (admin.job(&job).await, format!("/jobs/{job}/version"));
    assert!(admin.put(&route, json!({})).await.refused(422).message.contains("another address"));
    assert_eq!(admin.put(&route, json!({"version": foreign})).await.refused(404).field.unwrap(), "version");
    assert_eq!(admin.job(&job).await, before);
}
