//! Subscriptions, and all else that the hub sends out as webhooks and mail.
//!
//! Whatever is to be sent is written to the [`outbox`] in the transaction that causes it. The hubs' couriers take it from
//! there, so an event that is committed is delivered at least once, and one that is rolled back never.

mod commands;
mod composing;
mod condition;
mod entities;
mod notices;
mod outbox;
mod publishing;
mod routes;
mod sending;
mod template;
mod values;
mod views;
mod webhooks;

pub use notices::{Running, notify, notify_rule};
pub use outbox::{deliver, mail, prune};
pub use publishing::{Happening, is_wanted, publish};
pub use routes::routes;
pub use sending::{Attachment, Letter, Outbound, OutboundConfig, recipients};

use crate::error::{Error, Result};
use crate::store::Tx;
use entities::subscription;

pub async fn name(tx: &Tx, id: &str) -> Result<String> {
    Ok(find(tx, id).await?.name)
}

async fn find(tx: &Tx, id: &str) -> Result<subscription::Model> {
    tx.get(subscription::Entity, id).await?.ok_or_else(|| Error::not_found("subscription"))
}
