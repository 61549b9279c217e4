//! Registering, listing and removing engines.

use std::collections::BTreeSet;

use millrace_protocol::link::HUB_LEASE_MILLIS;
use millrace_protocol::{Engine, EngineProfile, Subject};
use sea_orm::{ActiveModelTrait, ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder};

use super::engine;
use super::leases::Lease;
use crate::error::{Error, Result};
use crate::security::tokens;
use crate::store::{Store, Tx, decode, new_id};
use crate::{events, jobs, keys, pipelines, text};

/// Admits an engine that has said hello, in place of any earlier link of its own.
///
/// An engine is its data folder. A token stays with the first folder that uses it, and a folder that comes with a new
/// token is still the same engine, which is how a token is rotated.
pub async fn register(tx: &Tx, token: &str, instance: &str, profile: &EngineProfile) -> Result<Lease> {
    tokens::confirm(tx, token).await?;
    let instance_hash = keys::hash(&text::name("instance", instance)?);
    if with_token(tx, token).await?.is_some_and(|holder| holder.instance_hash != instance_hash) {
        return Err(Error::forbidden(
            "This token belongs to an engine with another data folder. Create a token for each engine.",
        ));
    }
    let known = tx.find(engine::Entity).filter(engine::Column::InstanceHash.eq(&instance_hash)).one(tx).await?;
    let row = engine::Model {
        id: known.as_ref().map_or_else(new_id, |known| known.id.clone()),
        organization_id: tx.organization(),
        token_id: token.to_owned(),
        instance_hash,
        profile: tx.encode(&checked(profile)?)?,
        connection_id: new_id(),
        connected: true,
        last_seen_at: tx.now,
    };
    let lease = Lease { engine: row.id.clone(), connection: row.connection_id.clone() };
    let row = row.into_active_model().reset_all();
    match &known {
        Some(known) => {
            tx.swap(tx.update(&known.id, row).filter(engine::Column::ConnectionId.eq(&known.connection_id))).await?;
            if known.token_id != token {
                tokens::revoke(tx, &known.token_id).await?;
            }
        }
        None => tx.insert(row).await?,
    }
    events::append(tx, Subject::Engine, &lease.engine, if known.is_some() { "online" } else { "registered" }).await?;
    Ok(lease)
}

/// All of the organization's engines, oldest first.
pub async fn fleet(tx: &Tx) -> Result<Vec<Engine>> {
    let loads = jobs::count_by_engine(tx).await?;
    let describe = |row: engine::Model| {
        Ok(Engine {
            profile: decode(&row.profile)?,
            online: row.connected && tx.now < row.last_seen_at + HUB_LEASE_MILLIS,
            last_seen_at: row.last_seen_at,
            active_jobs: loads.get(&row.id).copied().unwrap_or(0),
            id: row.id,
        })
    };
    tx.find(engine::Entity).order_by_asc(engine::Column::Id).all(tx).await?.into_iter().map(describe).collect()
}

pub async fn get(tx: &Tx, id: &str) -> Result<Engine> {
    fleet(tx).await?.into_iter().find(|engine| engine.id == id).ok_or_else(|| Error::not_found("engine"))
}

pub async fn id_for_token(tx: &Tx, token: &str) -> Result<String> {
    let row = with_token(tx, token).await?;
    Ok(row.ok_or_else(|| Error::forbidden("No engine has registered with this token. Open the link first."))?.id)
}

/// Where browsers reach the engines of all organizations: a page is served before its user is known.
pub async fn origins(store: &Store) -> Result<Vec<String>> {
    let rows = engine::Entity::find().all(store.read_unscoped()).await?;
    let origins = rows.iter().map(|row| Ok(decode::<EngineProfile>(&row.profile)?.public_url));
    Ok(origins.collect::<Result<BTreeSet<_>>>()?.into_iter().collect())
}

/// Removes the engine with its token, and gives up any runs that it held.
pub async fn remove(tx: &Tx, id: &str) -> Result<()> {
    let row = tx.get(engine::Entity, id).await?.ok_or_else(|| Error::not_found("engine"))?;
    let engine = get(tx, id).await?;
    if engine.online && engine.active_jobs > 0 {
        return Err(Error::conflict("This engine is running jobs. Stop them before you remove it."));
    }
    let unchanged = engine::Column::ConnectionId.eq(&row.connection_id);
    if tx.delete(engine::Entity, id).filter(unchanged).exec(tx).await?.rows_affected == 0 {
        return Err(Error::Raced);
    }
    tokens::revoke(tx, &row.token_id).await?;
    pipelines::forget_engine(tx, id).await?;
    jobs::steer_held_by(tx, id).await?;
    events::append(tx, Subject::Engine, id, "removed").await
}

async fn with_token(tx: &Tx, token: &str) -> Result<Option<engine::Model>> {
    Ok(tx.find(engine::Entity).filter(engine::Column::TokenId.eq(token)).one(tx).await?)
}

fn checked(profile: &EngineProfile) -> Result<EngineProfile> {
    let public_url = text::origin(&profile.public_url).ok_or_else(|| {
        Error::bad_request(
            "An engine's public URL must be a scheme, a host and a port alone, as in https://engine.example.com.",
        )
    })?;
    Ok(EngineProfile {
        name: text::name("name", &profile.name)?,
        engine_type: profile.engine_type,
        version: text::name("version", &profile.version)?,
        public_url,
        labels: text::labels("labels", &profile.labels)?,
        libraries: text::labels("libraries", &profile.libraries)?,
    })
}
