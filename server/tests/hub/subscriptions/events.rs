//! Which events there are, and who is told of them.

use millrace_protocol::{Failure, Job, OrganizationSettings, Outcome, Presence, Sharing, Subscription};
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::{COMMITTED, allowing, commit, deliveries, new, settled, subscribe, webhook, with};
use crate::harness::{Client, ScriptedEngine, World, copying, on_every_database, profile};

on_every_database!(a_jobs_life_is_told_in_order, a_subscriber_is_told_only_of_what_they_may_read);

const ROLES: &[&str] = &["notification_user", "pipeline_editor"];

async fn told(user: &Client, endpoint: &Endpoint, id: &str, names: &[&str]) -> Vec<String> {
    settled(user, id).await;
    let bodies = endpoint.received("/").into_iter().map(|request| request.json());
    let line = |body: Value| names.iter().map(|name| body[name].as_str().unwrap()).collect::<Vec<_>>().join(" ");
    bodies.filter(|body| body["SUBSCRIPTION_ID"] == id).map(line).collect()
}

async fn a_jobs_life_is_told_in_order(world: World) {
    let (world, endpoint) = (allowing(world, &["127.0.0.1"]).await, Endpoint::start().await);
    let (admin, hook) = (&world.admin, webhook(&endpoint.url("/")));
    let statuses = subscribe(admin, "job_status_changed", hook.clone()).await;
    let states = subscribe(admin, "pipeline_status_changed", hook.clone()).await;
    let exhausted = subscribe(admin, "failover_exhausted", hook.clone()).await;
    let silent = subscribe(admin, "engine_not_responding", hook.clone()).await;
    let red = with(new("job_status_changed", hook), json!({"condition": "${TO_COLOR == 'RED'}"}));
    let red = admin.post("/subscriptions", red).await.ok::<Subscription>().id;

    let job = json!({"name": "Nightly", "pipeline": commit(admin, "Copy").await, "failover": "never_twice", "max_failovers": 0});
    let job = admin.post("/jobs", job).await.ok::<Job>().id;
    let mut one = ScriptedEngine::join(admin, profile("one", &[])).await;
    admin.start(&job).await;
    let run = one.given(&job).await;
    one.running(&run, 10).await;
    let mut two = ScriptedEngine::join(admin, profile("two", &[])).await;
    let lost = one.id();
    one.vanish();
    world.lose(&lost).await;
    let run = two.given(&job).await;
    two.running(&run, 15).await;
    two.end(&run, Outcome::Failed(Failure { stage: None, code: "broken".into(), message: "It broke.".into() }), 20)
        .await;
    let leaver = two.id();
    two.leave(Vec::new()).await;
    admin.await_presence(&leaver, Presence::Lost).await;

    assert_eq!(
        told(admin, &endpoint, &statuses, &["TRIGGERED_COUNT", "FROM_STATUS", "TO_STATUS", "TO_COLOR"]).await,
        ["1 INACTIVE ACTIVATING GREEN", "2 ACTIVATING ACTIVE GREEN", "3 ACTIVE INACTIVE RED"]
    );
    assert_eq!(
        told(admin, &endpoint, &states, &["TO_STATUS", "ENGINE_NAME"]).await,
        ["STARTING one", "RUNNING one", "DISCONNECTED one", "STARTING two", "RUNNING two", "RUN_ERROR two"]
    );
    assert_eq!(
        told(admin, &endpoint, &red, &["LINK", "PIPELINE_NAME"]).await,
        [format!("http://hub.test/jobs/{job} Copy")]
    );
    assert!(told(admin, &endpoint, &exhausted, &["ERROR_MESSAGE"]).await.concat().contains("It broke."));
    assert_eq!(told(admin, &endpoint, &silent, &["ENGINE_NAME"]).await, ["one"], "one that says goodbye is not silent");
}

async fn a_subscriber_is_told_only_of_what_they_may_read(world: World) {
    let (world, endpoint) = (allowing(world, &["127.0.0.1"]).await, Endpoint::start().await);
    let (admin, ann, bob) = (&world.admin, world.person("Ann", ROLES).await, world.person("Bob", ROLES).await);
    let id = subscribe(&ann, COMMITTED, webhook(&endpoint.url("/"))).await;
    let outsider = world.outsider().await;
    commit(&outsider, "Foreign").await;
    let pipeline = commit(admin, "Hidden").await;
    admin.share(&pipeline, &[(&ann.id, "read")]).await;
    admin.revise(&pipeline, &copying("Shared")).await;
    assert_eq!(told(&ann, &endpoint, &id, &["PIPELINE_NAME", "PIPELINE_VERSION"]).await, ["Shared 2"]);

    bob.get(&format!("/deliveries?about={id}")).await.refused(404);
    assert_eq!(bob.get("/deliveries").await.ok::<Value>()["total"], 0);
    ann.share(&id, &[(&bob.id, "write")]).await;
    assert_eq!(bob.get("/deliveries").await.ok::<Value>()["items"][0]["summary"], "(not shared with you)");
    let retry = format!("/deliveries/{}/retry", deliveries(&bob, &id).await[0].id);
    bob.post(&retry, Value::Null).await.refused(403);

    // Neither editing another's subscription nor handing one's own over lends their rights.
    let edit = new(COMMITTED, webhook(&endpoint.url("/bob")));
    bob.put(&format!("/subscriptions/{id}"), edit).await.ok::<Subscription>();
    let given = subscribe(&bob, COMMITTED, webhook(&endpoint.url("/bob"))).await;
    bob.put(&format!("/sharing/{given}"), json!({"owner": ann.id, "shares": []})).await.ok::<Sharing>();
    let own = subscribe(&ann, COMMITTED, webhook(&endpoint.url("/"))).await;
    admin.revise(&pipeline, &copying("Third")).await;
    let counts = async || {
        [deliveries(admin, &id).await, deliveries(admin, &given).await, deliveries(admin, &own).await]
            .map(|all| all.len())
    };
    assert_eq!(counts().await, [1, 0, 1]);

    admin.post(&format!("/users/{}/deactivate", ann.id), Value::Null).await.ok::<Value>();
    admin.revise(&pipeline, &copying("Fourth")).await;
    assert_eq!(counts().await, [1, 0, 1]);
}

#[tokio::test]
async fn nothing_is_triggered_while_it_is_disabled_or_events_are_off_or_the_change_is_refused() {
    let (world, endpoint) = (World::new().await, Endpoint::start().await);
    let admin = &world.admin;
    let id = subscribe(admin, COMMITTED, webhook(&endpoint.url("/"))).await;
    let switch =
        async |verb: &str| admin.post(&format!("/subscriptions/{id}/{verb}"), Value::Null).await.ok::<Subscription>();
    let events =
        async |on: bool| admin.put("/organization/settings", json!({"events": on})).await.ok::<OrganizationSettings>();

    assert!(!switch("disable").await.enabled);
    let pipeline = commit(admin, "While disabled").await;
    switch("enable").await;
    admin.publish(&pipeline).await.refused(409);
    events(false).await;
    commit(admin, "While off").await;
    events(true).await;
    commit(admin, "Told").await;
    let all = deliveries(admin, &id).await;
    assert!(all.len() == 1 && all[0].summary.contains("v1 of “Told”"), "{all:?}");

    admin.delete(&format!("/subscriptions/{id}")).await.done();
    assert_eq!(world.database.number("SELECT COUNT(*) FROM deliveries").await, 0);
    let audit = admin.get("/audit?search=watch").await.text;
    assert!(["created", "disabled", "enabled", "deleted"].iter().all(|action| audit.contains(action)), "{audit}");
}
