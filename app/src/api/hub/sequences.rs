//! The routes of sequences.

use gloo_net::http::Method;
use millrace_protocol::*;

use super::{page, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn list(query: &ListQuery) -> Call<Page<Sequence>> {
    page("sequences", query).call()
}

pub fn with_job(job: &str) -> Call<Page<Sequence>> {
    super::get(&["sequences"]).query("job", Some(job)).call()
}

pub fn get(id: &str) -> Call<Sequence> {
    super::get(&["sequences", id]).call()
}

/// Without an `id`, it creates one.
pub fn save(id: Option<&str>, sequence: &NewSequence) -> Call<Sequence> {
    id.map_or_else(|| post(&["sequences"]), |id| Request::hub(Method::PUT, &["sequences", id])).json(sequence).call()
}

pub fn delete(id: &str) -> Call<()> {
    remove(&["sequences", id])
}

pub fn start(id: &str) -> Call<Sequence> {
    post(&["sequences", id, "start"]).call()
}

pub fn stop(id: &str) -> Call<Sequence> {
    post(&["sequences", id, "stop"]).call()
}

/// The latest `count`.
pub fn runs(id: &str, count: u32) -> Call<Page<SequenceRun>> {
    super::get(&["sequences", id, "runs"]).query("limit", Some(count)).call()
}
