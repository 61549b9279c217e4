//! The pipeline store's routes.

use gloo_net::http::Method;
use millrace_protocol::*;

use super::{page, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn samples() -> Call<Vec<Sample>> {
    super::get(&["samples"]).call()
}

pub fn list(query: &ListQuery) -> Call<Page<PipelineSummary>> {
    page("pipelines", query).call()
}

pub fn create(pipeline: &NewPipeline) -> Call<PipelineDetail> {
    post(&["pipelines"]).json(pipeline).call()
}

pub fn import(file: &web_sys::Blob) -> Call<ImportReport> {
    post(&["pipelines", "import"]).body("application/octet-stream", file.into()).call()
}

pub fn get(id: &str) -> Call<PipelineDetail> {
    super::get(&["pipelines", id]).call()
}

pub fn delete(id: &str) -> Call<()> {
    remove(&["pipelines", id])
}

pub fn save_draft(id: &str, draft: &SaveDraft) -> Call<PipelineDetail> {
    Request::hub(Method::PUT, &["pipelines", id, "draft"]).json(draft).call()
}

pub fn set_authoring_engine(id: &str, engine: Option<String>) -> Call<()> {
    Request::hub(Method::PUT, &["pipelines", id, "authoring-engine"]).json(&AuthoringEngine { engine }).call()
}

pub fn versions(id: &str) -> Call<Vec<Version>> {
    super::get(&["pipelines", id, "versions"]).call()
}

pub fn publish(id: &str, publish: &Publish) -> Call<Version> {
    post(&["pipelines", id, "versions"]).json(publish).call()
}

pub fn version(id: &str, version: &str) -> Call<VersionDetail> {
    super::get(&["pipelines", id, "versions", version]).call()
}
