//! Secrets stay out of documents, and reach only the right engine for the right address.

use std::fs;

use millrace_model::Pipeline;
use millrace_model::secrets::{Address, referenced_id};
use millrace_protocol::link::Redeemed;
use millrace_protocol::ticket::Ticket;
use millrace_protocol::{EngineProfile, Job, Outcome, PipelineDetail};
use millrace_server::HubConfig;
use serde_json::{Value, json};

use crate::harness::{Client, ScriptedEngine, World, eventually, on_every_database, open, profile, uploading};

const SECRET: &str = "t0p/s3cret+x";

on_every_database!(
    no_stored_document_holds_a_secret,
    a_run_redeems_its_own_secrets_for_their_address,
    an_authoring_ticket_redeems_on_its_engine,
    a_secret_does_not_follow_a_change_of_address,
    secrets_that_nothing_refers_to_are_pruned,
    every_secret_outlasts_a_rotation_of_the_key_even_one_that_is_cut_short,
);

pub async fn remote_engine(user: &Client, name: &str) -> ScriptedEngine {
    let libraries = vec!["basic".to_owned(), "remote".to_owned()];
    ScriptedEngine::join(user, EngineProfile { libraries, ..profile(name, &[]) }).await
}

/// The request for the secret of an [`uploading`] pipeline, as if its stage pointed at `host`.
pub fn redemption(document: &Pipeline, host: &str, on_behalf_of: Value) -> Value {
    let secret = referenced_id(document.stages[1].settings["login"].as_str().unwrap()).unwrap();
    let address = [("type", "upload"), ("host", "${HOST}"), ("parameters.HOST", host)];
    let address: Address = address.into_iter().map(|(name, value)| (name.to_owned(), value.to_owned())).collect();
    json!({"secret": secret, "address": address, "on_behalf_of": on_behalf_of})
}

pub async fn ticket(user: &Client, engine: &ScriptedEngine, grant: Value) -> Value {
    let ticket: Ticket = user.post(&format!("/engines/{}/tickets", engine.welcome.engine), grant).await.ok();
    json!({"ticket": ticket.token})
}

async fn no_stored_document_holds_a_secret(world: World) {
    let admin = &world.admin;
    let id = admin.import(&uploading(SECRET)).await;
    let mut document = uploading("${LOGIN}");
    document.parameters.insert("LOGIN".to_owned(), "default s3cret".to_owned());
    let saved = admin.save(&id, 1, &document).await;
    assert!(saved.status == 200 && !saved.text.contains("s3cret"), "{}", saved.text);
    assert_eq!(admin.save(&id, 2, &document).await.ok::<PipelineDetail>().revision, 2, "the same secret is no change");
    admin.publish(&id).await.ok::<Value>();
    let job: Job =
        admin.post("/jobs", json!({"name": "x", "pipeline": id, "parameters": {"LOGIN": "job s3cret"}})).await.ok();
    assert!(referenced_id(&job.parameters["LOGIN"]).is_some());

    let foreign = json!({"id": "x", "type": "unknown", "settings": {"conf.password": "foreign s3cret"}});
    document.stages.push(serde_json::from_value(foreign).unwrap());
    admin.edit(&id, &document).await;
    for (table, column, rows) in
        [("pipeline_documents", "body", 2), ("jobs", "parameters", 1), ("secrets", "sealed", 4)]
    {
        let stored = world.database.column(table, column).await;
        assert!(stored.len() == rows && !stored.concat().contains("s3cret"), "{table}: {stored:?}");
    }
}

async fn a_run_redeems_its_own_secrets_for_their_address(world: World) {
    let pipeline = world.admin.published(&uploading(SECRET)).await;
    let unrelated = world.admin.pipeline(&world.admin.import(&uploading("another secret")).await).await.document;
    let world = world.restart().await;
    let (admin, mut engine) = (&world.admin, remote_engine(&world.admin, "one").await);
    let bystander = remote_engine(admin, "two").await;
    let job: Job = admin.post("/jobs", json!({"name": "Send", "pipeline": pipeline})).await.ok();
    admin.start(&job.id).await;
    let run = engine.given(&job.id).await;
    let redeem = async |token: &str, document, host| {
        admin.with_token(token).post("/secrets/redeem", redemption(document, host, json!({"run": run.run}))).await
    };
    assert_eq!(redeem(&engine.token, &run.document, "files.test").await.ok::<Redeemed>().value, SECRET);
    redeem(&engine.token, &run.document, "elsewhere.test").await.refused(403);
    redeem(&engine.token, &unrelated, "files.test").await.refused(403);
    redeem(&bystander.token, &run.document, "files.test").await.refused(403);
    engine.end(&run, Outcome::Finished, 0).await;
    redeem(&engine.token, &run.document, "files.test").await.refused(403);
}

async fn an_authoring_ticket_redeems_on_its_engine(world: World) {
    let admin = &world.admin;
    let (engine, other) = (remote_engine(admin, "one").await, remote_engine(admin, "two").await);
    let document = admin.pipeline(&admin.import(&uploading(SECRET)).await).await.document;
    let redeem = async |host, principal| {
        admin.with_token(&engine.token).post("/secrets/redeem", redemption(&document, host, principal)).await
    };
    let author = json!({"allow": "author"});
    assert_eq!(redeem("files.test", ticket(admin, &engine, author.clone()).await).await.ok::<Redeemed>().value, SECRET);
    let moved = redeem("elsewhere.test", ticket(admin, &engine, author.clone()).await).await.refused(403);
    assert!(moved.message.contains("another address"));
    redeem("files.test", ticket(admin, &other, author).await).await.refused(403);
    let monitor = json!({"allow": "monitor", "job": admin.new_job(&[]).await});
    redeem("files.test", ticket(admin, &engine, monitor).await).await.refused(403);
    redeem("files.test", json!({"ticket": "e30.AAAA"})).await.refused(403);
}

async fn a_secret_does_not_follow_a_change_of_address(world: World) {
    let admin = &world.admin;
    let id = admin.published(&uploading(SECRET)).await;
    let job = json!({"name": "x", "pipeline": id, "parameters": {"HOST": "elsewhere.test"}});
    let mut document = admin.pipeline(&id).await.document;
    document.parameters["HOST"] = "elsewhere.test".to_owned();
    admin.edit(&id, &document).await;
    for reply in [admin.post("/jobs", job).await, admin.publish(&id).await] {
        let issue = reply.refused(422).verdict.unwrap().issues.remove(0);
        assert!(issue.to_string().starts_with("write, login: This secret was saved for another address"), "{issue}");
    }
    document.stages[1].settings["login"] = json!(SECRET);
    admin.edit(&id, &document).await;
    admin.publish(&id).await.ok::<Value>();
}

async fn secrets_that_nothing_refers_to_are_pruned(world: World) {
    let id = world.admin.published(&uploading("published")).await;
    for typed in ["t", "ty", "typed"] {
        world.admin.edit(&id, &uploading(typed)).await;
    }
    world.database.execute("UPDATE secrets SET touched_at = 0").await;
    world.admin.edit(&id, &uploading("retyped")).await;
    let world = world.restart().await;
    // What remains: the version's, the draft's, and the one that undo could bring back.
    eventually("two orphans to go", async || world.database.column("secrets", "id").await.len() == 3).await;
    world.admin.publish(&id).await.ok::<Value>();
}

async fn every_secret_outlasts_a_rotation_of_the_key_even_one_that_is_cut_short(mut world: World) {
    let pipeline = world.admin.published(&uploading(SECRET)).await;
    let (document, key) = (world.admin.pipeline(&pipeline).await.document, world.config.data_dir.join("hub.key"));
    let rotating = HubConfig { rotate_key: true, ..world.config.clone() };
    assert!(open(rotating.clone()).await.err().unwrap().to_string().contains("another hub is using"));

    for is_cut_short in [true, false] {
        let (seed, sealed) = (fs::read_to_string(&key).unwrap(), world.database.column("secrets", "sealed").await);
        if is_cut_short {
            fs::write(&key, format!("{}\n{seed}", "A".repeat(43))).unwrap();
        }
        world.config.rotate_key = !is_cut_short;
        world = world.restart().await;
        assert!(!fs::read_to_string(&key).unwrap().contains(seed.trim()));
        assert_ne!(world.database.column("secrets", "sealed").await, sealed);
        let mut files =
            fs::read_dir(&world.config.data_dir).unwrap().map(|entry| fs::read(entry.unwrap().path()).unwrap());
        assert!(files.any(|content| content == seed.as_bytes()), "the former key is kept for backups");

        let engine = remote_engine(&world.admin, &is_cut_short.to_string()).await;
        let request =
            redemption(&document, "files.test", ticket(&world.admin, &engine, json!({"allow": "author"})).await);
        assert_eq!(
            world.admin.with_token(&engine.token).post("/secrets/redeem", request).await.ok::<Redeemed>().value,
            SECRET
        );
    }
}
