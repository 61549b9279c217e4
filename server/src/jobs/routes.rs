//! The job runner over HTTP.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_model::Pipeline;
use millrace_protocol::{Job, JobMetrics, ListQuery, NewJob, Page, Run, RunSummary, SetVersion, StartDraftRun};
use utoipa_axum::routes;

use super::{commands, draft_runs, views};
use crate::Hub;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_jobs, create_job))
        .routes(routes!(get_job, delete_job))
        .routes(routes!(start_job))
        .routes(routes!(stop_job))
        .routes(routes!(reset_origin))
        .routes(routes!(set_job_version))
        .routes(routes!(list_runs))
        .routes(routes!(get_run))
        .routes(routes!(get_run_document))
        .routes(routes!(get_metrics))
        .routes(routes!(list_draft_runs))
        .routes(routes!(get_draft_run, start_draft_run))
}

/// Lists jobs, newest first. Draft runs have a list of their own.
#[utoipa::path(get, path = "/jobs", tag = "jobs", params(ListQuery), responses((status = OK, body = Page<Job>)))]
async fn list_jobs(caller: Caller, State(hub): State<Hub>, Query(query): Query<ListQuery>) -> Result<Json<Page<Job>>> {
    views::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Creates an inactive job for a published version.
#[utoipa::path(post, path = "/jobs", tag = "jobs", responses((status = OK, body = Job)))]
async fn create_job(caller: Caller, State(hub): State<Hub>, Json(new): Json<NewJob>) -> Result<Json<Job>> {
    hub.store.write(&caller.actor, async |tx| commands::create(tx, &hub, &new).await).await.map(Json)
}

/// Gives a job with its status and counts.
#[utoipa::path(get, path = "/jobs/{id}", tag = "jobs", responses((status = OK, body = Job)))]
async fn get_job(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<Json<Job>> {
    views::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Deletes an inactive job with its runs and its checkpoint.
#[utoipa::path(delete, path = "/jobs/{id}", tag = "jobs", responses((status = NO_CONTENT)))]
async fn delete_job(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| commands::delete(tx, &hub.vault, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Starts a run, which waits for an engine if need be. A job that is already started is left as it is.
#[utoipa::path(post, path = "/jobs/{id}/start", tag = "jobs", responses((status = OK, body = Job)))]
async fn start_job(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<Json<Job>> {
    hub.store.write(&caller.actor, async |tx| commands::start(tx, &hub, &id).await).await.map(Json)
}

/// Asks the job to stop. It is inactive once its engine has reported that it has.
#[utoipa::path(post, path = "/jobs/{id}/stop", tag = "jobs", responses((status = OK, body = Job)))]
async fn stop_job(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<Json<Job>> {
    hub.store.write(&caller.actor, async |tx| commands::stop(tx, &id).await).await.map(Json)
}

/// Makes an inactive job's next run read from the beginning.
#[utoipa::path(post, path = "/jobs/{id}/reset-origin", tag = "jobs", responses((status = OK, body = Job)))]
async fn reset_origin(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<Json<Job>> {
    hub.store.write(&caller.actor, async |tx| commands::reset_origin(tx, &id).await).await.map(Json)
}

/// Moves a job to another version. An active job is stopped and started again, and its offset stays. Its values for
/// parameters that the version lacks are dropped.
#[utoipa::path(put, path = "/jobs/{id}/version", tag = "jobs", responses((status = OK, body = Job)))]
async fn set_job_version(
    caller: Caller,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<SetVersion>,
) -> Result<Json<Job>> {
    let version = request.version.as_deref();
    hub.store.write(&caller.actor, async |tx| commands::set_version(tx, &hub, &id, version).await).await.map(Json)
}

/// Lists a job's runs, newest first.
#[utoipa::path(get, path = "/jobs/{id}/runs", tag = "jobs", responses((status = OK, body = Vec<Run>)))]
async fn list_runs(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<Json<Vec<Run>>> {
    views::history(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Gives a run with its parameter values and each stage's counts.
#[utoipa::path(get, path = "/jobs/{id}/runs/{run}", tag = "jobs", responses((status = OK, body = RunSummary)))]
async fn get_run(
    caller: Caller,
    State(hub): State<Hub>,
    Path((id, run)): Path<(String, String)>,
) -> Result<Json<RunSummary>> {
    views::run_summary(&hub.store.read(&caller.actor).await?, &id, &run).await.map(Json)
}

/// Gives the document that the current or last run started with, with its own parameter defaults.
#[utoipa::path(get, path = "/jobs/{id}/document", tag = "jobs", responses((status = OK, body = Pipeline)))]
async fn get_run_document(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<Json<Pipeline>> {
    views::document(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Gives the counts of the current or last run, by stage and over time.
#[utoipa::path(get, path = "/jobs/{id}/metrics", tag = "jobs", responses((status = OK, body = JobMetrics)))]
async fn get_metrics(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<Json<JobMetrics>> {
    views::job_metrics(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Lists draft runs, those that are going first. Each is stopped, watched and deleted like a job.
#[utoipa::path(get, path = "/draft-runs", tag = "jobs", params(ListQuery), responses((status = OK, body = Page<Job>)))]
async fn list_draft_runs(
    caller: Caller,
    State(hub): State<Hub>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<Job>>> {
    views::list_draft_runs(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Gives a pipeline's draft run, or null if there is none.
#[utoipa::path(get, path = "/pipelines/{id}/draft-run", tag = "jobs", responses((status = OK, body = Option<Job>)))]
async fn get_draft_run(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<Json<Option<Job>>> {
    draft_runs::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Starts a test run of a valid draft on its authoring engine. It goes on until it finishes or is stopped.
#[utoipa::path(post, path = "/pipelines/{id}/draft-run", tag = "jobs", responses((status = OK, body = Job)))]
async fn start_draft_run(
    caller: Caller,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<StartDraftRun>,
) -> Result<Json<Job>> {
    hub.store.write(&caller.actor, async |tx| draft_runs::start(tx, &hub, &id, &request).await).await.map(Json)
}
