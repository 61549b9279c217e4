//! Opening, chronicling and closing a job's runs. The latest keeps a copy of its document and holds that document's
//! secrets, so nothing that is done to the job or its pipeline changes a run in progress.

use millrace_model::Pipeline;
use millrace_protocol::{Named, Outcome, RunEvent, SYSTEM_ENGINE, Subject, Totals};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter};

use super::course::{Note, Rules};
use super::entities::{document, job, run};
use super::loaded::Loaded;
use super::plan::Plan;
use super::{instances, offsets};
use crate::error::{Error, Result};
use crate::metrics::ledger;
use crate::secrets::Vault;
use crate::store::{Tx, decode, new_id};
use crate::{Hub, connections, engines, events, organization, pipelines};

/// A run keeps this many of its first events, and of its last.
const FIRST_EVENTS_KEPT: usize = 50;
const LAST_EVENTS_KEPT: usize = 250;
const MAX_EVENT_CHARS: usize = 1000;

/// Gives the job a new run, and tells by what rules it is to go. The caller then starts the course, and saves.
pub async fn open(tx: &Tx, hub: &Hub, job: &mut Loaded, plan: &Plan, user: String) -> Result<Rules> {
    connections::check_readable(tx, &plan.document).await?;
    let (filled, catalog) = (plan.filled(), hub.system.catalog());
    let stages = filled.expanded(catalog).stages.into_iter();
    let stages: Vec<_> = stages.map(|stage| Named { name: stage.title().to_owned(), id: stage.id }).collect();
    let run = run::Model {
        id: new_id(),
        organization_id: tx.organization(),
        job_id: job.row.id.clone(),
        number: job.row.run_count + 1,
        started_at: tx.take_turn().await?,
        started_by: user.clone(),
        version: tx.encode(&plan.version)?,
        parameters: tx.encode(&filled.parameters)?,
        stages: tx.encode(&stages)?,
        engines: "[]".to_owned(),
        events: "[]".to_owned(),
        ..Default::default()
    };
    let copy = document::Model {
        id: run.id.clone(),
        organization_id: tx.organization(),
        body: tx.encode(&plan.document.clone().without_tests())?,
    };
    if job.row.draft_of.is_none() {
        // Boxed, so that the futures of all who save a job stay small.
        Box::pin(begin_in_ledger(tx, hub, job, &filled)).await?;
    }
    job.row.run_count = run.number;
    if let Some(previous) = job.row.run_id.replace(run.id.clone()) {
        delete_document(tx, &hub.vault, &previous).await?;
        delete_through(tx, &job.row, run.number - i64::from(organization::settings(tx).await?.runs_kept)).await?;
        instances::clear_counts(tx, &job.row.id).await?;
    }
    hub.vault.hold(tx, &job.row.id, &run.id, &filled).await?;
    tx.insert(run.into_active_model()).await?;
    tx.insert(copy.into_active_model()).await?;
    instances::provide(tx, &job.row.id, job.settings.instance_count).await?;
    Ok(Rules {
        settings: job.settings.clone(),
        engine_type: plan.document.engine,
        libraries: plan.document.libraries(catalog),
        user,
        only_engine: None,
        authoring_version: authoring_version(tx, &job.row.pipeline_id).await?,
    })
}

/// Adds to the latest run's story and announces it. With an outcome, also closes the run with its counts and offsets.
pub async fn chronicle(
    tx: &Tx,
    hub: &Hub,
    job: &Loaded,
    mut notes: Vec<Note>,
    outcome: Option<&Outcome>,
) -> Result<()> {
    notes.extend(outcome.map(closing_note));
    if notes.is_empty() {
        return Ok(());
    }
    let (run, at) = (latest(tx, &job.row).await?, tx.take_turn().await?);
    let mut engines: Vec<Named> = decode(&run.engines)?;
    for engine in job.course.slots.iter().filter_map(|slot| slot.engine.as_ref()) {
        if !engines.contains(engine) {
            engines.push(engine.clone());
        }
    }
    let mut story: Vec<RunEvent> = decode(&run.events)?;
    story.extend(notes.iter().map(|note| RunEvent {
        at,
        instance: note.instance,
        action: note.action.to_owned(),
        message: note.message.chars().take(MAX_EVENT_CHARS).collect(),
    }));
    if story.len() > FIRST_EVENTS_KEPT + LAST_EVENTS_KEPT {
        story.drain(FIRST_EVENTS_KEPT..story.len() - LAST_EVENTS_KEPT);
    }
    let values = match outcome {
        Some(outcome) => closing_values(tx, hub, job, outcome, at).await?,
        None => Default::default(),
    };
    let values = run::ActiveModel { engines: Set(tx.encode(&engines)?), events: Set(tx.encode(&story)?), ..values };
    tx.swap(tx.update(&run.id, values)).await?;
    notes.dedup_by_key(|note| note.action);
    for note in notes {
        events::append(tx, Subject::Job, &job.row.id, &job.row.name, note.action).await?;
    }
    Ok(())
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

pub async fn delete_all(tx: &Tx, vault: &Vault, job: &job::Model) -> Result<()> {
    if let Some(run) = &job.run_id {
        delete_document(tx, vault, run).await?;
    }
    delete_through(tx, job, job.run_count).await
}

/// The last run's counts must still be there.
async fn begin_in_ledger(tx: &Tx, hub: &Hub, job: &Loaded, document: &Pipeline) -> Result<()> {
    let previous = instances::first(tx, &job.row.id, u32::MAX).await?;
    let previous = previous.iter().map(|row| row.read_counts()).collect::<Result<_>>()?;
    let destinations = ledger::destinations(tx, hub, document).await?;
    ledger::begin_run(tx, &job.row.id, previous, job.settings.instance_count, destinations).await
}

fn closing_note(outcome: &Outcome) -> Note {
    let (action, message) = match outcome {
        Outcome::Finished => ("finished", "The run has finished."),
        Outcome::Stopped => ("stopped", "The run has stopped."),
        Outcome::Failed(_) => ("failed", "The run has failed."),
    };
    Note { instance: None, action, message: message.to_owned() }
}

async fn closing_values(tx: &Tx, hub: &Hub, job: &Loaded, outcome: &Outcome, at: i64) -> Result<run::ActiveModel> {
    let rows = instances::first(tx, &job.row.id, job.course.rules.settings.instance_count).await?;
    let counts = rows.iter().map(|row| row.read_counts()).collect::<Result<Vec<_>>>()?;
    let records: Totals = counts.iter().map(|instance| instance.counts.records).sum();
    Ok(run::ActiveModel {
        ended_at: Set(Some(at)),
        outcome: Set(Some(tx.encode(outcome)?)),
        records: Set(Some(tx.encode(&records)?)),
        instances: Set(Some(tx.encode(&counts)?)),
        // Offsets too large to keep twice must not keep the run from closing.
        offsets: Set(tx.encode(&offsets::shown(hub, &rows)?).ok()),
        ..Default::default()
    })
}

async fn authoring_version(tx: &Tx, pipeline: &str) -> Result<Option<String>> {
    match pipelines::authoring_engine(tx, pipeline).await?.as_deref() {
        None => Ok(None),
        Some(SYSTEM_ENGINE) => Ok(Some(env!("CARGO_PKG_VERSION").to_owned())),
        Some(id) => match engines::get(tx, id).await {
            // It is being removed.
            Err(Error::Refused(..)) => Ok(None),
            found => Ok(Some(found?.profile.version)),
        },
    }
}

async fn delete_document(tx: &Tx, vault: &Vault, run: &str) -> Result<()> {
    tx.delete(document::Entity, run).exec(tx).await?;
    vault.release(tx, run).await
}

/// Deletes the job's runs up to the one with this number.
async fn delete_through(tx: &Tx, job: &job::Model, number: i64) -> Result<()> {
    let runs = tx.delete_all(run::Entity).filter(run::Column::JobId.eq(&job.id));
    runs.filter(run::Column::Number.lte(number)).exec(tx).await?;
    Ok(())
}

fn id(job: &job::Model) -> Result<&str> {
    job.run_id.as_deref().ok_or_else(|| Error::internal(format!("the job {} has no run", job.id)))
}
