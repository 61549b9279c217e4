//! An engine that says over a real link whatever a test tells it to. In between, it keeps its lease by itself.

use std::time::Duration;

use millrace_protocol::link::{
    Assignment, Checkpoint, CheckpointPosition, FromEngine, FromHub, PROTOCOL, REPORT_MILLIS, Report, RunReport,
    RunState, Welcome,
};
use millrace_protocol::{Counts, EngineProfile, Outcome, StageCounts, Totals};
use serde_json::json;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::{Client, Socket, patiently};

/// The number of the empty reports that keep the lease. A test's own count from 1.
const HEARTBEAT: u64 = 0;

pub struct ScriptedEngine {
    pub welcome: Welcome,
    /// As last heard from the hub.
    pub assignments: Vec<Assignment>,
    /// The jobs that it has been told to forget.
    pub forgotten: Vec<String>,
    pub token: String,
    orders: UnboundedSender<Order>,
    heard: UnboundedReceiver<FromHub>,
    renewal: u64,
}

enum Order {
    Say(FromEngine),
    FallSilent,
}

/// With the library `basic` alone.
pub fn profile(name: &str, labels: &[&str]) -> EngineProfile {
    EngineProfile {
        name: name.to_owned(),
        engine_type: Default::default(),
        version: "1.0".to_owned(),
        public_url: format!("http://{name}.test:9000"),
        labels: labels.iter().map(|label| (*label).to_owned()).collect(),
        libraries: vec!["basic".to_owned()],
    }
}

pub fn counts(input: u64) -> Counts {
    let stages = [("read".to_owned(), StageCounts { output: input, outputs: vec![input], ..StageCounts::default() })];
    Counts { records: Totals { input, output: input, error: 0 }, stages: stages.into_iter().collect() }
}

pub fn checkpoint(assignment: &Assignment, sequence: i64) -> Checkpoint {
    let position = CheckpointPosition { generation: assignment.generation, epoch: assignment.epoch, sequence };
    Checkpoint { position, body: json!({"offset": format!("file\0{sequence}")}) }
}

impl ScriptedEngine {
    /// Registers with a new token.
    pub async fn join(user: &Client, profile: EngineProfile) -> Self {
        Self::connect(user, &user.token("engine").await.token, profile).await.unwrap()
    }

    /// Its instance is its name. The error is the hub's reason for refusing it.
    pub async fn connect(hub: &Client, token: &str, profile: EngineProfile) -> Result<Self, String> {
        let mut socket = hub.with_token(token).open("/link").await.map_err(|status| status.to_string())?;
        socket.send(&FromEngine::Hello { protocol: PROTOCOL, instance: profile.name.clone(), profile }).await;
        let welcome = match socket.receive().await {
            Some(FromHub::Welcome(welcome)) => welcome,
            Some(FromHub::Refused { reason }) => return Err(reason),
            other => panic!("{other:?} answers no hello"),
        };
        let Some(FromHub::Wanted { assignments }) = socket.receive().await else { panic!("no wanted state followed") };
        let ((orders, ordered), (hearing, heard)) = (unbounded_channel(), unbounded_channel());
        tokio::spawn(tend(socket, ordered, hearing));
        Ok(Self { welcome, assignments, forgotten: Vec::new(), token: token.to_owned(), orders, heard, renewal: 0 })
    }

    pub fn id(&self) -> String {
        self.welcome.engine.clone()
    }

    /// Drops the link, and gives the token with which to come back.
    pub fn vanish(self) -> String {
        self.token
    }

    /// Stops keeping its lease, as if it were cut off with the link still open. It still says what it is told to.
    pub async fn fall_silent(&mut self) {
        self.orders.send(Order::FallSilent).ok();
        self.report(Vec::new()).await;
    }

    /// Shuts down with this last report, and gives the token with which to come back.
    pub async fn leave(mut self, runs: Vec<RunReport>) -> String {
        self.submit(Report { runs, is_last: true, ..Report::default() }).await;
        self.token
    }

    /// Waits for the hub to send assignments of which this holds.
    pub async fn await_wanted(&mut self, holds: impl Fn(&[Assignment]) -> bool) {
        self.until(|engine| holds(&engine.assignments)).await;
    }

    /// Listens to the hub until this holds.
    pub async fn until(&mut self, holds: impl Fn(&Self) -> bool) {
        while !holds(self) {
            self.listen().await.expect("the hub closed the link");
        }
    }

    /// Waits for the job's assignment.
    pub async fn given(&mut self, job: &str) -> Assignment {
        self.await_wanted(|all| all.iter().any(|assignment| assignment.job == job)).await;
        self.assignments.iter().find(|assignment| assignment.job == job).unwrap().clone()
    }

    /// Waits for the hub's last word.
    pub async fn refusal(self) -> String {
        match self.await_close().await.pop() {
            Some(FromHub::Refused { reason }) => reason,
            other => panic!("the link ended with {other:?}"),
        }
    }

    /// Waits for the hub to close the link, and gives all that it said until then.
    pub async fn await_close(mut self) -> Vec<FromHub> {
        let mut said = Vec::new();
        while let Some(message) = self.listen().await {
            said.push(message);
        }
        said
    }

    /// Reports the run going, having read this many records.
    pub async fn running(&mut self, assignment: &Assignment, records: u64) {
        self.report(vec![Self::run_report(assignment, RunState::Running, records)]).await;
    }

    /// Reports the run's end, and waits for the hub to take it away.
    pub async fn end(&mut self, assignment: &Assignment, outcome: Outcome, records: u64) {
        self.report(vec![Self::run_report(assignment, RunState::Ended { outcome }, records)]).await;
        self.await_wanted(|all| all.iter().all(|held| (&held.run, held.epoch) != (&assignment.run, assignment.epoch)))
            .await;
    }

    /// Its checkpoint's sequence is the number of records.
    pub fn run_report(assignment: &Assignment, state: RunState, records: u64) -> RunReport {
        let (job, run, epoch) = (assignment.job.clone(), assignment.run.clone(), assignment.epoch);
        let checkpoint = Some(checkpoint(assignment, records.cast_signed()));
        RunReport { job, run, epoch, state, counts: counts(records), checkpoint, stopped_by: None }
    }

    /// Returns once the hub has stored the report.
    pub async fn report(&mut self, runs: Vec<RunReport>) {
        self.submit(Report { runs, ..Report::default() }).await;
    }

    /// Numbers the report, and returns once the hub has stored it.
    pub async fn submit(&mut self, report: Report) {
        let renewal = self.post(report);
        while self.listen().await.expect("the hub closed the link") != (FromHub::Renewed { renewal }) {}
    }

    /// Sends the report without waiting for an answer, and gives its number.
    pub fn post(&mut self, report: Report) -> u64 {
        self.renewal += 1;
        self.say(FromEngine::Report(Report { renewal: self.renewal, ..report }));
        self.renewal
    }

    pub fn say(&self, message: FromEngine) {
        self.orders.send(Order::Say(message)).ok();
    }

    /// The next message, or none once the link is closed.
    pub async fn listen(&mut self) -> Option<FromHub> {
        let message = patiently("a message from the hub", self.heard.recv()).await?;
        match &message {
            FromHub::Welcome(welcome) => self.welcome.clone_from(welcome),
            FromHub::Wanted { assignments } => self.assignments.clone_from(assignments),
            FromHub::Forget { jobs } => self.forgotten.extend_from_slice(jobs),
            _ => {}
        }
        Some(message)
    }
}

/// Holds the socket until the hub closes it or the engine is dropped.
async fn tend(mut socket: Socket, mut orders: UnboundedReceiver<Order>, hearing: UnboundedSender<FromHub>) {
    let period = Duration::from_millis(REPORT_MILLIS);
    let (mut beats, mut is_silent) = (interval_at(Instant::now() + period, period), false);
    beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
    loop {
        tokio::select! {
            order = orders.recv() => match order {
                Some(Order::Say(message)) => socket.send(&message).await,
                Some(Order::FallSilent) => is_silent = true,
                None => return,
            },
            _ = beats.tick(), if !is_silent => {
                socket.send(&FromEngine::Report(Report { renewal: HEARTBEAT, ..Report::default() })).await;
            }
            message = socket.receive() => match message {
                Some(FromHub::Renewed { renewal: HEARTBEAT }) => {}
                Some(message) => drop(hearing.send(message)),
                None => return,
            },
        }
    }
}
