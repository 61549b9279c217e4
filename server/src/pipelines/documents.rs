//! Stored documents. Each is already sealed, and keeps the secrets that it refers to alive.

use millrace_model::Pipeline;
use sea_orm::ActiveValue::Set;
use sea_orm::IntoActiveModel;

use super::entities::document;
use crate::error::{Error, Result};
use crate::secrets::Vault;
use crate::store::{Tx, decode};

pub async fn load(tx: &Tx, owner: &str) -> Result<Pipeline> {
    decode(&tx.get(document::Entity, owner).await?.ok_or_else(|| Error::not_found("pipeline"))?.body)
}

pub async fn insert(tx: &Tx, vault: &Vault, owner: &str, sealed: &Pipeline) -> Result<()> {
    let row = document::Model { id: owner.to_owned(), organization_id: tx.organization(), body: tx.encode(sealed)? };
    tx.insert(row.into_active_model()).await?;
    vault.hold(tx, owner, sealed).await
}

pub async fn replace(tx: &Tx, vault: &Vault, owner: &str, sealed: &Pipeline) -> Result<()> {
    tx.swap(tx.update(owner, document::ActiveModel { body: Set(tx.encode(sealed)?), ..Default::default() })).await?;
    vault.hold(tx, owner, sealed).await
}

pub async fn delete(tx: &Tx, vault: &Vault, owner: &str) -> Result<()> {
    tx.delete(document::Entity, owner).exec(tx).await?;
    vault.release(tx, owner).await
}
