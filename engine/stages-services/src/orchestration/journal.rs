//! The plans that the processor has made since the last checkpoint. They are on the engine's disk before any job is
//! started, so that a record which comes again after a crash finds its plan, and not the job anew.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::PathBuf;

use millrace_stage::{Context, Json, StageError, json};
use serde::{Deserialize, Serialize};

use super::plan::Plan;

const FILE: &str = "plans.json";

pub struct Journal {
    folder: PathBuf,
    /// When the first run since the origin's last reset began. Plans from before that have no records to come.
    since: i64,
    /// Rises with each plan that is used.
    serial: u64,
    prepared: u64,
    /// Those that no stored checkpoint covers.
    used: Vec<Entry>,
    /// Those of an earlier attempt, whose records are expected again.
    awaiting: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    serial: u64,
    since: i64,
    plan: Plan,
}

impl Journal {
    pub fn restore(state: Option<&Json>, context: &Context) -> Result<Self, StageError> {
        let folder = context.private_dir.clone();
        let mut awaiting: Vec<Entry> = match fs::read(folder.join(FILE)) {
            Ok(bytes) => serde_json::from_slice(&bytes).map_err(|error| failed(error.into()))?,
            Err(error) if error.kind() == ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(failed(error)),
        };
        let state = state.unwrap_or(&Json::Null);
        let since = state["since"].as_i64().unwrap_or(context.environment.facts.start_time);
        let serial = state["plans"].as_u64().unwrap_or(0);
        awaiting.retain(|entry| entry.since == since && entry.serial >= serial);
        Ok(Self { folder, since, serial, prepared: serial, used: Vec::new(), awaiting })
    }

    /// The plan that an earlier attempt made for the same order, or else a new one.
    pub fn plan_for<E>(&mut self, digest: &str, make: impl FnOnce() -> Result<Plan, E>) -> Result<Plan, E> {
        let plan = match self.awaiting.iter().position(|entry| entry.plan.digest == digest) {
            Some(at) => self.awaiting.remove(at).plan,
            None => make()?,
        };
        self.used.push(Entry { serial: self.serial, since: self.since, plan: plan.clone() });
        self.serial += 1;
        Ok(plan)
    }

    pub fn save(&self) -> Result<(), StageError> {
        let write = || {
            let entries: Vec<_> = self.used.iter().chain(&self.awaiting).collect();
            fs::create_dir_all(&self.folder)?;
            let draft = self.folder.join("plans.new");
            let mut file = File::create(&draft)?;
            file.write_all(&serde_json::to_vec(&entries)?)?;
            file.sync_all()?;
            fs::rename(draft, self.folder.join(FILE))?;
            if cfg!(unix) { File::open(&self.folder)?.sync_all() } else { Ok(()) }
        };
        write().map_err(failed)
    }

    pub fn prepare(&mut self) -> Json {
        self.prepared = self.serial;
        json!({"since": self.since, "plans": self.serial})
    }

    pub fn commit(&mut self) {
        self.used.retain(|entry| entry.serial >= self.prepared);
    }
}

fn failed(error: io::Error) -> StageError {
    StageError::new("START_JOB_08", format!("Cannot keep the list of started jobs on the engine's disk: {error}."))
}
