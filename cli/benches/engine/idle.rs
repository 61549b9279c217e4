//! What an engine pays for jobs that have read their file and wait for the next.

use std::fs;
use std::net::TcpListener;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::process::{Server, millrace};
use crate::usage::{cpu_time, memory};
use crate::workloads::WORKLOADS;

const JOBS: usize = 500;
const WATCHED: Duration = Duration::from_secs(20);

pub fn run() -> Result<()> {
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
    let folder = folder.path();
    WORKLOADS[0].prepare(&folder.join("engine/files"), 1_000)?;
    let port = TcpListener::bind("127.0.0.1:0")?.local_addr()?.port().to_string();
    let url = format!("http://127.0.0.1:{port}");
    let call = |arguments: &[&str]| -> Result<Value> {
        let token = fs::read_to_string(folder.join("hub/admin.token"))?;
        let output = millrace(folder).args(arguments).args(["--json", "--url", &url, "--token", &token]).output()?;
        serde_json::from_slice(&output.stdout).with_context(|| format!("{arguments:?} failed"))
    };
    let text = |value: &Value| value.as_str().map(str::to_owned).context("an unexpected answer");

    let _hub = Server(millrace(folder).args(["hub", "--data-dir", "hub", "--port", &port]).spawn()?);
    wait_until(|| call(&["job", "list"]).is_ok())?;
    let token = text(&call(&["token", "create", "--engine"])?["token"])?;
    let engine =
        Server(millrace(folder).args(["engine", "--hub", &url, "--token", &token, "--data-dir", "engine"]).spawn()?);
    let pipeline = text(&call(&["pipeline", "import", "engine/files/pipeline.yaml"])?[0]["id"])?;
    call(&["pipeline", "publish", &pipeline, "-m", "First"])?;
    let pid = engine.0.id();
    let empty = memory(pid, "VmRSS:")?;

    for number in 0..JOBS {
        let job = call(&["job", "create", "--pipeline", &pipeline, "--name", &number.to_string()])?;
        call(&["job", "start", &text(&job["id"])?])?;
    }
    let is_idle = |job: &&Value| job["status"] == "ACTIVE" && job["records"]["input"] == 1_000;
    wait_until(|| {
        call(&["job", "list"]).is_ok_and(|jobs| jobs.as_array().into_iter().flatten().filter(is_idle).count() == JOBS)
    })?;
    let before = cpu_time(pid)?;
    std::thread::sleep(WATCHED);
    let share = 100.0 * (cpu_time(pid)? - before).as_secs_f64() / WATCHED.as_secs_f64();
    let full = memory(pid, "VmRSS:")?;
    let (total, each) = (full / 1_000_000, full.saturating_sub(empty) / 1_000 / JOBS as u64);
    println!("{JOBS} idle jobs on one engine: {total} MB, {each} kB a job; {share:.1}% of one core in all");
    Ok(())
}

fn wait_until(mut holds: impl FnMut() -> bool) -> Result<()> {
    let deadline = Instant::now() + Duration::from_secs(120);
    while !holds() {
        ensure!(Instant::now() < deadline, "gave up waiting");
        std::thread::sleep(Duration::from_millis(200));
    }
    Ok(())
}
