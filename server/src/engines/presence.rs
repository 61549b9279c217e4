//! Changing an engine's presence, together with what follows from that for its jobs.

use millrace_protocol::Subject;
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, Condition, QueryFilter};

use super::engine::{self, Column, Presence};
use super::intake::Entry;
use super::leases::Lease;
use crate::error::{Error, Result};
use crate::store::{Actor, Tx};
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
            for Self { lease, .. } in batch {
                let is_its_link = Condition::all().add(Column::ConnectionId.eq(&lease.connection));
                change(tx, hub, &lease.engine, Presence::Away, is_its_link).await?;
            }
            Ok(vec![(); batch.len()])
        };
        hub.store.write_first(actor, depart).await
    }
}

/// Gives the engine this presence, if its row meets the condition. Only a new link brings back one that is lost.
pub async fn change(tx: &Tx, hub: &Hub, id: &str, presence: Presence, provided: Condition) -> Result<()> {
    tx.take_turn().await?;
    let update = tx.update(id, engine::ActiveModel { presence: Set(presence), ..Default::default() });
    let update = update.filter(Column::Presence.is_not_in([presence, Presence::Lost])).filter(provided);
    if update.exec(tx).await?.rows_affected == 0 {
        return Ok(());
    }
    let action = match presence {
        Presence::Online => "online",
        Presence::Away => "away",
        Presence::Lost => "lost",
    };
    follow_up(tx, hub, id, action).await
}

/// Records a change of an engine, and lets the jobs respond to it.
pub async fn follow_up(tx: &Tx, hub: &Hub, id: &str, action: &'static str) -> Result<()> {
    events::append(tx, Subject::Engine, id, action).await?;
    jobs::steer_held_by(tx, hub, id).await.map_err(|error| match error {
        // An engine would take it for a verdict on itself, and give up for good.
        Error::Refused(_, refusal) => Error::internal(refusal.message),
        other => other,
    })
}
