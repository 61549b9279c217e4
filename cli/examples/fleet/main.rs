//! Puts a hub under the load of a whole fleet, and measures it. `scripts/benchmark fleet` runs it, and
//! `docs/performance.md` has the method. It needs Linux and `psql`.

mod engine;
mod faults;
mod hub;
mod postgres;
mod probes;
mod timings;
#[path = "../../benches/engine/usage.rs"]
mod usage;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use clap::Parser;
use futures_util::{StreamExt, TryStreamExt, stream};
use millrace_protocol::{Engine, JobTally};
use tokio::task::AbortHandle;

use crate::engine::Fleet;
use crate::hub::Hub;
use crate::postgres::Postgres;
use crate::usage::{cpu_time, memory};

/// How many requests are under way at once while the load is set up.
const CALLERS: usize = 8;
/// The jobs, beside the running ones, that are started and stopped to time a start.
const SPARE_JOBS: usize = 10;

#[derive(Parser)]
struct Options {
    /// The binary whose hub is measured
    #[arg(long, value_name = "FILE")]
    millrace: PathBuf,
    /// A throwaway server that has loaded pg_stat_statements
    #[arg(long, value_name = "URL", env = "MILLRACE_TEST_POSTGRES")]
    postgres: String,
    #[arg(long, default_value_t = 500, value_parser = clap::value_parser!(u32).range(2..))]
    engines: u32,
    #[arg(long, default_value_t = 5_000, value_parser = clap::value_parser!(u32).range(1..))]
    jobs: u32,
    /// How long each of the two measurements lasts
    #[arg(long, default_value_t = 60, value_parser = clap::value_parser!(u64).range(1..))]
    seconds: u64,
    /// List the statements on which PostgreSQL spent the most time
    #[arg(long)]
    statements: bool,
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let options = Options::parse();
    // Dropping the work ends the hub, so a signal leaves nothing behind.
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    tokio::select! {
        outcome = run(&options) => outcome,
        _ = tokio::signal::ctrl_c() => anyhow::bail!("interrupted"),
        _ = terminate.recv() => anyhow::bail!("terminated"),
    }
}

async fn run(options: &Options) -> Result<()> {
    let postgres = Postgres::create(&options.postgres).await?;
    let mut hub = Hub::start(&options.millrace, &postgres.url).await?;
    let fleet = Arc::new(Fleet::new(&hub).await?);
    println!("{} engines, {} jobs, {}", options.engines, options.jobs, postgres.describe().await?);
    let engines = connect_engines(options, &hub, &fleet).await?;
    let (running, spare) = start_jobs(options, &hub).await?;
    let period = Duration::from_secs(options.seconds);

    println!("\nWith reports alone");
    let before = Meters::read(&hub, &postgres).await?;
    tokio::time::sleep(period).await;
    before.print_growth(options, &hub, &postgres).await?;

    println!("\nWith users too");
    fleet.renewals.clear();
    let (before, until) = (Meters::read(&hub, &postgres).await?, Instant::now() + period);
    let (starts, lists, counts) = tokio::try_join!(
        probes::starts(&hub, &spare, until),
        probes::lists(&hub, running.len(), until),
        probes::counts(&hub, &fleet, &running, until),
    )?;
    println!("  start to running    {starts}");
    println!("  job list            {lists}");
    println!("  age of a count      {counts}");
    println!("  report to renewal   {}", fleet.renewals);
    before.print_growth(options, &hub, &postgres).await?;
    println!("\nThe hub's peak memory: {} MB", memory(hub.pid, "VmHWM:")? / 1_000_000);
    check(&hub, &fleet, running.len()).await?;

    println!("\nWith faults");
    faults::restart_hub(&mut hub, &fleet).await?;
    check(&hub, &fleet, running.len()).await?;
    faults::crash_engine(&hub, &engines).await?;
    fleet.check()
}

async fn connect_engines(options: &Options, hub: &Hub, fleet: &Arc<Fleet>) -> Result<Vec<AbortHandle>> {
    let tokens: Vec<_> = in_parallel(0..options.engines, |_| hub.engine_token()).await?;
    let began = Instant::now();
    let joining = tokens.into_iter().enumerate().map(|(number, token)| engine::join(fleet.clone(), number, token));
    let engines = futures_util::future::try_join_all(joining).await?;
    println!("  all engines connected at once in {:.1} s", began.elapsed().as_secs_f64());
    Ok(engines)
}

/// Gives the ids of the jobs that are running, and of the spare ones.
async fn start_jobs(options: &Options, hub: &Hub) -> Result<(Vec<String>, Vec<String>)> {
    let pipeline = hub.publish().await?;
    let mut running =
        in_parallel(0..options.jobs as usize + SPARE_JOBS, |number| hub.create_job(&pipeline, number)).await?;
    let (spare, began) = (running.split_off(options.jobs as usize), Instant::now());
    in_parallel(&running, |job| hub.act(job, "start")).await?;
    let is_running = async || Ok(hub.get::<JobTally>("/jobs/tally").await?.active == u64::from(options.jobs));
    hub::wait_for("all jobs to run", is_running).await?;
    println!("  all jobs started, {CALLERS} at a time, in {:.1} s", began.elapsed().as_secs_f64());
    Ok((running, spare))
}

async fn in_parallel<I: IntoIterator, T, F>(items: I, call: impl FnMut(I::Item) -> F) -> Result<Vec<T>>
where
    F: Future<Output = Result<T>>,
{
    stream::iter(items).map(call).buffered(CALLERS).try_collect().await
}

/// The figures count only if the hub did all of its work.
async fn check(hub: &Hub, fleet: &Fleet, jobs: usize) -> Result<()> {
    fleet.check()?;
    let (tally, engines) = (hub.get::<JobTally>("/jobs/tally").await?, hub.get::<Vec<Engine>>("/engines").await?);
    ensure!(tally.active == jobs as u64 && tally.attention == 0, "not all jobs are running well: {tally:?}");
    ensure!(engines.iter().all(Engine::is_online), "not all engines are online");
    Ok(())
}

struct Meters {
    at: Instant,
    /// Of the hub, of PostgreSQL, and of this generator.
    cpu: [Duration; 3],
}

impl Meters {
    async fn read(hub: &Hub, postgres: &Postgres) -> Result<Self> {
        postgres.forget_statements().await?;
        Self::now(hub, postgres)
    }

    fn now(hub: &Hub, postgres: &Postgres) -> Result<Self> {
        Ok(Self { at: Instant::now(), cpu: [cpu_time(hub.pid)?, postgres.cpu_time()?, cpu_time(std::process::id())?] })
    }

    async fn print_growth(&self, options: &Options, hub: &Hub, postgres: &Postgres) -> Result<()> {
        let after = Self::now(hub, postgres)?;
        let seconds = (after.at - self.at).as_secs_f64();
        let [of_hub, of_postgres, own] =
            [0, 1, 2].map(|index| 100.0 * after.cpu[index].saturating_sub(self.cpu[index]).as_secs_f64() / seconds);
        println!("  CPU, of one core    hub {of_hub:.0}%, PostgreSQL {of_postgres:.0}%, this generator {own:.0}%");
        println!("  statements          {:.0} a second", postgres.count_statements().await? as f64 / seconds);
        if options.statements {
            println!("{}", postgres.dearest_statements().await?);
        }
        Ok(())
    }
}
