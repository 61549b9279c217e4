//! The options that say what a subscription is for, and what it sends.

use anyhow::{Result, bail};
use clap::Args;
use millrace_protocol::{
    EventKind, NewSubscription, SubscriptionAction, Webhook, WebhookAuthKind, WebhookHeader, WebhookMethod,
    WebhookPreset,
};
use serde::de::DeserializeOwned;

use crate::output::BadUsage;
use crate::remote::settings::{set, without_empty};

/// In an edit, what is not given stays as it is.
#[derive(Args)]
pub struct Options {
    /// What to list it as
    #[arg(long)]
    pub name: Option<String>,
    /// Such as job_status_changed; `millrace subscription events` lists them
    #[arg(long, value_parser = word::<EventKind>)]
    pub event: Option<EventKind>,
    /// Such as "${TO_COLOR == 'RED'}". An empty one lets every event through
    #[arg(long, value_name = "EXPRESSION")]
    condition: Option<String>,
    /// Call this webhook
    #[arg(long, value_name = "URL", group = "way")]
    webhook: Option<String>,
    /// Post to this incoming webhook of Slack
    #[arg(long, value_name = "URL", group = "way")]
    slack: Option<String>,
    /// Post to this workflow webhook of Microsoft Teams
    #[arg(long, value_name = "URL", group = "way")]
    teams: Option<String>,
    /// Send e-mail to this address; can be repeated
    #[arg(long = "email", value_name = "ADDRESS", group = "way")]
    emails: Option<Vec<String>>,
    /// The mail's subject, with {{NAME}} for a value [default: a summary]
    #[arg(long, value_name = "TEMPLATE")]
    subject: Option<String>,
    /// The body, with {{NAME}} for a value [default: all about the event]
    #[arg(long, value_name = "TEMPLATE")]
    body: Option<String>,
    #[command(flatten)]
    request: RequestOptions,
}

#[derive(Args, Default, PartialEq)]
#[command(next_help_heading = "Webhook")]
struct RequestOptions {
    /// Keep the URL as a secret
    #[arg(long)]
    secret_url: bool,
    /// POST, PUT, GET or DELETE [default: POST]
    #[arg(long, value_parser = word::<WebhookMethod>)]
    method: Option<WebhookMethod>,
    /// Can be repeated. An empty one stands for none
    #[arg(long = "header", value_name = "NAME: VALUE")]
    headers: Option<Vec<String>>,
    /// Values are escaped for it [default: application/json]
    #[arg(long, value_name = "TYPE")]
    content_type: Option<String>,
    /// none, basic, bearer, api_key or oauth2
    #[arg(long, value_name = "TYPE", value_parser = word::<WebhookAuthKind>)]
    auth: Option<WebhookAuthKind>,
    /// The user, the API key's header, or the OAuth client's id
    #[arg(long, value_name = "NAME")]
    auth_name: Option<String>,
    /// The password, the token, the API key, or the OAuth client's secret
    #[arg(long, value_name = "SECRET", env = "MILLRACE_WEBHOOK_SECRET", hide_env_values = true)]
    auth_secret: Option<String>,
    /// Where OAuth gets its token
    #[arg(long, value_name = "URL")]
    token_url: Option<String>,
    /// The scope that OAuth asks for
    #[arg(long)]
    scope: Option<String>,
    /// The key that signs each request
    #[arg(long, value_name = "SECRET", env = "MILLRACE_SIGNING_SECRET", hide_env_values = true)]
    signing_secret: Option<String>,
}

impl Options {
    pub fn has_action(&self) -> bool {
        self.webhook.is_some() || self.slack.is_some() || self.teams.is_some() || self.emails.is_some()
    }

    pub fn apply(self, mut to: NewSubscription) -> Result<NewSubscription> {
        set(&mut to.name, self.name);
        set(&mut to.event, self.event);
        set(&mut to.condition, self.condition);
        let urls = [
            (WebhookPreset::Custom, self.webhook),
            (WebhookPreset::Slack, self.slack),
            (WebhookPreset::Teams, self.teams),
        ];
        let url = urls.into_iter().find_map(|(preset, url)| Some((preset, url?)));
        match to.action {
            SubscriptionAction::Email(_) if url.is_some() => to.action = SubscriptionAction::Webhook(Box::default()),
            SubscriptionAction::Webhook(_) if self.emails.is_some() => {
                to.action = SubscriptionAction::Email(Default::default())
            }
            _ => {}
        }
        match &mut to.action {
            SubscriptionAction::Email(_) if self.request != RequestOptions::default() => {
                bail!(BadUsage("this subscription sends e-mail, so it takes no options for a webhook".into()))
            }
            SubscriptionAction::Email(mail) => {
                set(&mut mail.to, self.emails);
                set(&mut mail.subject, self.subject);
                set(&mut mail.body, self.body);
            }
            SubscriptionAction::Webhook(_) if self.subject.is_some() => {
                bail!(BadUsage("a webhook has no --subject".into()))
            }
            SubscriptionAction::Webhook(webhook) => {
                if let Some((preset, url)) = url {
                    (webhook.preset, webhook.url) = (preset, url);
                }
                set(&mut webhook.body, self.body);
                self.request.apply(webhook)?;
            }
        }
        Ok(to)
    }
}

impl RequestOptions {
    fn apply(self, webhook: &mut Webhook) -> Result<(), BadUsage> {
        let header = |line: String| match line.split_once(':') {
            Some((name, value)) => Ok(WebhookHeader { name: name.trim().to_owned(), value: value.trim().to_owned() }),
            None => Err(BadUsage("write a --header as 'NAME: VALUE'".into())),
        };
        let headers = self.headers.map(|lines| without_empty(lines).into_iter().map(header).collect());
        set(&mut webhook.headers, headers.transpose()?);
        webhook.secret_url |= self.secret_url;
        set(&mut webhook.method, self.method);
        set(&mut webhook.content_type, self.content_type);
        set(&mut webhook.auth.kind, self.auth);
        set(&mut webhook.auth.name, self.auth_name);
        set(&mut webhook.auth.secret, self.auth_secret);
        set(&mut webhook.auth.token_url, self.token_url);
        set(&mut webhook.auth.scope, self.scope);
        set(&mut webhook.signing_secret, self.signing_secret);
        if webhook.auth.kind == WebhookAuthKind::None && self.auth.is_none() && !webhook.auth.secret.is_empty() {
            return Err(BadUsage("say with --auth what the secret is for".into()));
        }
        Ok(())
    }
}

fn word<T: DeserializeOwned>(text: &str) -> Result<T, serde_json::Error> {
    serde_json::from_value(text.into())
}
