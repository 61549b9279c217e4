//! The hub's end of an engine's WebSocket: wanted state goes down, and reports come up.

mod conversation;

use std::time::Duration;

use axum::extract::State;
use axum::response::Response;
use millrace_protocol::MAX_DOCUMENT_BYTES;
use millrace_protocol::link::{FromEngine, FromHub, HUB_LEASE_MILLIS, PROTOCOL};
use tokio::time::timeout;
use utoipa_axum::routes;

use super::arrivals::Arrival;
use super::presence::Departure;
use crate::Hub;
use crate::error::{Error, Result};
use crate::http::{Routes, Socket, Upgrade};
use crate::security::EngineCaller;
use conversation::Conversation;

/// The socket of an engine that says nothing for this long is closed. Its lease is not decided here.
const SILENCE: Duration = Duration::from_millis(2 * HUB_LEASE_MILLIS.unsigned_abs());

pub fn routes() -> Routes {
    Routes::new().routes(routes!(open_link))
}

/// Opens the WebSocket over which an engine registers, learns what to run and reports on it.
#[utoipa::path(get, path = "/link", tag = "engines", responses((status = SWITCHING_PROTOCOLS)))]
async fn open_link(caller: EngineCaller, State(hub): State<Hub>, upgrade: Upgrade) -> Response {
    upgrade.accept(MAX_DOCUMENT_BYTES, async move |mut socket| {
        match serve(&hub, &caller, &mut socket).await {
            Ok(()) => {}
            Err(Error::Refused(_, refusal)) => {
                tracing::warn!(reason = refusal.message, "refused an engine");
                socket.send(&FromHub::Refused { reason: refusal.message }).await.ok();
            }
            // The engine will connect again.
            Err(error) => tracing::warn!(%error, "an engine's link failed"),
        }
        socket.close().await;
    })
}

async fn serve(hub: &Hub, caller: &EngineCaller, socket: &mut Socket) -> Result<()> {
    let Ok(Some(hello)) = timeout(SILENCE, socket.receive()).await else { return Ok(()) };
    let Ok(FromEngine::Hello { protocol: PROTOCOL, instance, profile }) = serde_json::from_str(&hello) else {
        return Err(Error::bad_request(format!(
            "This hub speaks version {PROTOCOL} of the link, and the engine does not. Run the same Millrace on both."
        )));
    };
    let Some(lease) = hub.intake.arrivals.submit(Arrival::new(caller, &instance, &profile)?).await.transpose()? else {
        return Ok(());
    };
    tracing::info!(engine = lease.engine, name = profile.name, "an engine is online");
    let ending = Conversation::hold(hub, caller, &lease, socket).await;
    tracing::info!(engine = lease.engine, name = profile.name, "an engine's link has ended");

    // A hub that is stopping stores nothing here: its engines are about to turn up at another, or at its successor.
    let departure = Departure { organization: caller.actor.organization.clone(), lease };
    if let Some(Err(error)) = hub.intake.departures.submit(departure).await {
        tracing::debug!(%error, "cannot store that an engine is away; its silence will tell");
    }
    ending
}
