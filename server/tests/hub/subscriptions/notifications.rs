//! A pipeline's own notifications.

use millrace_model::secrets::{referenced_id, slots};
use millrace_model::{Pipeline, RuleKind};
use millrace_protocol::link::{FromEngine, RuleAlert, Troubles};
use millrace_protocol::{DeliveryStatus, Job, Outcome};
use serde_json::{Value, from_value, json};

use super::endpoint::Endpoint;
use super::{fresh_domain, mailbox, settled};
use crate::harness::{ScriptedEngine, World, copying, on_every_database, profile};

on_every_database!(a_pipeline_tells_of_its_states_and_its_alerts);

fn notifying(notifications: Value) -> Pipeline {
    let mut document = Pipeline { notifications: from_value(notifications).unwrap(), ..copying("Copy") };
    document.parameters.extend([("TEAM".into(), "ops".into()), ("DB_PASSWORD".into(), "db s3cret".into())]);
    document
}

async fn a_pipeline_tells_of_its_states_and_its_alerts(world: World) {
    let (world, endpoint, domain) = (world.with_outbound().await, Endpoint::start().await, fresh_domain());
    let admin = &world.admin;
    let body = r#"{"state": "{{PIPELINE_STATE}}", "read": {{PIPELINE_INPUT_RECORDS_COUNT}}, "team": "${TEAM}"}"#;
    let mut document = notifying(json!({
        "emails": [format!("${{TEAM}}@{domain}")],
        "webhooks": [{
            "url": endpoint.url("/state/s3cret"), "body": body, "headers": [{"name": "X-Key", "value": "s3cret key"}],
            "basic_login": true, "username": "ann", "password": "pw",
        }],
        "alert_emails": [format!("duty@{domain}")],
        "alert_webhooks": [{"url": endpoint.url("/alert"), "content_type": "text/plain", "body": "{{ALERT_NAME}}"}],
    }));
    let rule = |id: &str, mails: bool| json!({"id": id, "kind": "metric", "enabled": true, "condition": "${true}", "settings": {"sends_mail": mails}});
    document.rules = from_value(json!([rule("loud", true), rule("quiet", false)])).unwrap();
    let job = json!({"name": "Nightly", "pipeline": admin.published(&document).await, "parameters": {"TEAM": "data"}});
    let job = admin.post("/jobs", job).await.ok::<Job>().id;
    let mut engine = ScriptedEngine::join(admin, profile("one", &[])).await;
    admin.start(&job).await;
    let run = engine.given(&job).await;
    engine.running(&run, 10).await;

    let slot = slots(&run.document, &Default::default()).into_iter().find(|slot| slot.field.ends_with(".url")).unwrap();
    let redemption =
        json!({"secret": referenced_id(&slot.value), "address": slot.address, "on_behalf_of": {"run": run.run}});
    let refusal = admin.with_token(&engine.token).post("/secrets/redeem", redemption).await.refused(403);
    assert_eq!(refusal.message, "Only the hub uses that secret.");

    let alert = |rule: &str| RuleAlert {
        job: job.clone(),
        rule: rule.into(),
        label: rule.into(),
        kind: RuleKind::Metric,
        raised_at: 1,
        summary: "Too many.".into(),
    };
    engine.say(FromEngine::Troubles(Troubles { alerts: vec![alert("loud"), alert("quiet")], stalls: Vec::new() }));
    let mut alerts: Vec<_> = endpoint.await_count("/alert", 2).await.into_iter().map(|request| request.body).collect();
    alerts.sort();
    assert_eq!(alerts, ["loud", "quiet"]);
    engine.end(&run, Outcome::Finished, 25).await;

    let all = settled(admin, &job).await;
    assert!(all.len() == 5 && all.iter().all(|delivery| delivery.status == DeliveryStatus::Delivered), "{all:?}");
    let request = endpoint.received("/state/s3cret").remove(0);
    assert_eq!(request.json(), json!({"state": "FINISHED", "read": 25, "team": "data"}));
    assert_eq!((request.header("authorization"), request.header("x-key")), ("Basic YW5uOnB3", "s3cret key"));
    let mut mails: Vec<_> =
        mailbox(&domain).iter().map(|mail| format!("{} {}", mail["to"][0], mail["headers"]["Subject"])).collect();
    mails.sort();
    let expected = [
        format!(r#""data@{domain}" "The pipeline of the job “Nightly” is now FINISHED.""#),
        format!(r#""duty@{domain}" "The job “Nightly” raised the alert “loud”.""#),
    ];
    assert_eq!(mails, expected);
    for (table, column) in [("pipeline_documents", "body"), ("deliveries", "payload")] {
        assert!(!world.database.column(table, column).await.concat().contains("s3cret"), "{table}");
    }
}

#[tokio::test]
async fn no_secret_can_be_led_to_another_webhook() {
    let world = World::new().await;
    let (admin, first) = (&world.admin, json!({"url": "https://a.test/", "basic_login": true, "password": "pw"}));
    let id = admin.import(&notifying(json!({"webhooks": [first]}))).await;
    let sealed = admin.pipeline(&id).await.document.notified("webhooks").remove(0);
    for (change, field, part) in [
        (json!({"url": "https://b.test/"}), "password", "another address"),
        (json!({"body": sealed["password"]}), "body", "another address"),
        (json!({"body": "${DB_PASSWORD}"}), "body", "holds a secret"),
        (json!({"body": "{{ALERT_TEXT}}"}), "body", "no value named ALERT_TEXT"),
    ] {
        admin.edit(&id, &notifying(json!({"webhooks": [super::with(sealed.clone(), change)]}))).await;
        let issues = admin.publish(&id).await.refused(422).verdict.unwrap().issues;
        let place = Some(format!("notifications.webhooks[0].{field}"));
        assert!(issues.len() == 1 && issues[0].field == place && issues[0].message.contains(part), "{issues:?}");
    }
}
