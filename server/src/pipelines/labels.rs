//! Labels, by which lists are filtered. They belong to a pipeline, and to none of its documents.

use std::collections::HashMap;

use millrace_protocol::{LabelQuery, PipelineSummary, Relabel};
use sea_orm::sea_query::SelectStatement;
use sea_orm::{ColumnTrait, IntoActiveModel, QueryFilter, QuerySelect, QueryTrait};

use super::entities::{label, pipeline};
use super::{find, listed, summaries};
use crate::error::Result;
use crate::store::Tx;
use crate::text;

pub async fn relabel(tx: &Tx, id: &str, change: &Relabel) -> Result<PipelineSummary> {
    let mut row = find(tx, id).await?;
    row.save(tx, "labelled").await?;
    apply(tx, id, change).await?;
    summaries::of(tx, row).await
}

pub async fn apply(tx: &Tx, id: &str, change: &Relabel) -> Result<()> {
    let (added, removed) = (text::labels("labels", &change.add)?, text::labels("labels", &change.remove)?);
    let mut labels = of(tx, id).await?;
    labels.retain(|label| !removed.contains(label) && !added.contains(label));
    labels.extend(added);
    clear(tx, id).await?;
    for label in text::labels("labels", &labels)? {
        let row = label::Model { pipeline_id: id.to_owned(), label, organization_id: tx.organization() };
        tx.insert(row.into_active_model()).await?;
    }
    Ok(())
}

pub async fn clear(tx: &Tx, id: &str) -> Result<()> {
    tx.delete_all(label::Entity).filter(label::Column::PipelineId.eq(id)).exec(tx).await?;
    Ok(())
}

pub async fn of(tx: &Tx, id: &str) -> Result<Vec<String>> {
    Ok(of_each(tx, vec![id.to_owned()]).await?.remove(id).unwrap_or_default())
}

/// By pipeline, for a page of them at most.
pub async fn of_each(tx: &Tx, ids: Vec<String>) -> Result<HashMap<String, Vec<String>>> {
    let mut labels = HashMap::<_, Vec<_>>::new();
    for row in tx.find(label::Entity).filter(label::Column::PipelineId.is_in(ids)).all(tx).await? {
        labels.entry(row.pipeline_id).or_default().push(row.label);
    }
    labels.values_mut().for_each(|labels| sort(labels));
    Ok(labels)
}

pub async fn in_use(tx: &Tx, query: &LabelQuery) -> Result<Vec<String>> {
    let kind = query.kind.map(|kind| tx.encode(&kind)).transpose()?;
    let bearers = listed(tx).await?.apply_if(kind, |rows, kind| rows.filter(pipeline::Column::Kind.eq(kind)));
    let bearers = bearers.select_only().column(pipeline::Column::Id).into_query();
    let rows = tx.find(label::Entity).filter(label::Column::PipelineId.in_subquery(bearers));
    let mut labels: Vec<String> =
        rows.select_only().column(label::Column::Label).distinct().into_tuple().all(tx).await?;
    sort(&mut labels);
    Ok(labels)
}

/// Selects the ids of the pipelines that have a label.
pub fn bearers(tx: &Tx, label: &str) -> Result<SelectStatement> {
    let rows = tx.find(label::Entity).filter(label::Column::Label.eq(text::name("label", label)?));
    Ok(rows.select_only().column(label::Column::PipelineId).into_query())
}

/// Here, since no two databases sort alike.
fn sort(labels: &mut [String]) {
    labels.sort_by_cached_key(|label| (label.to_lowercase(), label.clone()));
}
