//! The signed, short-lived passes with which a browser calls an engine directly.

use millrace_protocol::ticket::{Claims, Grant, LIFETIME_MILLIS, Ticket};
use millrace_protocol::{Permission, Role, Subject};

use super::registry;
use crate::error::{Error, Result};
use crate::keys::Keys;
use crate::security::{Rights, users};
use crate::store::Tx;
use crate::{access, events, jobs};

pub(super) async fn issue(tx: &Tx, keys: &Keys, engine: &str, grant: Grant) -> Result<Ticket> {
    let engine = registry::get(tx, engine).await?;
    let may_execute = authorize(tx, tx.rights().await?, &engine.id, &grant).await?;
    if let Grant::Libraries { change: Some(change) } = &grant {
        let (name, detail) = (&engine.profile.name, change.to_string());
        events::append_detailed(tx, Subject::Engine, &engine.id, name, "library_change_requested", &detail).await?;
    }
    let user = users::current(tx).await?;
    let claims = Claims {
        engine: engine.id,
        organization: tx.organization(),
        user: user.id,
        user_name: user.name,
        grant,
        may_execute,
        may_see_records: user.preview.include(engine.profile.engine_type),
        expires_at: tx.now + LIFETIME_MILLIS,
    };
    Ok(Ticket { token: keys.sign(tx.encode(&claims)?.as_bytes()), url: engine.profile.public_url })
}

/// Refuses a grant that the user may not have, and tells whether they may do more with it than look.
pub async fn authorize(tx: &Tx, rights: &Rights, engine: &str, grant: &Grant) -> Result<bool> {
    let require = async |subject, id: &str, permission| access::require_of(tx, rights, subject, id, permission).await;
    let job = match grant {
        Grant::Author => {
            rights.require(Role::PipelineUser)?;
            require(Subject::Engine, engine, Permission::Read).await?;
            let runs_there = is_granted(require(Subject::Engine, engine, Permission::Execute).await)?;
            return Ok(runs_there && rights.has(Role::PipelineEditor));
        }
        Grant::Connect => {
            rights.require(Role::ConnectionUser)?;
            require(Subject::Engine, engine, Permission::Execute).await?;
            return Ok(rights.has(Role::ConnectionEditor));
        }
        Grant::Libraries { change } => {
            let permission = if change.is_some() { Permission::Write } else { Permission::Read };
            return require(Subject::Engine, engine, permission).await.map(|()| change.is_some());
        }
        Grant::Monitor { job } | Grant::Replay { job, .. } => job,
    };
    require(Subject::Job, job, Permission::Read).await.map_err(|error| error.at("job"))?;
    let pipeline = jobs::get(tx, job).await.map_err(|error| error.at("job"))?.pipeline.id;
    let executes = require(Subject::Job, job, Permission::Execute).await;
    if let Grant::Monitor { .. } = grant {
        return is_granted(executes);
    }
    executes?;
    require(Subject::Pipeline, &pipeline, Permission::Read).await?;
    require(Subject::Engine, engine, Permission::Execute).await.map(|()| true)
}

fn is_granted(check: Result<()>) -> Result<bool> {
    match check {
        Err(Error::Refused(..)) => Ok(false),
        outcome => outcome.map(|()| true),
    }
}

/// What the ticket says, if it is genuine and for this engine. It may have expired.
pub fn claims(tx: &Tx, keys: &Keys, engine: &str, ticket: &str) -> Option<Claims> {
    let claims: Claims = serde_json::from_slice(&keys.verify(ticket)?).ok()?;
    (claims.engine == engine && claims.organization == tx.actor.organization).then_some(claims)
}
