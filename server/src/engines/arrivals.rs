//! Admitting engines that have said hello.

use std::collections::BTreeMap;

use millrace_protocol::{EngineProfile, EngineSettings, Subject};
use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::CaseStatement;
use sea_orm::{ActiveModelTrait, ColumnTrait, IntoActiveModel, QueryFilter};

use super::engine::{self, Column, Presence};
use super::intake::Entry;
use super::leases::Lease;
use super::presence::Changes;
use super::registry;
use crate::error::{Error, Result};
use crate::security::{EngineCaller, tokens};
use crate::store::{Actor, Tx, new_id};
use crate::{Hub, access, keys, provisioning, text};

pub struct Arrival {
    caller: EngineCaller,
    instance_hash: String,
    profile: EngineProfile,
}

#[async_trait::async_trait]
impl Entry for Arrival {
    type Receipt = Lease;
    const MAX_BATCH: usize = 100;

    fn organization(&self) -> &str {
        &self.caller.actor.organization
    }

    async fn commit(hub: &Hub, actor: &Actor, batch: &[Self]) -> Result<Vec<Lease>> {
        let register_all = async |tx: &Tx| {
            tx.take_turn().await?;
            let (mut leases, mut changes) = (Vec::new(), Changes::default());
            for (arrival, relinked) in batch.iter().zip(relink(tx, batch).await?) {
                leases.push(match relinked {
                    Some(lease) => lease,
                    None => arrival.register(tx, &mut changes).await?,
                });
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
            active_jobs: known.as_ref().map_or(0, |known| known.active_jobs),
        };
        let lease = Lease { engine: row.id.clone(), connection: row.connection_id.clone() };
        let values = row.clone().into_active_model().reset_all();
        let Some(known) = known else {
            tx.insert(values).await?;
            match provisioning::deployment_of_token(tx, &row.token_id).await? {
                // It has the deployment's owner and shares, but using it takes the roles that any engine does.
                Some(governor) => access::enrol_under(tx, Subject::Engine, &row.id, Subject::Engine, &governor).await?,
                None => access::enrol(tx, Subject::Engine, &row.id, &self.caller.sponsor).await?,
            }
            changes.add(&row.id, "registered");
            return Ok(lease);
        };
        tx.swap(tx.update(&row.id, values)).await?;
        if known.token_id != row.token_id {
            tokens::revoke(tx, &known.token_id).await?;
        }
        changes.add(&row.id, "online");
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
            None => Ok(tx.find(engine::Entity).filter(Column::InstanceHash.eq(&self.instance_hash)).one(tx).await?),
        }
    }
}

/// Admits those that have only moved to another link, which concerns no job, and gives their leases. A whole fleet
/// does that when its hub goes, so it takes three statements however many they are.
async fn relink(tx: &Tx, batch: &[Arrival]) -> Result<Vec<Option<Lease>>> {
    let valid = tokens::existing(tx, batch.iter().map(|arrival| arrival.caller.token_id.clone()).collect()).await?;
    let online = tx.find(engine::Entity).filter(Column::Presence.eq(Presence::Online));
    let online = online.filter(Column::TokenId.is_in(valid)).all(tx).await?;
    let mut leases = Vec::new();
    for Arrival { caller, instance_hash, profile } in batch {
        let profile = tx.encode(profile)?;
        let known = online.iter().find(|row| row.token_id == caller.token_id);
        let same = known.filter(|row| row.instance_hash == *instance_hash && row.profile == profile);
        leases.push(same.map(|row| Lease { engine: row.id.clone(), connection: new_id() }));
    }
    // Of two hellos of one engine, the later counts.
    let newest: BTreeMap<_, _> = leases.iter().flatten().map(|lease| (&lease.engine, &lease.connection)).collect();
    if !newest.is_empty() {
        let connections =
            newest.iter().fold(CaseStatement::new(), |cases, (id, link)| cases.case(Column::Id.eq(*id), link.as_str()));
        let values = engine::ActiveModel { has_reported: Set(false), last_seen_at: Set(tx.now), ..Default::default() };
        let update = tx.update_all(values).col_expr(Column::ConnectionId, connections.into());
        update.filter(Column::Id.is_in(newest.into_keys())).exec(tx).await?;
    }
    Ok(leases)
}
