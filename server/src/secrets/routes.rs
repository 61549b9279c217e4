//! The one way by which a secret leaves the hub.

use axum::extract::State;
use millrace_protocol::link::{Principal, Redeem, Redeemed};
use millrace_protocol::ticket::{Claims, Grant};
use utoipa_axum::routes;

use super::usable::{UNKNOWN, usable};
use crate::error::{Error, Result};
use crate::http::{Json, Routes};
use crate::security::{EngineCaller, Rights};
use crate::store::Tx;
use crate::{Hub, engines, jobs, replays};

pub fn routes() -> Routes {
    Routes::new().routes(routes!(redeem_secret))
}

/// Gives an engine a secret, for one of its runs or replays, or for a user who is authoring on it.
#[utoipa::path(post, path = "/secrets/redeem", tag = "secrets", responses((status = OK, body = Redeemed)))]
async fn redeem_secret(
    caller: EngineCaller,
    State(hub): State<Hub>,
    Json(request): Json<Redeem>,
) -> Result<Json<Redeemed>> {
    let tx = hub.store.read(&caller.actor).await?;
    let engine = engines::id_for_token(&tx, &caller.token_id).await?;
    check_principal(&hub, &tx, &engine, &request).await?;
    Ok(Json(Redeemed { value: hub.vault.reveal(&tx, &request.secret, &request.address).await? }))
}

async fn check_principal(hub: &Hub, tx: &Tx, engine: &str, request: &Redeem) -> Result<()> {
    let refusal = match &request.on_behalf_of {
        Principal::Run(run) => match jobs::document_of_run(tx, engine, run).await? {
            Some(document) if hub.vault.is_referred_to(&request.secret, &request.address, &document) => return Ok(()),
            Some(_) => "That run's pipeline does not use this secret at this address.",
            None => "That run is not assigned to this engine.",
        },
        Principal::Replay(ticket) => {
            let order = replays::order_under_way(tx, hub, engine, ticket).await?;
            if hub.vault.is_referred_to(&request.secret, &request.address, &order.document) {
                return Ok(());
            }
            "That replay's version does not use this secret at this address."
        }
        Principal::Ticket(ticket) => match engines::tickets::claims(tx, &hub.keys, engine, ticket) {
            Some(claims) if tx.now < claims.expires_at => return check_author(tx, &claims, &request.secret).await,
            _ => "That ticket has expired, or is not for this engine. Try again.",
        },
    };
    Err(Error::forbidden(refusal))
}

/// By the user's rights as they are now, and not as the ticket has them.
async fn check_author(tx: &Tx, claims: &Claims, secret: &str) -> Result<()> {
    let rights = Rights::of(tx, &claims.organization, &claims.user).await?;
    if claims.grant != Grant::Author || !engines::tickets::authorize(tx, &rights, &claims.engine, &claims.grant).await?
    {
        return Err(Error::forbidden("That ticket is not for authoring."));
    }
    match usable(tx, &rights, [secret.to_owned()].into()).await?.is_empty() {
        true => Err(Error::forbidden(UNKNOWN)),
        false => Ok(()),
    }
}
