//! Bulk actions, exports and imports over HTTP.

use axum::extract::{DefaultBodyLimit, State};
use millrace_protocol::{BulkJobs, BulkResult, ExportJobs, ImportJobs, JobImportReport, MAX_DOCUMENT_BYTES};
use utoipa_axum::routes;

use super::{bulk, export, import};
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Query, Routes, Upload};
use crate::security::Caller;
use crate::{Exported, Hub};

pub fn routes() -> Routes {
    let files = Routes::new().routes(routes!(import_jobs)).layer(DefaultBodyLimit::max(MAX_DOCUMENT_BYTES));
    files.routes(routes!(act_on_jobs)).routes(routes!(export_jobs))
}

/// Takes an action on each of up to 10,000 jobs, or tells what it would do. A caller who hangs up stops the rest.
#[utoipa::path(post, path = "/jobs/bulk", tag = "jobs", responses((status = OK, body = Vec<BulkResult>)))]
async fn act_on_jobs(
    caller: Caller<may::OperateJobs>,
    State(hub): State<Hub>,
    Json(request): Json<BulkJobs>,
) -> Result<Json<Vec<BulkResult>>> {
    bulk::apply(&hub, &caller.actor, &request).await.map(Json)
}

/// Gives jobs as a file, with their offsets and their pipeline versions, and without credentials.
#[utoipa::path(
    post, path = "/jobs/export", tag = "jobs",
    responses((status = OK, description = "`jobs.json`", content(("application/json"))))
)]
async fn export_jobs(
    caller: Caller<may::ViewJobs>,
    State(hub): State<Hub>,
    Json(request): Json<ExportJobs>,
) -> Result<Exported> {
    export::export(&hub, &caller.actor, &request.jobs).await
}

/// Creates the jobs of an export, inactive, and publishes the pipeline versions that the hub lacks.
#[utoipa::path(
    post, path = "/jobs/import", tag = "jobs", params(ImportJobs),
    request_body(content_type = "application/octet-stream", description = "The file's bytes"),
    responses((status = OK, body = JobImportReport))
)]
async fn import_jobs(
    caller: Caller<may::OperateJobs>,
    State(hub): State<Hub>,
    Query(options): Query<ImportJobs>,
    Upload(file): Upload,
) -> Result<Json<JobImportReport>> {
    import::import(&hub, &caller.actor, file, options).await.map(Json)
}
