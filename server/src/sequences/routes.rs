//! Sequences over HTTP.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{ListQuery, NewSequence, Page, Sequence, SequenceQuery, SequenceRun};
use utoipa_axum::routes;

use super::{commands, runs, views};
use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::security::Caller;
use crate::store::Tx;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_sequences, create_sequence))
        .routes(routes!(get_sequence, edit_sequence, delete_sequence))
        .routes(routes!(start_sequence))
        .routes(routes!(stop_sequence))
        .routes(routes!(list_sequence_runs))
}

/// Lists sequences by name.
#[utoipa::path(
    get, path = "/sequences", tag = "sequences", params(SequenceQuery),
    responses((status = OK, body = Page<Sequence>))
)]
async fn list_sequences(
    caller: Caller<may::ViewJobs>,
    State(hub): State<Hub>,
    Query(query): Query<SequenceQuery>,
) -> Result<Json<Page<Sequence>>> {
    views::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Creates a sequence. Its jobs cannot be deleted while they are in it.
#[utoipa::path(post, path = "/sequences", tag = "sequences", responses((status = OK, body = Sequence)))]
async fn create_sequence(
    caller: Caller<may::OperateJobs>,
    State(hub): State<Hub>,
    Json(new): Json<NewSequence>,
) -> Result<Json<Sequence>> {
    hub.store.write(&caller.actor, async |tx| commands::create(tx, &new).await).await.map(Json)
}

/// Gives a sequence with the progress of its current or last run.
#[utoipa::path(get, path = "/sequences/{id}", tag = "sequences", responses((status = OK, body = Sequence)))]
async fn get_sequence(
    caller: Caller<may::ReadSequence>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Sequence>> {
    views::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Replaces all that can be edited of a sequence that is not running.
#[utoipa::path(put, path = "/sequences/{id}", tag = "sequences", responses((status = OK, body = Sequence)))]
async fn edit_sequence(
    caller: Caller<may::WriteSequence>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(new): Json<NewSequence>,
) -> Result<Json<Sequence>> {
    hub.store.write(&caller.actor, async |tx| commands::edit(tx, &id, &new).await).await.map(Json)
}

/// Deletes a sequence that is not running, with its runs and its schedules. Its jobs stay.
#[utoipa::path(delete, path = "/sequences/{id}", tag = "sequences", responses((status = NO_CONTENT)))]
async fn delete_sequence(
    caller: Caller<may::WriteSequence>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| commands::delete(tx, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Starts a run. A sequence that is already running is left as it is.
#[utoipa::path(post, path = "/sequences/{id}/start", tag = "sequences", responses((status = OK, body = Sequence)))]
async fn start_sequence(
    caller: Caller<may::ExecuteSequence>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Sequence>> {
    let start = async |tx: &Tx| {
        runs::start(tx, &hub, &id, None).await?;
        views::get(tx, &id).await
    };
    hub.store.write(&caller.actor, start).await.map(Json)
}

/// Stops the jobs that the current run has started, and starts no more.
#[utoipa::path(post, path = "/sequences/{id}/stop", tag = "sequences", responses((status = OK, body = Sequence)))]
async fn stop_sequence(
    caller: Caller<may::ExecuteSequence>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Sequence>> {
    let stop = async |tx: &Tx| {
        runs::stop(tx, &hub, &id, None).await?;
        views::get(tx, &id).await
    };
    hub.store.write(&caller.actor, stop).await.map(Json)
}

/// Lists a sequence's runs, newest first.
#[utoipa::path(
    get, path = "/sequences/{id}/runs", tag = "sequences", params(ListQuery),
    responses((status = OK, body = Page<SequenceRun>))
)]
async fn list_sequence_runs(
    caller: Caller<may::ReadSequence>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<SequenceRun>>> {
    views::runs(&hub.store.read(&caller.actor).await?, &id, &query).await.map(Json)
}
