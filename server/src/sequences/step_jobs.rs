//! One job's part in a run: starting it, following it to its end, and stopping it.

use millrace_protocol::{JobAction, Outcome, Run, StepJob, StepState};

use crate::error::{Error, Result};
use crate::store::Tx;
use crate::{Hub, jobs};

/// A run that was already going may have begun before the last step's output was there, so it does not count.
pub async fn start(tx: &Tx, hub: &Hub, part: &mut StepJob, now: i64) -> Result<()> {
    let job = jobs::get(tx, &part.job.id).await?;
    part.started_at = Some(now);
    if !job.status.is_inactive() {
        (part.state, part.run) = (StepState::Waiting, Some(job.run_count));
        return Ok(());
    }
    match tx.attempt(jobs::act(tx, hub, &job.id, JobAction::Start)).await? {
        Ok(job) => (part.state, part.run) = (StepState::Running, Some(job.run_count)),
        Err(refusal) => (part.state, part.ended_at, part.note) = (StepState::Failed, Some(now), Some(refusal)),
    }
    Ok(())
}

pub async fn stop(tx: &Tx, hub: &Hub, part: &StepJob) -> Result<()> {
    jobs::stop_for_sequence(tx, hub, &part.job.id).await
}

/// Notes the end of the run that it follows, if that has come. It goes by that run's own outcome, as the job may have
/// been started again since.
pub async fn observe(tx: &Tx, part: &mut StepJob) -> Result<()> {
    let Some(number) = part.run.filter(|_| part.state.is_under_way()) else { return Ok(()) };
    let run = after_restarts(tx, &part.job.id, number).await?;
    part.run = Some(run.number);
    (part.state, part.note) = match run.outcome {
        None => return Ok(()),
        // Even a run that it only waited for: whoever stopped that does not want another in its place.
        Some(Outcome::Stopped) => (StepState::Stopped, None),
        Some(_) if part.state == StepState::Waiting => {
            *part = StepJob::pending(part.job.clone());
            return Ok(());
        }
        Some(Outcome::Finished) => (StepState::Finished, None),
        Some(Outcome::Failed(failure)) => (StepState::Failed, Some(failure.to_string())),
    };
    (part.ended_at, part.records) = (run.ended_at, run.records);
    Ok(())
}

/// An edit or an upgrade stops a run and starts the next in the same instant. That one then carries the work on.
async fn after_restarts(tx: &Tx, job: &str, number: i64) -> Result<Run> {
    let mut run = match jobs::run(tx, job, number).await? {
        Some(run) => run,
        // So few are kept that a later run has pushed it out. The latest stands in for it.
        None => jobs::run(tx, job, jobs::get(tx, job).await?.run_count).await?.ok_or(Error::Raced)?,
    };
    while run.outcome == Some(Outcome::Stopped)
        && let Some(next) = jobs::run(tx, job, run.number + 1).await?
        && Some(next.started_at) <= run.ended_at
    {
        run = next;
    }
    Ok(run)
}
