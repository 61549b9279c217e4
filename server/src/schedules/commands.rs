//! What users ask of schedules.

use millrace_protocol::{NewSchedule, Schedule, Subject};
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter};

use super::entities::schedule;
use super::timetable::Timetable;
use super::{find, history, target, views};
use crate::error::Result;
use crate::store::{Tx, new_id};
use crate::{access, events, text};

pub async fn create(tx: &Tx, new: &NewSchedule) -> Result<Schedule> {
    let now = tx.take_turn().await?;
    let mut row = schedule::Model { id: new_id(), organization_id: tx.organization(), ..Default::default() };
    fill(tx, &mut row, new, now).await?;
    tx.insert(row.clone().into_active_model()).await?;
    access::enrol(tx, Subject::Schedule, &row.id, &row.user_id).await?;
    events::append(tx, Subject::Schedule, &row.id, &row.name, "created").await?;
    views::get(tx, &row.id).await
}

pub async fn edit(tx: &Tx, id: &str, new: &NewSchedule) -> Result<Schedule> {
    let now = tx.take_turn().await?;
    let before = find(tx, id).await?;
    let mut row = before.clone();
    fill(tx, &mut row, new, now).await?;
    if (&row.action, &row.target_id, &row.missed) != (&before.action, &before.target_id, &before.missed) {
        history::give_up_waiting(tx, id, "the schedule was edited").await?;
    }
    row.save(tx, "edited").await?;
    views::get(tx, id).await
}

/// A new timing counts from now. One that stays keeps its place, so an edit loses no trigger.
async fn fill(tx: &Tx, row: &mut schedule::Model, new: &NewSchedule, now: i64) -> Result<()> {
    // It acts as whoever said last what it does, so nobody can aim it with another's rights.
    row.user_id = tx.user()?;
    row.name = text::name("name", &new.name)?;
    row.folded_name = row.name.to_lowercase();
    target::check(tx, new.action, &new.target).await.map_err(|error| error.at("target"))?;
    (row.action, row.target_id, row.missed) = (tx.encode(&new.action)?, new.target.clone(), tx.encode(&new.missed)?);
    let (table, timing) = (Timetable::new(&new.timing)?, tx.encode(&new.timing)?);
    if timing != row.timing {
        (row.next_at, row.timing) = (Some(table.first_after(now.max(row.last_due_at))?), timing);
    }
    Ok(())
}

/// What a pause has missed is dealt with in the next round, which acts as the schedule's user.
pub async fn set_paused(tx: &Tx, id: &str, paused: bool) -> Result<Schedule> {
    let now = tx.take_turn().await?;
    let mut row = find(tx, id).await?;
    if row.paused != paused {
        row.paused = paused;
        if paused {
            history::give_up_waiting(tx, id, "the schedule was paused").await?;
        } else {
            row.resumed_at = now;
        }
        row.save(tx, if paused { "paused" } else { "resumed" }).await?;
    }
    views::get(tx, id).await
}

pub async fn delete(tx: &Tx, id: &str) -> Result<()> {
    tx.take_turn().await?;
    let row = find(tx, id).await?;
    history::clear(tx, id).await?;
    tx.delete(schedule::Entity, id).exec(tx).await?;
    access::forget(tx, id).await?;
    events::append(tx, Subject::Schedule, id, &row.name, "deleted").await
}

/// Deletes the schedules of a job or a sequence that is being deleted.
pub async fn forget_target(tx: &Tx, target: &str) -> Result<()> {
    for row in tx.find(schedule::Entity).filter(schedule::Column::TargetId.eq(target)).all(tx).await? {
        delete(tx, &row.id).await?;
    }
    Ok(())
}
