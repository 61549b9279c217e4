//! Firing the triggers whose time has come.

use millrace_protocol::{MAX_MISSED_TRIGGERS, TriggerOutcome};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter, QueryOrder, QuerySelect, QueryTrait};

use super::arrears::{Fate, Lapse, arrears};
use super::entities::schedule::{self, Column};
use super::entities::trigger;
use super::history::{self, Entry};
use super::target::{self, Standing};
use crate::Hub;
use crate::error::Result;
use crate::store::{Actor, Tx, decode};

/// One round, over all organizations. A schedule that cannot be dealt with holds up no other.
pub async fn fire_due(hub: &Hub) -> Result<()> {
    let (database, now) = (hub.store.read_unscoped(), hub.store.now().await?);
    let running = schedule::Entity::find().filter(Column::Paused.eq(false)).order_by_asc(Column::Id);
    let mut due = running.clone().filter(Column::NextAt.lte(now)).all(database).await?;
    // After an outage, a job that missed both its start and its stop is left as the later of them would have left it.
    due.sort_by_cached_key(|row| latest_trigger(row, now));
    for row in due {
        report(&row, hub.store.write(&row.actor(), async |tx| fire(tx, hub, &row.id, now).await).await);
    }

    let waiting =
        trigger::Entity::find().select_only().column(trigger::Column::ScheduleId).filter(history::is_waiting());
    for row in running.filter(Column::Id.in_subquery(waiting.into_query())).all(database).await? {
        report(&row, catch_up(hub, &row).await);
    }
    Ok(())
}

impl schedule::Model {
    fn actor(&self) -> Actor {
        Actor::user(&self.organization_id, &self.user_id)
    }
}

fn latest_trigger(row: &schedule::Model, now: i64) -> Option<i64> {
    let first = row.next_at?;
    Some(row.timetable().ok()?.latest(first, now, 1).0.pop().unwrap_or(first))
}

fn report(row: &schedule::Model, outcome: Result<()>) {
    if let Err(error) = outcome {
        tracing::error!(%error, schedule = row.id, "cannot fire a schedule");
    }
}

/// `now` is when the round began, so that of thousands that are due at midnight, none is missed for being last.
async fn fire(tx: &Tx, hub: &Hub, id: &str, now: i64) -> Result<()> {
    tx.take_turn().await?;
    // Another hub, or a user, may have come first.
    let Some(mut row) = tx.get(schedule::Entity, id).await? else { return Ok(()) };
    let Some(first) = row.next_at.filter(|next| *next <= now && !row.paused) else { return Ok(()) };
    let table = row.timetable()?;
    let triggers = arrears(&table, decode(&row.missed)?, first, row.resumed_at, now);
    if triggers.iter().any(|(_, fate)| matches!(fate, Fate::InTurn(_))) {
        history::give_up_waiting(tx, id, "later triggers were missed too").await?;
    }
    let mut needs_attention = false;
    for (due, fate) in triggers {
        let entry = meet(tx, hub, &row, due, fate).await?;
        needs_attention |= entry.needs_attention;
        history::add(tx, &mut row, due, entry).await?;
    }
    row.next_at = table.next_after(now);
    row.save(tx, event(needs_attention)).await
}

async fn meet(tx: &Tx, hub: &Hub, row: &schedule::Model, due: i64, fate: Fate) -> Result<Entry> {
    let missed = |lapse, message| Entry {
        needs_attention: lapse != Lapse::Paused,
        ..Entry::new(TriggerOutcome::Missed, message)
    };
    Ok(match fate {
        Fate::OnTime => target::perform(tx, hub, row, due).await?,
        Fate::InTurn(lapse) if target::standing(tx, row).await? == Standing::Busy => {
            Entry::new(TriggerOutcome::Waiting, lateness(lapse))
        }
        Fate::Late(lapse) | Fate::InTurn(lapse) => perform_late(tx, hub, row, due, &lateness(lapse)).await?,
        Fate::Missed(lapse) => missed(lapse, format!("It came while {}.", lapse.cause())),
        Fate::MissedWithOthers(lapse) => missed(
            lapse,
            format!(
                "It came while {}, as did more after it. Only the last {MAX_MISSED_TRIGGERS} are listed.",
                lapse.cause()
            ),
        ),
    })
}

fn lateness(lapse: Lapse) -> String {
    format!("It is late because {}.", lapse.cause())
}

async fn perform_late(tx: &Tx, hub: &Hub, row: &schedule::Model, due: i64, lateness: &str) -> Result<Entry> {
    let entry = target::perform(tx, hub, row, due).await?;
    Ok(Entry { message: format!("{} {lateness}", entry.message), ..entry })
}

/// Fires the first trigger that waits, once it can. Only then does it need the organization's turn.
async fn catch_up(hub: &Hub, row: &schedule::Model) -> Result<()> {
    if target::standing(&hub.store.read(&row.actor()).await?, row).await? == Standing::Busy {
        return Ok(());
    }
    hub.store.write(&row.actor(), async |tx| fire_waiting(tx, hub, &row.id).await).await
}

async fn fire_waiting(tx: &Tx, hub: &Hub, id: &str) -> Result<()> {
    tx.take_turn().await?;
    let Some(trigger) = history::first_waiting(tx, id).await? else { return Ok(()) };
    let mut row = super::find(tx, id).await?;
    match target::standing(tx, &row).await? {
        Standing::Busy => Ok(()),
        // Whoever stops a run does not want another in its place.
        Standing::StoppedAt(time) if time >= trigger.at => {
            history::give_up_waiting(tx, id, "the run before it was stopped").await?;
            row.save(tx, event(false)).await
        }
        Standing::Free | Standing::StoppedAt(_) => {
            let entry = perform_late(tx, hub, &row, trigger.due_at, &trigger.message).await?;
            let event = event(entry.needs_attention);
            history::settle(tx, &trigger.id, entry).await?;
            row.save(tx, event).await
        }
    }
}

fn event(needs_attention: bool) -> &'static str {
    if needs_attention { "misfired" } else { "triggered" }
}
