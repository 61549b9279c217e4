//! What it takes to have something run, also where a schedule or the queue does the starting.

use millrace_protocol::{BulkResult, Effect, Job, Page, Schedule, ScheduleTrigger, TriggerOutcome};
use serde_json::{Value, json};

use super::listed;
use super::people::claims;
use crate::harness::{ScriptedEngine, World, copying, eventually, on_every_database, profile};

on_every_database!(
    starting_takes_the_job_its_pipeline_and_an_engine,
    a_waiting_job_goes_only_to_an_engine_that_its_user_may_use,
    an_edit_cannot_restart_a_job_with_anothers_rights,
    a_schedule_has_its_users_rights_at_each_firing,
    a_pipeline_editor_needs_no_other_role_for_a_test_run,
);

async fn starting_takes_the_job_its_pipeline_and_an_engine(world: World) {
    let (admin, ann) = (&world.admin, world.person("Ann", &["job_operator"]).await);
    let _forbidden = ScriptedEngine::join(admin, profile("one", &[])).await;
    let mut engine = ScriptedEngine::join(admin, profile("two", &[])).await;
    let job = admin.job(&admin.new_job(&[]).await).await;
    for (thing, words, missing) in [
        (&job.id, "write", "execute permission on the job"),
        (&job.id, "execute", "read permission on the job's pipeline"),
        (&job.pipeline.id, "read", "execute permission on an engine"),
        (&engine.id(), "read", "execute permission on an engine"),
    ] {
        admin.share(thing, &[(&ann.id, words)]).await;
        assert!(ann.command(&job.id, "start").await.refused(403).message.contains(missing), "{missing}");
        let bulk: Vec<BulkResult> =
            ann.post("/jobs/bulk", json!({"action": "start", "jobs": {"filter": {}}})).await.ok();
        assert!(bulk[0].effect == Effect::Refused && bulk[0].message.contains(missing), "{missing}");
    }
    admin.share(&engine.id(), &[(&ann.id, "execute")]).await;
    ann.start(&job.id).await;
    assert_eq!(engine.given(&job.id).await.user, "Ann");

    let route = format!("/engines/{}/tickets", engine.id());
    let monitor = async || ann.post(&route, json!({"allow": "monitor", "job": job.id})).await;
    assert!(claims(&monitor().await.ok()).may_execute);
    admin.share(&job.id, &[(&ann.id, "read")]).await;
    assert!(!claims(&monitor().await.ok()).may_execute);
    ann.post(&route, json!({"allow": "replay", "job": job.id, "version": job.version.id})).await.refused(403);
    admin.share(&job.id, &[]).await;
    monitor().await.refused(404);
}

async fn a_waiting_job_goes_only_to_an_engine_that_its_user_may_use(world: World) {
    let (admin, ann) = (&world.admin, world.person("Ann", &["pipeline_editor", "job_operator"]).await);
    let (first, second) = (ann.new_job(&[]).await, ann.new_job(&[]).await);
    ann.start(&first).await;
    ann.start(&second).await;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    ann.await_problem(&first, "Whoever started it may use none").await;
    admin.command(&first, "synchronize").await.ok::<Job>();
    engine.given(&first).await;
    assert_eq!(admin.job(&second).await.engines, []);
    admin.share(&engine.id(), &[(&ann.id, "execute")]).await;
    engine.given(&second).await;
}

async fn an_edit_cannot_restart_a_job_with_anothers_rights(world: World) {
    let (admin, ann) = (&world.admin, world.person("Ann", &["job_operator"]).await);
    let job = admin.start(&admin.new_job(&[]).await).await.id;
    admin.share(&job, &[(&ann.id, "write")]).await;
    let edit = async |labels| ann.put(&format!("/jobs/{job}"), json!({"name": "Renamed", "labels": labels})).await;
    assert_eq!(edit(json!([])).await.ok::<Job>().name, "Renamed");
    assert!(edit(json!(["production"])).await.refused(403).message.contains("execute permission"));
}

async fn a_schedule_has_its_users_rights_at_each_firing(world: World) {
    let (admin, ann) = (&world.admin, world.person("Ann", &["scheduler_operator", "job_operator"]).await);
    let job = admin.new_job(&[]).await;
    let timing = json!({"cron": "0 0 29 2 *", "dialect": "standard", "time_zone": "UTC"});
    let definition = json!({"name": "Leap", "action": "start_job", "target": job, "timing": timing});
    let schedule: Schedule = admin.post("/schedules", definition.clone()).await.ok();
    admin.share(&schedule.id, &[(&ann.id, "write")]).await;
    let route = format!("/schedules/{}", schedule.id);
    ann.put(&route, definition.clone()).await.refused(404);
    admin.share(&job, &[(&ann.id, "execute")]).await;
    assert_eq!(ann.put(&route, definition).await.ok::<Schedule>().runs_as, "Ann");

    admin.post(&format!("/users/{}/deactivate", ann.id), Value::Null).await.ok::<Value>();
    world
        .database
        .execute(&format!("UPDATE schedules SET next_at = {}", jiff::Timestamp::now().as_millisecond()))
        .await;
    let triggers = async || admin.get("/schedules/triggers").await.ok::<Page<ScheduleTrigger>>().items;
    eventually("the schedule to fire", async || !triggers().await.is_empty()).await;
    let trigger = triggers().await.remove(0);
    assert!(trigger.outcome == TriggerOutcome::Failed && trigger.message.contains("Ann, who is deactivated"));
    assert_eq!(admin.job(&job).await.run_count, 0);
}

async fn a_pipeline_editor_needs_no_other_role_for_a_test_run(world: World) {
    let (ann, bob) = (world.person("Ann", &["pipeline_editor"]).await, world.person("Bob", &["pipeline_user"]).await);
    let (engine, id) =
        (ScriptedEngine::join(&world.admin, profile("one", &[])).await, ann.import(&copying("Copy")).await);
    let test = async || ann.post(&format!("/pipelines/{id}/draft-run"), json!({"engine": engine.id()})).await;
    world.admin.share(&engine.id(), &[(&ann.id, "read")]).await;
    test().await.refused(403);
    world.admin.share(&engine.id(), &[(&ann.id, "execute")]).await;
    let run: Job = test().await.ok();

    assert_eq!(listed(&bob, "/draft-runs").await, [""; 0]);
    ann.share(&id, &[(&bob.id, "execute")]).await;
    assert_eq!(listed(&bob, "/draft-runs").await, ["Draft Run for Copy"]);
    assert!(bob.command(&run.id, "stop").await.refused(403).message.contains("Pipeline Editor"));
    ann.command(&run.id, "stop").await.ok::<Job>();
}
