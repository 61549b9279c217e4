//! Stored documents. Each is already sealed, keeps the secrets that it refers to alive, and has what it uses noted.

use millrace_model::Pipeline;
use sea_orm::ActiveValue::Set;
use sea_orm::IntoActiveModel;

use super::entities::document;
use super::{connection_uses, uses};
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::store::{Tx, decode};

/// Its owner has just been read, so a document is missing only if another transaction has deleted both since.
pub async fn load(tx: &Tx, id: &str) -> Result<Pipeline> {
    decode(&tx.get(document::Entity, id).await?.ok_or(Error::Raced)?.body)
}

/// Adds or replaces the document `id`, which belongs to `pipeline`.
pub async fn put(tx: &Tx, vault: &Vault, pipeline: &str, id: &str, sealed: &Pipeline) -> Result<()> {
    let body = tx.encode(sealed)?;
    let values = document::ActiveModel { body: Set(body.clone()), ..Default::default() };
    if tx.update(id, values).exec(tx).await?.rows_affected == 0 {
        tx.insert(document::Model { id: id.to_owned(), organization_id: tx.organization(), body }.into_active_model())
            .await?;
    }
    uses::note(tx, pipeline, id, sealed).await?;
    connection_uses::note(tx, pipeline, id, sealed).await?;
    vault.hold(tx, pipeline, id, sealed).await
}

pub async fn delete(tx: &Tx, vault: &Vault, id: &str) -> Result<()> {
    tx.delete(document::Entity, id).exec(tx).await?;
    uses::forget(tx, id).await?;
    connection_uses::forget(tx, id).await?;
    vault.release(tx, id).await
}
