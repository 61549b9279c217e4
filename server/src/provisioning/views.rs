//! Deployments as the API shows them.

use millrace_protocol::{AgentProfile, Deployment, DeploymentStatus, ListQuery, Named, Page, Subject};
use sea_orm::QueryFilter;

use super::entities::deployment::{self, Column};
use super::rollout::Rollout;
use super::{agents, find, seats};
use crate::access;
use crate::error::Result;
use crate::store::{Tx, decode, page_of, sorted};

const AGENT_OFFLINE: &str =
    "Its agent is offline. Engines that run carry on, but nothing else happens until it is back.";

pub async fn get(tx: &Tx, id: &str) -> Result<Deployment> {
    describe(tx, find(tx, id).await?).await
}

pub async fn list(tx: &Tx, query: &ListQuery) -> Result<Page<Deployment>> {
    let rows = tx.find(deployment::Entity).filter(access::readable(tx, Subject::Deployment, Column::Id).await?);
    let page = page_of(tx, sorted(rows, Column::FoldedName, false), Column::FoldedName, query).await?;
    let mut items = Vec::new();
    for row in page.items {
        items.push(describe(tx, row).await?);
    }
    Ok(Page { items, total: page.total })
}

pub async fn describe(tx: &Tx, row: deployment::Model) -> Result<Deployment> {
    let (rollout, agent) = (decode::<Rollout>(&row.rollout)?, agents::find(tx, &row.agent_id).await?);
    let engines = seats::engines_in(&seats::of(tx, &row.id).await?);
    let (status, pods) = (rollout.status(&engines), rollout.pods(&engines));
    let trouble = match agent.is_online {
        true => decode::<AgentProfile>(&agent.profile)?.trouble.or(rollout.seen.trouble),
        false => Some(AGENT_OFFLINE.to_owned()),
    };
    let is_agent_visible = !access::visible(tx, [agent.id.clone()].into()).await?.is_empty();
    Ok(Deployment {
        id: row.id,
        name: row.name,
        agent: is_agent_visible.then_some(Named { id: agent.id, name: agent.name }),
        count: rollout.count,
        spec: rollout.spec,
        revision: rollout.revision,
        status,
        trouble: trouble.filter(|_| status != DeploymentStatus::Stopped),
        pods,
    })
}
