//! Single sign-on over HTTP.

use axum::Extension;
use axum::extract::State;
use axum::http::{HeaderMap, header};
use axum::response::IntoResponse;
use millrace_protocol::{BeginSso, FinishSso, NewSso, Sso, SsoRedirect, User};
use tower_sessions::Session;
use utoipa_axum::routes;

use super::{flow, settings};
use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Routes};
use crate::security::{Caller, sessions};
use crate::store::Origin;

pub fn public_routes() -> Routes {
    Routes::new().routes(routes!(begin_sso)).routes(routes!(finish_sso))
}

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_sso, set_sso, turn_sso_off))
}

/// Tells where a browser is to sign in, and sets a cookie that the end of the sign-in needs.
#[utoipa::path(post, path = "/sso/begin", tag = "security", responses((status = OK, body = SsoRedirect)))]
async fn begin_sso(State(hub): State<Hub>, Json(request): Json<BeginSso>) -> Result<impl IntoResponse> {
    let (url, cookie) = flow::begin(&hub, &request).await?;
    Ok(([(header::SET_COOKIE, cookie)], Json(SsoRedirect { url })))
}

/// Signs in with the provider's code, and sets the session's cookie.
#[utoipa::path(post, path = "/sso/finish", tag = "security", responses((status = OK, body = User)))]
async fn finish_sso(
    State(hub): State<Hub>,
    Extension(origin): Extension<Origin>,
    session: Session,
    headers: HeaderMap,
    Json(request): Json<FinishSso>,
) -> Result<Json<User>> {
    sessions::welcome(&hub, &session, &flow::finish(&hub, &headers, &request, origin).await?).await.map(Json)
}

/// Gives the organization's identity provider, without its client secret.
#[utoipa::path(get, path = "/organization/sso", tag = "organization", responses((status = OK, body = Sso)))]
async fn get_sso(caller: Caller<may::Administer>, State(hub): State<Hub>) -> Result<Json<Sso>> {
    settings::get(&hub.store.read(&caller.actor).await?, &hub).await.map(Json)
}

/// Sets the organization's identity provider, provided that it answers.
#[utoipa::path(put, path = "/organization/sso", tag = "organization", responses((status = OK, body = Sso)))]
async fn set_sso(
    caller: Caller<may::Administer>,
    State(hub): State<Hub>,
    Json(new): Json<NewSso>,
) -> Result<Json<Sso>> {
    settings::set(&hub, &caller.actor, &new).await.map(Json)
}

/// Turns single sign-on off. Those who have no password then need a reset link.
#[utoipa::path(delete, path = "/organization/sso", tag = "organization", responses((status = OK, body = Sso)))]
async fn turn_sso_off(caller: Caller<may::Administer>, State(hub): State<Hub>) -> Result<Json<Sso>> {
    hub.store.write(&caller.actor, async |tx| settings::turn_off(tx, &hub).await).await.map(Json)
}
