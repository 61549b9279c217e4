//! The one door to the API. A route that is not declared for others is for users, whatever its handler asks for.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{FromRequestParts, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use axum::middleware::Next;
use axum::response::Response;
use tower_sessions::Session;

use super::{sessions, tokens};
use crate::Hub;
use crate::error::{Error, Result};
use crate::store::{Actor, Store};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Anyone,
    Engines,
    Users,
}

/// The user behind a request, and the only source of an [`Actor`] for a user's handler.
#[derive(Clone)]
pub struct Caller {
    pub actor: Actor,
    credential: Credential,
}

#[derive(Clone)]
enum Credential {
    Token { id: String },
    Session { id: tower_sessions::session::Id },
}

/// The holder of an engine token.
#[derive(Clone)]
pub struct EngineCaller {
    pub actor: Actor,
    pub token_id: String,
}

pub struct Guard {
    hub: Hub,
    /// By exact path, so a route with a parameter in its path is always for users.
    audiences: HashMap<(Method, String), Audience>,
}

impl Guard {
    pub fn new(hub: Hub) -> Self {
        Self { hub, audiences: HashMap::new() }
    }

    pub fn admit(&mut self, method: Method, path: &str, audience: Audience) {
        if method == Method::GET {
            self.audiences.insert((Method::HEAD, path.to_owned()), audience);
        }
        self.audiences.insert((method, path.to_owned()), audience);
    }

    pub async fn check(State(guard): State<Arc<Self>>, request: Request, next: Next) -> Result<Response> {
        let (mut parts, body) = request.into_parts();
        let route = (parts.method.clone(), parts.uri.path().to_owned());
        match guard.audiences.get(&route).copied().unwrap_or(Audience::Users) {
            Audience::Anyone => guard.check_origin(&parts)?,
            audience => match bearer(&parts.headers) {
                Some(token) => guard.admit_token(&token, audience, &mut parts).await?,
                None => guard.admit_session(audience, &mut parts).await?,
            },
        }
        Ok(next.run(Request::from_parts(parts, body)).await)
    }

    async fn admit_token(&self, secret: &str, audience: Audience, parts: &mut Parts) -> Result<()> {
        let token = tokens::identify(&self.hub.store, secret).await?.ok_or_else(tokens::unknown)?;
        match (audience == Audience::Engines, token.for_engine) {
            (true, true) => {
                parts
                    .extensions
                    .insert(EngineCaller { actor: Actor::system(&token.organization_id), token_id: token.id });
            }
            (false, false) => {
                let actor = Actor::user(&token.organization_id, &token.user_id);
                parts.extensions.insert(Caller { actor, credential: Credential::Token { id: token.id } });
            }
            (true, false) => return Err(only_for_engines()),
            (false, true) => {
                return Err(Error::forbidden("An engine token only connects an engine. Use an API token."));
            }
        }
        Ok(())
    }

    async fn admit_session(&self, audience: Audience, parts: &mut Parts) -> Result<()> {
        let session =
            parts.extensions.get::<Session>().ok_or_else(|| Error::internal("the guard has no session layer"))?;
        let (Some(actor), Some(id)) = (sessions::actor(session).await?, session.id()) else {
            return Err(stranger());
        };
        if audience == Audience::Engines {
            return Err(only_for_engines());
        }
        self.check_origin(parts)?;
        parts.extensions.insert(Caller { actor, credential: Credential::Session { id } });
        Ok(())
    }

    /// A page on another port of this host is "same-site", so its writes and sockets carry our cookie. Browsers name
    /// the page's origin in both; a request that names none comes from a program, which holds its own credentials.
    fn check_origin(&self, parts: &Parts) -> Result<()> {
        let is_read = parts.method.is_safe() && !parts.headers.contains_key(header::UPGRADE);
        let Some(origin) = parts.headers.get(header::ORIGIN).filter(|_| !is_read) else { return Ok(()) };
        let origin = origin.to_str().unwrap_or_default();
        let host = parts.headers.get(header::HOST).and_then(|host| host.to_str().ok());
        let is_this_host = origin.split_once("://").is_some_and(|(_, authority)| Some(authority) == host);
        if is_this_host || self.hub.origins.iter().any(|ours| ours == origin) {
            return Ok(());
        }
        Err(Error::forbidden(format!(
            "This request comes from another site's page. Open the hub at {}.",
            self.hub.origins[0]
        )))
    }
}

impl Caller {
    /// Fails once the caller's token or session has ended. A socket outlives the check that opened it.
    pub async fn confirm(&self, store: &Store) -> Result<()> {
        let tx = store.read(&self.actor).await?;
        match &self.credential {
            Credential::Token { id } => tokens::confirm(&tx, id).await,
            Credential::Session { id } if sessions::is_live(&tx, id).await? => Ok(()),
            Credential::Session { .. } => Err(stranger()),
        }
    }
}

impl FromRequestParts<Hub> for Caller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Hub) -> Result<Self> {
        parts.extensions.remove().ok_or_else(stranger)
    }
}

impl FromRequestParts<Hub> for EngineCaller {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &Hub) -> Result<Self> {
        parts.extensions.remove().ok_or_else(stranger)
    }
}

/// Other schemes are left to a proxy that may have asked for them.
fn bearer(headers: &HeaderMap) -> Option<String> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
}

fn stranger() -> Error {
    Error::unauthorized("Sign in, or send a token as `Authorization: Bearer TOKEN`.")
}

fn only_for_engines() -> Error {
    Error::forbidden("This route is for engines. Create an engine token, and use that.")
}
