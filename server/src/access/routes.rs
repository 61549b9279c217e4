//! Sharing over HTTP.

use axum::extract::State;
use millrace_protocol::{NewSharing, Sharing};
use utoipa_axum::routes;

use super::{may, sharing};
use crate::Hub;
use crate::error::Result;
use crate::http::{Json, Path, Routes};
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_sharing, set_sharing))
}

/// Tells who owns a pipeline, connection, job, template, schedule, sequence or engine, and with whom it is shared.
#[utoipa::path(get, path = "/sharing/{id}", tag = "sharing", responses((status = OK, body = Sharing)))]
async fn get_sharing(
    caller: Caller<may::Enter>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Sharing>> {
    sharing::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Replaces a thing's shares, and may hand it over. It is for its owner or an administrator.
#[utoipa::path(put, path = "/sharing/{id}", tag = "sharing", responses((status = OK, body = Sharing)))]
async fn set_sharing(
    caller: Caller<may::Enter>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(new): Json<NewSharing>,
) -> Result<Json<Sharing>> {
    hub.store.write(&caller.actor, async |tx| sharing::set(tx, &id, &new).await).await.map(Json)
}
