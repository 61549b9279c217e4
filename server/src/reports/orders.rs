//! Reports that schedules ask for. A trigger only places an order, and whichever hub deletes that stores the report.

use millrace_protocol::{Permission, Subject};
use sea_orm::{EntityTrait, IntoActiveModel, QueryOrder};

use super::entities::order::{self, Column};
use super::find;
use super::generation::{Occasion, compose, frame, keep};
use super::period::Anchor;
use crate::error::{Error, Result};
use crate::store::{Actor, Tx, new_id};
use crate::{Hub, access};

/// Refuses what the acting user could not generate, and else gives the period that the report will have.
pub async fn order(tx: &Tx, definition: &str, schedule: &str, due_at: i64) -> Result<String> {
    let placed_at = tx.take_turn().await?;
    access::require(tx, Subject::Report, definition, Permission::Execute).await?;
    let (_, _, period) = frame(tx, &find(tx, definition).await?, Anchor::Due(due_at)).await?;
    let row = order::Model {
        id: new_id(),
        organization_id: tx.organization(),
        definition_id: definition.to_owned(),
        user_id: tx.user()?,
        schedule: schedule.to_owned(),
        due_at,
        placed_at,
    };
    tx.insert(row.into_active_model()).await?;
    Ok(period)
}

/// One round, over all organizations. An order that cannot be filled holds up no other.
pub async fn round(hub: &Hub) -> Result<()> {
    let orders = order::Entity::find().order_by_asc(Column::DueAt).order_by_asc(Column::Id);
    for order in orders.all(hub.store.read_unscoped()).await? {
        if let Err(error) = Box::pin(fill(hub, &order)).await {
            tracing::error!(%error, report = order.definition_id, "cannot generate a scheduled report");
        }
    }
    Ok(())
}

async fn fill(hub: &Hub, order: &order::Model) -> Result<()> {
    let actor = Actor::user(&order.organization_id, &order.user_id);
    let view = hub.store.read(&actor).await?;
    if view.get(order::Entity, &order.id).await?.is_none() {
        return Ok(());
    }
    let schedule = Some(order.schedule.clone());
    let occasion = Occasion { anchor: Anchor::Due(order.due_at), settled_at: order.placed_at, schedule };
    let report = match compose(&view, &order.definition_id, occasion).await {
        Ok(report) => Some(report),
        // Its target or its user's rights went in the moment since it was placed.
        Err(refusal @ Error::Refused(..)) => {
            tracing::warn!(%refusal, report = order.definition_id, "a scheduled report is given up");
            None
        }
        Err(error) => return Err(error),
    };
    drop(view);
    let store = async |tx: &Tx| {
        tx.take_turn().await?;
        let is_ours = tx.delete(order::Entity, &order.id).exec(tx).await?.rows_affected == 1;
        match report.clone().filter(|_| is_ours) {
            Some(report) => keep(tx, hub, report, true).await.map(drop),
            None => Ok(()),
        }
    };
    hub.store.write(&actor, store).await
}
