//! The audit trail.

use millrace_protocol::{AuditEntry, Page};
use serde_json::{Value, json};

use crate::harness::{Client, World, copying, eventually, on_every_database};

on_every_database!(changes_and_sign_ins_are_recorded_with_their_origin, entries_are_kept_for_the_set_time);

async fn search(admin: &Client, query: &str) -> Vec<AuditEntry> {
    admin.get(&format!("/audit?{query}")).await.ok::<Page<AuditEntry>>().items
}

async fn changes_and_sign_ins_are_recorded_with_their_origin(mut world: World) {
    world.config.proxies = vec!["127.0.0.1".parse().unwrap()];
    let world = world.restart().await;
    let (admin, ann) = (&world.admin, world.person("Ann", &["pipeline_editor"]).await);
    let script = world.stranger().with_token(&ann.token("api").await.token).with_header("x-forwarded-for", "192.0.2.7");
    let id = script.import(&copying("=1+1 Überweisung")).await;
    ann.share(&id, &[(&admin.invite("Bob", &[]).await.user.id, "write")]).await;
    ann.delete(&format!("/pipelines/{id}")).await.done();
    world.stranger().post("/session", json!({"email": "ann@example.test", "password": "a wrong s3cret"})).await;
    eventually("the failure to be noted", async || !search(admin, "search=sign_in_failed").await.is_empty()).await;

    let entries = search(admin, &format!("user={}", ann.id)).await;
    let story: Vec<_> = entries.iter().rev().map(|it| format!("{} {}", it.subject.noun(), it.action)).collect();
    let expected = "user password_chosen, user signed_in, token created, pipeline created, pipeline shared, \
        pipeline deleted, user sign_in_failed";
    assert_eq!(story.join(", "), expected);
    let of_pipeline = search(admin, "search=%C3%BCberweisung").await;
    let origin = |at: usize| (of_pipeline[at].token.as_deref(), of_pipeline[at].address.as_deref());
    assert_eq!([origin(2), origin(0)], [(Some("For a test"), Some("192.0.2.7")), (None, Some("127.0.0.1"))]);
    assert_eq!(of_pipeline[1].detail, "Owner: Ann. Shared with: Bob (read, write).");
    assert_eq!(search(admin, &format!("subject=pipeline&to={}", of_pipeline[2].at)).await, []);

    let file = admin.get("/audit/download").await.text;
    assert!(file.contains(",pipeline,'=1+1 Überweisung,") && !file.contains("s3cret"), "{file}");
    assert_eq!(file.lines().count(), 1 + search(admin, "").await.len());
    let theirs = search(&*world.outsider().await, "subject=organization").await;
    assert_eq!(theirs.iter().map(|entry| entry.user.name.as_str()).collect::<Vec<_>>(), ["System administrator"]);
}

async fn entries_are_kept_for_the_set_time(world: World) {
    world.admin.put("/organization/settings", json!({"audit_days_kept": 10})).await.ok::<Value>();
    let aged = "UPDATE events SET at = at - CASE WHEN action = 'configured' THEN 9 ELSE 11 END * 86400000";
    let world = world.restart_after(aged).await;
    eventually("old entries to go", async || search(&world.admin, "").await.len() == 1).await;
    assert_eq!(search(&world.admin, "").await[0].detail, "audit_days_kept: 90 to 10.");
}
