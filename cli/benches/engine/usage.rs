//! What a process uses, from `/proc`.

use std::fs;
use std::time::Duration;

use anyhow::{Context, Result};

/// A line of the process's status, such as `VmRSS:`, in bytes.
pub fn memory(pid: u32, key: &str) -> Result<u64> {
    let status = fs::read_to_string(format!("/proc/{pid}/status"))?;
    let line = status.lines().find_map(|line| line.strip_prefix(key)).context("no such figure")?;
    Ok(line.trim().trim_end_matches(" kB").parse::<u64>()? * 1024)
}

/// User and system time.
pub fn cpu_time(pid: u32) -> Result<Duration> {
    stat_ticks(pid, 2)
}

/// The sum of the first `count` of a process's times, which Linux counts in hundredths of a second: its own user and
/// system time, and then those of its children that have ended.
pub fn stat_ticks(pid: u32, count: usize) -> Result<Duration> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let after_name = stat.rsplit_once(')').context("an unexpected /proc/PID/stat")?.1;
    let ticks = after_name.split_whitespace().skip(11).take(count).map(str::parse::<u64>).sum::<Result<u64, _>>()?;
    Ok(Duration::from_millis(ticks * 10))
}
