//! Provisioning: agents in Kubernetes clusters, and the deployments of engines that they run.
//!
//! Each second an agent reports its Pods to any hub, and is told what its namespace should hold. The [`rollout`] decides
//! which Pods leave and when. A deployment changes only in the organization's turn, as its engines do.

mod agents;
mod commands;
mod credentials;
mod entities;
mod rollout;
mod routes;
mod seats;
mod spec;
mod sync;
mod views;

pub use agents::round;
pub use credentials::{AgentCaller, PodCaller, identify_agent, identify_pod, is_provisioning_token};
pub use routes::{agent_routes, pod_routes, routes};
pub use seats::deployment_of_token;

use self::entities::{agent, deployment};
use crate::error::{Error, Result};
use crate::store::Tx;

/// Of an agent or a deployment.
pub async fn name(tx: &Tx, id: &str) -> Result<String> {
    match tx.get(agent::Entity, id).await? {
        Some(agent) => Ok(agent.name),
        None => Ok(find(tx, id).await?.name),
    }
}

async fn find(tx: &Tx, id: &str) -> Result<deployment::Model> {
    tx.get(deployment::Entity, id).await?.ok_or_else(|| Error::not_found("deployment"))
}
