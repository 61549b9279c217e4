//! The part of a subscription's form that is about its webhook.

use leptos::prelude::*;
use millrace_protocol::{Webhook, WebhookAuth, WebhookAuthKind, WebhookHeader, WebhookPreset};

use super::inputs::{chosen, lines, select, word};
use crate::api::Submission;
use crate::kit::*;

const METHODS: [(&str, &str); 4] = [("POST", "POST"), ("PUT", "PUT"), ("GET", "GET"), ("DELETE", "DELETE")];
const LOGINS: [(&str, &str); 5] = [
    ("none", "None"),
    ("basic", "Basic"),
    ("bearer", "Bearer token"),
    ("api_key", "API key"),
    ("oauth2", "OAuth 2 client credentials"),
];

#[derive(Clone, Copy)]
pub struct WebhookForm {
    url: RwSignal<String>,
    secret_url: RwSignal<bool>,
    method: RwSignal<String>,
    /// `Name: value`, one on each line.
    headers: RwSignal<String>,
    content_type: RwSignal<String>,
    body: RwSignal<String>,
    login: RwSignal<String>,
    name: RwSignal<String>,
    secret: RwSignal<String>,
    token_url: RwSignal<String>,
    scope: RwSignal<String>,
    signing_secret: RwSignal<String>,
}

impl WebhookForm {
    pub fn new(webhook: Webhook) -> Self {
        let headers: Vec<_> =
            webhook.headers.iter().map(|header| format!("{}: {}", header.name, header.value)).collect();
        let text = RwSignal::new;
        Self {
            url: text(webhook.url),
            secret_url: RwSignal::new(webhook.secret_url),
            method: text(word(webhook.method)),
            headers: text(headers.join("\n")),
            content_type: text(webhook.content_type),
            body: text(webhook.body),
            login: text(word(webhook.auth.kind)),
            name: text(webhook.auth.name),
            secret: text(webhook.auth.secret),
            token_url: text(webhook.auth.token_url),
            scope: text(webhook.auth.scope),
            signing_secret: text(webhook.signing_secret),
        }
    }

    /// With only what is shown for this preset.
    pub fn webhook(self, preset: WebhookPreset) -> Webhook {
        let plain = Webhook { preset, url: self.url.get(), body: self.body.get(), ..Default::default() };
        if preset != WebhookPreset::Custom {
            return plain;
        }
        let header = |line: &str| {
            let (name, value) = line.split_once(':').unwrap_or((line, ""));
            WebhookHeader { name: name.trim().to_owned(), value: value.trim().to_owned() }
        };
        let (name, secret, token_url, scope) =
            (self.name.get(), self.secret.get(), self.token_url.get(), self.scope.get());
        Webhook {
            secret_url: self.secret_url.get(),
            method: chosen(self.method),
            headers: self.headers.read().lines().filter(|line| !line.trim().is_empty()).map(header).collect(),
            content_type: self.content_type.get(),
            auth: WebhookAuth { kind: chosen(self.login), name, secret, token_url, scope },
            signing_secret: self.signing_secret.get(),
            ..plain
        }
    }

    pub fn fields(self, preset: WebhookPreset, submission: Submission) -> AnyView {
        let error = move |field| submission.field_error(field);
        let (hint, blank) = match preset {
            WebhookPreset::Custom => ("Its path and query can hold values.", "All of the event’s values, as JSON"),
            WebhookPreset::Slack => ("That of an incoming webhook. It is kept as a secret.", "A summary, with a link"),
            WebhookPreset::Teams => {
                ("That of a workflow’s webhook. It is kept as a secret.", "A card with a summary and a link")
            }
        };
        let url = view! { <TextField label="URL" value=self.url required=true placeholder="https://" hint error=error("action.url") /> };
        let body = lines("Body", self.body, blank, error("action.body"));
        if preset != WebhookPreset::Custom {
            return view! { {url}{body} }.into_any();
        }
        view! {
            {url}
            <label class="tick secret-url"><input type="checkbox" bind:checked=self.secret_url />"Keep the URL as a secret"</label>
            <div class="field-pairs">
                {select("Method", self.method, &METHODS)}
                <TextField label="Content type" value=self.content_type placeholder="application/json" error=error("action.content_type") />
                {lines("Headers", self.headers, "X-Team: data", error("action.headers"))}
                {body}
                {select("Authentication", self.login, &LOGINS)}
                {move || self.login_fields(chosen(self.login), submission)}
                <TextField
                    label="Signing secret"
                    value=self.signing_secret
                    kind="password"
                    autocomplete="new-password"
                    hint="With one, each request is signed."
                    error=error("action.signing_secret")
                />
            </div>
        }
        .into_any()
    }

    fn login_fields(self, kind: WebhookAuthKind, submission: Submission) -> AnyView {
        let (name, secret) = match kind {
            WebhookAuthKind::None => return ().into_any(),
            WebhookAuthKind::Basic => (Some("User name"), "Password"),
            WebhookAuthKind::Bearer => (None, "Token"),
            WebhookAuthKind::ApiKey => (Some("Key’s header"), "Key"),
            WebhookAuthKind::Oauth2 => (Some("Client id"), "Client secret"),
        };
        let error = move |field| submission.field_error(field);
        let oauth = (kind == WebhookAuthKind::Oauth2).then(|| {
            view! {
                <TextField label="Token URL" value=self.token_url required=true error=error("action.auth.token_url") />
                <TextField label="Scope" value=self.scope error=error("action.auth.scope") />
            }
        });
        view! {
            {name.map(|label| view! { <TextField label value=self.name required=true error=error("action.auth.name") /> })}
            <TextField label=secret value=self.secret kind="password" autocomplete="new-password" required=true error=error("action.auth.secret") />
            {oauth}
        }
        .into_any()
    }
}
