//! Agents and deployments, with a scripted agent and scripted engines.

use millrace_protocol::link::Wish;
use millrace_protocol::{
    Agent, AgentOrders, AgentToken, AuditEntry, CreatedToken, Deployment, DeploymentStatus, Engine, Outcome, Page,
    PodState, Presence,
};
use serde_json::{Value, json};

use crate::harness::{Client, Reply, ScriptedEngine, World, eventually, on_every_database, profile};

on_every_database!(
    a_pod_is_dismissed_only_once_its_job_has_moved,
    a_job_without_failover_holds_up_a_stop,
    each_token_opens_one_route,
    engines_are_shared_as_their_deployment_is,
    an_agent_that_is_silent_or_blind_changes_nothing,
);

/// An agent with one started deployment.
struct Site {
    admin: Client,
    agent: AgentToken,
    route: String,
    id: String,
}

impl Site {
    async fn new(world: &World, count: u32) -> Self {
        let admin = world.admin.clone();
        let agent: AgentToken = admin.post("/agents", json!({"name": "East"})).await.ok();
        let Deployment { id, .. } = admin.post("/deployments", new(&agent.id, count, json!({}))).await.ok();
        let site = Self { admin, agent, route: format!("/deployments/{id}"), id };
        site.act("start", Value::Null).await;
        site
    }

    async fn act(&self, verb: &str, body: Value) -> Deployment {
        self.admin.post(&format!("{}/{verb}", self.route), body).await.ok()
    }

    async fn get(&self) -> Deployment {
        self.admin.get(&self.route).await.ok()
    }

    fn report(&self, pods: &[&str]) -> Value {
        let pods: Vec<_> = pods.iter().map(|name| json!({"name": name, "revision": 1})).collect();
        let profile = json!({"version": "1.0", "namespace": "engines"});
        json!({"instance": "one", "profile": profile, "deployments": {&self.id: {"pods": pods}}})
    }

    async fn send(&self, hub: &Client, report: Value) -> Reply {
        hub.with_token(&self.agent.token).post("/agent-sync", report).await
    }

    async fn sync(&self, pods: &[&str]) -> AgentOrders {
        self.send(&self.admin, self.report(pods)).await.ok()
    }

    /// Starts an engine in the last of these Pods.
    async fn engine(&self, pods: &[&str]) -> ScriptedEngine {
        let (pod, secret) = (pods[pods.len() - 1], self.sync(pods).await.workloads.remove(0).token);
        let own: CreatedToken = self.admin.with_token(&secret).post("/enrolment", json!({"pod": pod})).await.ok();
        ScriptedEngine::connect(&self.admin, &own.token, profile(pod, &[])).await.unwrap()
    }
}

fn new(agent: &str, count: u32, mut spec: Value) -> Value {
    spec.as_object_mut().unwrap().entry("image").or_insert(json!("millrace:1"));
    json!({"name": "Fleet", "agent": agent, "count": count, "spec": spec})
}

fn replicas(orders: &AgentOrders) -> Vec<(u32, Vec<&str>)> {
    orders.workloads.iter().map(|it| (it.replicas, it.dismissed.iter().map(String::as_str).collect())).collect()
}

async fn a_pod_is_dismissed_only_once_its_job_has_moved(world: World) {
    let (site, admin, other_hub) = (Site::new(&world, 2).await, &world.admin, world.beside("second").await);
    let (mut a, mut b) = (site.engine(&["a"]).await, site.engine(&["a", "b"]).await);
    let jobs = [admin.failover_job().await, admin.failover_job().await];
    for job in &jobs {
        admin.start(job).await;
    }
    let held = b.given(&jobs[1]).await;
    b.running(&held, 5).await;
    assert_eq!(site.get().await.status, DeploymentStatus::Running);

    site.act("scale", json!({"count": 1})).await;
    assert_eq!(replicas(&site.send(&other_hub.admin, site.report(&["a", "b"])).await.ok()), [(2, vec![])]);
    assert_eq!(site.get().await.pods[1].state, PodState::Draining);
    b.await_wanted(|wanted| wanted.iter().any(|it| it.wish == Wish::Stop)).await;
    b.end(&held, Outcome::Stopped, 9).await;
    a.given(&jobs[1]).await;
    assert_eq!(replicas(&site.sync(&["a", "b"]).await), [(1, vec!["b"])]);

    let gone = b.id();
    site.sync(&["a"]).await;
    assert!(admin.engine(&gone).await.is_online(), "its record stays for as long as its process does");
    b.leave(Vec::new()).await;
    admin.await_presence(&gone, Presence::Lost).await;
    site.sync(&["a"]).await;
    admin.get(&format!("/engines/{gone}")).await.refused(404);
    assert_eq!(site.get().await.status, DeploymentStatus::Running);

    let trail: Page<AuditEntry> = admin.get(&format!("/audit?thing={}", site.id)).await.ok();
    let trail: Vec<_> = trail.items.iter().map(|entry| (entry.action.as_str(), entry.detail.as_str())).collect();
    assert_eq!(trail, [("scaled", "From 2 to 1."), ("started", ""), ("created", "2 × millrace:1.")]);
}

async fn a_job_without_failover_holds_up_a_stop(world: World) {
    let (site, admin) = (Site::new(&world, 1).await, &world.admin);
    let (engine, job) = (site.engine(&["a"]).await, admin.new_job(&[]).await);
    admin.start(&job).await;
    site.act("stop", Value::Null).await;
    assert_eq!(replicas(&site.sync(&["a"]).await), [(1, vec![])]);
    admin.await_problem(&job, "is being drained").await;
    assert_eq!(site.get().await.awaited_jobs(), 1);
    admin.delete(&site.route).await.refused(409);

    site.act("start", Value::Null).await;
    site.sync(&["a"]).await;
    assert!(!admin.engine(&engine.id()).await.settings.draining);

    site.act("stop", Value::Null).await;
    site.act("force", Value::Null).await;
    assert!(site.sync(&["a"]).await.workloads.is_empty());
    let id = engine.id();
    engine.vanish();
    world.lose(&id).await;
    site.sync(&[]).await;
    admin.await_problem(&job, "was removed while it held this job").await;
    admin.delete(&format!("/agents/{}", site.agent.id)).await.refused(409);
    admin.delete(&site.route).await.done();
    admin.delete(&format!("/agents/{}", site.agent.id)).await.done();
    site.send(admin, site.report(&[])).await.refused(401);
}

async fn each_token_opens_one_route(world: World) {
    let (site, admin, pod) = (Site::new(&world, 1).await, &world.admin, json!({"pod": "a"}));
    let secret = site.sync(&[]).await.workloads.remove(0).token;
    let (as_agent, as_pod) = (admin.with_token(&site.agent.token), admin.with_token(&secret));
    for holder in [&as_agent, &as_pod] {
        holder.get("/deployments").await.refused(403);
        assert_eq!(holder.open("/link").await.err(), Some(403));
    }
    for other in [admin, &as_pod, &world.browser().await] {
        other.post("/agent-sync", site.report(&[])).await.refused(403);
    }
    as_agent.post("/enrolment", pod.clone()).await.refused(403);
    admin.with_token(&format!("{secret}0")).post("/enrolment", pod.clone()).await.refused(401);

    site.act("stop", Value::Null).await;
    as_pod.post("/enrolment", pod.clone()).await.refused(403);
    site.act("start", Value::Null).await;
    as_pod.post("/enrolment", pod.clone()).await.refused(401);

    let as_pod = admin.with_token(&site.sync(&[]).await.workloads.remove(0).token);
    as_pod.post("/enrolment", pod.clone()).await.ok::<CreatedToken>();
    admin.post(&format!("/agents/{}/token", site.agent.id), Value::Null).await.ok::<AgentToken>();
    as_agent.post("/agent-sync", site.report(&[])).await.refused(401);
    as_pod.post("/enrolment", pod).await.refused(401);
}

async fn engines_are_shared_as_their_deployment_is(world: World) {
    let (site, admin) = (Site::new(&world, 1).await, &world.admin);
    let (mut engine, ann) =
        (site.engine(&["a"]).await, world.person("Ann", &["job_operator", "pipeline_editor"]).await);
    let bob = world.person("Bob", &["provisioning_operator"]).await;
    assert!(ann.get("/engines").await.ok::<Vec<Engine>>().is_empty());
    bob.get(&site.route).await.refused(404);
    bob.post("/deployments", new(&site.agent.id, 1, json!({}))).await.refused(404);

    admin.share(&site.id, &[(&ann.id, "execute"), (&bob.id, "write")]).await;
    let job = ann.new_job(&[]).await;
    ann.start(&job).await;
    engine.given(&job).await;
    assert_eq!(bob.get(&site.route).await.ok::<Deployment>().agent, None);
    bob.post(&format!("{}/stop", site.route), Value::Null).await.refused(403);

    let upgrade = |count| new(&site.agent.id, count, json!({"image": "other"}));
    admin.share(&site.agent.id, &[(&bob.id, "read")]).await;
    bob.put(&site.route, upgrade(1)).await.refused(403);
    admin.share(&site.agent.id, &[(&bob.id, "execute")]).await;
    bob.put(&site.route, upgrade(0)).await.refused(403);
    assert_eq!(bob.put(&site.route, upgrade(1)).await.ok::<Deployment>().status, DeploymentStatus::Upgrading);
}

async fn an_agent_that_is_silent_or_blind_changes_nothing(world: World) {
    let (site, admin) = (Site::new(&world, 1).await, &world.admin);
    let (mut blind, mut twin) = (site.report(&[]), site.report(&[]));
    (blind["profile"]["trouble"], twin["instance"]) = (json!("No\0rights"), json!("two"));
    site.sync(&["a"]).await;
    site.send(admin, blind).await.ok::<AgentOrders>();
    let seen = site.get().await;
    assert_eq!((seen.pods.len(), seen.trouble.as_deref()), (1, Some("No\u{fffd}rights")));
    world.database.execute("UPDATE agents SET last_seen_at = last_seen_at + 600000").await;
    site.send(admin, twin).await.refused(409);

    world.database.execute("UPDATE agents SET last_seen_at = 1").await;
    eventually("the agent to be offline", async || !admin.get("/agents").await.ok::<Vec<Agent>>()[0].is_online).await;
    assert!(site.act("stop", Value::Null).await.trouble.unwrap().contains("agent is offline"));
    admin.delete(&site.route).await.done();
    assert!(site.sync(&["a"]).await.workloads.is_empty());
}

#[tokio::test]
async fn a_fault_in_a_deployment_is_named_with_its_field() {
    let world = World::new().await;
    let (site, admin) = (Site::new(&world, 1).await, &world.admin);
    for (field, value) in [
        ("image", json!("two words")),
        ("labels", json!([" "])),
        ("cpu_millis", json!(0)),
        ("memory_mib", json!(1)),
        ("pod_override", json!("spec: [")),
        ("pod_override", json!("kind: Deployment")),
        ("pod_override", json!("spec: {containers: [{image: x}]}")),
        ("pod_override", json!("spec: {containers: [{name: engine, command: [sh]}]}")),
    ] {
        assert_eq!(admin.post("/deployments", new(&site.agent.id, 1, json!({field: value}))).await.bad_field(), field);
    }
    admin.put(&site.route, new(&site.agent.id, 1, json!({"pod_override": "# Later"}))).await.ok::<Deployment>();
    assert_eq!(admin.post(&format!("{}/scale", site.route), json!({"count": 101})).await.bad_field(), "count");
    assert_eq!(admin.put(&site.route, new("other", 1, json!({}))).await.bad_field(), "agent");
}
