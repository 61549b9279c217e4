//! The database, made to behave alike on SQLite, PostgreSQL and MariaDB.
//!
//! Nothing locks a row to read it. Logic reads, decides, and writes on the condition that what it read still stands;
//! if it does not, the transaction fails with [`Error::Raced`] and [`Store::write`] runs it again.
//! What rests on many rows at once, as placing jobs does, [takes turns](Tx::take_turn) instead.

mod attempt;
mod connect;
mod list;
mod migrations;
mod rehearsal;
mod turn;
mod tx;

use std::sync::Arc;
use std::time::Duration;

use sea_orm::{
    ConnectionTrait, DatabaseConnection, DbBackend, IsolationLevel, SqliteTransactionMode, Statement,
    TransactionOptions, TransactionTrait,
};
use serde::de::DeserializeOwned;
use tokio::sync::{Notify, Semaphore, SemaphorePermit};
use tokio::time::timeout;

pub use list::{holding, page_in, page_of, page_of_ids, sorted};
pub use tx::{IDS_PER_QUERY, Tx};

use crate::error::{Error, Result};

pub const DAY_MILLIS: i64 = 24 * 3600 * 1000;
/// Each lost race is another writer's success, so this many are lost only in a stampede on one row.
const MAX_ATTEMPTS: u32 = 50;
const QUEUE_PATIENCE: Duration = Duration::from_secs(60);

/// On whose behalf a transaction runs.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Actor {
    pub organization: String,
    /// None when the hub or an engine acts.
    pub user: Option<String>,
    pub origin: Origin,
}

/// Where a request came from, for the audit trail. It is blank for what the hub does in a user's name.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Origin {
    pub address: Option<String>,
    pub browser: Option<String>,
    /// The name of the API token.
    pub token: Option<String>,
}

impl Actor {
    pub fn user(organization: &str, user: &str) -> Self {
        Self { user: Some(user.to_owned()), ..Self::system(organization) }
    }

    pub fn system(organization: &str) -> Self {
        Self { organization: organization.to_owned(), user: None, origin: Origin::default() }
    }
}

#[derive(Debug, Clone)]
pub struct Store {
    readers: DatabaseConnection,
    /// On SQLite a pool of one, so that writers queue here instead of failing there.
    writers: DatabaseConnection,
    /// Ordinary writes queue for these, so that however many there are, few are ahead of [`Self::write_first`].
    write_slots: Arc<Semaphore>,
    /// The longest text that the database accepts in one statement.
    max_text_bytes: usize,
    announcements: Arc<Notify>,
}

impl Store {
    /// A consistent view of one organization's rows.
    pub async fn read(&self, actor: &Actor) -> Result<Tx> {
        self.begin(&self.readers, actor, IsolationLevel::RepeatableRead, SqliteTransactionMode::Deferred).await
    }

    /// Runs `work` in a transaction and commits it, starting over each time that it loses a race.
    pub async fn write<T>(&self, actor: &Actor, work: impl AsyncFnOnce(&Tx) -> Result<T> + Clone) -> Result<T> {
        let _slot = self.write_slot().await?;
        self.write_first(actor, work).await
    }

    /// The same, ahead of the queue, for the few tasks on which engines' leases depend.
    pub async fn write_first<T>(&self, actor: &Actor, work: impl AsyncFnOnce(&Tx) -> Result<T> + Clone) -> Result<T> {
        for _ in 0..MAX_ATTEMPTS {
            let isolation = IsolationLevel::ReadCommitted;
            let tx = self.begin(&self.writers, actor, isolation, SqliteTransactionMode::Immediate).await?;
            // Boxed, so that the futures of all who write stay small.
            match Box::pin(work.clone()(&tx)).await {
                Ok(value) => {
                    let has_announced = tx.commit().await?;
                    if has_announced {
                        self.announcements.notify_one();
                    }
                    return Ok(value);
                }
                Err(Error::Raced) => tx.rollback().await?,
                Err(error) => {
                    tx.rollback().await?;
                    return Err(error);
                }
            }
        }
        Err(Error::Raced)
    }

    /// For the few reads that come before an organization is known, or that span them all.
    pub fn read_unscoped(&self) -> &DatabaseConnection {
        &self.readers
    }

    /// For housekeeping in single statements. Never use it inside [`Self::write`], which it may wait for.
    pub fn write_unscoped(&self) -> &DatabaseConnection {
        &self.writers
    }

    /// Resolves once this process has committed an event. It serves one listener.
    pub async fn announced(&self) {
        self.announcements.notified().await;
    }

    pub async fn now(&self) -> Result<i64> {
        clock(&self.readers).await
    }

    async fn write_slot(&self) -> Result<SemaphorePermit<'_>> {
        let slot = timeout(QUEUE_PATIENCE, self.write_slots.acquire()).await;
        slot.map_err(|_| Error::internal("the database is not keeping up with the writes"))?.map_err(Error::internal)
    }

    async fn begin(
        &self,
        pool: &DatabaseConnection,
        actor: &Actor,
        isolation: IsolationLevel,
        sqlite_mode: SqliteTransactionMode,
    ) -> Result<Tx> {
        let options = match pool.get_database_backend() {
            DbBackend::Sqlite => {
                TransactionOptions { sqlite_transaction_mode: Some(sqlite_mode), ..Default::default() }
            }
            _ => TransactionOptions { isolation_level: Some(isolation), ..Default::default() },
        };
        let transaction = pool.begin_with_options(options).await?;
        let now = clock(&transaction).await?;
        Ok(Tx::new(transaction, actor.clone(), now, self.max_text_bytes))
    }
}

/// The database's clock, which is the one that all hubs share.
async fn clock(connection: &impl ConnectionTrait) -> Result<i64> {
    let sql = match connection.get_database_backend() {
        DbBackend::Sqlite => "SELECT CAST((julianday('now') - 2440587.5) * 86400000 AS INTEGER)",
        DbBackend::MySql => "SELECT CAST(UNIX_TIMESTAMP(NOW(3)) * 1000 AS SIGNED)",
        _ => "SELECT CAST(EXTRACT(EPOCH FROM clock_timestamp()) * 1000 AS BIGINT)",
    };
    number(connection, sql).await
}

async fn number(connection: &impl ConnectionTrait, sql: &str) -> Result<i64> {
    let row = connection.query_one_raw(Statement::from_string(connection.get_database_backend(), sql)).await?;
    Ok(row.ok_or_else(|| Error::internal(format!("`{sql}` gave no row")))?.try_get_by_index(0)?)
}

/// Ids sort by age, and are in lower case so that no collation confuses two.
pub fn new_id() -> String {
    uuid::Uuid::now_v7().simple().to_string()
}

pub fn is_id(text: &str) -> bool {
    text.len() == 32 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Reads what [`Tx::encode`] wrote.
pub fn decode<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(|error| {
        let (kind, column) = (std::any::type_name::<T>(), error.column());
        Error::internal(format!("a stored {kind} is unreadable at character {column}"))
    })
}

/// Completes an entity. Joins across modules are not wanted, so none declares relations.
macro_rules! without_relations {
    () => {
        #[derive(Clone, Copy, Debug, sea_orm::EnumIter, sea_orm::DeriveRelation)]
        pub enum Relation {}

        impl sea_orm::ActiveModelBehavior for ActiveModel {}
    };
}
pub(crate) use without_relations;
