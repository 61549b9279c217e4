//! What goes wrong while the hub is under load.

use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use millrace_protocol::link::HUB_LEASE_MILLIS;
use millrace_protocol::{Engine, InstanceState, Job, Page};
use tokio::task::AbortHandle;
use tokio::time::sleep;

use crate::engine::Fleet;
use crate::hub::{Hub, wait_for};

const OUTAGE: Duration = Duration::from_secs(5);

/// Every engine has to be back, and renewed, within its lease.
pub async fn restart_hub(hub: &mut Hub, fleet: &Fleet) -> Result<()> {
    fleet.may_reconnect.store(true, Ordering::Relaxed);
    fleet.lease_use.clear();
    hub.restart(OUTAGE).await?;
    sleep(Duration::from_millis(HUB_LEASE_MILLIS.unsigned_abs())).await;
    fleet.may_reconnect.store(false, Ordering::Relaxed);
    println!("  hub down for {} s    lease used: {}", OUTAGE.as_secs(), fleet.lease_use);
    Ok(())
}

/// From the crash of the busiest engine until all of its jobs run on others.
pub async fn crash_engine(hub: &Hub, engines: &[AbortHandle]) -> Result<()> {
    let busiest = hub.get::<Vec<Engine>>("/engines").await?.into_iter().max_by_key(|engine| engine.active_jobs);
    let victim = busiest.context("there is no engine")?;
    let jobs = hub.get::<Page<Job>>(&format!("/jobs?engine={}", victim.id)).await?.items;
    ensure!(jobs.len() == victim.active_jobs as usize, "an engine's jobs do not fit on a page; use more engines");
    let began = Instant::now();
    engines[victim.profile.name.trim_start_matches("engine-").parse::<usize>()?].abort();
    for job in &jobs {
        let has_moved = async || {
            let job: Job = hub.get(&format!("/jobs/{}", job.id)).await?;
            Ok(job.instances[0].state == InstanceState::Running && job.engines.iter().all(|host| host.id != victim.id))
        };
        wait_for("a job to fail over", has_moved).await?;
    }
    println!("  an engine crashes   its {} jobs run again after {:.1} s", jobs.len(), began.elapsed().as_secs_f64());
    Ok(())
}
