//! An engine that says over a real link whatever a test tells it to.

use millrace_protocol::link::{
    Assignment, Checkpoint, CheckpointPosition, FromEngine, FromHub, PROTOCOL, RunReport, RunState, Welcome,
};
use millrace_protocol::{Counts, EngineProfile, Outcome, StageCounts, Totals};
use serde_json::json;

use super::{Client, Socket};

pub struct ScriptedEngine {
    pub welcome: Welcome,
    /// As last heard from the hub.
    pub assignments: Vec<Assignment>,
    pub token: String,
    socket: Socket,
    renewal: u64,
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
        Ok(Self { welcome, assignments, token: token.to_owned(), socket, renewal: 0 })
    }

    /// Drops the link, and gives the token with which to come back.
    pub fn vanish(self) -> String {
        self.token
    }

    /// Waits for the hub to send assignments of which this holds.
    pub async fn await_wanted(&mut self, holds: impl Fn(&[Assignment]) -> bool) {
        while !holds(&self.assignments) {
            self.listen().await;
        }
    }

    /// Waits for the job's assignment.
    pub async fn given(&mut self, job: &str) -> Assignment {
        self.await_wanted(|all| all.iter().any(|assignment| assignment.job == job)).await;
        self.assignments.iter().find(|assignment| assignment.job == job).unwrap().clone()
    }

    /// Waits for the hub's last word.
    pub async fn refusal(mut self) -> String {
        loop {
            if let FromHub::Refused { reason } = self.listen().await {
                self.socket.await_close().await;
                return reason;
            }
        }
    }

    /// Reports the run going, having read this many records.
    pub async fn running(&mut self, assignment: &Assignment, records: u64) {
        self.report(vec![Self::run_report(assignment, RunState::Running, records)]).await;
    }

    /// Reports the run's end, and waits for the hub to take it away.
    pub async fn end(&mut self, assignment: &Assignment, outcome: Outcome, records: u64) {
        self.report(vec![Self::run_report(assignment, RunState::Ended { outcome }, records)]).await;
        self.await_wanted(|all| all.iter().all(|held| held.run != assignment.run)).await;
    }

    /// Its checkpoint's sequence is the number of records.
    pub fn run_report(assignment: &Assignment, state: RunState, records: u64) -> RunReport {
        let (job, run, epoch) = (assignment.job.clone(), assignment.run.clone(), assignment.epoch);
        let checkpoint = Some(checkpoint(assignment, records.cast_signed()));
        RunReport { job, run, epoch, state, counts: counts(records), checkpoint }
    }

    /// Returns once the hub has stored the report.
    pub async fn report(&mut self, runs: Vec<RunReport>) {
        self.renewal += 1;
        let renewal = self.renewal;
        self.socket.send(&FromEngine::Report { renewal, runs }).await;
        while self.listen().await != (FromHub::Renewed { renewal }) {}
    }

    async fn listen(&mut self) -> FromHub {
        let message = self.socket.receive().await.expect("the hub closed the link");
        if let FromHub::Wanted { assignments } = &message {
            self.assignments.clone_from(assignments);
        }
        message
    }
}
