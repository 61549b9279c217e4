//! Turning an event into deliveries, for the subscribers who want it and may know of it.

use std::collections::BTreeSet;

use millrace_protocol::{EventKind, Permission, Role};
use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::{Expr, ExprTrait};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, Select};

use super::condition;
use super::entities::delivery;
use super::entities::subscription::{self, Column};
use super::outbox::{self, Parcel, Payload};
use super::values::{self, Values};
use crate::error::Result;
use crate::security::{Rights, organizations};
use crate::store::{Tx, decode, new_id};
use crate::{access, organization};

pub struct Happening<'a> {
    pub kind: EventKind,
    /// The ids of the things that a subscriber must all be able to read.
    pub about: &'a [&'a str],
    /// Of [`EventKind::names`], those that are the event's own.
    pub values: Vec<(&'static str, String)>,
}

pub async fn publish(tx: &Tx, happening: Happening<'_>) -> Result<()> {
    // Boxed, as this is reached from deep inside the steering of jobs.
    Box::pin(trigger_all(tx, happening)).await
}

/// For a caller to whom an event's values are costly.
pub async fn is_wanted(tx: &Tx, kind: EventKind) -> Result<bool> {
    Ok(enabled(tx, kind)?.one(tx).await?.is_some())
}

fn enabled(tx: &Tx, kind: EventKind) -> Result<Select<subscription::Entity>> {
    Ok(tx.find(subscription::Entity).filter(Column::Event.eq(tx.encode(&kind)?)).filter(Column::Enabled.eq(true)))
}

async fn trigger_all(tx: &Tx, Happening { kind, about, values }: Happening<'_>) -> Result<()> {
    let rows = enabled(tx, kind)?.order_by_asc(Column::Id).all(tx).await?;
    if rows.is_empty() || !organization::settings(tx).await?.events {
        return Ok(());
    }
    let values = values::completed(kind, values::tamed(values), &organizations::own(tx).await?.name, tx.now);
    for row in rows {
        let tried = values::for_subscription(values.clone(), &row, row.triggered_count + 1);
        if condition::holds(&row.condition_text, kind, &tried) == Ok(true) && may_hear(tx, &row, about).await? {
            trigger(tx, &row.id, about, values.clone()).await?;
        }
    }
    Ok(())
}

/// Whoever saved it chose where it sends to, so their rights count beside its owner's. Otherwise handing it to an
/// administrator, or editing one's subscription, would be a way to read everything.
pub(super) async fn may_hear(tx: &Tx, row: &subscription::Model, things: &[&str]) -> Result<bool> {
    let Some(owner) = access::owner(tx, &row.id).await? else { return Ok(false) };
    for user in BTreeSet::from([&owner, &row.saved_by]) {
        let rights = Rights::of(tx, &tx.actor.organization, user).await?;
        if rights.is_administrator() {
            continue;
        }
        let standings = access::standings(tx, &rights, things.iter().map(|id| id.to_string()).collect()).await?;
        let may_read = |id: &&str| standings.get(*id).is_some_and(|it| it.allows(&rights, Permission::Read));
        if !things.iter().all(may_read) || !rights.has(Role::NotificationUser) {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Why [`may_hear`] would say no, whatever the event were about.
pub(super) async fn obstacle(tx: &Tx, row: &subscription::Model) -> Result<Option<String>> {
    let roles = [Role::NotificationUser, decode::<EventKind>(&row.event)?.role()];
    for user in access::owner(tx, &row.id).await?.iter().chain([&row.saved_by]) {
        let rights = Rights::of(tx, &tx.actor.organization, user).await?;
        if let Some(role) = roles.into_iter().find(|role| !rights.has(*role)) {
            let fault =
                if rights.is_active { format!("lacks the role {}", role.label()) } else { "is deactivated".to_owned() };
            return Ok(Some(format!(
                "No event triggers it, because {}, who owns it or saved it last, {fault}.",
                rights.name
            )));
        }
    }
    Ok(None)
}

async fn trigger(tx: &Tx, id: &str, things: &[&str], values: Values) -> Result<()> {
    let delivery = new_id();
    let latest = subscription::ActiveModel { last_delivery_id: Set(Some(delivery.clone())), ..Default::default() };
    let counted = Expr::col(Column::TriggeredCount).add(1);
    tx.update(id, latest).col_expr(Column::TriggeredCount, counted).exec(tx).await?;
    // Read again for the count, which another transaction may have raised.
    let Some(row) = tx.get(subscription::Entity, id).await? else { return Ok(()) };
    outbox::insert(tx, delivery::Model { id: delivery, ..delivery_of(tx, &row, things, values)? }).await
}

pub(super) fn delivery_of(
    tx: &Tx,
    row: &subscription::Model,
    things: &[&str],
    values: Values,
) -> Result<delivery::Model> {
    let values = values::for_subscription(values, row, row.triggered_count);
    let parcel = Parcel {
        about: &row.id,
        things,
        lane: row.id.clone(),
        summary: values["SUMMARY"].clone(),
        target: row.target.clone(),
        payload: Payload::Event { values, saved_by: row.saved_by.clone() },
    };
    parcel.into_row(tx)
}
