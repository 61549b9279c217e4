//! Versions, and what depends on them.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{
    Commit, Committed, Dependents, PipelineSummary, Publish, Tags, UpdateFragment, Version, VersionDetail,
};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Routes};
use crate::pipelines::{commits, fragments, publishing, uses, versions};
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_versions, publish_pipeline))
        .routes(routes!(commit_pipeline))
        .routes(routes!(get_version, delete_version))
        .routes(routes!(set_tags))
        .routes(routes!(list_dependents))
        .routes(routes!(update_fragment))
}

/// Lists a pipeline's versions, newest first.
#[utoipa::path(
    get, path = "/pipelines/{id}/versions", tag = "pipelines",
    responses((status = OK, body = Vec<Version>))
)]
async fn list_versions(
    caller: Caller<may::ReadPipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Vec<Version>>> {
    versions::list(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Publishes the draft, which must be valid, as the current version.
#[utoipa::path(post, path = "/pipelines/{id}/versions", tag = "pipelines", responses((status = OK, body = Version)))]
async fn publish_pipeline(
    caller: Caller<may::WritePipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<Publish>,
) -> Result<Json<Version>> {
    hub.store.write(&caller.actor, async |tx| publishing::publish(tx, &hub.vault, &id, &request).await).await.map(Json)
}

/// Publishes a document that was written elsewhere, as a version of a pipeline or as a new one. Any draft stays.
#[utoipa::path(post, path = "/pipelines/commit", tag = "pipelines", responses((status = OK, body = Committed)))]
async fn commit_pipeline(
    caller: Caller<may::EditPipelines>,
    State(hub): State<Hub>,
    Json(request): Json<Commit>,
) -> Result<Json<Committed>> {
    hub.store.write(&caller.actor, async |tx| commits::commit(tx, &hub, &request).await).await.map(Json)
}

/// Gives a version with its document.
#[utoipa::path(
    get, path = "/pipelines/{id}/versions/{version}", tag = "pipelines",
    responses((status = OK, body = VersionDetail))
)]
async fn get_version(
    caller: Caller<may::ReadPipeline>,
    State(hub): State<Hub>,
    Path((id, version)): Path<(String, String)>,
) -> Result<Json<VersionDetail>> {
    versions::get(&hub.store.read(&caller.actor).await?, &id, Some(&version)).await.map(Json)
}

/// Deletes a version that nothing uses, for good. A pipeline that has nothing else moves to the trash instead.
#[utoipa::path(
    delete, path = "/pipelines/{id}/versions/{version}", tag = "pipelines",
    responses((status = NO_CONTENT))
)]
async fn delete_version(
    caller: Caller<may::WritePipeline>,
    State(hub): State<Hub>,
    Path((id, version)): Path<(String, String)>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| versions::delete(tx, &hub.vault, &id, &version).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Replaces a version's tags, and takes them from the pipeline's other versions.
#[utoipa::path(
    put, path = "/pipelines/{id}/versions/{version}/tags", tag = "pipelines",
    responses((status = OK, body = Version))
)]
async fn set_tags(
    caller: Caller<may::WritePipeline>,
    State(hub): State<Hub>,
    Path((id, version)): Path<(String, String)>,
    Json(request): Json<Tags>,
) -> Result<Json<Version>> {
    hub.store
        .write(&caller.actor, async |tx| versions::set_tags(tx, &id, &version, &request.tags).await)
        .await
        .map(Json)
}

/// Lists the jobs that run a pipeline, or the pipelines that hold a fragment.
#[utoipa::path(
    get, path = "/pipelines/{id}/dependents", tag = "pipelines",
    responses((status = OK, body = Dependents))
)]
async fn list_dependents(
    caller: Caller<may::ReadPipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Dependents>> {
    uses::dependents(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Moves a pipeline to another version of a fragment that it holds.
#[utoipa::path(
    post, path = "/pipelines/{id}/update-fragment", tag = "pipelines",
    responses((status = OK, body = PipelineSummary))
)]
async fn update_fragment(
    caller: Caller<may::WritePipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<UpdateFragment>,
) -> Result<Json<PipelineSummary>> {
    hub.store.write(&caller.actor, async |tx| fragments::update(tx, &hub, &id, &request).await).await.map(Json)
}
