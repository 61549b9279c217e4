//! What is stored of a local pipeline's runs.

use std::io;
use std::path::{Path, PathBuf};

use millrace_model::{Parameters, Pipeline};
use millrace_protocol::{
    Counts, InstanceOffset, Job, Named, Outcome, Run, RunEvent, RunQuery, RunSummary, StartDraftRun, Totals,
};
use millrace_runtime::{Progress, offset_in};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::home::disk;
use crate::{Engine, trust};

const RUNS_KEPT: usize = 50;
const EVENTS_KEPT: usize = 200;
const QUERIES_KEPT: usize = 100;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Journal {
    #[serde(skip)]
    path: PathBuf,
    /// Rises when the origin is reset.
    pub generation: i64,
    /// Newest first.
    pub runs: Vec<RunSummary>,
    /// The rest is of the latest run. This is what it started with, secrets sealed.
    pub document: Option<Pipeline>,
    /// The same as its file had it, without the overrides.
    pub written: Option<Pipeline>,
    pub overrides: Parameters,
    pub stop_asked_at: Option<i64>,
    pub queries: Vec<RunQuery>,
}

impl Journal {
    pub fn load(folder: &Path) -> io::Result<Self> {
        let path = folder.join("runs.json");
        Ok(Self { path: path.clone(), ..disk::load(&path)? })
    }

    /// Nothing changes unless it is stored too.
    pub fn change(&mut self, edit: impl FnOnce(&mut Self)) -> io::Result<()> {
        let mut changed = self.clone();
        edit(&mut changed);
        changed.store().map(|()| *self = changed)
    }

    pub fn store(&self) -> io::Result<()> {
        disk::store(&self.path, self)
    }

    pub fn is_unfinished(&self) -> bool {
        self.runs.first().is_some_and(|latest| latest.run.outcome.is_none())
    }

    /// `version` is the number of the one that the document is, if it is one.
    pub fn begin(
        &mut self,
        engine: &Engine,
        document: Pipeline,
        version: Option<String>,
        request: &StartDraftRun,
        user: String,
    ) {
        let stages = document.expanded(engine.driver().catalog()).stages;
        let run = Run {
            id: Uuid::now_v7().simple().to_string(),
            number: self.runs.first().map_or(1, |latest| latest.run.number + 1),
            version: Named { id: Job::DRAFT.to_owned(), name: version.unwrap_or_default() },
            engines: vec![engine.as_named()],
            started_at: trust::now(),
            ended_at: None,
            outcome: None,
            records: Totals::default(),
        };
        let summary = RunSummary {
            run,
            started_by: user,
            parameters: document.parameters.clone(),
            stages: stages.iter().map(|stage| Named { id: stage.id.clone(), name: stage.title().to_owned() }).collect(),
            counts: Counts::default(),
            instances: Vec::new(),
            offsets: Vec::new(),
            events: Vec::new(),
        };
        self.runs.insert(0, summary);
        self.runs.truncate(RUNS_KEPT);
        self.generation += i64::from(request.reset_origin);
        self.overrides = document.parameters.clone();
        self.overrides.retain(|name, _| request.parameters.contains_key(name));
        (self.document, self.stop_asked_at, self.queries) = (Some(document), None, Vec::new());
        self.note("started", "Started.".to_owned());
    }

    pub fn ask_to_stop(&mut self, user: &str) {
        self.stop_asked_at.get_or_insert_with(trust::now);
        self.note("stopping", format!("{user} asked it to stop."));
    }

    pub fn conclude(&mut self, outcome: Outcome, Progress { counts, checkpoint, .. }: Progress) {
        let Some(latest) = self.runs.first_mut() else { return };
        let offset = checkpoint.map(|checkpoint| offset_in(&checkpoint.body)).filter(|offset| !offset.is_null());
        (latest.run.ended_at, latest.run.outcome, latest.run.records) =
            (Some(trust::now()), Some(outcome), counts.records);
        (latest.counts, latest.offsets) =
            (counts, Vec::from_iter(offset.map(|offset| InstanceOffset { instance: 1, offset })));
    }

    /// A long story keeps its beginning and its end.
    pub fn note(&mut self, action: &str, message: String) {
        let Some(RunSummary { events, .. }) = self.runs.first_mut() else { return };
        if events.len() >= EVENTS_KEPT {
            events.remove(EVENTS_KEPT / 2);
        }
        events.push(RunEvent { at: trust::now(), instance: None, action: action.to_owned(), message });
    }

    pub fn note_query(&mut self, job: &str, stage: Option<&str>, sql: String) {
        let Some(run) = self.runs.first().map(|latest| latest.run.id.clone()) else { return };
        if self.queries.len() >= QUERIES_KEPT {
            self.queries.remove(0);
        }
        let (id, job, stage) = (Uuid::now_v7().simple().to_string(), job.to_owned(), stage.map(str::to_owned));
        self.queries.push(RunQuery { id, at: trust::now(), job, run, stage, sql });
    }
}
