//! When an engine is away, when it is lost, and when the hub holds back from saying so.

use millrace_protocol::link::{FromEngine, FromHub, HUB_LEASE_MILLIS, PROTOCOL, Report, RunState};
use millrace_protocol::{Outcome, Presence};

use crate::harness::{ScriptedEngine, World, eventually, on_every_database, profile};

const HOUR_MILLIS: i64 = 3_600_000;

on_every_database!(
    a_silent_engine_is_away_and_then_lost_with_its_link,
    a_last_report_hands_the_jobs_over_at_once,
    the_hub_waits_a_full_lease_after_its_start_or_a_pause,
);

async fn a_silent_engine_is_away_and_then_lost_with_its_link(world: World) {
    let (admin, mut first) = (&world.admin, ScriptedEngine::join(&world.admin, profile("one", &[])).await);
    let (id, job) = (first.id(), admin.failover_job().await);
    admin.start(&job).await;
    let run = first.given(&job).await;
    first.running(&run, 7).await;
    let mut second = ScriptedEngine::join(admin, profile("two", &[])).await;

    first.fall_silent().await;
    world.age_engine(&id, 5_000).await;
    admin.await_presence(&id, Presence::Away).await;
    first.running(&run, 8).await;
    assert!(admin.engine(&id).await.is_online());
    assert_eq!(admin.job(&job).await.problem, None);

    world.age_hubs(HOUR_MILLIS).await;
    world.age_engine(&id, HUB_LEASE_MILLIS - 1_500).await;
    let successor = second.given(&job).await;
    assert_eq!(successor.checkpoint.unwrap().position.sequence, 8);
    let (lost, declared_at) =
        (admin.engine(&id).await, world.database.number("SELECT at FROM events WHERE action = 'lost'").await);
    assert_eq!(lost.presence, Presence::Lost);
    assert!(declared_at >= lost.last_seen_at + HUB_LEASE_MILLIS, "it was declared lost while its lease held");

    let (token, runs) = (first.token.clone(), vec![ScriptedEngine::run_report(&run, RunState::Running, 99)]);
    first.post(Report { runs, ..Report::default() });
    let said = first.await_close().await;
    assert!(said.iter().all(|message| matches!(message, FromHub::Wanted { .. })), "{said:?}");
    let first = ScriptedEngine::connect(admin, &token, profile("one", &[])).await.unwrap();
    assert_eq!((first.assignments, admin.job(&job).await.records.input), (Vec::new(), 8));
}

async fn a_last_report_hands_the_jobs_over_at_once(world: World) {
    let (admin, mut first) = (&world.admin, ScriptedEngine::join(&world.admin, profile("one", &[])).await);
    let (id, job) = (first.id(), admin.failover_job().await);
    admin.start(&job).await;
    let run = first.given(&job).await;
    let mut second = ScriptedEngine::join(admin, profile("two", &[])).await;

    first.leave(vec![ScriptedEngine::run_report(&run, RunState::Running, 42)]).await;
    assert_eq!(admin.engine(&id).await.presence, Presence::Lost);
    let successor = second.given(&job).await;
    assert_eq!(successor.checkpoint.as_ref().unwrap().position.sequence, 42);
    second.end(&successor, Outcome::Finished, 50).await;
    assert_eq!(admin.engine(&id).await.presence, Presence::Lost, "the end of its link does not make it merely away");
}

async fn the_hub_waits_a_full_lease_after_its_start_or_a_pause(world: World) {
    let engine = ScriptedEngine::join(&world.admin, profile("one", &[])).await;
    let id = engine.id();
    world.age_hubs(HOUR_MILLIS).await;
    let world = world.restart().await;
    world.age_engine(&id, HOUR_MILLIS).await;
    assert_is_spared(&world, &id).await;

    world.age_engine(&id, -2 * HOUR_MILLIS).await;
    let pause = "UPDATE hubs SET watching_since = 0, last_seen_at = last_seen_at - 60000";
    eventually("the hub to notice a pause", async || {
        let seen = world.database.number("SELECT last_seen_at FROM hubs").await;
        world.database.execute(pause).await;
        await_check_in_after(&world, seen).await;
        world.database.number("SELECT watching_since FROM hubs").await > 0
    })
    .await;
    world.age_engine(&id, 2 * HOUR_MILLIS).await;
    assert_is_spared(&world, &id).await;
    world.lose(&id).await;
}

/// A whole round of the hub's watch leaves the engine away, unless this machine is so slow that a lease has passed.
async fn assert_is_spared(world: &World, id: &str) {
    let began = std::time::Instant::now();
    for _ in 0..2 {
        await_check_in_after(world, world.database.number("SELECT last_seen_at FROM hubs").await).await;
    }
    let presence = world.admin.engine(id).await.presence;
    assert!(presence != Presence::Lost || began.elapsed().as_secs() > 6, "it was not given a lease to come back");
}

async fn await_check_in_after(world: &World, time: i64) {
    eventually("a check-in", async || world.database.number("SELECT last_seen_at FROM hubs").await > time).await;
}

/// An engine that has been kept waiting tries again, and its first attempt can arrive after its second.
#[tokio::test]
async fn a_hello_that_was_held_up_does_not_get_its_engine_refused() {
    let world = World::new().await;
    let mut engine = ScriptedEngine::join(&world.admin, profile("one", &[])).await;
    let mut stale = world.admin.with_token(&engine.token).open("/link").await.unwrap();
    stale.send(&FromEngine::Hello { protocol: PROTOCOL, instance: "one".into(), profile: profile("one", &[]) }).await;
    assert!(matches!(stale.receive().await, Some(FromHub::Welcome(_))));
    engine.post(Report::default());
    drop(stale);
    assert_eq!(engine.await_close().await, [], "it is neither renewed nor refused, so it connects again");
}
