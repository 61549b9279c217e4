//! What an engine should hold.

use millrace_model::Pipeline;
use millrace_protocol::link::{Assignment, Wish};
use millrace_protocol::{JobStatus, Named};

use super::entities::{job, run};
use super::{checkpoints, held_by, runs};
use crate::error::Result;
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
        let document = with_parameters(tx, &job, &run).await?;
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
            version: decode::<Named>(&run.version)?.name,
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
        Some(job) => with_parameters(tx, job, &runs::latest(tx, job).await?).await.map(Some),
        None => Ok(None),
    }
}

async fn with_parameters(tx: &Tx, job: &job::Model, run: &run::Model) -> Result<Pipeline> {
    Ok(Pipeline { parameters: decode(&run.parameters)?, ..runs::document(tx, job).await? })
}

fn wish(job: &job::Model) -> Wish {
    if job.phase.status() == JobStatus::Deactivating { Wish::Stop } else { Wish::Run }
}
