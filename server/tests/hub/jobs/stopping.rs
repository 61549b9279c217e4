//! Stops that take too long.

use millrace_protocol::link::Wish;
use millrace_protocol::{Job, JobStatus, Outcome, ProblemKind};
use serde_json::json;

use super::{await_wish, running_on, under_way};
use crate::harness::{ScriptedEngine, World, on_every_database, profile};

on_every_database!(a_stop_is_forced_at_its_deadline, a_stop_that_no_engine_confirms_must_be_acknowledged);

async fn a_stop_is_forced_at_its_deadline(world: World) {
    let admin = &world.admin;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let run = running_on(admin, &mut engine, json!({"stop_seconds": 1})).await;
    admin.command(&run.job, "stop").await.ok::<Job>();
    await_wish(&mut engine, &run.job, Wish::Kill).await;
    engine.end(&run, Outcome::Stopped, 10).await;
    let job = admin.job(&run.job).await;
    assert_eq!((job.status, job.problem), (JobStatus::Inactive, None));
}

async fn a_stop_that_no_engine_confirms_must_be_acknowledged(world: World) {
    let (admin, (engine, run)) = (&world.admin, under_way(&world.admin).await);
    admin.command(&run.job, "acknowledge").await.refused(409);
    let (id, _) = (engine.id(), engine.vanish());
    world.lose(&id).await;
    assert_eq!(admin.command(&run.job, "stop").await.ok::<Job>().status, JobStatus::Deactivating);
    let job: Job = admin.command(&run.job, "force-stop").await.ok();
    assert_eq!((job.status, job.problem.unwrap().kind), (JobStatus::InactiveError, ProblemKind::StopUnconfirmed));

    for verb in ["start", "reset-origin", "upgrade"] {
        assert!(admin.command(&run.job, verb).await.refused(409).message.contains("Acknowledge"), "{verb}");
    }
    admin.delete(&format!("/jobs/{}", run.job)).await.refused(409);
    let job: Job = admin.command(&run.job, "acknowledge").await.ok();
    assert_eq!((job.status, job.problem), (JobStatus::Inactive, None));
    admin.start(&run.job).await;
}
