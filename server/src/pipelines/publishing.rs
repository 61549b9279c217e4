//! Turning a draft into a version.

use millrace_model::{Pipeline, Verdict};
use millrace_protocol::{EventKind, Publish, Validation, Version};
use sea_orm::IntoActiveModel;

use super::entities::{pipeline, version};
use super::{documents, find, fragments, numbering, versions};
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::store::{Tx, new_id};
use crate::subscriptions::{self, Happening};
use crate::text;

const MAX_FINDINGS: usize = 100;

pub async fn publish(tx: &Tx, vault: &Vault, id: &str, request: &Publish) -> Result<Version> {
    let mut row = find(tx, id).await?;
    let message = text::prose("message", &request.message)?;
    let validation = checked(&request.validation).map_err(|error| error.at("validation"))?;
    row.check_revision(request.revision.unwrap_or(row.revision))?;
    let noun = row.kind()?.noun();
    if !row.has_draft {
        let current = row.based_on.unwrap_or_default();
        return Err(Error::conflict(format!("Nothing has changed since v{current}. Edit the {noun} first.")));
    }
    let mut document = documents::load(tx, id).await?;
    let verdict = prepare(tx, vault, &mut document).await?;
    if !verdict.is_valid() {
        let message = format!("The {noun} cannot be published until its problems are mended.");
        return Err(Error::invalid_pipeline(message, verdict));
    }
    versions::described(tx, record(tx, vault, &mut row, &document, message, &validation).await?).await
}

/// Gives a sealed document the true copies of its fragments, and says what keeps it from being published.
pub async fn prepare(tx: &Tx, vault: &Vault, document: &mut Pipeline) -> Result<Verdict> {
    let strays = fragments::refresh_copies(tx, document).await?;
    let mut verdict = vault.validate(tx, document).await?;
    verdict.issues.extend(strays);
    Ok(verdict)
}

/// Makes a sealed document the current version, in place of any draft.
pub async fn record(
    tx: &Tx,
    vault: &Vault,
    row: &mut pipeline::Model,
    document: &Pipeline,
    message: String,
    validation: &Validation,
) -> Result<version::Model> {
    let version = next_version(tx, row, row.based_on.clone(), message, validation).await?;
    row.follow(tx, document)?;
    (row.based_on, row.has_draft) = (Some(version.number.clone()), false);
    row.save(tx, "published").await?;
    store(tx, vault, &version, document).await?;
    documents::delete(tx, vault, &row.id).await?;
    Ok(version)
}

/// The same for an edit of the version numbered `base` that was not made in the draft, which so stays.
pub async fn record_beside_draft(
    tx: &Tx,
    vault: &Vault,
    row: &mut pipeline::Model,
    document: &Pipeline,
    base: Option<String>,
    message: String,
) -> Result<version::Model> {
    if !row.has_draft {
        row.based_on = base;
        return record(tx, vault, row, document, message, &Validation::Implicit).await;
    }
    // The row goes on describing the draft, but the document must be one that could take its place.
    row.clone().follow(tx, document)?;
    let version = next_version(tx, row, base, message, &Validation::Implicit).await?;
    row.save(tx, "published").await?;
    store(tx, vault, &version, document).await?;
    Ok(version)
}

/// Makes it the row's current one. The caller then saves the row, and stores the version.
async fn next_version(
    tx: &Tx,
    row: &mut pipeline::Model,
    based_on: Option<String>,
    message: String,
    validation: &Validation,
) -> Result<version::Model> {
    let (number, numbering) = numbering::next(tx, row, based_on.as_deref()).await?;
    let version = version::Model {
        id: new_id(),
        organization_id: tx.organization(),
        pipeline_id: row.id.clone(),
        ordinal: row.version_count + 1,
        based_on,
        number,
        message,
        tags: "[]".to_owned(),
        validation: tx.encode(validation)?,
        published_at: tx.now,
        published_by: tx.user()?,
    };
    (row.version_count, row.numbering) = (version.ordinal, tx.encode(&numbering)?);
    row.published_id = Some(version.id.clone());
    Ok(version)
}

async fn store(tx: &Tx, vault: &Vault, version: &version::Model, document: &Pipeline) -> Result<()> {
    tx.insert(version.clone().into_active_model()).await?;
    documents::put(tx, vault, &version.pipeline_id, &version.id, document).await?;
    tell_subscribers(tx, &document.name, version).await
}

async fn tell_subscribers(tx: &Tx, name: &str, version: &version::Model) -> Result<()> {
    let values = vec![
        ("PIPELINE_ID", version.pipeline_id.clone()),
        ("PIPELINE_NAME", name.to_owned()),
        ("PIPELINE_VERSION", version.number.clone()),
        ("COMMIT_MESSAGE", version.message.clone()),
        ("COMMITTER", tx.rights().await?.name.clone()),
    ];
    let about = &[version.pipeline_id.as_str()];
    subscriptions::publish(tx, Happening { kind: EventKind::PipelineCommitted, about, values }).await
}

/// Findings are an engine's words and not the author's, so they are cut to size instead of being refused.
pub fn overridden(reason: String, findings: &[String]) -> Validation {
    let mut kept: Vec<_> = findings.iter().take(MAX_FINDINGS).map(|finding| text::tamed(finding)).collect();
    kept.extend((findings.len() > MAX_FINDINGS).then(|| format!("And {} more.", findings.len() - MAX_FINDINGS)));
    Validation::Overridden { reason, findings: kept }
}

fn checked(validation: &Validation) -> Result<Validation> {
    match validation {
        Validation::Implicit => Ok(Validation::Implicit),
        Validation::Passed { engine } => Ok(Validation::Passed { engine: text::name("engine", engine)? }),
        Validation::Overridden { reason, .. } if reason.trim().is_empty() => {
            Err(Error::bad_request("Say why this is published without passing validation."))
        }
        Validation::Overridden { reason, findings } => Ok(overridden(text::prose("reason", reason.trim())?, findings)),
    }
}
