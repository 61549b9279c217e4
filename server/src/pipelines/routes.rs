//! The pipeline store over HTTP.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_model::{Catalog, Pipeline};
use millrace_protocol::{
    AuthoringEngine, ImportReport, ListQuery, NewPipeline, Page, PipelineDetail, PipelineSummary, Publish, Sample,
    SaveDraft, Version, VersionDetail,
};
use utoipa_axum::routes;

use super::{drafts, import, summaries, versions};
use crate::error::{Error, Result};
use crate::http::{Json, Path, Query, Routes, Upload};
use crate::security::Caller;
use crate::{Hub, text};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_system_catalog))
        .routes(routes!(list_samples))
        .routes(routes!(list_pipelines, create_pipeline))
        .routes(routes!(import_pipelines))
        .routes(routes!(get_pipeline, delete_pipeline))
        .routes(routes!(save_draft))
        .routes(routes!(set_authoring_engine))
        .routes(routes!(list_versions, publish_pipeline))
        .routes(routes!(get_version))
}

/// Gives the definitions of the built-in stages, against which pipelines are validated.
#[utoipa::path(get, path = "/system-engine/catalog", tag = "pipelines", responses((status = OK, body = Catalog)))]
async fn get_system_catalog(_: Caller, State(hub): State<Hub>) -> Json<Catalog> {
    Json(hub.system.catalog().clone())
}

/// Lists the samples that a new pipeline can start from.
#[utoipa::path(get, path = "/samples", tag = "pipelines", responses((status = OK, body = Vec<Sample>)))]
async fn list_samples(_: Caller, State(hub): State<Hub>) -> Json<Vec<Sample>> {
    let samples = hub.system.samples().into_iter();
    Json(samples.map(|(id, sample)| Sample { id, name: sample.name, description: sample.description }).collect())
}

/// Lists pipelines, the most recently changed first.
#[utoipa::path(
    get, path = "/pipelines", tag = "pipelines", params(ListQuery),
    responses((status = OK, body = Page<PipelineSummary>))
)]
async fn list_pipelines(
    caller: Caller,
    State(hub): State<Hub>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<PipelineSummary>>> {
    summaries::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Creates a pipeline, blank or from a sample.
#[utoipa::path(post, path = "/pipelines", tag = "pipelines", responses((status = OK, body = PipelineDetail)))]
async fn create_pipeline(
    caller: Caller,
    State(hub): State<Hub>,
    Json(new): Json<NewPipeline>,
) -> Result<Json<PipelineDetail>> {
    let (document, engine) = (first_document(&hub, &new)?, new.authoring_engine.as_deref());
    hub.store.write(&caller.actor, async |tx| drafts::create(tx, &hub.vault, &document, engine).await).await.map(Json)
}

fn first_document(hub: &Hub, new: &NewPipeline) -> Result<Pipeline> {
    let name = text::name("name", &new.name)?;
    let Some(wanted) = &new.sample else {
        return Ok(Pipeline { description: new.description.clone(), ..Pipeline::new(name) });
    };
    let sample = hub.system.samples().into_iter().find(|(id, _)| id == wanted);
    let (_, sample) = sample.ok_or_else(|| Error::bad_request("There is no such sample.").at("sample"))?;
    let description = if new.description.is_empty() { &sample.description } else { &new.description }.clone();
    Ok(Pipeline { name, description, ..sample })
}

/// Creates a pipeline for each that a file holds: a Millrace document, or a StreamSets export as JSON or zip.
#[utoipa::path(
    post, path = "/pipelines/import", tag = "pipelines",
    request_body(content_type = "application/octet-stream", description = "The file's bytes"),
    responses((status = OK, body = ImportReport))
)]
async fn import_pipelines(caller: Caller, State(hub): State<Hub>, Upload(file): Upload) -> Result<Json<ImportReport>> {
    import::import(&hub, &caller.actor, file).await.map(Json)
}

/// Gives a pipeline with its working copy.
#[utoipa::path(get, path = "/pipelines/{id}", tag = "pipelines", responses((status = OK, body = PipelineDetail)))]
async fn get_pipeline(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<Json<PipelineDetail>> {
    drafts::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Deletes a pipeline with all its versions, unless a job uses one.
#[utoipa::path(delete, path = "/pipelines/{id}", tag = "pipelines", responses((status = NO_CONTENT)))]
async fn delete_pipeline(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| drafts::delete(tx, &hub.vault, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Replaces the working copy, valid or not. The answer has references in place of any secrets.
#[utoipa::path(put, path = "/pipelines/{id}/draft", tag = "pipelines", responses((status = OK, body = PipelineDetail)))]
async fn save_draft(
    caller: Caller,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(draft): Json<SaveDraft>,
) -> Result<Json<PipelineDetail>> {
    hub.store.write(&caller.actor, async |tx| drafts::save(tx, &hub.vault, &id, &draft).await).await.map(Json)
}

/// Chooses the engine that the designer talks to.
#[utoipa::path(put, path = "/pipelines/{id}/authoring-engine", tag = "pipelines", responses((status = NO_CONTENT)))]
async fn set_authoring_engine(
    caller: Caller,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(choice): Json<AuthoringEngine>,
) -> Result<StatusCode> {
    let engine = choice.engine.as_deref();
    hub.store.write(&caller.actor, async |tx| drafts::set_authoring_engine(tx, &id, engine).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Lists a pipeline's versions, newest first.
#[utoipa::path(get, path = "/pipelines/{id}/versions", tag = "pipelines", responses((status = OK, body = Vec<Version>)))]
async fn list_versions(caller: Caller, State(hub): State<Hub>, Path(id): Path<String>) -> Result<Json<Vec<Version>>> {
    versions::list(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Publishes the working copy, which must be valid, as the next version.
#[utoipa::path(post, path = "/pipelines/{id}/versions", tag = "pipelines", responses((status = OK, body = Version)))]
async fn publish_pipeline(
    caller: Caller,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<Publish>,
) -> Result<Json<Version>> {
    hub.store.write(&caller.actor, async |tx| versions::publish(tx, &hub.vault, &id, &request).await).await.map(Json)
}

/// Gives a version with its document.
#[utoipa::path(
    get, path = "/pipelines/{id}/versions/{version}", tag = "pipelines",
    responses((status = OK, body = VersionDetail))
)]
async fn get_version(
    caller: Caller,
    State(hub): State<Hub>,
    Path((id, version)): Path<(String, String)>,
) -> Result<Json<VersionDetail>> {
    versions::get(&hub.store.read(&caller.actor).await?, &id, Some(&version)).await.map(Json)
}
