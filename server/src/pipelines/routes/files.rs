//! Pipelines to and from files.

use axum::extract::State;
use millrace_protocol::{Export, ImportReport, MatchConnection, PipelineSummary};
use utoipa_axum::routes;

use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Routes, Upload};
use crate::pipelines::{connection_uses, export, import};
use crate::security::Caller;
use crate::{Exported, Hub};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(import_pipelines)).routes(routes!(export_pipelines)).routes(routes!(match_connection))
}

/// Creates a pipeline or fragment for each that a file holds: a Millrace document, or an export as JSON or zip.
#[utoipa::path(
    post, path = "/pipelines/import", tag = "pipelines",
    request_body(content_type = "application/octet-stream", description = "The file's bytes"),
    responses((status = OK, body = ImportReport))
)]
async fn import_pipelines(
    caller: Caller<may::EditPipelines>,
    State(hub): State<Hub>,
    Upload(file): Upload,
) -> Result<Json<ImportReport>> {
    import::import(&hub, &caller.actor, file).await.map(Json)
}

/// Gives pipelines as a file, with the stage definitions that they use and without credentials.
#[utoipa::path(
    post, path = "/pipelines/export", tag = "pipelines",
    responses((
        status = OK, description = "`<name>.json` for one pipeline, and `pipelines.zip` for several",
        content(("application/json"), ("application/zip"))
    ))
)]
async fn export_pipelines(
    caller: Caller<may::UsePipelines>,
    State(hub): State<Hub>,
    Json(request): Json<Export>,
) -> Result<Exported> {
    export::export(&hub, &caller.actor, &request).await
}

/// Has the stages that name a connection of another hub use one of this hub's.
#[utoipa::path(post, path = "/pipelines/{id}/match-connection", tag = "pipelines", responses((status = OK, body = PipelineSummary)))]
async fn match_connection(
    caller: Caller<may::WritePipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<MatchConnection>,
) -> Result<Json<PipelineSummary>> {
    let work = async |tx: &_| connection_uses::match_connection(tx, &hub, &id, &request).await;
    hub.store.write(&caller.actor, work).await.map(Json)
}
