//! Searching a job's error records, and replaying their originals through another version of its pipeline, once.
//!
//! A replay is an ordinary run in a state folder of its own, inside the job's. Its origin reads a copy of the chosen
//! originals, and its offset is how many it has read. Nothing else marks a record as replayed, so the mark is stored by
//! the same checkpoint as what the destinations have written, and a crash takes back both or neither.

mod choice;
mod ledger;
mod origin;
mod search;

use std::path::{Path, PathBuf};

use millrace_model::{Feed, OnError};
use millrace_protocol::{Outcome, REPLAY_RUN_PREFIX, Replay};

use self::ledger::Ledger;
pub use self::origin::ReplayOrigin;
use crate::plan::Plan;
use crate::{RunOptions, WatchError};

const REPLAY_FOLDER: &str = "replay";

/// The error records of one state folder, and their replays. Every method blocks, and may be called during a run.
#[derive(Clone)]
pub struct ErrorStore {
    state_dir: PathBuf,
    ledger: Ledger,
}

/// A replay that has taken its records and has not ended.
pub struct Unfinished {
    pub replay: Replay,
    /// What [`Applicant::papers`] held.
    pub papers: serde_json::Value,
    /// With these, a run starts the replay or goes on with it.
    pub options: RunOptions,
}

/// Who wants a replay, and through what.
pub struct Applicant {
    pub user: String,
    pub version: String,
    /// The ids of the version's stages, those inside fragments included.
    pub stages: Vec<String>,
    /// Whatever the caller needs to run it, also after a crash. It is kept until the replay has ended.
    pub papers: serde_json::Value,
}

impl ErrorStore {
    /// It creates nothing on disk.
    pub fn of(state_dir: &Path) -> Self {
        Self { state_dir: state_dir.to_owned(), ledger: Ledger::in_folder(state_dir.join(REPLAY_FOLDER)) }
    }

    /// Newest first.
    pub fn replays(&self) -> Result<Vec<Replay>, WatchError> {
        Ok(self.ledger.entries()?.into_iter().rev().map(|entry| entry.replay).collect())
    }

    pub fn unfinished(&self) -> Result<Option<Unfinished>, WatchError> {
        let latest = self.ledger.entries()?.pop().filter(|entry| entry.replay.outcome.is_none());
        Ok(latest.map(|entry| self.to_run(entry)))
    }

    /// Ends the unfinished replay where its checkpoint stands, and lets go of the records that it did not get to.
    pub fn conclude(&self, outcome: Outcome) -> Result<Option<Replay>, WatchError> {
        Ok(self.ledger.conclude(outcome)?)
    }

    fn to_run(&self, entry: ledger::Entry) -> Unfinished {
        let options = RunOptions {
            run: run_of(entry.replay.number),
            state_dir: self.ledger.folder().to_owned(),
            // So each starts from its own first record, with stages that remember nothing.
            generation: entry.replay.number.into(),
            is_replay: true,
            ..RunOptions::default()
        };
        Unfinished { replay: entry.replay, papers: entry.papers, options }
    }
}

fn run_of(replay: u32) -> String {
    format!("{REPLAY_RUN_PREFIX}{replay}")
}

/// Leaves out what belongs to the job's own runs: start and stop events, rules and retries.
pub fn adapt(plan: &mut Plan) {
    plan.settings.retrying.retry_attempts = 0;
    for node in &mut plan.nodes {
        node.rules.clear();
        for input in &mut node.inputs {
            input.take_if(|feed| *feed != Feed::Errors);
        }
        // One record that is still bad must not keep the others from being replayed.
        if node.on_error == OnError::StopPipeline {
            node.on_error = OnError::ToError;
        }
    }
}
