//! What users ask of jobs. Each command gives the job as it then stands.

use millrace_model::Parameters;
use millrace_protocol::{Job, NewJob, Outcome, Subject};
use sea_orm::IntoActiveModel;

use super::entities::job;
use super::phase::{Phase, Signal};
use super::plan::Plan;
use super::{checkpoints, find, runs, steering, views};
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::store::{Tx, decode};
use crate::{Hub, events, metrics, pipelines, text};

pub async fn create(tx: &Tx, hub: &Hub, new: &NewJob) -> Result<Job> {
    let mut job = job::Model::new(tx, &new.pipeline);
    job.set_name(text::name("name", &new.name)?);
    job.labels = tx.encode(&text::labels("labels", &new.labels)?)?;
    pipelines::claim(tx, &new.pipeline).await?;
    let plan = Plan::of_version(tx, &new.pipeline, new.version.as_deref()).await?;
    plan.with_values(tx, hub, &new.parameters).await?.give_to(tx, hub, &mut job).await?;
    tx.insert(job.clone().into_active_model()).await?;
    events::append(tx, Subject::Job, &job.id, "created").await?;
    views::describe_one(tx, job).await
}

pub async fn start(tx: &Tx, hub: &Hub, id: &str) -> Result<Job> {
    let mut job = find(tx, id).await?;
    if job.draft_of.is_some() {
        return Err(Error::conflict("This is a draft run. Start a test run of its pipeline instead."));
    }
    if job.signal(Signal::Start, tx.now)? {
        launch(tx, hub, &mut job, tx.user()?).await?;
    }
    views::describe_one(tx, job).await
}

/// Gives a job that has just been queued a run of its version, and an engine if one fits.
pub async fn launch(tx: &Tx, hub: &Hub, job: &mut job::Model, user: String) -> Result<()> {
    let plan = Plan::of_job(tx, job).await?;
    runs::open(tx, hub, job, &plan, user).await?;
    steering::steer(tx, job).await
}

pub async fn stop(tx: &Tx, id: &str) -> Result<Job> {
    let mut job = find(tx, id).await?;
    if job.signal(Signal::Stop, tx.now)? {
        if job.phase == Phase::Inactive {
            runs::close(tx, &mut job, &Outcome::Stopped).await?;
        } else {
            job.save(tx).await?;
            events::append(tx, Subject::Job, id, "stopping").await?;
            steering::steer(tx, &mut job).await?;
        }
    }
    views::describe_one(tx, job).await
}

/// The job is on the new version at once. A run in progress has its own document, and is stopped and then replaced.
pub async fn set_version(tx: &Tx, hub: &Hub, id: &str, version: Option<&str>) -> Result<Job> {
    let mut job = find(tx, id).await?;
    if job.draft_of.is_some() {
        return Err(Error::conflict("A draft run always runs the draft. Create a job to run a version."));
    }
    pipelines::claim(tx, &job.pipeline_id).await?;
    let plan = Plan::of_version(tx, &job.pipeline_id, version).await.map_err(|error| error.at("version"))?;
    if job.version_id.as_ref() == Some(&plan.version.id) {
        return views::describe_one(tx, job).await;
    }
    let mut values: Parameters = decode(&job.parameters)?;
    values.retain(|name, _| plan.document.parameters.contains_key(name));
    plan.with_values(tx, hub, &values).await?.give_to(tx, hub, &mut job).await?;
    job.signal(Signal::Switch, tx.now)?;
    job.save(tx).await?;
    events::append(tx, Subject::Job, id, "version_changed").await?;
    if job.phase == Phase::Queued {
        // No engine has the run yet, so there is no report to wait for.
        runs::close(tx, &mut job, &Outcome::Stopped).await?;
        launch(tx, hub, &mut job, tx.user()?).await?;
    } else {
        steering::steer(tx, &mut job).await?;
    }
    views::describe_one(tx, job).await
}

pub async fn reset_origin(tx: &Tx, id: &str) -> Result<Job> {
    let mut job = find_inactive(tx, id, "reset its origin").await?;
    checkpoints::reset(tx, &mut job).await?;
    views::describe_one(tx, job).await
}

pub async fn delete(tx: &Tx, vault: &Vault, id: &str) -> Result<()> {
    let mut job = find_inactive(tx, id, "delete it").await?;
    // Wins or loses against a start before anything is gone.
    job.save(tx).await?;
    checkpoints::delete(tx, &job).await?;
    runs::delete_all(tx, vault, &job).await?;
    metrics::clear(tx, id).await?;
    vault.release(tx, id).await?;
    tx.delete(job::Entity, id).exec(tx).await?;
    events::append(tx, Subject::Job, id, "deleted").await
}

async fn find_inactive(tx: &Tx, id: &str, purpose: &str) -> Result<job::Model> {
    let job = find(tx, id).await?;
    if job.phase != Phase::Inactive {
        return Err(Error::conflict(format!("This job is not inactive. Stop it before you {purpose}.")));
    }
    Ok(job)
}
