//! The job runner's routes.

use millrace_protocol::*;

use super::{page, post, remove};
use crate::api::Call;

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

pub fn runs(id: &str) -> Call<Vec<Run>> {
    super::get(&["jobs", id, "runs"]).call()
}

pub fn metrics(id: &str) -> Call<JobMetrics> {
    super::get(&["jobs", id, "metrics"]).call()
}
