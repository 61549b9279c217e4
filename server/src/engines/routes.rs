//! Engines over HTTP, as users see them.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::Engine;
use millrace_protocol::ticket::{Grant, Ticket};
use utoipa_axum::routes;

use super::{registry, tickets};
use crate::Hub;
use crate::error::Result;
use crate::http::{Json, Path, Routes};
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_engines)).routes(routes!(remove_engine)).routes(routes!(create_ticket))
}

/// Lists the registered engines, oldest first.
#[utoipa::path(get, path = "/engines", tag = "engines", responses((status = OK, body = Vec<Engine>)))]
async fn list_engines(caller: Caller, State(hub): State<Hub>) -> Result<Json<Vec<Engine>>> {
    registry::fleet(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Removes an engine and revokes its token.
///
/// An online engine must have no active jobs. The runs of an offline one end as failed.
#[utoipa::path(delete, path = "/engines/{id}", tag = "engines", responses((status = NO_CONTENT)))]
async fn remove_engine(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| registry::remove(tx, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Gives a ticket with which to call the engine directly for the next minute.
#[utoipa::path(post, path = "/engines/{id}/tickets", tag = "engines", responses((status = OK, body = Ticket)))]
async fn create_ticket(
    caller: Caller,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(grant): Json<Grant>,
) -> Result<Json<Ticket>> {
    tickets::issue(&hub.store.read(&caller.actor).await?, &hub.keys, &id, grant).await.map(Json)
}
