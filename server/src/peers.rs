//! The hubs that share the database. Each keeps a row, which tells the others its keys and origins, and tells itself
//! for how long it has been in unbroken touch with the database.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use sea_orm::{ActiveModelTrait, ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder};
use tokio::sync::watch;
use tokio::time::timeout;

use crate::error::Result;
use crate::store::{Actor, Store, Tx, decode, new_id};

/// A longer gap between two check-ins means that the hub was paused, or that the database was away or changed its clock.
pub const PAUSE_MILLIS: i64 = 4_000;
/// A hub that has not checked in for this long has died.
const REMEMBERED_MILLIS: i64 = 5 * 60_000;
const LEAVING: Duration = Duration::from_secs(2);

mod hub {
    use sea_orm::entity::prelude::*;

    #[derive(Clone, Debug, DeriveEntityModel)]
    #[sea_orm(table_name = "hubs")]
    pub struct Model {
        /// New at each start.
        #[sea_orm(primary_key, auto_increment = false)]
        pub id: String,
        /// The first administrator's.
        pub organization_id: String,
        pub key_id: String,
        /// A JSON list.
        pub origins: String,
        /// When it started, or last came back from a pause.
        pub watching_since: i64,
        pub last_seen_at: i64,
    }

    crate::store::without_relations!();
}

/// A stretch of time in which this hub could have stored any engine's report, by the database's clock.
#[derive(Debug, Clone, Copy, Default)]
pub struct Vigil {
    pub since: i64,
    pub now: i64,
}

pub struct Peers {
    id: String,
    actor: Actor,
    key_id: String,
    own_origins: Arc<[String]>,
    all_origins: watch::Sender<Vec<String>>,
    has_company: AtomicBool,
    vigil: watch::Sender<Vigil>,
}

impl Peers {
    /// Gives nothing if a hub with other keys has got there first.
    pub async fn join(store: &Store, founder: &Actor, key_id: &str, origins: Arc<[String]>) -> Result<Option<Self>> {
        let peers = Self {
            id: new_id(),
            actor: Actor::system(&founder.organization),
            key_id: key_id.to_owned(),
            all_origins: watch::Sender::new(origins.to_vec()),
            own_origins: origins,
            has_company: AtomicBool::new(false),
            vigil: watch::Sender::default(),
        };
        let enrol = async |tx: &Tx| {
            tx.take_turn().await?;
            tx.delete_all(hub::Entity).filter(hub::Column::LastSeenAt.lte(tx.now - REMEMBERED_MILLIS)).exec(tx).await?;
            if tx.find(hub::Entity).filter(hub::Column::KeyId.ne(key_id)).one(tx).await?.is_some() {
                return Ok(false);
            }
            peers.sign(tx).await.map(|_| true)
        };
        let is_admitted = store.write(&peers.actor, enrol).await?;
        Ok(is_admitted.then_some(peers))
    }

    /// Says that this hub is still there, and learns who else is. Call it well within [`PAUSE_MILLIS`].
    pub async fn check_in(&self, store: &Store) -> Result<Vigil> {
        let vigil = store.write_first(&self.actor, async |tx| self.sign(tx).await).await?;
        self.vigil.send_replace(vigil);
        Ok(vigil)
    }

    /// When this hub's last outage ended. That is now, if it has not checked in since.
    pub fn watching_since(&self, now: i64) -> i64 {
        let vigil = *self.vigil.borrow();
        if now - vigil.now > PAUSE_MILLIS { now } else { vigil.since }
    }

    /// If the database is away, the others forget this hub as they would one that died.
    pub async fn leave(&self, store: &Store) {
        timeout(LEAVING, hub::Entity::delete_by_id(&self.id).exec(store.write_unscoped())).await.ok();
    }

    /// Where browsers reach any of the hubs, this one's first.
    pub fn origins(&self) -> watch::Receiver<Vec<String>> {
        self.all_origins.subscribe()
    }

    pub fn has_company(&self) -> bool {
        self.has_company.load(Ordering::Relaxed)
    }

    async fn sign(&self, tx: &Tx) -> Result<Vigil> {
        let rows = tx.find(hub::Entity).order_by_asc(hub::Column::Id).all(tx).await?;
        let (mut own, others): (Vec<_>, Vec<_>) = rows.into_iter().partition(|row| row.id == self.id);
        self.note(&others, tx.now)?;
        let Some(mut row) = own.pop() else {
            let row = hub::Model {
                id: self.id.clone(),
                organization_id: tx.organization(),
                key_id: self.key_id.clone(),
                origins: tx.encode(&&self.own_origins[..])?,
                watching_since: tx.now,
                last_seen_at: tx.now,
            };
            tx.insert(row.into_active_model()).await?;
            return Ok(Vigil { since: tx.now, now: tx.now });
        };
        let gap_millis = tx.now - std::mem::replace(&mut row.last_seen_at, tx.now);
        let mut values = row.clone().into_active_model();
        values.reset(hub::Column::LastSeenAt);
        if gap_millis.abs() > PAUSE_MILLIS {
            tracing::warn!(
                gap_millis,
                "out of touch with the database for a while; engines get a full lease to report"
            );
            row.watching_since = tx.now;
            values.watching_since = sea_orm::Set(tx.now);
        }
        tx.update(&self.id, values).exec(tx).await?;
        Ok(Vigil { since: row.watching_since, now: tx.now })
    }

    fn note(&self, others: &[hub::Model], now: i64) -> Result<()> {
        let others: Vec<_> = others.iter().filter(|other| other.last_seen_at > now - REMEMBERED_MILLIS).collect();
        self.has_company.store(!others.is_empty(), Ordering::Relaxed);
        let mut origins = self.own_origins.to_vec();
        for other in others {
            let theirs: Vec<String> = decode(&other.origins)?;
            let unknown: Vec<_> = theirs.into_iter().filter(|origin| !origins.contains(origin)).collect();
            origins.extend(unknown);
        }
        self.all_origins.send_if_modified(|known| std::mem::replace(known, origins) != *known);
        Ok(())
    }
}

/// The ids of the keys of the hubs that are running.
pub async fn keys_in_use(store: &Store) -> Result<Vec<String>> {
    let is_running = hub::Column::LastSeenAt.gt(store.now().await? - REMEMBERED_MILLIS);
    let rows = hub::Entity::find().filter(is_running).all(store.read_unscoped()).await?;
    Ok(rows.into_iter().map(|row| row.key_id).collect())
}
