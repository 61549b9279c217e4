//! Jobs and runs, as users and other modules see them.

use std::collections::HashMap;

use millrace_model::Pipeline;
use millrace_protocol::{Counts, Dependent, Job, JobMetrics, JobStatus, ListQuery, Named, Page, Run, RunSummary};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect, Select};

use super::draft_runs::NAME_PREFIX;
use super::entities::{job, run};
use super::phase::Phase;
use super::{find, runs};
use crate::error::{Error, Result};
use crate::metrics;
use crate::pipelines::versions::{self, Title};
use crate::security::users;
use crate::store::{Tx, decode, page_of};

pub async fn get(tx: &Tx, id: &str) -> Result<Job> {
    describe_one(tx, find(tx, id).await?).await
}

/// Newest first, without the draft runs.
pub(super) async fn list(tx: &Tx, query: &ListQuery) -> Result<Page<Job>> {
    page(tx, jobs(tx).order_by_desc(job::Column::CreatedAt), query).await
}

/// Those that are going come first, so that a forgotten one is seen, and then those that ended last.
pub(super) async fn list_draft_runs(tx: &Tx, query: &ListQuery) -> Result<Page<Job>> {
    let rows = tx.find(job::Entity).filter(job::Column::DraftOf.is_not_null());
    page(tx, rows.order_by_asc(job::Column::EngineId.is_null()).order_by_desc(job::Column::StatusSince), query).await
}

fn jobs(tx: &Tx) -> Select<job::Entity> {
    tx.find(job::Entity).filter(job::Column::DraftOf.is_null())
}

async fn page(tx: &Tx, rows: Select<job::Entity>, query: &ListQuery) -> Result<Page<Job>> {
    let rows = rows.order_by_desc(job::Column::Id);
    let Page { items, total } = page_of(tx, rows, job::Column::FoldedName, query).await?;
    Ok(Page { items: describe(tx, items).await?, total })
}

/// Newest first.
pub(super) async fn history(tx: &Tx, id: &str) -> Result<Vec<Run>> {
    let rows = tx.find(run::Entity).filter(run::Column::JobId.eq(find(tx, id).await?.id));
    rows.order_by_desc(run::Column::Number).all(tx).await?.into_iter().map(describe_run).collect()
}

pub(super) async fn run_summary(tx: &Tx, id: &str, run: &str) -> Result<RunSummary> {
    let job = find(tx, id).await?;
    let run = tx.get(run::Entity, run).await?.filter(|run| run.job_id == job.id);
    let run = run.ok_or_else(|| Error::not_found("run of this job"))?;
    Ok(RunSummary {
        started_by: users::names(tx, [run.started_by.clone()].into()).await?.into_values().next().unwrap_or_default(),
        parameters: decode(&run.parameters)?,
        stages: decode(&run.stages)?,
        counts: decode(&run.counts)?,
        run: describe_run(run)?,
    })
}

pub(super) async fn document(tx: &Tx, id: &str) -> Result<Pipeline> {
    let job = find(tx, id).await?;
    if job.run_id.is_none() {
        return Err(Error::conflict("This job has never run. Read its version instead."));
    }
    runs::document(tx, &job).await
}

pub(super) async fn job_metrics(tx: &Tx, id: &str) -> Result<JobMetrics> {
    let job = find(tx, id).await?;
    if job.run_id.is_none() {
        return Ok(JobMetrics::default());
    }
    Ok(JobMetrics { counts: decode(&runs::latest(tx, &job).await?.counts)?, samples: metrics::samples(tx, id).await? })
}

/// How many jobs each engine holds, by the engine's id.
pub async fn count_by_engine(tx: &Tx) -> Result<HashMap<String, u32>> {
    let held = tx.find(job::Entity).filter(job::Column::EngineId.is_not_null()).group_by(job::Column::EngineId);
    let counts = held.select_only().column(job::Column::EngineId).column_as(job::Column::Id.count(), "jobs");
    let counts = counts.into_tuple::<(String, i64)>().all(tx).await?.into_iter();
    Ok(counts.map(|(engine, jobs)| (engine, u32::try_from(jobs).unwrap_or(u32::MAX))).collect())
}

/// The jobs that use a version of the pipeline, oldest first.
pub async fn dependents(tx: &Tx, pipeline: &str) -> Result<Vec<Dependent>> {
    let rows = jobs(tx).filter(job::Column::PipelineId.eq(pipeline)).order_by_asc(job::Column::CreatedAt);
    let jobs = describe(tx, rows.order_by_asc(job::Column::Id).all(tx).await?).await?.into_iter();
    let dependent = |Job { id, name, version, status, .. }| Dependent {
        id,
        name,
        version,
        is_active: status != JobStatus::Inactive,
    };
    Ok(jobs.map(dependent).collect())
}

pub(super) async fn describe_one(tx: &Tx, job: job::Model) -> Result<Job> {
    Ok(describe(tx, vec![job]).await?.remove(0))
}

async fn describe(tx: &Tx, jobs: Vec<job::Model>) -> Result<Vec<Job>> {
    let titles = versions::titles(tx, jobs.iter().filter_map(|job| job.version_id.clone()).collect()).await?;
    let runs = tx.get_many(run::Entity, jobs.iter().filter_map(|job| job.run_id.clone()).collect()).await?;
    let mut runs: HashMap<_, _> = runs.into_iter().map(|run| (run.job_id.clone(), run)).collect();
    let describe = |job: job::Model| {
        let run = runs.remove(&job.id).map(describe_run).transpose()?;
        let title = match &job.version_id {
            Some(version) => titles.get(version).cloned(),
            None => run.as_ref().map(|run| draft_title(&job, run)),
        };
        // A job's version or run goes missing only if the job was moved or deleted since it was read.
        let Title { pipeline, version, current } = title.ok_or(Error::Raced)?;
        let last_engine: Option<Named> = job.last_engine.as_deref().map(decode).transpose()?;
        Ok(Job {
            id: job.id,
            name: job.name,
            pipeline,
            newer_version: (current != version).then_some(current),
            version,
            labels: decode(&job.labels)?,
            parameters: decode(&job.parameters)?,
            status: job.phase.status(),
            status_since: job.status_since,
            is_restarting: job.phase == Phase::Restarting,
            problem: job.problem,
            records: run.map(|run| run.records).unwrap_or_default(),
            engines: last_engine.iter().filter(|_| job.engine_id.is_some()).cloned().collect(),
            last_engine,
            created_at: job.created_at,
        })
    };
    jobs.into_iter().map(describe).collect()
}

fn draft_title(job: &job::Model, run: &Run) -> Title {
    let name = job.name.strip_prefix(NAME_PREFIX).unwrap_or(&job.name).to_owned();
    Title {
        pipeline: Named { id: job.pipeline_id.clone(), name },
        version: run.version.clone(),
        current: run.version.clone(),
    }
}

fn describe_run(run: run::Model) -> Result<Run> {
    Ok(Run {
        id: run.id,
        number: run.number,
        version: decode(&run.version)?,
        engine: run.engine.as_deref().map(decode).transpose()?,
        started_at: run.started_at,
        ended_at: run.ended_at,
        outcome: run.outcome.as_deref().map(decode).transpose()?,
        records: decode::<Counts>(&run.counts)?.records,
    })
}
