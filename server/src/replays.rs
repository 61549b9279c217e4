//! The hub's part in replaying error records: it tells an engine what a user's ticket stands for. The records, and
//! the note of which have been replayed, stay on the engine.

use axum::extract::State;
use millrace_model::Pipeline;
use millrace_protocol::ticket::{Claims, Grant};
use millrace_protocol::{ReplayOrder, ReplayTicket, VersionDetail};
use utoipa_axum::routes;

use crate::error::{Error, Result};
use crate::http::{Json, Routes};
use crate::pipelines::versions;
use crate::security::{EngineCaller, Rights};
use crate::store::{DAY_MILLIS, Tx};
use crate::{Hub, engines, jobs};

/// A replay that a crash cut short goes on when its engine is back, and then needs its secrets again.
const RESUMABLE_MILLIS: i64 = 7 * DAY_MILLIS;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(get_replay_order))
}

/// Gives an engine the version that a replay ticket names, with the job's parameter values.
#[utoipa::path(post, path = "/replay-order", tag = "engines", responses((status = OK, body = ReplayOrder)))]
async fn get_replay_order(
    caller: EngineCaller,
    State(hub): State<Hub>,
    Json(request): Json<ReplayTicket>,
) -> Result<Json<ReplayOrder>> {
    let tx = hub.store.read(&caller.actor).await?;
    let engine = engines::id_for_token(&tx, &caller.token_id).await?;
    let (order, _) = order(&tx, &hub, &engine, &request.ticket, 0).await?;
    let verdict = hub.vault.validate(&tx, &order.document).await?;
    let reason = verdict.blockers().next().map(|issue| issue.message.clone());
    if let Some(reason) = reason {
        let message = format!("v{} is not valid with this job's parameter values. {reason}", order.version);
        return Err(Error::invalid_pipeline(message, verdict));
    }
    Ok(Json(order))
}

/// What the replay that began with this ticket runs, and for which user, for redeeming its secrets.
pub async fn document_under_way(tx: &Tx, hub: &Hub, engine: &str, ticket: &str) -> Result<(Pipeline, String)> {
    order(tx, hub, engine, ticket, RESUMABLE_MILLIS).await.map(|(order, user)| (order.document, user))
}

async fn order(tx: &Tx, hub: &Hub, engine: &str, ticket: &str, grace_millis: i64) -> Result<(ReplayOrder, String)> {
    let claims = engines::tickets::claims(tx, &hub.keys, engine, ticket);
    let current = claims.filter(|claims| tx.now < claims.expires_at + grace_millis);
    let Some(Claims { grant: grant @ Grant::Replay { job, version }, user, .. }) = &current else {
        return Err(Error::forbidden("That ticket has expired, or is not for a replay on this engine."));
    };
    engines::tickets::authorize(tx, &Rights::of(tx, &tx.actor.organization, user).await?, engine, grant).await?;
    let job = jobs::get(tx, job).await?;
    let found = versions::get(tx, &job.pipeline.id, Some(version)).await.map_err(|error| error.at("version"));
    let VersionDetail { version, mut document, .. } = found?;
    // As in an upgrade, the job's values are dropped for the parameters that this version lacks.
    document = document.without_tests();
    for (name, value) in &mut document.parameters {
        if let Some(own) = job.parameters.get(name) {
            value.clone_from(own);
        }
    }
    Ok((ReplayOrder { job_name: job.name, pipeline: job.pipeline.id, version: version.number, document }, user.clone()))
}
