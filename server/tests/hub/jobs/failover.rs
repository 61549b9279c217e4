//! Jobs that move when their engine is lost or their pipeline fails, and those that do not.

use millrace_protocol::link::{RunState, Wish};
use millrace_protocol::{Job, JobStatus, Outcome, ProblemKind};
use serde_json::json;

use super::{await_wish, broken, history, running_on, summary};
use crate::harness::{ScriptedEngine, World, checkpoint, counts, on_every_database, profile};

on_every_database!(
    a_lost_engines_job_carries_on_elsewhere_and_its_late_word_is_refused,
    an_engine_that_leaves_hands_over_its_last_checkpoint,
    a_failure_moves_a_job_until_its_failovers_are_used_up,
    a_job_that_is_stopped_before_it_fails_over_never_comes_back,
);

async fn a_lost_engines_job_carries_on_elsewhere_and_its_late_word_is_refused(world: World) {
    let admin = &world.admin;
    let mut one = ScriptedEngine::join(admin, profile("one", &[])).await;
    let first = running_on(admin, &mut one, json!({"failover": "never_twice"})).await;
    let staying = running_on(admin, &mut one, json!({})).await;
    let mut two = ScriptedEngine::join(admin, profile("two", &[])).await;
    let (id, token) = (one.id(), one.vanish());
    world.lose(&id).await;

    let second = two.given(&first.job).await;
    assert_eq!((&second.run, second.epoch), (&first.run, first.epoch + 1));
    assert_eq!((&second.checkpoint, &second.counts), (&Some(checkpoint(&first, 10)), &counts(10)));
    assert_eq!(admin.job(&staying.job).await.problem.unwrap().kind, ProblemKind::EngineAway);

    let mut one = ScriptedEngine::connect(admin, &token, profile("one", &[])).await.unwrap();
    assert_eq!(one.assignments.iter().map(|run| &run.job).collect::<Vec<_>>(), [&staying.job]);
    one.report(vec![ScriptedEngine::run_report(&first, RunState::Ended { outcome: Outcome::Finished }, 500)]).await;
    two.running(&second, 15).await;
    let job = admin.job(&first.job).await;
    assert_eq!((job.status, job.records.input, job.problem), (JobStatus::Active, 15, None));
    assert_eq!(admin.job(&staying.job).await.problem, None);
    assert_eq!((admin.engine(&id).await.active_jobs, admin.engine(&two.id()).await.active_jobs), (1, 1));
    let runs = history(admin, &first.job).await;
    let engines: Vec<_> = runs.iter().flat_map(|run| &run.engines).map(|engine| &engine.name).collect();
    assert_eq!((runs.len(), engines), (1, vec![&"one".to_owned(), &"two".to_owned()]));
}

async fn an_engine_that_leaves_hands_over_its_last_checkpoint(world: World) {
    let admin = &world.admin;
    let mut one = ScriptedEngine::join(admin, profile("one", &[])).await;
    let first = running_on(admin, &mut one, json!({"failover": "stay_up"})).await;
    one.leave(vec![ScriptedEngine::run_report(&first, RunState::Running, 30)]).await;
    admin.await_problem(&first.job, "Waiting for an engine").await;
    let second = ScriptedEngine::join(admin, profile("two", &[])).await.given(&first.job).await;
    assert_eq!(second.checkpoint, Some(checkpoint(&first, 30)));
}

async fn a_failure_moves_a_job_until_its_failovers_are_used_up(world: World) {
    let admin = &world.admin;
    let mut one = ScriptedEngine::join(admin, profile("one", &[])).await;
    let first = running_on(admin, &mut one, json!({"failover": "never_twice", "max_failovers": 1})).await;
    let mut two = ScriptedEngine::join(admin, profile("two", &[])).await;
    one.end(&first, broken(), 20).await;
    let second = two.given(&first.job).await;
    assert_eq!(second.checkpoint, Some(checkpoint(&first, 20)));
    two.end(&second, broken(), 25).await;

    let job = admin.job(&first.job).await;
    assert_eq!((job.status, job.problem.unwrap().kind), (JobStatus::Inactive, ProblemKind::FailoversExhausted));
    assert!(summary(admin, &first.job).await.events.iter().any(|event| event.action == "failovers_exhausted"));
    assert_eq!(admin.command(&first.job, "acknowledge").await.ok::<Job>().problem, None);
}

async fn a_job_that_is_stopped_before_it_fails_over_never_comes_back(world: World) {
    let mut one = ScriptedEngine::join(&world.admin, profile("one", &[])).await;
    let run = running_on(&world.admin, &mut one, json!({"failover": "never_twice"})).await;
    let _spare = ScriptedEngine::join(&world.admin, profile("two", &[])).await;
    world.admin.command(&run.job, "stop").await.ok::<Job>();
    await_wish(&mut one, &run.job, Wish::Stop).await;
    let (id, token) = (one.id(), one.vanish());
    world.lose(&id).await;

    let world = world.restart().await;
    assert_eq!(ScriptedEngine::connect(&world.admin, &token, profile("one", &[])).await.unwrap().assignments, []);
    let job = world.admin.job(&run.job).await;
    assert_eq!((job.status, job.engines, job.run_count), (JobStatus::InactiveError, Vec::new(), 1));
}
