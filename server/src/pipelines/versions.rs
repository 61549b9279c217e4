//! What has been published: reading, tagging and deleting it.

use std::collections::{BTreeSet, HashMap};

use millrace_model::EngineType;
use millrace_protocol::{Named, Version, VersionDetail};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, Select};

use super::entities::{pipeline, version};
use super::{documents, find, numbering, trash, uses};
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::security::users;
use crate::store::{Tx, decode};
use crate::text;

/// Newest first.
pub(super) async fn list(tx: &Tx, pipeline: &str) -> Result<Vec<Version>> {
    describe(tx, rows_of(tx, &find(tx, pipeline).await?.id).all(tx).await?).await
}

/// The version with this id or, without one, the current one.
pub async fn get(tx: &Tx, pipeline: &str, id: Option<&str>) -> Result<VersionDetail> {
    let pipeline = find(tx, pipeline).await?;
    let noun = pipeline.kind()?.noun();
    let id = id.or(pipeline.published_id.as_deref());
    let id = id.ok_or_else(|| Error::conflict(format!("This {noun} has no version yet. Publish it first.")))?;
    let row = find_version(tx, &pipeline, id).await?;
    let (next_number, _) = numbering::next(tx, &pipeline, Some(&row.number)).await?;
    Ok(VersionDetail { document: documents::load(tx, id).await?, version: described(tx, row).await?, next_number })
}

/// What to call a version in front of a user.
#[derive(Clone)]
pub struct Title {
    pub pipeline: Named,
    pub engine_type: EngineType,
    pub version: Named,
    /// The pipeline's current version.
    pub current: Named,
}

impl version::Model {
    pub(super) fn named(self) -> Named {
        Named { id: self.id, name: self.number }
    }
}

/// By the versions' ids.
pub async fn titles(tx: &Tx, ids: BTreeSet<String>) -> Result<HashMap<String, Title>> {
    let versions = tx.get_many(version::Entity, ids).await?;
    let pipelines = tx.get_many(pipeline::Entity, versions.iter().map(|row| row.pipeline_id.clone()).collect()).await?;
    let current = pipelines.iter().filter_map(|row| row.published_id.clone()).collect();
    let current = tx.get_many(version::Entity, current).await?;
    let current: HashMap<_, _> = current.into_iter().map(|row| (row.pipeline_id.clone(), row.named())).collect();
    let owners = pipelines.into_iter().map(|row| Ok((row.id, (row.name, decode(&row.engine_type)?))));
    let owners = owners.collect::<Result<HashMap<_, (String, EngineType)>>>()?;
    let title = |row: version::Model| {
        let (name, engine_type) = owners.get(&row.pipeline_id)?.clone();
        let pipeline = Named { name, id: row.pipeline_id.clone() };
        let current = current.get(&pipeline.id)?.clone();
        Some((row.id.clone(), Title { pipeline, engine_type, version: row.named(), current }))
    };
    Ok(versions.into_iter().filter_map(title).collect())
}

pub(super) async fn set_tags(tx: &Tx, pipeline: &str, id: &str, tags: &[String]) -> Result<Version> {
    let (mut pipeline, tags) = (find(tx, pipeline).await?, text::labels("tags", tags)?);
    let row = find_version(tx, &pipeline, id).await?;
    pipeline.save(tx, "tagged").await?;
    for other in rows_of(tx, &pipeline.id).all(tx).await? {
        let before: Vec<String> = decode(&other.tags)?;
        let left = before.iter().filter(|tag| !tags.contains(tag)).cloned().collect();
        let after = if other.id == id { tags.clone() } else { left };
        if after != before {
            let values = version::ActiveModel { tags: Set(tx.encode(&after)?), ..Default::default() };
            tx.swap(tx.update(&other.id, values)).await?;
        }
    }
    described(tx, version::Model { tags: tx.encode(&tags)?, ..row }).await
}

/// Deletes a version for good, unless the pipeline has nothing else: that goes to the trash.
pub(super) async fn delete(tx: &Tx, vault: &Vault, pipeline: &str, id: &str) -> Result<()> {
    let mut pipeline = find(tx, pipeline).await?;
    let row = find_version(tx, &pipeline, id).await?;
    uses::check_unused(tx, &pipeline, Some(&row)).await?;
    let current = rows_of(tx, &pipeline.id).filter(version::Column::Id.ne(id)).one(tx).await?;
    match &current {
        None if !pipeline.has_draft => return trash::delete_pipeline(tx, vault, &pipeline.id).await,
        None => pipeline.is_sample = false,
        Some(current) if pipeline.working_copy_id() == id => {
            pipeline.follow(tx, &documents::load(tx, &current.id).await?)?;
            pipeline.based_on = Some(current.number.clone());
        }
        Some(_) => {}
    }
    pipeline.published_id = current.map(|current| current.id);
    pipeline.save(tx, "version_deleted").await?;
    erase(tx, vault, id).await
}

pub(super) async fn erase(tx: &Tx, vault: &Vault, id: &str) -> Result<()> {
    tx.delete(version::Entity, id).exec(tx).await?;
    documents::delete(tx, vault, id).await
}

pub(super) async fn find_version(tx: &Tx, pipeline: &pipeline::Model, id: &str) -> Result<version::Model> {
    let row = tx.get(version::Entity, id).await?.filter(|row| row.pipeline_id == pipeline.id);
    row.ok_or_else(|| Error::not_found("version of this pipeline"))
}

pub(super) async fn current(tx: &Tx, pipeline: &pipeline::Model) -> Result<Option<version::Model>> {
    Ok(rows_of(tx, &pipeline.id).one(tx).await?)
}

/// The version that the working copy comes from, if that still exists.
pub(super) async fn base_of(tx: &Tx, pipeline: &pipeline::Model) -> Result<Option<Version>> {
    let Some(number) = &pipeline.based_on else { return Ok(None) };
    let rows = rows_of(tx, &pipeline.id).filter(version::Column::Number.eq(number)).all(tx).await?;
    Ok(describe(tx, rows).await?.pop())
}

/// Newest first.
pub(super) fn rows_of(tx: &Tx, pipeline: &str) -> Select<version::Entity> {
    tx.find(version::Entity).filter(version::Column::PipelineId.eq(pipeline)).order_by_desc(version::Column::Ordinal)
}

pub(super) async fn described(tx: &Tx, row: version::Model) -> Result<Version> {
    Ok(describe(tx, vec![row]).await?.remove(0))
}

/// One for each row, in order.
pub(super) async fn describe(tx: &Tx, rows: Vec<version::Model>) -> Result<Vec<Version>> {
    let authors = users::names(tx, rows.iter().map(|row| row.published_by.clone()).collect()).await?;
    let describe = |row: version::Model| {
        Ok(Version {
            id: row.id,
            number: row.number,
            based_on: row.based_on,
            message: row.message,
            tags: decode(&row.tags)?,
            validation: decode(&row.validation)?,
            published_at: row.published_at,
            published_by: authors.get(&row.published_by).cloned().unwrap_or_default(),
        })
    };
    rows.into_iter().map(describe).collect()
}
