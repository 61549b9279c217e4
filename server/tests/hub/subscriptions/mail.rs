//! Mail, through the server of `scripts/services`.

use millrace_protocol::DeliveryStatus::{Delivered, Failed, Pending};
use millrace_server::{HubConfig, OutboundConfig};
use serde_json::{Value, json};

use super::{COMMITTED, commit, deliveries, fresh_domain, mailbox, new, settled, subscribe, test};
use crate::harness::{World, copying, eventually, open};

#[tokio::test]
async fn a_value_adds_no_header_to_a_mail() {
    let (world, domain) = (World::new().await.with_outbound().await, fresh_domain());
    let (admin, to) = (&world.admin, [format!("ann@{domain}"), format!("bob@{domain}")]);
    let action = json!({"type": "email", "to": to, "subject": "Né: {{COMMIT_MESSAGE}}", "body": "See {{LINK}}"});
    let id = subscribe(admin, COMMITTED, action).await;
    let pipeline = admin.import(&copying("Copy")).await;
    admin
        .post(&format!("/pipelines/{pipeline}/versions"), json!({"message": "Hi\r\nBcc: x@a.test"}))
        .await
        .ok::<Value>();
    assert_eq!(settled(admin, &id).await[0].status, Delivered);

    let mail = mailbox(&domain).remove(0);
    assert_eq!((&mail["from"], &mail["to"]), (&json!("hub@millrace.test"), &json!(to)));
    assert_eq!((&mail["headers"]["Subject"], &mail["headers"]["Bcc"]), (&json!("Né: Hi  Bcc: x@a.test"), &Value::Null));
    assert_eq!(mail["body"].as_str().unwrap().trim(), format!("See http://hub.test/pipelines/{pipeline}"));
    for to in [json!([]), json!(["ann"]), json!(["a@a.test\r\nBcc: x@a.test"]), json!(["a@a.test, b@a.test"])] {
        let refused = admin.post("/subscriptions", new(COMMITTED, json!({"type": "email", "to": to}))).await;
        assert_eq!(refused.bad_field(), "action.to");
    }
}

#[tokio::test]
async fn a_closed_mailbox_ends_it_for_itself_alone_and_a_busy_one_is_retried() {
    let (world, domain) = (World::new().await.with_outbound().await, fresh_domain());
    let mail_to = |names: &[&str]| json!({"type": "email", "to": names.iter().map(|name| format!("{name}@{domain}")).collect::<Vec<_>>()});
    let partly = subscribe(&world.admin, COMMITTED, mail_to(&["refused", "ann"])).await;
    let later = subscribe(&world.admin, COMMITTED, mail_to(&["later"])).await;
    commit(&world.admin, "Copy").await;

    let failed = settled(&world.admin, &partly).await.remove(0);
    assert!(failed.status == Failed && failed.outcome.starts_with("It went to 1 of 2, but not refused@"), "{failed:?}");
    let mail = mailbox(&domain).remove(0);
    assert!(mail["headers"]["Subject"].as_str().unwrap().ends_with("published v1 of “Copy”."), "{mail}");
    assert!(mail["body"].as_str().unwrap().contains("COMMIT_MESSAGE: Ready"), "{mail}");
    eventually("the first attempt", async || deliveries(&world.admin, &later).await[0].outcome.contains("451")).await;
    assert_eq!(deliveries(&world.admin, &later).await[0].status, Pending);
}

#[tokio::test]
async fn a_busy_mailbox_holds_up_no_other_and_its_retries_repeat_nothing() {
    let (world, domain) = (World::new().await.with_outbound().await, fresh_domain());
    let to = ["later", "ann"].map(|name| format!("{name}@{domain}"));
    let id = subscribe(&world.admin, COMMITTED, json!({"type": "email", "to": to})).await;
    commit(&world.admin, "Copy").await;
    let latest = async || deliveries(&world.admin, &id).await.remove(0);
    eventually("the second attempt to end", async || {
        let delivery = latest().await;
        delivery.attempts >= 2 && delivery.next_attempt_at.is_some()
    })
    .await;
    assert!(latest().await.outcome.starts_with("It went to 1 of 2, but not later@"));
    assert_eq!(mailbox(&domain).len(), 1);
}

#[tokio::test]
async fn a_subscription_says_why_nothing_can_trigger_it() {
    let world = World::new().await.with_outbound().await;
    let ann = world.person("Ann", &["notification_user"]).await;
    let id = subscribe(&ann, COMMITTED, json!({"type": "email", "to": ["ann@example.test"]})).await;
    let problem = async || {
        world.admin.get(&format!("/subscriptions/{id}")).await.ok::<serde_json::Value>()["problem"].to_string()
    };
    assert!(problem().await.contains("Ann, who owns it or saved it last, lacks the role Pipeline User"));
    world.admin.post(&format!("/users/{}/deactivate", ann.id), json!(null)).await.ok::<serde_json::Value>();
    assert!(problem().await.contains("is deactivated"));
}

#[tokio::test]
async fn the_hub_logs_in_over_tls_to_a_server_that_it_trusts() {
    let (mut world, domain) = (World::new().await.with_outbound().await, fresh_domain());
    let id = subscribe(&world.admin, COMMITTED, json!({"type": "email", "to": [format!("ann@{domain}")]})).await;
    let service = |name: &str| std::env::var(format!("MILLRACE_TEST_SMTP_{name}")).unwrap();
    for (scheme, password, port, is_trusted, expected) in [
        ("smtp", "p%40ss%20word", "STARTTLS", true, "took it"),
        ("smtps", "p%40ss%20word", "TLS", true, "took it"),
        ("smtps", "wrong", "TLS", true, "535"),
        ("smtps", "p%40ss%20word", "TLS", false, "certificate"),
    ] {
        world.config.outbound.smtp_url = Some(format!("{scheme}://sender:{password}@127.0.0.1:{}", service(port)));
        world.config.outbound.smtp_ca = is_trusted.then(|| service("PEM").into());
        world = world.restart().await;
        let outcome = test(&world.admin, &id).await.outcome;
        assert!(outcome.contains(expected), "{outcome}");
    }
    assert_eq!(mailbox(&domain).len(), 2);
}

#[tokio::test]
async fn a_hub_does_not_start_with_options_that_it_cannot_use() {
    let world = World::new().await;
    let mail = |url: &str, from: &str| OutboundConfig {
        smtp_url: Some(url.into()),
        mail_from: Some(from.into()),
        ..Default::default()
    };
    for (outbound, part) in [
        (mail("imap://ann:s3cret@a.test", "hub@a.test"), "smtp://HOST:PORT"),
        (mail("smtp://a.test", "hub"), "--mail-from"),
        (OutboundConfig { webhook_allow: vec!["a.test:80".into()], ..Default::default() }, "`a.test:80`"),
    ] {
        let refusal = open(HubConfig { outbound, ..world.config.clone() }).await.err().unwrap().to_string();
        assert!(refusal.contains(part) && !refusal.contains("s3cret"), "{refusal}");
    }
}
