//! Watching, starting and stopping all the jobs of a map.

use millrace_protocol::{BulkAction, BulkJobs, BulkResult, Effect, JobHealth, JobSelection, Subject, WhichMap};

use super::sight::readable_jobs;
use super::{find, versions};
use crate::error::Result;
use crate::store::{Actor, Tx};
use crate::{Hub, batch, events, jobs, slas};

/// Of the jobs that the acting user may read.
pub async fn health(tx: &Tx, id: &str, which: &WhichMap) -> Result<Vec<JobHealth>> {
    let (_, map) = versions::chosen(tx, &find(tx, id).await?, which).await?;
    let (mut readable, breached) = (readable_jobs(tx, map.jobs()).await?, slas::breached_jobs(tx, id).await?);
    let mut health = Vec::new();
    for job in map.order().into_iter().filter_map(|id| readable.remove(id)).collect::<Vec<_>>() {
        health.push(JobHealth {
            metrics: jobs::metrics(tx, &job.id).await?,
            is_breached: breached.contains(&job.id),
            job,
        });
    }
    Ok(health)
}

/// Readers start before their writers and stop after them. Each job takes the user's own permission on it.
pub async fn act(hub: &Hub, actor: &Actor, id: &str, which: &WhichMap, action: BulkAction) -> Result<Vec<BulkResult>> {
    let (name, mut in_order) = upstream_first(hub.store.read(actor).await?, id, which).await?;
    let is_start = action == BulkAction::Start;
    if is_start {
        in_order.reverse();
    }
    let mut results =
        batch::apply(hub, actor, &BulkJobs { action, jobs: JobSelection::Ids(in_order), dry_run: false }).await?;
    for hidden in results.iter_mut().filter(|result| result.job.name.is_empty()) {
        hidden.message = "This job is not shared with you.".to_owned();
    }
    let detail = format!("{} of {} jobs", results.iter().filter(|it| it.effect == Effect::Done).count(), results.len());
    let done = if is_start { "started" } else { "stopped" };
    let audit = async |tx: &Tx| events::append_detailed(tx, Subject::Topology, id, &name, done, &detail).await;
    hub.store.write(actor, audit).await?;
    Ok(results)
}

/// The topology's name, and those of the map's jobs that still exist.
async fn upstream_first(tx: Tx, id: &str, which: &WhichMap) -> Result<(String, Vec<String>)> {
    let row = find(&tx, id).await?;
    let (_, map) = versions::chosen(&tx, &row, which).await?;
    let mut existing = jobs::existing(&tx, map.jobs()).await?;
    Ok((row.name, map.order().into_iter().filter_map(|id| existing.take(id)).collect()))
}
