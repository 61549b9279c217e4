//! Alerts: of rules, as engines tell of them, and the built-in ones.

use millrace_model::RuleKind;
use millrace_protocol::link::{FromEngine, FromHub, Report, Retry, RuleAlert, RunState, Stall, Troubles};
use millrace_protocol::{
    AcknowledgedAlerts, AlertEntry, AlertKind, AlertSettings, AlertState, AuditEntry, Failure, Outcome, Page, Schedule,
    Vitals,
};
use serde_json::{Value, json};

use crate::harness::{Client, ScriptedEngine, World, eventually, on_every_database, profile};

on_every_database!(a_rule_s_alert_is_raised_once_and_its_engine_hears_of_the_acknowledgement, engines_are_watched);

pub async fn alerts(client: &Client, query: &str) -> Vec<AlertEntry> {
    client.get(&format!("/alerts?{query}")).await.ok::<Page<AlertEntry>>().items
}

/// Waits until the alerts of this kind, latest first, have these states and were raised so often. Gives the first.
pub async fn await_alerts(client: &Client, kind: &str, expected: &[(AlertState, u32)]) -> AlertEntry {
    let query = format!("kind={kind}");
    let are_so = async || {
        alerts(client, &query).await.iter().map(|alert| (alert.state, alert.times)).eq(expected.iter().copied())
    };
    eventually(&format!("alerts of the kind {kind} that are {expected:?}"), are_so).await;
    alerts(client, &query).await.remove(0)
}

pub fn rule_alert(job: &str, rule: &str, raised_at: i64) -> RuleAlert {
    let (job, rule, summary) = (job.to_owned(), rule.to_owned(), format!("Seen at {raised_at}.\0"));
    RuleAlert { job, label: rule.to_uppercase(), rule, kind: RuleKind::Data, raised_at, summary }
}

/// Returns once the hub has dealt with them.
pub async fn tell(engine: &mut ScriptedEngine, alerts: &[RuleAlert], stalls: &[Stall]) {
    engine.say(FromEngine::Troubles(Troubles { alerts: alerts.to_vec(), stalls: stalls.to_vec() }));
    engine.report(Vec::new()).await;
}

async fn await_acknowledged(engine: &mut ScriptedEngine) -> Vec<RuleAlert> {
    loop {
        if let FromHub::Acknowledged { alerts } = engine.listen().await.unwrap() {
            return alerts;
        }
    }
}

async fn running(world: &World) -> (ScriptedEngine, String) {
    let mut engine = ScriptedEngine::join(&world.admin, profile("one", &[])).await;
    let job = world.admin.new_job(&[]).await;
    world.admin.start(&job).await;
    let assignment = engine.given(&job).await;
    engine.running(&assignment, 1).await;
    (engine, job)
}

async fn a_rule_s_alert_is_raised_once_and_its_engine_hears_of_the_acknowledgement(world: World) {
    let (admin, (mut engine, job)) = (&world.admin, running(&world).await);
    let (first, second, third) =
        (rule_alert(&job, "refunds", 7), rule_alert(&job, "refunds", 8), rule_alert(&job, "refunds", 2));
    for said in [&first, &first, &second] {
        tell(&mut engine, std::slice::from_ref(said), &[]).await;
    }
    let alert = await_alerts(admin, "data", &[(AlertState::Open, 2)]).await;
    assert_eq!((&*alert.title, &*alert.text, &*alert.about.name), ("REFUNDS", "Seen at 8.\u{fffd}", "Nightly"));
    assert_eq!((alert.engine, alert.rule), (Some(engine.id()), Some("refunds".into())));

    // Through another hub, and while the engine is away.
    let (other, token) = (world.beside("two").await, engine.vanish());
    let done: AlertEntry = other.admin.post(&format!("/alerts/{}/acknowledge", alert.id), Value::Null).await.ok();
    assert!(done.state == AlertState::Acknowledged && done.acknowledged_by.is_some() && !done.can_acknowledge);
    let mut engine = ScriptedEngine::connect(admin, &token, profile("one", &[])).await.unwrap();
    engine.say(FromEngine::Troubles(Troubles { alerts: vec![second.clone()], stalls: Vec::new() }));
    assert_eq!(await_acknowledged(&mut engine).await, [second]);

    // The engine's clock has been set back.
    tell(&mut engine, std::slice::from_ref(&third), &[]).await;
    await_alerts(admin, "data", &[(AlertState::Open, 1), (AlertState::Acknowledged, 2)]).await;
    other.admin.post("/alerts/acknowledge", json!({"matching": {"search": "nightly"}})).await.ok::<Value>();
    assert_eq!(await_acknowledged(&mut engine).await, [third]);
    let audit = admin.get("/audit?subject=alert").await.ok::<Page<AuditEntry>>().items;
    assert_eq!(
        audit.iter().map(|entry| (&*entry.action, &*entry.detail)).collect::<Vec<_>>(),
        [("acknowledged", "REFUNDS"); 2]
    );
}

#[tokio::test]
async fn an_engine_raises_no_alert_for_a_job_that_it_never_held() {
    let world = World::new().await;
    let (_holder, job) = running(&world).await;
    let mut other = ScriptedEngine::join(&world.admin, profile("other", &[])).await;
    let stall = Stall { job: job.clone(), seconds: 9_000 };
    tell(&mut other, &[rule_alert(&job, "refunds", 1), rule_alert("no\0job", "refunds", 1)], &[stall]).await;
    assert_eq!(alerts(&world.admin, "").await, []);
}

#[tokio::test]
async fn people_see_and_acknowledge_alerts_as_far_as_their_jobs_are_shared() {
    let world = World::new().await;
    let (mut engine, watched) = running(&world).await;
    let (operated, hidden) = (world.admin.new_job(&[]).await, world.admin.new_job(&[]).await);
    for job in [&operated, &hidden] {
        world.admin.start(job).await;
    }
    tell(&mut engine, &[&watched, &operated, &hidden].map(|job| rule_alert(job, "refunds", 1)), &[]).await;
    let ann = world.person("Ann", &["job_operator"]).await;
    world.admin.share(&watched, &[(&ann.id, "read")]).await;
    world.admin.share(&operated, &[(&ann.id, "execute")]).await;

    let of = async |job: &str| alerts(&world.admin, &format!("about={job}")).await.remove(0).id;
    let hers: Vec<_> =
        alerts(&ann, "").await.into_iter().map(|alert| (alert.about.id, alert.can_acknowledge)).collect();
    assert_eq!(hers, [(operated.clone(), true), (watched.clone(), false)]);
    ann.post(&format!("/alerts/{}/acknowledge", of(&watched).await), Value::Null).await.refused(403);
    ann.post(&format!("/alerts/{}/acknowledge", of(&hidden).await), Value::Null).await.refused(404);
    let all = json!({"ids": [of(&watched).await, of(&operated).await, of(&hidden).await]});
    let outcome: AcknowledgedAlerts = ann.post("/alerts/acknowledge", all).await.ok();
    assert_eq!(outcome, AcknowledgedAlerts { acknowledged: 1, not_permitted: 1 });
    assert_eq!(alerts(&world.admin, "state=open").await.len(), 2);
    assert_eq!(alerts(&*world.outsider().await, "").await, []);
}

async fn engines_are_watched(world: World) {
    let admin = &world.admin;
    let _other_hub = world.beside("two").await;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let id = engine.id();
    let using = |memory_bytes| {
        let vitals = Vitals { memory_bytes, memory_limit_bytes: 100 << 20, ..Vitals::default() };
        Report { vitals: Some(vitals), ..Report::default() }
    };
    engine.submit(using(95 << 20)).await;
    let alert = await_alerts(admin, "engine_memory", &[(AlertState::Open, 1)]).await;
    assert_eq!(alert.text, "It reached 95% of its 100 MiB, and the limit is 90%.");
    engine.submit(using(70 << 20)).await;
    await_alerts(admin, "engine_memory", &[(AlertState::Resolved, 1)]).await;
    engine.submit(using(91 << 20)).await;
    await_alerts(admin, "engine_memory", &[(AlertState::Open, 2)]).await;

    admin.put("/alerts/settings", json!({"silent_engine_seconds": 5})).await.ok::<AlertSettings>();
    let token = engine.vanish();
    world.lose(&id).await;
    assert_eq!(await_alerts(admin, "silent_engine", &[(AlertState::Open, 1)]).await.about.id, id);
    let _engine = ScriptedEngine::connect(admin, &token, profile("one", &[])).await.unwrap();
    await_alerts(admin, "silent_engine", &[(AlertState::Resolved, 1)]).await;
}

#[tokio::test]
async fn a_job_is_stalled_while_it_is_stuck_in_a_batch_or_keeps_retrying() {
    let world = World::new().await;
    let (admin, (mut engine, job)) = (&world.admin, running(&world).await);
    let stuck = |seconds| [Stall { job: job.clone(), seconds }];
    tell(&mut engine, &[], &stuck(295)).await;
    assert_eq!(alerts(admin, "").await, []);
    for seconds in [300, 305] {
        tell(&mut engine, &[], &stuck(seconds)).await;
    }
    let alert = await_alerts(admin, "stalled_job", &[(AlertState::Open, 1)]).await;
    assert!(alert.text.contains("finished no batch for over 5 min."), "{}", alert.text);
    tell(&mut engine, &[], &[]).await;
    await_alerts(admin, "stalled_job", &[(AlertState::Resolved, 1)]).await;

    admin.put("/alerts/settings", json!({"stalled_job_seconds": 5})).await.ok::<AlertSettings>();
    let queued = admin.new_job(&["nowhere"]).await;
    admin.start(&queued).await;
    let failure = Failure { stage: None, code: "down".into(), message: "The database is down.".into() };
    let (assignment, retry) = (engine.given(&job).await, Retry { failure, attempt: 1, after_seconds: 60 });
    engine.report(vec![ScriptedEngine::run_report(&assignment, RunState::Retrying { retry }, 1)]).await;
    let alert = await_alerts(admin, "stalled_job", &[(AlertState::Open, 1), (AlertState::Resolved, 1)]).await;
    assert!(alert.about.id == job && alert.text.contains("The database is down."), "{}", alert.text);

    tell(&mut engine, &[], &stuck(5)).await;
    engine.end(&assignment, Outcome::Finished, 1).await;
    eventually("both to resolve", async || alerts(admin, "state=open").await.is_empty()).await;
}

#[tokio::test]
async fn a_schedule_that_missed_several_triggers_has_one_alert() {
    let world = World::new().await;
    let admin = &world.admin;
    let timing = json!({"cron": "0 0 * * *", "dialect": "standard", "time_zone": "UTC"});
    let new = json!({"name": "Nightly", "action": "start_job", "target": admin.new_job(&[]).await, "timing": timing, "missed": "ignore"});
    let schedule: Schedule = admin.post("/schedules", new).await.ok();
    world.database.execute("UPDATE schedules SET next_at = next_at - 3 * 86400000").await;
    let alert = await_alerts(admin, "missed_schedule", &[(AlertState::Open, 1)]).await;
    assert_eq!((alert.kind, alert.about.id), (AlertKind::MissedSchedule, schedule.id));
    assert_eq!(alert.text, "It came while no hub was at work.");
}

#[tokio::test]
async fn bad_limits_are_refused_by_name() {
    let world = World::new().await;
    for (field, value) in [("silent_engine_seconds", 1), ("engine_memory_percent", 101), ("stalled_job_seconds", 0)] {
        assert_eq!(world.admin.put("/alerts/settings", json!({field: value})).await.bad_field(), field);
    }
    assert_eq!(world.admin.get("/alerts/settings").await.ok::<AlertSettings>(), AlertSettings::default());
}
