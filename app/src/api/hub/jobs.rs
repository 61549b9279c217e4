//! The job runner's routes.

use gloo_net::http::Method;
use millrace_model::Pipeline;
use millrace_protocol::*;

use super::{page, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn list(query: &ListQuery) -> Call<Page<Job>> {
    page("jobs", query).call()
}

pub fn create(job: &NewJob) -> Call<Job> {
    post(&["jobs"]).json(job).call()
}

pub fn get(id: &str) -> Call<Job> {
    super::get(&["jobs", id]).call()
}

pub fn delete(id: &str) -> Call<()> {
    remove(&["jobs", id])
}

pub fn start(id: &str) -> Call<Job> {
    post(&["jobs", id, "start"]).call()
}

pub fn stop(id: &str) -> Call<Job> {
    post(&["jobs", id, "stop"]).call()
}

pub fn reset_origin(id: &str) -> Call<Job> {
    post(&["jobs", id, "reset-origin"]).call()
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
