//! A pipeline's runs on this engine, in the shapes that a hub gives those of a job. All of it blocks.

use millrace_model::{Parameters, Pipeline};
use millrace_protocol::link::RunState;
use millrace_protocol::{
    Counts, History, Instance, InstanceCounts, InstanceState, Job, JobMetrics, JobSettings, JobStatus, Named, Outcome,
    Problem, ProblemKind, Run, RunQuery, RunQueryFilter, RunSummary,
};

use super::{Track, track};
use crate::api::Refusal;
use crate::home::views;
use crate::supervisor::state_of;
use crate::{Engine, lock, trust};

/// What both kinds of pipeline can say of their latest run.
struct Latest {
    document: Pipeline,
    overrides: Parameters,
    version: String,
    number: i64,
    state: RunState,
    is_stopping: bool,
    since: i64,
    counts: Counts,
}

/// None until it has run.
pub fn job(engine: &Engine, id: &str) -> Result<Option<Job>, Refusal> {
    Ok(latest(engine, id)?.map(|latest| latest.into_job(engine, id)))
}

pub fn metrics(engine: &Engine, id: &str) -> Result<JobMetrics, Refusal> {
    let Latest { number, counts, .. } = latest(engine, id)?.ok_or_else(|| Refusal::not_found("run"))?;
    let instances = vec![InstanceCounts { instance: 1, reported_at: Some(trust::now()), counts: counts.clone() }];
    Ok(JobMetrics { run: number, counts, instances })
}

/// What the latest run started with.
pub fn document(engine: &Engine, id: &str) -> Result<Pipeline, Refusal> {
    Ok(latest(engine, id)?.ok_or_else(|| Refusal::not_found("run"))?.document)
}

/// Newest first. The hub has those of its own jobs.
pub fn summaries(engine: &Engine, id: &str) -> Result<Vec<RunSummary>, Refusal> {
    if views::controlled(engine, id)?.is_some() {
        return Ok(Vec::new());
    }
    let shared = track(engine, id)?;
    let Track { journal, going, .. } = &*lock(&shared);
    let mut all = journal.runs.clone();
    if let Some((latest, going)) = all.first_mut().zip(going.as_ref()) {
        latest.counts = going.progress.borrow().counts.clone();
        latest.run.records = latest.counts.records;
    }
    Ok(all)
}

pub fn history(engine: &Engine, id: &str) -> Result<History, Refusal> {
    let shared = track(engine, id)?;
    let track = lock(&shared);
    Ok(track.samples.history(trust::now(), track.going.is_some()))
}

/// Only those of the latest run are kept.
pub fn queries(engine: &Engine, id: &str, filter: &RunQueryFilter) -> Result<Vec<RunQuery>, Refusal> {
    let shared = track(engine, id)?;
    let mut all = lock(&shared).journal.queries.clone();
    all.retain(|query| filter.run.as_ref().is_none_or(|run| *run == query.run));
    all.retain(|query| filter.stage.is_none() || filter.stage == query.stage);
    Ok(all)
}

fn latest(engine: &Engine, id: &str) -> Result<Option<Latest>, Refusal> {
    if let Some(run) = views::controlled(engine, id)? {
        return Ok(Some(Latest {
            document: run.document.clone(),
            overrides: Parameters::new(),
            version: run.version.clone(),
            number: 1,
            state: run.state(),
            is_stopping: run.is_stopping(),
            since: run.started_at,
            counts: run.counts(),
        }));
    }
    let shared = track(engine, id)?;
    let Track { journal, going, .. } = &*lock(&shared);
    let Some((summary, document)) = journal.runs.first().zip(journal.written.clone()) else { return Ok(None) };
    let Run { number, version, started_at, ended_at, outcome, .. } = summary.run.clone();
    let (state, counts) = match going.as_ref().map(|going| going.progress.borrow()) {
        Some(progress) => (state_of(&progress), progress.counts.clone()),
        None => (RunState::Ended { outcome: outcome.unwrap_or(Outcome::Stopped) }, summary.counts.clone()),
    };
    let (is_stopping, since) =
        (journal.stop_asked_at.is_some(), ended_at.or(journal.stop_asked_at).unwrap_or(started_at));
    let (overrides, version) = (journal.overrides.clone(), version.name);
    Ok(Some(Latest { document, overrides, version, number, state, is_stopping, since, counts }))
}

impl Latest {
    fn into_job(mut self, engine: &Engine, id: &str) -> Job {
        engine.logbook.mask_failure(&mut self.state);
        let (since, records, here) = (self.since, self.counts.records, engine.as_named());
        let problem = |kind, message| Some(Problem { kind, message, since });
        let (status, state, problem) = match self.state {
            RunState::Ended { outcome: Outcome::Finished } => (JobStatus::Inactive, InstanceState::Finished, None),
            RunState::Ended { outcome: Outcome::Stopped } => (JobStatus::Inactive, InstanceState::Stopped, None),
            RunState::Ended { outcome: Outcome::Failed(failure) } => {
                (JobStatus::Inactive, InstanceState::Failed, problem(ProblemKind::Failed, failure.to_string()))
            }
            _ if self.is_stopping => (JobStatus::Deactivating, InstanceState::Stopping, None),
            RunState::Starting => (JobStatus::Activating, InstanceState::Starting, None),
            RunState::Running => (JobStatus::Active, InstanceState::Running, None),
            RunState::Retrying { retry } => {
                (JobStatus::Active, InstanceState::Retrying, problem(ProblemKind::Retrying, retry.to_string()))
            }
        };
        let engine = Some(here.clone());
        Job {
            id: id.to_owned(),
            name: self.document.name.clone(),
            pipeline: Named { id: id.to_owned(), name: self.document.name },
            engine_type: self.document.engine,
            version: Named { id: Job::DRAFT.to_owned(), name: self.version },
            newer_version: None,
            parameters: self.overrides,
            settings: JobSettings::default(),
            template: None,
            status,
            status_since: since,
            is_restarting: false,
            problem: problem.clone(),
            warnings: Vec::new(),
            instances: vec![Instance { number: 1, state, since, engine, problem, records, reported_at: None }],
            engines: Vec::from_iter((!status.is_inactive()).then(|| here.clone())),
            past_engines: vec![here],
            records,
            run_count: self.number,
            created_at: since,
        }
    }
}
