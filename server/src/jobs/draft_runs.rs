//! Test runs of drafts. A pipeline's draft run is a job with no version: each start takes the draft as it is then, and
//! goes straight to the authoring engine.

use millrace_protocol::{Engine, Job, Named, Permission, PipelineDetail, SYSTEM_ENGINE, StartDraftRun, Subject};
use sea_orm::{ColumnTrait, QueryFilter};

use super::course::Rules;
use super::entities::job;
use super::loaded::Loaded;
use super::plan::Plan;
use super::{editing, offsets, runs, steering, views};
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::store::{Tx, is_id};
use crate::{Hub, access, engines, pipelines, text};

/// A draft run's name is this, and the name that its pipeline had at the last start.
pub const NAME_PREFIX: &str = "Draft Run for ";

pub async fn get(tx: &Tx, pipeline: &str) -> Result<Option<Job>> {
    pipelines::name(tx, pipeline).await?;
    match find(tx, pipeline).await? {
        Some(job) => views::describe_one(tx, job).await.map(Some),
        None => Ok(None),
    }
}

pub async fn start(tx: &Tx, hub: &Hub, pipeline: &str, request: &StartDraftRun) -> Result<Job> {
    let now = tx.take_turn().await?;
    pipelines::claim(tx, pipeline).await?;
    let draft = pipelines::working_copy(tx, pipeline).await?;
    check_is_draft(&draft, request.revision)?;
    let chosen = request.engine.as_deref().or(draft.summary.authoring_engine.as_deref());
    let engine = authoring_engine(tx, chosen).await.map_err(|error| error.at("engine"))?;
    let version = Named { id: Job::DRAFT.to_owned(), name: format!("{}-DRAFT", draft.next_number) };
    let plan = Plan { version, document: draft.document, overrides: Default::default() };
    let plan = plan.with_values(tx, hub, &request.parameters).await?;
    check_libraries(&engine, plan.document.libraries(hub.system.catalog()))?;

    let mut job = inactive_or_new(tx, pipeline, now).await?;
    job.set_name(NAME_PREFIX.chars().chain(plan.document.name.chars()).take(text::MAX_NAME_CHARS).collect());
    plan.give_to(tx, hub, &mut job.row).await?;
    if request.reset_origin {
        offsets::reset(tx, &mut job).await?;
    }
    let rules = runs::open(tx, hub, &mut job, &plan, tx.user()?).await?;
    job.course.start(Rules { only_engine: Some(engine.id), authoring_version: None, ..rules }, now);
    steering::conclude(tx, hub, job).await
}

/// Deletes the pipeline's draft run, if it has one. One that is going is a conflict.
pub async fn remove_draft_run(tx: &Tx, vault: &Vault, pipeline: &str) -> Result<()> {
    tx.take_turn().await?;
    match find(tx, pipeline).await? {
        Some(job) if job.course.status.is_inactive() => editing::erase(tx, vault, &job).await,
        Some(_) => Err(Error::conflict("A test run of this pipeline is going. Stop it first.")),
        None => Ok(()),
    }
}

async fn find(tx: &Tx, pipeline: &str) -> Result<Option<Loaded>> {
    if !is_id(pipeline) {
        return Ok(None);
    }
    Ok(Loaded::all(tx, tx.find(job::Entity).filter(job::Column::DraftOf.eq(pipeline))).await?.pop())
}

async fn inactive_or_new(tx: &Tx, pipeline: &str, now: i64) -> Result<Loaded> {
    let Some(mut job) = find(tx, pipeline).await? else {
        let mut job = Loaded::new(tx, pipeline);
        job.row.draft_of = Some(pipeline.to_owned());
        job.insert(tx).await?;
        return Ok(job);
    };
    // Testing again is all the acknowledgement that a test needs.
    let is_going = |_| Error::conflict("A test run of this pipeline is going. Stop it before you start another.");
    job.course.acknowledge(now).map_err(is_going)?;
    job.course.notes.clear();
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
        Some(id) => {
            access::require(tx, Subject::Engine, id, Permission::Execute).await?;
            engines::get(tx, id).await?
        }
    };
    let name = &engine.profile.name;
    if !engine.profile.can_author() {
        return Err(Error::conflict(format!(
            "The authoring engine “{name}” is too old. Upgrade it, or choose another."
        )));
    }
    if !engine.is_online() {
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
    let message = format!(
        "The authoring engine “{name}” lacks these stage libraries: {missing}. Install them, or choose another."
    );
    Err(Error::conflict(message).at("engine"))
}
