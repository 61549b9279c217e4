//! What schedules do when their time comes.

use millrace_protocol::TriggerOutcome::{Done, Failed, Missed, Skipped, Waiting};
use millrace_protocol::{JobStatus, MAX_MISSED_TRIGGERS, Outcome, Run, RunSummary, ScheduleStatus, TRIGGERS_KEPT};

use super::*;
use crate::harness::{ScriptedEngine, on_every_database, profile};

on_every_database!(
    each_action_is_done_skipped_or_refused,
    each_trigger_fires_once_among_hubs_that_restart,
    missed_triggers_go_by_the_policy,
);

async fn each_action_is_done_skipped_or_refused(world: World) {
    let admin = &world.admin;
    let [idle, busy, broken] = jobs(admin, ["Idle", "Busy", "Broken"]).await;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    admin.start(&broken).await;
    engine.given(&broken).await;
    engine.leave(Vec::new()).await;
    admin.command(&broken, "force-stop").await.ok::<Job>();
    assert_eq!(admin.job(&broken).await.status, JobStatus::InactiveError);
    admin.command(&busy, "start").await.ok::<Job>();
    admin.revise(&admin.job(&idle).await.pipeline.id, &copying("Copy, better")).await;

    // They fire in the order in which they were made.
    let expected = [
        ("stop_job", &idle, Skipped, "The job was not active."),
        ("upgrade_job", &idle, Done, "Upgraded from v1 to v2."),
        ("upgrade_job", &idle, Skipped, "The job was already on the current version, v2."),
        ("start_job", &broken, Failed, "Acknowledge that first."),
        ("start_job", &idle, Done, "Started run 1."),
        ("start_job", &busy, Skipped, "The job was already active."),
        ("stop_job", &busy, Done, "Asked run 1 to stop."),
    ];
    let mut ids = Vec::new();
    for (action, job, ..) in expected {
        ids.push(schedule(admin, action, job, "ignore").await);
    }
    make_due(&world, &ids.iter().collect::<Vec<_>>()).await;
    for (id, (_, _, outcome, message)) in ids.iter().zip(expected) {
        let said = await_outcomes(admin, id, &[outcome]).await;
        assert!(said.ends_with(message), "{said}");
    }

    let idle = admin.job(&idle).await;
    assert_eq!((idle.status.is_inactive(), idle.version.name.as_str()), (false, "2"));
    assert_eq!(admin.job(&busy).await.status, JobStatus::Inactive);
    let run = admin.get(&format!("/jobs/{}/runs", idle.id)).await.ok::<Vec<Run>>().remove(0).id;
    assert_eq!(
        admin.get(&format!("/jobs/{}/runs/{run}", idle.id)).await.ok::<RunSummary>().started_by,
        "Administrator"
    );
    let troubled: Page<ScheduleTrigger> = admin.get("/schedules/triggers?attention=true").await.ok();
    assert_eq!(troubled.items.iter().map(|one| &one.schedule.id).collect::<Vec<_>>(), [&ids[3]]);
    let after: Schedule = admin.get(&format!("/schedules/{}", ids[3])).await.ok();
    assert!(after.next.unwrap().at > after.last.unwrap().at, "a refusal still moves the schedule on");
}

async fn each_trigger_fires_once_among_hubs_that_restart(world: World) {
    let [job] = jobs(&world.admin, ["Nightly"]).await;
    let mut ids = Vec::new();
    for _ in 0..12 {
        ids.push(schedule(&world.admin, "start_job", &job, "run_once").await);
    }
    let all: Vec<_> = ids.iter().collect();
    let (world, other) = race(world, async |world| make_due(world, &all).await).await;
    await_outcomes(&other.admin, &ids[11], &[Skipped]).await;
    other.stop().await;

    // Once this one has fired, the restarted hub has been past all the others.
    let world = world.restart().await;
    let last = schedule(&world.admin, "upgrade_job", &job, "run_once").await;
    make_due(&world, &[&last]).await;
    await_outcomes(&world.admin, &last, &[Skipped]).await;
    let mut outcomes = Vec::new();
    for id in &ids {
        outcomes.extend(triggers(&world.admin, id).await.iter().map(|one| one.outcome));
    }
    assert_eq!(outcomes, [&[Done][..], &[Skipped; 11]].concat());
    assert_eq!(world.admin.job(&job).await.run_count, 1);
}

async fn missed_triggers_go_by_the_policy(world: World) {
    let admin = &world.admin;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let [ignored, once, all] = jobs(admin, ["Ignored", "Once", "All"]).await;
    let ignoring = schedule(admin, "start_job", &ignored, "ignore").await;
    let running_once = schedule(admin, "start_job", &once, "run_once").await;
    let running_all = schedule(admin, "start_job", &all, "run_all").await;
    fall_behind(&world, &[&ignoring, &running_once, &running_all], 4).await;

    assert_eq!(await_outcomes(admin, &ignoring, &[Missed; 4]).await, "It came while no hub was at work.");
    let late = await_outcomes(admin, &running_once, &[Missed, Missed, Missed, Done]).await;
    assert_eq!(late, "Started run 1. It is late because no hub was at work.");
    await_outcomes(admin, &running_all, &[Done, Waiting, Waiting, Waiting]).await;
    let days: Vec<_> = triggers(admin, &ignoring).await.windows(2).map(|two| two[1].due_at - two[0].due_at).collect();
    assert_eq!(days, [DAY; 3]);

    let first = engine.given(&all).await;
    engine.end(&first, Outcome::Finished, 1).await;
    await_outcomes(admin, &running_all, &[Done, Done, Waiting, Waiting]).await;
    // A stop by hand is not answered with a fresh run.
    let second = engine.given(&all).await;
    admin.command(&all, "stop").await.ok::<Job>();
    engine.end(&second, Outcome::Stopped, 1).await;
    let dropped = await_outcomes(admin, &running_all, &[Done, Done, Missed, Missed]).await;
    assert!(dropped.ends_with("the run before it was stopped."), "{dropped}");
    for (job, runs) in [(&ignored, 0), (&once, 1), (&all, 2)] {
        assert_eq!(admin.job(job).await.run_count, runs);
    }
}

#[tokio::test]
async fn a_pause_holds_triggers_back_and_only_so_many_are_kept() {
    let world = World::new().await;
    let admin = &world.admin;
    let [job] = jobs(admin, ["Nightly"]).await;
    let (paused, witness) =
        (schedule(admin, "start_job", &job, "run_all").await, schedule(admin, "upgrade_job", &job, "ignore").await);
    let set = async |verb| admin.post(&format!("/schedules/{paused}/{verb}"), Value::Null).await.ok::<Schedule>();
    let held = set("pause").await;
    assert_eq!((held.status, held.next), (ScheduleStatus::Paused, None));
    fall_behind(&world, &[&paused], 3000).await;
    make_due(&world, &[&witness]).await;
    await_outcomes(admin, &witness, &[Skipped]).await;
    assert_eq!(triggers(admin, &paused).await, []);

    assert!(set("resume").await.next.unwrap().at > Timestamp::now().as_millisecond());
    await_outcomes(admin, &paused, &[&[Missed, Done][..], &[Waiting; MAX_MISSED_TRIGGERS - 1]].concat()).await;
    let oldest = triggers(admin, &paused).await.remove(0).message;
    assert_eq!(oldest, "It came while the schedule was paused, as did more after it. Only the last 20 are listed.");
    set("pause").await;
    await_outcomes(admin, &paused, &[&[Missed, Done][..], &[Missed; MAX_MISSED_TRIGGERS - 1]].concat()).await;
    assert_eq!(admin.get("/schedules/triggers?attention=true").await.ok::<Page<ScheduleTrigger>>().total, 0);

    world
        .database
        .execute(&format!("UPDATE schedules SET trigger_count = {TRIGGERS_KEPT} WHERE id = '{witness}'"))
        .await;
    admin.revise(&admin.job(&job).await.pipeline.id, &copying("Copy, better")).await;
    make_due(&world, &[&witness]).await;
    await_outcomes(admin, &witness, &[Done]).await;
}

#[tokio::test]
async fn after_an_outage_the_later_of_a_start_and_a_stop_has_the_last_word() {
    let world = World::new().await;
    let admin = &world.admin;
    let [job] = jobs(admin, ["Office hours"]).await;
    let (start, stop) =
        (schedule(admin, "start_job", &job, "run_once").await, schedule(admin, "stop_job", &job, "run_once").await);
    // The start was first missed days ago, and last missed an hour after the stop, which has now ended.
    let until = TimeZone::UTC.to_datetime(Timestamp::now() - jiff::SignedDuration::from_hours(24));
    world
        .database
        .execute(&format!(
            r#"UPDATE schedules SET
                 next_at = next_at - CASE id WHEN '{start}' THEN {} ELSE {} END,
                 timing = CASE id WHEN '{stop}' THEN replace(timing, '"until":null', '"until":"{until}"') ELSE timing END"#,
            3 * DAY,
            DAY + 3_600_000
        ))
        .await;
    await_outcomes(admin, &stop, &[Skipped]).await;
    await_outcomes(admin, &start, &[Missed, Missed, Done]).await;
    assert!(!admin.job(&job).await.status.is_inactive());
    assert_eq!(admin.get(&format!("/schedules/{stop}")).await.ok::<Schedule>().status, ScheduleStatus::Ended);
}
