//! Engines that speak the real protocol and move no records. Every job reads one record a millisecond, by a clock that
//! all share, so a count tells when it was true.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, Ordering};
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
use tokio::task::AbortHandle;
use tokio::time::{Instant, MissedTickBehavior, interval_at, sleep, sleep_until, timeout, timeout_at};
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
    /// From sending a message that was acknowledged to the next acknowledgement: how much of a lease was used.
    pub lease_use: Timings,
    /// Whether an engine that loses its link is to open another, or else to fail the run.
    pub may_reconnect: AtomicBool,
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
            lease_use: Timings::default(),
            may_reconnect: AtomicBool::new(false),
            link_url: format!("ws://{}{API}/link", hub.address),
            libraries: libraries.into_iter().collect(),
            born: Instant::now(),
            first_failure: OnceLock::new(),
        })
    }

    pub fn age_of(&self, count: u64) -> Duration {
        self.born.elapsed().saturating_sub(Duration::from_millis(count))
    }

    /// Fails if any engine has lost its lease, or a link that it should have kept.
    pub fn check(&self) -> Result<()> {
        self.first_failure.get().map_or(Ok(()), |failure| bail!("an engine failed: {failure:#}"))
    }

    fn count(&self) -> u64 {
        self.born.elapsed().as_millis() as u64
    }
}

type Socket = WebSocketStream<MaybeTlsStream<TcpStream>>;

/// Connects an engine, which then carries on by itself. Aborting it is a crash.
pub async fn join(fleet: Arc<Fleet>, number: usize, token: String) -> Result<AbortHandle> {
    let profile = EngineProfile {
        public_url: format!("http://engine-{number}.test:7401"),
        name: format!("engine-{number}"),
        engine_type: Default::default(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        labels: vec!["shops".to_owned(), format!("rack-{}", number % 10)],
        libraries: fleet.libraries.clone(),
    };
    let socket = dial(&fleet.link_url, &token).await?;
    let (assignments, unanswered, lease_ends) = (Vec::new(), BTreeMap::new(), Instant::now());
    let mut engine = Engine { fleet, profile, token, socket, assignments, renewal: 0, unanswered, lease_ends };
    timeout(LEASE, engine.greet()).await??;
    let life = tokio::spawn(async move {
        if let Err(error) = engine.stay_linked().await {
            engine.fleet.first_failure.set(error).ok();
        }
    });
    Ok(life.abort_handle())
}

async fn dial(url: &str, token: &str) -> Result<Socket> {
    let mut request = url.into_client_request()?;
    request.headers_mut().insert("authorization", format!("Bearer {token}").parse()?);
    let config = WebSocketConfig::default().read_buffer_size(4096);
    Ok(tokio_tungstenite::connect_async_with_config(request, Some(config), true).await?.0)
}

struct Engine {
    fleet: Arc<Fleet>,
    profile: EngineProfile,
    token: String,
    socket: Socket,
    assignments: Vec<Assignment>,
    renewal: u64,
    /// When each report that awaits its acknowledgement was sent.
    unanswered: BTreeMap<u64, Instant>,
    lease_ends: Instant,
}

impl Engine {
    async fn greet(&mut self) -> Result<()> {
        let (instance, profile, sent) = (self.profile.name.clone(), self.profile.clone(), Instant::now());
        self.send(&FromEngine::Hello { protocol: PROTOCOL, instance, profile }).await?;
        let wanted = loop {
            if let FromHub::Wanted { assignments } = self.receive().await? {
                break assignments;
            }
        };
        self.renew(sent);
        let jobs = self.assignments.iter().map(|held| held.job.clone()).collect();
        self.send(&FromEngine::Keeping { jobs }).await?;
        self.obey(wanted).await?;
        self.report(&[]).await
    }

    async fn stay_linked(&mut self) -> Result<()> {
        loop {
            let ending = self.converse().await;
            if !self.fleet.may_reconnect.load(Ordering::Relaxed) {
                return ending;
            }
            timeout_at(self.lease_ends, self.reconnect()).await.context("its lease ran out")??;
        }
    }

    /// At the pace of a real engine.
    async fn reconnect(&mut self) -> Result<()> {
        loop {
            sleep(Duration::from_millis(fastrand::u64(100..300))).await;
            if let Ok(socket) = dial(&self.fleet.link_url, &self.token).await {
                self.socket = socket;
                return self.greet().await;
            }
        }
    }

    async fn converse(&mut self) -> Result<()> {
        let period = Duration::from_millis(REPORT_MILLIS);
        let mut beats = interval_at(Instant::now() + period.mul_f64(fastrand::f64()), period);
        beats.set_missed_tick_behavior(MissedTickBehavior::Skip);
        loop {
            tokio::select! {
                _ = beats.tick() => self.report(&[]).await?,
                () = sleep_until(self.lease_ends) => bail!("its lease ran out"),
                message = self.receive() => match message? {
                    FromHub::Wanted { assignments } => self.obey(assignments).await?,
                    FromHub::Renewed { renewal } => {
                        let sent = self.unanswered.remove(&renewal).context("an unknown report was renewed")?;
                        self.fleet.renewals.add(sent.elapsed());
                        self.renew(sent);
                    }
                    FromHub::Refused { reason } => bail!(reason),
                    FromHub::Welcome(_) | FromHub::Forget { .. } | FromHub::Acknowledged { .. } => {}
                },
            }
        }
    }

    /// The hub has acknowledged a hello or a report that was sent at this time.
    fn renew(&mut self, sent: Instant) {
        self.fleet.lease_use.add((self.lease_ends - LEASE).elapsed());
        self.lease_ends = sent + LEASE;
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
        self.send(&FromEngine::Report(Report { renewal: self.renewal, runs, vitals: Some(vitals), is_last: false }))
            .await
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
    let of_stage = StageCounts {
        input: count,
        output: count,
        outputs: vec![count],
        busy_nanos: count * 700,
        ..Default::default()
    };
    let stages = assignment.document.stages.iter().map(|stage| (stage.id.clone(), of_stage.clone())).collect();
    let counts = Counts { records: Totals { input: count, output: count, error: 0 }, stages };
    let (generation, epoch) = (assignment.generation, assignment.epoch);
    let body = json!({
        "offset": {"file": format!("incoming/orders-{:06}.csv", count / 60_000), "position": count * 83, "line": count},
        "stages": {"write_json": {"open": [{"path": format!("outgoing/_tmp_{}-{epoch}.json", assignment.run), "length": count * 161}]}},
    });
    let checkpoint =
        Checkpoint { position: CheckpointPosition { generation, epoch, sequence: count.cast_signed() }, body };
    RunReport {
        job: assignment.job.clone(),
        run: assignment.run.clone(),
        epoch,
        state,
        counts,
        checkpoint: Some(checkpoint),
        stopped_by: None,
    }
}
