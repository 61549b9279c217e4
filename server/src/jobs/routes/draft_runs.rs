//! Test runs of drafts.

use axum::extract::State;
use millrace_protocol::{Job, ListQuery, Page, StartDraftRun};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::jobs::{draft_runs, lists};
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_draft_runs)).routes(routes!(get_draft_run, start_draft_run))
}

/// Lists draft runs, those that are going first. Each is stopped, watched and deleted like a job.
#[utoipa::path(get, path = "/draft-runs", tag = "jobs", params(ListQuery), responses((status = OK, body = Page<Job>)))]
async fn list_draft_runs(
    caller: Caller<may::UsePipelines>,
    State(hub): State<Hub>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<Job>>> {
    lists::draft_runs(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Gives a pipeline's draft run, or null if there is none.
#[utoipa::path(get, path = "/pipelines/{id}/draft-run", tag = "jobs", responses((status = OK, body = Option<Job>)))]
async fn get_draft_run(
    caller: Caller<may::ReadPipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Option<Job>>> {
    draft_runs::get(&hub.store.read(&caller.actor).await?, &id).await.map(Json)
}

/// Starts a test run of a valid draft on its authoring engine. It goes on until it finishes or is stopped.
#[utoipa::path(post, path = "/pipelines/{id}/draft-run", tag = "jobs", responses((status = OK, body = Job)))]
async fn start_draft_run(
    caller: Caller<may::ExecutePipeline>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<StartDraftRun>,
) -> Result<Json<Job>> {
    hub.store.write(&caller.actor, async |tx| draft_runs::start(tx, &hub, &id, &request).await).await.map(Json)
}
