//! The signed, short-lived passes with which a browser calls an engine directly.

use millrace_protocol::ticket::{Claims, Grant, LIFETIME_MILLIS, Ticket};

use super::registry;
use crate::error::Result;
use crate::jobs;
use crate::keys::Keys;
use crate::security::users;
use crate::store::Tx;

pub(super) async fn issue(tx: &Tx, keys: &Keys, engine: &str, grant: Grant) -> Result<Ticket> {
    let engine = registry::get(tx, engine).await?;
    if let Grant::Monitor { job } | Grant::Replay { job, .. } = &grant {
        jobs::get(tx, job).await.map_err(|error| error.at("job"))?;
    }
    let user = users::current(tx).await?;
    let claims = Claims {
        engine: engine.id,
        organization: tx.organization(),
        user: user.id,
        user_name: user.name,
        grant,
        expires_at: tx.now + LIFETIME_MILLIS,
    };
    Ok(Ticket { token: keys.sign(tx.encode(&claims)?.as_bytes()), url: engine.profile.public_url })
}

/// What the ticket allows, if it is genuine, current and for this engine.
pub fn check(tx: &Tx, keys: &Keys, engine: &str, ticket: &str) -> Option<Grant> {
    claims(tx, keys, engine, ticket).filter(|claims| tx.now < claims.expires_at).map(|claims| claims.grant)
}

/// What the ticket says, if it is genuine and for this engine. It may have expired.
pub fn claims(tx: &Tx, keys: &Keys, engine: &str, ticket: &str) -> Option<Claims> {
    let claims: Claims = serde_json::from_slice(&keys.verify(ticket)?).ok()?;
    (claims.engine == engine && claims.organization == tx.actor.organization).then_some(claims)
}
