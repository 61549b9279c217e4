//! Adding and removing agents, and whether they are heard from.

use millrace_protocol::{Agent, AgentProfile, AgentToken, NewAgent, Subject};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, Condition, EntityTrait, IntoActiveModel, PaginatorTrait, QueryFilter};

use super::credentials::new_agent_token;
use super::entities::agent::{self, Column};
use super::entities::deployment;
use crate::error::{Error, Result};
use crate::store::{Actor, Tx, decode, new_id, sorted};
use crate::{Hub, access, events, keys, text};

const MAX_AGENTS: u64 = 200;
/// An agent reports each second, but its being heard is written only this often.
const NOTED_MILLIS: i64 = 2_000;
/// After this silence another process may speak for it, as after a restart.
const SUCCESSION_MILLIS: i64 = 5_000;
const OFFLINE_MILLIS: i64 = 15_000;

pub async fn add(tx: &Tx, new: &NewAgent) -> Result<AgentToken> {
    let (name, token) = (text::name("name", &new.name)?, new_agent_token()?);
    if tx.find(agent::Entity).count(tx).await? >= MAX_AGENTS {
        return Err(Error::conflict(format!("An organization can have {MAX_AGENTS} agents. Remove one first.")));
    }
    let row = agent::Model {
        id: new_id(),
        organization_id: tx.organization(),
        name,
        token_hash: keys::hash(&token),
        profile: tx.encode(&AgentProfile::default())?,
        ..Default::default()
    };
    tx.insert(row.clone().into_active_model()).await?;
    access::enrol(tx, Subject::Agent, &row.id, &tx.user()?).await?;
    events::append(tx, Subject::Agent, &row.id, &row.name, "created").await?;
    Ok(AgentToken { id: row.id, token })
}

pub async fn replace_token(tx: &Tx, id: &str) -> Result<AgentToken> {
    tx.take_turn().await?;
    let (row, token) = (find(tx, id).await?, new_agent_token()?);
    tx.swap(tx.update(id, agent::ActiveModel { token_hash: Set(keys::hash(&token)), ..Default::default() })).await?;
    events::append(tx, Subject::Agent, id, &row.name, "token_replaced").await?;
    Ok(AgentToken { id: row.id, token })
}

pub async fn remove(tx: &Tx, id: &str) -> Result<()> {
    tx.take_turn().await?;
    let row = find(tx, id).await?;
    if !deployments(tx, id).await?.is_empty() {
        return Err(Error::conflict("This agent has deployments. Delete them first."));
    }
    tx.delete(agent::Entity, id).exec(tx).await?;
    access::forget(tx, id).await?;
    events::append(tx, Subject::Agent, id, &row.name, "removed").await
}

/// Those that the acting user may read, oldest first.
pub async fn list(tx: &Tx) -> Result<Vec<Agent>> {
    let rows = tx.find(agent::Entity).filter(access::readable(tx, Subject::Agent, Column::Id).await?);
    let describe = |agent::Model { id, name, profile, is_online, last_seen_at, .. }| {
        Ok(Agent { id, name, is_online, last_seen_at, profile: decode(&profile)? })
    };
    sorted(rows, Column::Id, false).all(tx).await?.into_iter().map(describe).collect()
}

pub async fn find(tx: &Tx, id: &str) -> Result<agent::Model> {
    tx.get(agent::Entity, id).await?.ok_or_else(|| Error::not_found(Subject::Agent.noun()))
}

pub async fn deployments(tx: &Tx, agent: &str) -> Result<Vec<deployment::Model>> {
    Ok(tx.find(deployment::Entity).filter(deployment::Column::AgentId.eq(agent)).all(tx).await?)
}

/// An agent's having spoken.
pub struct Sighting {
    instance_hash: String,
    profile: String,
    is_news: bool,
    pub needs_saving: bool,
}

impl Sighting {
    /// Two processes with one token may be in two clusters, where each would undo what the other reports.
    pub fn new(tx: &Tx, row: &agent::Model, instance: &str, profile: &AgentProfile) -> Result<Self> {
        let (instance_hash, profile) = (keys::hash(instance), tx.encode(profile)?);
        let silence = row.last_seen_at.map_or(i64::MAX, |at| tx.now - at);
        if instance_hash != row.instance_hash && silence < SUCCESSION_MILLIS {
            return Err(Error::conflict("Another process is using this agent's token. This one waits for it to end."));
        }
        let is_news = !row.is_online || profile != row.profile;
        Ok(Self { instance_hash, profile, is_news, needs_saving: is_news || silence >= NOTED_MILLIS })
    }

    pub async fn save(self, tx: &Tx, id: &str) -> Result<()> {
        let values = agent::ActiveModel {
            instance_hash: Set(self.instance_hash),
            profile: Set(self.profile),
            is_online: Set(true),
            last_seen_at: Set(Some(tx.now)),
            ..Default::default()
        };
        tx.update(id, values).exec(tx).await?;
        if self.is_news { announce(tx, id, "online").await } else { Ok(()) }
    }
}

/// Marks the agents that have fallen silent.
pub async fn round(hub: &Hub) -> Result<()> {
    let since = hub.store.now().await? - OFFLINE_MILLIS;
    let is_silent = || Condition::all().add(Column::IsOnline.eq(true)).add(Column::LastSeenAt.lt(since));
    for row in agent::Entity::find().filter(is_silent()).all(hub.store.read_unscoped()).await? {
        let mark = async |tx: &Tx| {
            tx.take_turn().await?;
            let update = tx.update(&row.id, agent::ActiveModel { is_online: Set(false), ..Default::default() });
            match update.filter(is_silent()).exec(tx).await?.rows_affected {
                0 => Ok(()),
                _ => announce(tx, &row.id, "offline").await,
            }
        };
        hub.store.write(&Actor::system(&row.organization_id), mark).await?;
    }
    Ok(())
}

/// Its deployments show it too, also to those who may not read the agent.
async fn announce(tx: &Tx, id: &str, action: &'static str) -> Result<()> {
    for deployment in deployments(tx, id).await? {
        events::signal(tx, Subject::Deployment, &deployment.id, "observed").await?;
    }
    events::signal(tx, Subject::Agent, id, action).await
}
