//! Connections over HTTP.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{Connection, ConnectionQuery, ConnectionUses, NewConnection, Page};
use utoipa_axum::routes;

use super::editing;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::security::Caller;
use crate::{Hub, pipelines};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_connections, create_connection))
        .routes(routes!(get_connection, edit_connection, delete_connection))
        .routes(routes!(list_connection_uses))
}

/// Lists the connections that the caller may use, by name.
#[utoipa::path(get, path = "/connections", tag = "connections", params(ConnectionQuery), responses((status = OK, body = Page<Connection>)))]
async fn list_connections(
    caller: Caller<may::UseConnections>,
    State(hub): State<Hub>,
    Query(query): Query<ConnectionQuery>,
) -> Result<Json<Page<Connection>>> {
    super::list(&hub.store.read(&caller.actor).await?, query).await.map(Json)
}

/// Creates a connection, and seals its secrets.
#[utoipa::path(post, path = "/connections", tag = "connections", responses((status = OK, body = Connection)))]
async fn create_connection(
    caller: Caller<may::EditConnections>,
    State(hub): State<Hub>,
    Json(new): Json<NewConnection>,
) -> Result<Json<Connection>> {
    hub.store.write(&caller.actor, async |tx| editing::create(tx, &hub, &new).await).await.map(Json)
}

/// Gives a connection, with its settings if the caller may write it.
#[utoipa::path(get, path = "/connections/{id}", tag = "connections", responses((status = OK, body = Connection)))]
async fn get_connection(
    caller: Caller<may::ReadConnection>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Connection>> {
    super::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Replaces a connection's name and settings. Runs that start from now on get the new ones.
#[utoipa::path(put, path = "/connections/{id}", tag = "connections", responses((status = OK, body = Connection)))]
async fn edit_connection(
    caller: Caller<may::WriteConnection>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(new): Json<NewConnection>,
) -> Result<Json<Connection>> {
    hub.store.write(&caller.actor, async |tx| editing::edit(tx, &hub, &id, &new).await).await.map(Json)
}

/// Deletes a connection that no draft or version uses.
#[utoipa::path(delete, path = "/connections/{id}", tag = "connections", responses((status = NO_CONTENT)))]
async fn delete_connection(
    caller: Caller<may::WriteConnection>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| editing::delete(tx, &hub, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lists the drafts and versions that use a connection, with their jobs.
#[utoipa::path(get, path = "/connections/{id}/uses", tag = "connections", responses((status = OK, body = ConnectionUses)))]
async fn list_connection_uses(
    caller: Caller<may::ReadConnection>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<ConnectionUses>> {
    let tx = hub.store.read(&caller.actor).await?;
    pipelines::uses_of_connection(&tx, &super::find(&tx, &id).await?.id).await.map(Json)
}
