//! Proposals and lineage over HTTP.

use axum::extract::State;
use millrace_protocol::{ChosenJobs, Lineage, LineageQuery, ListQuery, Page, TopologyMap, TopologyProposal, WhichMap};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Query, Routes};
use crate::security::Caller;
use crate::topologies::sight::Sight;
use crate::topologies::{editing, estate, views};

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_topology_proposals, propose_topology))
        .routes(routes!(get_lineage))
        .routes(routes!(get_topology_lineage))
}

/// Lists the groups of jobs that feed each other, of all that the caller may read. The largest come first.
#[utoipa::path(
    get, path = "/topology-proposals", tag = "topologies", params(ListQuery),
    responses((status = OK, body = Page<TopologyProposal>))
)]
async fn list_topology_proposals(
    caller: Caller<may::UseTopologies>,
    State(hub): State<Hub>,
    Query(query): Query<ListQuery>,
) -> Result<Json<Page<TopologyProposal>>> {
    estate::proposals(&hub.store.read(&caller.actor).await?, &hub, &query).await.map(Json)
}

/// Gives the map that is proposed for these jobs, and stores nothing.
#[utoipa::path(post, path = "/topology-proposals", tag = "topologies", responses((status = OK, body = TopologyMap)))]
async fn propose_topology(
    caller: Caller<may::UseTopologies>,
    State(hub): State<Hub>,
    Json(chosen): Json<ChosenJobs>,
) -> Result<Json<TopologyMap>> {
    let tx = hub.store.read(&caller.actor).await?;
    let map = editing::proposed(&tx, &hub, &chosen.jobs).await?;
    Ok(Json(Sight::of(&tx, &hub, &map).await?.view(&map)))
}

/// Tells what is downstream or upstream of a job or a system, among all the jobs that the caller may read.
#[utoipa::path(
    get, path = "/lineage", tag = "topologies", params(LineageQuery),
    responses((status = OK, body = Lineage))
)]
async fn get_lineage(
    caller: Caller<may::UseTopologies>,
    State(hub): State<Hub>,
    Query(query): Query<LineageQuery>,
) -> Result<Json<Lineage>> {
    estate::lineage(&estate::map(&hub.store.read(&caller.actor).await?, &hub).await?, &query).map(Json)
}

/// Tells what is downstream or upstream of a job or a system on a map, with what was joined there by hand.
#[utoipa::path(
    get, path = "/topologies/{id}/lineage", tag = "topologies", params(LineageQuery, WhichMap),
    responses((status = OK, body = Lineage))
)]
async fn get_topology_lineage(
    caller: Caller<may::ReadTopology>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    Query(query): Query<LineageQuery>,
    Query(which): Query<WhichMap>,
) -> Result<Json<Lineage>> {
    estate::lineage(&views::get(&hub.store.read(&caller.actor).await?, &hub, &id, &which).await?.map, &query).map(Json)
}
