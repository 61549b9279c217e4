//! New pipelines: blank, from a sample or a document, or as copies.

use millrace_model::{Pipeline, PipelineKind};
use millrace_protocol::{Duplicate, NewPipeline, PipelineDetail, Relabel, Role, Subject};
use sea_orm::IntoActiveModel;

use super::entities::pipeline;
use super::numbering::Numbering;
use super::{documents, drafts, find_readable, labels, samples, versions};
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::store::{Tx, new_id};
use crate::{Hub, access, events, text};

pub async fn create(tx: &Tx, hub: &Hub, new: &NewPipeline) -> Result<PipelineDetail> {
    let name = text::name("name", &new.name)?;
    let start = starting_point(tx, hub, new).await?;
    let description = if new.description.is_empty() { &start.description } else { &new.description }.clone();
    let engine = new.authoring_engine.clone();
    let check = drafts::check_authoring_engine(tx, engine.as_deref(), start.engine).await;
    check.map_err(|error| error.at("authoring_engine"))?;
    let (row, sealed) = insert(tx, &hub.vault, Pipeline { name, description, ..start }, &new.labels, engine).await?;
    drafts::detail(tx, row, sealed).await
}

pub async fn duplicate(tx: &Tx, vault: &Vault, id: &str, request: &Duplicate) -> Result<PipelineDetail> {
    let (original, name) = (find_readable(tx, id).await?, text::name("name", &request.name)?);
    let document = match &request.version {
        Some(version) => versions::get(tx, id, Some(version)).await?.document,
        None => documents::load(tx, original.working_copy_id()).await?,
    };
    let (document, labels) = (Pipeline { name, ..document }, labels::of(tx, id).await?);
    let (row, sealed) = insert(tx, vault, document, &labels, original.authoring_engine_id).await?;
    drafts::detail(tx, row, sealed).await
}

/// Stores a document as the draft of a new pipeline, and gives it back sealed.
pub async fn insert(
    tx: &Tx,
    vault: &Vault,
    document: Pipeline,
    labels: &[String],
    authoring_engine_id: Option<String>,
) -> Result<(pipeline::Model, Pipeline)> {
    tx.rights().await?.require(Role::PipelineEditor)?;
    let mut row = pipeline::Model {
        id: new_id(),
        organization_id: tx.organization(),
        stamp: new_id(),
        kind: tx.encode(&document.kind)?,
        engine_type: tx.encode(&document.engine)?,
        numbering: tx.encode(&Numbering::default())?,
        has_draft: true,
        authoring_engine_id,
        ..Default::default()
    };
    let sealed = vault.seal(tx, document).await?;
    row.follow(tx, &sealed)?;
    tx.insert(row.clone().into_active_model()).await?;
    access::enrol(tx, Subject::Pipeline, &row.id, &tx.user()?).await?;
    documents::put(tx, vault, &row.id, &row.id, &sealed).await?;
    labels::apply(tx, &row.id, &Relabel { add: labels.to_vec(), remove: Vec::new() }).await?;
    events::append(tx, Subject::Pipeline, &row.id, &row.name, "created").await?;
    Ok((row, sealed))
}

async fn starting_point(tx: &Tx, hub: &Hub, new: &NewPipeline) -> Result<Pipeline> {
    let refusal = |message| Error::bad_request(message).at("sample");
    match (&new.sample, &new.document) {
        (None, None) => Ok(Pipeline { kind: new.kind, engine: new.engine_type, ..Pipeline::new("") }),
        (None, Some(document)) if new.kind == PipelineKind::Fragment => {
            Ok(Pipeline { kind: new.kind, ..document.clone() })
        }
        (None, Some(document)) => Ok(document.clone()),
        (Some(_), Some(_)) => Err(refusal("Give a sample or a document to start from, not both.")),
        (Some(_), None) if new.kind == PipelineKind::Fragment => Err(refusal("A fragment cannot start from a sample.")),
        (Some(id), None) => samples::document(tx, hub, id).await?.ok_or_else(|| refusal("There is no such sample.")),
    }
}
