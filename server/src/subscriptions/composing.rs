//! Making the request or the mail of a delivery. That is done for each attempt, so that no secret rests in the outbox
//! and a subscription that has been mended can send what failed.

use millrace_model::notifications::{Occasion, text_of, with_parameters};
use millrace_model::{Pipeline, scalar_text};
use millrace_protocol::{
    SubscriptionAction, SubscriptionMail, Webhook, WebhookAuth, WebhookAuthKind, WebhookHeader, WebhookPreset,
};
use serde_json::{Value, json};

use super::entities::delivery;
use super::outbox::Payload;
use super::sending::{Call, Letter};
use super::template::{Escape, fill};
use super::values::Values;
use super::{find, notices, publishing, webhooks};
use crate::Hub;
use crate::error::{Error, Result};
use crate::store::{Tx, decode};

const JSON: &str = "application/json";

pub enum Message {
    Call(Box<Call>),
    Letter(Letter),
}

/// A refusal says why it can never be sent as things are.
pub async fn compose(tx: &Tx, hub: &Hub, delivery: &delivery::Model) -> Result<Message> {
    let with_origin = |mut values: Values, link: &str| {
        values.entry(link.to_owned()).or_default().insert_str(0, &hub.origins[0]);
        values
    };
    match decode(&delivery.payload)? {
        Payload::Letter(letter) => Ok(Message::Letter(letter)),
        Payload::Event { values, saved_by } => {
            let (row, values) = (find(tx, &delivery.about).await?, with_origin(values, "LINK"));
            if row.saved_by != saved_by && !publishing::may_hear(tx, &row, &delivery.things()).await? {
                return Err(Error::forbidden(
                    "Someone who may not know of this event has since edited the subscription.",
                ));
            }
            match decode(&row.action)? {
                SubscriptionAction::Email(mail) => Ok(letter(mail, "{{SUMMARY}}", "LINK", &values)),
                SubscriptionAction::Webhook(_) => {
                    let webhook = webhooks::open(tx, hub, &row).await?.ok_or(Error::Raced)?;
                    Ok(Message::Call(Box::new(call(&webhook, &values)?)))
                }
            }
        }
        Payload::PipelineMail { to, is_alert, values } => {
            let mail = SubscriptionMail { to, ..Default::default() };
            Ok(letter(mail, notices::headline(is_alert), "PIPELINE_URL", &with_origin(values, "PIPELINE_URL")))
        }
        Payload::PipelineWebhook { document, values } => {
            let webhook = webhook_of(&hub.vault.open(tx, *document).await?).map_err(Error::bad_request)?;
            Ok(Message::Call(Box::new(call(&webhook, &with_origin(values, "PIPELINE_URL"))?)))
        }
    }
}

pub fn call(webhook: &Webhook, values: &Values) -> Result<Call> {
    let content_type = Some(webhook.content_type.trim()).filter(|given| !given.is_empty()).unwrap_or(JSON);
    let escape = body_escape(webhook);
    let body = match (webhook.body.trim(), webhook.preset) {
        ("", WebhookPreset::Custom) => json!(values).to_string(),
        ("", WebhookPreset::Slack) => fill(r#"{"text": "{{SUMMARY}} <{{LINK}}|Open in Millrace>"}"#, values, escape),
        ("", WebhookPreset::Teams) => fill(&teams_card().to_string(), values, escape),
        _ => fill(&webhook.body, values, escape),
    };
    let headers = webhook.headers.iter().map(|header| {
        let header = webhooks::header(&header.name, &fill(&header.value, values, Escape::Line));
        header.map_err(|error| error.at("action.headers"))
    });
    Ok(Call {
        method: webhook.method,
        url: webhooks::url("action.url", &webhook.url, values)?,
        headers: headers.collect::<Result<_>>()?,
        content_type: webhooks::header_value(content_type).map_err(|error| error.at("action.content_type"))?,
        body,
        auth: webhook.auth.clone(),
        signing_secret: webhook.signing_secret.clone(),
    })
}

pub fn body_escape(webhook: &Webhook) -> Escape {
    match (webhook.preset, webhook.content_type.trim()) {
        (WebhookPreset::Slack, _) => Escape::Slack,
        (_, "") => Escape::Json,
        (_, content_type) => Escape::of_content_type(content_type),
    }
}

/// An Adaptive Card. Unlike a text block, a text run is not read as Markdown.
fn teams_card() -> Value {
    let card = json!({
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": [{"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": "{{SUMMARY}}"}]}],
        "actions": [{"type": "Action.OpenUrl", "title": "Open in Millrace", "url": "{{LINK}}"}],
    });
    json!({"type": "message", "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}]})
}

fn letter(mail: SubscriptionMail, headline: &str, link: &str, values: &Values) -> Message {
    let subject = fill(if mail.subject.trim().is_empty() { headline } else { &mail.subject }, values, Escape::Line);
    let text = if mail.body.trim().is_empty() {
        let details = values.iter().filter(|(name, value)| !value.is_empty() && ![link, "SUMMARY"].contains(&&***name));
        let details: String = details.map(|(name, value)| format!("{name}: {value}\n")).collect();
        format!("{}\n{}\n\n{details}", fill(headline, values, Escape::Line), values[link])
    } else {
        fill(&mail.body, values, Escape::None)
    };
    Message::Letter(Letter { to: mail.to, subject, text, html: None, attachments: Vec::new() })
}

/// The one webhook of a document whose secrets are open.
fn webhook_of(document: &Pipeline) -> Result<Webhook, String> {
    let first =
        |on: Occasion| Some((on.webhook_fields(), document.notified(on.webhooks()).pop()?.as_object()?.clone()));
    let (fields, settings) = Occasion::ALL.into_iter().find_map(first).ok_or("The webhook has no settings.")?;
    let resolve = |text: &str, escape: Escape| with_parameters(text, &document.parameters, |value| escape.apply(value));
    let setting = |name, escape| resolve(&text_of(&fields, &settings, name), escape);
    let header = |row: &Value| {
        let cell = |name: &str| resolve(&scalar_text(&row[name]).unwrap_or_default(), Escape::None);
        Ok(WebhookHeader { name: cell("name")?, value: cell("value")? })
    };
    let headers = settings.get("headers").and_then(Value::as_array).into_iter().flatten();
    let content_type = setting("content_type", Escape::None)?;
    let logs_in = setting("basic_login", Escape::None)? == "true";
    Ok(Webhook {
        url: setting("url", Escape::None)?,
        method: serde_json::from_value(setting("method", Escape::None)?.into()).map_err(|error| error.to_string())?,
        headers: headers.map(header).collect::<Result<_, String>>()?,
        body: setting("body", Escape::of_content_type(&content_type))?,
        content_type,
        auth: WebhookAuth {
            kind: if logs_in { WebhookAuthKind::Basic } else { WebhookAuthKind::None },
            name: setting("username", Escape::None)?,
            secret: setting("password", Escape::None)?,
            ..Default::default()
        },
        ..Default::default()
    })
}
