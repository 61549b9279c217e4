//! What users ask of jobs. Each command gives the job as it then stands.

use std::collections::BTreeSet;

use millrace_model::{Catalog, Parameters, Pipeline};
use millrace_protocol::{Job, NewJob, Outcome, Subject, VersionDetail};
use sea_orm::IntoActiveModel;

use super::entities::job;
use super::phase::{Phase, Signal};
use super::{checkpoints, find, runs, steering, views};
use crate::error::{Error, Result};
use crate::pipelines::versions;
use crate::secrets::Vault;
use crate::store::{Tx, new_id};
use crate::{events, metrics, text};

pub async fn create(tx: &Tx, vault: &Vault, catalog: &Catalog, new: &NewJob) -> Result<Job> {
    let (name, labels) = (text::name("name", &new.name)?, text::labels("labels", &new.labels)?);
    let VersionDetail { version, mut document } = versions::get(tx, &new.pipeline, new.version.as_deref()).await?;
    document.set_parameters(&new.parameters).map_err(|unknown| {
        Error::bad_request(format!("The job cannot be created: {unknown}.")).at(format!("parameters.{}", unknown.name))
    })?;
    let document = vault.seal(tx, document).await?;
    let verdict = vault.validate(tx, &document).await?;
    if !verdict.is_valid() {
        return Err(Error::invalid_pipeline("With these parameter values the pipeline is not valid.", verdict));
    }
    let mut overrides: Parameters = document.parameters.clone();
    overrides.retain(|name, _| new.parameters.contains_key(name));
    let job = job::Model {
        id: new_id(),
        organization_id: tx.organization(),
        folded_name: name.to_lowercase(),
        name,
        pipeline_id: new.pipeline.clone(),
        version_id: version.id,
        labels: tx.encode(&labels)?,
        libraries: tx.encode(&libraries(&document, catalog))?,
        parameters: tx.encode(&overrides)?,
        created_at: tx.now,
        revision: 0,
        phase: Phase::Inactive,
        status_since: tx.now,
        problem: None,
        run_id: None,
        run_count: 0,
        engine_id: None,
        home_engine_id: None,
        generation: 0,
        epoch: 0,
    };
    tx.insert(job.clone().into_active_model()).await?;
    vault.hold(tx, &job.id, &document).await?;
    events::append(tx, Subject::Job, &job.id, "created").await?;
    views::describe_one(tx, job).await
}

pub async fn start(tx: &Tx, id: &str) -> Result<Job> {
    let mut job = find(tx, id).await?;
    if job.signal(Signal::Start, tx.now)? {
        runs::open(tx, &mut job).await?;
        steering::steer(tx, &mut job).await?;
    }
    views::describe_one(tx, job).await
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

/// Raises the generation, which outranks any checkpoint that an engine still has.
pub async fn reset_origin(tx: &Tx, id: &str) -> Result<Job> {
    let mut job = find_inactive(tx, id, "reset its origin").await?;
    job.generation += 1;
    job.home_engine_id = None;
    job.save(tx).await?;
    checkpoints::delete(tx, &job).await?;
    events::append(tx, Subject::Job, id, "origin_reset").await?;
    views::describe_one(tx, job).await
}

pub async fn delete(tx: &Tx, vault: &Vault, id: &str) -> Result<()> {
    let mut job = find_inactive(tx, id, "delete it").await?;
    // Wins or loses against a start before anything is gone.
    job.save(tx).await?;
    checkpoints::delete(tx, &job).await?;
    runs::delete_through(tx, &job, job.run_count).await?;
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

fn libraries<'a>(document: &Pipeline, catalog: &'a Catalog) -> BTreeSet<&'a str> {
    let definitions = document.stages.iter().filter_map(|stage| catalog.stage(&stage.stage_type));
    definitions.map(|definition| definition.library.as_str()).collect()
}
