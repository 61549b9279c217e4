//! Links at which a user chooses a password: invitations and resets. Making a code takes the database and the keys.

use millrace_protocol::{ChoosePassword, Subject};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::entities::user;
use super::passwords;
use crate::error::{Error, Result};
use crate::keys::{self, Keys};
use crate::store::{Actor, DAY_MILLIS, Origin, Tx, is_id};
use crate::{Hub, events};

/// Replaces the user's password and any earlier link with a new link, and gives that with the time of its end.
pub async fn open(tx: &Tx, hub: &Hub, user: &str, days: i64) -> Result<(String, i64)> {
    let (nonce, expires_at) = (keys::random_text()?, tx.now + days * DAY_MILLIS);
    let link = format!("{}/password#{}", hub.origins[0], code(&hub.keys, user, &nonce));
    let values = user::ActiveModel {
        password_hash: Set(None),
        sso_identity: Set(None),
        link_nonce: Set(Some(nonce)),
        link_expires_at: Set(expires_at),
        ..Default::default()
    };
    tx.swap(tx.update(user, values)).await?;
    Ok((link, expires_at))
}

pub async fn redeem(hub: &Hub, choice: &ChoosePassword, origin: Origin) -> Result<Actor> {
    let spent = || Error::forbidden("This link has been used or has expired. Ask an administrator for another.");
    let (given, now) = (choice.code.trim(), hub.store.now().await?);
    let id = given.split_once('.').map(|(id, _)| id).filter(|id| is_id(id)).ok_or_else(spent)?;
    let row = user::Entity::find_by_id(id).one(hub.store.read_unscoped()).await?;
    let row = row.filter(|row| row.is_active && now < row.link_expires_at).ok_or_else(spent)?;
    // Hashes are compared, so that the time taken says nothing about the code.
    let is_right = |nonce: &&String| keys::hash(given) == keys::hash(&code(&hub.keys, id, nonce));
    let nonce = row.link_nonce.as_ref().filter(is_right).ok_or_else(spent)?;

    let password_hash = Set(Some(passwords::hash_new(&choice.password).await?));
    let values = user::ActiveModel { password_hash, link_nonce: Set(None), ..Default::default() };
    let actor = Actor { origin, ..Actor::user(&row.organization_id, id) };
    let choose = async |tx: &Tx| {
        if tx.update(id, values.clone()).filter(user::Column::LinkNonce.eq(nonce)).exec(tx).await?.rows_affected == 0 {
            return Err(spent());
        }
        events::append(tx, Subject::User, id, &row.name, "password_chosen").await
    };
    hub.store.write(&actor, choose).await?;
    Ok(actor)
}

fn code(keys: &Keys, user: &str, nonce: &str) -> String {
    format!("{user}.{}", keys.fingerprint(["password", user, nonce]))
}
