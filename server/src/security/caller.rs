//! What the guard hands to a handler.

use std::marker::PhantomData;
use std::ops::Deref;

use axum::extract::{FromRequestParts, RawPathParams};
use axum::http::request::Parts;
use tower_sessions::session::Id;

use super::{Rights, sessions, tokens};
use crate::Hub;
use crate::access::{self, Need, Rule};
use crate::error::{Error, Result};
use crate::store::{Actor, Store, Tx};

/// A user who meets the rule `R`. It is a user's handler's only source of an [`Actor`], so each has to name a rule.
pub struct Caller<R> {
    pass: Pass,
    rule: PhantomData<R>,
}

/// A user, and how they proved it.
#[derive(Clone)]
pub struct Pass {
    pub actor: Actor,
    /// As they were when the request came.
    pub rights: Rights,
    pub(super) credential: Credential,
}

#[derive(Clone)]
pub(super) enum Credential {
    Token { id: String },
    Session { id: Id },
}

/// The holder of an engine token.
#[derive(Clone)]
pub struct EngineCaller {
    pub actor: Actor,
    pub token_id: String,
    /// The user who created the token, and so owns an engine that it registers.
    pub sponsor: String,
}

impl Pass {
    /// A view in which the token or session still holds. A socket outlives the check that opened it.
    pub async fn confirm(&self, store: &Store) -> Result<Tx> {
        let tx = store.read(&self.actor).await?;
        match &self.credential {
            Credential::Token { id } => tokens::confirm(&tx, id).await?,
            Credential::Session { id } if sessions::is_live(&tx, id).await? => {}
            Credential::Session { .. } => return Err(stranger()),
        }
        Ok(tx)
    }

    pub(super) fn session(&self) -> Option<&Id> {
        if let Credential::Session { id } = &self.credential { Some(id) } else { None }
    }
}

impl<R> Deref for Caller<R> {
    type Target = Pass;

    fn deref(&self) -> &Pass {
        &self.pass
    }
}

impl<R: Rule> FromRequestParts<Hub> for Caller<R> {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, hub: &Hub) -> Result<Self> {
        let pass: Pass = parts.extensions.remove().ok_or_else(stranger)?;
        match R::NEED {
            Need::Nothing => {}
            Need::Role(role) => pass.rights.require(role)?,
            Need::SystemAdministrator if pass.rights.is_system_administrator => {}
            Need::SystemAdministrator => return Err(Error::forbidden("Only the system administrator may do this.")),
            Need::Permission(..) if pass.rights.is_administrator() => {}
            Need::Permission(subject, permission) => {
                let (id, tx) = (id_in_path(parts).await?, hub.store.read(&pass.actor).await?);
                access::require_of(&tx, &pass.rights, subject, &id, permission).await?;
            }
        }
        Ok(Self { pass, rule: PhantomData })
    }
}

impl FromRequestParts<Hub> for EngineCaller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Hub) -> Result<Self> {
        parts.extensions.remove().ok_or_else(stranger)
    }
}

pub(super) fn stranger() -> Error {
    Error::unauthorized("Sign in, or send a token as `Authorization: Bearer TOKEN`.")
}

async fn id_in_path(parts: &mut Parts) -> Result<String> {
    let named = RawPathParams::from_request_parts(parts, &()).await;
    let named = named.map_err(|rejection| Error::bad_request(rejection.body_text()))?;
    let id = named.iter().find(|(name, _)| *name == "id").map(|(_, id)| id.to_owned());
    id.ok_or_else(|| Error::internal("a route with a rule about one thing has no {id}"))
}
