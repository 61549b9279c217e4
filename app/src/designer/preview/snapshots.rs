//! The snapshots of a pipeline's test runs. They are on the engine that ran the last one.

use millrace_protocol::{Snapshot, SnapshotInfo};

use crate::api::{self, Result};

/// Those that have been captured.
pub async fn list(pipeline_id: String) -> Result<Vec<SnapshotInfo>> {
    let Some((engine, job)) = keeper(&pipeline_id).await? else { return Ok(Vec::new()) };
    let mut snapshots = api::engine::snapshots(&engine, &job).await?;
    snapshots.retain(|snapshot| snapshot.captured_at.is_some());
    Ok(snapshots)
}

/// None if it has been deleted.
pub async fn get(pipeline_id: &str, id: &str) -> Result<Option<Snapshot>> {
    let Some((engine, job)) = keeper(pipeline_id).await? else { return Ok(None) };
    match api::engine::snapshot(&engine, &job, id).await {
        Err(error) if error.status() == Some(404) => Ok(None),
        answer => answer.map(Some),
    }
}

/// The ids of the engine and of the draft run.
async fn keeper(pipeline_id: &str) -> Result<Option<(String, String)>> {
    Ok(api::jobs::draft_run(pipeline_id).await?.and_then(|job| Some((job.last_engine()?.id.clone(), job.id))))
}
