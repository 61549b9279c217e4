//! Engines that speak the real protocol and move no records. Every job reads one record a millisecond, by a clock that
//! all share, so a count tells when it was true.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use futures_util::{SinkExt, StreamExt};
use millrace_model::Catalog;
use millrace_protocol::link::{
    Assignment, Checkpoint, CheckpointPosition, ENGINE_LEASE_MILLIS, FromEngine, FromHub, PROTOCOL, REPORT_MILLIS,
    Report, RunReport, RunState, Wish,
};
use millrace_protocol::{API, Counts, EngineProfile, Outcome, StageCounts, Totals, Vitals};
use serde_json::json;
use tokio::net::TcpStream;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep_until, timeout};
use tokio_tungstenite::tungstenite::Message;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream};

use crate::hub::Hub;
use crate::timings::Timings;

const LEASE: Duration = Duration::from_millis(ENGINE_LEASE_MILLIS);

pub struct Fleet {
    /// From sending a report to its acknowledgement.
    pub renewals: Timings,
    link_url: String,
    libraries: Vec<String>,
    born: Instant,
    first_failure: OnceLock<anyhow::Error>,
}

impl Fleet {
    pub async fn new(hub: &Hub) -> Result<Self> {
        let catalog: Catalog = hub.get("/system-engine/catalog").await?;
        let libraries: BTreeSet<_> = catalog.stages.into_iter().map(|stage| stage.library).collect();
        Ok(Self {
            renewals: Timings::default(),
            link_url: format!("ws://{}{API}/link", hub.address),
            libraries: libraries.into_iter().collect(),
            born: Instant::now(),
            first_failure: OnceLock::new(),
        })
    }

    pub fn age_of(&self, count: u64) -> Duration {
        self.born.elapsed().saturating_sub(Duration::from_millis(count))
    }

    /// Fails if any engine has ever lost its link or its lease.
    pub fn check(&self) -> Result<()> {
        self.first_failure.get().map_or(Ok(()), |failure| bail!("an engine failed: {failure:#}"))
    }

    fn count(&self) -> u64 {
        self.born.elapsed().as_millis() as u64
    }
}

/// Connects an engine, which then carries on by itself.
pub async fn join(fleet: Arc<Fleet>, number: usize, token: String) -> Result<()> {
    let mut request = fleet.link_url.as_str().into_client_request()?;
    request.headers_mut().insert("authorization", format!("Bearer {token}").parse()?);
    let config = WebSocketConfig::default().read_buffer_size(4096);
    let (socket, _) = tokio_tungstenite::connect_async_with_config(request, Some(config), true).await?;
    let name = format!("engine-{number}");
    let profile = EngineProfile {
        public_url: format!("http://{name}.test:7401"),
        name: name.clone(),
        engine_type: Default::default(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        labels: vec!["shops".to_owned(), format!("rack-{}", number % 10)],
        libraries: fleet.libraries.clone(),
    };
    let mut engine = Engine { fleet, socket, assignments: Vec::new(), renewal: 0, unanswered: BTreeMap::new() };
    engine.send(&FromEngine::Hello { protocol: PROTOCOL, instance: name, profile }).await?;
    while !matches!(timeout(12 * LEASE, engine.receive()).await??, FromHub::Wanted { .. }) {}
    engine.send(&FromEngine::Keeping { jobs: Vec::new() }).await?;
    tokio::spawn(async move {
        if let Err(error) = engine.converse().await {
            engine.fleet.first_failure.set(error).ok();
        }
    });
    Ok(())
}

struct Engine {
    fleet: Arc<Fleet>,
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    assignments: Vec<Assignment>,
    renewal: u64,
    /// When each report that awaits its acknowledgement was sent.
    unanswered: BTreeMap<u64, Instant>,
}

impl Engine {
    async fn converse(&mut self) -> Result<()> {
        let period = Duration::from_millis(REPORT_MILLIS);
        let mut beats = interval_at(Instant::now() + period.mul_f64(fastrand::f64()), period);
        beats.set_missed_tick_behavior(MissedTickBehavior::Skip);
        let mut lease_ends = Instant::now() + LEASE;
        loop {
            tokio::select! {
                _ = beats.tick() => self.report(&[]).await?,
                () = sleep_until(lease_ends) => bail!("its lease ran out"),
                message = self.receive() => match message? {
                    FromHub::Wanted { assignments } => self.obey(assignments).await?,
                    FromHub::Renewed { renewal } => {
                        let sent = self.unanswered.remove(&renewal).context("an unknown report was renewed")?;
                        self.fleet.renewals.add(sent.elapsed());
                        lease_ends = sent + LEASE;
                    }
                    FromHub::Refused { reason } => bail!(reason),
                    FromHub::Welcome(_) | FromHub::Forget { .. } => {}
                },
            }
        }
    }

    /// Reports each change of state, as a real engine does.
    async fn obey(&mut self, wanted: Vec<Assignment>) -> Result<()> {
        let is_new = |assignment: &&Assignment| self.assignments.iter().all(|held| held.run != assignment.run);
        let starting: Vec<_> = wanted.iter().filter(is_new).map(|assignment| assignment.run.clone()).collect();
        self.assignments = wanted;
        if !starting.is_empty() {
            self.report(&starting).await?;
        }
        if !starting.is_empty() || self.assignments.iter().any(|assignment| assignment.wish != Wish::Run) {
            self.report(&[]).await?;
        }
        Ok(())
    }

    /// `starting` names the runs that are not running yet.
    async fn report(&mut self, starting: &[String]) -> Result<()> {
        let count = self.fleet.count();
        let runs = self.assignments.iter().map(|held| run_report(held, starting.contains(&held.run), count)).collect();
        let vitals = Vitals {
            cpu_percent: 10.0 + 30.0 * fastrand::f32(),
            cores: 8,
            memory_bytes: fastrand::u64(200_000_000..400_000_000),
            memory_limit_bytes: 1 << 33,
            started_at: 1_800_000_000_000,
        };
        self.renewal += 1;
        self.unanswered.insert(self.renewal, Instant::now());
        self.send(&FromEngine::Report(Report { renewal: self.renewal, runs, vitals: Some(vitals), is_last: false })).await
    }

    async fn send(&mut self, message: &FromEngine) -> Result<()> {
        Ok(self.socket.send(Message::text(serde_json::to_string(message)?)).await?)
    }

    async fn receive(&mut self) -> Result<FromHub> {
        let message = self.socket.next().await.context("the hub dropped the link")??;
        ensure!(message.is_text(), "the hub closed the link");
        Ok(serde_json::from_str(message.to_text()?)?)
    }
}

fn run_report(assignment: &Assignment, is_starting: bool, count: u64) -> RunReport {
    let state = match assignment.wish {
        Wish::Run if is_starting => RunState::Starting,
        Wish::Run => RunState::Running,
        Wish::Stop | Wish::Kill => RunState::Ended { outcome: Outcome::Stopped },
    };
    let of_stage =
        StageCounts { input: count, output: count, outputs: vec![count], busy_nanos: count * 700, ..Default::default() };
    let stages = assignment.document.stages.iter().map(|stage| (stage.id.clone(), of_stage.clone())).collect();
    let counts = Counts { records: Totals { input: count, output: count, error: 0 }, stages };
    let (generation, epoch) = (assignment.generation, assignment.epoch);
    let body = json!({
        "offset": {"file": format!("incoming/orders-{:06}.csv", count / 60_000), "position": count * 83, "line": count},
        "stages": {"write_json": {"open": [{"path": format!("outgoing/_tmp_{}-{epoch}.json", assignment.run), "length": count * 161}]}},
    });
    let checkpoint = Checkpoint { position: CheckpointPosition { generation, epoch, sequence: count.cast_signed() }, body };
    RunReport { job: assignment.job.clone(), run: assignment.run.clone(), epoch, state, counts, checkpoint: Some(checkpoint) }
}
