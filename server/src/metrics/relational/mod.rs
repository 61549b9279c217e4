//! History in the hub's own database.

mod frames;
mod rollups;

use super::archive::{Row, Wanted};
use super::backlog::Batch;
use super::tiers::{FINE, RELATIONAL};
use crate::Hub;
use crate::error::Result;
use crate::store::{Store, Tx};

pub use rollups::forget;

/// Few enough for every database's limit on parameters, and for its cache of statements.
const ROWS_PER_STATEMENT: usize = 200;

/// One transaction serves all organizations, so that a batch is stored whole or not at all. It takes no one's turn.
pub async fn write(hub: &Hub, batch: &Batch) -> Result<()> {
    let write = async |tx: &Tx| {
        frames::write(tx, &batch.fine).await?;
        rollups::write(tx, &batch.rollups).await
    };
    hub.store.write(&hub.founder, write).await
}

pub async fn read(tx: &Tx, wanted: &Wanted<'_>) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (tier, range) in &wanted.plan.pieces {
        rows.extend(match *tier == FINE.step {
            true => frames::read(tx, wanted.subject, range).await?,
            false => rollups::read(tx, wanted.subject, *tier, range, wanted.plan.step).await?,
        });
    }
    Ok(rows)
}

/// Deletes a bounded part of what has expired, and tells whether there may be more.
pub async fn prune(store: &Store, now: i64) -> Result<bool> {
    let mut has_more = frames::prune(store, now - FINE.kept).await?;
    for tier in &RELATIONAL[1..] {
        has_more |= rollups::prune(store, tier.step, now - tier.kept - tier.step).await?;
    }
    Ok(has_more)
}
