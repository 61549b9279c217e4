//! The mail and the webhooks that an export asks for.

use millrace_model::secrets;
use millrace_stage::{Json, json};

use super::{REGISTRY, export_around, import, pairs};

fn secrets_of(pipeline: &millrace_model::Pipeline) -> Vec<String> {
    secrets::slots(pipeline, REGISTRY.catalog()).into_iter().map(|slot| slot.value).collect()
}

#[test]
fn notifications_are_translated_and_their_secrets_are_known_as_such() {
    let webhook = json!({
        "webhookUrl": "https://chat.example.test/T0/s3cret", "httpMethod": "PUT", "payload": "{{PIPELINE_STATE}} ${TEAM}",
        "contentType": "text/plain", "headers": [{"key": "X-Key", "value": "k3y"}],
        "authType": "BASIC", "username": "ann", "password": "pa55",
    });
    let settings = json!({
        "constants": [{"key": "TEAM", "value": "ops"}], "notifyOnStates": ["START_ERROR", "RUN_ERROR", "FINISHED"],
        "emailIDs": ["${TEAM}@example.test"], "webhookConfigs": [webhook, {"payload": "No address"}],
    });
    let mut export = export_around(&[], settings);
    export["pipelineRules"] = json!({
        "configuration": pairs(json!({"emailIDs": ["duty@example.test"]})),
        "dataRuleDefinitions": [{"id": "big", "lane": "in", "enabled": true, "condition": "${true}", "sendEmail": true}],
    });
    let (pipeline, verdict) = import(&export);

    assert!(verdict.is_valid() && pipeline.unsupported.is_empty(), "{verdict:?}");
    let webhook = json!({
        "name": "chat.example.test", "url": "https://chat.example.test/T0/s3cret", "method": "PUT",
        "content_type": "text/plain", "body": "{{PIPELINE_STATE}} ${TEAM}", "headers": [{"name": "X-Key", "value": "k3y"}],
        "basic_login": true, "username": "ann", "password": "pa55",
    });
    let expected = json!({
        "states": ["RUN_ERROR", "FINISHED"], "emails": ["${TEAM}@example.test"], "webhooks": [webhook],
        "alert_emails": ["duty@example.test"],
    });
    assert_eq!(Json::from(pipeline.notifications.clone()), expected);
    assert_eq!(pipeline.rules[0].setting("sends_mail").as_deref(), Some("true"));
    assert_eq!(secrets_of(&pipeline), ["https://chat.example.test/T0/s3cret", "k3y", "pa55"]);
}

#[test]
fn what_cannot_be_sent_is_set_aside_and_blocks_nothing() {
    let webhooks = json!([
        {"webhookUrl": "https://a.example.test/one", "authType": "DIGEST"},
        {"webhookUrl": "https://a.example.test/two", "payload": "{{PIPELINE_METRICS}}"},
        {"webhookUrl": "https://a.example.test/three", "payload": "{}"},
    ]);
    let settings = json!({"notifyOnStates": ["STOPPED"], "emailIDs": ["nobody"], "webhookConfigs": webhooks});
    let (pipeline, verdict) = import(&export_around(&[], settings));

    assert!(verdict.is_valid(), "{verdict:?}");
    let features: Vec<_> = pipeline.unsupported.iter().map(|kept| kept.feature.as_str()).collect();
    let expected = [
        "An e-mail recipient that the hub cannot send to",
        "A webhook with Digest, OAuth 1 or Kerberos authentication",
        "A webhook that the hub cannot send to",
    ];
    assert_eq!(features, expected);
    assert_eq!(pipeline.notified("webhooks").len(), 1);
    assert_eq!(secrets_of(&pipeline), ["one", "two", "three"].map(|path| format!("https://a.example.test/{path}")));
}
