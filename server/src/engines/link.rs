//! The hub's end of an engine's WebSocket: wanted state goes down, and reports come up.

use std::time::Duration;

use axum::extract::State;
use axum::response::Response;
use millrace_protocol::link::{FromEngine, FromHub, HUB_LEASE_MILLIS, PROTOCOL, RunReport, Welcome};
use millrace_protocol::{MAX_DOCUMENT_BYTES, Subject};
use tokio::sync::broadcast::Receiver;
use tokio::time::{Instant, timeout, timeout_at};
use utoipa_axum::routes;

use super::leases::Lease;
use super::registry;
use crate::error::{Error, Result};
use crate::events::Notice;
use crate::http::{Routes, Socket, Upgrade};
use crate::security::EngineCaller;
use crate::store::{Actor, Tx};
use crate::{Hub, jobs};

/// An engine that says nothing for this long has lost its lease, and its socket is closed.
const SILENCE: Duration = Duration::from_millis(HUB_LEASE_MILLIS.unsigned_abs());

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
    let (actor, token) = (&caller.actor, &caller.token_id);
    let lease = hub.store.write(actor, async |tx| registry::register(tx, token, &instance, &profile).await).await?;
    tracing::info!(engine = lease.engine, name = profile.name, "an engine is online");

    let ending = Link { hub, actor, lease: &lease, socket, sent: None }.converse().await;
    tracing::info!(engine = lease.engine, name = profile.name, "an engine's link has ended");
    hub.store.write(actor, async |tx| lease.give_up(tx).await).await?;
    ending
}

struct Link<'a> {
    hub: &'a Hub,
    actor: &'a Actor,
    lease: &'a Lease,
    socket: &'a mut Socket,
    /// What the engine was last told to hold.
    sent: Option<Vec<jobs::Duty>>,
}

impl Link<'_> {
    async fn converse(&mut self) -> Result<()> {
        let mut notices = self.hub.feed.subscribe();
        let welcome = Welcome {
            engine: self.lease.engine.clone(),
            ticket_key: self.hub.keys.public_key(),
            origins: self.hub.origins.to_vec(),
            now: self.hub.store.now().await?,
        };
        self.socket.send(&FromHub::Welcome(welcome)).await?;
        let mut deadline = Instant::now() + SILENCE;
        loop {
            self.send_wanted().await?;
            let heard = tokio::select! {
                // Reports come first, so that a busy organization cannot cost an engine its lease.
                biased;
                heard = timeout_at(deadline, self.socket.receive()) => heard,
                () = concerning(&mut notices, &self.actor.organization) => continue,
            };
            let Ok(Some(text)) = heard else { return Ok(()) };
            let Ok(FromEngine::Report { renewal, runs }) = serde_json::from_str(&text) else {
                return Err(Error::internal("the engine sent something that is no report"));
            };
            self.store_report(&runs).await?;
            self.socket.send(&FromHub::Renewed { renewal }).await?;
            deadline = Instant::now() + SILENCE;
        }
    }

    async fn store_report(&mut self, runs: &[RunReport]) -> Result<()> {
        let (hub, lease) = (self.hub, self.lease);
        let store = async |tx: &Tx| {
            lease.renew(tx).await?;
            jobs::store_reports(tx, hub, &lease.engine, runs).await
        };
        self.hub.store.write(self.actor, store).await
    }

    /// Tells the engine what to hold, if that has changed.
    async fn send_wanted(&mut self) -> Result<()> {
        let tx = self.hub.store.read(self.actor).await?;
        self.lease.confirm(&tx).await?;
        let duties = Some(jobs::duties(&tx, &self.lease.engine).await?);
        if duties == self.sent {
            return Ok(());
        }
        let assignments = jobs::assignments(&tx, &self.lease.engine).await?;
        drop(tx);
        self.sent = duties;
        self.socket.send(&FromHub::Wanted { assignments }).await
    }
}

/// Resolves when something has happened that may change what a link should do, or when notices were missed.
async fn concerning(notices: &mut Receiver<Notice>, organization: &str) {
    let is_relevant = |notice: Notice| {
        notice.organization == organization
            && matches!(notice.change.subject, Subject::Job | Subject::Engine | Subject::Token)
    };
    while notices.recv().await.is_ok_and(|notice| !is_relevant(notice)) {}
    // One look at the database answers all that have queued up.
    *notices = notices.resubscribe();
}
