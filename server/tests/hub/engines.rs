//! Registration, settings and tickets.

mod leases;
mod links;

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64;
use millrace_protocol::link::{FromHub, Wish};
use millrace_protocol::ticket::{Claims, Grant, LIFETIME_MILLIS, Ticket};
use millrace_protocol::{Engine, EngineProfile, EngineSettings, JobStatus, Named, Outcome, Presence, ProblemKind, Run};
use ring::signature::{ED25519, UnparsedPublicKey};
use serde_json::json;

use crate::harness::{ScriptedEngine, World, eventually, on_every_database, profile};

on_every_database!(
    an_engine_is_online_while_its_link_is_open,
    settings_are_checked_kept_and_obeyed,
    a_token_stays_with_its_first_instance,
    a_second_link_replaces_the_first,
    a_new_token_continues_the_same_engine,
    removing_an_engine_ends_its_link_and_its_runs,
    a_ticket_is_signed_with_the_key_that_engines_are_given,
);

async fn only_engine(world: &World) -> Engine {
    let [engine] = world.admin.get("/engines").await.ok();
    engine
}

async fn an_engine_is_online_while_its_link_is_open(world: World) {
    let link = ScriptedEngine::join(&world.admin, profile("one", &["east"])).await;
    assert_eq!(link.welcome.origins, ["http://hub.test"]);
    let engine = only_engine(&world).await;
    assert_eq!(
        (&engine.id, engine.presence, engine.profile),
        (&link.id(), Presence::Online, profile("one", &["east"]))
    );

    let token = link.vanish();
    world.admin.await_presence(&engine.id, Presence::Away).await;
    let moved = EngineProfile { public_url: "HTTP://One.test:9001/".to_owned(), ..profile("one", &[]) };
    let link = ScriptedEngine::connect(&world.admin, &token, moved).await.unwrap();
    assert_eq!((link.id(), only_engine(&world).await.is_online()), (engine.id, true));
    assert_eq!(world.hub.engine_origins().await, ["http://one.test:9001"]);
}

async fn settings_are_checked_kept_and_obeyed(world: World) {
    let admin = &world.admin;
    let mut link = ScriptedEngine::join(admin, profile("one", &["east"])).await;
    let (job, route) = (admin.new_job(&["east", "fast"]).await, format!("/engines/{}/settings", link.id()));
    for (field, value) in [
        ("max_jobs", json!(0)),
        ("max_jobs", json!(-1)),
        ("max_cpu_percent", json!(101)),
        ("max_memory_percent", json!(0)),
        ("labels", json!([" "])),
        ("max_job", json!(3)),
    ] {
        assert_eq!(admin.put(&route, json!({field: value})).await.bad_field(), field);
    }
    admin.put("/engines/none/settings", json!({})).await.refused(404);
    admin.post("/engines/none/balance", json!({})).await.refused(404);

    admin.start(&job).await;
    let engine: Engine = admin.put(&route, json!({"labels": [" fast", "fast"], "max_jobs": 3})).await.ok();
    let settings = EngineSettings { labels: vec!["fast".to_owned()], max_jobs: Some(3), ..Default::default() };
    assert_eq!((&engine.settings, engine.active_jobs), (&settings, 1), "the new label serves the queue at once");
    link.given(&job).await;
    let link = ScriptedEngine::connect(admin, &link.vanish(), profile("one", &[])).await.unwrap();
    assert_eq!(admin.engine(&link.id()).await.settings, settings);
}

#[tokio::test]
async fn balancing_an_engine_moves_failover_jobs_to_an_idle_one() {
    let world = World::new().await;
    let admin = &world.admin;
    let mut busy = ScriptedEngine::join(admin, profile("busy", &[])).await;
    for _ in 0..2 {
        let job = admin.failover_job().await;
        admin.start(&job).await;
        let run = busy.given(&job).await;
        busy.running(&run, 1).await;
    }
    let mut idle = ScriptedEngine::join(admin, profile("idle", &[])).await;
    let [leaving]: [Named; 1] = admin.post(&format!("/engines/{}/balance", busy.id()), json!({})).await.ok();
    let run = busy.given(&leaving.id).await;
    busy.await_wanted(|all| all.iter().any(|held| held.job == leaving.id && held.wish == Wish::Stop)).await;
    busy.end(&run, Outcome::Stopped, 5).await;
    assert_eq!(idle.given(&leaving.id).await.checkpoint.unwrap().position.sequence, 5);
}

async fn a_token_stays_with_its_first_instance(world: World) {
    let mut first = ScriptedEngine::join(&world.admin, profile("one", &[])).await;
    let refusal = ScriptedEngine::connect(&world.admin, &first.token, profile("two", &[])).await.err().unwrap();
    assert!(refusal.contains("another data folder"), "{refusal}");
    first.report(Vec::new()).await;
    assert_eq!(only_engine(&world).await.profile.name, "one");
}

async fn a_second_link_replaces_the_first(world: World) {
    let first = ScriptedEngine::join(&world.admin, profile("one", &[])).await;
    let _second = ScriptedEngine::connect(&world.admin, &first.token, profile("one", &[])).await.unwrap();
    assert!(first.refusal().await.contains("connected again"));
    assert!(only_engine(&world).await.is_online(), "the end of the first link says nothing about the second");
}

async fn a_new_token_continues_the_same_engine(world: World) {
    let token = world.admin.token("engine").await;
    let link = ScriptedEngine::connect(&world.admin, &token.token, profile("one", &[])).await.unwrap();
    let id = link.welcome.engine.clone();
    world.admin.delete(&format!("/tokens/{}", token.id)).await.done();
    assert!(link.refusal().await.contains("revoked"));
    assert!(!only_engine(&world).await.is_online());

    let second = ScriptedEngine::join(&world.admin, profile("one", &[])).await;
    assert_eq!(second.welcome.engine, id);
    let superseded = second.vanish();
    ScriptedEngine::join(&world.admin, profile("one", &[])).await;
    assert_eq!(world.admin.with_token(&superseded).open("/link").await.err(), Some(401));
}

async fn removing_an_engine_ends_its_link_and_its_runs(world: World) {
    let admin = &world.admin;
    let idle = ScriptedEngine::join(admin, profile("idle", &[])).await;
    admin.delete(&format!("/engines/{}", idle.welcome.engine)).await.done();
    assert!(idle.refusal().await.contains("was removed"));

    let mut link = ScriptedEngine::join(admin, profile("one", &[])).await;
    let (job, route) = (admin.new_job(&[]).await, format!("/engines/{}", link.welcome.engine));
    admin.start(&job).await;
    let run = link.given(&job).await;
    link.running(&run, 7).await;
    assert_eq!(only_engine(&world).await.active_jobs, 1);
    admin.delete(&route).await.refused(409);

    let token = link.vanish();
    let is_away = async || admin.job(&job).await.problem.is_some_and(|problem| problem.kind == ProblemKind::EngineAway);
    eventually("the job to say that its engine is away", is_away).await;
    admin.delete(&route).await.done();
    let ended = admin.job(&job).await;
    assert_eq!((ended.status, ended.records.input, ended.engines), (JobStatus::Inactive, 7, Vec::new()));
    let [last]: [Run; 1] = admin.get(&format!("/jobs/{job}/runs")).await.ok();
    assert!(matches!(last.outcome, Some(Outcome::Failed(failure)) if failure.code == "engine_removed"));
    assert_eq!(last.engines[0].name, "one");
    assert_eq!(admin.with_token(&token).open("/link").await.err(), Some(401));
}

async fn a_ticket_is_signed_with_the_key_that_engines_are_given(world: World) {
    let welcome = ScriptedEngine::join(&world.admin, profile("one", &[])).await.welcome;
    let (world, route) = (world.restart().await, format!("/engines/{}/tickets", welcome.engine));
    let ticket: Ticket = world.admin.post(&route, json!({"allow": "author"})).await.ok();
    assert_eq!(ticket.url, "http://one.test:9000");

    let (payload, signature) = ticket.token.split_once('.').unwrap();
    let key = UnparsedPublicKey::new(&ED25519, BASE64.decode(welcome.ticket_key).unwrap());
    key.verify(payload.as_bytes(), &BASE64.decode(signature).unwrap()).unwrap();
    let claims: Claims = serde_json::from_slice(&BASE64.decode(payload).unwrap()).unwrap();
    assert_eq!(
        (claims.engine, claims.grant, claims.user_name.as_str()),
        (welcome.engine, Grant::Author, "Administrator")
    );
    let now = time::OffsetDateTime::now_utc().unix_timestamp() * 1000 + 1000;
    assert!(
        (welcome.now..=now).contains(&(claims.expires_at - LIFETIME_MILLIS)),
        "the database's clock is in epoch milliseconds"
    );
    world.admin.post(&route, json!({"allow": "monitor", "job": "none"})).await.refused(404);
}

#[tokio::test]
async fn a_bad_hello_is_refused_with_the_reason() {
    let world = World::new().await;
    let token = world.admin.token("engine").await.token;
    for public_url in ["http://one.test; script-src *", "javascript:alert(1)", "http://one.test/path"] {
        let profile = EngineProfile { public_url: public_url.to_owned(), ..profile("one", &[]) };
        assert!(ScriptedEngine::connect(&world.admin, &token, profile).await.err().unwrap().contains("public URL"));
    }
    let mut socket = world.admin.with_token(&token).open("/link").await.unwrap();
    let body = json!({"protocol": 99, "instance": "one", "profile": profile("one", &[])});
    socket.send(&json!({"type": "hello", "body": body})).await;
    assert!(matches!(socket.receive().await, Some(FromHub::Refused { reason }) if reason.contains("version")));
    assert_eq!(world.admin.get("/engines").await.ok::<Vec<Engine>>(), []);
}
