//! Changing an engine's presence, together with what follows from that for its jobs.

use millrace_protocol::{EventKind, Subject};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, Condition, QueryFilter};

use super::engine::{self, Column, Presence};
use super::intake::Entry;
use super::leases::Lease;
use crate::error::{Error, Result};
use crate::store::{Actor, Tx};
use crate::subscriptions::{self, Happening};
use crate::{Hub, events, jobs};

/// An engine's link has closed.
pub struct Departure {
    pub organization: String,
    pub lease: Lease,
}

#[async_trait::async_trait]
impl Entry for Departure {
    type Receipt = ();

    fn organization(&self) -> &str {
        &self.organization
    }

    async fn commit(hub: &Hub, actor: &Actor, batch: &[Self]) -> Result<Vec<()>> {
        let depart = async |tx: &Tx| {
            let mut changes = Changes::default();
            for Self { lease, .. } in batch {
                let is_its_link = Condition::all().add(Column::ConnectionId.eq(&lease.connection));
                changes.set_presence(tx, &lease.engine, Presence::Away, is_its_link).await?;
            }
            changes.follow_up(tx, hub).await?;
            Ok(vec![(); batch.len()])
        };
        hub.store.write_first(actor, depart).await
    }
}

/// What has happened to engines in one transaction. Their jobs respond to all of it at once.
#[derive(Default)]
pub struct Changes(Vec<(String, &'static str)>);

impl Changes {
    pub fn add(&mut self, id: &str, action: &'static str) {
        self.0.push((id.to_owned(), action));
    }

    /// Gives the engine this presence, if its row meets the condition. Only a new link brings back one that is lost.
    pub async fn set_presence(&mut self, tx: &Tx, id: &str, presence: Presence, provided: Condition) -> Result<()> {
        tx.take_turn().await?;
        let update = tx.update(id, engine::ActiveModel { presence: Set(presence), ..Default::default() });
        let update = update.filter(Column::Presence.is_not_in([presence, Presence::Lost])).filter(provided);
        let action = match presence {
            Presence::Online => "online",
            Presence::Away => "away",
            Presence::Lost => "lost",
        };
        if update.exec(tx).await?.rows_affected > 0 {
            self.add(id, action);
            if presence == Presence::Lost {
                Box::pin(tell_of_silence(tx, id)).await?;
            }
        }
        Ok(())
    }

    /// Records them, and lets the jobs respond.
    pub async fn follow_up(self, tx: &Tx, hub: &Hub) -> Result<()> {
        if self.0.is_empty() {
            return Ok(());
        }
        for (id, action) in &self.0 {
            events::signal(tx, Subject::Engine, id, action).await?;
        }
        let ids: Vec<_> = self.0.iter().map(|(id, _)| id.as_str()).collect();
        jobs::steer_held_by(tx, hub, &ids).await.map_err(|error| match error {
            // An engine would take it for a verdict on itself, and give up for good.
            Error::Refused(_, refusal) => Error::internal(refusal.message),
            other => other,
        })
    }
}

/// An engine that shuts down in good order is lost too, but it has only just said so.
async fn tell_of_silence(tx: &Tx, id: &str) -> Result<()> {
    let engine = super::get(tx, id).await?;
    if tx.now - engine.last_seen_at < super::AWAY_MILLIS {
        return Ok(());
    }
    let (name, labels) = (engine.profile.name, engine.profile.labels.join(", "));
    let values = vec![("ENGINE_ID", engine.id), ("ENGINE_NAME", name), ("ENGINE_LABELS", labels)];
    subscriptions::publish(tx, Happening { kind: EventKind::EngineNotResponding, about: &[id], values }).await
}
