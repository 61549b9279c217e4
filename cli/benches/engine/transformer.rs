//! A join and an aggregate of ten million rows, as a pipeline and as SQL written by hand, on each back end.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::process::{measure, millrace};

const ORDERS: u64 = 10_000_000;
const CUSTOMERS: u64 = 1_000_000;
const RUNS: usize = 5;

const BY_HAND: &str = "SELECT c.region, o.item, COUNT(*) AS orders, SUM(o.total) AS revenue
    FROM orders o JOIN customers c ON o.customer = c.customer GROUP BY c.region, o.item";
const STAGES: &str = "
- {id: join, type: join, inputs: [orders, customers], settings: {columns: [customer]}}
- id: sums
  type: aggregate
  inputs: [join]
  settings:
    group_by: [region, item]
    aggregations:
    - {function: count, output: orders}
    - {function: sum, column: total, output: revenue}";

/// Times its statements in a client that is connected already. The last is a query, which it writes to the folder.
const PYSPARK: &str = "
import sys, time
from pyspark.sql import SparkSession
url, folder, *statements, query = sys.argv[1:]
spark = SparkSession.builder.remote(url).getOrCreate()
spark.sql('SELECT 1').collect()
started = time.perf_counter()
for statement in statements: spark.sql(statement)
spark.sql(query).write.mode('overwrite').parquet(folder)
print(time.perf_counter() - started)";

pub fn run() -> Result<()> {
    let service =
        |name: &str| std::env::var(format!("MILLRACE_{name}")).context("run this part through scripts/benchmark");
    let scratch = TempDir::new_in(env!("CARGO_TARGET_TMPDIR"))?;
    let (folder, python) = (scratch.path(), Path::new(&service("SAIL")?).with_file_name("python"));
    let spark = format!("{}/;token=millrace-tests", service("TEST_SPARK")?.replace("127.0.0.1", "localhost"));
    let pyspark = |url: &str, target: &str, statements: &[&str]| -> Result<Duration> {
        let mut client = Command::new(&python);
        let output = client.args(["-c", PYSPARK, url]).arg(folder.join(target)).args(statements).output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(Duration::from_secs_f64(String::from_utf8(output.stdout)?.trim().parse()?))
    };
    for (name, query) in tables(|rows| format!("range({rows})")) {
        pyspark(&spark, name, &[&query])?;
    }
    let view =
        |name| format!("CREATE TEMPORARY VIEW {name} USING parquet OPTIONS (path '{}')", folder.join(name).display());
    let files = "- {id: orders, type: file_origin, settings: {path: orders}}
- {id: customers, type: file_origin, settings: {path: customers}}
- {id: write, type: file_destination, inputs: [sums], settings: {path: ours, mode: overwrite}}";
    for (name, url) in [("Sail", service("TEST_SAIL")?), ("Spark", spark.clone())] {
        let theirs = || pyspark(&url, "theirs", &[&view("orders"), &view("customers"), BY_HAND]);
        compare(name, folder, ("transformer", json!({"url": url}), files), theirs)?;
    }

    let url = service("TEST_POSTGRES")?;
    let psql =
        |sql: &str| measure(Command::new("psql").args(["-qX", &url, "-c", sql])).map(|(measured, _)| measured.time);
    psql("DROP TABLE IF EXISTS orders")?;
    for (name, query) in tables(|rows| format!("generate_series(0::int8, {rows} - 1) id")) {
        psql(&format!("CREATE TABLE {name} AS {query}")).and_then(|_| psql(&format!("VACUUM ANALYZE {name}")))?;
    }
    let tables = "- {id: orders, type: table_origin, settings: {table: orders}}
- {id: customers, type: table_origin, settings: {table: customers}}
- {id: write, type: table_destination, inputs: [sums], settings: {table: ours, mode: replace}}";
    psql("CREATE TABLE theirs (); CREATE TABLE ours (); CHECKPOINT")?;
    let theirs = || psql(&format!("DROP TABLE theirs; CREATE TABLE theirs AS {BY_HAND}"));
    compare(
        "PostgreSQL",
        folder,
        ("snowflake", json!({"back_end": "postgresql", "postgres_url": url}), tables),
        theirs,
    )?;
    psql("DO $$ BEGIN ASSERT NOT EXISTS (TABLE theirs EXCEPT ALL TABLE ours); END $$").map(drop)
}

/// `numbers` is what gives a column `id` that counts from 0.
fn tables(numbers: impl Fn(u64) -> String) -> [(&'static str, String); 2] {
    let orders =
        format!("id, id * 7919 % {CUSTOMERS} AS customer, 'item ' || id * 31 % 97 AS item, id % 65000 AS total");
    [
        ("orders", format!("SELECT {orders} FROM {}", numbers(ORDERS))),
        ("customers", format!("SELECT id AS customer, 'region ' || id % 20 AS region FROM {}", numbers(CUSTOMERS))),
    ]
}

/// They take turns, after a turn each that warms the back end.
fn compare(
    name: &str,
    folder: &Path,
    pipeline: (&str, Value, &str),
    theirs: impl Fn() -> Result<Duration>,
) -> Result<()> {
    let (engine, settings, ends) = pipeline;
    fs::write(
        folder.join("pipeline.yaml"),
        format!("format: 1\nname: Sums\nengine: {engine}\nsettings: {settings}\nstages:\n{ends}{STAGES}"),
    )?;
    let mut peak_bytes = 0;
    let mut ours = || -> Result<Duration> {
        let (measured, output) = measure(millrace(folder).args(["run", "pipeline.yaml", "--json"]))?;
        let records = &serde_json::from_slice::<Value>(&output)?["records"];
        ensure!(
            records["input"] == ORDERS + CUSTOMERS && records["output"] == 20 * 97,
            "the run did not do its work: {records}"
        );
        peak_bytes = peak_bytes.max(measured.peak_bytes);
        Ok(measured.time)
    };
    let times: (Vec<Duration>, Vec<Duration>) = (0..=RUNS).map(|_| Ok((theirs()?, ours()?))).collect::<Result<_>>()?;
    let [theirs, ours] = [times.0, times.1].map(|mut times| {
        times[1..].sort();
        times[1 + RUNS / 2].as_secs_f64()
    });
    let (ratio, megabytes) = (ours / theirs, peak_bytes / 1_000_000);
    println!("{name}: {ours:.2} s, and by hand {theirs:.2} s: {ratio:.2} times as long, in {megabytes} MB");
    Ok(())
}
