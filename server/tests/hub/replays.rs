//! What a replay ticket gets an engine.

use millrace_protocol::link::Redeemed;
use millrace_protocol::{Job, ReplayOrder};
use serde_json::{Value, json};

use crate::harness::{ScriptedEngine, World, on_every_database, uploading};
use crate::secrets::{redemption, remote_engine, ticket};

on_every_database!(a_ticket_stands_for_one_version_with_the_jobs_values_and_its_secrets);

async fn a_ticket_stands_for_one_version_with_the_jobs_values_and_its_secrets(world: World) {
    let admin = &world.admin;
    let (engine, other) = (remote_engine(admin, "one").await, remote_engine(admin, "two").await);
    let with = |login: &str, parameters: [&str; 2]| {
        let mut document = uploading(login);
        document.parameters.extend(parameters.map(|name| (name.to_owned(), "default".to_owned())));
        document
    };
    let pipeline = admin.published(&with("old secret", ["KEPT", "DROPPED"])).await;
    let old = admin.pipeline(&pipeline).await.document;
    let new_job = json!({"name": "Send", "pipeline": pipeline, "parameters": {"KEPT": "own", "DROPPED": "own"}});
    let job: Job = admin.post("/jobs", new_job).await.ok();
    let version = admin.revise(&pipeline, &with("new secret", ["KEPT", "ADDED"])).await;
    let grant = |version: &str| json!({"allow": "replay", "job": job.id, "version": version});
    let ask =
        async |engine: &ScriptedEngine, route, body: Value| admin.with_token(&engine.token).post(route, body).await;

    let pass = ticket(admin, &engine, grant(&version.id)).await;
    let order: ReplayOrder = ask(&engine, "/replay-order", pass.clone()).await.ok();
    assert_eq!((&order.version, &order.job_name), (&version.number, &job.name));
    let values = ["KEPT", "ADDED", "DROPPED"].map(|name| order.document.parameters.get(name).map(String::as_str));
    assert_eq!(values, [Some("own"), Some("default"), None]);

    let redeem = |document, host| redemption(document, host, json!({"replay": pass["ticket"]}));
    let secret: Redeemed = ask(&engine, "/secrets/redeem", redeem(&order.document, "files.test")).await.ok();
    assert_eq!(secret.value, "new secret");
    ask(&engine, "/secrets/redeem", redeem(&order.document, "elsewhere.test")).await.refused(403);
    ask(&engine, "/secrets/redeem", redeem(&old, "files.test")).await.refused(403);
    ask(&other, "/secrets/redeem", redeem(&order.document, "files.test")).await.refused(403);

    ask(&other, "/replay-order", pass.clone()).await.refused(403);
    admin.post("/replay-order", pass.clone()).await.refused(403);
    let monitor = ticket(admin, &engine, json!({"allow": "monitor", "job": job.id})).await;
    ask(&engine, "/replay-order", monitor).await.refused(403);
    let foreign = admin.job(&admin.new_job(&[]).await).await.version.id;
    let refusal = ask(&engine, "/replay-order", ticket(admin, &engine, grant(&foreign)).await).await.refused(404);
    assert_eq!(refusal.field.as_deref(), Some("version"));

    let mut moved = with("newer secret", ["KEPT", "ADDED"]);
    moved.stages[1].settings["host"] = json!("${KEPT}");
    let moved = ticket(admin, &engine, grant(&admin.revise(&pipeline, &moved).await.id)).await;
    assert!(ask(&engine, "/replay-order", moved).await.refused(422).message.contains("another address"));
}
