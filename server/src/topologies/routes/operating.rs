//! A topology's jobs over HTTP.

use axum::extract::State;
use millrace_protocol::{BulkAction, BulkResult, JobHealth, WhichMap};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::security::Caller;
use crate::topologies::operating;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_topology_health)).routes(routes!(start_topology)).routes(routes!(stop_topology))
}

/// Gives the state and the counts of each of its jobs that the caller may read, upstream ones first.
#[utoipa::path(
    get, path = "/topologies/{id}/health", tag = "topologies", params(WhichMap),
    responses((status = OK, body = Vec<JobHealth>))
)]
async fn get_topology_health(
    caller: Caller<may::ReadTopology>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(which): Query<WhichMap>,
) -> Result<Json<Vec<JobHealth>>> {
    operating::health(&hub.store.read(&caller.actor).await?, &id, &which).await.map(Json)
}

/// Starts its jobs, downstream ones first. Each takes the caller's permission on it, and has a result of its own.
#[utoipa::path(
    post, path = "/topologies/{id}/start", tag = "topologies", params(WhichMap),
    responses((status = OK, body = Vec<BulkResult>))
)]
async fn start_topology(
    caller: Caller<may::ExecuteTopology>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(which): Query<WhichMap>,
) -> Result<Json<Vec<BulkResult>>> {
    operating::act(&hub, &caller.actor, &id, &which, BulkAction::Start).await.map(Json)
}

/// Stops its jobs, upstream ones first. Each takes the caller's permission on it, and has a result of its own.
#[utoipa::path(
    post, path = "/topologies/{id}/stop", tag = "topologies", params(WhichMap),
    responses((status = OK, body = Vec<BulkResult>))
)]
async fn stop_topology(
    caller: Caller<may::ExecuteTopology>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(which): Query<WhichMap>,
) -> Result<Json<Vec<BulkResult>>> {
    operating::act(&hub, &caller.actor, &id, &which, BulkAction::Stop).await.map(Json)
}
