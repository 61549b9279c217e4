//! One link, from its `Hello` until it breaks.

use std::collections::HashMap;
use std::convert::Infallible;
use std::time::{Duration, Instant};

use millrace_protocol::EngineProfile;
use millrace_protocol::link::{
    Checkpoint, CheckpointPosition, FromEngine, FromHub, PROTOCOL, REPORT_MILLIS, Report, Troubles,
};
use tokio::sync::watch;
use tokio::time::{Interval, MissedTickBehavior, interval, sleep_until};

use super::Hubs;
use super::lease::{HELLO, Lease};
use super::socket::{Broken, Socket};
use crate::supervisor::Supervisor;
use crate::{Engine, trust};

const KEEPING_INTERVAL: Duration = Duration::from_hours(1);

/// The checkpoints in a report, each with its job.
type Carried = Vec<(String, Checkpoint)>;

pub struct Link {
    socket: Socket,
    /// The link that this one replaces. It stays open until the hub has admitted this one, so the engine is never away.
    predecessor: Option<Socket>,
    lease: Lease<Carried>,
    told: watch::Receiver<EngineProfile>,
    /// Reports wait for the first wanted state, so that none leaves out a run that is about to be resumed.
    pub knows_wishes: bool,
    /// By job, the checkpoint that the hub has acknowledged on this link.
    stored: HashMap<String, CheckpointPosition>,
    /// As they were last sent on this link.
    troubles: Option<Troubles>,
}

impl Link {
    pub async fn open(
        engine: &Engine,
        hubs: &Hubs,
        patience: Duration,
        predecessor: Option<Self>,
    ) -> Result<Self, Broken> {
        let mut socket = Socket::open(hubs, patience).await?;
        engine.logbook.rewind();
        let (lease, instance) = (Lease::new(Instant::now()), engine.data_dir.instance().to_owned());
        let mut told = engine.profile.subscribe();
        let profile = told.borrow_and_update().clone();
        socket.send(&FromEngine::Hello { protocol: PROTOCOL, instance, profile }).await?;
        let predecessor = predecessor.map(|link| link.socket);
        Ok(Self { socket, predecessor, lease, told, knows_wishes: false, stored: HashMap::new(), troubles: None })
    }

    pub fn lease_ends(&self) -> Option<Instant> {
        self.knows_wishes.then(|| self.lease.ends())
    }

    pub async fn converse(&mut self, engine: &Engine, supervisor: &Supervisor) -> Result<Infallible, Broken> {
        let (mut beat, mut hourly) = (every(Duration::from_millis(REPORT_MILLIS)), every(KEEPING_INTERVAL));
        loop {
            self.lease.check(Instant::now())?;
            let waits_since = self.lease.waits_since();
            let gives_up = waits_since.map_or(self.lease.ends(), |since| since + self.socket.patience);
            // News waits while a report is unanswered, so a burst of it costs a busy hub one report more.
            let is_free = self.knows_wishes && waits_since.is_none();
            tokio::select! {
                biased;
                message = self.socket.receive() => self.obey(message?, engine, supervisor)?,
                () = sleep_until(gives_up.min(self.lease.ends()).into()) => return Err(Broken::Silent),
                _ = self.told.changed(), if is_free => return Err(Broken::Outdated),
                () = supervisor.changed(), if is_free => self.report(engine, false).await?,
                _ = beat.tick(), if self.knows_wishes => self.report(engine, false).await?,
                _ = hourly.tick(), if self.knows_wishes => {
                    self.socket.send(&FromEngine::Keeping { jobs: engine.data_dir.jobs() }).await?;
                }
            }
        }
    }

    /// Tells the hub that every run has stopped, so that it need not wait out the lease.
    pub async fn say_farewell(&mut self, engine: &Engine) -> Result<(), Broken> {
        self.report(engine, true).await?;
        while self.lease.waits_since().is_some() {
            if let FromHub::Renewed { renewal } = self.socket.receive().await? {
                self.lease.acknowledge(renewal, Instant::now())?;
            }
        }
        self.socket.close().await
    }

    fn obey(&mut self, message: FromHub, engine: &Engine, supervisor: &Supervisor) -> Result<(), Broken> {
        // It may have lain unread while the process was frozen.
        self.lease.check(Instant::now())?;
        match message {
            FromHub::Welcome(welcome) => {
                let hub = engine.hubs.as_ref().map(|hubs| tracing::field::display(hubs.current()));
                tracing::info!(hub, id = welcome.engine, "registered");
                self.predecessor = None;
                engine.trust.accept(welcome, trust::now());
            }
            FromHub::Refused { reason } => return Err(Broken::Refused(reason)),
            FromHub::Wanted { assignments } => {
                self.lease.acknowledge(HELLO, Instant::now())?;
                self.knows_wishes = true;
                self.stored.retain(|job, _| assignments.iter().any(|assignment| assignment.job == *job));
                supervisor.reconcile(assignments, self.lease.ends());
            }
            FromHub::Renewed { renewal } => {
                let carried = self.lease.acknowledge(renewal, Instant::now())?;
                engine.logbook.confirm(renewal);
                supervisor.extend(self.lease.ends()).then_some(()).ok_or(Broken::Lapsed)?;
                for (job, checkpoint) in carried.into_iter().flatten() {
                    self.stored.insert(job.clone(), checkpoint.position);
                    supervisor.confirm(&job, checkpoint);
                }
            }
            FromHub::Forget { jobs } => jobs.into_iter().for_each(|job| supervisor.forget(job)),
            FromHub::Acknowledged { alerts } => engine.acknowledge(alerts),
        }
        Ok(())
    }

    async fn report(&mut self, engine: &Engine, is_last: bool) -> Result<(), Broken> {
        let runs = engine.runs.all();
        let mut runs: Vec<_> = runs.iter().map(|run| run.report(self.stored.get(&run.job))).collect();
        runs.iter_mut().for_each(|run| engine.logbook.mask_failure(&mut run.state));
        let carried = runs.iter().filter_map(|run| Some((run.job.clone(), run.checkpoint.clone()?))).collect();
        let renewal = self.lease.send(Instant::now(), carried);
        let lines = engine.logbook.send_before(renewal);
        if !lines.is_empty() {
            self.socket.send(&FromEngine::Logs { lines }).await?;
        }
        let queries = engine.logbook.queries_before(renewal);
        if !queries.is_empty() {
            self.socket.send(&FromEngine::Queries { queries }).await?;
        }
        // Read after the runs, so that the hub has a run's last alerts before it learns of its end.
        let troubles = engine.troubles();
        if self.troubles.replace(troubles.clone()).as_ref() != Some(&troubles) {
            self.socket.send(&FromEngine::Troubles(troubles)).await?;
        }
        self.socket
            .send(&FromEngine::Report(Report { renewal, runs, vitals: Some(engine.vitals.read()), is_last }))
            .await
    }
}

fn every(period: Duration) -> Interval {
    let mut interval = interval(period);
    interval.set_missed_tick_behavior(MissedTickBehavior::Delay);
    interval
}
