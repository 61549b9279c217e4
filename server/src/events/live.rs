//! The socket that tells a browser what has changed.

use std::time::Duration;

use axum::extract::State;
use axum::response::Response;
use millrace_protocol::{Change, Subject};
use tokio::time::{Instant, interval_at};
use utoipa_axum::routes;

use super::{Follower, Topic};
use crate::access::may;
use crate::error::Result;
use crate::http::{Routes, Socket, Upgrade};
use crate::security::{Caller, Pass};
use crate::store::Tx;
use crate::{Hub, access};

const HEARTBEAT: Duration = Duration::from_secs(25);
/// A browser has nothing to say here.
const MAX_MESSAGE_BYTES: usize = 1024;

pub fn routes() -> Routes {
    Routes::new().routes(routes!(follow_changes))
}

/// Opens a WebSocket that names each thing that the caller may read as it changes.
///
/// The hub closes it if the reader falls far behind, so fetch everything again after reconnecting.
#[utoipa::path(get, path = "/live", tag = "events", responses((status = SWITCHING_PROTOCOLS, body = Change)))]
async fn follow_changes(caller: Caller<may::Enter>, State(hub): State<Hub>, upgrade: Upgrade) -> Response {
    // Subscribed before the browser hears of the socket, so that it misses nothing after that.
    let mut events = hub.feed.follower();
    events.follow(Topic::Organization(caller.actor.organization.clone()));
    upgrade.accept(MAX_MESSAGE_BYTES, async move |mut socket| {
        if let Err(error) = forward(&hub, &caller, events, &mut socket).await {
            tracing::debug!(%error, "live updates ended");
        }
        socket.close().await;
    })
}

async fn forward(hub: &Hub, caller: &Pass, mut events: Follower, socket: &mut Socket) -> Result<()> {
    let mut heartbeat = interval_at(Instant::now() + HEARTBEAT, HEARTBEAT);
    loop {
        tokio::select! {
            text = socket.receive() => if text.is_none() {
                return Ok(());
            },
            _ = heartbeat.tick() => {
                caller.confirm(&hub.store).await?;
                socket.ping().await?;
            }
            changes = events.next() => {
                let Some(changes) = changes else { return Ok(()) };
                let readable = readable(&caller.confirm(&hub.store).await?, changes).await?;
                socket.send_all(&readable).await?;
            }
        }
    }
}

/// A change to the user or to a group may have changed what they can read, so they hear of those too.
async fn readable(tx: &Tx, mut changes: Vec<Change>) -> Result<Vec<Change>> {
    let rights = tx.rights().await?;
    let things = access::visible(tx, changes.iter().map(|change| change.id.clone()).collect()).await?;
    changes.retain(|change| match change.subject {
        Subject::Organization | Subject::Group => true,
        _ => things.contains(&change.id) || rights.parties.contains(&change.id),
    });
    Ok(changes)
}
