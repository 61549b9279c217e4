//! Set-based pipelines and their jobs: their back end's settings, what a job cannot have, and its queries.

use millrace_model::EngineType::{self, Snowflake, Transformer};
use millrace_model::{connection, secrets};
use millrace_protocol::link::FromEngine;
use millrace_protocol::{
    Connection, ConnectionUses, EngineProfile, ImportReport, Job, JobAction, MAX_QUERY_CHARS, QUERIES_PER_JOB,
    RunQuery, Template,
};
use serde_json::{Value, json};

use crate::harness::{Client, ScriptedEngine, World, computing, eventually, on_every_database, profile, server};

on_every_database!(a_job_keeps_its_latest_queries_whole, queries_stay_with_their_organization_and_go_with_their_job,);

fn id(number: i64) -> String {
    format!("{number:032x}")
}

fn query(number: i64, job: &str) -> RunQuery {
    let (job, sql) = (job.to_owned(), format!("SELECT {number}"));
    RunQuery { id: id(number), at: number, job, run: id(71), stage: Some("write".to_owned()), sql }
}

async fn published(user: &Client, engine_type: EngineType) -> String {
    user.published(&computing(engine_type, json!({"host": "db.test", "login": "s3cret"}))).await
}

async fn new_job(user: &Client) -> String {
    user.post("/jobs", json!({"name": "Sums", "pipeline": published(user, Snowflake).await})).await.ok::<Job>().id
}

async fn numbers(user: &Client, route: &str) -> Vec<i64> {
    user.get(route).await.ok::<Vec<RunQuery>>().iter().map(|query| query.at).collect()
}

/// Returns once the last is stored.
async fn send(engine: &ScriptedEngine, user: &Client, queries: Vec<RunQuery>) {
    let RunQuery { at, job, .. } = queries.last().unwrap().clone();
    engine.say(FromEngine::Queries { queries });
    eventually("the queries", async || numbers(user, &format!("/jobs/{job}/queries")).await.contains(&at)).await;
}

async fn a_job_keeps_its_latest_queries_whole(world: World) {
    let admin = &world.admin;
    let (job, other) = (new_job(admin).await, new_job(admin).await);
    let (engine, route) = (ScriptedEngine::join(admin, profile("one", &[])).await, format!("/jobs/{job}/queries"));
    let queries = vec![
        query(1, &job),
        RunQuery { stage: Some("sum".to_owned()), sql: "é".repeat(MAX_QUERY_CHARS), ..query(2, &job) },
        RunQuery { run: "no id".to_owned(), ..query(9, &job) },
        query(1, &job),
        query(1, &other),
        RunQuery { run: id(72), sql: "\0".repeat(MAX_QUERY_CHARS + 1), ..query(3, &job) },
    ];
    send(&engine, admin, queries.clone()).await;

    let kept: Vec<RunQuery> = admin.get(&route).await.ok();
    assert!(kept.len() == 3 && kept[..2] == queries[..2] && kept[2].sql == "\u{fffd}".repeat(MAX_QUERY_CHARS));
    assert_eq!(numbers(admin, &format!("{route}?stage=write")).await, [1, 3]);
    assert_eq!(numbers(admin, &format!("{route}?stage=write&run={}", id(72))).await, [3]);
    assert_eq!(admin.get(&format!("{route}?stage=%00")).await.bad_field(), "stage");

    let last = QUERIES_PER_JOB.cast_signed() + 2;
    send(&engine, admin, (4..=last).map(|number| query(number, &job)).collect()).await;
    assert_eq!(numbers(admin, &route).await, (3..=last).collect::<Vec<_>>());
    assert_eq!(numbers(admin, &format!("/jobs/{other}/queries")).await, [1]);
}

async fn queries_stay_with_their_organization_and_go_with_their_job(world: World) {
    let (admin, outsider) = (&world.admin, world.outsider().await);
    let (job, their_job) = (new_job(admin).await, new_job(&outsider).await);
    let theirs = ScriptedEngine::join(&outsider, profile("theirs", &[])).await;
    send(&theirs, &outsider, vec![query(1, &job), query(2, &their_job)]).await;
    send(&ScriptedEngine::join(admin, profile("one", &[])).await, admin, vec![query(3, &job)]).await;

    let route = format!("/jobs/{job}/queries");
    assert_eq!(numbers(admin, &route).await, [3]);
    outsider.get(&route).await.refused(404);
    admin.delete(&format!("/jobs/{job}")).await.done();
    assert_eq!(world.database.column("job_queries", "statement").await, ["SELECT 2"]);
}

#[tokio::test]
async fn a_set_based_job_has_one_instance_and_a_snowflake_job_no_failover() {
    let world = World::new().await;
    let admin = &world.admin;
    let (spark, snowflake) = (published(admin, Transformer).await, published(admin, Snowflake).await);
    let with = |pipeline: &str, field: &str, value: Value| json!({"name": "Sums", "pipeline": pipeline, field: value});
    for (pipeline, engine_type, field, value) in [
        (&spark, Transformer, "instance_count", json!(2)),
        (&snowflake, Snowflake, "instance_count", json!(2)),
        (&snowflake, Snowflake, "failover", json!("stay_up")),
        (&snowflake, Snowflake, "max_failovers", json!(3)),
        (&snowflake, Snowflake, "max_failures_per_engine", json!(3)),
    ] {
        let (sound, refused) = (with(pipeline, "instance_count", json!(1)), with(pipeline, field, value));
        let job: Job = admin.post("/jobs", sound.clone()).await.ok();
        let template: Template = admin.post("/templates", sound).await.ok();
        assert_eq!((job.engine_type, template.engine_type), (engine_type, engine_type));
        for (collection, id) in [("jobs", job.id), ("templates", template.id)] {
            assert_eq!(admin.post(&format!("/{collection}"), refused.clone()).await.bad_field(), field);
            assert_eq!(admin.put(&format!("/{collection}/{id}"), refused.clone()).await.bad_field(), field);
        }
    }

    let job: Job = admin.post("/jobs", with(&spark, "failover", json!("never_twice"))).await.ok();
    let _collector = ScriptedEngine::join(admin, profile("records", &[])).await;
    let _own = ScriptedEngine::join(admin, EngineProfile { engine_type: Transformer, ..profile("spark", &[]) }).await;
    let job = admin.start(&job.id).await;
    assert_eq!(job.engines[0].name, "spark");
    for action in [JobAction::Synchronize, JobAction::Balance] {
        assert!(admin.command(&job.id, action.path()).await.refused(409).message.contains("is not moved"));
    }
}

#[tokio::test]
async fn a_pipelines_own_settings_hold_a_secret_or_a_connection_and_its_type_stays() {
    let world = World::new().await;
    let admin = &world.admin;
    let detail = admin.pipeline(&published(admin, Snowflake).await).await;
    assert!(secrets::referenced_id(detail.document.settings["login"].as_str().unwrap()).is_some());
    let retyped = json!({"revision": detail.revision, "document": computing(Transformer, json!({}))});
    assert_eq!(admin.put(&format!("/pipelines/{}/draft", detail.summary.id), retyped).await.bad_field(), "engine");

    let file = [json!({"host": "db.test"}), json!({"connection": "Warehouse"})].map(|own| computing(Snowflake, own));
    let [stripped, named] = &admin.post("/pipelines/import", json!(file)).await.ok::<ImportReport>().pipelines[..]
    else {
        panic!("two pipelines were imported")
    };
    let needed: Vec<_> = stripped.secrets_needed.iter().map(|it| (it.stage.as_deref(), it.field.as_deref())).collect();
    assert_eq!(needed, [(None, Some("login"))]);
    assert_eq!((&*named.connections_needed[0].name, named.secrets_needed.len()), ("Warehouse", 0));

    let chosen: Connection = admin.post("/connections", server("Lake", "db.test", "s3cret")).await.ok();
    let request = json!({"name": "Warehouse", "connection": chosen.id});
    admin.post(&format!("/pipelines/{}/match-connection", named.id), request).await.ok::<Value>();
    assert_eq!(admin.pipeline(&named.id).await.document.settings["connection"], connection::reference(&chosen.id));
    let uses: ConnectionUses = admin.get(&format!("/connections/{}/uses", chosen.id)).await.ok();
    assert_eq!(uses.documents[0].pipeline.id, named.id);
}
