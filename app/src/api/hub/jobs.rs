//! The job runner's routes.

use gloo_net::http::Method;
use millrace_model::Pipeline;
use millrace_protocol::*;
use serde_json::Value;
use web_sys::Blob;

use super::{asking, page, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn list(query: &JobQuery) -> Call<Page<Job>> {
    asking(&["jobs"], query).call()
}

pub fn facets() -> Call<JobFacets> {
    super::get(&["jobs", "facets"]).call()
}

pub fn tally() -> Call<JobTally> {
    super::get(&["jobs", "tally"]).call()
}

pub fn queue(query: &ListQuery) -> Call<Page<QueueEntry>> {
    asking(&["jobs", "queue"], query).call()
}

pub fn create(job: &NewJob) -> Call<Job> {
    post(&["jobs"]).json(job).call()
}

pub fn get(id: &str) -> Call<Job> {
    super::get(&["jobs", id]).call()
}

pub fn version(id: &str) -> Call<VersionDetail> {
    super::get(&["jobs", id, "version"]).call()
}

pub fn delete(id: &str) -> Call<()> {
    remove(&["jobs", id])
}

pub fn edit(id: &str, job: &EditJob) -> Call<Job> {
    Request::hub(Method::PUT, &["jobs", id]).json(job).call()
}

pub fn act(id: &str, action: JobAction) -> Call<Job> {
    post(&["jobs", id, action.path()]).call()
}

pub fn bulk(request: &BulkJobs) -> Call<Vec<BulkResult>> {
    post(&["jobs", "bulk"]).json(request).call()
}

/// The file's name and its content.
pub fn export(jobs: JobSelection) -> Call<(String, Blob)> {
    post(&["jobs", "export"]).json(&ExportJobs { jobs }).file()
}

pub fn import(file: &Blob, options: ImportJobs) -> Call<JobImportReport> {
    post(&["jobs", "import"]).queries(&serde_json::json!(options)).body("application/octet-stream", file.into()).call()
}

pub fn offsets(id: &str) -> Call<Vec<InstanceOffset>> {
    super::get(&["jobs", id, "offsets"]).call()
}

pub fn upload_offset(id: &str, instance: u32, offset: Value) -> Call<Vec<InstanceOffset>> {
    Request::hub(Method::PUT, &["jobs", id, "offsets", &instance.to_string()]).json(&UploadOffset { offset }).call()
}

/// An active job is stopped, switched and restarted. Its offset stays.
pub fn set_version(id: &str, version: &str) -> Call<Job> {
    Request::hub(Method::PUT, &["jobs", id, "version"]).json(&SetVersion { version: Some(version.to_owned()) }).call()
}

pub fn runs(id: &str) -> Call<Vec<Run>> {
    super::get(&["jobs", id, "runs"]).call()
}

pub fn run_summary(id: &str, run: &str) -> Call<RunSummary> {
    super::get(&["jobs", id, "runs", run]).call()
}

/// What the current or last run started with.
pub fn document(id: &str) -> Call<Pipeline> {
    super::get(&["jobs", id, "document"]).call()
}

pub fn metrics(id: &str) -> Call<JobMetrics> {
    super::get(&["jobs", id, "metrics"]).call()
}

pub fn draft_runs(query: &ListQuery) -> Call<Page<Job>> {
    page("draft-runs", query).call()
}

pub fn draft_run(pipeline: &str) -> Call<Option<Job>> {
    super::get(&["pipelines", pipeline, "draft-run"]).call()
}

pub fn start_draft_run(pipeline: &str, request: &StartDraftRun) -> Call<Job> {
    post(&["pipelines", pipeline, "draft-run"]).json(request).call()
}
