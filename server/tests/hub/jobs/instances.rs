//! Jobs with several instances, and their offsets.

use millrace_protocol::link::Wish;
use millrace_protocol::{InstanceOffset, InstanceState, Job, JobStatus, Outcome};
use serde_json::{Value, json};

use super::{await_wish, broken, configure, history, job_with, metrics};
use crate::harness::{Client, ScriptedEngine, World, checkpoint, on_every_database, profile};

on_every_database!(
    each_instance_has_its_own_engine_counts_and_offset,
    synchronizing_restarts_the_failed_and_moves_the_misplaced,
    an_uploaded_offset_outranks_what_an_engine_has,
);

async fn offsets(user: &Client, job: &str) -> Vec<(u32, Value)> {
    let offsets: Vec<InstanceOffset> = user.get(&format!("/jobs/{job}/offsets")).await.ok();
    offsets.into_iter().map(|each| (each.instance, each.offset)).collect()
}

fn states(job: &Job) -> Vec<InstanceState> {
    job.instances.iter().map(|instance| instance.state).collect()
}

async fn each_instance_has_its_own_engine_counts_and_offset(world: World) {
    let admin = &world.admin;
    let mut one = ScriptedEngine::join(admin, profile("one", &[])).await;
    let job = job_with(admin, json!({"instance_count": 2})).await;
    assert_eq!(states(&admin.start(&job).await), [InstanceState::Starting, InstanceState::Queued]);
    let mut two = ScriptedEngine::join(admin, profile("two", &[])).await;
    let (first, second) = (one.given(&job).await, two.given(&job).await);
    assert_eq!((first.instance, second.instance, &first.run), (1, 2, &second.run));
    one.end(&first, Outcome::Finished, 10).await;
    two.running(&second, 32).await;

    let running = admin.job(&job).await;
    assert_eq!(states(&running), [InstanceState::Finished, InstanceState::Running]);
    assert_eq!((running.status, running.records.input), (JobStatus::Active, 42));
    let counted = metrics(admin, &job).await;
    assert_eq!((counted.counts.stages["read"].outputs[0], counted.instances[1].counts.records.input), (42, 32));
    assert_eq!(offsets(admin, &job).await, [(1, json!("file\u{0}10")), (2, json!("file\u{0}32"))]);

    admin.revise(&first.pipeline, &crate::harness::copying("Second")).await;
    admin.command(&job, "upgrade").await.ok::<Job>();
    two.end(&second, Outcome::Stopped, 40).await;
    let third = two.given(&job).await;
    assert_eq!((third.instance, &third.checkpoint), (2, &Some(checkpoint(&second, 40))));
    assert_eq!(states(&admin.job(&job).await)[0], InstanceState::Finished, "finished work is not done again");
    two.end(&third, Outcome::Finished, 1).await;
    assert_eq!(history(admin, &job).await[0].outcome, Some(Outcome::Finished));
}

async fn synchronizing_restarts_the_failed_and_moves_the_misplaced(world: World) {
    let admin = &world.admin;
    let mut one = ScriptedEngine::join(admin, profile("one", &["east"])).await;
    let mut two = ScriptedEngine::join(admin, profile("two", &[])).await;
    configure(admin, &two, json!({"labels": ["east"]})).await;
    let job = job_with(admin, json!({"instance_count": 2, "labels": ["east"]})).await;
    admin.command(&job, "synchronize").await.refused(409);
    admin.start(&job).await;
    let (failed, misplaced) = (one.given(&job).await, two.given(&job).await);
    one.end(&failed, broken(), 10).await;
    assert!(
        admin.job(&job).await.problem.unwrap().message.starts_with(&format!("Instance {}: It broke", failed.instance))
    );
    configure(admin, &two, json!({})).await;
    let mut three = ScriptedEngine::join(admin, profile("three", &["east"])).await;

    assert_eq!(admin.command(&job, "synchronize").await.ok::<Job>().problem, None);
    assert_eq!(one.given(&job).await.checkpoint, Some(checkpoint(&failed, 10)));
    await_wish(&mut two, &job, Wish::Stop).await;
    two.end(&misplaced, Outcome::Stopped, 7).await;
    assert_eq!(three.given(&job).await.checkpoint, Some(checkpoint(&misplaced, 7)));
    assert_eq!(history(admin, &job).await.len(), 1);
}

async fn an_uploaded_offset_outranks_what_an_engine_has(world: World) {
    let (admin, (mut engine, first)) = (&world.admin, super::under_way(&world.admin).await);
    let upload = async |instance: u32, offset: Value| {
        admin.put(&format!("/jobs/{}/offsets/{instance}", first.job), json!({"offset": offset})).await
    };
    upload(1, json!({"at": 5})).await.refused(409);
    engine.end(&first, Outcome::Stopped, 10).await;
    assert_eq!(upload(2, json!({"at": 5})).await.bad_field(), "instance");
    assert_eq!(upload(1, json!("nonsense")).await.bad_field(), "offset");
    assert_eq!(offsets(admin, &first.job).await, [(1, json!("file\u{0}10"))]);

    upload(1, json!({"at": 5})).await.ok::<Vec<InstanceOffset>>();
    assert_eq!(offsets(admin, &first.job).await, [(1, json!({"at": 5}))]);
    admin.start(&first.job).await;
    let given = engine.given(&first.job).await.checkpoint.unwrap();
    assert!(given.position > checkpoint(&first, 999).position && given.body == json!({"offset": {"at": 5}}));
}
