//! The hub's background work. Each round starts from the database, so a failed or missed one costs only time.

use std::time::Duration;

use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use crate::error::Result;
use crate::{
    Hub, access, alerts, events, jobs, logs, pipelines, provisioning, reports, schedules, secrets, security, sequences,
    slas, subscriptions,
};

const STEERING: Duration = Duration::from_secs(1);
/// A look for trouble reads the whole fleet.
const WATCHING: Duration = Duration::from_secs(3);
const PRUNING: Duration = Duration::from_secs(3600);

/// Does what no request or report prompts.
pub async fn reconcile(hub: &Hub, shutdown: &CancellationToken) {
    tokio::join!(
        repeat("steer the jobs", STEERING, shutdown, || jobs::steer_all(hub)),
        repeat("fire the schedules", STEERING, shutdown, || schedules::fire_due(hub)),
        repeat("advance the sequences", STEERING, shutdown, || sequences::advance_all(hub)),
        repeat("measure the data SLAs", STEERING, shutdown, || slas::round(hub)),
        repeat("watch for trouble", WATCHING, shutdown, || alerts::round(hub)),
        repeat("generate the reports", STEERING, shutdown, || reports::round(hub)),
        repeat("tend the deployments", STEERING, shutdown, || provisioning::round(hub)),
    );
}

async fn repeat<F: Future<Output = Result<()>>>(
    work: &str,
    pause: Duration,
    shutdown: &CancellationToken,
    round: impl Fn() -> F,
) {
    // Boxed, or the joined rounds would take most of a thread's stack.
    while let Some(outcome) = shutdown.run_until_cancelled(Box::pin(round())).await {
        if let Err(error) = outcome {
            tracing::error!(%error, "cannot {work}");
        }
        shutdown.run_until_cancelled(sleep(pause)).await;
    }
}

/// Deletes what has outlived its use.
pub async fn prune(hub: &Hub, shutdown: &CancellationToken) {
    loop {
        if let Err(error) = Box::pin(prune_once(hub)).await {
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
    jobs::prune_runs(hub, now).await?;
    logs::prune(&hub.store).await?;
    pipelines::prune_trash(&hub.store, &hub.vault, now).await?;
    crate::templates::prune(hub, now).await?;
    alerts::prune(hub, now).await?;
    subscriptions::prune(hub, now).await?;
    reports::prune(hub, now).await?;
    secrets::prune(&hub.store, now).await?;
    access::prune(&hub.store, now).await?;
    security::sessions::prune(&hub.store, now).await
}
