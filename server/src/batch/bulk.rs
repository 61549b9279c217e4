//! One action on many jobs. A dry run takes the same steps and rolls them back, so it cannot tell another story.

use std::collections::HashMap;

use millrace_protocol::{
    BulkAction, BulkJobs, BulkResult, Effect, Instance, Job, JobAction, JobStatus, Named, Permission, Subject,
};

use super::{reason, selected};
use crate::error::Result;
use crate::store::{Actor, Tx};
use crate::{Hub, access, jobs};

pub async fn apply(hub: &Hub, actor: &Actor, request: &BulkJobs) -> Result<Vec<BulkResult>> {
    let mut results = Vec::new();
    for job in named(hub.store.read(actor).await?, request).await? {
        let work = async |tx: &Tx| apply_to(tx, hub, &job.id, request.action).await;
        let outcome = match request.dry_run {
            true => hub.store.rehearse(actor, work).await,
            false => hub.store.write(actor, work).await,
        };
        let (effect, message) = outcome.unwrap_or_else(|error| (Effect::Refused, reason(error)));
        results.push(BulkResult { job, effect, message });
    }
    Ok(results)
}

async fn named(tx: Tx, request: &BulkJobs) -> Result<Vec<Named>> {
    let ids = selected(&tx, &request.jobs).await?;
    let found = jobs::get_many(&tx, access::visible(&tx, ids.iter().cloned().collect()).await?).await?;
    let mut names: HashMap<_, _> = found.into_iter().map(|job| (job.id, job.name)).collect();
    Ok(ids.into_iter().map(|id| Named { name: names.remove(&id).unwrap_or_default(), id }).collect())
}

async fn apply_to(tx: &Tx, hub: &Hub, id: &str, action: BulkAction) -> Result<(Effect, String)> {
    access::require(tx, Subject::Job, id, Permission::Read).await?;
    tx.take_turn().await?;
    let before = jobs::get(tx, id).await?;
    let Some(action) = action.job_action() else {
        jobs::delete(tx, hub, id).await?;
        return Ok((Effect::Done, deletion(&before)));
    };
    let after = jobs::act(tx, hub, id, action).await?;
    Ok(match before.offers(action).then(|| change(action, &before, &after)).flatten() {
        Some(message) => (Effect::Done, message),
        None => (Effect::Unchanged, no_change(action, &before).to_owned()),
    })
}

fn deletion(job: &Job) -> String {
    match job.run_count {
        0 => "Is deleted, with any schedules. It has never run.".to_owned(),
        _ => "Is deleted, with its runs, offsets and any schedules.".to_owned(),
    }
}

/// None if the action turns out to have nothing to do.
fn change(action: JobAction, before: &Job, after: &Job) -> Option<String> {
    Some(match action {
        JobAction::Start => match &after.problem {
            Some(problem) => format!("Starts run {}. {}", after.run_count, problem.message),
            None => format!("Starts run {}.", after.run_count),
        },
        JobAction::Stop if after.status.is_inactive() => "Stops at once.".to_owned(),
        JobAction::Stop => format!("Stops, by force after {} s.", before.settings.stop_seconds),
        JobAction::ForceStop => "Stops by force, and gives up the work since its last checkpoint.".to_owned(),
        JobAction::ResetOrigin => "Forgets its offsets, so that its next run reads from the beginning.".to_owned(),
        JobAction::Acknowledge => format!("Clears its error: {}", before.problem.as_ref()?.message),
        JobAction::Synchronize | JobAction::Balance => match moved(before, after) {
            0 => return None,
            1 => "Moves or restarts 1 instance.".to_owned(),
            count => format!("Moves or restarts {count} instances."),
        },
        JobAction::Upgrade => {
            let restarts = matches!(before.status, JobStatus::Activating | JobStatus::Active);
            let restart = if restarts { ", and restarts" } else { "" };
            format!("Moves from v{} to v{}{restart}.", before.version.name, after.version.name)
        }
    })
}

fn moved(before: &Job, after: &Job) -> usize {
    let differs = |(old, new): &(&Instance, &Instance)| (old.state, &old.engine) != (new.state, &new.engine);
    before.instances.iter().zip(&after.instances).filter(differs).count()
}

fn no_change(action: JobAction, job: &Job) -> &'static str {
    match action {
        JobAction::Start => "It is started already.",
        JobAction::Stop if job.status == JobStatus::Deactivating => "It is stopping already.",
        JobAction::Acknowledge => "It has no error to acknowledge.",
        JobAction::Upgrade => "It is on the current version.",
        JobAction::Synchronize | JobAction::Balance if job.status == JobStatus::Active => "No instance needs to move.",
        JobAction::Stop | JobAction::ForceStop | JobAction::Synchronize | JobAction::Balance => "It is not running.",
        JobAction::ResetOrigin => "It has no offset.",
    }
}
