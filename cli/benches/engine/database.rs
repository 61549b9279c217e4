//! PostgreSQL to a file and back, beside `psql`'s `\copy` of the same rows.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use serde_json::Value;
use tempfile::TempDir;

use crate::ROWS;
use crate::process::{measure, millrace};

const RUNS: usize = 5;

pub fn run() -> Result<()> {
    let url = std::env::var("MILLRACE_TEST_POSTGRES").context("run this part through scripts/benchmark")?;
    let scratch = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
    let folder = scratch.path();
    let psql = |command: &str| -> Result<Duration> {
        let started = Instant::now();
        let status = Command::new("psql").args(["-qX", &url, "-c", command]).current_dir(folder).status()?;
        ensure!(status.success(), "psql failed at: {command}");
        Ok(started.elapsed())
    };
    psql(&format!(
        "CREATE TABLE orders AS SELECT id::int8, timestamp '2026-03-01' + id * interval '1.5 s' AS placed,
             (ARRAY['Lisbon', 'Kraków', 'Osaka', 'Portland, Maine'])[1 + id % 4] AS town, 'item ' || id % 5000 AS item,
             1 + id % 8 AS quantity, (id % 65000 / 100.0)::numeric(8, 2) AS price, id % 10 > 0 AS paid
         FROM generate_series(1, {ROWS}) id;
         CREATE TABLE copied (LIKE orders)"
    ))?;
    psql("VACUUM ANALYZE orders")?;
    fs::create_dir(folder.join("in"))?;

    let export = format!(
        "- {{id: read, type: database_query, settings: {{url: '{url}', query: SELECT * FROM orders}}}}\n\
         - {{id: write, type: local_fs, inputs: [read], settings: {{directory: out, format: delimited}}}}"
    );
    compare("PostgreSQL to a file", || psql(r"\copy orders TO 'in/data' CSV HEADER"), || pipeline(folder, &export))?;

    let load = format!(
        "- {{id: read, type: directory, settings: {{directory: in}}}}\n\
         - {{id: write, type: database_producer, inputs: [read], settings: {{url: '{url}', table: copied}}}}"
    );
    let empty = || psql("TRUNCATE copied; CHECKPOINT");
    compare(
        "a file to PostgreSQL",
        || empty().and_then(|_| psql(r"\copy copied FROM 'in/data' CSV HEADER")),
        || empty().and_then(|_| pipeline(folder, &load)),
    )?;
    psql("DO $$ BEGIN ASSERT NOT EXISTS (TABLE orders EXCEPT ALL TABLE copied); END $$").map(drop)
}

/// They take turns, so that a busy moment slows both.
fn compare(name: &str, theirs: impl Fn() -> Result<Duration>, ours: impl Fn() -> Result<Duration>) -> Result<()> {
    let times: (Vec<Duration>, Vec<Duration>) = (0..RUNS).map(|_| Ok((theirs()?, ours()?))).collect::<Result<_>>()?;
    let [theirs, ours] = [times.0, times.1].map(|mut times| {
        times.sort();
        times[RUNS / 2].as_secs_f64()
    });
    println!("{name}: {ROWS} rows in {ours:.2} s, and by psql in {theirs:.2} s: {:.2} of its speed", theirs / ours);
    Ok(())
}

fn pipeline(folder: &Path, stages: &str) -> Result<Duration> {
    fs::write(folder.join("pipeline.yaml"), format!("format: 1\nname: database\nstages:\n{stages}"))?;
    fs::create_dir(folder.join("out"))?;
    let arguments = ["run", "pipeline.yaml", "--until-idle", "--state-dir", "state", "--json"];
    let (measured, output) = measure(millrace(folder).args(arguments))?;
    let records = &serde_json::from_slice::<Value>(&output)?["records"];
    ensure!(records["input"] == ROWS && records["output"] == ROWS, "the run did not do its work: {records}");
    ["state", "out"].into_iter().try_for_each(|leftover| fs::remove_dir_all(folder.join(leftover)))?;
    Ok(measured.time)
}
