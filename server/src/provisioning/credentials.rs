//! The tokens of agents and of deployments. Each opens one route.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::entities::{agent, deployment};
use crate::error::{Error, Result};
use crate::store::{Actor, is_id};
use crate::{Hub, keys};

const AGENT_PREFIX: &str = "millrace_agent_";
const DEPLOYMENT_PREFIX: &str = "millrace_deployment_";

/// The holder of an agent's token.
#[derive(Clone)]
pub struct AgentCaller {
    pub(super) actor: Actor,
    pub(super) agent: String,
}

/// The holder of a deployment's token.
#[derive(Clone)]
pub struct PodCaller {
    pub(super) actor: Actor,
    pub(super) deployment: String,
}

pub fn is_provisioning_token(secret: &str) -> bool {
    secret.starts_with(AGENT_PREFIX) || secret.starts_with(DEPLOYMENT_PREFIX)
}

pub(super) fn new_agent_token() -> Result<String> {
    Ok(format!("{AGENT_PREFIX}{}", keys::random_text()?))
}

/// It is derived, not stored, because the agent needs it again to mend a Secret. It changes with the agent's token,
/// since whoever had that could ask for this.
pub(super) fn deployment_token(hub: &Hub, agent: &agent::Model, row: &deployment::Model) -> String {
    let proof = hub.keys.fingerprint([DEPLOYMENT_PREFIX, &row.id, &row.nonce, &agent.token_hash]);
    format!("{DEPLOYMENT_PREFIX}{}_{proof}", row.id)
}

pub async fn identify_agent(hub: &Hub, secret: &str) -> Result<Option<AgentCaller>> {
    let holder = agent::Entity::find().filter(agent::Column::TokenHash.eq(keys::hash(secret)));
    let holder = holder.one(hub.store.read_unscoped()).await?;
    Ok(holder.map(|row| AgentCaller { actor: Actor::system(&row.organization_id), agent: row.id }))
}

pub async fn identify_pod(hub: &Hub, secret: &str) -> Result<Option<PodCaller>> {
    let database = hub.store.read_unscoped();
    let id = secret.strip_prefix(DEPLOYMENT_PREFIX).and_then(|rest| rest.split('_').next());
    let Some(id) = id.filter(|id| is_id(id)) else { return Ok(None) };
    let Some(row) = deployment::Entity::find_by_id(id).one(database).await? else { return Ok(None) };
    let agent = agent::Entity::find_by_id(&row.agent_id).one(database).await?;
    // Comparing hashes takes a time that says nothing of the token.
    let is_genuine = agent.is_some_and(|agent| keys::hash(&deployment_token(hub, &agent, &row)) == keys::hash(secret));
    Ok(is_genuine.then(|| PodCaller { actor: Actor::system(&row.organization_id), deployment: row.id }))
}

impl FromRequestParts<Hub> for AgentCaller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Hub) -> Result<Self> {
        parts.extensions.remove().ok_or_else(|| Error::internal("an agent's route is not declared for agents"))
    }
}

impl FromRequestParts<Hub> for PodCaller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Hub) -> Result<Self> {
        parts.extensions.remove().ok_or_else(|| Error::internal("a Pod's route is not declared for Pods"))
    }
}
