//! What an engine pays for jobs that have read their file and wait for the next.

use std::time::Duration;

use anyhow::Result;
use serde_json::Value;

use crate::site::{Site, wait_until};
use crate::usage::{cpu_time, memory};
use crate::workloads::WORKLOADS;

const JOBS: usize = 500;
const WATCHED: Duration = Duration::from_secs(20);

pub fn run() -> Result<()> {
    let site = Site::start()?;
    WORKLOADS[0].prepare(&site.folder().join("engine/files"), 1_000)?;
    let engine = site.engine("engine", &site.url())?;
    let pipeline = site.publish("engine/files/pipeline.yaml")?;
    let pid = engine.0.id();
    let empty = memory(pid, "VmRSS:")?;

    for number in 0..JOBS {
        site.start_job(&["--pipeline", &pipeline, "--name", &number.to_string()])?;
    }
    let is_idle = |job: &&Value| job["status"] == "ACTIVE" && job["records"]["input"] == 1_000;
    wait_until(|| {
        site.call(&["job", "list"])
            .is_ok_and(|jobs| jobs.as_array().into_iter().flatten().filter(is_idle).count() == JOBS)
    })?;
    let before = cpu_time(pid)?;
    std::thread::sleep(WATCHED);
    let share = 100.0 * (cpu_time(pid)? - before).as_secs_f64() / WATCHED.as_secs_f64();
    let full = memory(pid, "VmRSS:")?;
    let (total, each) = (full / 1_000_000, full.saturating_sub(empty) / 1_000 / JOBS as u64);
    println!("{JOBS} idle jobs on one engine: {total} MB, {each} kB a job; {share:.1}% of one core in all");
    Ok(())
}
