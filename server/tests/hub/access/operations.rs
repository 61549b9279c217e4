//! Every operation in the OpenAPI document, tried by each kind of caller who must not get through.

use std::collections::BTreeSet;

use millrace_protocol::{Group, Job, OpenSession, Run, Schedule, Sequence, Template};
use reqwest::Method;
use serde_json::{Value, json};

use self::Needs::*;
use crate::harness::{Client, Person, ScriptedEngine, World, copying, profile, server};
use crate::http::{openapi, operations};

/// It is in the name of everything that the administrator owns.
const MARK: &str = "Confidential";
const ALL_BUT_ADMINISTRATOR: &[&str] =
    &["pipeline_editor", "connection_editor", "job_operator", "scheduler_operator", "engine_administrator"];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Needs {
    Nobody,
    EngineToken,
    /// It answers any user, with what is theirs.
    AnyUser,
    /// It is about one session or token, which is its user's or an administrator's to end.
    ItsUser,
    SomeRole,
    Administrator,
    SystemAdministrator,
    Read,
    Write,
    Execute,
    Ownership,
}

/// What operations need. A path's parameters are filled from [`Things`].
const TABLE: &[(Needs, &str)] = &[
    (Nobody, "GET /healthz, GET /setup, POST /setup, POST /session, POST /password"),
    (Nobody, "POST /sso/begin, POST /sso/finish"),
    (EngineToken, "GET /link, POST /replay-order, POST /secrets/redeem, POST /connection-values"),
    (AnyUser, "GET /session, DELETE /session, PUT /session/password, GET /sessions, GET /tokens, POST /tokens"),
    (AnyUser, "GET /organization, GET /organization/settings, GET /directory, GET /dashboard, GET /live, GET /metrics"),
    (ItsUser, "DELETE /sessions/{id}, DELETE /tokens/{id}"),
    (Administrator, "PUT /organization/settings, GET /audit, GET /audit/download"),
    (Administrator, "GET /organization/sso, PUT /organization/sso, DELETE /organization/sso"),
    (Administrator, "GET /users, POST /users, GET /users/{id}, PUT /users/{id}, POST /users/{id}/reset-password"),
    (Administrator, "POST /users/{id}/activate, POST /users/{id}/deactivate"),
    (Administrator, "GET /groups, POST /groups, PUT /groups/{id}, DELETE /groups/{id}"),
    (SystemAdministrator, "GET /organizations, POST /organizations, PUT /organizations/{id}"),
    (SystemAdministrator, "POST /organizations/{id}/administrators, GET /system/history"),
    (Read, "GET /sharing/{id}"),
    (Ownership, "PUT /sharing/{id}"),
    // Pipelines.
    (SomeRole, "GET /pipelines, POST /pipelines, GET /pipelines/labels, POST /pipelines/import, GET /trash"),
    (SomeRole, "GET /samples, GET /system-engine/catalog, GET /draft-runs"),
    (Read, "GET /pipelines/{id}, GET /pipelines/{id}/versions, GET /pipelines/{id}/versions/{version}"),
    (Read, "GET /pipelines/{id}/dependents, GET /pipelines/{id}/draft-run, POST /pipelines/{id}/duplicate"),
    (Read, "POST /pipelines/export, GET /samples/{id}"),
    (Write, "DELETE /pipelines/{id}, POST /pipelines/{id}/labels, PUT /pipelines/{id}/sample"),
    (Write, "POST /pipelines/{id}/draft, PUT /pipelines/{id}/draft, DELETE /pipelines/{id}/draft"),
    (Write, "POST /pipelines/{id}/versions, DELETE /pipelines/{id}/versions/{version}"),
    (Write, "PUT /pipelines/{id}/versions/{version}/tags, PUT /pipelines/{id}/authoring-engine"),
    (Write, "POST /pipelines/{id}/update-fragment, POST /trash/{id}/restore, DELETE /trash/{id}"),
    (Execute, "POST /pipelines/{id}/draft-run"),
    // Connections.
    (SomeRole, "GET /connections, POST /connections"),
    (Read, "GET /connections/{id}, GET /connections/{id}/uses"),
    (Write, "PUT /connections/{id}, DELETE /connections/{id}, POST /pipelines/{id}/match-connection"),
    // Jobs.
    (SomeRole, "GET /jobs, GET /jobs/facets, GET /jobs/tally, GET /jobs/queue, POST /jobs/bulk, POST /jobs/import"),
    (Read, "POST /jobs, POST /jobs/export, GET /jobs/{id}, GET /jobs/{id}/document, GET /jobs/{id}/offsets"),
    (Read, "GET /jobs/{id}/runs, GET /jobs/{id}/runs/{run}, GET /jobs/{id}/metrics, GET /jobs/{id}/live"),
    (Read, "GET /jobs/{id}/version, GET /templates/{id}/version"),
    (Read, "GET /jobs/{id}/history, GET /jobs/{id}/log, GET /jobs/{id}/log/download, GET /jobs/{id}/queries"),
    (
        Write,
        "PUT /jobs/{id}, DELETE /jobs/{id}, PUT /jobs/{id}/version, POST /jobs/{id}/upgrade, POST /jobs/{id}/detach",
    ),
    (Execute, "POST /jobs/{id}/start, POST /jobs/{id}/stop, POST /jobs/{id}/force-stop, POST /jobs/{id}/acknowledge"),
    (Execute, "POST /jobs/{id}/synchronize, POST /jobs/{id}/balance, POST /jobs/{id}/reset-origin"),
    (Execute, "PUT /jobs/{id}/offsets/{instance}"),
    // Templates, schedules and sequences.
    (SomeRole, "GET /templates, GET /sequences, POST /sequences, GET /schedules, GET /schedules/triggers"),
    (SomeRole, "POST /schedules/forecast, GET /schedules/time-zones"),
    (Read, "POST /templates, GET /templates/{id}, GET /templates/{id}/instances"),
    (
        Read,
        "GET /templates/{id}/instances/{job}/runs, GET /schedules/{id}, GET /sequences/{id}, GET /sequences/{id}/runs",
    ),
    (Write, "PUT /templates/{id}, DELETE /templates/{id}, POST /templates/{id}/archive, POST /templates/{id}/restore"),
    (Write, "PUT /schedules/{id}, DELETE /schedules/{id}, PUT /sequences/{id}, DELETE /sequences/{id}"),
    (Execute, "POST /templates/{id}/rows, POST /templates/{id}/instances, POST /schedules"),
    (Execute, "POST /schedules/{id}/pause, POST /schedules/{id}/resume"),
    (Execute, "POST /sequences/{id}/start, POST /sequences/{id}/stop"),
    // Engines.
    (SomeRole, "GET /engines, GET /engines/search"),
    (Read, "GET /engines/{id}, GET /engines/{id}/history, GET /engines/{id}/log, GET /engines/{id}/log/download"),
    (Read, "POST /engines/{id}/tickets"),
    (Write, "PUT /engines/{id}/settings, POST /engines/{id}/balance, DELETE /engines/{id}"),
];

/// One of everything, owned by the first administrator.
struct Things {
    /// By the first part of a path, or by the name of a further parameter.
    ids: Vec<(&'static str, String)>,
    trashed: String,
    _engine: ScriptedEngine,
}

impl Things {
    async fn create(world: &World) -> Self {
        let (admin, browser) = (&world.admin, world.browser().await);
        let engine = ScriptedEngine::join(admin, profile(MARK, &[])).await;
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
        Self { ids, trashed, _engine: engine }
    }

    async fn share(&mut self, admin: &Client, shares: &[(&String, &str)]) {
        for kind in ["pipelines", "connections", "jobs", "templates", "schedules", "sequences", "engines"] {
            admin.share(self.id(kind), shares).await;
        }
        admin.share(&self.trashed, shares).await;
        admin.delete(&format!("/pipelines/{}", self.trashed)).await.done();
        self.ids.push(("trash", admin.trash().await.remove(0).id));
    }

    fn id(&self, kind: &str) -> &str {
        &self.ids.iter().find(|(own, _)| *own == kind).unwrap_or_else(|| panic!("there is no id for {kind}")).1
    }

    fn fill(&self, template: &str) -> String {
        let kind = short(template).split('/').nth(1).unwrap();
        let parts =
            template.split('/').map(|part| match part.strip_prefix('{').and_then(|part| part.strip_suffix('}')) {
                Some("id") => self.id(kind),
                Some(name) => self.id(name),
                None => part,
            });
        parts.collect::<Vec<_>>().join("/")
    }

    /// A sound body, for the operations that name their thing in it or read it before they look for that.
    fn body(&self, operation: &str) -> Value {
        let (pipeline, job) = (self.id("pipelines"), self.id("jobs"));
        match operation {
            "POST /jobs" | "POST /templates" => json!({"name": "Mine", "pipeline": pipeline}),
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
            _ => json!({}),
        }
    }
}

fn daily(name: &str, job: &str) -> Value {
    let timing = json!({"cron": "0 0 29 2 *", "dialect": "standard", "time_zone": "UTC"});
    json!({"name": name, "action": "start_job", "target": job, "timing": timing})
}

fn short(path: &str) -> &str {
    path.strip_prefix("/api/v1").unwrap_or(path)
}

#[derive(Clone, Copy, Debug)]
enum Who {
    Stranger,
    /// The administrator of another organization.
    Outsider,
    /// Has every permission, and no role.
    Roleless,
    /// Has every role but an administrator's, and no permission.
    Unshared,
    /// As `Unshared`, and may read and write.
    Writer,
    /// As `Unshared`, and may read and execute.
    Executor,
}

enum Expect {
    Status(u16),
    /// An answer that tells nothing of what is not theirs.
    Nothing,
    /// They get through, which shows that the others were not refused for some other reason.
    Success,
    /// It would change the things.
    Untried,
}

fn expectation(who: Who, needs: Needs, operation: &str) -> Expect {
    use Expect::*;
    match (who, needs) {
        (_, Nobody) => Untried,
        (Who::Stranger, _) => Status(401),
        (_, EngineToken | SystemAdministrator) => Status(403),
        (_, ItsUser) => Status(404),
        _ if operation == "DELETE /session" => Untried,
        (Who::Outsider, Administrator) if operation.contains("{id}") => Status(404),
        (Who::Outsider, Administrator) | (Who::Outsider | Who::Unshared, SomeRole | AnyUser) => Nothing,
        (Who::Roleless, AnyUser) => Nothing,
        (_, Administrator) => Status(403),
        (Who::Outsider | Who::Unshared, _) => Status(404),
        // That route is for things of every kind, so it has no one role to ask for.
        (Who::Roleless, _) if operation.contains("/sharing/") => Status(404),
        (Who::Roleless, _) | (Who::Writer, Execute) | (Who::Executor, Write) | (_, Ownership) => Status(403),
        (_, Read) => Success,
        (Who::Writer | Who::Executor, _) => Untried,
    }
}

/// A socket that opens counts as 200.
async fn call(client: &Client, method: &Method, path: &str, body: Value) -> (u16, String) {
    if path.ends_with("/live") {
        return (client.open(short(path)).await.err().unwrap_or(200), String::new());
    }
    let body = if method == Method::GET { Vec::new() } else { body.to_string().into() };
    let reply = client.send(method.clone(), path, body).await;
    (reply.status, reply.text)
}

#[tokio::test]
async fn every_operation_is_refused_to_whoever_lacks_what_it_needs() {
    let world = World::new().await;
    let document = openapi(&world).await;
    let documented: BTreeSet<_> =
        operations(&document).iter().map(|(method, path, _)| format!("{method} {}", short(path))).collect();
    let table: Vec<_> = TABLE.iter().flat_map(|(needs, all)| all.split(", ").map(|one| (one, *needs))).collect();
    let known: BTreeSet<_> = table.iter().map(|(operation, _)| (*operation).to_owned()).collect();
    assert_eq!(Vec::from_iter(documented.symmetric_difference(&known)), [""; 0], "the table and the document differ");

    let mut things = Things::create(&world).await;
    let (outsider, roleless) = (world.outsider().await, world.person("Roleless", &[]).await);
    let mut capable: Vec<Person> = Vec::new();
    for name in ["Unshared", "Writer", "Executor"] {
        capable.push(world.person(name, ALL_BUT_ADMINISTRATOR).await);
    }
    let shares = [(&roleless.id, "write execute"), (&capable[1].id, "write"), (&capable[2].id, "execute")];
    things.share(&world.admin, &shares).await;

    let (stranger, mut faults) = (world.stranger(), Vec::new());
    let callers: [(Who, &Client); 6] = [
        (Who::Stranger, &stranger),
        (Who::Outsider, &outsider),
        (Who::Roleless, &roleless),
        (Who::Unshared, &capable[0]),
        (Who::Writer, &capable[1]),
        (Who::Executor, &capable[2]),
    ];
    for (method, template, _) in operations(&document) {
        let operation = format!("{method} {}", short(template));
        let needs = table.iter().find(|(own, _)| *own == operation).unwrap().1;
        for (who, client) in callers {
            let expected = expectation(who, needs, &operation);
            if matches!(expected, Expect::Untried) {
                continue;
            }
            let (status, text) = call(client, &method, &things.fill(template), things.body(&operation)).await;
            let is_right = match expected {
                Expect::Status(expected) => status == expected && !text.contains(MARK),
                Expect::Nothing => [200, 400].contains(&status) && !text.contains(MARK),
                _ => status == 200,
            };
            faults.extend((!is_right).then(|| format!("{operation} as {who:?}: {status} {text}")));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
