//! Bearer tokens for programs and engines. Only their hashes are stored.

use std::collections::BTreeSet;

use millrace_protocol::{CreatedToken, NewToken, Subject, Token, TokenKind};
use sea_orm::{ColumnTrait, Condition, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder};

use super::entities::token;
use crate::error::{Error, Result};
use crate::store::{Store, Tx, new_id};
use crate::{events, keys, text};

pub async fn create(tx: &Tx, new: &NewToken) -> Result<CreatedToken> {
    let for_engine = new.kind == TokenKind::Engine;
    // The prefix lets a person, or a scanner of repositories, tell what has leaked.
    let secret = format!("millrace_{}_{}", if for_engine { "engine" } else { "api" }, keys::random_text()?);
    let id = new_id();
    let row = token::Model {
        id: id.clone(),
        organization_id: tx.organization(),
        user_id: tx.user()?,
        hash: keys::hash(&secret),
        name: text::name("name", &new.name)?,
        for_engine,
        created_at: tx.now,
    };
    tx.insert(row.into_active_model()).await?;
    events::append(tx, Subject::Token, &id, "created").await?;
    Ok(CreatedToken { id, token: secret })
}

/// The acting user's own tokens and the organization's engine tokens, newest first.
pub async fn list(tx: &Tx) -> Result<Vec<Token>> {
    let visible = Condition::any().add(token::Column::UserId.eq(tx.user()?)).add(token::Column::ForEngine.eq(true));
    let rows = tx.find(token::Entity).filter(visible).order_by_desc(token::Column::Id).all(tx).await?;
    let describe = |row: token::Model| {
        let kind = if row.for_engine { TokenKind::Engine } else { TokenKind::Api };
        Token { id: row.id, name: row.name, kind, created_at: row.created_at }
    };
    Ok(rows.into_iter().map(describe).collect())
}

/// Revokes one of the tokens that [`list`] shows.
pub async fn delete(tx: &Tx, id: &str) -> Result<()> {
    match tx.get(token::Entity, id).await? {
        Some(row) if row.for_engine || row.user_id == tx.user()? => revoke(tx, id).await,
        _ => Err(Error::not_found("token")),
    }
}

/// Revokes the token, if it is still there.
pub async fn revoke(tx: &Tx, id: &str) -> Result<()> {
    if tx.delete(token::Entity, id).exec(tx).await?.rows_affected > 0 {
        events::append(tx, Subject::Token, id, "deleted").await?;
    }
    Ok(())
}

/// Fails once the token has been revoked.
pub async fn confirm(tx: &Tx, id: &str) -> Result<()> {
    tx.get(token::Entity, id).await?.map(drop).ok_or_else(unknown)
}

/// Those of these tokens that have not been revoked.
pub async fn existing(tx: &Tx, ids: BTreeSet<String>) -> Result<BTreeSet<String>> {
    tx.existing(token::Entity, ids).await
}

pub(super) async fn identify(store: &Store, secret: &str) -> Result<Option<token::Model>> {
    Ok(token::Entity::find().filter(token::Column::Hash.eq(keys::hash(secret))).one(store.read_unscoped()).await?)
}

pub(super) fn unknown() -> Error {
    Error::unauthorized("The hub does not know this token. It may have been revoked; create another.")
}
