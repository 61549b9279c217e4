//! Entering things as they are created, and striking them out.

use millrace_protocol::{Allowed, Subject};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, EntityTrait, IntoActiveModel, QueryFilter, QuerySelect, QueryTrait};

use super::entities::{permission, thing};
use crate::error::{Error, Result};
use crate::store::{DAY_MILLIS, Store, Tx};

/// A new thing is its owner's alone.
pub async fn enrol(tx: &Tx, subject: Subject, id: &str, owner: &str) -> Result<()> {
    enrol_under(tx, subject, id, subject, id).await?;
    grant(tx, id, owner, Allowed::ALL, true).await
}

/// For a new thing that is owned and shared as its governor is.
pub async fn enrol_under(tx: &Tx, subject: Subject, id: &str, governor: Subject, governor_id: &str) -> Result<()> {
    let row = thing::Model {
        id: id.to_owned(),
        organization_id: tx.organization(),
        subject: tx.encode(&subject)?,
        governor_id: governor_id.to_owned(),
        governor_subject: tx.encode(&governor)?,
        deleted_at: None,
    };
    tx.insert(row.into_active_model()).await
}

/// Gives a thing a copy of its governor's owner and shares, to keep.
pub async fn make_independent(tx: &Tx, id: &str) -> Result<()> {
    let row = tx.get(thing::Entity, id).await?.ok_or(Error::Raced)?;
    for inherited in permissions_on(tx, &row.governor_id).await? {
        tx.insert(permission::Model { thing_id: row.id.clone(), ..inherited }.into_active_model()).await?;
    }
    let (governor_id, governor_subject) = (Set(row.id), Set(row.subject));
    tx.swap(tx.update(id, thing::ActiveModel { governor_id, governor_subject, ..Default::default() })).await
}

/// The id of the user who owns a thing that governs itself.
pub async fn owner(tx: &Tx, id: &str) -> Result<Option<String>> {
    Ok(permissions_on(tx, id).await?.into_iter().find(|row| row.is_owner).map(|row| row.party_id))
}

pub async fn forget(tx: &Tx, id: &str) -> Result<()> {
    tx.update(id, thing::ActiveModel { deleted_at: Set(Some(tx.now)), ..Default::default() }).exec(tx).await?;
    Ok(())
}

/// For a group that is being deleted.
pub async fn forget_party(tx: &Tx, party: &str) -> Result<()> {
    tx.delete_all(permission::Entity).filter(permission::Column::PartyId.eq(party)).exec(tx).await?;
    Ok(())
}

pub async fn prune(store: &Store, now: i64) -> Result<()> {
    let (database, is_long_gone) = (store.write_unscoped(), thing::Column::DeletedAt.lt(now - DAY_MILLIS));
    let gone = thing::Entity::find().filter(is_long_gone.clone()).select_only().column(thing::Column::Id).into_query();
    permission::Entity::delete_many().filter(permission::Column::ThingId.in_subquery(gone)).exec(database).await?;
    thing::Entity::delete_many().filter(is_long_gone).exec(database).await?;
    Ok(())
}

pub(super) async fn grant(tx: &Tx, thing: &str, party: &str, allowed: Allowed, is_owner: bool) -> Result<()> {
    let row = permission::Model {
        thing_id: thing.to_owned(),
        party_id: party.to_owned(),
        organization_id: tx.organization(),
        is_owner,
        can_write: allowed.write,
        can_execute: allowed.execute,
    };
    tx.insert(row.into_active_model()).await
}

pub(super) async fn permissions_on(tx: &Tx, thing: &str) -> Result<Vec<permission::Model>> {
    Ok(tx.find(permission::Entity).filter(permission::Column::ThingId.eq(thing)).all(tx).await?)
}
