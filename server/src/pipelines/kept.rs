//! Pipelines as the estate sees them: all at once, and changed by whole documents.

use millrace_model::{Pipeline, PipelineKind, Verdict};
use millrace_protocol::{Named, Relabel};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, QueryFilter, QueryOrder, QuerySelect};

use super::entities::{pipeline, version};
use super::{creation, documents, drafts, find, fragments, labels, listed, publishing, trash, versions};
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::store::{IDS_PER_QUERY, Tx, new_id};

/// How many of a pipeline's versions, the newest first, are searched for an equal.
const MAX_SEARCHED: u64 = 200;

pub struct Kept {
    pub id: String,
    pub kind: PipelineKind,
    /// That of its current version, whatever a draft calls it.
    pub name: String,
    pub labels: Vec<String>,
    /// The id of its current version.
    pub current: Option<String>,
    /// The id of the user who saved its draft, if it has one.
    pub drafted_by: Option<String>,
    pub revision: i64,
}

/// Those that the acting user may read, the oldest first.
pub async fn all(tx: &Tx) -> Result<Vec<Kept>> {
    let rows = listed(tx).await?.order_by_asc(pipeline::Column::Id).all(tx).await?;
    let mut all = Vec::new();
    for some in rows.chunks(IDS_PER_QUERY) {
        let mut labels = labels::of_each(tx, some.iter().map(|row| row.id.clone()).collect()).await?;
        for row in some {
            let name = match &row.published_id {
                Some(current) if row.has_draft => documents::load(tx, current).await?.name,
                _ => row.name.clone(),
            };
            all.push(Kept {
                id: row.id.clone(),
                kind: row.kind()?,
                name,
                labels: labels.remove(&row.id).unwrap_or_default(),
                current: row.published_id.clone(),
                drafted_by: row.has_draft.then(|| row.updated_by.clone()),
                revision: row.revision,
            });
        }
    }
    Ok(all)
}

impl Kept {
    /// Its current version or, if it has none, its draft.
    pub async fn document(&self, tx: &Tx) -> Result<Pipeline> {
        documents::load(tx, self.current.as_ref().unwrap_or(&self.id)).await
    }

    pub async fn draft(&self, tx: &Tx) -> Result<Option<Pipeline>> {
        if self.drafted_by.is_some() { documents::load(tx, &self.id).await.map(Some) } else { Ok(None) }
    }

    /// Keeps others from changing it until the transaction ends, and has lost a race if one already has.
    pub async fn reserve(&self, tx: &Tx) -> Result<()> {
        let row = find(tx, &self.id).await?;
        if (row.revision, &row.published_id) != (self.revision, &self.current) {
            return Err(Error::Raced);
        }
        let values = pipeline::ActiveModel { stamp: Set(new_id()), ..Default::default() };
        tx.swap(tx.update(&self.id, values).filter(pipeline::Column::Stamp.eq(row.stamp))).await
    }

    pub async fn relabel(&self, tx: &Tx, labels: &[String]) -> Result<()> {
        labels::relabel(tx, &self.id, &Relabel { add: labels.to_vec(), remove: self.labels.clone() }).await.map(drop)
    }

    /// Any draft that it has goes to the trash.
    pub async fn replace_draft(&self, tx: &Tx, vault: &Vault, sealed: &Pipeline) -> Result<()> {
        let mut row = find(tx, &self.id).await?;
        trash::keep_draft(tx, vault, &row).await?;
        row.based_on = versions::current(tx, &row).await?.map(|current| current.number);
        drafts::write(tx, vault, &mut row, sealed, "saved").await
    }

    pub async fn delete(&self, tx: &Tx, vault: &Vault) -> Result<()> {
        trash::delete_pipeline(tx, vault, &self.id).await
    }
}

/// Gives the id of a new pipeline, whose draft it is.
pub async fn create(tx: &Tx, vault: &Vault, sealed: &Pipeline, labels: &[String]) -> Result<String> {
    Ok(creation::insert(tx, vault, sealed.clone(), labels, None).await?.0.id)
}

/// What keeps the document from being published.
pub async fn judge(tx: &Tx, vault: &Vault, sealed: &Pipeline) -> Result<Verdict> {
    publishing::prepare(tx, vault, &mut sealed.clone()).await
}

/// Gives the new version's number. A draft stays, unless it is this document. Any `findings` go on the version's record.
pub async fn publish(
    tx: &Tx,
    vault: &Vault,
    id: &str,
    sealed: &Pipeline,
    message: &str,
    findings: &[String],
) -> Result<String> {
    let (mut row, mut document) = (find(tx, id).await?, sealed.clone());
    fragments::refresh_copies(tx, &mut document).await?;
    row.has_draft = row.has_draft && documents::load(tx, id).await? != *sealed;
    let base = versions::current(tx, &row).await?.map(|current| current.number);
    let version = publishing::record_beside_draft(tx, vault, &mut row, &document, base, message.to_owned()).await?;
    if !findings.is_empty() {
        let validation = tx.encode(&publishing::overridden("A draft uses it as it is.".to_owned(), findings))?;
        tx.swap(tx.update(&version.id, version::ActiveModel { validation: Set(validation), ..Default::default() }))
            .await?;
    }
    Ok(version.number)
}

/// The newest, and so the current one, first.
pub async fn recent_versions(tx: &Tx, id: &str) -> Result<Vec<Named>> {
    let rows = versions::rows_of(tx, id).limit(MAX_SEARCHED).all(tx).await?;
    Ok(rows.into_iter().map(version::Model::named).collect())
}

/// The caller answers for the user's right to read it.
pub async fn version_document(tx: &Tx, version: &str) -> Result<Pipeline> {
    documents::load(tx, version).await
}
