//! What needs attention beside the red jobs, put into words.

use std::collections::HashSet;

use millrace_protocol::{
    AlertEntry, AlertKind, Concern, Engine, ListQuery, Named, Page, QueueEntry, ScheduleTrigger, SequenceStatus,
    Standing, TRIGGER_CONCERN_DAYS, TriggerOutcome, TriggerQuery,
};

use crate::error::Result;
use crate::store::{DAY_MILLIS, Tx};
use crate::{alerts, jobs, schedules, sequences};

/// Of each kind.
const SHOWN: usize = 5;

pub fn of_engines(fleet: &[Engine]) -> Page<Concern> {
    let mut concerns: Vec<_> =
        fleet.iter().filter_map(|engine| Some((engine.standing(), of_engine(engine)?))).collect();
    // Of those that are offline, one that went a minute ago matters more than one that went last month.
    concerns.sort_by_key(|(standing, concern)| (*standing, std::cmp::Reverse(concern.since)));
    first_of(concerns.into_iter().map(|(_, concern)| concern).collect())
}

fn of_engine(engine: &Engine) -> Option<Concern> {
    let held = match engine.active_jobs {
        0 => "no jobs".to_owned(),
        1 => "1 job".to_owned(),
        many => format!("{many} jobs"),
    };
    let standing = engine.standing();
    let message = match standing {
        Standing::Available => return None,
        Standing::Offline => format!("It holds {held}. Start it, or remove it if it is gone."),
        Standing::Draining if engine.active_jobs == 0 => "It is empty, and takes no jobs until it is undrained.".into(),
        Standing::Draining => format!("It still holds {held}."),
        Standing::Full => format!("It is at its limit of {}, and holds {held}.", engine.limit_reached()?),
    };
    let is_fault = standing == Standing::Offline;
    let about = Named { id: engine.id.clone(), name: engine.profile.name.clone() };
    Some(Concern {
        about,
        state: standing.label().into(),
        is_fault,
        message,
        since: is_fault.then_some(engine.last_seen_at),
    })
}

pub async fn of_queue(tx: &Tx) -> Result<Page<Concern>> {
    let Page { items, total } = jobs::queue(tx, &ListQuery { limit: Some(1), ..ListQuery::default() }).await?;
    let concern = |QueueEntry { job, since, reason, .. }| Concern {
        about: job,
        state: "First in line".into(),
        is_fault: false,
        message: reason,
        since: Some(since),
    };
    Ok(Page { items: items.into_iter().map(concern).collect(), total })
}

pub async fn of_schedules(tx: &Tx) -> Result<Page<Concern>> {
    let since = Some(tx.now - TRIGGER_CONCERN_DAYS * DAY_MILLIS);
    let query = TriggerQuery { attention: Some(true), since, limit: Some(u32::MAX), ..TriggerQuery::default() };
    let (mut triggers, mut seen) = (schedules::triggers(tx, &query).await?.items, HashSet::new());
    triggers.retain(|trigger| seen.insert(trigger.schedule.id.clone()));
    let concern = |ScheduleTrigger { schedule, at, outcome, message, .. }| {
        let is_fault = outcome == TriggerOutcome::Failed;
        Concern {
            about: schedule,
            state: if is_fault { "Failed" } else { "Missed" }.into(),
            is_fault,
            message,
            since: Some(at),
        }
    };
    Ok(first_of(triggers.into_iter().map(concern).collect()))
}

pub async fn of_sequences(tx: &Tx) -> Result<Page<Concern>> {
    let concern = |sequences::Failure { sequence, status, reason, at }| Concern {
        about: sequence,
        state: if status == SequenceStatus::TimedOut { "Out of time" } else { "Failed" }.into(),
        is_fault: true,
        message: reason,
        since: Some(at),
    };
    Ok(first_of(sequences::failures(tx).await?.into_iter().map(concern).collect()))
}

pub async fn of_alerts(tx: &Tx) -> Result<Page<Concern>> {
    let shown_elsewhere = [AlertKind::SilentEngine, AlertKind::MissedSchedule];
    let Page { items, total } = alerts::open_but_for(tx, &shown_elsewhere, SHOWN as u32).await?;
    let concern = |AlertEntry { id, kind, about, text, raised_at, .. }| Concern {
        about: Named { id, name: about.name },
        state: kind.label().into(),
        is_fault: true,
        message: text,
        since: Some(raised_at),
    };
    Ok(Page { items: items.into_iter().map(concern).collect(), total })
}

fn first_of(mut items: Vec<Concern>) -> Page<Concern> {
    let total = items.len() as u64;
    items.truncate(SHOWN);
    Page { items, total }
}
