//! Data SLAs. Their arithmetic is tested beside the gauge.

use millrace_protocol::{AlertState, NewSla, Outcome, Sla, SlaState};
use serde_json::{Value, json};

use crate::alerts::{alerts, await_alerts};
use crate::harness::{Client, ScriptedEngine, World, eventually, on_every_database, profile};

on_every_database!(a_breach_raises_one_alert_on_two_hubs_and_recovery_resolves_it);

async fn topology(admin: &Client, jobs: &[&String]) -> String {
    let created: Value = admin.post("/topologies", json!({"name": "Orders", "jobs": jobs})).await.ok();
    created["id"].as_str().unwrap().to_owned()
}

fn fresh(jobs: &[&String]) -> Value {
    json!({"label": "Fresh", "jobs": jobs, "measure": "freshness", "window_seconds": 5, "alert_text": "Call the shop"})
}

fn with(mut body: Value, changes: Value) -> Value {
    body.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    body
}

async fn create(client: &Client, topology: &str, body: Value) -> Sla {
    client.post(&format!("/topologies/{topology}/slas"), body).await.ok()
}

async fn read(client: &Client, sla: &Sla) -> Sla {
    client.get(&format!("/slas/{}", sla.id)).await.ok()
}

async fn a_breach_raises_one_alert_on_two_hubs_and_recovery_resolves_it(world: World) {
    let (admin, _other_hub) = (&world.admin, world.beside("two").await);
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let job = admin.new_job(&[]).await;
    let topology = topology(admin, &[&job]).await;
    let sla = create(admin, &topology, fresh(&[&job])).await;
    assert_eq!(sla.jobs[0].state, SlaState::Measuring);

    let alert = await_alerts(admin, "sla", &[(AlertState::Open, 1)]).await;
    assert_eq!((&*alert.title, &alert.about.id, alert.rule.as_ref()), ("Fresh", &topology, Some(&sla.id)));
    assert!(alert.text.starts_with("Call the shop. The job “Nightly” had "), "{}", alert.text);
    assert!(alert.text.ends_with("without a record, and is to have a record at least every 5 s."), "{}", alert.text);

    assert_eq!(alerts(admin, &format!("about={job}")).await, [alert]);
    assert_eq!(admin.get("/alerts?about=Nightly").await.bad_field(), "about");

    admin.start(&job).await;
    let assignment = engine.given(&job).await;
    for records in 1..600 {
        engine.running(&assignment, records).await;
        if read(admin, &sla).await.jobs[0].state == SlaState::Met {
            break;
        }
        tokio::time::sleep(std::time::Duration::from_millis(100)).await;
    }
    await_alerts(admin, "sla", &[(AlertState::Resolved, 1)]).await;
}

#[tokio::test]
async fn runs_that_come_and_go_between_two_looks_are_counted() {
    let world = World::new().await;
    let admin = &world.admin;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    let job = admin.new_job(&[]).await;
    let hourly = json!({"measure": "most_throughput", "limit": 1, "window_seconds": 3600});
    let sla = create(admin, &topology(admin, &[&job]).await, with(fresh(&[&job]), hourly)).await;
    let looks = async || {
        let before = world.database.number("SELECT revision FROM slas").await;
        world.database.execute("UPDATE slas SET next_at = 0").await;
        eventually("another look", async || world.database.number("SELECT revision FROM slas").await > before).await;
    };
    looks().await;
    for records in [100, 20, 3] {
        admin.start(&job).await;
        let assignment = engine.given(&job).await;
        engine.end(&assignment, Outcome::Finished, records).await;
    }
    looks().await;
    let done = r#"SELECT json_extract(value, '$.done.output') FROM slas, json_each(gauges)"#;
    assert_eq!(world.database.number(done).await, 123);
    assert_eq!(read(admin, &sla).await.jobs[0].state, SlaState::Measuring);
}

#[tokio::test]
async fn whatever_ends_the_watch_resolves_the_alert() {
    let world = World::new().await;
    let admin = &world.admin;
    let (job, doomed, idle) = (admin.new_job(&[]).await, admin.new_job(&[]).await, admin.new_job(&[]).await);
    let (kept, deleted) = (topology(admin, &[&job, &doomed, &idle]).await, topology(admin, &[&job]).await);
    let (disabled, removed) = (create(admin, &kept, fresh(&[&job])).await, create(admin, &kept, fresh(&[&job])).await);
    create(admin, &kept, fresh(&[&doomed])).await;
    create(admin, &deleted, fresh(&[&job])).await;
    let excused = create(admin, &kept, with(fresh(&[&idle]), json!({"only_while_active": true}))).await;
    await_alerts(admin, "sla", &[(AlertState::Open, 1); 4]).await;
    assert_eq!(read(admin, &excused).await.jobs[0].state, SlaState::Unwatched);

    let path = format!("/slas/{}", disabled.id);
    let renamed: Sla = admin.put(&path, with(fresh(&[&job]), json!({"label": "Renamed"}))).await.ok();
    assert_eq!(renamed.jobs[0].state, SlaState::Breached);
    admin.put(&path, json!(NewSla { disabled: true, ..renamed.unchanged() })).await.ok::<Sla>();
    admin.delete(&format!("/slas/{}", removed.id)).await.done();
    admin.delete(&format!("/topologies/{deleted}")).await.done();
    admin.delete(&format!("/jobs/{doomed}")).await.done();
    await_alerts(admin, "sla", &[(AlertState::Resolved, 1); 4]).await;
}

#[tokio::test]
async fn a_job_that_is_not_shared_stays_hidden_and_stays_watched() {
    let world = World::new().await;
    let admin = &world.admin;
    let (shared, hidden) = (admin.new_job(&[]).await, admin.new_job(&[]).await);
    let topology = topology(admin, &[&shared, &hidden]).await;
    let sla = create(admin, &topology, fresh(&[&shared, &hidden])).await;
    let ann = world.person("Ann", &["topology_editor"]).await;
    admin.share(&topology, &[(&ann.id, "write")]).await;
    admin.share(&shared, &[(&ann.id, "read")]).await;

    let hers = read(&ann, &sla).await;
    assert_eq!((hers.jobs.len(), hers.hidden_jobs), (1, 1));
    ann.put(&format!("/slas/{}", sla.id), json!(hers.unchanged())).await.ok::<Sla>();
    assert_eq!(ann.post(&format!("/topologies/{topology}/slas"), fresh(&[&hidden])).await.bad_field(), "jobs");
    await_alerts(admin, "sla", &[(AlertState::Open, 1); 2]).await;
    assert_eq!(alerts(&ann, "").await.len(), 1);
}

#[tokio::test]
async fn a_senseless_sla_is_refused_with_its_field() {
    let world = World::new().await;
    let (job, elsewhere) = (world.admin.new_job(&[]).await, world.admin.new_job(&[]).await);
    let path = format!("/topologies/{}/slas", topology(&world.admin, &[&job]).await);
    for (field, changes) in [
        ("label", json!({"label": " "})),
        ("jobs", json!({"jobs": []})),
        ("jobs", json!({"jobs": [elsewhere]})),
        ("window_seconds", json!({"window_seconds": 4})),
        ("limit", json!({"limit": 3})),
        ("limit", json!({"measure": "most_throughput"})),
        ("limit", json!({"measure": "most_throughput", "limit": -1})),
        ("limit", json!({"measure": "least_throughput", "limit": 0})),
        ("limit", json!({"measure": "most_error_rate", "limit": 101})),
    ] {
        assert_eq!(
            world.admin.post(&path, with(fresh(&[&job]), changes.clone())).await.bad_field(),
            field,
            "{changes}"
        );
    }
}
