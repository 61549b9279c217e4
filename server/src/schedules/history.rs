//! The record of every trigger. Its writers save the schedule's row afterwards.

use millrace_protocol::{TRIGGERS_KEPT, TriggerOutcome};
use sea_orm::ActiveValue::Set;
use sea_orm::sea_query::Expr;
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter, QueryOrder};

use super::entities::schedule;
use super::entities::trigger::{self, Column};
use crate::error::Result;
use crate::store::{Tx, new_id};
use crate::text;

/// What came of a trigger.
pub struct Entry {
    pub outcome: TriggerOutcome,
    pub message: String,
    pub needs_attention: bool,
}

impl Entry {
    pub fn new(outcome: TriggerOutcome, message: impl Into<String>) -> Self {
        Self { outcome, message: message.into(), needs_attention: false }
    }

    pub fn failure(message: String) -> Self {
        Self { needs_attention: true, ..Self::new(TriggerOutcome::Failed, message) }
    }
}

pub async fn add(tx: &Tx, row: &mut schedule::Model, due_at: i64, entry: Entry) -> Result<()> {
    let id = new_id();
    row.trigger_count += 1;
    (row.last_trigger_id, row.last_due_at) = (Some(id.clone()), due_at);
    let trigger = trigger::Model {
        id,
        organization_id: tx.organization(),
        schedule_id: row.id.clone(),
        number: row.trigger_count,
        due_at,
        at: tx.take_turn().await?,
        outcome: tx.encode(&entry.outcome)?,
        needs_attention: entry.needs_attention,
        message: text::tamed(&entry.message),
    };
    tx.insert(trigger.into_active_model()).await?;
    let surplus = Column::Number.lte(row.trigger_count - i64::from(TRIGGERS_KEPT));
    tx.delete_all(trigger::Entity).filter(Column::ScheduleId.eq(&row.id)).filter(surplus).exec(tx).await?;
    Ok(())
}

pub fn is_waiting() -> Expr {
    Column::Outcome.eq(serde_json::json!(TriggerOutcome::Waiting).to_string())
}

pub async fn first_waiting(tx: &Tx, schedule: &str) -> Result<Option<trigger::Model>> {
    let waiting = tx.find(trigger::Entity).filter(Column::ScheduleId.eq(schedule)).filter(is_waiting());
    Ok(waiting.order_by_asc(Column::Number).one(tx).await?)
}

/// Says what came of a trigger that was waiting.
pub async fn settle(tx: &Tx, trigger: &str, entry: Entry) -> Result<()> {
    tx.swap(tx.update(trigger, columns(tx, entry).await?).filter(is_waiting())).await
}

/// Those that wait are never to fire. `why` ends a sentence.
pub async fn give_up_waiting(tx: &Tx, schedule: &str, why: &str) -> Result<()> {
    let entry = Entry::new(TriggerOutcome::Missed, format!("It was still waiting for its turn when {why}."));
    let update = tx.update_all(columns(tx, entry).await?);
    update.filter(Column::ScheduleId.eq(schedule)).filter(is_waiting()).exec(tx).await?;
    Ok(())
}

pub async fn clear(tx: &Tx, schedule: &str) -> Result<()> {
    tx.delete_all(trigger::Entity).filter(Column::ScheduleId.eq(schedule)).exec(tx).await?;
    Ok(())
}

async fn columns(tx: &Tx, entry: Entry) -> Result<trigger::ActiveModel> {
    Ok(trigger::ActiveModel {
        at: Set(tx.take_turn().await?),
        outcome: Set(tx.encode(&entry.outcome)?),
        needs_attention: Set(entry.needs_attention),
        message: Set(text::tamed(&entry.message)),
        ..Default::default()
    })
}
