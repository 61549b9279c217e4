//! How a sequence's run goes.

use millrace_protocol::StepState::{Failed, Finished, Pending, Running, Skipped, Stopped, Waiting};
use millrace_protocol::{Failure, JobStatus, Outcome};

use super::*;
use crate::harness::{ScriptedEngine, on_every_database, profile};

on_every_database!(steps_wait_for_one_another, each_step_begins_once_among_hubs_that_restart);

fn failure() -> Outcome {
    Outcome::Failed(Failure { stage: None, code: "DISK".into(), message: "The disk is full".into() })
}

async fn end(engine: &mut ScriptedEngine, job: &str, outcome: Outcome) {
    let assignment = engine.given(job).await;
    engine.end(&assignment, outcome, 7).await;
}

async fn steps_wait_for_one_another(world: World) {
    let admin = &world.admin;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let [left, right, tidy, last] = jobs(admin, ["Left", "Right", "Tidy", "Last"]).await;
    let id = sequence(admin, steps("Night", &[(&[&left, &right], false), (&[&tidy], true), (&[&last], false)])).await;
    let nightly = schedule(admin, "start_sequence", &id, "ignore").await;
    make_due(&world, &[&nightly]).await;
    assert_eq!(await_outcomes(admin, &nightly, &[TriggerOutcome::Done]).await, "Started run 1.");

    end(&mut engine, &left, Outcome::Finished).await;
    let running = engine.given(&right).await;
    engine.running(&running, 3).await;
    let run = await_run(admin, &id, SequenceStatus::Running, &[Finished, Running, Pending, Pending]).await;
    assert_eq!(run.steps[0].jobs.iter().map(|part| part.records.input).collect::<Vec<_>>(), [7, 3]);
    assert_eq!((tell(admin, &id, "start").await.number, admin.job(&tidy).await.run_count), (1, 0));
    admin.put(&format!("/sequences/{id}"), steps("Other", &[(&[&left], false)])).await.refused(409);
    admin.delete(&format!("/sequences/{id}")).await.refused(409);

    end(&mut engine, &right, Outcome::Finished).await;
    end(&mut engine, &tidy, failure()).await;
    end(&mut engine, &last, Outcome::Finished).await;
    let run = await_run(admin, &id, SequenceStatus::Finished, &[Finished, Finished, Failed, Finished]).await;
    assert!(run.steps[1].jobs[0].note.as_ref().unwrap().contains("The disk is full"));
    assert_eq!((run.schedule.as_deref(), run.started_by.as_str()), (Some("start_sequence"), "Administrator"));

    assert_eq!(states(&tell(admin, &id, "start").await), [Running, Running, Pending, Pending]);
    end(&mut engine, &left, failure()).await;
    end(&mut engine, &right, Outcome::Finished).await;
    let run = await_run(admin, &id, SequenceStatus::Failed, &[Failed, Finished, Skipped, Skipped]).await;
    assert_eq!(run.reason.unwrap(), "In step 1, “Left” did not finish.");
    let runs: Page<SequenceRun> = admin.get(&format!("/sequences/{id}/runs")).await.ok();
    assert_eq!(runs.items.iter().map(|run| run.number).collect::<Vec<_>>(), [2, 1]);
}

async fn each_step_begins_once_among_hubs_that_restart(world: World) {
    let [gate, followers @ ..] = jobs(&world.admin, ["Gate", "1", "2", "3", "4", "5", "6"]).await;
    let mut ids = Vec::new();
    for job in &followers {
        let id = sequence(&world.admin, steps("Night", &[(&[&gate], true), (&[job], false)])).await;
        tell(&world.admin, &id, "start").await;
        ids.push(id);
    }
    let (world, other) = race(world, async |world| drop(world.admin.command(&gate, "stop").await.ok::<Job>())).await;
    for id in &ids {
        await_run(&other.admin, id, SequenceStatus::Running, &[Stopped, Running]).await;
    }
    other.stop().await;
    let world = world.restart().await;
    // A second advance would have found its job active, and waited for it.
    for (id, job) in ids.iter().zip(&followers) {
        assert_eq!(states(&tell(&world.admin, id, "stop").await), [Stopped, Stopped]);
        assert_eq!(world.admin.job(job).await.run_count, 1);
    }
}

#[tokio::test]
async fn a_job_that_is_active_is_waited_for_and_one_that_restarts_is_followed() {
    let world = World::new().await;
    let admin = &world.admin;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let [job, next] = jobs(admin, ["Load", "Report"]).await;
    let id = sequence(admin, steps("Night", &[(&[&job], false), (&[&next], false)])).await;
    admin.start(&job).await;
    assert_eq!(states(&tell(admin, &id, "start").await), [Waiting, Pending]);
    // It stops only what it has started.
    assert_eq!(states(&tell(admin, &id, "stop").await), [Skipped, Skipped]);
    assert_eq!(admin.job(&job).await.status, JobStatus::Activating);

    tell(admin, &id, "start").await;
    end(&mut engine, &job, failure()).await;
    assert_eq!(await_run(admin, &id, SequenceStatus::Running, &[Running, Pending]).await.steps[0].jobs[0].run, Some(2));

    engine.given(&job).await;
    admin.put(&format!("/jobs/{job}"), json!({"name": "Load", "parameters": {"FOLDER": "/other"}})).await.ok::<Job>();
    end(&mut engine, &job, Outcome::Stopped).await;
    end(&mut engine, &job, Outcome::Finished).await;
    // Its own run decides, whatever the job has done since.
    admin.start(&job).await;
    assert_eq!(
        await_run(admin, &id, SequenceStatus::Running, &[Finished, Running]).await.steps[0].jobs[0].run,
        Some(3)
    );

    // A stop by hand ends the sequence, and nothing starts the job again.
    engine.given(&next).await;
    admin.command(&next, "stop").await.ok::<Job>();
    end(&mut engine, &next, Outcome::Stopped).await;
    await_run(admin, &id, SequenceStatus::Failed, &[Finished, Stopped]).await;
    assert_eq!(admin.job(&next).await.run_count, 1);
}

#[tokio::test]
async fn a_run_is_stopped_by_a_schedule_its_limit_or_a_job_in_error() {
    let world = World::new().await;
    let admin = &world.admin;
    admin.put("/organization/settings", json!({"runs_kept": 2})).await.ok::<Value>();
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let [job, next] = jobs(admin, ["Load", "Report"]).await;
    let mut body = steps("Night", &[(&[&job], false), (&[&next], false)]);
    body["limit_minutes"] = json!(90);
    let id = sequence(admin, body).await;

    tell(admin, &id, "start").await;
    engine.given(&job).await;
    let curfew = schedule(admin, "stop_sequence", &id, "ignore").await;
    make_due(&world, &[&curfew]).await;
    await_run(admin, &id, SequenceStatus::Stopping, &[Running, Skipped]).await;
    assert_eq!(admin.job(&job).await.status, JobStatus::Deactivating);
    end(&mut engine, &job, Outcome::Stopped).await;
    let run = await_run(admin, &id, SequenceStatus::Stopped, &[Stopped, Skipped]).await;
    assert_eq!(run.reason.unwrap(), "The schedule “stop_sequence” stopped it.");

    let run = tell(admin, &id, "start").await;
    let limit = run.finish_by.unwrap();
    assert_eq!(limit - run.started_at, 90 * 60_000);
    engine.given(&job).await;
    world.database.execute(&format!("UPDATE sequence_runs SET progress = replace(progress, '{limit}', '1')")).await;
    await_run(admin, &id, SequenceStatus::Stopping, &[Running, Skipped]).await;
    engine.leave(Vec::new()).await;
    admin.command(&job, "force-stop").await.ok::<Job>();
    let run = await_run(admin, &id, SequenceStatus::TimedOut, &[Failed, Skipped]).await;
    assert_eq!(run.reason.unwrap(), "Its time ran out in step 1.");

    assert_eq!(admin.job(&job).await.status, JobStatus::InactiveError);
    let run = tell(admin, &id, "start").await;
    assert_eq!((run.status, states(&run)), (SequenceStatus::Failed, vec![Failed, Skipped]));
    assert!(run.steps[0].jobs[0].note.as_ref().unwrap().contains("Acknowledge"));
    assert_eq!(admin.get(&format!("/sequences/{id}/runs")).await.ok::<Page<SequenceRun>>().total, 2);
}
