//! The only ways by which a secret leaves the hub.

use axum::extract::State;
use millrace_model::Pipeline;
use millrace_model::connection::{ConnectionValues, referenced_ids};
use millrace_model::notifications::is_for_the_hub;
use millrace_protocol::link::{FetchConnection, Principal, Redeem, Redeemed};
use millrace_protocol::ticket::{Claims, Grant};
use utoipa_axum::routes;

use super::usable::{UNKNOWN, usable};
use crate::error::{Error, Result};
use crate::http::{Json, Routes};
use crate::security::{EngineCaller, Rights};
use crate::store::Tx;
use crate::{Hub, connections, engines, jobs, replays};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(redeem_secret)).routes(routes!(get_connection_values))
}

/// What an engine asks for.
enum Errand {
    /// A run or a replay, in this user's name.
    Running { document: Box<Pipeline>, user: String },
    /// A user's validation, preview or test of a connection.
    Trying { rights: Rights, may_bring_own: bool },
}

/// Gives an engine a secret, for one of its runs or replays, or for a user who is authoring on it.
#[utoipa::path(post, path = "/secrets/redeem", tag = "secrets", responses((status = OK, body = Redeemed)))]
async fn redeem_secret(
    caller: EngineCaller,
    State(hub): State<Hub>,
    Json(Redeem { secret, address, on_behalf_of }): Json<Redeem>,
) -> Result<Json<Redeemed>> {
    let tx = hub.store.read(&caller.actor).await?;
    let refusal = match errand(&hub, &tx, &caller, &on_behalf_of).await? {
        _ if is_for_the_hub(&address) || address.contains_key(super::NEVER_LENT) => {
            Some("Only the hub uses that secret.")
        }
        Errand::Running { document, .. } => (!hub.vault.is_referred_to(&secret, &address, &document))
            .then_some("That run's pipeline does not use this secret at this address."),
        Errand::Trying { may_bring_own: false, .. } => Some("That ticket is not for authoring."),
        Errand::Trying { rights, .. } => {
            usable(&tx, &rights, [secret.clone()].into()).await?.is_empty().then_some(UNKNOWN)
        }
    };
    match refusal {
        Some(refusal) => Err(Error::forbidden(refusal)),
        None => Ok(Json(Redeemed { value: hub.vault.reveal(&tx, &secret, &address).await? })),
    }
}

/// Gives an engine a connection's values with its secrets, for a run, a replay or a user that may read it.
#[utoipa::path(post, path = "/connection-values", tag = "secrets", responses((status = OK, body = ConnectionValues)))]
async fn get_connection_values(
    caller: EngineCaller,
    State(hub): State<Hub>,
    Json(FetchConnection { connection, on_behalf_of }): Json<FetchConnection>,
) -> Result<Json<ConnectionValues>> {
    let tx = hub.store.read(&caller.actor).await?;
    let rights = match errand(&hub, &tx, &caller, &on_behalf_of).await? {
        Errand::Running { document, user } if referenced_ids(&document).contains(&connection.as_str()) => {
            Rights::of(&tx, &tx.actor.organization, &user).await?
        }
        Errand::Running { .. } => return Err(Error::forbidden("That run's pipeline does not use this connection.")),
        Errand::Trying { rights, .. } => rights,
    };
    connections::open(&tx, &hub.vault, &rights, &connection).await.map(Json)
}

async fn errand(hub: &Hub, tx: &Tx, caller: &EngineCaller, principal: &Principal) -> Result<Errand> {
    let engine = engines::id_for_token(tx, &caller.token_id).await?;
    let (document, user) = match principal {
        Principal::Run(run) => jobs::document_of_run(tx, &engine, run)
            .await?
            .ok_or_else(|| Error::forbidden("That run is not assigned to this engine."))?,
        Principal::Replay(ticket) => replays::document_under_way(tx, hub, &engine, ticket).await?,
        Principal::Ticket(ticket) => {
            let claims = engines::tickets::claims(tx, &hub.keys, &engine, ticket).filter(|it| tx.now < it.expires_at);
            let stale = || Error::forbidden("That ticket has expired, or is not for this engine. Try again.");
            return trying(tx, &claims.ok_or_else(stale)?).await;
        }
    };
    Ok(Errand::Running { document: Box::new(document), user })
}

/// By the user's rights as they are now, and not as the ticket has them.
async fn trying(tx: &Tx, claims: &Claims) -> Result<Errand> {
    let rights = Rights::of(tx, &claims.organization, &claims.user).await?;
    let may_execute = engines::tickets::authorize(tx, &rights, &claims.engine, &claims.grant).await?;
    match claims.grant {
        Grant::Author if may_execute => Ok(Errand::Trying { rights, may_bring_own: true }),
        Grant::Connect => Ok(Errand::Trying { rights, may_bring_own: may_execute }),
        _ => Err(Error::forbidden("That ticket is not for authoring.")),
    }
}
