//! What users do to deployments. Each changes only the wish, which the agent's next report acts on.

use millrace_protocol::{
    Deployment, DeploymentStatus, EngineSpec, MAX_DEPLOYMENT_ENGINES, NewDeployment, Permission, Subject,
};
use sea_orm::{ActiveModelTrait, IntoActiveModel};

use super::entities::deployment;
use super::rollout::Rollout;
use super::{agents, find, seats, spec, views};
use crate::error::{Error, Result};
use crate::store::{Tx, decode, new_id};
use crate::{Hub, access, events, text};

const MAX_PER_AGENT: usize = 25;

#[derive(Clone, Copy)]
pub enum Action {
    Start,
    Stop,
    Scale(u32),
    Force,
}

pub async fn create(tx: &Tx, new: &NewDeployment) -> Result<Deployment> {
    tx.take_turn().await?;
    let (name, count, spec) = checked(tx, new).await?;
    if agents::deployments(tx, &new.agent).await?.len() >= MAX_PER_AGENT {
        return Err(Error::conflict(format!("An agent can have {MAX_PER_AGENT} deployments.")).at("agent"));
    }
    let (id, detail) = (new_id(), outline(count, &spec));
    let row = deployment::Model {
        stem: spec::stem(&name, &id),
        id,
        organization_id: tx.organization(),
        folded_name: name.to_lowercase(),
        name,
        agent_id: new.agent.clone(),
        user_id: tx.user()?,
        nonce: new_id(),
        rollout: tx.encode(&Rollout::new(count, spec))?,
    };
    tx.insert(row.clone().into_active_model()).await?;
    access::enrol(tx, Subject::Deployment, &row.id, &row.user_id).await?;
    events::append_detailed(tx, Subject::Deployment, &row.id, &row.name, "created", &detail).await?;
    views::describe(tx, row).await
}

pub async fn edit(tx: &Tx, id: &str, new: &NewDeployment) -> Result<Deployment> {
    let (row, mut rollout) = find_in_turn(tx, id).await?;
    if access::visible(tx, [row.agent_id.clone()].into()).await?.is_empty() {
        return Err(Error::forbidden("This takes execute permission on the deployment's agent too. Ask its owner."));
    }
    if new.agent != row.agent_id {
        return Err(Error::bad_request("A deployment stays with its agent. Create another on that one.").at("agent"));
    }
    let (name, count, spec) = checked(tx, new).await?;
    if count != rollout.count {
        access::require(tx, Subject::Deployment, id, Permission::Execute).await?;
        rollout.count = count;
    }
    let detail = outline(count, &spec);
    let action = if rollout.upgrade(spec) { "upgraded" } else { "edited" };
    save(tx, deployment::Model { folded_name: name.to_lowercase(), name, ..row }, &rollout, action, &detail).await
}

pub async fn act(tx: &Tx, id: &str, action: Action) -> Result<Deployment> {
    let (mut row, before) = find_in_turn(tx, id).await?;
    let mut rollout = before.clone();
    let (action, detail) = match action {
        Action::Start => {
            if rollout.is_at_rest() {
                row.nonce = new_id();
            }
            rollout.is_started = true;
            ("started", String::new())
        }
        Action::Stop => {
            rollout.is_started = false;
            ("stopped", String::new())
        }
        Action::Scale(count) => {
            rollout.count = checked_count(count)?;
            ("scaled", format!("From {} to {count}.", before.count))
        }
        Action::Force => {
            rollout.force(&seats::engines_in(&seats::of(tx, id).await?));
            ("forced", String::new())
        }
    };
    if rollout == before { views::describe(tx, row).await } else { save(tx, row, &rollout, action, &detail).await }
}

/// An agent that is gone for good never reports the end of a stop. One that returns deletes what is left.
pub async fn delete(tx: &Tx, hub: &Hub, id: &str) -> Result<()> {
    let (row, rollout) = find_in_turn(tx, id).await?;
    let seats = seats::of(tx, id).await?;
    match rollout.status(&seats::engines_in(&seats)) {
        DeploymentStatus::Stopped => {}
        DeploymentStatus::Stopping if !agents::find(tx, &row.agent_id).await?.is_online => {}
        _ => return Err(Error::conflict("Stop this deployment, and let its engines leave, before you delete it.")),
    }
    for seat in &seats {
        seat.vacate(tx, hub).await?;
    }
    tx.delete(deployment::Entity, id).exec(tx).await?;
    access::forget(tx, id).await?;
    events::append(tx, Subject::Deployment, id, &row.name, "deleted").await
}

async fn find_in_turn(tx: &Tx, id: &str) -> Result<(deployment::Model, Rollout)> {
    tx.take_turn().await?;
    let row = find(tx, id).await?;
    decode(&row.rollout).map(|rollout| (row, rollout))
}

async fn save(
    tx: &Tx,
    row: deployment::Model,
    rollout: &Rollout,
    action: &'static str,
    detail: &str,
) -> Result<Deployment> {
    let row = deployment::Model { rollout: tx.encode(rollout)?, ..row };
    tx.update(&row.id, row.clone().into_active_model().reset_all()).exec(tx).await?;
    events::append_detailed(tx, Subject::Deployment, &row.id, &row.name, action, detail).await?;
    views::describe(tx, row).await
}

/// Whoever writes a spec runs a program of their choice in the agent's namespace.
async fn checked(tx: &Tx, new: &NewDeployment) -> Result<(String, u32, EngineSpec)> {
    access::require(tx, Subject::Agent, &new.agent, Permission::Execute).await.map_err(|error| error.at("agent"))?;
    agents::find(tx, &new.agent).await.map_err(|error| error.at("agent"))?;
    Ok((text::name("name", &new.name)?, checked_count(new.count)?, spec::checked(&new.spec)?))
}

fn checked_count(count: u32) -> Result<u32> {
    text::between("count", count, 0..=MAX_DEPLOYMENT_ENGINES)
}

/// For the audit trail. An override may hold a secret.
fn outline(count: u32, spec: &EngineSpec) -> String {
    let overridden = if spec.pod_override.trim().is_empty() { "" } else { ", with an override" };
    format!("{count} × {}{overridden}.", spec.image)
}
