//! Creating, saving and deleting pipelines' working copies.

use millrace_model::{FORMAT, Pipeline};
use millrace_protocol::{PipelineDetail, SaveDraft, Subject};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, QueryFilter};

use super::entities::pipeline;
use super::{documents, find, summaries, versions};
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::store::{Tx, new_id};
use crate::{engines, events, jobs, text};

pub async fn create(tx: &Tx, vault: &Vault, document: &Pipeline, engine: Option<&str>) -> Result<PipelineDetail> {
    let (id, heading) = (new_id(), heading(tx, document)?);
    let sealed = vault.seal(tx, document.clone()).await?;
    tx.insert(pipeline::ActiveModel {
        id: Set(id.clone()),
        organization_id: Set(tx.organization()),
        revision: Set(1),
        version_count: Set(0),
        has_draft: Set(true),
        authoring_engine_id: Set(registered(tx, engine).await.map_err(|error| error.at("authoring_engine"))?),
        ..heading
    })
    .await?;
    documents::insert(tx, vault, &id, &sealed).await?;
    events::append(tx, Subject::Pipeline, &id, "created").await?;
    with_summary(tx, find(tx, &id).await?, sealed).await
}

pub async fn get(tx: &Tx, id: &str) -> Result<PipelineDetail> {
    with_summary(tx, find(tx, id).await?, documents::load(tx, id).await?).await
}

pub async fn save(tx: &Tx, vault: &Vault, id: &str, draft: &SaveDraft) -> Result<PipelineDetail> {
    let row = find(tx, id).await?;
    let heading = heading(tx, &draft.document)?;
    let sealed = vault.seal(tx, draft.document.clone()).await?;
    // This comes before the revision is checked, so that a save whose answer was lost can be sent again.
    if tx.encode(&sealed)? == tx.encode(&documents::load(tx, id).await?)? {
        // Makes sure that the revision in the answer is that of the document just compared.
        swap(tx, &row, pipeline::ActiveModel { revision: Set(row.revision), ..Default::default() }).await?;
        return with_summary(tx, row, sealed).await;
    }
    check_revision(&row, draft.revision)?;
    let has_draft = match &row.published_id {
        Some(version) => documents::load(tx, version).await? != sealed,
        None => true,
    };
    swap(tx, &row, pipeline::ActiveModel { revision: Set(row.revision + 1), has_draft: Set(has_draft), ..heading })
        .await?;
    documents::replace(tx, vault, id, &sealed).await?;
    events::append(tx, Subject::Pipeline, id, "saved").await?;
    with_summary(tx, find(tx, id).await?, sealed).await
}

pub async fn set_authoring_engine(tx: &Tx, id: &str, engine: Option<&str>) -> Result<()> {
    let row = find(tx, id).await?;
    let engine = registered(tx, engine).await.map_err(|error| error.at("engine"))?;
    swap(tx, &row, pipeline::ActiveModel { authoring_engine_id: Set(engine), ..Default::default() }).await?;
    events::append(tx, Subject::Pipeline, id, "authoring_engine_changed").await
}

/// Unsets an engine that has been removed wherever it was the authoring engine.
pub async fn forget_engine(tx: &Tx, engine: &str) -> Result<()> {
    let values = pipeline::ActiveModel { authoring_engine_id: Set(None), ..Default::default() };
    tx.update_all(values).filter(pipeline::Column::AuthoringEngineId.eq(engine)).exec(tx).await?;
    Ok(())
}

pub async fn delete(tx: &Tx, vault: &Vault, id: &str) -> Result<()> {
    let row = find(tx, id).await?;
    let users = jobs::some_using(tx, id).await?;
    if !users.is_empty() {
        return Err(Error::conflict(format!(
            "This pipeline is used by {}. Delete its jobs first.",
            text::quoted(&users)
        )));
    }
    // Wins or loses against a save or a publication before anything is gone.
    swap(tx, &row, pipeline::ActiveModel { revision: Set(row.revision + 1), ..Default::default() }).await?;
    versions::delete_all(tx, vault, id).await?;
    documents::delete(tx, vault, id).await?;
    tx.delete(pipeline::Entity, id).exec(tx).await?;
    events::append(tx, Subject::Pipeline, id, "deleted").await
}

pub(super) fn check_revision(row: &pipeline::Model, expected: i64) -> Result<()> {
    if row.revision == expected {
        return Ok(());
    }
    Err(Error::conflict("This pipeline was saved from somewhere else meanwhile. Reload it to see those changes.")
        .at("revision"))
}

/// Writes `values`, provided that the pipeline has been neither saved nor published since `row` was read.
pub(super) async fn swap(tx: &Tx, row: &pipeline::Model, values: pipeline::ActiveModel) -> Result<()> {
    let update = tx.update(&row.id, values).filter(pipeline::Column::Revision.eq(row.revision));
    tx.swap(update.filter(pipeline::Column::VersionCount.eq(row.version_count))).await
}

/// The columns that follow from the document, and from who is saving it.
fn heading(tx: &Tx, document: &Pipeline) -> Result<pipeline::ActiveModel> {
    if document.format > FORMAT {
        let message =
            format!("The document is in format {}, and this hub reads {FORMAT}. Upgrade the hub.", document.format);
        return Err(Error::bad_request(message).at("format"));
    }
    let name = text::within("name", &document.name, text::MAX_NAME_CHARS)?;
    Ok(pipeline::ActiveModel {
        folded_name: Set(name.to_lowercase()),
        name: Set(name),
        description: Set(text::prose("description", &document.description)?),
        engine_type: Set(tx.encode(&document.engine)?),
        stage_count: Set(document.stages.len() as i64),
        updated_at: Set(tx.now),
        updated_by: Set(tx.user()?),
        ..Default::default()
    })
}

async fn registered(tx: &Tx, engine: Option<&str>) -> Result<Option<String>> {
    match engine {
        Some(id) => Ok(Some(engines::get(tx, id).await?.id)),
        None => Ok(None),
    }
}

async fn with_summary(tx: &Tx, row: pipeline::Model, document: Pipeline) -> Result<PipelineDetail> {
    let revision = row.revision;
    Ok(PipelineDetail { summary: summaries::describe(tx, vec![row]).await?.remove(0), revision, document })
}
