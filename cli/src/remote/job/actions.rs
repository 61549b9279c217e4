//! Asking something of a job, and waiting for it to come true.

use anyhow::{Result, bail, ensure};
use millrace_protocol::{Job, JobAction, JobStatus, Outcome, ProblemKind, Run};
use reqwest::Method;

use super::show;
use crate::output;
use crate::remote::Client;
use crate::remote::waiting::{Waiting, until};

pub async fn act(hub: &Client, id: &str, action: JobAction) -> Result<Job> {
    hub.send(hub.request(Method::POST, &["jobs", id, action.path()])).await
}

pub async fn start(hub: &Client, id: &str, waiting: &Waiting, until_finished: bool, json: bool) -> Result<()> {
    let job = act(hub, id, JobAction::Start).await?;
    if !waiting.wait {
        return show::job(&job, json);
    }
    if !until_finished {
        return conclude(&watch(hub, id, waiting.timeout, has_begun).await?, json);
    }
    conclude(&watch(hub, id, waiting.timeout, |job| job.status.is_inactive()).await?, json)?;
    let runs: Vec<Run> = hub.get(&["jobs", id, "runs"]).await?;
    let has_finished = runs.first().is_some_and(|run| run.outcome == Some(Outcome::Finished));
    ensure!(has_finished, "the job was stopped before it had finished");
    Ok(())
}

/// A job in the queue is active too, but has a problem. One instance may have failed for good while others run.
fn has_begun(job: &Job) -> bool {
    match job.problem.as_ref().map(|problem| problem.kind) {
        _ if job.status.is_inactive() => true,
        Some(kind) => {
            matches!(kind, ProblemKind::Failed | ProblemKind::FailoversExhausted) && job.status == JobStatus::Active
        }
        None => job.status == JobStatus::Active,
    }
}

pub async fn stop(hub: &Client, id: &str, force: bool, waiting: &Waiting, json: bool) -> Result<()> {
    let job = act(hub, id, if force { JobAction::ForceStop } else { JobAction::Stop }).await?;
    if !waiting.wait {
        return show::job(&job, json);
    }
    let job = watch(hub, id, waiting.timeout, |job| job.status.is_inactive()).await?;
    // A failure that came before the stop is no failure of the stop.
    if job.status == JobStatus::InactiveError { conclude(&job, json) } else { show::job(&job, json) }
}

pub async fn await_end(hub: &Client, id: &str, timeout: Option<u64>, json: bool) -> Result<()> {
    conclude(&watch(hub, id, timeout, |job| job.status.is_inactive()).await?, json)
}

async fn watch(hub: &Client, id: &str, timeout: Option<u64>, is_settled: fn(&Job) -> bool) -> Result<Job> {
    let state = |job: &Job| format!("the job is {}. {}", output::word(&job.status), show::problem(job));
    until(hub, &["jobs", id], timeout, |job| (!is_settled(job)).then(|| state(job))).await
}

fn conclude(job: &Job, json: bool) -> Result<()> {
    show::job(job, json)?;
    match &job.problem {
        Some(problem) => bail!("{}", problem.message),
        None => Ok(()),
    }
}
