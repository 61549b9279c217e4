//! What a job has done, and where it has got to.

use axum::extract::State;
use millrace_model::Pipeline;
use millrace_protocol::{InstanceOffset, JobMetrics, Run, RunSummary, UploadOffset};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Routes};
use crate::jobs::{history, offsets, upload_offset, views};
use crate::security::Caller;
use crate::store::Tx;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_runs))
        .routes(routes!(get_run))
        .routes(routes!(get_run_document))
        .routes(routes!(get_metrics))
        .routes(routes!(list_offsets))
        .routes(routes!(set_offset))
}

/// Lists a job's runs, newest first.
#[utoipa::path(get, path = "/jobs/{id}/runs", tag = "jobs", responses((status = OK, body = Vec<Run>)))]
async fn list_runs(
    caller: Caller<may::ReadJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Vec<Run>>> {
    history::runs(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Gives a run with its parameter values, counts, events and closing offsets.
#[utoipa::path(get, path = "/jobs/{id}/runs/{run}", tag = "jobs", responses((status = OK, body = RunSummary)))]
async fn get_run(
    caller: Caller<may::ReadJob>,
    State(hub): State<Hub>,
    Path((id, run)): Path<(String, String)>,
) -> Result<Json<RunSummary>> {
    history::summary(&hub.store.read(&caller.actor).await?, &id, &run).await.map(Json)
}

/// Gives the document that the current or last run started with, with its own parameter defaults.
#[utoipa::path(get, path = "/jobs/{id}/document", tag = "jobs", responses((status = OK, body = Pipeline)))]
async fn get_run_document(
    caller: Caller<may::ReadJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Pipeline>> {
    history::document(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Gives the counts of the current or last run, by stage and by instance.
#[utoipa::path(get, path = "/jobs/{id}/metrics", tag = "jobs", responses((status = OK, body = JobMetrics)))]
async fn get_metrics(
    caller: Caller<may::ReadJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<JobMetrics>> {
    views::metrics(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Lists where each instance of a job has got to.
#[utoipa::path(get, path = "/jobs/{id}/offsets", tag = "jobs", responses((status = OK, body = Vec<InstanceOffset>)))]
async fn list_offsets(
    caller: Caller<may::ReadJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Vec<InstanceOffset>>> {
    offsets(&hub.store.read(&caller.actor).await?, &hub, &id).await.map(Json)
}

/// Makes an instance of an inactive job carry on from an offset, which may be one of StreamSets'.
#[utoipa::path(put, path = "/jobs/{id}/offsets/{instance}", tag = "jobs", responses((status = OK, body = Vec<InstanceOffset>)))]
async fn set_offset(
    caller: Caller<may::ExecuteJob>,
    State(hub): State<Hub>,
    Path((id, instance)): Path<(String, u32)>,
    Json(upload): Json<UploadOffset>,
) -> Result<Json<Vec<InstanceOffset>>> {
    let store = async |tx: &Tx| {
        upload_offset(tx, &hub, &id, instance, &upload.offset).await?;
        offsets(tx, &hub, &id).await
    };
    hub.store.write(&caller.actor, store).await.map(Json)
}
