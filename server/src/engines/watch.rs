//! Noticing engines that have fallen silent. Every hub watches all engines, whichever hub they are linked to.

use std::time::Duration;

use millrace_protocol::link::HUB_LEASE_MILLIS;
use sea_orm::{ColumnTrait, Condition, EntityTrait, QueryFilter, QueryOrder, QuerySelect};
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::engine::{self, Column, Presence};
use super::intake::{Entry, commit_all};
use super::presence::Changes;
use crate::Hub;
use crate::error::Result;
use crate::peers::{PAUSE_MILLIS, Vigil};
use crate::store::{Actor, Tx};

const CHECK: Duration = Duration::from_millis(400);
/// An engine that is silent for this long is given no more jobs, though its link may seem open.
pub const AWAY_MILLIS: i64 = 5_000;

pub async fn keep_watch(hub: &Hub, shutdown: &CancellationToken) {
    while let Some(round) = shutdown.run_until_cancelled(look(hub)).await {
        match round {
            Ok(changed) if changed >= Silence::MAX_BATCH => continue,
            Ok(_) => {}
            Err(error) => tracing::error!(%error, "cannot check the engines' leases"),
        }
        shutdown.run_until_cancelled(sleep(CHECK)).await;
    }
}

/// Deals with a batch of silent engines, and tells how many.
async fn look(hub: &Hub) -> Result<usize> {
    let stale_at = Instant::now() + Duration::from_millis(PAUSE_MILLIS.unsigned_abs());
    let vigil = hub.peers.check_in(&hub.store).await?;
    let overdue =
        Condition::any().add_option(overdue(&vigil, Presence::Away)).add_option(overdue(&vigil, Presence::Lost));
    let rows = engine::Entity::find().filter(overdue).order_by_asc(Column::LastSeenAt).limit(Silence::MAX_BATCH as u64);
    let rows = rows.select_only().columns([Column::OrganizationId, Column::Id]).into_tuple::<(String, String)>();
    let mut rows = rows.all(hub.store.read_unscoped()).await?;
    rows.sort();
    let silent: Vec<_> =
        rows.into_iter().map(|(organization, engine)| Silence { organization, engine, vigil, stale_at }).collect();
    commit_all(hub, &silent).await.into_iter().collect::<Result<Vec<()>>>().map(|done| done.len())
}

/// The engines that are due for this presence. Silence counts only as far back as this hub could have heard them.
fn overdue(vigil: &Vigil, presence: Presence) -> Option<Condition> {
    let (millis, from): (_, &[_]) = match presence {
        Presence::Lost => (HUB_LEASE_MILLIS, &[Presence::Online, Presence::Away]),
        _ => (AWAY_MILLIS, &[Presence::Online]),
    };
    let is_sure = vigil.now - vigil.since >= millis;
    let is_silent = Column::LastSeenAt.lte(vigil.now - millis);
    is_sure.then(|| Condition::all().add(is_silent).add(Column::Presence.is_in(from.iter().copied())))
}

struct Silence {
    organization: String,
    engine: String,
    vigil: Vigil,
    /// Whatever holds this up for longer may have held up the engine's reports too.
    stale_at: Instant,
}

#[async_trait::async_trait]
impl Entry for Silence {
    type Receipt = ();

    fn organization(&self) -> &str {
        &self.organization
    }

    async fn commit(hub: &Hub, actor: &Actor, batch: &[Self]) -> Result<Vec<()>> {
        let declare = async |tx: &Tx| {
            tx.take_turn().await?;
            let (now, mut changes) = (Instant::now(), Changes::default());
            for silence in batch {
                for presence in [Presence::Lost, Presence::Away] {
                    if let Some(is_overdue) = overdue(&silence.vigil, presence)
                        && now < silence.stale_at
                    {
                        changes.set_presence(tx, &silence.engine, presence, is_overdue).await?;
                    }
                }
            }
            changes.follow_up(tx, hub).await?;
            Ok(vec![(); batch.len()])
        };
        hub.store.write_first(actor, declare).await
    }
}
