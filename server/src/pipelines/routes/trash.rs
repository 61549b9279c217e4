//! The trash.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{Page, Restored, TrashEntry, TrashQuery};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::pipelines::trash;
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(list_trash)).routes(routes!(restore_from_trash)).routes(routes!(purge_from_trash))
}

/// Lists the deleted pipelines, fragments and drafts that can still be restored.
#[utoipa::path(
    get, path = "/trash", tag = "pipelines", params(TrashQuery),
    responses((status = OK, body = Page<TrashEntry>))
)]
async fn list_trash(
    caller: Caller<may::EditPipelines>,
    State(hub): State<Hub>,
    Query(query): Query<TrashQuery>,
) -> Result<Json<Page<TrashEntry>>> {
    trash::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Restores an entry. A draft changes places with any that its pipeline has now.
#[utoipa::path(post, path = "/trash/{id}/restore", tag = "pipelines", responses((status = OK, body = Restored)))]
async fn restore_from_trash(
    caller: Caller<may::EditPipelines>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<Restored>> {
    hub.store.write(&caller.actor, async |tx| trash::restore(tx, &hub.vault, &id).await).await.map(Json)
}

/// Deletes an entry for good.
#[utoipa::path(delete, path = "/trash/{id}", tag = "pipelines", responses((status = NO_CONTENT)))]
async fn purge_from_trash(
    caller: Caller<may::EditPipelines>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| trash::purge(tx, &hub.vault, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}
