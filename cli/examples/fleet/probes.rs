//! What users do meanwhile, and how long they wait.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use millrace_protocol::{Job, JobMetrics, JobStatus, Page};
use tokio::time::sleep;

use crate::engine::Fleet;
use crate::hub::{Hub, wait_for};
use crate::timings::Timings;

/// From asking for a start until the API shows the job active.
pub async fn starts(hub: &Hub, jobs: &[String], until: Instant) -> Result<Timings> {
    let timings = Timings::default();
    for job in jobs.iter().cycle().take_while(|_| Instant::now() < until) {
        let has_status = async |status| Ok(hub.get::<Job>(&format!("/jobs/{job}")).await?.status == status);
        let began = Instant::now();
        hub.act(job, "start").await?;
        wait_for("a job to run", async || has_status(JobStatus::Active).await).await?;
        timings.add(began.elapsed());
        hub.act(job, "stop").await?;
        wait_for("a job to stop", async || has_status(JobStatus::Inactive).await).await?;
        pause().await;
    }
    Ok(timings)
}

/// A page of 50 jobs, in the ways that the list is used.
pub async fn lists(hub: &Hub, jobs: usize, until: Instant) -> Result<Timings> {
    let (timings, deep) = (Timings::default(), format!("sort=name&offset={}", jobs / 2));
    let queries = ["", "status=ACTIVE", "search=shop+1", "tag=shops/region-0", "sort=changed&descending=true", &deep];
    for query in queries.iter().cycle().take_while(|_| Instant::now() < until) {
        let began = Instant::now();
        let page: Page<Job> = hub.get(&format!("/jobs?{query}")).await?;
        timings.add(began.elapsed());
        ensure!(!page.items.is_empty(), "the list for “{query}” is empty");
        pause().await;
    }
    Ok(timings)
}

/// How long before an answer its count was true. That includes the engine's wait for its next report.
pub async fn counts(hub: &Hub, fleet: &Fleet, jobs: &[String], until: Instant) -> Result<Timings> {
    let timings = Timings::default();
    while Instant::now() < until {
        let metrics: JobMetrics = hub.get(&format!("/jobs/{}/metrics", jobs[fastrand::usize(..jobs.len())])).await?;
        timings.add(fleet.age_of(metrics.counts.records.input));
        pause().await;
    }
    Ok(timings)
}

/// Of random length, so that the probes do not fall in step with the reports.
async fn pause() {
    sleep(Duration::from_millis(fastrand::u64(100..300))).await;
}
