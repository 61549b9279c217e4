//! Schedules and their triggers as the API shows them.

use std::collections::HashMap;

use millrace_protocol::{
    Forecast, ListQuery, Named, Page, Permission, Schedule, ScheduleAction, ScheduleQuery, ScheduleStatus,
    ScheduleTrigger, Subject, Timing, TriggerQuery,
};
use sea_orm::{ColumnTrait, Condition, QueryFilter, QueryOrder};

use super::entities::schedule::{self, Column};
use super::entities::trigger;
use super::find;
use super::timetable::Timetable;
use crate::error::{Error, Result};
use crate::security::users;
use crate::store::{Tx, decode, page_of, sorted};
use crate::{access, jobs, reports, sequences, text};

const FORECAST_FIRINGS: usize = 5;

pub async fn get(tx: &Tx, id: &str) -> Result<Schedule> {
    describe(tx, vec![find(tx, id).await?]).await?.pop().ok_or_else(|| Error::not_found("schedule"))
}

pub async fn list(tx: &Tx, query: &ScheduleQuery) -> Result<Page<Schedule>> {
    let status = query.status.map(|status| match status {
        ScheduleStatus::Running => Condition::all().add(Column::NextAt.is_not_null()).add(Column::Paused.eq(false)),
        ScheduleStatus::Paused => Condition::all().add(Column::NextAt.is_not_null()).add(Column::Paused.eq(true)),
        ScheduleStatus::Ended => Condition::all().add(Column::NextAt.is_null()),
    });
    let target = query.target.as_deref().map(|id| text::name("target", id)).transpose()?;
    let readable = access::readable(tx, Subject::Schedule, Column::Id).await?;
    let mut filters = readable.add_option(status).add_option(target.map(|id| Column::TargetId.eq(id)));
    if let Some(job) = &query.starts {
        let job = text::name("starts", job)?;
        let targets = sequences::with_job(tx, &job).await?.into_iter().map(|sequence| sequence.id).chain([job]);
        let starts = [tx.encode(&ScheduleAction::StartJob)?, tx.encode(&ScheduleAction::StartSequence)?];
        filters = filters.add(Column::TargetId.is_in(targets)).add(Column::Action.is_in(starts));
    }
    let rows = tx.find(schedule::Entity).filter(filters);
    let rows = sorted(rows.order_by_asc(Column::NextAt.is_null()).order_by_asc(Column::Paused), Column::NextAt, false);
    let page = ListQuery { search: query.search.clone(), offset: query.offset, limit: query.limit };
    let Page { items, total } = page_of(tx, rows, Column::FoldedName, &page).await?;
    Ok(Page { items: describe(tx, items).await?, total })
}

async fn describe(tx: &Tx, rows: Vec<schedule::Model>) -> Result<Vec<Schedule>> {
    let targets = || rows.iter().map(|row| row.target_id.clone()).collect();
    let mut names = sequences::names(tx, targets()).await?;
    names.extend(reports::names(tx, targets()).await?);
    names.extend(jobs::get_many(tx, targets()).await?.into_iter().map(|job| (job.id, job.name)));
    names.extend(users::names(tx, rows.iter().map(|row| row.user_id.clone()).collect()).await?);
    let name = |id: &String| names.get(id).cloned().unwrap_or_default();
    let latest =
        tx.get_many(trigger::Entity, rows.iter().filter_map(|row| row.last_trigger_id.clone()).collect()).await?;
    let mut latest: HashMap<_, _> = latest.into_iter().map(|last| (last.schedule_id.clone(), last)).collect();

    let schedule = |row: schedule::Model| {
        let table = row.timetable();
        let status = match row.next_at {
            None => ScheduleStatus::Ended,
            Some(_) if row.paused => ScheduleStatus::Paused,
            Some(_) => ScheduleStatus::Running,
        };
        // What fell in a pause that has just ended is not next.
        let next = table.as_ref().ok().zip(row.next_at.filter(|_| !row.paused)).and_then(|(table, next)| {
            if next > row.resumed_at { Some(next) } else { table.next_after(row.resumed_at) }.map(|at| table.firing(at))
        });
        Ok(Schedule {
            action: decode(&row.action)?,
            target: Named { name: name(&row.target_id), id: row.target_id },
            timing: decode(&row.timing)?,
            reading: table.map_or_else(|error| error.to_string(), |table| table.reading()),
            missed: decode(&row.missed)?,
            status,
            next,
            last: latest.remove(&row.id).map(|last| describe_trigger(last, row.name.clone())).transpose()?,
            runs_as: name(&row.user_id),
            id: row.id,
            name: row.name,
        })
    };
    rows.into_iter().map(schedule).collect()
}

pub async fn triggers(tx: &Tx, query: &TriggerQuery) -> Result<Page<ScheduleTrigger>> {
    use trigger::Column;
    if let Some(id) = &query.schedule {
        access::require(tx, Subject::Schedule, id, Permission::Read).await?;
        find(tx, id).await?;
    }
    let filters = access::readable(tx, Subject::Schedule, Column::ScheduleId)
        .await?
        .add_option(query.schedule.as_ref().map(|id| Column::ScheduleId.eq(id)))
        .add_option(query.attention.map(|wanted| Column::NeedsAttention.eq(wanted)))
        .add_option(query.since.map(|time| Column::At.gte(time)));
    let order = if query.schedule.is_some() { Column::Number } else { Column::DueAt };
    let rows = sorted(tx.find(trigger::Entity).filter(filters), order, true);
    let page = ListQuery { search: None, offset: query.offset, limit: query.limit };
    let Page { items, total } = page_of(tx, rows, Column::Message, &page).await?;
    let schedules = tx.get_many(schedule::Entity, items.iter().map(|row| row.schedule_id.clone()).collect()).await?;
    let names: HashMap<_, _> = schedules.into_iter().map(|row| (row.id, row.name)).collect();
    let describe = |row: trigger::Model| {
        let name = names.get(&row.schedule_id).cloned().unwrap_or_default();
        describe_trigger(row, name)
    };
    Ok(Page { items: items.into_iter().map(describe).collect::<Result<_>>()?, total })
}

fn describe_trigger(row: trigger::Model, name: String) -> Result<ScheduleTrigger> {
    let (schedule, outcome) = (Named { id: row.schedule_id, name }, decode(&row.outcome)?);
    Ok(ScheduleTrigger { schedule, due_at: row.due_at, at: row.at, outcome, message: row.message })
}

/// A timing that is being typed is mostly wrong, so its fault is an answer and not a refusal.
pub fn forecast(timing: &Timing, now: i64) -> Result<Forecast> {
    let mut forecast = Forecast::default();
    let checked = Timetable::new(timing).and_then(|table| {
        forecast.reading = table.reading();
        forecast.firings = table.after(now).take(FORECAST_FIRINGS).map(|at| table.firing(at)).collect();
        table.first_after(now)
    });
    match checked {
        Ok(_) => Ok(forecast),
        Err(Error::Refused(_, problem)) => Ok(Forecast { problem: Some(problem), ..forecast }),
        Err(error) => Err(error),
    }
}
