//! What a webhook sends, and how it proves who sends it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Stands for a secret in every answer. Sent back, it keeps that secret, as long as the address is the same.
pub const KEPT_SECRET: &str = "(kept)";

/// The path and query of its URL, its headers' values and its body can hold `{{NAME}}`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Webhook {
    pub preset: WebhookPreset,
    pub url: String,
    /// Whether the URL is itself a credential, as those of Slack and Teams always are.
    pub secret_url: bool,
    pub method: WebhookMethod,
    pub headers: Vec<WebhookHeader>,
    /// `application/json` if it is blank.
    pub content_type: String,
    /// If it is blank, the preset's message is sent, or else all of the event's values as JSON.
    pub body: String,
    pub auth: WebhookAuth,
    /// The key of `X-Millrace-Signature`. If it is blank, nothing is signed.
    pub signing_secret: String,
}

impl std::fmt::Debug for Webhook {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Webhook")
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WebhookPreset {
    #[default]
    Custom,
    Slack,
    Teams,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "UPPERCASE")]
pub enum WebhookMethod {
    #[default]
    Post,
    Put,
    Get,
    Delete,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct WebhookHeader {
    pub name: String,
    pub value: String,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct WebhookAuth {
    #[serde(rename = "type")]
    pub kind: WebhookAuthKind,
    /// The user, the API key's header, or the OAuth client's id.
    pub name: String,
    /// The password, the token, the API key, or the OAuth client's secret.
    pub secret: String,
    /// For OAuth.
    pub token_url: String,
    /// For OAuth, if it takes any.
    pub scope: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum WebhookAuthKind {
    #[default]
    None,
    Basic,
    Bearer,
    ApiKey,
    /// With the client credentials grant.
    Oauth2,
}
