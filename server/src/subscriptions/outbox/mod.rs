//! The outbox: what is to be sent, and what became of it.

mod attempts;
mod courier;

pub use attempts::{attempt, insert_claimed};
pub use courier::deliver;
use millrace_model::Pipeline;
use millrace_protocol::{DeliveryStatus, Permission, Subject};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter};
use serde::{Deserialize, Serialize};

use super::entities::delivery::{self, Column};
use super::sending::{Letter, NO_MAIL_SERVER};
use super::values::Values;
use crate::error::{Error, Result};
use crate::store::{DAY_MILLIS, Tx, decode, new_id};
use crate::{Hub, access, events, text};

/// With the back-off, these span about five hours.
const MAX_ATTEMPTS: i64 = 12;
const KEPT_MILLIS: i64 = 30 * DAY_MILLIS;

/// None holds a secret.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Payload {
    /// For the action that its subscription has at the time of sending.
    Event {
        values: Values,
        saved_by: String,
    },
    Letter(Letter),
    PipelineMail {
        to: Vec<String>,
        is_alert: bool,
        values: Values,
    },
    /// The document has that one webhook, and no stages.
    PipelineWebhook {
        document: Box<Pipeline>,
        values: Values,
    },
}

/// What a new delivery is made of. [`delivery::Model`] explains the parts.
pub struct Parcel<'a> {
    pub about: &'a str,
    pub things: &'a [&'a str],
    pub lane: String,
    pub summary: String,
    pub target: String,
    pub payload: Payload,
}

impl Parcel<'_> {
    pub fn into_row(self, tx: &Tx) -> Result<delivery::Model> {
        Ok(delivery::Model {
            id: new_id(),
            organization_id: tx.organization(),
            about: self.about.to_owned(),
            things: self.things.join(" "),
            lane: self.lane,
            summary: text::tamed(&self.summary),
            target: text::tamed(&self.target),
            payload: tx.encode(&self.payload)?,
            status: tx.encode(&DeliveryStatus::Pending)?,
            max_attempts: MAX_ATTEMPTS,
            due_at: Some(tx.now),
            created_at: tx.now,
            ..Default::default()
        })
    }
}

pub async fn insert(tx: &Tx, row: delivery::Model) -> Result<()> {
    announce(tx, &row.about).await?;
    tx.insert(row.into_active_model()).await
}

/// Queues a letter, which is listed among the deliveries of the thing with the id `about`.
pub async fn mail(tx: &Tx, hub: &Hub, about: &str, letter: Letter) -> Result<()> {
    require_mail(hub, "recipients")?;
    let (lane, summary, target) = (about.to_owned(), letter.subject.clone(), letter.to.join(", "));
    let parcel = Parcel { about, things: &[about], lane, summary, target, payload: Payload::Letter(letter) };
    insert(tx, parcel.into_row(tx)?).await
}

pub fn require_mail(hub: &Hub, field: &str) -> Result<()> {
    if hub.outbound.has_mail_server() { Ok(()) } else { Err(Error::conflict(NO_MAIL_SERVER).at(field)) }
}

/// One that has failed gets one more attempt, and one that is waiting gets its next now.
pub async fn retry(tx: &Tx, id: &str) -> Result<()> {
    let missing = || Error::not_found("delivery");
    let (row, rights) = (tx.get(delivery::Entity, id).await?.ok_or_else(missing)?, tx.rights().await?);
    let standing = access::standings(tx, rights, [row.about.clone()].into()).await?.remove(&row.about);
    let subject = standing.filter(|standing| standing.allows(rights, Permission::Read)).ok_or_else(missing)?.subject;
    access::require(tx, subject, &row.about, Permission::Execute).await?;
    if decode::<DeliveryStatus>(&row.status)? == DeliveryStatus::Delivered {
        return Err(Error::conflict("This has been delivered."));
    }
    if row.claim.is_some() {
        return Ok(());
    }
    let values = delivery::ActiveModel {
        status: Set(tx.encode(&DeliveryStatus::Pending)?),
        max_attempts: Set(if row.ended_at.is_some() { row.attempts + 1 } else { row.max_attempts }),
        due_at: Set(Some(tx.now)),
        ended_at: Set(None),
        ..Default::default()
    };
    tx.swap(tx.update(id, values).filter(Column::Attempts.eq(row.attempts))).await?;
    announce(tx, &row.about).await?;
    events::append_detailed(tx, subject, &row.about, &row.target, "delivery_retried", &row.summary).await
}

pub async fn forget(tx: &Tx, about: &str) -> Result<()> {
    tx.delete_all(delivery::Entity).filter(Column::About.eq(about)).exec(tx).await?;
    Ok(())
}

/// By their age, so that the backlog of an endpoint that always hangs is bounded too.
pub async fn prune(hub: &Hub, now: i64) -> Result<()> {
    let old = delivery::Entity::delete_many().filter(Column::CreatedAt.lt(now - KEPT_MILLIS));
    old.exec(hub.store.write_unscoped()).await?;
    Ok(())
}

/// Whatever `about` is, this goes out as news of subscriptions, which is what lists of deliveries follow.
async fn announce(tx: &Tx, about: &str) -> Result<()> {
    events::signal(tx, Subject::Subscription, about, "delivery").await
}
