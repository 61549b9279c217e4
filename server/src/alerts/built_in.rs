//! The alerts that nobody has to set up: silent engines, engines short of memory, stalled jobs and missed schedules.

use std::collections::{HashMap, HashSet};

use millrace_protocol::{
    AlertKind, AlertSettings, Engine, Instance, Job, JobQuery, JobStatus, Named, ProblemKind, TriggerQuery,
    span_in_words,
};
use sea_orm::{ColumnTrait, Condition};

use super::entities::alert::{self, Column};
use super::ledger::{self, Amendments, Cause};
use super::settings;
use crate::error::Result;
use crate::security::organizations;
use crate::store::{Actor, DAY_MILLIS, Tx};
use crate::{Hub, engines, jobs, schedules};

/// An engine must get this far below its limit before its alert resolves.
const MEMORY_MARGIN: f32 = 0.9;

/// What one look has found to do.
struct Findings {
    amendments: Amendments,
    /// The alerts of stalls on engines that no longer hold the job.
    abandoned: Vec<alert::Model>,
    /// Each with its time, and the schedule's latest alert.
    misses: Vec<(Cause, i64, Option<alert::Model>)>,
}

pub async fn round(hub: &Hub) -> Result<()> {
    for organization in organizations::ids(&hub.store).await? {
        let actor = Actor::system(&organization);
        let found = look(&hub.store.read(&actor).await?, hub).await?;
        if found.amendments.is_empty() && found.abandoned.is_empty() && found.misses.is_empty() {
            continue;
        }
        let record = async |tx: &Tx| {
            tx.take_turn().await?;
            let Findings { amendments, abandoned, misses } = look(tx, hub).await?;
            for row in abandoned {
                ledger::close(tx, row).await?;
            }
            for (cause, at, before) in misses {
                ledger::note(tx, before, &cause, at).await?;
            }
            amendments.make(tx).await
        };
        hub.store.write(&actor, record).await?;
    }
    Ok(())
}

async fn look(tx: &Tx, hub: &Hub) -> Result<Findings> {
    let (settings, fleet) = (settings::get(tx).await?, engines::fleet(tx).await?);
    let kinds = [AlertKind::SilentEngine, AlertKind::EngineMemory, AlertKind::StalledJob];
    let standing = ledger::standing(tx, &kinds, Condition::all().add(Column::EngineId.is_null())).await?;
    let raised: HashSet<_> = standing.iter().map(|row| row.source.clone()).collect();
    let watched_millis = tx.now - hub.peers.watching_since(tx.now);

    let mut causes = held_up_jobs(tx, &settings).await?;
    for engine in &fleet {
        let is_raised = |cause: &Cause| raised.contains(&cause.source());
        causes.extend(silence(engine, &settings, tx.now, watched_millis, is_raised));
        causes.extend(memory(engine, &settings, is_raised));
    }
    let misses = if settings.missed_schedule { misses(tx).await? } else { Vec::new() };
    Ok(Findings { amendments: Amendments::between(standing, causes), abandoned: abandoned(tx).await?, misses })
}

/// An engine that was drained before it went was meant to go.
fn silence(
    engine: &Engine,
    settings: &AlertSettings,
    now: i64,
    watched_millis: i64,
    is_raised: impl Fn(&Cause) -> bool,
) -> Option<Cause> {
    let was_emptied = engine.settings.draining && engine.active_jobs == 0;
    let limit = settings.silent_engine_seconds.filter(|_| !engine.is_online() && !was_emptied)?;
    let text = format!("The hub has not heard from it for over {}.", span_in_words(limit.into()));
    let cause = Cause::new(AlertKind::SilentEngine, named(engine), text);
    // Time in which the hub itself was away does not count against the engine.
    let is_overdue = (now - engine.last_seen_at).min(watched_millis) > i64::from(limit) * 1000;
    (is_overdue || is_raised(&cause)).then_some(cause)
}

fn memory(engine: &Engine, settings: &AlertSettings, is_raised: impl Fn(&Cause) -> bool) -> Option<Cause> {
    let (limit, vitals) = settings.engine_memory_percent.zip(engine.vitals).filter(|_| engine.is_online())?;
    let (used, mebibytes) = (vitals.memory_percent(), vitals.memory_limit_bytes >> 20);
    let text = format!("It reached {used:.0}% of its {mebibytes} MiB, and the limit is {limit}%.");
    let cause = Cause::new(AlertKind::EngineMemory, named(engine), text);
    (used >= limit as f32 * if is_raised(&cause) { MEMORY_MARGIN } else { 1.0 }).then_some(cause)
}

/// Those that have begun to run and cannot go on. One that waits for its first engine is only queued.
async fn held_up_jobs(tx: &Tx, settings: &AlertSettings) -> Result<Vec<Cause>> {
    let Some(limit) = settings.stalled_job_seconds else { return Ok(Vec::new()) };
    let query = JobQuery {
        status: Some(JobStatus::Active),
        attention: Some(true),
        limit: Some(u32::MAX),
        ..JobQuery::default()
    };
    let reason = |instance: Instance| {
        let problem = instance.problem.filter(|_| instance.engine.is_some())?;
        let is_stuck = matches!(problem.kind, ProblemKind::Waiting | ProblemKind::EngineAway | ProblemKind::Retrying);
        (is_stuck && tx.now - problem.since > i64::from(limit) * 1000).then_some(problem.message)
    };
    let cause = |Job { id, name, instances, .. }| {
        let (reason, span) = (instances.into_iter().find_map(reason)?, span_in_words(limit.into()));
        Some(Cause::new(
            AlertKind::StalledJob,
            Named { id, name },
            format!("It has been held up for over {span}. {reason}"),
        ))
    };
    Ok(jobs::list(tx, &query).await?.items.into_iter().filter_map(cause).collect())
}

async fn abandoned(tx: &Tx) -> Result<Vec<alert::Model>> {
    let is_reported = Condition::all().add(Column::EngineId.is_not_null());
    let mut rows = ledger::standing(tx, &[AlertKind::StalledJob], is_reported).await?;
    let jobs = jobs::get_many(tx, rows.iter().map(|row| row.about_id.clone()).collect()).await?;
    let holders: HashMap<_, _> = jobs.iter().map(|job| (&job.id, &job.engines)).collect();
    rows.retain(|row| {
        let mut engines = holders.get(&row.about_id).into_iter().copied().flatten();
        engines.all(|engine| row.engine_id.as_ref() != Some(&engine.id))
    });
    Ok(rows)
}

async fn misses(tx: &Tx) -> Result<Vec<(Cause, i64, Option<alert::Model>)>> {
    let since = Some(tx.now - DAY_MILLIS);
    let query = TriggerQuery { attention: Some(true), since, limit: Some(u32::MAX), ..TriggerQuery::default() };
    let (mut triggers, mut seen) = (schedules::triggers(tx, &query).await?.items, HashSet::new());
    triggers.retain(|trigger| seen.insert(trigger.schedule.id.clone()));
    let (causes, times): (Vec<_>, Vec<_>) = triggers
        .into_iter()
        .map(|trigger| (Cause::new(AlertKind::MissedSchedule, trigger.schedule, trigger.message), trigger.due_at))
        .unzip();
    let latest = ledger::latest(tx, &causes.iter().collect::<Vec<_>>()).await?;
    let all = causes.into_iter().zip(times).zip(latest).map(|((cause, at), before)| (cause, at, before));
    Ok(all.filter(|(_, at, before)| before.as_ref().is_none_or(|row| row.mark < *at)).collect())
}

fn named(engine: &Engine) -> Named {
    Named { id: engine.id.clone(), name: engine.profile.name.clone() }
}
