//! The runs that the hub lists for this engine, as they stand.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use millrace_model::Pipeline;
use millrace_protocol::link::{Assignment, Checkpoint, CheckpointPosition, RunReport, RunState, Wish};
use millrace_protocol::{Counts, Failover, Outcome};
use millrace_runtime::{Permit, Progress};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::lock;

/// By job id.
#[derive(Default)]
pub struct HeldRuns(Mutex<HashMap<String, Arc<HeldRun>>>);

impl HeldRuns {
    pub fn all(&self) -> Vec<Arc<HeldRun>> {
        lock(&self.0).values().cloned().collect()
    }

    pub fn get(&self, job: &str) -> Option<Arc<HeldRun>> {
        lock(&self.0).get(job).cloned()
    }

    pub(super) fn replace(&self, runs: HashMap<String, Arc<HeldRun>>) -> HashMap<String, Arc<HeldRun>> {
        std::mem::replace(&mut lock(&self.0), runs)
    }
}

pub struct HeldRun {
    pub job: String,
    pub job_name: String,
    pub instance: u32,
    /// Those of its stages.
    pub libraries: Vec<String>,
    pub version: String,
    /// With references in the place of secrets.
    pub document: Pipeline,
    pub started_at: i64,
    run: String,
    epoch: i64,
    /// Its permit lasts as long as the engine's lease.
    pub(super) is_leased: bool,
    /// It only settles the run that it replaced.
    is_killed: bool,
    /// Otherwise a stop is the engine's own, and the run is to be resumed.
    is_wished_over: AtomicBool,
    /// The name of the engine's administrator, if they have stopped it here.
    stopped_by: OnceLock<String>,
    pub(super) permit: Permit,
    pub(super) stop: CancellationToken,
    pub(super) progress: watch::Sender<Progress>,
    pub(super) confirmed: watch::Sender<Option<Checkpoint>>,
    /// A run that was halted has none.
    pub(super) outcome: OnceLock<Outcome>,
}

impl HeldRun {
    pub(super) fn new(assignment: &Assignment, libraries: Vec<String>, permit: Permit, before: Option<&Self>) -> Self {
        // Counts must not seem to go back while a halted run is taken up again.
        let before = before.filter(|before| before.is(assignment));
        let counts = before.map_or_else(|| assignment.counts.clone(), Self::counts);
        Self {
            job: assignment.job.clone(),
            job_name: assignment.job_name.clone(),
            instance: assignment.instance,
            libraries,
            version: assignment.version.clone(),
            document: assignment.document.clone(),
            started_at: assignment.started_at,
            run: assignment.run.clone(),
            epoch: assignment.epoch,
            is_leased: assignment.wish != Wish::Kill && assignment.failover == Failover::NeverTwice,
            is_killed: assignment.wish == Wish::Kill,
            is_wished_over: false.into(),
            stopped_by: before.map(|before| before.stopped_by.clone()).unwrap_or_default(),
            permit,
            stop: CancellationToken::new(),
            progress: watch::Sender::new(Progress { counts, ..Progress::default() }),
            confirmed: watch::Sender::new(None),
            outcome: OnceLock::new(),
        }
    }

    fn is(&self, assignment: &Assignment) -> bool {
        (&self.run, self.epoch) == (&assignment.run, assignment.epoch)
    }

    /// Whether it has done, or is doing, what the assignment asks.
    pub(super) fn fulfils(&self, assignment: &Assignment) -> bool {
        let is_under_way = self.is_killed || (assignment.wish != Wish::Kill && self.permit.holds());
        self.is(assignment) && (self.outcome.get().is_some() || is_under_way)
    }

    pub(super) fn is_halted(&self) -> bool {
        !self.is_killed && self.outcome.get().is_none() && !self.permit.holds()
    }

    pub(super) fn follow(&self, wish: Wish) {
        if wish != Wish::Run || self.stopped_by.get().is_some() {
            self.is_wished_over.store(true, Ordering::Relaxed);
            self.stop.cancel();
        }
    }

    /// Stops it although the hub wants it to run. The hub is told by whom.
    pub fn stop_for(&self, administrator: &str) {
        if !self.is_stopping() {
            self.stopped_by.get_or_init(|| administrator.to_owned());
            self.follow(Wish::Stop);
        }
    }

    pub fn is_stopping(&self) -> bool {
        self.is_wished_over.load(Ordering::Relaxed)
    }

    pub fn has_ended(&self) -> bool {
        self.outcome.get().is_some()
    }

    /// Passes on that the hub has stored a checkpoint, if it is one of this run's.
    pub(super) fn confirm(&self, checkpoint: Checkpoint) {
        if checkpoint.position.epoch >= self.epoch {
            self.confirmed.send_replace(Some(checkpoint));
        }
    }

    pub fn state(&self) -> RunState {
        let is_over = |outcome: &&Outcome| **outcome != Outcome::Stopped || self.is_stopping();
        if let Some(outcome) = self.outcome.get().filter(is_over) {
            return RunState::Ended { outcome: outcome.clone() };
        }
        match state_of(&self.progress.borrow()) {
            RunState::Running if self.is_halted() => RunState::Starting,
            state => state,
        }
    }

    pub fn counts(&self) -> Counts {
        self.progress.borrow().counts.clone()
    }

    /// Leaves out the checkpoint if it is the `stored` one.
    pub fn report(&self, stored: Option<&CheckpointPosition>) -> RunReport {
        // The state is read first: the outcome is set after the last progress, so an ended run's counts are final.
        let (state, progress) = (self.state(), self.progress.borrow());
        let checkpoint =
            progress.checkpoint.as_ref().filter(|checkpoint| Some(&checkpoint.position) != stored).cloned();
        let (job, run, counts) = (self.job.clone(), self.run.clone(), progress.counts.clone());
        RunReport { job, run, epoch: self.epoch, state, counts, checkpoint, stopped_by: self.stopped_by.get().cloned() }
    }
}

/// Of a run that has not ended.
pub fn state_of(progress: &Progress) -> RunState {
    match progress {
        Progress { retry: Some(retry), .. } => RunState::Retrying { retry: retry.clone() },
        Progress { started: true, .. } => RunState::Running,
        _ => RunState::Starting,
    }
}
