//! Jobs and runs, as users and other modules see them.

use std::collections::HashMap;

use millrace_protocol::{Counts, Job, JobMetrics, ListQuery, Page, Run};
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};

use super::entities::{job, run};
use super::{find, runs};
use crate::error::{Error, Result};
use crate::metrics;
use crate::pipelines::versions::{self, Title};
use crate::store::{Tx, decode, page_of};

const NAMES_IN_A_MESSAGE: u64 = 5;

pub async fn get(tx: &Tx, id: &str) -> Result<Job> {
    describe_one(tx, find(tx, id).await?).await
}

/// Newest first.
pub(super) async fn list(tx: &Tx, query: &ListQuery) -> Result<Page<Job>> {
    let rows = tx.find(job::Entity).order_by_desc(job::Column::CreatedAt).order_by_desc(job::Column::Id);
    let Page { items, total } = page_of(tx, rows, job::Column::FoldedName, query).await?;
    Ok(Page { items: describe(tx, items).await?, total })
}

/// Newest first.
pub(super) async fn history(tx: &Tx, id: &str) -> Result<Vec<Run>> {
    let rows = tx.find(run::Entity).filter(run::Column::JobId.eq(find(tx, id).await?.id));
    rows.order_by_desc(run::Column::Number).all(tx).await?.into_iter().map(describe_run).collect()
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

/// The names of the first few jobs that use a version of the pipeline.
pub async fn some_using(tx: &Tx, pipeline: &str) -> Result<Vec<String>> {
    let jobs = tx.find(job::Entity).filter(job::Column::PipelineId.eq(pipeline)).order_by_asc(job::Column::Id);
    Ok(jobs.limit(NAMES_IN_A_MESSAGE).all(tx).await?.into_iter().map(|job| job.name).collect())
}

pub(super) async fn describe_one(tx: &Tx, job: job::Model) -> Result<Job> {
    Ok(describe(tx, vec![job]).await?.remove(0))
}

async fn describe(tx: &Tx, jobs: Vec<job::Model>) -> Result<Vec<Job>> {
    let titles = versions::titles(tx, jobs.iter().map(|job| job.version_id.clone()).collect()).await?;
    let runs = tx.get_many(run::Entity, jobs.iter().filter_map(|job| job.run_id.clone()).collect()).await?;
    let mut runs: HashMap<_, _> = runs.into_iter().map(|run| (run.job_id.clone(), run)).collect();
    let describe = |job: job::Model| {
        // A job's version goes missing only if both were deleted since the job was read.
        let Title { pipeline, version } = titles.get(&job.version_id).cloned().ok_or(Error::Raced)?;
        let run = runs.remove(&job.id).map(describe_run).transpose()?;
        Ok(Job {
            id: job.id,
            name: job.name,
            pipeline,
            version,
            labels: decode(&job.labels)?,
            parameters: decode(&job.parameters)?,
            status: job.phase.status(),
            status_since: job.status_since,
            problem: job.problem,
            records: run.as_ref().map(|run| run.records).unwrap_or_default(),
            engines: run.and_then(|run| run.engine).filter(|_| job.engine_id.is_some()).into_iter().collect(),
            created_at: job.created_at,
        })
    };
    jobs.into_iter().map(describe).collect()
}

fn describe_run(run: run::Model) -> Result<Run> {
    Ok(Run {
        id: run.id,
        number: run.number,
        engine: run.engine.as_deref().map(decode).transpose()?,
        started_at: run.started_at,
        ended_at: run.ended_at,
        outcome: run.outcome.as_deref().map(decode).transpose()?,
        records: decode::<Counts>(&run.counts)?.records,
    })
}
