//! The pipeline store's routes.

use gloo_net::http::Method;
use millrace_model::PipelineKind;
use millrace_protocol::*;

use super::{asking, post, remove};
use crate::api::Call;
use crate::api::http::Request;

pub fn list(query: &PipelineQuery) -> Call<Page<PipelineSummary>> {
    asking(&["pipelines"], query).call()
}

/// The labels that are in use.
pub fn labels(kind: PipelineKind) -> Call<Vec<String>> {
    asking(&["pipelines", "labels"], &LabelQuery { kind: Some(kind) }).call()
}

pub fn create(pipeline: &NewPipeline) -> Call<PipelineDetail> {
    post(&["pipelines"]).json(pipeline).call()
}

pub fn duplicate(id: &str, duplicate: &Duplicate) -> Call<PipelineDetail> {
    post(&["pipelines", id, "duplicate"]).json(duplicate).call()
}

/// Those that a job can run, as many as the hub lists at once.
pub fn published() -> Call<Page<PipelineSummary>> {
    let kind = Some(PipelineKind::Pipeline);
    list(&PipelineQuery { kind, published: Some(true), limit: Some(500), ..PipelineQuery::default() })
}

pub fn import(file: &web_sys::Blob) -> Call<ImportReport> {
    post(&["pipelines", "import"]).body("application/octet-stream", file.into()).call()
}

/// The file's name and its content.
pub fn export(export: &Export) -> Call<(String, web_sys::Blob)> {
    post(&["pipelines", "export"]).json(export).file()
}

pub fn get(id: &str) -> Call<PipelineDetail> {
    super::get(&["pipelines", id]).call()
}

/// Moves it to the trash.
pub fn delete(id: &str) -> Call<()> {
    remove(&["pipelines", id])
}

pub fn relabel(id: &str, change: &Relabel) -> Call<PipelineSummary> {
    post(&["pipelines", id, "labels"]).json(change).call()
}

pub fn set_authoring_engine(id: &str, engine: Option<String>) -> Call<()> {
    put(&["pipelines", id, "authoring-engine"]).json(&AuthoringEngine { engine }).call()
}

pub fn open_draft(id: &str, open: &OpenDraft) -> Call<PipelineDetail> {
    post(&["pipelines", id, "draft"]).json(open).call()
}

pub fn save_draft(id: &str, draft: &SaveDraft) -> Call<PipelineDetail> {
    put(&["pipelines", id, "draft"]).json(draft).call()
}

/// Moves the draft to the trash; with no version, the whole pipeline.
pub fn delete_draft(id: &str) -> Call<()> {
    remove(&["pipelines", id, "draft"])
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

/// Deletes it for good, unless it is all that is left of the pipeline, which then moves to the trash.
pub fn delete_version(id: &str, version: &str) -> Call<()> {
    remove(&["pipelines", id, "versions", version])
}

pub fn set_tags(id: &str, version: &str, tags: &[String]) -> Call<Version> {
    put(&["pipelines", id, "versions", version, "tags"]).json(&Tags { tags: tags.to_vec() }).call()
}

pub fn dependents(id: &str) -> Call<Dependents> {
    super::get(&["pipelines", id, "dependents"]).call()
}

pub fn update_fragment(id: &str, update: &UpdateFragment) -> Call<PipelineSummary> {
    post(&["pipelines", id, "update-fragment"]).json(update).call()
}

pub fn samples() -> Call<Vec<Sample>> {
    super::get(&["samples"]).call()
}

pub fn sample(id: &str) -> Call<SampleDetail> {
    super::get(&["samples", id]).call()
}

pub fn mark_sample(id: &str, is_sample: bool) -> Call<PipelineSummary> {
    put(&["pipelines", id, "sample"]).json(&MarkSample { is_sample }).call()
}

pub fn trash(query: &TrashQuery) -> Call<Page<TrashEntry>> {
    asking(&["trash"], query).call()
}

pub fn restore(entry: &str) -> Call<Restored> {
    post(&["trash", entry, "restore"]).call()
}

pub fn purge(entry: &str) -> Call<()> {
    remove(&["trash", entry])
}

fn put(path: &[&str]) -> Request {
    Request::hub(Method::PUT, path)
}
