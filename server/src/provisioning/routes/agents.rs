//! Agents, as users see them.

use axum::extract::State;
use axum::http::StatusCode;
use millrace_protocol::{Agent, AgentToken, NewAgent};
use utoipa_axum::routes;

use crate::Hub;
use crate::access::may;
use crate::error::Result;
use crate::http::{Json, Path, Routes};
use crate::provisioning::agents;
use crate::security::Caller;

pub fn routes() -> Routes {
    Routes::new()
        .routes(routes!(list_agents, add_agent))
        .routes(routes!(remove_agent))
        .routes(routes!(replace_agent_token))
}

/// Lists the provisioning agents, oldest first.
#[utoipa::path(get, path = "/agents", tag = "provisioning", responses((status = OK, body = Vec<Agent>)))]
async fn list_agents(caller: Caller<may::Provision>, State(hub): State<Hub>) -> Result<Json<Vec<Agent>>> {
    agents::list(&hub.store.read(&caller.actor).await?).await.map(Json)
}

/// Adds an agent, and gives the token that it connects with.
#[utoipa::path(post, path = "/agents", tag = "provisioning", responses((status = OK, body = AgentToken)))]
async fn add_agent(
    caller: Caller<may::Provision>,
    State(hub): State<Hub>,
    Json(new): Json<NewAgent>,
) -> Result<Json<AgentToken>> {
    hub.store.write(&caller.actor, async |tx| agents::add(tx, &new).await).await.map(Json)
}

/// Gives an agent a new token. The old one stops working, as do those in its deployments' Secrets until it is back.
#[utoipa::path(post, path = "/agents/{id}/token", tag = "provisioning", responses((status = OK, body = AgentToken)))]
async fn replace_agent_token(
    caller: Caller<may::WriteAgent>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<Json<AgentToken>> {
    hub.store.write(&caller.actor, async |tx| agents::replace_token(tx, &id).await).await.map(Json)
}

/// Removes an agent that has no deployments, with its token.
#[utoipa::path(delete, path = "/agents/{id}", tag = "provisioning", responses((status = NO_CONTENT)))]
async fn remove_agent(
    caller: Caller<may::WriteAgent>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
) -> Result<StatusCode> {
    hub.store.write(&caller.actor, async |tx| agents::remove(tx, &id).await).await?;
    Ok(StatusCode::NO_CONTENT)
}
