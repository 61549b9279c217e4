//! Whether an engine is there. It is online while its link is open and its lease, by the database's clock, holds.

use millrace_protocol::Subject;
use millrace_protocol::link::HUB_LEASE_MILLIS;
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, UpdateMany};

use super::engine;
use crate::error::{Error, Result};
use crate::events;
use crate::security::tokens;
use crate::store::{Actor, Store, Tx};

/// One link's right to speak for an engine.
pub struct Lease {
    pub engine: String,
    pub connection: String,
}

impl Lease {
    /// Fails, with what to tell the engine, once the link has lost that right.
    pub async fn confirm(&self, tx: &Tx) -> Result<()> {
        self.row(tx).await.map(drop)
    }

    pub async fn renew(&self, tx: &Tx) -> Result<()> {
        let was_connected = self.row(tx).await?.connected;
        let values = engine::ActiveModel { connected: Set(true), last_seen_at: Set(tx.now), ..Default::default() };
        tx.swap(self.update(tx, values).filter(engine::Column::Connected.eq(was_connected))).await?;
        if !was_connected {
            events::append(tx, Subject::Engine, &self.engine, "online").await?;
        }
        Ok(())
    }

    /// Marks the engine offline, unless a newer link has taken over.
    pub async fn give_up(&self, tx: &Tx) -> Result<()> {
        self.disconnect(tx, self.update(tx, disconnected())).await
    }

    async fn disconnect(&self, tx: &Tx, update: UpdateMany<engine::Entity>) -> Result<()> {
        if update.filter(engine::Column::Connected.eq(true)).exec(tx).await?.rows_affected > 0 {
            events::append(tx, Subject::Engine, &self.engine, "offline").await?;
        }
        Ok(())
    }

    async fn row(&self, tx: &Tx) -> Result<engine::Model> {
        let row = tx.get(engine::Entity, &self.engine).await?.ok_or_else(|| {
            Error::forbidden("This engine was removed from the hub. Start it with a new token to register it again.")
        })?;
        if row.connection_id != self.connection {
            return Err(Error::conflict(
                "This engine has connected again from elsewhere. Give each engine a data folder and a token of its own.",
            ));
        }
        tokens::confirm(tx, &row.token_id).await?;
        Ok(row)
    }

    fn update(&self, tx: &Tx, values: engine::ActiveModel) -> UpdateMany<engine::Entity> {
        tx.update(&self.engine, values).filter(engine::Column::ConnectionId.eq(&self.connection))
    }
}

/// Marks as offline the engines that have fallen silent, such as those whose hub died.
pub async fn expire_leases(store: &Store) -> Result<()> {
    let lapsed = engine::Column::LastSeenAt.lte(store.now().await? - HUB_LEASE_MILLIS);
    let silent = engine::Entity::find().filter(engine::Column::Connected.eq(true)).filter(lapsed.clone());
    for row in silent.all(store.read_unscoped()).await? {
        let lease = Lease { engine: row.id, connection: row.connection_id };
        let expire =
            async |tx: &Tx| lease.disconnect(tx, lease.update(tx, disconnected()).filter(lapsed.clone())).await;
        store.write(&Actor::system(&row.organization_id), expire).await?;
    }
    Ok(())
}

/// A hub that starts cannot know which links died with it, so it takes every engine for offline. One that is linked
/// to another hub is online again with its next report.
pub async fn doubt_all(store: &Store) -> Result<()> {
    engine::Entity::update_many().set(disconnected()).exec(store.write_unscoped()).await?;
    Ok(())
}

fn disconnected() -> engine::ActiveModel {
    engine::ActiveModel { connected: Set(false), ..Default::default() }
}
