//! The pipeline store. A pipeline or fragment has valid, immutable versions and at most one draft, which may be in any
//! state. Its working copy is the draft, or else the current version.
//!
//! Whatever changes anything of a pipeline's first swaps the pipeline's row, so changes to one pipeline take turns.

mod adoption;
mod commits;
mod connection_uses;
mod creation;
mod documents;
mod drafts;
mod entities;
mod export;
mod filing;
mod fragments;
mod import;
pub mod kept;
mod labels;
mod numbering;
mod publishing;
mod routes;
mod samples;
mod summaries;
mod test_records;
mod trash;
mod uses;
pub mod versions;

use millrace_model::{EngineType, FORMAT, Pipeline, PipelineKind};
use millrace_protocol::{Permission, Subject};
use sea_orm::ActiveValue::{NotSet, Set};
use sea_orm::{ActiveModelTrait, ColumnTrait, IntoActiveModel, QueryFilter, Select};

pub use adoption::{Adopted, Kin, adopt};
pub use connection_uses::uses_of_connection;
pub use drafts::{forget_engine, working_copy};
pub use export::portable;
pub use routes::routes;
pub use trash::prune as prune_trash;

use crate::error::{Error, Result};
use crate::store::{Tx, decode, new_id};
use crate::{access, events, text};
use entities::pipeline;

/// Comes before making a job depend on a pipeline, so that it or the deletion of the pipeline or a version fails.
pub async fn claim(tx: &Tx, id: &str) -> Result<()> {
    let row = find_readable(tx, id).await?;
    if row.kind()? == PipelineKind::Fragment {
        return Err(Error::conflict("A fragment cannot run by itself. Use it in a pipeline, and run that."));
    }
    row.keep(tx).await
}

/// The id of the engine that the pipeline is designed with.
pub async fn authoring_engine(tx: &Tx, id: &str) -> Result<Option<String>> {
    Ok(find(tx, id).await?.authoring_engine_id)
}

pub async fn name(tx: &Tx, id: &str) -> Result<String> {
    Ok(find(tx, id).await?.name)
}

/// For a pipeline that no route's rule has covered.
async fn find_readable(tx: &Tx, id: &str) -> Result<pipeline::Model> {
    access::require(tx, Subject::Pipeline, id, Permission::Read).await?;
    find(tx, id).await
}

async fn find(tx: &Tx, id: &str) -> Result<pipeline::Model> {
    tx.get(pipeline::Entity, id).await?.filter(|row| !row.in_trash).ok_or_else(|| Error::not_found("pipeline"))
}

/// Those that the acting user may read, outside the trash.
async fn listed(tx: &Tx) -> Result<Select<pipeline::Entity>> {
    let readable = access::readable(tx, Subject::Pipeline, pipeline::Column::Id).await?;
    Ok(tx.find(pipeline::Entity).filter(pipeline::Column::InTrash.eq(false)).filter(readable))
}

impl pipeline::Model {
    fn kind(&self) -> Result<PipelineKind> {
        decode(&self.kind)
    }

    fn working_copy_id(&self) -> &str {
        self.published_id.as_ref().filter(|_| !self.has_draft).unwrap_or(&self.id)
    }

    fn check_revision(&self, expected: i64) -> Result<()> {
        if self.revision == expected {
            return Ok(());
        }
        let noun = self.kind()?.noun();
        let message = format!("This {noun} was saved from somewhere else meanwhile. Reload it to see those changes.");
        Err(Error::conflict(message).at("revision"))
    }

    /// Takes note that the user has made `document` the working copy. The caller then saves.
    fn follow(&mut self, tx: &Tx, document: &Pipeline) -> Result<()> {
        if document.format > FORMAT {
            let message =
                format!("The document is in format {}, and this hub reads {FORMAT}. Upgrade the hub.", document.format);
            return Err(Error::bad_request(message).at("format"));
        }
        let kind = self.kind()?;
        if document.kind != kind {
            let message = format!("A {} cannot become a {}. Create a new one.", kind.noun(), document.kind.noun());
            return Err(Error::bad_request(message).at("kind"));
        }
        let engine_type: EngineType = decode(&self.engine_type)?;
        if document.engine != engine_type {
            let message =
                format!("This {} is for {}, and stays so. Create a new one.", kind.noun(), engine_type.label());
            return Err(Error::bad_request(message).at("engine"));
        }
        self.name = text::within("name", &document.name, text::MAX_NAME_CHARS)?;
        self.folded_name = self.name.to_lowercase();
        self.description = text::prose("description", &document.description)?;
        self.stage_count = document.stages.len() as i64;
        self.revision += 1;
        (self.updated_at, self.updated_by) = (tx.now, tx.user()?);
        Ok(())
    }

    /// Writes the row, provided that nothing else has since it was read, and announces `action`.
    async fn save(&mut self, tx: &Tx, action: &'static str) -> Result<()> {
        let read = std::mem::replace(&mut self.stamp, new_id());
        let values = pipeline::ActiveModel { id: NotSet, ..self.clone().into_active_model().reset_all() };
        tx.swap(tx.update(&self.id, values).filter(pipeline::Column::Stamp.eq(read))).await?;
        events::append(tx, Subject::Pipeline, &self.id, &self.name, action).await
    }

    /// Keeps the pipeline, and the versions that are read from now on, from being deleted unawares.
    async fn keep(&self, tx: &Tx) -> Result<()> {
        let values = pipeline::ActiveModel { stamp: Set(new_id()), ..Default::default() };
        tx.swap(tx.update(&self.id, values).filter(pipeline::Column::InTrash.eq(false))).await
    }
}
