//! Pipelines as lists show them.

use std::collections::HashMap;

use millrace_protocol::{ListQuery, Page, PipelineSummary};
use sea_orm::QueryOrder;

use super::entities::{pipeline, version};
use super::versions;
use crate::error::Result;
use crate::security::users;
use crate::store::{Tx, decode, page_of};

/// The most recently changed first.
pub async fn list(tx: &Tx, query: &ListQuery) -> Result<Page<PipelineSummary>> {
    let rows = tx.find(pipeline::Entity).order_by_desc(pipeline::Column::UpdatedAt).order_by_desc(pipeline::Column::Id);
    let Page { items, total } = page_of(tx, rows, pipeline::Column::FoldedName, query).await?;
    Ok(Page { items: describe(tx, items).await?, total })
}

/// One summary for each row, in order.
pub async fn describe(tx: &Tx, rows: Vec<pipeline::Model>) -> Result<Vec<PipelineSummary>> {
    let authors = users::names(tx, rows.iter().map(|row| row.updated_by.clone()).collect()).await?;
    let newest = tx.get_many(version::Entity, rows.iter().filter_map(|row| row.published_id.clone()).collect()).await?;
    let mut newest: HashMap<_, _> =
        versions::describe(tx, newest).await?.into_iter().map(|version| (version.id.clone(), version)).collect();
    let summarise = |row: pipeline::Model| {
        Ok(PipelineSummary {
            id: row.id,
            name: row.name,
            description: row.description,
            engine_type: decode(&row.engine_type)?,
            stage_count: u32::try_from(row.stage_count).unwrap_or(u32::MAX),
            published: row.published_id.and_then(|id| newest.remove(&id)),
            has_draft: row.has_draft,
            authoring_engine: row.authoring_engine_id,
            updated_at: row.updated_at,
            updated_by: authors.get(&row.updated_by).cloned().unwrap_or_default(),
        })
    };
    rows.into_iter().map(summarise).collect()
}
