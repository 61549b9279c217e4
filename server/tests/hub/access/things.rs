//! One of everything that an operation can name, and a sound request for each operation.

use millrace_protocol::link::RuleAlert;
use millrace_protocol::{Group, Job, OpenSession, Run, Schedule, Sequence, Template};
use serde_json::{Value, json};

use crate::alerts::{alerts, rule_alert, tell};
use crate::harness::{Client, ScriptedEngine, World, copying, profile, server};

/// It is in the name of everything that the administrator owns.
pub const MARK: &str = "Confidential";

/// They are owned by the first administrator.
pub struct Things {
    /// By the first part of a path, or by the name of a further parameter.
    ids: Vec<(&'static str, String)>,
    trashed: String,
    engine: ScriptedEngine,
}

impl Things {
    pub async fn create(world: &World) -> Self {
        let (admin, browser) = (&world.admin, world.browser().await);
        let engine = ScriptedEngine::join(admin, profile(MARK, &[MARK])).await;
        let (pipeline, trashed) = (admin.published(&copying(MARK)).await, admin.import(&copying(MARK)).await);
        admin.put(&format!("/pipelines/{pipeline}/sample"), json!({"is_sample": true})).await.ok::<Value>();
        admin.post(&format!("/pipelines/{pipeline}/labels"), json!({"add": [MARK]})).await.ok::<Value>();
        let definition = json!({"name": MARK, "pipeline": pipeline, "labels": [MARK], "tags": [MARK]});
        let job: Job = admin.post("/jobs", definition.clone()).await.ok();
        admin.start(&job.id).await;
        let template: Template = admin.post("/templates", definition).await.ok();
        let instances = admin.post(&format!("/templates/{}/instances", template.id), json!({})).await;
        let schedule: Schedule = admin.post("/schedules", daily(MARK, &job.id)).await.ok();
        let sequence: Sequence =
            admin.post("/sequences", json!({"name": MARK, "steps": [{"jobs": [job.id]}]})).await.ok();
        let token: Value = admin.post("/tokens", json!({"name": MARK, "kind": "api"})).await.ok();
        let id_of = |value: Value| value["id"].as_str().unwrap().to_owned();
        let ids = vec![
            ("version", job.version.id),
            ("run", admin.get(&format!("/jobs/{}/runs", job.id)).await.ok::<Vec<Run>>().remove(0).id),
            ("job", instances.ok::<Vec<Job>>().remove(0).id),
            ("instance", "1".to_owned()),
            ("samples", pipeline.clone()),
            ("sharing", pipeline.clone()),
            ("pipelines", pipeline),
            ("connections", id_of(admin.post("/connections", server(MARK, MARK, MARK)).await.ok())),
            ("jobs", job.id),
            ("templates", template.id),
            ("schedules", schedule.id),
            ("sequences", sequence.id),
            ("engines", engine.id()),
            ("tokens", id_of(token)),
            ("sessions", browser.get("/sessions").await.ok::<Vec<OpenSession>>().remove(0).id),
            ("users", admin.invite("Newcomer", &[]).await.user.id),
            ("groups", admin.post("/groups", json!({"name": "Team"})).await.ok::<Group>().id),
            ("organizations", id_of(admin.get("/organization").await.ok())),
        ];
        let mut things = Self { ids, trashed, engine };
        things.add_operating(admin).await;
        things
    }

    async fn add_operating(&mut self, admin: &Client) {
        for (kind, path) in [
            ("topologies", "/topologies"),
            ("slas", "/topologies/{id}/slas"),
            ("subscriptions", "/subscriptions"),
            ("deliveries", "/subscriptions/{id}/test"),
            ("reports", "/reports"),
            ("agents", "/agents"),
            ("deployments", "/deployments"),
        ] {
            let body = self.body(&format!("POST {path}")).to_string().replace("Mine", MARK);
            let made: Value = admin.post(&self.fill(path), serde_json::from_str(&body).unwrap()).await.ok();
            self.ids.push((kind, made["id"].as_str().unwrap().to_owned()));
        }
        admin.post(&self.fill("/reports/{id}/generate"), json!({})).await.ok::<Value>();
        self.ids.push(("number", "1".to_owned()));

        let alert = RuleAlert { label: MARK.to_owned(), ..rule_alert(self.id("jobs"), "rule", 1) };
        tell(&mut self.engine, &[alert], &[]).await;
        self.ids.push(("alerts", alerts(admin, "").await.remove(0).id));
    }

    pub async fn share(&mut self, admin: &Client, shares: &[(&String, &str)]) {
        let running = ["pipelines", "connections", "jobs", "templates", "schedules", "sequences", "engines"];
        for kind in running.into_iter().chain(["topologies", "subscriptions", "reports", "agents", "deployments"]) {
            admin.share(self.id(kind), shares).await;
        }
        admin.share(&self.trashed, shares).await;
        admin.delete(&format!("/pipelines/{}", self.trashed)).await.done();
        self.ids.push(("trash", admin.trash().await.remove(0).id));
    }

    fn id(&self, kind: &str) -> &str {
        &self.ids.iter().find(|(own, _)| *own == kind).unwrap_or_else(|| panic!("there is no id for {kind}")).1
    }

    pub fn fill(&self, template: &str) -> String {
        let kind = short(template).split('/').nth(1).unwrap();
        let parts =
            template.split('/').map(|part| match part.strip_prefix('{').and_then(|part| part.strip_suffix('}')) {
                Some("id") => self.id(kind),
                Some(name) => self.id(name),
                None => part,
            });
        let query = if template.ends_with("/lineage") { format!("?of={}", self.id("jobs")) } else { String::new() };
        parts.collect::<Vec<_>>().join("/") + &query
    }

    /// A sound body, for the operations that name their thing in it or read it before they look for that.
    pub fn body(&self, operation: &str) -> Value {
        let (pipeline, job) = (self.id("pipelines"), self.id("jobs"));
        match operation {
            "POST /jobs" | "POST /templates" => json!({"name": "Mine", "pipeline": pipeline}),
            "POST /pipelines/commit" => json!({"pipeline": pipeline, "document": copying("Mine"), "message": "Mine"}),
            "POST /pipelines/export" => json!({"pipelines": [{"id": pipeline}]}),
            "POST /pipelines/{id}/duplicate" | "PUT /groups/{id}" => json!({"name": "Mine"}),
            "PUT /users/{id}" => json!({"name": "Mine", "email": "mine@example.test"}),
            "POST /jobs/export" => json!({"jobs": {"ids": [job]}}),
            "POST /jobs/bulk" => json!({"action": "stop", "jobs": {"ids": [job]}, "dry_run": true}),
            "POST /sequences" => json!({"name": "Mine", "steps": [{"jobs": [job]}]}),
            "POST /schedules" | "PUT /schedules/{id}" => daily("Mine", job),
            "POST /engines/{id}/tickets" => json!({"allow": "author"}),
            "PUT /sharing/{id}" => json!({"shares": []}),
            "PUT /connections/{id}" => server("Mine", "mine.test", "mine"),
            "POST /pipelines/{id}/match-connection" => json!({"name": "Mine", "connection": self.id("connections")}),
            "PUT /jobs/{id}" => json!({"name": "Mine"}),
            "PUT /jobs/{id}/offsets/{instance}" => json!({"offset": {"at": 1}}),
            "PUT /templates/{id}" => json!({"name": "Mine", "pipeline": pipeline}),
            "PUT /sequences/{id}" => json!({"name": "Mine", "steps": []}),
            "PUT /pipelines/{id}/sample" => json!({"is_sample": false}),
            "POST /pipelines/{id}/draft" => json!({"version": self.id("version")}),
            "PUT /pipelines/{id}/draft" => json!({"revision": 1, "document": copying("Mine")}),
            "POST /pipelines/{id}/versions" => json!({"message": "Mine"}),
            "PUT /pipelines/{id}/versions/{version}/tags" => json!({"tags": []}),
            "POST /pipelines/{id}/update-fragment" => json!({"fragment": pipeline, "version": self.id("version")}),
            "POST /topologies" => json!({"name": "Mine", "jobs": [job]}),
            "PUT /topologies/{id}" | "POST /agents" => json!({"name": "Mine"}),
            "POST /topology-proposals" => json!({"jobs": [job]}),
            "POST /topologies/{id}/draft" => json!({"edit": {"type": "arrange"}}),
            "POST /topologies/{id}/versions" => json!({"message": "Mine"}),
            "POST /topologies/{id}/slas" | "PUT /slas/{id}" => {
                json!({"label": "Mine", "jobs": [job], "measure": "freshness", "window_seconds": 3600})
            }
            "POST /alerts/acknowledge" => json!({"matching": {}}),
            // The hub refuses to call loopback, so nothing is sent.
            "POST /subscriptions" | "PUT /subscriptions/{id}" => {
                json!({"name": "Mine", "event": "failover_exhausted", "action": {"type": "webhook", "url": "http://localhost:9"}})
            }
            "POST /reports" | "PUT /reports/{id}" => {
                json!({"name": "Mine", "scope": "job", "target": job, "period": {"type": "today"}, "time_zone": "UTC"})
            }
            "POST /reports/{id}/stored/{number}/mail" => json!({"to": ["mine@example.test"]}),
            "POST /deployments" | "PUT /deployments/{id}" => {
                json!({"name": "Mine", "agent": self.id("agents"), "count": 1, "spec": {"image": "millrace"}})
            }
            "POST /deployments/{id}/scale" => json!({"count": 2}),
            _ => json!({}),
        }
    }
}

fn daily(name: &str, job: &str) -> Value {
    let timing = json!({"cron": "0 0 29 2 *", "dialect": "standard", "time_zone": "UTC"});
    json!({"name": name, "action": "start_job", "target": job, "timing": timing})
}

pub fn short(path: &str) -> &str {
    path.strip_prefix("/api/v1").unwrap_or(path)
}
