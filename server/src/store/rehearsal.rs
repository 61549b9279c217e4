//! Finding out what a change would do by making it and taking it back.

use sea_orm::{IsolationLevel, SqliteTransactionMode};

use super::{Actor, MAX_ATTEMPTS, Store, Tx};
use crate::error::{Error, Result};

impl Store {
    /// As [`Self::write`], but the transaction is always rolled back.
    pub async fn rehearse<T>(&self, actor: &Actor, work: impl AsyncFnOnce(&Tx) -> Result<T> + Clone) -> Result<T> {
        let _slot = self.write_slot().await?;
        for _ in 0..MAX_ATTEMPTS {
            let tx = self
                .begin(&self.writers, actor, IsolationLevel::ReadCommitted, SqliteTransactionMode::Immediate)
                .await?;
            let outcome = Box::pin(work.clone()(&tx)).await;
            tx.rollback().await?;
            if !matches!(outcome, Err(Error::Raced)) {
                return outcome;
            }
        }
        Err(Error::Raced)
    }
}
