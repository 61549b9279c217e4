//! Test runs of drafts. A pipeline's draft run is a job with no version: each start takes the draft as it is then, and
//! goes straight to the authoring engine.

use millrace_protocol::{Engine, Job, Named, PipelineDetail, SYSTEM_ENGINE, StartDraftRun, Subject};
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter};

use super::entities::job;
use super::phase::{Phase, Signal};
use super::plan::Plan;
use super::{checkpoints, commands, runs, steering, views};
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::store::{Tx, is_id};
use crate::{Hub, engines, events, pipelines, text};

/// A draft run's name is this, and the name that its pipeline had at the last start.
pub const NAME_PREFIX: &str = "Draft Run for ";

pub async fn get(tx: &Tx, pipeline: &str) -> Result<Option<Job>> {
    match find(tx, pipeline).await? {
        Some(job) => views::describe_one(tx, job).await.map(Some),
        None => Ok(None),
    }
}

pub async fn start(tx: &Tx, hub: &Hub, pipeline: &str, request: &StartDraftRun) -> Result<Job> {
    pipelines::claim(tx, pipeline).await?;
    let draft = pipelines::working_copy(tx, pipeline).await?;
    check_is_draft(&draft, request.revision)?;
    let chosen = request.engine.as_deref().or(draft.summary.authoring_engine.as_deref());
    let engine = authoring_engine(tx, chosen).await.map_err(|error| error.at("engine"))?;
    let version = Named { id: Job::DRAFT.to_owned(), name: format!("{}-DRAFT", draft.next_number) };
    let plan = Plan { version, document: draft.document, overrides: Default::default() };
    let plan = plan.with_values(tx, hub, &request.parameters).await?;
    check_libraries(&engine, plan.libraries(hub.system.catalog()))?;

    let mut job = inactive_or_new(tx, pipeline).await?;
    job.set_name(NAME_PREFIX.chars().chain(plan.document.name.chars()).take(text::MAX_NAME_CHARS).collect());
    plan.give_to(tx, hub, &mut job).await?;
    if request.reset_origin {
        checkpoints::reset(tx, &mut job).await?;
    }
    job.signal(Signal::Start, tx.now)?;
    runs::open(tx, hub, &mut job, &plan, tx.user()?).await?;
    steering::place(tx, &mut job, Named { id: engine.id, name: engine.profile.name }).await?;
    views::describe_one(tx, job).await
}

/// Deletes the pipeline's draft run, if it has one. One that is going is a conflict.
pub async fn remove_draft_run(tx: &Tx, vault: &Vault, pipeline: &str) -> Result<()> {
    match find(tx, pipeline).await? {
        Some(job) if job.phase == Phase::Inactive => commands::delete(tx, vault, &job.id).await,
        Some(_) => Err(Error::conflict("A test run of this pipeline is going. Stop it first.")),
        None => Ok(()),
    }
}

async fn find(tx: &Tx, pipeline: &str) -> Result<Option<job::Model>> {
    if !is_id(pipeline) {
        return Ok(None);
    }
    Ok(tx.find(job::Entity).filter(job::Column::DraftOf.eq(pipeline)).one(tx).await?)
}

async fn inactive_or_new(tx: &Tx, pipeline: &str) -> Result<job::Model> {
    let Some(job) = find(tx, pipeline).await? else {
        let job = job::Model { draft_of: Some(pipeline.to_owned()), ..job::Model::new(tx, pipeline) };
        tx.insert(job.clone().into_active_model()).await?;
        events::append(tx, Subject::Job, &job.id, "created").await?;
        return Ok(job);
    };
    if job.phase != Phase::Inactive {
        return Err(Error::conflict("A test run of this pipeline is going. Stop it before you start another."));
    }
    Ok(job)
}

fn check_is_draft(draft: &PipelineDetail, revision: Option<i64>) -> Result<()> {
    if !draft.summary.has_draft {
        return Err(Error::conflict(
            "This pipeline is published and has no draft to test. Edit it, or create a job for a version.",
        ));
    }
    if revision.is_some_and(|revision| revision != draft.revision) {
        let message = "This pipeline was saved from somewhere else meanwhile. Reload it to see what would run.";
        return Err(Error::conflict(message).at("revision"));
    }
    Ok(())
}

async fn authoring_engine(tx: &Tx, id: Option<&str>) -> Result<Engine> {
    let engine = match id {
        None => return Err(Error::conflict("This pipeline has no authoring engine to run on. Choose one.")),
        Some(SYSTEM_ENGINE) => {
            return Err(Error::conflict("The system engine runs no pipelines. Choose a registered authoring engine."));
        }
        Some(id) => engines::get(tx, id).await?,
    };
    let name = &engine.profile.name;
    if !engine.profile.can_author() {
        return Err(Error::conflict(format!(
            "The authoring engine “{name}” is too old. Upgrade it, or choose another."
        )));
    }
    if !engine.online {
        return Err(Error::conflict(format!("The authoring engine “{name}” is offline. Start it, or choose another.")));
    }
    Ok(engine)
}

fn check_libraries(engine: &Engine, mut needed: Vec<String>) -> Result<()> {
    needed.retain(|library| !engine.profile.libraries.contains(library));
    if needed.is_empty() {
        return Ok(());
    }
    let (name, missing) = (&engine.profile.name, text::quoted(&needed));
    let message = format!("The authoring engine “{name}” lacks these stage libraries: {missing}. Choose another.");
    Err(Error::conflict(message).at("engine"))
}
