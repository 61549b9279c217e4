//! The hub's background work. Each round starts from the database, so a failed or missed one costs only time.

use std::time::Duration;

use millrace_protocol::Subject;
use tokio::sync::broadcast::Receiver;
use tokio::time::{MissedTickBehavior, interval, sleep};
use tokio_util::sync::CancellationToken;

use crate::error::Result;
use crate::events::Notice;
use crate::{Hub, engines, events, jobs, pipelines, secrets, security};

const LEASE_CHECK: Duration = Duration::from_secs(1);
/// Jobs are steered whenever an engine comes or goes. This is for whatever that missed.
const FULL_ROUND: Duration = Duration::from_secs(5);
const PRUNING: Duration = Duration::from_secs(3600);

/// Closes the gap between what users want of their jobs and what the engines are doing.
pub async fn reconcile(hub: &Hub, shutdown: &CancellationToken) {
    let mut notices = hub.feed.subscribe();
    let (mut leases, mut rounds) = (interval(LEASE_CHECK), interval(FULL_ROUND));
    leases.set_missed_tick_behavior(MissedTickBehavior::Delay);
    rounds.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        let round = tokio::select! {
            () = shutdown.cancelled() => return,
            _ = leases.tick() => engines::expire_leases(&hub.store).await,
            _ = rounds.tick() => jobs::steer_all(&hub.store).await,
            () = fleet_changed(&mut notices) => jobs::steer_all(&hub.store).await,
        };
        if let Err(error) = round {
            tracing::error!(%error, "cannot reconcile jobs and engines");
        }
    }
}

async fn fleet_changed(notices: &mut Receiver<Notice>) {
    while notices.recv().await.is_ok_and(|notice| notice.change.subject != Subject::Engine) {}
    // One round answers all that have queued up.
    *notices = notices.resubscribe();
}

/// Deletes what has outlived its use.
pub async fn prune(hub: &Hub, shutdown: &CancellationToken) {
    loop {
        if let Err(error) = prune_once(hub).await {
            tracing::error!(%error, "cannot delete old rows");
        }
        if shutdown.run_until_cancelled(sleep(PRUNING)).await.is_none() {
            return;
        }
    }
}

async fn prune_once(hub: &Hub) -> Result<()> {
    let now = hub.store.now().await?;
    events::prune(&hub.store, now).await?;
    pipelines::prune_trash(&hub.store, &hub.vault, now).await?;
    secrets::prune(&hub.store, now).await?;
    security::prune_sessions(&hub.store, now).await
}
