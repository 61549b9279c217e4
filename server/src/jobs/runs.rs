//! Opening, counting and closing a job's runs. The latest keeps a copy of its document and holds that document's
//! secrets, so nothing that is done to the job or its pipeline changes a run in progress.

use millrace_model::Pipeline;
use millrace_protocol::{Counts, Named, Outcome, Subject};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter};

use super::entities::{document, job, run};
use super::plan::Plan;
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::store::{Tx, decode, new_id};
use crate::{Hub, events, metrics, text};

const KEPT_PER_JOB: i64 = 200;

/// Saves a job that has just been queued, with a new run.
pub async fn open(tx: &Tx, hub: &Hub, job: &mut job::Model, plan: &Plan, user: String) -> Result<()> {
    let filled = plan.filled();
    let stages = filled.expanded(hub.system.catalog()).stages.into_iter();
    let stages: Vec<_> = stages.map(|stage| Named { name: stage.title().to_owned(), id: stage.id }).collect();
    let run = run::Model {
        id: new_id(),
        organization_id: tx.organization(),
        job_id: job.id.clone(),
        number: job.run_count + 1,
        started_at: tx.now,
        started_by: user,
        version: tx.encode(&plan.version)?,
        parameters: tx.encode(&filled.parameters)?,
        stages: tx.encode(&stages)?,
        engine: None,
        counts: tx.encode(&Counts::default())?,
        ended_at: None,
        outcome: None,
    };
    let copy =
        document::Model { id: run.id.clone(), organization_id: tx.organization(), body: tx.encode(&plan.document)? };
    let previous = job.run_id.replace(run.id.clone());
    (job.run_count, job.problem) = (run.number, None);
    job.save(tx).await?;
    delete_document(tx, &hub.vault, previous.as_deref()).await?;
    hub.vault.hold(tx, &run.id, &filled).await?;
    tx.insert(run.into_active_model()).await?;
    tx.insert(copy.into_active_model()).await?;
    delete_through(tx, job, job.run_count - KEPT_PER_JOB).await?;
    metrics::clear(tx, &job.id).await?;
    events::append(tx, Subject::Job, &job.id, "started").await
}

/// Saves a job whose run has just ended. Its engine is released with the same stroke, so that nothing can start
/// finished work again.
pub async fn close(tx: &Tx, job: &mut job::Model, outcome: &Outcome) -> Result<()> {
    let (action, problem) = match outcome {
        Outcome::Finished => ("finished", None),
        Outcome::Stopped => ("stopped", None),
        Outcome::Failed(failure) => ("failed", Some(text::tamed(&failure.to_string()))),
    };
    (job.engine_id, job.problem) = (None, problem);
    job.save(tx).await?;
    let outcome = Set(Some(tx.encode(outcome)?));
    update(tx, job, run::ActiveModel { ended_at: Set(Some(tx.now)), outcome, ..Default::default() }).await?;
    events::append(tx, Subject::Job, &job.id, action).await
}

/// The current run, or else the last.
pub async fn latest(tx: &Tx, job: &job::Model) -> Result<run::Model> {
    // It is missing only if the job was deleted since it was read.
    tx.get(run::Entity, id(job)?).await?.ok_or(Error::Raced)
}

/// What the latest run started with, before its parameter values are put in.
pub async fn document(tx: &Tx, job: &job::Model) -> Result<Pipeline> {
    decode(&tx.get(document::Entity, id(job)?).await?.ok_or(Error::Raced)?.body)
}

pub async fn set_engine(tx: &Tx, job: &job::Model, engine: &Named) -> Result<()> {
    update(tx, job, run::ActiveModel { engine: Set(Some(tx.encode(engine)?)), ..Default::default() }).await
}

pub async fn set_counts(tx: &Tx, job: &job::Model, counts: &Counts) -> Result<()> {
    update(tx, job, run::ActiveModel { counts: Set(tx.encode(counts)?), ..Default::default() }).await
}

pub async fn delete_all(tx: &Tx, vault: &Vault, job: &job::Model) -> Result<()> {
    delete_document(tx, vault, job.run_id.as_deref()).await?;
    delete_through(tx, job, job.run_count).await
}

async fn delete_document(tx: &Tx, vault: &Vault, run: Option<&str>) -> Result<()> {
    let Some(run) = run else { return Ok(()) };
    tx.delete(document::Entity, run).exec(tx).await?;
    vault.release(tx, run).await
}

/// Deletes the job's runs up to the one with this number.
async fn delete_through(tx: &Tx, job: &job::Model, number: i64) -> Result<()> {
    let runs = tx.delete_all(run::Entity).filter(run::Column::JobId.eq(&job.id));
    runs.filter(run::Column::Number.lte(number)).exec(tx).await?;
    Ok(())
}

async fn update(tx: &Tx, job: &job::Model, values: run::ActiveModel) -> Result<()> {
    tx.swap(tx.update(id(job)?, values)).await
}

fn id(job: &job::Model) -> Result<&str> {
    job.run_id.as_deref().ok_or_else(|| Error::internal(format!("the job {} has no run", job.id)))
}
