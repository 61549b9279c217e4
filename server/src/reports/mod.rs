//! Data delivery reports: definitions, and the reports that are made from the ledger and then never change.
//!
//! A report is made with one user's rights. Sharing its definition shows it only to those who may read all that is in it.

mod definitions;
mod entities;
mod generation;
mod letter;
mod mailing;
mod orders;
mod period;
mod routes;
mod stored;
mod table;
mod tally;

pub use definitions::{forget_target, list, names};
pub use orders::{order, round};
pub use routes::routes;

use crate::error::{Error, Result};
use crate::metrics::ledger;
use crate::store::Tx;
use entities::definition;

pub async fn name(tx: &Tx, id: &str) -> Result<String> {
    Ok(find(tx, id).await?.name)
}

pub async fn prune(hub: &crate::Hub, now: i64) -> Result<()> {
    stored::prune(&hub.store, now).await?;
    ledger::prune(&hub.store, now).await
}

async fn find(tx: &Tx, id: &str) -> Result<definition::Model> {
    tx.get(definition::Entity, id).await?.ok_or_else(|| Error::not_found("report"))
}
