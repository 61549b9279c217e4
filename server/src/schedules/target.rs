//! The job, sequence or report that a schedule acts on.

use millrace_protocol::{Job, JobAction, JobStatus, Outcome, Permission, ScheduleAction, Subject, TriggerOutcome};

use super::entities::schedule;
use super::history::Entry;
use crate::error::{Error, Result};
use crate::store::{Tx, decode};
use crate::{Hub, access, jobs, reports, sequences};

/// Whether a start could go ahead.
#[derive(PartialEq, Eq)]
pub enum Standing {
    Free,
    Busy,
    /// It is free because its last run was stopped, at this time.
    StoppedAt(i64),
}

pub async fn check(tx: &Tx, action: ScheduleAction, id: &str) -> Result<()> {
    let permission = if action == ScheduleAction::UpgradeJob { Permission::Write } else { Permission::Execute };
    access::require(tx, action.subject(), id, permission).await?;
    match action.subject() {
        Subject::Sequence => sequences::get(tx, id).await.map(drop),
        Subject::Report => reports::name(tx, id).await.map(drop),
        _ => check_job(tx, action, id).await,
    }
}

async fn check_job(tx: &Tx, action: ScheduleAction, id: &str) -> Result<()> {
    let job = jobs::get(tx, id).await?;
    if job.is_draft_run() {
        return Err(Error::bad_request("A draft run cannot be scheduled. Publish its pipeline, and create a job."));
    }
    if action == ScheduleAction::UpgradeJob && job.template.is_some() {
        return Err(Error::bad_request("This job takes its version from its template. Detach it first."));
    }
    Ok(())
}

pub async fn standing(tx: &Tx, row: &schedule::Model) -> Result<Standing> {
    let (ended_at, was_stopped) = match decode(&row.action)? {
        ScheduleAction::StartJob => {
            let job = jobs::get(tx, &row.target_id).await?;
            let Some(run) = jobs::run(tx, &job.id, job.run_count).await? else { return Ok(Standing::Free) };
            (run.ended_at, run.outcome == Some(Outcome::Stopped) || job.status == JobStatus::InactiveError)
        }
        ScheduleAction::StartSequence => {
            let Some(run) = sequences::get(tx, &row.target_id).await?.run else { return Ok(Standing::Free) };
            (run.ended_at, sequences::was_interrupted(&run))
        }
        _ => return Ok(Standing::Free),
    };
    Ok(ended_at.map_or(Standing::Busy, |at| if was_stopped { Standing::StoppedAt(at) } else { Standing::Free }))
}

/// Does what the schedule is for, at its trigger of the time `due`. A refusal is an outcome like any other.
pub async fn perform(tx: &Tx, hub: &Hub, row: &schedule::Model, due: i64) -> Result<Entry> {
    let id = &row.target_id;
    let work = async {
        match decode(&row.action)? {
            ScheduleAction::StartJob => start_job(tx, hub, id).await,
            ScheduleAction::StopJob => stop_job(tx, hub, id).await,
            ScheduleAction::UpgradeJob => upgrade_job(tx, hub, id).await,
            ScheduleAction::StartSequence => {
                Ok(match Box::pin(sequences::start(tx, hub, id, Some(&row.name))).await? {
                    Some(run) => done(format!("Started run {run}.")),
                    None => skipped("The sequence was already running."),
                })
            }
            ScheduleAction::StopSequence => Ok(match Box::pin(sequences::stop(tx, hub, id, Some(&row.name))).await? {
                Some(run) => done(format!("Asked run {run} to stop.")),
                None => skipped("The sequence was not running."),
            }),
            ScheduleAction::GenerateReport => {
                Ok(done(format!("Asked for the report of {}.", reports::order(tx, id, &row.name, due).await?)))
            }
        }
    };
    Ok(tx.attempt(work).await?.unwrap_or_else(Entry::failure))
}

async fn start_job(tx: &Tx, hub: &Hub, id: &str) -> Result<Entry> {
    Ok(match jobs::get(tx, id).await?.status {
        JobStatus::Activating | JobStatus::Active => skipped("The job was already active."),
        JobStatus::Deactivating => skipped("The job was still stopping."),
        JobStatus::Inactive | JobStatus::InactiveError => {
            done(format!("Started run {}.", act(tx, hub, id, JobAction::Start).await?.run_count))
        }
    })
}

async fn stop_job(tx: &Tx, hub: &Hub, id: &str) -> Result<Entry> {
    let job = jobs::get(tx, id).await?;
    if !job.offers(JobAction::Stop) {
        return Ok(skipped(if job.status.is_inactive() { "The job was not active." } else { "The job was stopping." }));
    }
    act(tx, hub, id, JobAction::Stop).await?;
    Ok(done(format!("Asked run {} to stop.", job.run_count)))
}

async fn upgrade_job(tx: &Tx, hub: &Hub, id: &str) -> Result<Entry> {
    let job = jobs::get(tx, id).await?;
    if job.newer_version.is_none() {
        return Ok(skipped(&format!("The job was already on the current version, v{}.", job.version.name)));
    }
    let upgraded = act(tx, hub, id, JobAction::Upgrade).await?;
    Ok(done(format!("Upgraded from v{} to v{}.", job.version.name, upgraded.version.name)))
}

/// Boxed, because its future is large and would be on the stack once for each caller above it.
fn act(tx: &Tx, hub: &Hub, id: &str, action: JobAction) -> impl Future<Output = Result<Job>> {
    Box::pin(jobs::act(tx, hub, id, action))
}

fn done(message: String) -> Entry {
    Entry::new(TriggerOutcome::Done, message)
}

fn skipped(why: &str) -> Entry {
    Entry::new(TriggerOutcome::Skipped, why)
}
