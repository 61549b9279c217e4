//! Bearer tokens for programs and engines. Only their hashes are stored.

use std::collections::BTreeSet;

use millrace_protocol::{CreatedToken, MAX_TOKEN_DAYS, Named, NewToken, Role, Subject, Token, TokenKind};
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QueryOrder, QueryTrait};

use super::caller::{Credential, Pass};
use super::entities::token::{self, Column};
use super::users;
use crate::error::{Error, Result};
use crate::store::{DAY_MILLIS, Store, Tx, new_id};
use crate::{events, keys, text};

/// An API token that is made with another lasts no longer than that, or expiry would mean nothing.
pub(super) async fn create_for(tx: &Tx, caller: &Pass, new: &NewToken) -> Result<CreatedToken> {
    let latest = match &caller.credential {
        Credential::Token { id } if new.kind == TokenKind::Api => find(tx, id).await?.expires_at,
        _ => None,
    };
    if new.kind == TokenKind::Engine {
        tx.rights().await?.require(Role::EngineAdministrator)?;
    }
    create(tx, new, latest).await
}

pub(super) async fn create(tx: &Tx, new: &NewToken, latest: Option<i64>) -> Result<CreatedToken> {
    issue(tx, &tx.user()?, new, latest).await
}

/// An engine token that the hub gives out in this user's name.
pub async fn create_for_pod(tx: &Tx, user: &str, pod: &str) -> Result<CreatedToken> {
    issue(tx, user, &NewToken { name: pod.to_owned(), kind: TokenKind::Engine, days: None }, None).await
}

async fn issue(tx: &Tx, user: &str, new: &NewToken, latest: Option<i64>) -> Result<CreatedToken> {
    let for_engine = new.kind == TokenKind::Engine;
    if for_engine && new.days.is_some() {
        return Err(Error::bad_request("An engine's token does not expire. Rotate or revoke it instead.").at("days"));
    }
    let days = new.days.map(|days| text::between("days", days, 1..=MAX_TOKEN_DAYS)).transpose()?;
    // The prefix lets a person, or a scanner of repositories, tell what has leaked.
    let secret = format!("millrace_{}_{}", if for_engine { "engine" } else { "api" }, keys::random_text()?);
    let row = token::Model {
        id: new_id(),
        organization_id: tx.organization(),
        user_id: user.to_owned(),
        hash: keys::hash(&secret),
        name: text::name("name", &new.name)?,
        for_engine,
        created_at: tx.now,
        expires_at: days.map(|days| tx.now + i64::from(days) * DAY_MILLIS).into_iter().chain(latest).min(),
    };
    tx.insert(row.clone().into_active_model()).await?;
    events::append(tx, Subject::Token, &row.id, &row.name, "created").await?;
    Ok(CreatedToken { id: row.id, token: secret })
}

/// Those that the acting user has created or, for an administrator, all. Newest first.
pub(super) async fn list(tx: &Tx) -> Result<Vec<Token>> {
    let only_of = if tx.rights().await?.is_administrator() { None } else { Some(tx.user()?) };
    let rows = tx.find(token::Entity).apply_if(only_of, |rows, user| rows.filter(Column::UserId.eq(user)));
    let rows = rows.order_by_desc(Column::Id).all(tx).await?;
    let names = users::names(tx, rows.iter().map(|row| row.user_id.clone()).collect()).await?;
    let describe = |row: token::Model| Token {
        id: row.id,
        name: row.name,
        kind: if row.for_engine { TokenKind::Engine } else { TokenKind::Api },
        user: Named { name: names.get(&row.user_id).cloned().unwrap_or_default(), id: row.user_id },
        created_at: row.created_at,
        expires_at: row.expires_at,
    };
    Ok(rows.into_iter().map(describe).collect())
}

/// Revokes one of the tokens that [`list`] shows.
pub(super) async fn delete(tx: &Tx, id: &str) -> Result<()> {
    match tx.get(token::Entity, id).await? {
        Some(row) if row.user_id == tx.user()? => revoke(tx, id).await,
        Some(row) if tx.rights().await?.is_administrator() => {
            if !row.for_engine {
                super::members::find_to_change(tx, &row.user_id).await?;
            }
            revoke(tx, id).await
        }
        _ => Err(Error::not_found("token")),
    }
}

/// Revokes the token, if it is still there.
pub async fn revoke(tx: &Tx, id: &str) -> Result<()> {
    let Some(row) = tx.get(token::Entity, id).await? else { return Ok(()) };
    tx.delete(token::Entity, id).exec(tx).await?;
    events::append(tx, Subject::Token, id, &row.name, "deleted").await
}

/// Engines outlast whoever added them, so their tokens stay.
pub(super) async fn revoke_api_tokens_of(tx: &Tx, user: &str) -> Result<()> {
    let theirs = tx.find(token::Entity).filter(Column::UserId.eq(user)).filter(Column::ForEngine.eq(false));
    for row in theirs.all(tx).await? {
        revoke(tx, &row.id).await?;
    }
    Ok(())
}

/// Fails once the token has been revoked or has expired.
pub async fn confirm(tx: &Tx, id: &str) -> Result<()> {
    find(tx, id).await?.check_current(tx.now)
}

/// Those of these tokens that have not been revoked.
pub async fn existing(tx: &Tx, ids: BTreeSet<String>) -> Result<BTreeSet<String>> {
    tx.existing(token::Entity, ids).await
}

pub(super) async fn identify(store: &Store, secret: &str) -> Result<Option<token::Model>> {
    let row = token::Entity::find().filter(Column::Hash.eq(keys::hash(secret))).one(store.read_unscoped()).await?;
    if let Some(row) = row.as_ref().filter(|row| row.expires_at.is_some()) {
        row.check_current(store.now().await?)?;
    }
    Ok(row)
}

pub(super) fn unknown() -> Error {
    Error::unauthorized("The hub does not know this token. It may have been revoked; create another.")
}

async fn find(tx: &Tx, id: &str) -> Result<token::Model> {
    tx.get(token::Entity, id).await?.ok_or_else(unknown)
}

impl token::Model {
    fn check_current(&self, now: i64) -> Result<()> {
        match self.expires_at {
            Some(end) if end <= now => Err(Error::unauthorized("This token has expired. Create another.")),
            _ => Ok(()),
        }
    }
}
