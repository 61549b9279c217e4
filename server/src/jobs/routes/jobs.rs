//! Finding, creating, changing and deleting jobs.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{
    EditJob, Job, JobFacets, JobQuery, JobTally, ListQuery, NewJob, Page, QueueEntry, SetVersion, VersionDetail,
};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::{Error, Result};
use crate::http::{Json, Path, Query, Routes};
use crate::jobs::{create, delete, edit, lists, marks, set_version, views};
use crate::pipelines::versions;
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_jobs, create_job))
        .routes(routes!(get_job_facets))
        .routes(routes!(get_job_tally))
        .routes(routes!(list_queue))
        .routes(routes!(get_job, edit_job, delete_job))
        .routes(routes!(get_job_version, set_job_version))
}

/// Lists the tags and labels that jobs have.
#[utoipa::path(get, path = "/jobs/facets", tag = "jobs", responses((status = OK, body = JobFacets)))]
async fn get_job_facets(caller: Caller<may::ViewJobs>, State(hub): State<Hub>) -> Result<Json<JobFacets>> {
    marks::facets(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Counts jobs by status.
#[utoipa::path(get, path = "/jobs/tally", tag = "jobs", responses((status = OK, body = JobTally)))]
async fn get_job_tally(caller: Caller<may::ViewJobs>, State(hub): State<Hub>) -> Result<Json<JobTally>> {
    lists::tally(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Lists the instances that wait for an engine, by priority and then by arrival.
#[utoipa::path(get, path = "/jobs/queue", tag = "jobs", params(ListQuery), responses((status = OK, body = Page<QueueEntry>)))]
async fn list_queue(
    caller: Caller<may::ViewJobs>,
    State(hub): State<Hub>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<QueueEntry>>> {
    lists::queue(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Lists jobs, newest first. Draft runs have a list of their own.
#[utoipa::path(get, path = "/jobs", tag = "jobs", params(JobQuery), responses((status = OK, body = Page<Job>)))]
async fn list_jobs(
    caller: Caller<may::ViewJobs>,
    State(hub): State<Hub>,
    Query(query): Query<JobQuery>,
) -> Result<Json<Page<Job>>> {
    lists::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Creates an inactive job for a published version.
#[utoipa::path(post, path = "/jobs", tag = "jobs", responses((status = OK, body = Job)))]
async fn create_job(
    caller: Caller<may::OperateJobs>,
    State(hub): State<Hub>,
    Json(new): Json<NewJob>,
) -> Result<Json<Job>> {
    hub.store.write(&caller.actor, async |tx| create(tx, &hub, &new).await).await.map(Json)
}

/// Gives a job with its status and counts.
#[utoipa::path(get, path = "/jobs/{id}", tag = "jobs", responses((status = OK, body = Job)))]
async fn get_job(caller: Caller<may::ReadJob>, State(hub): State<Hub>, Path(id): Path<String>) -> Result<Json<Job>> {
    views::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Deletes an inactive job with its runs, offsets, logs and schedules.
#[utoipa::path(delete, path = "/jobs/{id}", tag = "jobs", responses((status = NO_CONTENT)))]
async fn delete_job(
    caller: Caller<may::WriteJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| delete(tx, &hub, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Replaces a job's name, parameter values and settings. An active job is restarted if they call for that.
#[utoipa::path(put, path = "/jobs/{id}", tag = "jobs", responses((status = OK, body = Job)))]
async fn edit_job(
    caller: Caller<may::WriteJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<EditJob>,
) -> Result<Json<Job>> {
    hub.store.write(&caller.actor, async |tx| edit(tx, &hub, &id, &request).await).await.map(Json)
}

/// Gives the version that a job is on. Reading the job is enough for that.
#[utoipa::path(get, path = "/jobs/{id}/version", tag = "jobs", responses((status = OK, body = VersionDetail)))]
async fn get_job_version(
    caller: Caller<may::ReadJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<VersionDetail>> {
    let tx = hub.store.read(&caller.actor).await?;
    let job = views::get(&tx, &id).await?;
    if job.is_draft_run() {
        return Err(Error::conflict("A draft run is on no version. Read its document instead."));
    }
    versions::get(&tx, &job.pipeline.id, Some(&job.version.id)).await.map(Json)
}

/// Moves a job to another version. An active job is stopped and started again, and its offset stays. Its values for
/// parameters that the version lacks are dropped.
#[utoipa::path(put, path = "/jobs/{id}/version", tag = "jobs", responses((status = OK, body = Job)))]
async fn set_job_version(
    caller: Caller<may::WriteJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<SetVersion>,
) -> Result<Json<Job>> {
    let version = request.version.as_deref();
    hub.store.write(&caller.actor, async |tx| set_version(tx, &hub, &id, version).await).await.map(Json)
}
