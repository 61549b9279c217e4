//! What is refused when a subscription is saved, and what becomes of its secrets.

use millrace_protocol::KEPT_SECRET;
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::{COMMITTED, allowing, new, test, webhook, with};
use crate::harness::{World, on_every_database};

on_every_database!(secrets_are_never_given_back_and_stay_with_their_address);

#[tokio::test]
async fn a_mistake_is_refused_with_its_field() {
    let world = World::new().await;
    let header = |name: &str, value: &str| json!({"headers": [{"name": name, "value": value}]});
    for (change, field, part) in [
        (json!({"url": "ftp://a.test/"}), "url", "whole URL"),
        (json!({"url": "https://{{PIPELINE_NAME}}.a.test/"}), "url", "not in its host"),
        (json!({"url": "https:///{{PIPELINE_NAME}}"}), "url", "whole URL"),
        (json!({"url": "https://ann:pw@a.test/"}), "url", "basic authentication"),
        (json!({"url": KEPT_SECRET}), "url", "Enter it again"),
        (json!({"body": r#"{"job": "{{JOB_NAME}}"}"#}), "body", "no value named JOB_NAME"),
        (json!({"body": r#"{"name": {{PIPELINE_NAME}}}"#}), "body", "not JSON"),
        (json!({"body": "x".repeat(20_001)}), "body", "longer than 20000"),
        (json!({"content_type": "text/plain"}), "body", "Write a body"),
        (header("Host", "b.test"), "headers", "sets the header host itself"),
        (header("X A", "1"), "headers", "letters, digits"),
        (header("X-A", "1\r\nX-B: 2"), "headers", "one line"),
        (header("Authorization", "Bearer x"), "headers", "API key"),
        (json!({"auth": {"type": "bearer"}}), "auth.secret", "needs a value"),
        (
            json!({"auth": {"type": "oauth2", "name": "a", "secret": "b", "token_url": "c"}}),
            "auth.token_url",
            "whole URL",
        ),
    ] {
        let action = with(webhook("https://a.test/"), change);
        let refusal = world.admin.post("/subscriptions", new(COMMITTED, action)).await.refused(400);
        assert!(
            refusal.field == Some(format!("action.{field}")) && refusal.message.contains(part),
            "{part}: {refusal:?}"
        );
    }
    let misspelt = json!({"condition": "${TO_STATUS == 'INACTIVE_EROR'}"});
    let misspelt = with(new("job_status_changed", webhook("https://a.test/")), misspelt);
    assert_eq!(world.admin.post("/subscriptions", misspelt).await.bad_field(), "condition");
    let mail = new(COMMITTED, json!({"type": "email", "to": ["ops@a.test"]}));
    assert!(world.admin.post("/subscriptions", mail).await.refused(409).message.contains("--smtp-url"));
}

async fn secrets_are_never_given_back_and_stay_with_their_address(world: World) {
    let (world, endpoint) = (allowing(world, &["127.0.0.1"]).await, Endpoint::start().await);
    let (admin, url) = (&world.admin, endpoint.url("/s3cret-path"));
    let secrets = json!({"secret_url": true, "auth": {"type": "bearer", "secret": "s3cret-token"}, "signing_secret": "s3cret-key"});
    let created: Value = admin.post("/subscriptions", new(COMMITTED, with(webhook(&url), secrets))).await.ok();
    let (id, shown) = (created["id"].as_str().unwrap(), &created["action"]);
    assert_eq!([&shown["url"], &shown["auth"]["secret"], &shown["signing_secret"]], [KEPT_SECRET; 3]);
    let edit =
        async |change| admin.put(&format!("/subscriptions/{id}"), new(COMMITTED, with(shown.clone(), change))).await;

    let edited: Value = edit(json!({"method": "PUT", "secret_url": false})).await.ok();
    assert_eq!(edited["action"]["url"], KEPT_SECRET);
    test(admin, id).await;
    let request = endpoint.received("/s3cret-path").remove(0);
    assert_eq!((request.method.as_str(), request.header("authorization")), ("PUT", "Bearer s3cret-token"));

    let elsewhere = endpoint.url("/elsewhere");
    assert_eq!(edit(json!({"url": elsewhere})).await.bad_field(), "action.signing_secret");
    assert_eq!(edit(json!({"url": url, "signing_secret": ""})).await.bad_field(), "action.auth.secret");
    let oauth = json!({"auth": {"type": "oauth2", "name": "a", "secret": KEPT_SECRET, "token_url": elsewhere}});
    assert_eq!(edit(oauth).await.bad_field(), "action.auth.secret");

    for route in ["/subscriptions", "/deliveries", "/audit"] {
        assert!(!admin.get(route).await.ok::<Value>().to_string().contains("s3cret"), "{route}");
    }
    for (table, column) in [("subscriptions", "action"), ("deliveries", "payload"), ("secrets", "sealed")] {
        let stored = world.database.column(table, column).await;
        assert!(!stored.is_empty() && !stored.concat().contains("s3cret"), "{table}");
    }
}
