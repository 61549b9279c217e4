//! Users as others name them, and the check of their passwords.

use std::collections::{BTreeSet, HashMap};
use std::time::Instant;

use millrace_protocol::{ChangePassword, SignIn, Subject, User};
use sea_orm::ActiveValue::Set;
use sea_orm::{ColumnTrait, EntityTrait, QueryFilter};

use super::entities::user;
use super::{Pass, organizations, passwords, sessions};
use crate::error::{Error, Result};
use crate::store::{Actor, Origin, Tx};
use crate::{Hub, events, organization, text};

/// The user on whose behalf the transaction runs.
pub async fn current(tx: &Tx) -> Result<User> {
    let user = acting(tx).await?;
    Ok(User {
        id: user.id,
        name: user.name,
        email: user.email.unwrap_or_default(),
        organization: organizations::own(tx).await?.name,
        roles: tx.rights().await?.roles.clone(),
        is_system_administrator: user.is_system_administrator,
        preview: organization::settings(tx).await?.preview,
    })
}

/// Users' names by their ids.
pub async fn names(tx: &Tx, ids: BTreeSet<String>) -> Result<HashMap<String, String>> {
    Ok(tx.get_many(user::Entity, ids).await?.into_iter().map(|user| (user.id, user.name)).collect())
}

pub(super) async fn name(tx: &Tx, id: &str) -> Result<String> {
    Ok(tx.get(user::Entity, id).await?.ok_or_else(|| Error::not_found("user"))?.name)
}

pub(super) async fn acting(tx: &Tx) -> Result<user::Model> {
    tx.get(user::Entity, &tx.user()?).await?.ok_or_else(|| Error::not_found("user"))
}

pub(super) async fn authenticate(hub: &Hub, attempt: &SignIn, origin: Origin) -> Result<Actor> {
    let email = normalise_email(&attempt.email)?;
    hub.throttle.attempt(&email, Instant::now())?;
    let user = user::Entity::find().filter(user::Column::Email.eq(&email)).one(hub.store.read_unscoped()).await?;
    let is_right =
        passwords::matches(&attempt.password, user.as_ref().and_then(|user| user.password_hash.clone())).await?;
    let wrong = || Error::unauthorized("The email address or the password is wrong.");
    let user = user.ok_or_else(wrong)?;
    let actor = Actor { origin, ..Actor::user(&user.organization_id, &user.id) };
    if is_right && user.is_active {
        hub.throttle.forgive(&email);
        return Ok(actor);
    }
    // Apart from the request, or the time that it takes would tell who has an account.
    tokio::spawn(note_failure(hub.clone(), actor, user.name));
    Err(if is_right { Error::unauthorized("This account is deactivated. Ask an administrator.") } else { wrong() })
}

pub(super) async fn change_password(hub: &Hub, caller: &Pass, change: &ChangePassword) -> Result<()> {
    let user = acting(&hub.store.read(&caller.actor).await?).await?;
    let email = user.email.unwrap_or_default();
    hub.throttle.attempt(&email, Instant::now())?;
    if !passwords::matches(&change.current, user.password_hash.clone()).await? {
        return Err(Error::forbidden("The current password is wrong.").at("current"));
    }
    hub.throttle.forgive(&email);
    let password_hash = Set(Some(passwords::hash_new(&change.password).await?));
    let values = user::ActiveModel { password_hash, ..Default::default() };
    let store = async |tx: &Tx| {
        let unchanged = user::Column::PasswordHash.eq(user.password_hash.clone());
        if tx.update(&user.id, values.clone()).filter(unchanged).exec(tx).await?.rows_affected == 0 {
            return Err(Error::conflict("The password has just been changed or reset from elsewhere."));
        }
        sessions::end_all_but(tx, &user.id, caller.session()).await?;
        events::append(tx, Subject::User, &user.id, &user.name, "password_changed").await
    };
    hub.store.write(&caller.actor, store).await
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

/// Across all organizations, since an address is all that a sign-in names.
pub(super) async fn check_email_is_free(tx: &Tx, email: &str, for_user: &str) -> Result<()> {
    let others = user::Entity::find().filter(user::Column::Id.ne(for_user));
    match others.filter(user::Column::Email.eq(email)).one(tx).await? {
        Some(_) => Err(Error::conflict("This hub already has a user with that email address.").at("email")),
        None => Ok(()),
    }
}

/// What lists of users are sorted and searched by.
pub(super) fn folded(name: &str, email: &str) -> String {
    format!("{}\n{email}", name.to_lowercase())
}

async fn note_failure(hub: Hub, actor: Actor, name: String) {
    let note = async |tx: &Tx| events::append(tx, Subject::User, &tx.user()?, &name, "sign_in_failed").await;
    if let Err(error) = hub.store.write(&actor, note).await {
        tracing::error!(%error, "cannot record a failed sign-in");
    }
}
