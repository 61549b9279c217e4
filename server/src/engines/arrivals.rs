//! Admitting engines that have said hello.

use millrace_protocol::{EngineProfile, EngineSettings, Subject};
use sea_orm::{ActiveModelTrait, ColumnTrait, IntoActiveModel, QueryFilter};

use super::engine::{self, Presence};
use super::intake::Entry;
use super::leases::Lease;
use super::presence::Changes;
use super::registry;
use crate::error::{Error, Result};
use crate::security::{EngineCaller, tokens};
use crate::store::{Actor, Tx, new_id};
use crate::{Hub, events, keys, text};

pub struct Arrival {
    caller: EngineCaller,
    instance_hash: String,
    profile: EngineProfile,
}

#[async_trait::async_trait]
impl Entry for Arrival {
    type Receipt = Lease;

    fn organization(&self) -> &str {
        &self.caller.actor.organization
    }

    async fn commit(hub: &Hub, actor: &Actor, batch: &[Self]) -> Result<Vec<Lease>> {
        let register_all = async |tx: &Tx| {
            tx.take_turn().await?;
            let (mut leases, mut changes) = (Vec::new(), Changes::default());
            for arrival in batch {
                leases.push(arrival.register(tx, &mut changes).await?);
            }
            changes.follow_up(tx, hub).await?;
            Ok(leases)
        };
        hub.store.write_first(actor, register_all).await
    }
}

impl Arrival {
    pub fn new(caller: &EngineCaller, instance: &str, profile: &EngineProfile) -> Result<Self> {
        let public_url = text::origin(&profile.public_url).ok_or_else(|| {
            Error::bad_request(
                "An engine's public URL must be a scheme, a host and a port alone, as in https://engine.example.com.",
            )
        })?;
        let profile = EngineProfile {
            name: text::name("name", &profile.name)?,
            engine_type: profile.engine_type,
            version: text::name("version", &profile.version)?,
            public_url,
            labels: text::labels("labels", &profile.labels)?,
            libraries: text::labels("libraries", &profile.libraries)?,
        };
        Ok(Self { caller: caller.clone(), instance_hash: keys::hash(&text::name("instance", instance)?), profile })
    }

    /// Admits the engine, in place of any earlier link of its own.
    ///
    /// An engine is its data folder. A token stays with the first folder that uses it, and a folder that comes with a
    /// new token is still the same engine, which is how a token is rotated.
    async fn register(&self, tx: &Tx, changes: &mut Changes) -> Result<Lease> {
        let known = self.known(tx).await?;
        let row = engine::Model {
            id: known.as_ref().map_or_else(new_id, |known| known.id.clone()),
            organization_id: tx.organization(),
            token_id: self.caller.token_id.clone(),
            instance_hash: self.instance_hash.clone(),
            profile: tx.encode(&self.profile)?,
            public_url: self.profile.public_url.clone(),
            settings: match &known {
                Some(known) => known.settings.clone(),
                None => tx.encode(&EngineSettings::default())?,
            },
            vitals: known
                .as_ref()
                .filter(|known| known.presence != Presence::Lost)
                .and_then(|known| known.vitals.clone()),
            presence: Presence::Online,
            connection_id: new_id(),
            has_reported: false,
            last_seen_at: tx.now,
            returned_at: match &known {
                Some(known) if known.presence == Presence::Lost => tx.now,
                known => known.as_ref().map_or(0, |known| known.returned_at),
            },
        };
        let lease = Lease { engine: row.id.clone(), connection: row.connection_id.clone() };
        let values = row.clone().into_active_model().reset_all();
        let Some(known) = known else {
            tx.insert(values).await?;
            changes.add(&row.id, "registered");
            return Ok(lease);
        };
        tx.swap(tx.update(&row.id, values)).await?;
        if known.token_id != row.token_id {
            tokens::revoke(tx, &known.token_id).await?;
        }
        if known.presence == Presence::Online && known.profile == row.profile {
            // It has only moved to another link, as a whole fleet does when its hub goes, and no job is concerned.
            events::append(tx, Subject::Engine, &row.id, "reconnected").await?;
        } else {
            changes.add(&row.id, "online");
        }
        Ok(lease)
    }

    /// The engine's row, if it has been here before.
    async fn known(&self, tx: &Tx) -> Result<Option<engine::Model>> {
        tokens::confirm(tx, &self.caller.token_id).await?;
        match registry::with_token(tx, &self.caller.token_id).await? {
            Some(holder) if holder.instance_hash == self.instance_hash => Ok(Some(holder)),
            Some(_) => Err(Error::forbidden(
                "This token belongs to an engine with another data folder. Create a token for each engine.",
            )),
            None => {
                Ok(tx.find(engine::Entity).filter(engine::Column::InstanceHash.eq(&self.instance_hash)).one(tx).await?)
            }
        }
    }
}
