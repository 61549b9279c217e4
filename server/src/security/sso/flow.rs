//! The two halves of a sign-in. Between them the hub keeps nothing: the browser carries a sealed cookie.

use axum::http::{HeaderMap, HeaderValue, header};
use millrace_protocol::{API, BeginSso, FinishSso};
use serde::{Deserialize, Serialize};
use tower_sessions::cookie::time::Duration;
use tower_sessions::cookie::{Cookie, SameSite};

use super::provider::{Challenge, Provider};
use super::{arrival, settings};
use crate::error::{Error, Result};
use crate::security::{sessions, users};
use crate::store::{Actor, Origin};
use crate::{Hub, keys};

const LIFETIME: Duration = Duration::minutes(10);
/// What the cookie is sealed for.
const PURPOSE: &str = "single sign-on";

#[derive(Serialize, Deserialize)]
struct Attempt {
    organization: String,
    challenge: Challenge,
    expires_at: i64,
}

/// Gives the provider's address, and the cookie to set.
pub async fn begin(hub: &Hub, request: &BeginSso) -> Result<(String, HeaderValue)> {
    let email = users::normalise_email(&request.email)?;
    let organization = settings::organization_of(&hub.store, &email).await?.ok_or_else(not_set_up)?;
    let (settings, secret) =
        settings::load(&hub.store.read(&Actor::system(&organization)).await?, hub).await?.ok_or_else(not_set_up)?;
    let (url, challenge) = Provider::discover(hub, &settings, secret).await?.authorize(&settings.scopes, &email);
    let expires_at = hub.store.now().await? + LIFETIME.whole_seconds() * 1000;
    let attempt = serde_json::to_string(&Attempt { organization, challenge, expires_at }).map_err(Error::internal)?;
    // Strict does no harm: the provider sends the browser to a page of ours, and that page calls `finish`.
    let cookie = Cookie::build((cookie_name(hub), hub.keys.seal(&attempt, PURPOSE)?))
        .path(format!("{API}/sso"))
        .max_age(LIFETIME)
        .http_only(true)
        .same_site(SameSite::Strict)
        .secure(hub.is_secure());
    Ok((url, cookie.to_string().try_into().map_err(Error::internal)?))
}

pub async fn finish(hub: &Hub, headers: &HeaderMap, request: &FinishSso, origin: Origin) -> Result<Actor> {
    let now = hub.store.now().await?;
    let is_this = |it: &Attempt| now < it.expires_at && keys::hash(&it.challenge.state) == keys::hash(&request.state);
    let stale = || Error::unauthorized("This sign-in has expired, or was begun in another browser. Begin again.");
    let Attempt { organization, challenge, .. } = attempt_in(hub, headers).filter(is_this).ok_or_else(stale)?;
    let (settings, secret) =
        settings::load(&hub.store.read(&Actor::system(&organization)).await?, hub).await?.ok_or_else(stale)?;
    let wanted = if settings.groups.is_empty() { vec!["email"] } else { vec!["email", &settings.groups_claim] };
    let claims = Provider::discover(hub, &settings, secret).await?.claims(&request.code, challenge, &wanted).await?;
    arrival::admit(hub, Actor { origin, ..Actor::system(&organization) }, &settings, &claims).await
}

fn attempt_in(hub: &Hub, headers: &HeaderMap) -> Option<Attempt> {
    let lines = headers.get_all(header::COOKIE).into_iter().filter_map(|line| line.to_str().ok());
    let cookie = lines.flat_map(Cookie::split_parse).flatten().find(|cookie| cookie.name() == cookie_name(hub))?;
    serde_json::from_str(&hub.keys.unseal(cookie.value(), PURPOSE)?).ok()
}

fn cookie_name(hub: &Hub) -> String {
    format!("{}-sso", sessions::cookie_name(hub))
}

fn not_set_up() -> Error {
    Error::bad_request("There is no single sign-on for that address. Sign in with a password.").at("email")
}
