//! Data SLAs over HTTP. They are shared as their topology is.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{NewSla, Sla};
use utoipa_axum::routes;

use super::{commands, views};
use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Routes};
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_slas, create_sla)).routes(routes!(get_sla, edit_sla, delete_sla))
}

/// Lists a topology's data SLAs, with how each of their jobs stands.
#[utoipa::path(get, path = "/topologies/{id}/slas", tag = "slas", responses((status = OK, body = Vec<Sla>)))]
async fn list_slas(
    caller: Caller<may::ReadTopology>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Vec<Sla>>> {
    views::list(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Sets a data SLA on jobs of a topology.
#[utoipa::path(post, path = "/topologies/{id}/slas", tag = "slas", responses((status = OK, body = Sla)))]
async fn create_sla(
    caller: Caller<may::WriteTopology>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(new): Json<NewSla>,
) -> Result<Json<Sla>> {
    hub.store.write(&caller.actor, async |tx| commands::create(tx, &id, &new).await).await.map(Json)
}

/// Gives a data SLA, with how each of its jobs stands.
#[utoipa::path(get, path = "/slas/{id}", tag = "slas", responses((status = OK, body = Sla)))]
async fn get_sla(caller: Caller<may::ReadSla>, State(hub): State<Hub>, Path(id): Path<String>) -> Result<Json<Sla>> {
    views::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Replaces a data SLA. Disabling it, or changing its objective, resolves its alerts.
#[utoipa::path(put, path = "/slas/{id}", tag = "slas", responses((status = OK, body = Sla)))]
async fn edit_sla(
    caller: Caller<may::WriteSla>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(new): Json<NewSla>,
) -> Result<Json<Sla>> {
    hub.store.write(&caller.actor, async |tx| commands::edit(tx, &id, &new).await).await.map(Json)
}

/// Deletes a data SLA, and resolves its alerts.
#[utoipa::path(delete, path = "/slas/{id}", tag = "slas", responses((status = NO_CONTENT)))]
async fn delete_sla(
    caller: Caller<may::WriteSla>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| commands::delete(tx, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}
