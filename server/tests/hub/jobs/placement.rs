//! The queue, engines' limits, and moving jobs on purpose.

use futures_util::future::join_all;
use millrace_protocol::link::Wish;
use millrace_protocol::{InstanceState, Job, JobStatus, Named, Outcome, Page, ProblemKind, QueueEntry};
use serde_json::{Value, json};

use super::{await_wish, configure, job_with, running_on};
use crate::harness::{Client, ScriptedEngine, World, checkpoint, copying, on_every_database, profile};

on_every_database!(
    simultaneous_starts_on_two_hubs_overfill_no_engine,
    the_queue_goes_by_priority_and_then_arrival,
    balancing_moves_a_job_only_if_that_evens_the_load,
    moves_that_are_under_way_count_towards_the_balance,
    a_long_queue_is_served_to_its_end,
    draining_moves_what_can_move,
    an_engine_of_another_version_is_warned_of,
);

async fn queue(user: &Client) -> Vec<QueueEntry> {
    user.get("/jobs/queue").await.ok::<Page<QueueEntry>>().items
}

async fn simultaneous_starts_on_two_hubs_overfill_no_engine(world: World) {
    let (admin, other) = (&world.admin, world.beside("other").await);
    let mut engines = Vec::new();
    for name in ["one", "two"] {
        engines.push(ScriptedEngine::join(admin, profile(name, &[])).await);
        configure(admin, engines.last().unwrap(), json!({"max_jobs": 3})).await;
    }
    let jobs = join_all([0; 10].map(|_| job_with(admin, json!({})))).await;
    join_all(jobs.iter().zip([admin, &other.admin].into_iter().cycle()).map(|(job, hub)| hub.start(job))).await;
    for engine in &mut engines {
        assert_eq!(admin.engine(&engine.id()).await.active_jobs, 3);
        engine.await_wanted(|all| all.len() == 3).await;
    }
    let waiting = queue(admin).await;
    assert_eq!(waiting.iter().map(|entry| entry.position).collect::<Vec<_>>(), [1, 2, 3, 4]);
    assert!(waiting.is_sorted_by_key(|entry| entry.since));
    assert!(waiting.iter().all(|entry| entry.reason.contains("limit of jobs")));
    let job = admin.job(&waiting[0].job.id).await;
    assert_eq!((job.status, job.problem.unwrap().kind), (JobStatus::Active, ProblemKind::Waiting));
    other.stop().await;
}

async fn the_queue_goes_by_priority_and_then_arrival(world: World) {
    let admin = &world.admin;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    configure(admin, &engine, json!({"max_jobs": 1})).await;
    let mut run = running_on(admin, &mut engine, json!({})).await;
    let requests = [("unfit", 9, &["gpu"][..]), ("early", 0, &[]), ("late", 0, &[]), ("urgent", 5, &[])];
    for (name, priority, labels) in requests {
        admin.start(&job_with(admin, json!({"name": name, "priority": priority, "labels": labels})).await).await;
    }
    let waiting = queue(admin).await;
    assert_eq!(waiting.iter().map(|entry| &entry.job.name).collect::<Vec<_>>(), ["unfit", "urgent", "early", "late"]);
    for next in &waiting[1..] {
        engine.end(&run, Outcome::Finished, 10).await;
        run = engine.given(&next.job.id).await;
        assert_eq!(engine.assignments.len(), 1);
    }
}

async fn balancing_moves_a_job_only_if_that_evens_the_load(world: World) {
    let admin = &world.admin;
    let mut busy = ScriptedEngine::join(admin, profile("busy", &[])).await;
    let fixed = running_on(admin, &mut busy, json!({})).await;
    let mut runs = Vec::new();
    for _ in 0..4 {
        runs.push(running_on(admin, &mut busy, json!({"failover": "never_twice"})).await);
    }
    let mut idle = ScriptedEngine::join(admin, profile("idle", &[])).await;
    assert!(admin.command(&fixed.job, "balance").await.refused(409).message.contains("failover"));

    assert_eq!(admin.command(&runs[0].job, "balance").await.ok::<Job>().instances[0].state, InstanceState::Moving);
    await_wish(&mut busy, &runs[0].job, Wish::Stop).await;
    busy.end(&runs[0], Outcome::Stopped, 20).await;
    assert_eq!(idle.given(&runs[0].job).await.checkpoint, Some(checkpoint(&runs[0], 20)));

    let leaving: Vec<Named> = admin.post(&format!("/engines/{}/balance", busy.id()), Value::Null).await.ok();
    let [leaving] = leaving.as_slice() else { panic!("4 and 1 are even enough as 3 and 2: {leaving:?}") };
    busy.end(runs.iter().find(|run| run.job == leaving.id).unwrap(), Outcome::Stopped, 20).await;
    idle.given(&leaving.id).await;
    let staying = runs[1..].iter().find(|run| run.job != leaving.id).unwrap();
    assert_eq!(admin.command(&staying.job, "balance").await.ok::<Job>().instances[0].state, InstanceState::Running);
}

async fn moves_that_are_under_way_count_towards_the_balance(world: World) {
    let admin = &world.admin;
    let mut busy = ScriptedEngine::join(admin, profile("busy", &[])).await;
    let mut runs = Vec::new();
    for _ in 0..4 {
        runs.push(running_on(admin, &mut busy, json!({"failover": "never_twice"})).await);
    }
    let _idle = ScriptedEngine::join(admin, profile("idle", &[])).await;
    let mut states = Vec::new();
    for run in &runs {
        states.push(admin.command(&run.job, "balance").await.ok::<Job>().instances[0].state);
    }
    assert_eq!(states, [InstanceState::Moving, InstanceState::Moving, InstanceState::Running, InstanceState::Running]);
}

async fn a_long_queue_is_served_to_its_end(world: World) {
    const MORE_THAN_ONE_TURN_PLACES: usize = 55;
    let admin = &world.admin;
    let pipeline = admin.published(&copying("Copy")).await;
    for number in 0..MORE_THAN_ONE_TURN_PLACES {
        let job: Job = admin.post("/jobs", json!({"name": number.to_string(), "pipeline": pipeline})).await.ok();
        admin.start(&job.id).await;
    }
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    engine.await_wanted(|all| all.len() == MORE_THAN_ONE_TURN_PLACES).await;
}

async fn draining_moves_what_can_move(world: World) {
    let admin = &world.admin;
    let mut old = ScriptedEngine::join(admin, profile("old", &[])).await;
    let fixed = running_on(admin, &mut old, json!({})).await;
    let movable = running_on(admin, &mut old, json!({"failover": "never_twice"})).await;
    configure(admin, &old, json!({"draining": true})).await;
    admin.await_problem(&movable.job, "until another engine can take it").await;
    assert!(admin.start(&job_with(admin, json!({})).await).await.problem.unwrap().message.contains("being drained"));

    let mut new = ScriptedEngine::join(admin, profile("new", &[])).await;
    await_wish(&mut old, &movable.job, Wish::Stop).await;
    old.end(&movable, Outcome::Stopped, 20).await;
    new.given(&movable.job).await;
    assert_eq!(admin.job(&fixed.job).await.problem.unwrap().kind, ProblemKind::Draining);
    configure(admin, &old, json!({})).await;
    assert_eq!((admin.job(&fixed.job).await.problem, old.assignments[0].wish), (None, Wish::Run));
}

async fn an_engine_of_another_version_is_warned_of(world: World) {
    let admin = &world.admin;
    let author = ScriptedEngine::join(admin, profile("author", &["design"])).await;
    let mut newer = profile("newer", &["work"]);
    newer.version = "2.0".to_owned();
    let _newer = ScriptedEngine::join(admin, newer).await;
    for (label, expected) in [("design", 0), ("work", 1)] {
        let job = admin.job(&job_with(admin, json!({"labels": [label]})).await).await;
        admin
            .put(&format!("/pipelines/{}/authoring-engine", job.pipeline.id), json!({"engine": author.id()}))
            .await
            .done();
        let warnings = admin.start(&job.id).await.warnings;
        assert_eq!(warnings.len(), expected);
        assert!(warnings.iter().all(|warning| warning.contains("“newer” is of version 2.0")));
    }
}
