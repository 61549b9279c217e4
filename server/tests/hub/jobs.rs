//! Jobs, from the wish to the report.

mod editing;
mod failover;
mod instances;
mod placement;
mod stopping;
mod versions;

use futures_util::future::join_all;
use millrace_protocol::link::{Assignment, Retry, RunReport, RunState, Wish};
use millrace_protocol::{Counts, Engine, Failure, Job, JobMetrics, JobStatus, Outcome, Run, RunSummary};
use serde_json::{Value, json};

use crate::harness::{
    Client, ScriptedEngine, World, checkpoint, copying, counts, on_every_database, profile, uploading,
};

on_every_database!(
    a_job_runs_stops_and_is_remembered,
    a_job_waits_for_an_engine_that_fits,
    a_running_job_outlives_the_hub,
    a_stop_waits_for_an_engine_that_is_away,
    finished_work_is_not_given_out_again,
    a_failure_is_the_jobs_problem_until_its_next_start,
    a_retry_is_the_jobs_problem_until_it_runs_again,
    late_and_foreign_reports_are_ignored,
    a_checkpoint_moves_only_forward_until_the_origin_is_reset,
    a_job_with_a_checkpoint_goes_back_to_its_engine,
    concurrent_commands_and_reports_agree,
);

/// An engine named `one`, and a job that it has reported running with ten records.
async fn under_way(user: &Client) -> (ScriptedEngine, Assignment) {
    let mut engine = ScriptedEngine::join(user, profile("one", &[])).await;
    let run = running_on(user, &mut engine, json!({})).await;
    (engine, run)
}

/// A new job's id. `settings` is any more of the request.
async fn job_with(user: &Client, mut settings: Value) -> String {
    settings["pipeline"] = json!(user.published(&copying("Copy")).await);
    settings.as_object_mut().unwrap().entry("name").or_insert(json!("Nightly"));
    user.post("/jobs", settings).await.ok::<Job>().id
}

/// A new job that this engine, as the one that it goes to, has reported running with ten records.
async fn running_on(user: &Client, engine: &mut ScriptedEngine, settings: Value) -> Assignment {
    let job = job_with(user, settings).await;
    user.start(&job).await;
    let run = engine.given(&job).await;
    engine.running(&run, 10).await;
    run
}

async fn configure(user: &Client, engine: &ScriptedEngine, settings: Value) {
    user.put(&format!("/engines/{}/settings", engine.id()), settings).await.ok::<Engine>();
}

async fn await_wish(engine: &mut ScriptedEngine, job: &str, wish: Wish) {
    engine.await_wanted(|all| all.iter().any(|run| run.job == job && run.wish == wish)).await;
}

fn broken() -> Outcome {
    Outcome::Failed(Failure { stage: None, code: "broken".to_owned(), message: "It broke.".to_owned() })
}

async fn summary(user: &Client, job: &str) -> RunSummary {
    user.get(&format!("/jobs/{job}/runs/{}", history(user, job).await[0].id)).await.ok()
}

async fn history(user: &Client, job: &str) -> Vec<Run> {
    user.get(&format!("/jobs/{job}/runs")).await.ok()
}

async fn metrics(user: &Client, job: &str) -> JobMetrics {
    user.get(&format!("/jobs/{job}/metrics")).await.ok()
}

async fn a_job_runs_stops_and_is_remembered(world: World) {
    let admin = &world.admin;
    let mut engine = ScriptedEngine::join(admin, profile("one", &["east"])).await;
    let pipeline = admin.published(&copying("Copy")).await;
    let new = |parameters| json!({"name": "Nightly", "pipeline": pipeline, "parameters": parameters});
    assert_eq!(admin.post("/jobs", new(json!({"FOLDR": "/x"}))).await.bad_field(), "parameters.FOLDR");
    let id = admin.post("/jobs", new(json!({"FOLDER": "/orders"}))).await.ok::<Job>().id;
    assert_eq!(metrics(admin, &id).await, JobMetrics::default());

    assert_eq!(admin.start(&id).await.engines[0].name, "one");
    let run = engine.given(&id).await;
    assert_eq!((run.wish, run.version.as_str(), run.user.as_str()), (Wish::Run, "1", "Administrator"));
    assert_eq!((run.document.parameters["FOLDER"].as_str(), &run.checkpoint), ("/orders", &None));
    engine.running(&run, 40).await;
    let job = admin.job(&id).await;
    assert_eq!((job.status, job.records.input), (JobStatus::Active, 40));
    admin.delete(&format!("/jobs/{id}")).await.refused(409);
    admin.command(&id, "reset-origin").await.refused(409);

    assert_eq!(admin.command(&id, "stop").await.ok::<Job>().status, JobStatus::Deactivating);
    admin.command(&id, "start").await.refused(409);
    engine.await_wanted(|all| all[0].wish == Wish::Stop).await;
    engine.end(&run, Outcome::Stopped, 100).await;

    let world = world.restart().await;
    let job: Job = world.admin.command(&id, "stop").await.ok();
    assert_eq!((job.status, job.records.input, job.engines, job.problem), (JobStatus::Inactive, 100, Vec::new(), None));
    assert_eq!(metrics(&world.admin, &id).await.counts, counts(100));
    let RunSummary { run: ended, counts: stored, offsets, events, .. } = summary(&world.admin, &id).await;
    assert_eq!(
        (ended.outcome, stored, &offsets[0].offset),
        (Some(Outcome::Stopped), counts(100), &json!("file\u{0}100"))
    );
    let story: Vec<_> = events.iter().map(|event| event.action.as_str()).collect();
    assert_eq!(story, ["started", "placed", "running", "stopping", "instance_stopped", "stopped"]);

    assert_eq!(world.admin.start(&id).await.records.input, 0, "each run counts from nothing");
    assert_eq!(metrics(&world.admin, &id).await.counts, Counts::default());
    assert_eq!(history(&world.admin, &id).await[1].records.input, 100);
    let mut engine = ScriptedEngine::connect(&world.admin, &engine.vanish(), profile("one", &["east"])).await.unwrap();
    let again = engine.given(&id).await;
    engine.end(&again, Outcome::Finished, 1).await;
    world.admin.delete(&format!("/jobs/{id}")).await.done();
}

async fn a_job_waits_for_an_engine_that_fits(world: World) {
    let admin = &world.admin;
    let job = admin.new_job(&["east", "gpu"]).await;
    assert!(admin.start(&job).await.problem.unwrap().message.contains("None is registered"));
    let _partly = ScriptedEngine::join(admin, profile("partly", &["east", "GPU"])).await;
    admin.await_problem(&job, "labelled “east”, “gpu”").await;
    let mut fitting = ScriptedEngine::join(admin, profile("fitting", &["gpu", "east", "big"])).await;
    fitting.given(&job).await;
    assert_eq!(admin.job(&job).await.problem, None);

    let pipeline = admin.published(&uploading("a password")).await;
    let remote = admin.post("/jobs", json!({"name": "Send", "pipeline": pipeline})).await.ok::<Job>().id;
    assert!(admin.start(&remote).await.problem.unwrap().message.contains("“remote”"));
    let stopped: Job = admin.command(&remote, "stop").await.ok();
    assert_eq!((stopped.status, stopped.problem), (JobStatus::Inactive, None));
    assert_eq!(history(admin, &remote).await[0].outcome, Some(Outcome::Stopped));
}

async fn a_running_job_outlives_the_hub(world: World) {
    let (engine, run) = under_way(&world.admin).await;
    // The link is still open, and must not hold up the shutdown.
    let world = world.restart().await;
    let mut engine = ScriptedEngine::connect(&world.admin, &engine.vanish(), profile("one", &[])).await.unwrap();
    assert_eq!(
        engine.assignments,
        [Assignment { checkpoint: Some(checkpoint(&run, 10)), counts: counts(10), ..run.clone() }]
    );
    engine.report(vec![ScriptedEngine::run_report(&run, RunState::Starting, 0)]).await;
    let job = world.admin.job(&run.job).await;
    assert_eq!((job.status, job.records.input), (JobStatus::Active, 10));
}

async fn a_stop_waits_for_an_engine_that_is_away(world: World) {
    let (engine, run) = under_way(&world.admin).await;
    let token = engine.vanish();
    world.admin.await_problem(&run.job, "carries on when it is back").await;
    let job: Job = world.admin.command(&run.job, "stop").await.ok();
    assert!(job.status == JobStatus::Deactivating && job.problem.unwrap().message.contains("stops when it is back"));

    let world = world.restart().await;
    let mut engine = ScriptedEngine::connect(&world.admin, &token, profile("one", &[])).await.unwrap();
    assert_eq!(engine.assignments[0].wish, Wish::Stop);
    engine.running(&run, 10).await;
    assert_eq!(world.admin.job(&run.job).await.status, JobStatus::Deactivating);
    engine.end(&run, Outcome::Stopped, 10).await;
    let job = world.admin.job(&run.job).await;
    assert_eq!((job.status, job.problem), (JobStatus::Inactive, None));
}

async fn finished_work_is_not_given_out_again(world: World) {
    let (mut engine, run) = under_way(&world.admin).await;
    engine.end(&run, Outcome::Finished, 100).await;
    let (token, world) = (engine.vanish(), world.restart().await);
    assert_eq!(ScriptedEngine::connect(&world.admin, &token, profile("one", &[])).await.unwrap().assignments, []);
    let runs = history(&world.admin, &run.job).await;
    assert_eq!((runs.len(), &runs[0].outcome, runs[0].records.input), (1, &Some(Outcome::Finished), 100));
}

async fn a_failure_is_the_jobs_problem_until_its_next_start(world: World) {
    let (mut engine, run) = under_way(&world.admin).await;
    let failure =
        Failure { stage: Some("read".to_owned()), code: "gone".to_owned(), message: "No \0 folder".to_owned() };
    engine.end(&run, Outcome::Failed(failure), 10).await;
    assert_eq!(world.admin.job(&run.job).await.problem.unwrap().message, "read: No \u{fffd} folder (gone)");
    assert_eq!(world.admin.start(&run.job).await.problem, None);
}

async fn a_retry_is_the_jobs_problem_until_it_runs_again(world: World) {
    let (admin, (mut engine, run)) = (&world.admin, under_way(&world.admin).await);
    let failure = Failure { stage: Some("write".to_owned()), code: "full".to_owned(), message: "No room".to_owned() };
    let retrying = |attempt| {
        let retry = Retry { failure: failure.clone(), attempt, after_seconds: 30 };
        vec![ScriptedEngine::run_report(&run, RunState::Retrying { retry }, 10)]
    };
    engine.report(retrying(1)).await;
    engine.report(retrying(2)).await;
    let job = admin.job(&run.job).await;
    let notice = "Retrying, attempt 2, after a wait of 30 s. write: No room (full)";
    assert_eq!((job.status, job.problem.unwrap().message.as_str()), (JobStatus::Active, notice));

    engine.running(&run, 20).await;
    assert_eq!(admin.job(&run.job).await.problem, None);
    engine.report(retrying(1)).await;
    engine.vanish();
    admin.await_problem(&run.job, "is offline").await;
}

async fn late_and_foreign_reports_are_ignored(world: World) {
    let admin = &world.admin;
    let (mut engine, first) = under_way(admin).await;
    engine.end(&first, Outcome::Stopped, 10).await;
    admin.start(&first.job).await;
    let second = engine.given(&first.job).await;
    let before = admin.job(&first.job).await;

    let ended = |run| ScriptedEngine::run_report(run, RunState::Ended { outcome: Outcome::Finished }, 999);
    engine.report(vec![ended(&first), RunReport { epoch: first.epoch, ..ended(&second) }]).await;
    engine.report(vec![RunReport { job: "\0".to_owned(), ..ended(&second) }]).await;
    ScriptedEngine::join(admin, profile("two", &[])).await.report(vec![ended(&second)]).await;
    assert_eq!(admin.job(&first.job).await, before);
    assert_eq!(history(admin, &first.job).await[1].records.input, 10);
}

async fn a_checkpoint_moves_only_forward_until_the_origin_is_reset(world: World) {
    let admin = &world.admin;
    let (mut engine, first) = under_way(admin).await;
    engine.end(&first, Outcome::Stopped, 4).await;
    admin.start(&first.job).await;
    let second = engine.given(&first.job).await;
    assert_eq!((second.epoch, &second.checkpoint), (first.epoch + 1, &Some(checkpoint(&first, 10))));
    engine.end(&second, Outcome::Stopped, 1).await;
    admin.start(&first.job).await;
    let third = engine.given(&first.job).await;
    assert_eq!(third.checkpoint, Some(checkpoint(&second, 1)), "a later epoch outranks a longer sequence");
    engine.end(&third, Outcome::Stopped, 1).await;

    admin.command(&first.job, "reset-origin").await.ok::<Job>();
    admin.start(&first.job).await;
    let reset = engine.given(&first.job).await;
    assert_eq!((reset.generation, &reset.checkpoint), (first.generation + 1, &None));
    let stale = Assignment { generation: first.generation, ..reset };
    engine.end(&stale, Outcome::Stopped, 50).await;
    admin.start(&first.job).await;
    assert_eq!(engine.given(&first.job).await.checkpoint, None);
}

async fn a_job_with_a_checkpoint_goes_back_to_its_engine(world: World) {
    let admin = &world.admin;
    let (mut home, run) = under_way(admin).await;
    let mut spare = ScriptedEngine::join(admin, profile("spare", &[])).await;
    let other = admin.new_job(&[]).await;
    assert_eq!(admin.start(&other).await.engines[0].name, "spare", "the least loaded");
    home.end(&run, Outcome::Stopped, 10).await;

    let route = format!("/engines/{}", home.welcome.engine);
    admin.start(&run.job).await;
    let again = home.given(&run.job).await;
    home.vanish();
    admin.await_problem(&run.job, "is offline").await;
    admin.delete(&route).await.done();
    admin.start(&run.job).await;
    let moved = spare.given(&run.job).await;
    assert_eq!((moved.epoch, &moved.checkpoint), (again.epoch + 1, &Some(checkpoint(&run, 10))));

    spare.end(&moved, Outcome::Stopped, 20).await;
    let _idle = ScriptedEngine::join(admin, profile("idle", &[])).await;
    spare.vanish();
    admin.await_problem(&other, "is offline").await;
    assert!(admin.start(&run.job).await.problem.unwrap().message.contains("“spare”, on which this job left off"));
    admin.command(&run.job, "stop").await.ok::<Job>();
    admin.command(&run.job, "reset-origin").await.ok::<Job>();
    assert_eq!(admin.start(&run.job).await.engines[0].name, "idle");
}

async fn concurrent_commands_and_reports_agree(world: World) {
    let admin = &world.admin;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let jobs = join_all([0; 4].map(|_| admin.new_job(&[]))).await;
    let all_at_once = async |verb| {
        let replies = join_all(jobs.iter().cycle().take(24).map(|job| admin.command(job, verb))).await;
        replies.into_iter().map(|reply| reply.ok::<Job>().status).collect::<Vec<_>>()
    };
    assert_eq!(all_at_once("start").await, [JobStatus::Activating; 24]);
    engine.await_wanted(|all| all.len() == 4).await;

    let runs = engine.assignments.clone();
    let reports = |state: RunState, records| {
        runs.iter().map(|run| ScriptedEngine::run_report(run, state.clone(), records)).collect()
    };
    let reporting = async {
        for records in 1..=10 {
            engine.report(reports(RunState::Running, records)).await;
        }
    };
    assert_eq!(tokio::join!(all_at_once("stop"), reporting).0, [JobStatus::Deactivating; 24]);
    engine.await_wanted(|all| all.iter().all(|run| run.wish == Wish::Stop)).await;
    engine.report(reports(RunState::Ended { outcome: Outcome::Stopped }, 11)).await;
    for job in &jobs {
        let runs = history(admin, job).await;
        assert_eq!((runs.len(), runs[0].records.input, &runs[0].outcome), (1, 11, &Some(Outcome::Stopped)));
    }
}
