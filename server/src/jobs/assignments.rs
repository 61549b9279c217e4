//! What an engine should hold.

use millrace_model::Pipeline;
use millrace_protocol::VersionDetail;
use millrace_protocol::link::{Assignment, Wish};

use super::entities::job;
use super::phase::Phase;
use super::{checkpoints, held_by, runs};
use crate::error::{Error, Result};
use crate::pipelines::versions;
use crate::security::users;
use crate::store::{Tx, decode};

/// As much of an assignment as it takes to see that it has changed.
#[derive(PartialEq, Eq)]
pub struct Duty {
    run: Option<String>,
    epoch: i64,
    wish: Wish,
}

pub async fn duties(tx: &Tx, engine: &str) -> Result<Vec<Duty>> {
    let jobs = held_by(tx, engine).await?.into_iter();
    Ok(jobs.map(|job| Duty { wish: wish(&job), epoch: job.epoch, run: job.run_id }).collect())
}

pub async fn assignments(tx: &Tx, engine: &str) -> Result<Vec<Assignment>> {
    let mut assignments = Vec::new();
    for job in held_by(tx, engine).await? {
        let run = runs::latest(tx, &job).await?;
        let VersionDetail { version, document } = with_parameters(tx, &job).await?;
        let user = users::names(tx, [run.started_by].into()).await?.into_values().next().unwrap_or_default();
        assignments.push(Assignment {
            wish: wish(&job),
            checkpoint: checkpoints::load(tx, &job).await?,
            job: job.id,
            job_name: job.name,
            run: run.id,
            generation: job.generation,
            epoch: job.epoch,
            pipeline: job.pipeline_id,
            version: version.number,
            document,
            user,
            started_at: run.started_at,
        });
    }
    Ok(assignments)
}

/// What the run executes, if it is assigned to this engine.
pub async fn document_of_run(tx: &Tx, engine: &str, run: &str) -> Result<Option<Pipeline>> {
    match held_by(tx, engine).await?.iter().find(|job| job.run_id.as_deref() == Some(run)) {
        Some(job) => Ok(Some(with_parameters(tx, job).await?.document)),
        None => Ok(None),
    }
}

async fn with_parameters(tx: &Tx, job: &job::Model) -> Result<VersionDetail> {
    let mut detail = versions::get(tx, &job.pipeline_id, Some(&job.version_id)).await?;
    detail.document.set_parameters(&decode(&job.parameters)?).map_err(Error::internal)?;
    Ok(detail)
}

fn wish(job: &job::Model) -> Wish {
    if job.phase == Phase::Stopping { Wish::Stop } else { Wish::Run }
}
