//! The background work. Each task has its own loop, so that one that waits for a database holds up no other.

use std::time::Duration;

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use super::backlog::Backlog;
use super::recorder::Health;
use super::tiers::FINE;
use super::{own, relational};
use crate::Hub;

const PRUNING: Duration = Duration::from_secs(60);
/// Between the steps of pruning, when it has much to catch up on.
const BREATHER: Duration = Duration::from_millis(500);
const LAST_WRITE: Duration = Duration::from_secs(10);

pub async fn run(hub: &Hub, shutdown: &CancellationToken) {
    let mid_slot = FINE.slot / 2;
    let process = async {
        while next_slot(hub, mid_slot, shutdown).await {
            own::sample_process(hub);
        }
    };
    let database = async {
        while next_slot(hub, mid_slot, shutdown).await {
            if let Some(Err(error)) = shutdown.run_until_cancelled(own::sample_database(hub)).await {
                tracing::debug!(%error, "cannot measure the database");
            }
        }
    };
    let writing = async {
        while next_slot(hub, 0, shutdown).await {
            store(hub, hub.history.now(), |backlog| backlog.is_behind() && !shutdown.is_cancelled()).await;
        }
    };
    // A write under way is let finish, since cutting it off would leave it unknown whether it counted.
    let writing = async {
        tokio::select! {
            () = writing => {}
            () = async { shutdown.cancelled().await; sleep(LAST_WRITE).await } => {}
        }
    };
    tokio::join!(process, database, writing, shutdown.run_until_cancelled(prune(hub)));
}

/// Stores all that is in memory. It is for when the last report has come.
pub async fn flush(hub: &Hub) {
    let _ = timeout(LAST_WRITE, store(hub, i64::MAX, |backlog| backlog.waiting() > 0)).await;
    let lost = hub.history.backlog.lock().await.waiting();
    if lost > 0 {
        tracing::warn!(lost, "the hub is stopping with measurements that it could not store");
    }
}

/// Waits until this far into a slot. False if the hub is stopping.
async fn next_slot(hub: &Hub, offset: i64, shutdown: &CancellationToken) -> bool {
    // A little late is harmless, where a little early would find the slot still open.
    let wait = FINE.slot - (hub.history.now() - offset).rem_euclid(FINE.slot) + 10;
    shutdown.run_until_cancelled(sleep(Duration::from_millis(wait.unsigned_abs()))).await.is_some()
}

/// Closes the slots that end by `until`, and writes batches for as long as that works and `has_more`.
async fn store(hub: &Hub, until: i64, has_more: impl Fn(&Backlog) -> bool) {
    let recorder = &hub.history;
    let mut backlog = recorder.backlog.lock().await;
    let closed = recorder.intake().close(until);
    backlog.add(closed, until);
    while backlog.waiting() > 0 {
        let batch = backlog.batch();
        let fault = recorder.archive.write(hub, &batch).await.err();
        if fault.as_ref().is_some_and(|fault| fault.is_final) {
            backlog.dropped += batch.len() as u64;
        }
        if fault.as_ref().is_none_or(|fault| fault.is_final) {
            backlog.done(&batch);
        }
        let (has_failed, fault) = (fault.is_some(), fault.map(|fault| fault.message));
        let health = Health { fault: fault.clone(), waiting: backlog.waiting(), dropped: backlog.dropped };
        match (recorder.health.send_replace(health).fault, fault) {
            (None, Some(cause)) => tracing::warn!(cause, "cannot store history; it is held and tried again"),
            (Some(_), None) => tracing::info!("history is being stored again"),
            _ => {}
        }
        if has_failed || !has_more(&backlog) {
            return;
        }
    }
}

/// Also with InfluxDB, for what was stored before that was configured.
async fn prune(hub: &Hub) {
    loop {
        let has_more = relational::prune(&hub.store, hub.history.now()).await.unwrap_or_else(|error| {
            tracing::warn!(%error, "cannot delete old history");
            false
        });
        sleep(if has_more { BREATHER } else { PRUNING }).await;
    }
}
