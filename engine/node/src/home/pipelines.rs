//! Creating, saving and deleting local pipelines. All of it blocks.

use std::sync::Arc;

use axum::http::StatusCode;
use millrace_model::{FORMAT, Pipeline, PipelineKind};
use millrace_protocol::{Duplicate, NewPipeline, SaveDraft};

use super::account::name_of;
use super::disk;
use super::folder::Filed;
use super::views::controlled_job;
use crate::api::Refusal;
use crate::{Engine, lock};

impl Filed {
    pub fn readable(&self) -> Result<Arc<Pipeline>, Refusal> {
        self.document.clone().map_err(|fault| Refusal::new(StatusCode::UNPROCESSABLE_ENTITY, "unreadable", fault))
    }

    pub(super) fn check_revision(&self, expected: Option<i64>) -> Result<(), Refusal> {
        if expected.is_some_and(|expected| expected != self.revision) {
            return Err(Refusal::conflict("This pipeline's file was changed meanwhile. Reload it to see how."));
        }
        Ok(())
    }
}

/// A pipeline that may be changed here.
pub fn own(engine: &Engine, id: &str) -> Result<Filed, Refusal> {
    if controlled_job(id).is_some() {
        let message = "The hub controls this pipeline. Here it can only be watched and stopped.";
        return Err(Refusal::new(StatusCode::FORBIDDEN, "forbidden", message));
    }
    engine.home.folder.read(id)
}

/// Gives the id.
pub fn create(engine: &Engine, new: NewPipeline) -> Result<String, Refusal> {
    let start = match (new.document, &new.sample) {
        (Some(document), _) => document,
        (None, Some(sample)) => {
            let found = engine.home.samples.iter().find(|(id, _)| id == sample);
            found.ok_or_else(|| Refusal::bad_request("sample", "There is no such sample."))?.1.clone()
        }
        (None, None) => Pipeline { kind: new.kind, engine: engine.driver().engine_type(), ..Pipeline::new("") },
    };
    let description = if new.description.is_empty() { start.description.clone() } else { new.description };
    add(engine, Pipeline { name: name_of("name", &new.name)?, description, ..start })
}

/// The copy is a local pipeline, with no history.
pub fn duplicate(engine: &Engine, id: &str, Duplicate { name, version }: &Duplicate) -> Result<String, Refusal> {
    let document = match version {
        Some(version) => engine.home.version(id, version)?.document,
        None => Arc::unwrap_or_clone(own(engine, id)?.readable()?),
    };
    add(engine, Pipeline { name: name_of("name", name)?, ..document })
}

pub(super) fn add(engine: &Engine, document: Pipeline) -> Result<String, Refusal> {
    let (home, sealed) = (&engine.home, sealed(engine, document)?);
    let _turn = lock(&home.editing);
    // A file that has gone may come back with another branch, and must then find its own offset and history.
    let id = home.folder.free_id(&sealed.name, |id| !home.state_of(id).exists())?;
    home.folder.write(&id, &sealed).map(|()| id)
}

pub fn save(engine: &Engine, id: &str, SaveDraft { revision, document }: SaveDraft) -> Result<(), Refusal> {
    let (home, sealed) = (&engine.home, sealed(engine, document)?);
    let _turn = lock(&home.editing);
    let filed = own(engine, id)?;
    // This comes before the revision is checked, so that a save whose answer was lost can be sent again.
    if filed.readable()?.to_yaml() == sealed.to_yaml() {
        return Ok(());
    }
    filed.check_revision(Some(revision))?;
    home.folder.write(id, &sealed)
}

/// Its files go to the trash. Its offset, error records and history are removed.
pub fn delete(engine: &Engine, id: &str) -> Result<(), Refusal> {
    let home = &engine.home;
    let _turn = lock(&home.editing);
    own(engine, id)?;
    home.runs.forget(id)?;
    home.folder.remove(id)?;
    Ok(disk::remove(&home.state_of(id))?)
}

fn sealed(engine: &Engine, document: Pipeline) -> Result<Pipeline, Refusal> {
    let driver = engine.driver();
    let (own_type, wanted) = (driver.engine_type().label(), document.engine.label());
    let refusal = match document.excess() {
        Some(excess) => Some(("stages", excess)),
        None if document.format > FORMAT => Some(("format", "It is in a newer format. Upgrade the engine.".to_owned())),
        None if document.kind == PipelineKind::Fragment => Some(("kind", "Only a hub keeps fragments.".to_owned())),
        None if own_type != wanted => Some(("engine", format!("It is for {wanted}, and this is a {own_type} engine."))),
        None => None,
    };
    match refusal {
        Some((field, message)) => Err(Refusal::bad_request(field, message)),
        None => Ok(engine.home.vault.seal(document, driver.catalog())?),
    }
}
