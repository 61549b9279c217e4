//! The one door to the API. A route that is not declared for others is for users, whatever its handler asks for.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderMap, Method, header};
use axum::middleware::Next;
use axum::response::Response;
use tower_sessions::Session;

use super::caller::{Credential, EngineCaller, Pass, stranger};
use super::{Rights, sessions, tokens};
use crate::error::{Error, Result};
use crate::http::origin_of;
use crate::store::{Actor, Origin};
use crate::{Hub, provisioning};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Audience {
    Anyone,
    Engines,
    Agents,
    /// The Pods of a deployment, before they have engine tokens.
    Pods,
    Users,
}

impl Audience {
    /// The refusal of a caller who is known, but of another audience.
    fn only(self) -> Error {
        Error::forbidden(match self {
            Self::Engines => "This route is for engines. Create an engine token, and use that.",
            Self::Agents => "This route is for provisioning agents. Add an agent, and use its token.",
            Self::Pods => "This route is for the Pods of a deployment, with the token from its Secret.",
            Self::Anyone | Self::Users => "This token is for provisioning alone. Use an API token.",
        })
    }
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
            Audience::Anyone => {
                guard.check_origin(&parts)?;
                let origin = origin_of(&parts, &guard.hub.proxies);
                parts.extensions.insert(origin);
            }
            audience => match bearer(&parts.headers) {
                Some(token) if provisioning::is_provisioning_token(&token) => {
                    guard.admit_from_cluster(&token, audience, &mut parts).await?;
                }
                Some(token) => guard.admit_token(&token, audience, &mut parts).await?,
                None => guard.admit_session(audience, &mut parts).await?,
            },
        }
        Ok(next.run(Request::from_parts(parts, body)).await)
    }

    async fn admit_token(&self, secret: &str, audience: Audience, parts: &mut Parts) -> Result<()> {
        let token = tokens::identify(&self.hub.store, secret).await?.ok_or_else(tokens::unknown)?;
        match (audience, token.for_engine) {
            (Audience::Engines, true) => {
                let actor = Actor::system(&token.organization_id);
                parts.extensions.insert(EngineCaller { actor, token_id: token.id, sponsor: token.user_id });
                Ok(())
            }
            (Audience::Users, false) => {
                let origin = Origin { token: Some(token.name), ..origin_of(parts, &self.hub.proxies) };
                let actor = Actor { origin, ..Actor::user(&token.organization_id, &token.user_id) };
                self.admit_user(actor, Credential::Token { id: token.id }, parts).await
            }
            (Audience::Users, true) => {
                Err(Error::forbidden("An engine token only connects an engine. Use an API token."))
            }
            _ => Err(audience.only()),
        }
    }

    async fn admit_from_cluster(&self, secret: &str, audience: Audience, parts: &mut Parts) -> Result<()> {
        let holder = if let Some(agent) = provisioning::identify_agent(&self.hub, secret).await? {
            parts.extensions.insert(agent);
            Audience::Agents
        } else {
            parts.extensions.insert(provisioning::identify_pod(&self.hub, secret).await?.ok_or_else(tokens::unknown)?);
            Audience::Pods
        };
        if holder == audience { Ok(()) } else { Err(audience.only()) }
    }

    async fn admit_session(&self, audience: Audience, parts: &mut Parts) -> Result<()> {
        let session =
            parts.extensions.get::<Session>().ok_or_else(|| Error::internal("the guard has no session layer"))?;
        let (Some(actor), Some(id)) = (sessions::actor(session).await?, session.id()) else {
            return Err(stranger());
        };
        if audience != Audience::Users {
            return Err(audience.only());
        }
        self.check_origin(parts)?;
        let actor = Actor { origin: origin_of(parts, &self.hub.proxies), ..actor };
        self.admit_user(actor, Credential::Session { id }, parts).await
    }

    async fn admit_user(&self, actor: Actor, credential: Credential, parts: &mut Parts) -> Result<()> {
        let user = actor.user.as_deref().unwrap_or_default();
        let rights = Rights::of(self.hub.store.read_unscoped(), &actor.organization, user).await?;
        if !rights.is_active {
            return Err(stranger());
        }
        parts.extensions.insert(Pass { actor, rights, credential });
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

/// Other schemes are left to a proxy that may have asked for them.
fn bearer(headers: &HeaderMap) -> Option<String> {
    let (scheme, token) = headers.get(header::AUTHORIZATION)?.to_str().ok()?.split_once(' ')?;
    scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
}
