//! Logs over HTTP.

use axum::extract::State;
use axum::response::Response;
use millrace_protocol::{LogPage, LogQuery, RunQuery, RunQueryFilter};
use utoipa_axum::routes;

use super::{Owner, queries, reading};
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes, attachment};
use crate::security::Caller;
use crate::store::Tx;
use crate::{Hub, engines, jobs};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(read_job_log))
        .routes(routes!(download_job_log))
        .routes(routes!(list_job_queries))
        .routes(routes!(read_engine_log))
        .routes(routes!(download_engine_log))
}

/// Gives the newest lines that a job's runs and replays have logged.
#[utoipa::path(get, path = "/jobs/{id}/log", tag = "logs", params(LogQuery), responses((status = OK, body = LogPage)))]
async fn read_job_log(
    caller: Caller<may::ReadJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(query): Query<LogQuery>,
) -> Result<Json<LogPage>> {
    page(&hub.store.read(&caller.actor).await?, Owner::Job(id), &query).await
}

/// Gives every line of a job's log that matches, as a text file.
#[utoipa::path(
    get, path = "/jobs/{id}/log/download", tag = "logs", params(LogQuery),
    responses((status = OK, body = String, content_type = "text/plain"))
)]
async fn download_job_log(
    caller: Caller<may::ReadJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(query): Query<LogQuery>,
) -> Result<Response> {
    file(&hub.store.read(&caller.actor).await?, Owner::Job(id), &query).await
}

/// Gives the latest statements that a set-based job's runs have given to their back end, oldest first.
#[utoipa::path(
    get, path = "/jobs/{id}/queries", tag = "logs", params(RunQueryFilter),
    responses((status = OK, body = Vec<RunQuery>))
)]
async fn list_job_queries(
    caller: Caller<may::ReadJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(filter): Query<RunQueryFilter>,
) -> Result<Json<Vec<RunQuery>>> {
    let tx = hub.store.read(&caller.actor).await?;
    let job = jobs::get(&tx, &id).await?;
    queries::of_job(&tx, &job.id, &filter).await.map(Json)
}

/// Gives the newest lines that an engine has logged about itself.
#[utoipa::path(
    get, path = "/engines/{id}/log", tag = "logs", params(LogQuery), responses((status = OK, body = LogPage))
)]
async fn read_engine_log(
    caller: Caller<may::ReadEngine>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(query): Query<LogQuery>,
) -> Result<Json<LogPage>> {
    page(&hub.store.read(&caller.actor).await?, Owner::Engine(id), &query).await
}

/// Gives every line of an engine's log that matches, as a text file.
#[utoipa::path(
    get, path = "/engines/{id}/log/download", tag = "logs", params(LogQuery),
    responses((status = OK, body = String, content_type = "text/plain"))
)]
async fn download_engine_log(
    caller: Caller<may::ReadEngine>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(query): Query<LogQuery>,
) -> Result<Response> {
    file(&hub.store.read(&caller.actor).await?, Owner::Engine(id), &query).await
}

async fn page(tx: &Tx, owner: Owner, query: &LogQuery) -> Result<Json<LogPage>> {
    name_of(tx, &owner).await?;
    reading::page(tx, &owner, query).await.map(Json)
}

async fn file(tx: &Tx, owner: Owner, query: &LogQuery) -> Result<Response> {
    let name = format!("{}.log", name_of(tx, &owner).await?);
    Ok(attachment(&name, "text/plain; charset=utf-8", reading::as_text(tx, &owner, query).await?.into_bytes()))
}

/// Refuses an owner that does not exist.
async fn name_of(tx: &Tx, owner: &Owner) -> Result<String> {
    Ok(match owner {
        Owner::Job(id) => jobs::get(tx, id).await?.name,
        Owner::Engine(id) => engines::get(tx, id).await?.profile.name,
    })
}
