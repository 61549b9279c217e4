//! Topologies, their drafts and their versions over HTTP.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{
    EditMap, ListQuery, NewTopology, Page, PublishTopology, Topology, TopologyQuery, TopologyRevision, TopologySummary,
    TopologyTitle, TopologyVersion, WhichMap,
};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::security::Caller;
use crate::store::Tx;
use crate::topologies::{commands, versions, views};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_topologies, create_topology))
        .routes(routes!(get_topology, retitle_topology, delete_topology))
        .routes(routes!(edit_topology_draft, discard_topology_draft))
        .routes(routes!(list_topology_versions, publish_topology))
}

/// Lists topologies by name.
#[utoipa::path(
    get, path = "/topologies", tag = "topologies", params(TopologyQuery),
    responses((status = OK, body = Page<TopologySummary>))
)]
async fn list_topologies(
    caller: Caller<may::UseTopologies>,
    State(hub): State<Hub>,
    Query(query): Query<TopologyQuery>,
) -> Result<Json<Page<TopologySummary>>> {
    views::list(&hub.store.read(&caller.actor).await?, &query).await.map(Json)
}

/// Creates a topology, whose draft is the map that is proposed for its jobs.
#[utoipa::path(post, path = "/topologies", tag = "topologies", responses((status = OK, body = Topology)))]
async fn create_topology(
    caller: Caller<may::EditTopologies>,
    State(hub): State<Hub>,
    Json(new): Json<NewTopology>,
) -> Result<Json<Topology>> {
    let create =
        async |tx: &Tx| views::get(tx, &hub, &commands::create(tx, &hub, &new).await?, &WhichMap::default()).await;
    hub.store.write(&caller.actor, create).await.map(Json)
}

/// Gives a topology with one of its maps, and where that differs from what its jobs now read and write.
#[utoipa::path(
    get, path = "/topologies/{id}", tag = "topologies", params(WhichMap),
    responses((status = OK, body = Topology))
)]
async fn get_topology(
    caller: Caller<may::ReadTopology>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(which): Query<WhichMap>,
) -> Result<Json<Topology>> {
    views::get(&hub.store.read(&caller.actor).await?, &hub, &id, &which).await.map(Json)
}

/// Replaces its name and its description, which are not versioned.
#[utoipa::path(put, path = "/topologies/{id}", tag = "topologies", responses((status = OK, body = Topology)))]
async fn retitle_topology(
    caller: Caller<may::WriteTopology>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(title): Json<TopologyTitle>,
) -> Result<Json<Topology>> {
    let change = async |tx: &Tx| {
        commands::retitle(tx, &id, &title).await?;
        views::get(tx, &hub, &id, &WhichMap::default()).await
    };
    hub.store.write(&caller.actor, change).await.map(Json)
}

/// Deletes a topology with its versions, its data SLAs and its reports. Its jobs stay.
#[utoipa::path(delete, path = "/topologies/{id}", tag = "topologies", responses((status = NO_CONTENT)))]
async fn delete_topology(
    caller: Caller<may::WriteTopology>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| commands::delete(tx, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}

/// Makes one edit of the draft, which starts from the latest version if there is none, and gives the draft.
#[utoipa::path(post, path = "/topologies/{id}/draft", tag = "topologies", responses((status = OK, body = Topology)))]
async fn edit_topology_draft(
    caller: Caller<may::WriteTopology>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<EditMap>,
) -> Result<Json<Topology>> {
    let draft = WhichMap { version: Some(WhichMap::DRAFT.to_owned()) };
    let change = async |tx: &Tx| {
        commands::edit(tx, &hub, &id, &request).await?;
        views::get(tx, &hub, &id, &draft).await
    };
    hub.store.write(&caller.actor, change).await.map(Json)
}

/// Discards the draft of a topology that has a version.
#[utoipa::path(
    delete, path = "/topologies/{id}/draft", tag = "topologies", params(TopologyRevision),
    responses((status = OK, body = Topology))
)]
async fn discard_topology_draft(
    caller: Caller<may::WriteTopology>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(query): Query<TopologyRevision>,
) -> Result<Json<Topology>> {
    let change = async |tx: &Tx| {
        commands::discard(tx, &id, query.revision).await?;
        views::get(tx, &hub, &id, &WhichMap::default()).await
    };
    hub.store.write(&caller.actor, change).await.map(Json)
}

/// Lists a topology's versions, newest first.
#[utoipa::path(
    get, path = "/topologies/{id}/versions", tag = "topologies", params(ListQuery),
    responses((status = OK, body = Page<TopologyVersion>))
)]
async fn list_topology_versions(
    caller: Caller<may::ReadTopology>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<TopologyVersion>>> {
    versions::list(&hub.store.read(&caller.actor).await?, &id, &query).await.map(Json)
}

/// Publishes the draft as the next version.
#[utoipa::path(post, path = "/topologies/{id}/versions", tag = "topologies", responses((status = OK, body = Topology)))]
async fn publish_topology(
    caller: Caller<may::WriteTopology>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Json(request): Json<PublishTopology>,
) -> Result<Json<Topology>> {
    let change = async |tx: &Tx| {
        commands::publish(tx, &id, &request).await?;
        views::get(tx, &hub, &id, &WhichMap::default()).await
    };
    hub.store.write(&caller.actor, change).await.map(Json)
}
