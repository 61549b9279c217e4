//! Pipelines and fragments as wholes, and their drafts.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{
    AuthoringEngine, Duplicate, LabelQuery, NewPipeline, OpenDraft, Page, PipelineDetail, PipelineQuery,
    PipelineSummary, Relabel, SaveDraft,
};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::pipelines::{creation, drafts, labels, summaries, trash};
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_pipelines, create_pipeline))
        .routes(routes!(get_pipeline, delete_pipeline))
        .routes(routes!(duplicate_pipeline))
        .routes(routes!(list_labels))
        .routes(routes!(relabel_pipeline))
        .routes(routes!(open_draft, save_draft, delete_draft))
        .routes(routes!(set_authoring_engine))
}

/// Lists pipelines and fragments.
#[utoipa::path(
    get, path = "/pipelines", tag = "pipelines", params(PipelineQuery),
    responses((status = OK, body = Page<PipelineSummary>))
)]
async fn list_pipelines(
    caller: Caller<may::UsePipelines>,
    State(hub): State<Hub>,
    Query(query): Query<PipelineQuery>,
) -> Result<Json<Page<PipelineSummary>>> {
    summaries::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Creates a pipeline or a fragment: blank, from a sample or from a document.
#[utoipa::path(post, path = "/pipelines", tag = "pipelines", responses((status = OK, body = PipelineDetail)))]
async fn create_pipeline(
    caller: Caller<may::EditPipelines>,
    State(hub): State<Hub>,
    Json(new): Json<NewPipeline>,
) -> Result<Json<PipelineDetail>> {
    hub.store.write(&caller.actor, async |tx| creation::create(tx, &hub, &new).await).await.map(Json)
}

/// Gives a pipeline with its working copy: the draft, or else the current version.
#[utoipa::path(get, path = "/pipelines/{id}", tag = "pipelines", responses((status = OK, body = PipelineDetail)))]
async fn get_pipeline(
    caller: Caller<may::ReadPipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<PipelineDetail>> {
    drafts::working_copy(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Moves a pipeline with all its versions to the trash, unless a job or another pipeline uses one.
#[utoipa::path(delete, path = "/pipelines/{id}", tag = "pipelines", responses((status = NO_CONTENT)))]
async fn delete_pipeline(
    caller: Caller<may::WritePipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| trash::delete_pipeline(tx, &hub.vault, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Creates a pipeline from the working copy or a version of another.
#[utoipa::path(
    post, path = "/pipelines/{id}/duplicate", tag = "pipelines",
    responses((status = OK, body = PipelineDetail))
)]
async fn duplicate_pipeline(
    caller: Caller<may::EditPipelines>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<Duplicate>,
) -> Result<Json<PipelineDetail>> {
    hub.store.write(&caller.actor, async |tx| creation::duplicate(tx, &hub.vault, &id, &request).await).await.map(Json)
}

/// Lists the labels that pipelines have, in alphabetical order.
#[utoipa::path(
    get, path = "/pipelines/labels", tag = "pipelines", params(LabelQuery),
    responses((status = OK, body = Vec<String>))
)]
async fn list_labels(
    caller: Caller<may::UsePipelines>,
    State(hub): State<Hub>,
    Query(query): Query<LabelQuery>,
) -> Result<Json<Vec<String>>> {
    labels::in_use(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Adds and removes a pipeline's labels.
#[utoipa::path(
    post, path = "/pipelines/{id}/labels", tag = "pipelines",
    responses((status = OK, body = PipelineSummary))
)]
async fn relabel_pipeline(
    caller: Caller<may::WritePipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(change): Json<Relabel>,
) -> Result<Json<PipelineSummary>> {
    hub.store.write(&caller.actor, async |tx| labels::relabel(tx, &id, &change).await).await.map(Json)
}

/// Starts a draft from any version.
#[utoipa::path(
    post, path = "/pipelines/{id}/draft", tag = "pipelines",
    responses((status = OK, body = PipelineDetail))
)]
async fn open_draft(
    caller: Caller<may::WritePipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<OpenDraft>,
) -> Result<Json<PipelineDetail>> {
    hub.store.write(&caller.actor, async |tx| drafts::open(tx, &hub.vault, &id, &request).await).await.map(Json)
}

/// Replaces the draft, valid or not. The answer has references in place of any secrets.
#[utoipa::path(put, path = "/pipelines/{id}/draft", tag = "pipelines", responses((status = OK, body = PipelineDetail)))]
async fn save_draft(
    caller: Caller<may::WritePipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(draft): Json<SaveDraft>,
) -> Result<Json<PipelineDetail>> {
    hub.store.write(&caller.actor, async |tx| drafts::save(tx, &hub.vault, &id, &draft).await).await.map(Json)
}

/// Moves the draft to the trash; with no version, the whole pipeline.
#[utoipa::path(delete, path = "/pipelines/{id}/draft", tag = "pipelines", responses((status = NO_CONTENT)))]
async fn delete_draft(
    caller: Caller<may::WritePipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| drafts::delete(tx, &hub.vault, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Chooses the engine that the designer talks to.
#[utoipa::path(put, path = "/pipelines/{id}/authoring-engine", tag = "pipelines", responses((status = NO_CONTENT)))]
async fn set_authoring_engine(
    caller: Caller<may::WritePipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(choice): Json<AuthoringEngine>,
) -> Result<StatusCode> {
    let engine = choice.engine.as_deref();
    hub.store.write(&caller.actor, async |tx| drafts::set_authoring_engine(tx, &id, engine).await).await?;
    Ok(StatusCode::NO_CONTENT)
}
