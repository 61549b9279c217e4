//! Checking a subscription's webhook, and keeping its secrets.

use axum::http::{HeaderName, HeaderValue};
use millrace_model::notifications::check_placeholders;
use millrace_model::secrets::{Address, is_secret_name};
use millrace_protocol::{EventKind, KEPT_SECRET, Webhook, WebhookAuth, WebhookAuthKind, WebhookPreset};
use serde::de::IgnoredAny;
use url::Url;

use super::composing;
use super::entities::subscription;
use super::template::{Escape, fill};
use super::values::{self, Values};
use crate::error::{Error, Result};
use crate::store::{Tx, decode};
use crate::{Hub, secrets, text};

const MAX_HEADERS: usize = 20;
const MAX_LINE_CHARS: usize = 4000;
/// The hub writes these itself.
const OWN_HEADERS: [&str; 7] =
    ["host", "content-length", "content-type", "transfer-encoding", "connection", "upgrade", "expect"];
/// The URLs of these services are credentials, whichever preset is chosen.
const SECRET_HOSTS: [&str; 4] = ["hooks.slack.com", ".webhook.office.com", ".logic.azure.com", ".powerplatform.com"];

/// The webhook as it is to be sealed, with the secrets that it keeps of the one that it replaces.
pub fn checked(given: &Webhook, old: Option<&Webhook>, event: EventKind) -> Result<Webhook> {
    let mut webhook = Webhook { url: given.url.trim().to_owned(), auth: checked_auth(&given.auth)?, ..given.clone() };
    restore_secrets(&mut webhook, old)?;
    if webhook.headers.len() > MAX_HEADERS {
        return Err(Error::bad_request(format!("There can be at most {MAX_HEADERS} headers.")).at("action.headers"));
    }
    template("action.url", &line("action.url", &webhook.url)?, event)?;
    template("action.body", &webhook.body, event)?;
    line("action.content_type", &webhook.content_type)?;
    line("action.signing_secret", &webhook.signing_secret)?;
    for header in &webhook.headers {
        let field = "action.headers";
        template(field, &line(field, &header.value)?, event)?;
        if is_secret_name(&line(field, &header.name)?) || header.name.eq_ignore_ascii_case("cookie") {
            let message = "Headers are shown to all who may read this. Choose “API key” to send a credential in one.";
            return Err(Error::bad_request(message).at(field));
        }
    }
    let call = composing::call(&webhook, &values::samples(event, "", 0))?;
    let host = call.url.host_str().unwrap_or_default();
    webhook.secret_url |= webhook.preset != WebhookPreset::Custom || SECRET_HOSTS.iter().any(|end| host.ends_with(end));
    let is_json = matches!(composing::body_escape(&webhook), Escape::Json | Escape::Slack);
    match serde_json::from_str::<IgnoredAny>(&call.body) {
        _ if !is_json && webhook.body.trim().is_empty() => {
            Err(Error::bad_request("Write a body. The one that is sent by default is JSON.").at("action.body"))
        }
        Err(error) if is_json && !webhook.content_type.contains("ndjson") => {
            let message = format!("The body is not JSON: {error}. Put text values in quotes, as \"{{{{SUMMARY}}}}\".");
            Err(Error::bad_request(message).at("action.body"))
        }
        _ => Ok(webhook),
    }
}

pub fn template(field: &str, text: &str, event: EventKind) -> Result<()> {
    let text = text::prose("template", text).map_err(|error| error.at(field))?;
    check_placeholders(&text, &event.names()).map_err(|fault| Error::bad_request(fault).at(field))
}

/// Its messages never quote the URL, which may be a secret.
pub fn url(field: &str, template: &str, values: &Values) -> Result<Url> {
    let refuse = |message: &str| Error::bad_request(message).at(field);
    let malformed = || refuse("Write the whole URL, as in https://example.com/hook.");
    let rest = template.strip_prefix("https://").or(template.strip_prefix("http://")).ok_or_else(malformed)?;
    let authority = rest.split(['/', '\\', '?', '#']).next().unwrap_or_default();
    if authority.is_empty() || authority.contains(|letter: char| letter.is_whitespace() || letter.is_control()) {
        return Err(malformed());
    }
    if authority.contains('{') {
        return Err(refuse("A value can go in the URL's path or query, but not in its host."));
    }
    if authority.contains('@') {
        return Err(refuse("Take the login out of the URL, and choose basic authentication."));
    }
    Url::parse(&fill(template, values, Escape::Url)).map_err(|_| malformed())
}

pub fn header(name: &str, value: &str) -> Result<(HeaderName, HeaderValue)> {
    let malformed = |_| Error::bad_request("A header's name is letters, digits and hyphens, such as X-Team.");
    let name = HeaderName::try_from(name.trim()).map_err(malformed)?;
    if OWN_HEADERS.contains(&name.as_str()) || name.as_str().starts_with("x-millrace-") {
        return Err(Error::bad_request(format!("The hub sets the header {name} itself.")));
    }
    Ok((name, header_value(value)?))
}

pub fn header_value(value: &str) -> Result<HeaderValue> {
    HeaderValue::from_bytes(value.as_bytes()).map_err(|_| Error::bad_request("A header's value must be one line."))
}

/// Its host and port, which are shown even if its URL is a secret.
pub fn target(webhook: &Webhook) -> Result<String> {
    Ok(url("action.url", &webhook.url, &Values::new())?.authority().to_owned())
}

pub fn without_secrets(mut webhook: Webhook) -> Webhook {
    let url = webhook.secret_url.then_some(&mut webhook.url);
    for secret in url.into_iter().chain([&mut webhook.auth.secret, &mut webhook.signing_secret]) {
        if !secret.is_empty() {
            KEPT_SECRET.clone_into(secret);
        }
    }
    webhook
}

/// The URL is sealed together with the credentials, so nothing that is done to the row can part them.
pub async fn seal(tx: &Tx, hub: &Hub, subscription: &str, webhook: &Webhook) -> Result<String> {
    hub.vault.keep(tx, subscription, &address(subscription), &tx.encode(webhook)?).await
}

pub async fn open(tx: &Tx, hub: &Hub, row: &subscription::Model) -> Result<Option<Webhook>> {
    let Some(id) = &row.secret_id else { return Ok(None) };
    decode(&hub.vault.reveal(tx, id, &address(&row.id)).await?).map(Some)
}

fn address(subscription: &str) -> Address {
    Address::from([(secrets::NEVER_LENT.to_owned(), subscription.to_owned())])
}

fn restore_secrets(new: &mut Webhook, old: Option<&Webhook>) -> Result<()> {
    let restore = |field: &str, secret: &mut String, kept: Option<&String>| {
        if secret == KEPT_SECRET {
            let message = "A secret stays with the address and the use that it was saved for. Enter it again.";
            let kept = kept.filter(|kept| !kept.is_empty());
            secret.clone_from(kept.ok_or_else(|| Error::bad_request(message).at(field))?);
        }
        Ok::<_, Error>(())
    };
    // Were a typed URL compared with a secret one, the answer would tell whether it was guessed right.
    let keeps_url = new.url == KEPT_SECRET;
    new.secret_url |= keeps_url;
    restore("action.url", &mut new.url, old.map(|old| &old.url))?;
    let old = old.filter(|old| keeps_url || !old.secret_url && old.url == new.url);
    restore("action.signing_secret", &mut new.signing_secret, old.map(|old| &old.signing_secret))?;
    let auth = &mut new.auth;
    let old = old.map(|old| &old.auth).filter(|old| old.kind == auth.kind && old.token_url == auth.token_url);
    restore("action.auth.secret", &mut auth.secret, old.map(|old| &old.secret))
}

/// With only what its kind uses.
fn checked_auth(given: &WebhookAuth) -> Result<WebhookAuth> {
    use WebhookAuthKind::*;
    let needed = |name: &str, text: &str, is_used: bool| match format!("action.auth.{name}") {
        _ if !is_used => Ok(String::new()),
        field if text.trim().is_empty() => Err(Error::bad_request("This authentication needs a value here.").at(field)),
        field => line(&field, text),
    };
    let kind = given.kind;
    let auth = WebhookAuth {
        kind,
        name: needed("name", given.name.trim(), matches!(kind, Basic | ApiKey | Oauth2))?,
        secret: needed("secret", &given.secret, kind != None)?,
        token_url: needed("token_url", given.token_url.trim(), kind == Oauth2)?,
        scope: line("action.auth.scope", if kind == Oauth2 { given.scope.trim() } else { "" })?,
    };
    match kind {
        ApiKey => drop(header(&auth.name, "").map_err(|error| error.at("action.auth.name"))?),
        Oauth2 => drop(url("action.auth.token_url", &auth.token_url, &Values::new())?),
        None | Basic | Bearer => {}
    }
    Ok(auth)
}

fn line(field: &str, text: &str) -> Result<String> {
    if text.contains(char::is_control) {
        return Err(Error::bad_request("This must be one line, without control characters.").at(field));
    }
    text::within("text", text, MAX_LINE_CHARS).map_err(|error| error.at(field))
}
