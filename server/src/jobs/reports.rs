//! Taking in what engines say about their runs.

use millrace_protocol::link::{Retry, RunReport, RunState};
use millrace_protocol::{Counts, Job, Outcome, Subject};

use super::entities::job;
use super::phase::{Phase, Signal};
use super::{checkpoints, commands, held_by, runs};
use crate::error::Result;
use crate::store::{Tx, decode};
use crate::{Hub, events, metrics, text};

/// Stores the reports on runs that the engine holds now. Any other is late or foreign, and is ignored.
pub async fn store_reports(tx: &Tx, hub: &Hub, engine: &str, reports: &[RunReport]) -> Result<()> {
    for mut job in held_by(tx, engine).await? {
        let is_current = |report: &&RunReport| {
            report.job == job.id && job.run_id.as_ref() == Some(&report.run) && report.epoch == job.epoch
        };
        if let Some(report) = reports.iter().find(is_current) {
            store(tx, &mut job, report).await?;
            // In the same transaction as the end of the last run, so that the wish to restart cannot be lost.
            if job.phase == Phase::Queued {
                let user = runs::latest(tx, &job).await?.started_by;
                commands::launch(tx, hub, &mut job, user).await?;
            }
        }
    }
    Ok(())
}

async fn store(tx: &Tx, job: &mut job::Model, report: &RunReport) -> Result<()> {
    let checkpoint = report.checkpoint.as_ref().filter(|checkpoint| checkpoints::belongs(job, checkpoint));
    if checkpoint.is_some() {
        job.home_engine_id = job.engine_id.clone();
    }
    match &report.state {
        RunState::Starting | RunState::Running | RunState::Retrying { .. } => {
            let has_begun = report.state != RunState::Starting && job.signal(Signal::Began, tx.now)?;
            let news = note_retry(job, &report.state).or(has_begun.then_some("running"));
            job.save(tx).await?;
            if let Some(action) = news {
                events::append(tx, Subject::Job, &job.id, action).await?;
            }
        }
        RunState::Ended { outcome } => {
            // Finished work is not done again on another version.
            if *outcome == Outcome::Finished {
                job.signal(Signal::Stop, tx.now)?;
            }
            job.signal(Signal::Ended, tx.now)?;
            runs::close(tx, job, outcome).await?;
        }
    }
    if let Some(checkpoint) = checkpoint {
        checkpoints::advance(tx, job, checkpoint).await?;
    }
    count(tx, job, report).await
}

/// Makes a retry the job's problem for as long as it lasts, and names the change, if there is one.
fn note_retry(job: &mut job::Model, state: &RunState) -> Option<&'static str> {
    let (problem, action) = match state {
        RunState::Retrying { retry: Retry { failure, attempt, after_seconds } } => {
            let notice = format!("{}, attempt {attempt}, after a wait of {after_seconds} s. {failure}", Job::RETRYING);
            (Some(text::tamed(&notice)), "retrying")
        }
        _ if job.is_retrying() => (None, "recovered"),
        _ => return None,
    };
    (std::mem::replace(&mut job.problem, problem) != job.problem).then_some(action)
}

async fn count(tx: &Tx, job: &job::Model, report: &RunReport) -> Result<()> {
    let stored: Counts = decode(&runs::latest(tx, job).await?.counts)?;
    // An engine that has just restarted may not have read its counts back yet.
    let counts = if report.counts.records.input < stored.records.input { &stored } else { &report.counts };
    if *counts != stored {
        runs::set_counts(tx, job, counts).await?;
    }
    metrics::record(tx, &job.id, counts.records, matches!(report.state, RunState::Ended { .. })).await
}
