//! Pipelines as lists show them.

use std::collections::HashMap;

use millrace_protocol::{ListQuery, Page, PipelineQuery, PipelineSort, PipelineSummary};
use sea_orm::{ColumnTrait, Condition, QueryFilter};

use super::entities::pipeline::{self, Column};
use super::entities::version;
use super::{labels, listed, versions};
use crate::error::Result;
use crate::security::users;
use crate::store::{Tx, decode, page_of, sorted};

pub async fn list(tx: &Tx, query: &PipelineQuery) -> Result<Page<PipelineSummary>> {
    let column = match query.sort {
        Some(PipelineSort::Name) => Column::FoldedName,
        Some(PipelineSort::Stages) => Column::StageCount,
        Some(PipelineSort::Updated) | None => Column::UpdatedAt,
    };
    let descending = query.descending.unwrap_or(query.sort.is_none());
    let rows = sorted(listed(tx).await?.filter(filters(tx, query)?), column, descending);
    let page = ListQuery { search: query.search.clone(), offset: query.offset, limit: query.limit };
    let Page { items, total } = page_of(tx, rows, Column::FoldedName, &page).await?;
    Ok(Page { items: describe(tx, items).await?, total })
}

pub async fn of(tx: &Tx, row: pipeline::Model) -> Result<PipelineSummary> {
    Ok(describe(tx, vec![row]).await?.remove(0))
}

fn filters(tx: &Tx, query: &PipelineQuery) -> Result<Condition> {
    let kind = query.kind.map(|kind| tx.encode(&kind)).transpose()?;
    let engine_type = query.engine_type.map(|engine_type| tx.encode(&engine_type)).transpose()?;
    let bearers = query.label.as_deref().map(|label| labels::bearers(tx, label)).transpose()?;
    let published = |wanted| if wanted { Column::PublishedId.is_not_null() } else { Column::PublishedId.is_null() };
    Ok(Condition::all()
        .add_option(kind.map(|kind| Column::Kind.eq(kind)))
        .add_option(engine_type.map(|engine_type| Column::EngineType.eq(engine_type)))
        .add_option(bearers.map(|bearers| Column::Id.in_subquery(bearers)))
        .add_option(query.published.map(published))
        .add_option(query.has_draft.map(|wanted| Column::HasDraft.eq(wanted))))
}

/// One summary for each row, in order, from a fixed number of queries.
async fn describe(tx: &Tx, rows: Vec<pipeline::Model>) -> Result<Vec<PipelineSummary>> {
    let authors = users::names(tx, rows.iter().map(|row| row.updated_by.clone()).collect()).await?;
    let mut labels = labels::of_each(tx, rows.iter().map(|row| row.id.clone()).collect()).await?;
    let current =
        tx.get_many(version::Entity, rows.iter().filter_map(|row| row.published_id.clone()).collect()).await?;
    let mut current: HashMap<_, _> =
        versions::describe(tx, current).await?.into_iter().map(|version| (version.id.clone(), version)).collect();
    let summarise = |row: pipeline::Model| {
        Ok(PipelineSummary {
            kind: row.kind()?,
            labels: labels.remove(&row.id).unwrap_or_default(),
            id: row.id,
            name: row.name,
            description: row.description,
            engine_type: decode(&row.engine_type)?,
            stage_count: u32::try_from(row.stage_count).unwrap_or(u32::MAX),
            is_sample: row.is_sample,
            published: row.published_id.and_then(|id| current.remove(&id)),
            has_draft: row.has_draft,
            authoring_engine: row.authoring_engine_id,
            updated_at: row.updated_at,
            updated_by: authors.get(&row.updated_by).cloned().unwrap_or_default(),
        })
    };
    rows.into_iter().map(summarise).collect()
}
