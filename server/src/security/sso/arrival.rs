//! From what a provider says to a user and their groups.

use std::collections::BTreeSet;

use millrace_protocol::{Roles, SsoSettings, Subject};
use sea_orm::{ActiveModelTrait, ColumnTrait, IntoActiveModel, QueryFilter};
use serde_json::Value;

use super::provider::Claims;
use super::settings::domain_of;
use crate::error::{Error, Result};
use crate::security::entities::user::{self, Column};
use crate::security::entities::{group, membership};
use crate::security::{groups, users};
use crate::store::{Actor, Tx, new_id};
use crate::{Hub, events, keys, text};

struct Person {
    /// The hash of the issuer, and that of its subject. Unlike an address, it is never given to another.
    identity: String,
    email: String,
    name: String,
}

/// `visitor` has the organization, and no user yet.
pub async fn admit(hub: &Hub, visitor: Actor, settings: &SsoSettings, claims: &Claims) -> Result<Actor> {
    let admitted = try_to_admit(hub, visitor.clone(), settings, claims).await;
    if let Err(Error::Refused(_, refusal)) = &admitted {
        note_refusal(hub, visitor, claims, &refusal.message).await?;
    }
    admitted
}

/// The audit trail has it under the user whose address was claimed, if there is one.
async fn note_refusal(hub: &Hub, visitor: Actor, Claims(claims): &Claims, reason: &str) -> Result<()> {
    let Some(Ok(email)) = claims.get("email").and_then(Value::as_str).map(users::normalise_email) else {
        return Ok(());
    };
    let found = {
        let tx = hub.store.read(&visitor).await?;
        tx.find(user::Entity).filter(Column::Email.eq(email)).one(&tx).await?
    };
    let Some(row) = found else { return Ok(()) };
    let note =
        async |tx: &Tx| events::append_detailed(tx, Subject::User, &row.id, &row.name, "sign_in_failed", reason).await;
    hub.store.write(&Actor { user: Some(row.id.clone()), ..visitor }, note).await
}

async fn try_to_admit(hub: &Hub, visitor: Actor, settings: &SsoSettings, claims: &Claims) -> Result<Actor> {
    let person = Person::of(claims, settings)?;
    let known = person.account(&hub.store.read(&visitor).await?, settings).await?;
    let actor = Actor { user: Some(known.map_or_else(new_id, |row| row.id)), ..visitor };
    let enter = async |tx: &Tx| {
        tx.take_turn().await?;
        let row = person.store(tx, person.account(tx, settings).await?).await?;
        follow_groups(tx, &row, settings, claims).await
    };
    hub.store.write(&actor, enter).await?;
    Ok(actor)
}

impl Person {
    fn of(Claims(claims): &Claims, settings: &SsoSettings) -> Result<Self> {
        let text_of = |name: &str| claims.get(name).and_then(Value::as_str);
        let given =
            text_of("email").ok_or_else(|| refusal("The provider tells no email address. It needs the scope email"))?;
        let email = users::normalise_email(given)?;
        if claims.get("email_verified").is_some_and(|verified| verified == false || verified == "false") {
            return Err(refusal(format_args!("The provider has not verified {email}")));
        }
        if !settings.domains.iter().any(|domain| domain == domain_of(&email)) {
            return Err(refusal(format_args!("{email} is not in one of the organization's domains")));
        }
        let identity = issuer_mark(settings) + &keys::hash(text_of("sub").unwrap_or_default())[..48];
        let name = text_of("name").and_then(|name| text::name("name", name).ok()).unwrap_or_else(|| email.clone());
        Ok(Self { identity, email, name })
    }

    /// None if one is to be made.
    async fn account(&self, tx: &Tx, settings: &SsoSettings) -> Result<Option<user::Model>> {
        let linked = tx.find(user::Entity).filter(Column::SsoIdentity.eq(&self.identity)).one(tx).await?;
        let found = match linked {
            None => tx.find(user::Entity).filter(Column::Email.eq(&self.email)).one(tx).await?,
            linked => linked,
        };
        let is_another = |other: &String| *other != self.identity && other.starts_with(&issuer_mark(settings));
        Err(match found {
            None if !settings.creates_users => refusal(format_args!("{} has not been invited", self.email)),
            // Whoever sets the provider could otherwise become them.
            Some(row) if row.is_system_administrator => {
                Error::unauthorized("The system administrator signs in with a password.")
            }
            Some(row) if !row.is_active => refusal("This account is deactivated"),
            Some(row) if row.sso_identity.as_ref().is_some_and(is_another) => {
                refusal(format_args!("The account of {} belongs to another of the provider's users", self.email))
            }
            found => return Ok(found),
        })
    }

    async fn store(&self, tx: &Tx, known: Option<user::Model>) -> Result<user::Model> {
        let id = tx.user()?;
        if known.as_ref().is_some_and(|row| row.id != id) {
            return Err(Error::conflict("You were signed in from elsewhere at the same moment. Try again."));
        }
        let taken = |_| refusal(format_args!("Another account on this hub has the address {}", self.email));
        users::check_email_is_free(tx, &self.email, &id).await.map_err(taken)?;
        let blank = user::Model {
            id,
            organization_id: tx.organization(),
            name: self.name.clone(),
            is_active: true,
            roles: tx.encode(&Roles::new())?,
            ..Default::default()
        };
        let before = known.clone().unwrap_or(blank);
        let row = user::Model {
            email: Some(self.email.clone()),
            folded: users::folded(&before.name, &self.email),
            sso_identity: Some(self.identity.clone()),
            link_nonce: None,
            ..before.clone()
        };
        let values = row.clone().into_active_model().reset_all();
        let action = match known {
            None => tx.insert(values).await.map(|()| "joined")?,
            Some(_) if (&before.email, &before.sso_identity) == (&row.email, &row.sso_identity) => return Ok(row),
            Some(_) => tx.swap(tx.update(&row.id, values)).await.map(|()| "linked")?,
        };
        let detail = format!("By single sign-on, as {}.", self.email);
        events::append_detailed(tx, Subject::User, &row.id, &row.name, action, &detail).await.map(|()| row)
    }
}

/// Groups that no mapping names are left as administrators have set them.
async fn follow_groups(tx: &Tx, user: &user::Model, settings: &SsoSettings, Claims(claims): &Claims) -> Result<()> {
    // Some providers nest it, as in `realm_access.roles`.
    let name = &settings.groups_claim;
    let nested = || {
        name.split_once('.')
            .and_then(|(first, rest)| claims.get(first)?.pointer(&format!("/{}", rest.replace('.', "/"))))
    };
    let claimed = claims
        .get(name)
        .or_else(nested)
        .map_or(&[][..], |it| it.as_array().map_or(std::slice::from_ref(it), Vec::as_slice));
    let due = settings.groups.iter().filter(|mapping| claimed.iter().any(|value| *value == *mapping.claimed));
    let due: BTreeSet<_> = due.map(|mapping| &mapping.group).collect();

    let own = || membership::Column::UserId.eq(&user.id);
    let joined = tx.find(membership::Entity).filter(own()).all(tx).await?;
    for group in
        tx.get_many(group::Entity, settings.groups.iter().map(|mapping| mapping.group.clone()).collect()).await?
    {
        let verb = match (due.contains(&group.id), joined.iter().any(|row| row.group_id == group.id)) {
            (true, false) => groups::join(tx, &user.id, &group.id).await.map(|()| "Joined")?,
            (false, true) => {
                let leave =
                    tx.delete_all(membership::Entity).filter(own()).filter(membership::Column::GroupId.eq(&group.id));
                leave.exec(tx).await.map(|_| "Left")?
            }
            _ => continue,
        };
        let detail = format!("{verb} {}, by single sign-on.", group.name);
        events::append_detailed(tx, Subject::User, &user.id, &user.name, "edited", &detail).await?;
    }
    Ok(())
}

fn issuer_mark(settings: &SsoSettings) -> String {
    keys::hash(&settings.issuer)[..16].to_owned()
}

fn refusal(cause: impl std::fmt::Display) -> Error {
    Error::unauthorized(format!("{cause}. Ask an administrator."))
}
