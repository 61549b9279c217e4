//! Measures the release binary as a user runs it: `cargo bench -p millrace [-- PART]`. It needs Linux.

mod database;
mod failover;
mod idle;
mod process;
#[expect(dead_code, reason = "the tests use the rest of it")]
#[path = "../../tests/cli/failures/proxy.rs"]
mod proxy;
mod site;
mod transformer;
mod usage;
mod workloads;

use std::fs;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::process::{Measured, measure, millrace};
use crate::workloads::{WORKLOADS, Workload};

const ROWS: u64 = 1_000_000;

type Part = fn() -> Result<()>;

fn main() -> Result<()> {
    let wanted: Vec<_> = std::env::args().skip(1).filter(|argument| !argument.starts_with("--")).collect();
    let parts: [(&str, Part); 6] = [
        ("files", files),
        ("start", start),
        ("idle", idle::run),
        ("failover", failover::run),
        ("database", database::run),
        ("transformer", transformer::run),
    ];
    ensure!(
        wanted.iter().all(|name| parts.iter().any(|(part, _)| part == name)),
        "the parts are files, start, idle, failover, database and transformer"
    );
    let is_wanted = |(name, _): &(&str, Part)| wanted.is_empty() || wanted.iter().any(|wanted| wanted == name);
    parts.into_iter().filter(is_wanted).try_for_each(|(_, part)| part())
}

/// Each workload at one size and at ten times that, to show that memory does not grow with the input.
fn files() -> Result<()> {
    for workload in &WORKLOADS {
        for (rows, runs) in [(ROWS, 5), (10 * ROWS, 1)] {
            let Measured { time, peak_bytes } = median(workload, rows, runs)?;
            let (seconds, megabytes) = (time.as_secs_f64(), peak_bytes / 1_000_000);
            let rate = rows as f64 / seconds;
            println!("{:8} {rows:>9} rows {seconds:6.2} s {rate:>9.0} rows/s {megabytes:4} MB", workload.name);
        }
    }
    Ok(())
}

fn start() -> Result<()> {
    let time: Duration = median(&WORKLOADS[0], 1, 21)?.time;
    println!("a whole run of one row: {} ms", time.as_millis());
    Ok(())
}

/// The median time, and the highest peak of memory.
fn median(workload: &Workload, rows: u64, runs: usize) -> Result<Measured> {
    let folder = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
    workload.prepare(folder.path(), rows)?;
    let mut all = (0..runs).map(|_| run(folder.path(), rows)).collect::<Result<Vec<_>>>()?;
    all.sort_by_key(|measured| measured.time);
    Ok(Measured {
        time: all[runs / 2].time,
        peak_bytes: all.iter().map(|measured| measured.peak_bytes).max().unwrap_or(0),
    })
}

fn run(folder: &Path, rows: u64) -> Result<Measured> {
    let arguments = ["run", "pipeline.yaml", "--until-idle", "--state-dir", "state", "--json"];
    let (measured, output) = measure(millrace(folder).args(arguments))?;
    let records = &serde_json::from_slice::<Value>(&output)?["records"];
    ensure!(records["input"] == rows && records["output"] == rows, "the run did not do its work: {records}");
    ["state", "out"].into_iter().try_for_each(|leftover| fs::remove_dir_all(folder.join(leftover)))?;
    Ok(measured)
}
