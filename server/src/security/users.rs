//! Users, and the check of their passwords.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use millrace_protocol::{SignIn, User};
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::entities::{organization, user};
use super::passwords;
use crate::error::{Error, Result};
use crate::store::{Actor, Tx};
use crate::{Hub, text};

/// The user on whose behalf the transaction runs.
pub async fn current(tx: &Tx) -> Result<User> {
    let user = acting(tx).await?;
    let organization = organization::Entity::find_by_id(tx.organization()).one(tx).await?;
    let organization = organization.ok_or_else(|| Error::not_found("organization"))?.name;
    Ok(User { id: user.id, name: user.name, email: user.email.unwrap_or_default(), organization })
}

/// Users' names by their ids.
pub async fn names(tx: &Tx, ids: BTreeSet<String>) -> Result<HashMap<String, String>> {
    Ok(tx.get_many(user::Entity, ids).await?.into_iter().map(|user| (user.id, user.name)).collect())
}

pub(super) async fn acting(tx: &Tx) -> Result<user::Model> {
    tx.get(user::Entity, &tx.user()?).await?.ok_or_else(|| Error::not_found("user"))
}

pub(super) async fn authenticate(hub: &Hub, attempt: &SignIn) -> Result<Actor> {
    let email = normalise_email(&attempt.email)?;
    hub.throttle.attempt(&email, Instant::now())?;
    let user = user::Entity::find().filter(user::Column::Email.eq(&email)).one(hub.store.read_unscoped()).await?;
    let is_right =
        passwords::matches(&attempt.password, user.as_ref().and_then(|user| user.password_hash.clone())).await?;
    let user =
        user.filter(|_| is_right).ok_or_else(|| Error::unauthorized("The email address or the password is wrong."))?;
    hub.throttle.forgive(&email);
    Ok(Actor::user(&user.organization_id, &user.id))
}

pub(super) fn normalise_email(given: &str) -> Result<String> {
    let email = text::name("email", &given.to_lowercase())?;
    match email.split_once('@') {
        Some((mailbox, host)) if !mailbox.is_empty() && !host.is_empty() && !email.contains(char::is_whitespace) => {
            Ok(email)
        }
        _ => Err(Error::bad_request("Write the email address in full, as in name@example.com.").at("email")),
    }
}
