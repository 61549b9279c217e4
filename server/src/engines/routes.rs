//! Engines over HTTP, as users see them.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::ticket::{Grant, Ticket};
use millrace_protocol::{Engine, EngineSettings, Named};
use utoipa_axum::routes;

use super::{registry, tickets};
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Routes};
use crate::security::Caller;
use crate::store::Tx;
use crate::{Hub, jobs};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_engines))
        .routes(routes!(get_engine, remove_engine))
        .routes(routes!(configure_engine))
        .routes(routes!(balance_engine))
        .routes(routes!(create_ticket))
}

/// Lists the registered engines, oldest first.
#[utoipa::path(get, path = "/engines", tag = "engines", responses((status = OK, body = Vec<Engine>)))]
async fn list_engines(caller: Caller<may::UseEngines>, State(hub): State<Hub>) -> Result<Json<Vec<Engine>>> {
    registry::list(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Describes an engine.
#[utoipa::path(get, path = "/engines/{id}", tag = "engines", responses((status = OK, body = Engine)))]
async fn get_engine(
    caller: Caller<may::ReadEngine>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Engine>> {
    registry::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Replaces an engine's added labels and its limits, and says whether it is being drained.
#[utoipa::path(put, path = "/engines/{id}/settings", tag = "engines", responses((status = OK, body = Engine)))]
async fn configure_engine(
    caller: Caller<may::WriteEngine>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(settings): Json<EngineSettings>,
) -> Result<Json<Engine>> {
    hub.store.write(&caller.actor, async |tx| registry::configure(tx, &hub, &id, &settings).await).await.map(Json)
}

/// Moves failover jobs from an engine to those with less to do, and names the jobs that are leaving.
#[utoipa::path(post, path = "/engines/{id}/balance", tag = "engines", responses((status = OK, body = Vec<Named>)))]
async fn balance_engine(
    caller: Caller<may::WriteEngine>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Vec<Named>>> {
    let balance = async |tx: &Tx| {
        registry::find(tx, &id).await?;
        jobs::balance_engine(tx, &hub, &id).await
    };
    hub.store.write(&caller.actor, balance).await.map(Json)
}

/// Removes an engine and revokes its token.
///
/// An online engine must have no active jobs. Of another's jobs, those that fail over move, and the rest end as failed.
#[utoipa::path(delete, path = "/engines/{id}", tag = "engines", responses((status = NO_CONTENT)))]
async fn remove_engine(
    caller: Caller<may::WriteEngine>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| registry::remove(tx, &hub, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Gives a ticket with which to call the engine directly for the next minute.
///
/// Whoever may read a job may see its records on any engine, without a permission on that.
#[utoipa::path(post, path = "/engines/{id}/tickets", tag = "engines", responses((status = OK, body = Ticket)))]
async fn create_ticket(
    caller: Caller<may::UseEngines>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(grant): Json<Grant>,
) -> Result<Json<Ticket>> {
    let issue = async |tx: &Tx| tickets::issue(tx, &hub.keys, &id, grant.clone()).await;
    match grant {
        // It goes into the audit trail.
        Grant::Libraries { change: Some(_) } => hub.store.write(&caller.actor, issue).await,
        _ => issue(&hub.store.read(&caller.actor).await?).await,
    }
    .map(Json)
}
