//! The fragments in a pipeline: only published versions, and true copies of them.

use millrace_model::{FragmentSource, Issue, Pipeline, PipelineKind, codes};
use millrace_protocol::{PipelineSummary, UpdateFragment, Validation};
use sea_orm::{ColumnTrait, QueryFilter};

use super::entities::{pipeline, version};
use super::{documents, drafts, find, listed, publishing, summaries};
use crate::Hub;
use crate::error::{Error, Result};
use crate::store::Tx;

const STRAY: &str = "This is no published version of a fragment that is shared with you. Ask its owner, restore it \
                     from the trash, or choose another version.";

/// A fragment's version, which no other transaction can delete from under this one.
pub struct Published {
    pub source: FragmentSource,
    pub document: Pipeline,
}

/// The version with this id, if it is that of a fragment outside the trash that the acting user may read.
pub async fn published(tx: &Tx, id: &str) -> Result<Option<Published>> {
    let Some(version) = tx.get(version::Entity, id).await? else { return Ok(None) };
    match listed(tx).await?.filter(pipeline::Column::Id.eq(&version.pipeline_id)).one(tx).await? {
        Some(row) if row.kind()? == PipelineKind::Fragment => row.keep(tx).await?,
        _ => return Ok(None),
    }
    Ok(Some(Published { document: documents::load(tx, id).await?.without_tests(), source: source_of(version) }))
}

pub fn source_of(version: version::Model) -> FragmentSource {
    FragmentSource { id: version.pipeline_id, version: version.id, number: version.number }
}

/// Replaces each box's copy with the version that it names, and gives an issue for each box that names none.
pub async fn refresh_copies(tx: &Tx, document: &mut Pipeline) -> Result<Vec<Issue>> {
    let mut issues = Vec::new();
    for stage in &mut document.stages {
        let Some(used) = &mut stage.fragment else { continue };
        let found = match &used.source {
            Some(source) => published(tx, &source.version).await?,
            None => None,
        };
        match found {
            Some(Published { source, document }) => (used.source, used.document) = (Some(source), document),
            None => issues.push(Issue::new(codes::BAD_VALUE, STRAY).in_stage(&stage.id)),
        }
    }
    Ok(issues)
}

pub async fn update(tx: &Tx, hub: &Hub, id: &str, request: &UpdateFragment) -> Result<PipelineSummary> {
    let mut row = find(tx, id).await?;
    let wanted = published(tx, &request.version).await?.filter(|found| found.source.id == request.fragment);
    let wanted = wanted.ok_or_else(|| Error::not_found("version of that fragment").at("version"))?;
    let mut document = documents::load(tx, row.working_copy_id()).await?;
    let outdated = outdated_boxes(&document, &wanted)?;
    for id in &outdated {
        document.update_fragment(hub.system.catalog(), id, wanted.source.clone(), wanted.document.clone());
    }
    if outdated.is_empty() {
        return summaries::of(tx, row).await;
    }
    if !row.has_draft && publishing::prepare(tx, &hub.vault, &mut document).await?.is_valid() {
        let message = format!("Update the fragment “{}” to v{}", wanted.document.name, wanted.source.number);
        publishing::record(tx, &hub.vault, &mut row, &document, message, &Validation::Implicit).await?;
    } else {
        drafts::write(tx, &hub.vault, &mut row, &document, "saved").await?;
    }
    summaries::of(tx, row).await
}

/// The ids of the boxes that hold another version of the same fragment.
fn outdated_boxes(host: &Pipeline, wanted: &Published) -> Result<Vec<String>> {
    let boxes: Vec<_> = (host.stages.iter())
        .filter_map(|stage| Some((&stage.id, stage.fragment.as_ref()?.source.as_ref()?)))
        .filter(|(_, source)| source.id == wanted.source.id)
        .collect();
    if boxes.is_empty() {
        return Err(Error::conflict(format!("“{}” does not use the fragment “{}”.", host.name, wanted.document.name)));
    }
    let outdated = boxes.into_iter().filter(|(_, source)| source.version != wanted.source.version);
    Ok(outdated.map(|(id, _)| id.clone()).collect())
}
