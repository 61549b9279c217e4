//! The two routes that are called from a cluster.

use axum::extract::{DefaultBodyLimit, State};
use millrace_protocol::{AgentOrders, AgentReport, CreatedToken, Enrolment};
use utoipa_axum::routes;

use crate::Hub;
use crate::error::Result;
use crate::http::{Json, Routes};
use crate::provisioning::{AgentCaller, PodCaller, seats, sync};

/// Room for thousands of Pods that each have a trouble.
const MAX_REPORT_BYTES: usize = 8 * 1024 * 1024;

pub fn agent_routes() -> Routes {
    Routes::new().routes(routes!(sync_agent)).layer(DefaultBodyLimit::max(MAX_REPORT_BYTES))
}

pub fn pod_routes() -> Routes {
    Routes::new().routes(routes!(enrol_pod))
}

/// Takes an agent's report of its Pods, and tells it what its namespace should hold.
#[utoipa::path(post, path = "/agent-sync", tag = "provisioning", responses((status = OK, body = AgentOrders)))]
async fn sync_agent(
    caller: AgentCaller,
    State(hub): State<Hub>,
    Json(report): Json<AgentReport>,
) -> Result<Json<AgentOrders>> {
    sync::answer(&hub, &caller, report).await.map(Json)
}

/// Gives a deployment's Pod an engine token of its own.
#[utoipa::path(post, path = "/enrolment", tag = "provisioning", responses((status = OK, body = CreatedToken)))]
async fn enrol_pod(
    caller: PodCaller,
    State(hub): State<Hub>,
    Json(enrolment): Json<Enrolment>,
) -> Result<Json<CreatedToken>> {
    hub.store.write(&caller.actor, async |tx| seats::enrol(tx, &caller.deployment, &enrolment).await).await.map(Json)
}
