//! What a failover costs in time and in repeats, at its worst: to a destination that takes nothing back.

use std::fs;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use crate::proxy::Proxy;
use crate::site::{Site, wait_until};

/// Rows a second.
const RATE: u64 = 1_000;
const ROUNDS: u32 = 5;

pub fn run() -> Result<()> {
    for (fault, is_crash) in [("kill -9", true), ("partition", false)] {
        let (mut longest, mut most) = (Duration::ZERO, 0);
        for round in 0..ROUNDS {
            // Each round strikes at another point between two reports.
            let (time, repeats) = fail_over(is_crash, Duration::from_secs(1) * round / ROUNDS)?;
            (longest, most) = (longest.max(time), most.max(repeats));
        }
        let (seconds, repeated) = (longest.as_secs_f64(), most as f64 / RATE as f64);
        println!("{fault:9} writing again after {seconds:.1} s, with {repeated:.1} s of records repeated");
    }
    Ok(())
}

/// Gives the time from the fault to the successor's first record, and how many records both engines wrote.
fn fail_over(is_crash: bool, delay: Duration) -> Result<(Duration, u64)> {
    let site = Site::start()?;
    let (source, proxy) = (site.folder().join("in"), Proxy::to(&site.port));
    fs::create_dir(&source)?;
    fs::write(source.join("rows.csv"), (0..100 * RATE).fold("id\n".to_owned(), |text, id| text + &format!("{id}\n")))?;
    fs::write(site.folder().join("copy.yaml"), pipeline(&source))?;
    let mut first = site.engine("one", &proxy.url)?;
    let job = site.start_job(&["--pipeline", &site.publish("copy.yaml")?, "--name", "Copy", "--failover"])?;
    let counted = || site.call(&["job", "status", &job]).ok().and_then(|status| status["records"]["input"].as_u64());
    wait_until(|| counted() > Some(0))?;
    let _second = site.engine("two", &site.url())?;
    let before = counted();
    wait_until(|| counted() > before)?;
    std::thread::sleep(delay);

    let struck = Instant::now();
    if is_crash {
        first.0.kill()?;
    } else {
        proxy.set_cut(true);
    }
    let written_by = |engine: &str| ids(&site.folder().join(engine).join("files/out"));
    // On one machine the successor finds the first engine's file and cuts it back, so it is counted before that.
    let mut written = 0;
    wait_until(|| {
        written = written.max(written_by("one").len() as u64);
        !written_by("two").is_empty()
    })?;
    let (time, resumed_at) = (struck.elapsed(), written_by("two").into_iter().min().context("no id")?);
    let kept = written_by("one").len() as u64;
    ensure!(resumed_at <= kept, "the records from {kept} to {resumed_at} were lost");
    Ok((time, written - resumed_at))
}

fn pipeline(source: &Path) -> String {
    format!(
        "
format: 1
name: Copy
settings: {{rate_limit: {RATE}}}
stages:
  - {{id: read, type: directory, settings: {{directory: {source:?}, pattern: '*.csv'}}}}
  - {{id: write, type: local_fs, inputs: [read], settings: {{directory: out}}}}
"
    )
}

fn ids(folder: &Path) -> Vec<u64> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    let text: String = files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect();
    text.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok()?["id"].as_str()?.parse().ok()).collect()
}
