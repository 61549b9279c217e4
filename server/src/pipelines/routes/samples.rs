//! What a new pipeline is made from: the built-in stages, and samples.

use axum::extract::State;
use millrace_model::Catalog;
use millrace_protocol::{MarkSample, PipelineSummary, Sample, SampleDetail};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Routes};
use crate::pipelines::samples;
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(get_system_catalog))
        .routes(routes!(list_samples))
        .routes(routes!(get_sample))
        .routes(routes!(mark_sample))
}

/// Gives the definitions of the built-in stages, against which pipelines are validated.
#[utoipa::path(get, path = "/system-engine/catalog", tag = "pipelines", responses((status = OK, body = Catalog)))]
async fn get_system_catalog(_: Caller<may::UseEngines>, State(hub): State<Hub>) -> Json<Catalog> {
    Json(hub.system.catalog().clone())
}

/// Lists the samples that a new pipeline can start from, the bundled ones first.
#[utoipa::path(get, path = "/samples", tag = "pipelines", responses((status = OK, body = Vec<Sample>)))]
async fn list_samples(caller: Caller<may::UsePipelines>, State(hub): State<Hub>) -> Result<Json<Vec<Sample>>> {
    samples::list(&hub.store.read(&caller.actor).await?, &hub).await.map(Json)
}

/// Gives a sample with its document.
#[utoipa::path(get, path = "/samples/{id}", tag = "pipelines", responses((status = OK, body = SampleDetail)))]
async fn get_sample(
    caller: Caller<may::UsePipelines>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<SampleDetail>> {
    samples::get(&hub.store.read(&caller.actor).await?, &hub, &id).await.map(Json)
}

/// Offers a pipeline's current version as a sample, or stops doing so.
#[utoipa::path(
    put, path = "/pipelines/{id}/sample", tag = "pipelines",
    responses((status = OK, body = PipelineSummary))
)]
async fn mark_sample(
    caller: Caller<may::WritePipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<MarkSample>,
) -> Result<Json<PipelineSummary>> {
    hub.store.write(&caller.actor, async |tx| samples::mark(tx, &id, request.is_sample).await).await.map(Json)
}
