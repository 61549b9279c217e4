//! Reading a pipeline's working copy, and opening, saving and deleting its draft.

use axum::http::StatusCode;
use millrace_model::{EngineType, Pipeline};
use millrace_protocol::{DRAFT_EXISTS, OpenDraft, Permission, PipelineDetail, SYSTEM_ENGINE, SaveDraft, Subject};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, QueryFilter};

use super::entities::pipeline;
use super::{documents, find, numbering, summaries, test_records, trash, versions};
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::store::{Tx, decode, new_id};
use crate::{access, engines, organization};

pub async fn working_copy(tx: &Tx, id: &str) -> Result<PipelineDetail> {
    let row = find(tx, id).await?;
    let document = documents::load(tx, row.working_copy_id()).await?;
    detail(tx, row, document).await
}

pub(super) async fn open(tx: &Tx, vault: &Vault, id: &str, request: &OpenDraft) -> Result<PipelineDetail> {
    let mut row = find(tx, id).await?;
    let base = versions::find_version(tx, &row, &request.version).await?;
    if row.has_draft && !request.replace {
        let message = format!("This {} already has a draft. Continue with it, or replace it.", row.kind()?.noun());
        return Err(Error::refused(StatusCode::CONFLICT, DRAFT_EXISTS, message));
    }
    let document = documents::load(tx, &base.id).await?;
    trash::keep_draft(tx, vault, &row).await?;
    row.based_on = Some(base.number);
    write(tx, vault, &mut row, &document, "draft_opened").await?;
    detail(tx, row, document).await
}

/// A change to a pipeline that has no draft opens one, on its current version.
pub(super) async fn save(tx: &Tx, vault: &Vault, id: &str, draft: &SaveDraft) -> Result<PipelineDetail> {
    let mut row = find(tx, id).await?;
    let sealed = vault.seal(tx, draft.document.clone()).await?;
    let stored = documents::load(tx, row.working_copy_id()).await?;
    // This comes before the revision is checked, so that a save whose answer was lost can be sent again.
    if tx.encode(&sealed)? == tx.encode(&stored)? {
        // Makes sure that the revision in the answer is that of the document just compared.
        let values = pipeline::ActiveModel { stamp: Set(row.stamp.clone()), ..Default::default() };
        tx.swap(tx.update(id, values).filter(pipeline::Column::Stamp.eq(&row.stamp))).await?;
    } else {
        row.check_revision(draft.revision)?;
        test_records::check_gained(tx, &stored, &sealed).await?;
        write(tx, vault, &mut row, &sealed, "saved").await?;
    }
    detail(tx, row, sealed).await
}

/// Makes a sealed document the draft.
pub(super) async fn write(
    tx: &Tx,
    vault: &Vault,
    row: &mut pipeline::Model,
    sealed: &Pipeline,
    action: &'static str,
) -> Result<()> {
    row.follow(tx, sealed)?;
    row.has_draft = true;
    row.save(tx, action).await?;
    documents::put(tx, vault, &row.id, &row.id, sealed).await
}

/// Moves the draft to the trash, or the whole pipeline if it has nothing else.
pub(super) async fn delete(tx: &Tx, vault: &Vault, id: &str) -> Result<()> {
    let mut row = find(tx, id).await?;
    if !row.has_draft {
        return Err(Error::conflict(format!("This {} has no draft to delete.", row.kind()?.noun())));
    }
    let Some(current) = versions::current(tx, &row).await? else { return trash::delete_pipeline(tx, vault, id).await };
    trash::keep_draft(tx, vault, &row).await?;
    row.follow(tx, &documents::load(tx, &current.id).await?)?;
    (row.has_draft, row.based_on) = (false, Some(current.number));
    row.save(tx, "draft_deleted").await?;
    documents::delete(tx, vault, id).await
}

pub(super) async fn set_authoring_engine(tx: &Tx, id: &str, engine: Option<&str>) -> Result<()> {
    let mut row = find(tx, id).await?;
    check_authoring_engine(tx, engine, decode(&row.engine_type)?).await.map_err(|error| error.at("engine"))?;
    row.authoring_engine_id = engine.map(str::to_owned);
    row.save(tx, "authoring_engine_changed").await
}

/// Unsets an engine that has been removed wherever it was the authoring engine.
pub async fn forget_engine(tx: &Tx, engine: &str) -> Result<()> {
    let values = pipeline::ActiveModel { authoring_engine_id: Set(None), stamp: Set(new_id()), ..Default::default() };
    tx.update_all(values).filter(pipeline::Column::AuthoringEngineId.eq(engine)).exec(tx).await?;
    Ok(())
}

pub(super) async fn check_authoring_engine(tx: &Tx, engine: Option<&str>, wanted: EngineType) -> Result<()> {
    let found = match engine {
        None => wanted,
        Some(SYSTEM_ENGINE) if organization::settings(tx).await?.system_engine => wanted,
        Some(SYSTEM_ENGINE) => {
            return Err(Error::conflict("The system engine is turned off. Choose a registered engine."));
        }
        Some(id) => {
            access::require(tx, Subject::Engine, id, Permission::Read).await?;
            engines::get(tx, id).await?.profile.engine_type
        }
    };
    if found != wanted {
        return Err(Error::conflict(format!("That is a {} engine. Choose a {} one.", found.label(), wanted.label())));
    }
    Ok(())
}

pub(super) async fn detail(tx: &Tx, row: pipeline::Model, document: Pipeline) -> Result<PipelineDetail> {
    let (next_number, _) = numbering::next(tx, &row, row.based_on.as_deref()).await?;
    let (revision, based_on) = (row.revision, versions::base_of(tx, &row).await?);
    Ok(PipelineDetail { summary: summaries::of(tx, row).await?, revision, document, based_on, next_number })
}
