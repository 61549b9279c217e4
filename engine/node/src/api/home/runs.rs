//! Starting, stopping and watching pipelines.

use axum::Json;
use axum::extract::rejection::PathRejection;
use axum::extract::{Path, State};
use millrace_model::Pipeline;
use millrace_protocol::{
    History, Job, JobAction, JobMetrics, Run, RunQuery, RunQueryFilter, RunSummary, StartDraftRun,
};

use super::{Answer, Asked, Body, This};
use crate::api::{Refusal, blocking};
use crate::home::runs;

pub async fn job(State(engine): This, Path(id): Path<String>) -> Answer<Option<Job>> {
    blocking(&engine, move |engine| runs::job(engine, &id)).await.map(Json)
}

pub async fn start(State(engine): This, Path(id): Path<String>, request: Body<StartDraftRun>) -> Answer<Option<Job>> {
    let (request, user) = (request?.0, engine.home.account.user().name);
    blocking(&engine, move |engine| runs::start(engine, &id, request, user).and_then(|()| runs::job(engine, &id)))
        .await
        .map(Json)
}

pub async fn act(State(engine): This, path: Result<Path<(String, JobAction)>, PathRejection>) -> Answer<Option<Job>> {
    let (Path((id, action)), user) = (path.map_err(|_| Refusal::not_found("route"))?, engine.home.account.user().name);
    let acted = blocking(&engine, move |engine| {
        // A hub's run is out of sight as soon as it has stopped.
        let before = runs::job(engine, &id)?;
        runs::act(engine, &id, action, &user).map(|()| runs::job(engine, &id).unwrap_or(before))
    });
    acted.await.map(Json)
}

pub async fn metrics(State(engine): This, Path(id): Path<String>) -> Answer<JobMetrics> {
    blocking(&engine, move |engine| runs::metrics(engine, &id)).await.map(Json)
}

pub async fn document(State(engine): This, Path(id): Path<String>) -> Answer<Pipeline> {
    blocking(&engine, move |engine| runs::document(engine, &id)).await.map(Json)
}

pub async fn history(State(engine): This, Path(id): Path<String>) -> Answer<History> {
    blocking(&engine, move |engine| runs::history(engine, &id)).await.map(Json)
}

pub async fn queries(
    State(engine): This,
    Path(id): Path<String>,
    filter: Asked<RunQueryFilter>,
) -> Answer<Vec<RunQuery>> {
    let filter = filter?.0;
    blocking(&engine, move |engine| runs::queries(engine, &id, &filter)).await.map(Json)
}

pub async fn list(State(engine): This, Path(id): Path<String>) -> Answer<Vec<Run>> {
    let all = blocking(&engine, move |engine| runs::summaries(engine, &id)).await?;
    Ok(Json(all.into_iter().map(|summary| summary.run).collect()))
}

pub async fn summary(State(engine): This, Path((id, run)): Path<(String, String)>) -> Answer<RunSummary> {
    let all = blocking(&engine, move |engine| runs::summaries(engine, &id)).await?;
    all.into_iter().find(|summary| summary.run.id == run).map(Json).ok_or_else(|| Refusal::not_found("run"))
}
