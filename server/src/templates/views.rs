//! Templates as users see them.

use std::collections::HashMap;

use millrace_protocol::{ListQuery, Named, Page, Subject, Template, TemplateQuery};
use sea_orm::{ColumnTrait, Condition, QueryFilter, QuerySelect};

use super::entities::instance;
use super::entities::template::{self, Column};
use super::find;
use crate::access;
use crate::error::{Error, Result};
use crate::pipelines::versions::{self, Title};
use crate::store::{Tx, decode, page_of, sorted};

pub async fn get(tx: &Tx, id: &str) -> Result<Template> {
    Ok(describe(tx, vec![find(tx, id).await?]).await?.remove(0))
}

/// By name.
pub async fn list(tx: &Tx, query: &TemplateQuery) -> Result<Page<Template>> {
    let readable = access::readable(tx, Subject::Template, Column::Id).await?;
    let filter = readable.add_option(query.archived.map(|wanted| Column::IsArchived.eq(wanted)));
    let rows = sorted(tx.find(template::Entity).filter(filter), Column::FoldedName, false);
    let page = ListQuery { search: query.search.clone(), offset: query.offset, limit: query.limit };
    let Page { items, total } = page_of(tx, rows, Column::FoldedName, &page).await?;
    Ok(Page { items: describe(tx, items).await?, total })
}

/// The templates that use a pipeline, or only this version of it, whoever may read them.
pub async fn users_of(tx: &Tx, pipeline: &str, version: Option<&str>) -> Result<Vec<Named>> {
    let filter = Condition::all()
        .add(Column::PipelineId.eq(pipeline))
        .add_option(version.map(|version| Column::VersionId.eq(version)));
    let rows = sorted(tx.find(template::Entity).filter(filter), Column::FoldedName, false);
    Ok(rows.all(tx).await?.into_iter().map(|row| Named { id: row.id, name: row.name }).collect())
}

async fn describe(tx: &Tx, rows: Vec<template::Model>) -> Result<Vec<Template>> {
    let titles = versions::titles(tx, rows.iter().map(|row| row.version_id.clone()).collect()).await?;
    let attached = attached_counts(tx, &rows).await?;
    let describe = |row: template::Model| {
        let Title { pipeline, engine_type, version, current } =
            titles.get(&row.version_id).cloned().ok_or(Error::Raced)?;
        Ok(Template {
            attached: attached.get(&row.id).map_or(0, |count| count.unsigned_abs()),
            id: row.id,
            name: row.name,
            pipeline,
            engine_type,
            newer_version: (current.id != version.id).then_some(current),
            version,
            parameters: decode(&row.parameters)?,
            static_parameters: decode(&row.static_parameters)?,
            settings: decode(&row.settings)?,
            is_archived: row.is_archived,
            updated_at: row.updated_at,
        })
    };
    rows.into_iter().map(describe).collect()
}

async fn attached_counts(tx: &Tx, templates: &[template::Model]) -> Result<HashMap<String, i64>> {
    use instance::Column::{Id, LeftAt, TemplateId};
    let rows = tx.find(instance::Entity).filter(TemplateId.is_in(templates.iter().map(|row| row.id.as_str())));
    let counts = rows.filter(LeftAt.is_null()).select_only().column(TemplateId).column_as(Id.count(), "attached");
    Ok(counts.group_by(TemplateId).into_tuple::<(String, i64)>().all(tx).await?.into_iter().collect())
}
