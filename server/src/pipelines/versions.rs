//! Publishing, and what has been published.

use std::collections::{BTreeSet, HashMap};

use millrace_protocol::{Named, Publish, Subject, Version, VersionDetail};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter, QueryOrder};

use super::entities::{pipeline, version};
use super::{documents, drafts, find};
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::security::users;
use crate::store::{Tx, new_id};
use crate::{events, text};

pub(super) async fn publish(tx: &Tx, vault: &Vault, id: &str, request: &Publish) -> Result<Version> {
    let row = find(tx, id).await?;
    let message = text::prose("message", &request.message)?;
    drafts::check_revision(&row, request.revision.unwrap_or(row.revision))?;
    if !row.has_draft {
        return Err(Error::conflict(format!(
            "Nothing has changed since v{}. Edit the pipeline first.",
            row.version_count
        )));
    }
    let document = documents::load(tx, id).await?;
    let verdict = vault.validate(tx, &document).await?;
    if !verdict.is_valid() {
        return Err(Error::invalid_pipeline(
            "The pipeline cannot be published until its problems are mended.",
            verdict,
        ));
    }
    let version = version::Model {
        id: new_id(),
        organization_id: tx.organization(),
        pipeline_id: row.id.clone(),
        ordinal: row.version_count + 1,
        message,
        published_at: tx.now,
        published_by: tx.user()?,
    };
    let values = pipeline::ActiveModel {
        version_count: Set(version.ordinal),
        published_id: Set(Some(version.id.clone())),
        has_draft: Set(false),
        updated_at: Set(tx.now),
        updated_by: Set(tx.user()?),
        ..Default::default()
    };
    drafts::swap(tx, &row, values).await?;
    tx.insert(version.clone().into_active_model()).await?;
    documents::insert(tx, vault, &version.id, &document).await?;
    events::append(tx, Subject::Pipeline, id, "published").await?;
    Ok(describe(tx, vec![version]).await?.remove(0))
}

/// Newest first.
pub(super) async fn list(tx: &Tx, pipeline: &str) -> Result<Vec<Version>> {
    describe(tx, rows_of(tx, &find(tx, pipeline).await?.id).await?).await
}

/// The version with this id or, without one, the newest.
pub async fn get(tx: &Tx, pipeline: &str, id: Option<&str>) -> Result<VersionDetail> {
    let pipeline = find(tx, pipeline).await?;
    let id = id.or(pipeline.published_id.as_deref());
    let id = id.ok_or_else(|| Error::conflict("This pipeline has no version yet. Publish it first."))?;
    let row = tx.get(version::Entity, id).await?.filter(|row| row.pipeline_id == pipeline.id);
    let row = row.ok_or_else(|| Error::not_found("version of this pipeline"))?;
    Ok(VersionDetail { document: documents::load(tx, id).await?, version: describe(tx, vec![row]).await?.remove(0) })
}

/// What to call a version in front of a user.
#[derive(Clone)]
pub struct Title {
    pub pipeline: Named,
    pub version: Named,
}

/// By the versions' ids.
pub async fn titles(tx: &Tx, ids: BTreeSet<String>) -> Result<HashMap<String, Title>> {
    let versions = tx.get_many(version::Entity, ids).await?;
    let pipelines = tx.get_many(pipeline::Entity, versions.iter().map(|row| row.pipeline_id.clone()).collect()).await?;
    let names: HashMap<_, _> = pipelines.into_iter().map(|row| (row.id, row.name)).collect();
    let title = |row: version::Model| {
        let pipeline = Named { name: names.get(&row.pipeline_id)?.clone(), id: row.pipeline_id };
        Some((row.id.clone(), Title { pipeline, version: Named { id: row.id, name: row.ordinal.to_string() } }))
    };
    Ok(versions.into_iter().filter_map(title).collect())
}

pub(super) async fn delete_all(tx: &Tx, vault: &Vault, pipeline: &str) -> Result<()> {
    for row in rows_of(tx, pipeline).await? {
        tx.delete(version::Entity, &row.id).exec(tx).await?;
        documents::delete(tx, vault, &row.id).await?;
    }
    Ok(())
}

/// One for each row, in order.
pub(super) async fn describe(tx: &Tx, rows: Vec<version::Model>) -> Result<Vec<Version>> {
    let authors = users::names(tx, rows.iter().map(|row| row.published_by.clone()).collect()).await?;
    let describe = |row: version::Model| Version {
        id: row.id,
        number: row.ordinal.to_string(),
        message: row.message,
        published_at: row.published_at,
        published_by: authors.get(&row.published_by).cloned().unwrap_or_default(),
    };
    Ok(rows.into_iter().map(describe).collect())
}

async fn rows_of(tx: &Tx, pipeline: &str) -> Result<Vec<version::Model>> {
    let rows = tx.find(version::Entity).filter(version::Column::PipelineId.eq(pipeline));
    Ok(rows.order_by_desc(version::Column::Ordinal).all(tx).await?)
}
