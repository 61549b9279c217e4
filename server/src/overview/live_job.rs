//! The socket that pushes one job's counts.
//!
//! Reports make no events and may arrive at any hub, so the job's rows are read on a timer, but only while it is active.

use std::time::Duration;

use axum::extract::State;
use axum::response::Response;
use millrace_protocol::link::REPORT_MILLIS;
use millrace_protocol::{JobMetrics, Permission, Subject};
use tokio::time::{Instant, interval_at, sleep};

use crate::access::may;
use crate::error::Result;
use crate::events::{Follower, Topic};
use crate::http::{Path, Socket, Upgrade};
use crate::security::{Caller, Pass};
use crate::{Hub, access, jobs};

const READ_PAUSE: Duration = Duration::from_millis(REPORT_MILLIS / 2);
const HEARTBEAT: Duration = Duration::from_secs(25);
/// A browser has nothing to say here.
const MAX_MESSAGE_BYTES: usize = 1024;

/// Opens a WebSocket that sends the job's counts at once, and again whenever they change.
///
/// The hub closes it when the job is deleted, or no longer shared, or the session or token ends.
#[utoipa::path(get, path = "/jobs/{id}/live", tag = "jobs", responses((status = SWITCHING_PROTOCOLS, body = JobMetrics)))]
pub async fn follow_job(
    caller: Caller<may::ReadJob>,
    State(hub): State<Hub>,
    Path(id): Path<String>,
    upgrade: Upgrade,
) -> Result<Response> {
    let mut events = hub.feed.follower();
    // Signing out is an event of the user's.
    caller.actor.user.iter().chain([&id]).for_each(|thing| events.follow(Topic::Thing(thing.clone())));
    let is_active = is_active(&hub, &caller, &id).await?;
    Ok(upgrade.accept(MAX_MESSAGE_BYTES, async move |mut socket| {
        if let Err(error) = (Watch { hub, caller: caller.clone(), job: id, events, is_active }).serve(&mut socket).await
        {
            tracing::debug!(%error, "a job's live counts ended");
        }
        socket.close().await;
    }))
}

struct Watch {
    hub: Hub,
    caller: Pass,
    job: String,
    events: Follower,
    is_active: bool,
}

impl Watch {
    async fn serve(self, socket: &mut Socket) -> Result<()> {
        let Self { hub, caller, job, mut events, is_active: mut is_timed } = self;
        let (mut heartbeat, mut sent) = (interval_at(Instant::now() + HEARTBEAT, HEARTBEAT), None);
        loop {
            let metrics = jobs::metrics(&hub.store.read(&caller.actor).await?, &job).await?;
            if sent.as_ref() != Some(&metrics) {
                confirm(&hub, &caller, &job).await?;
                socket.send(&metrics).await?;
                sent = Some(metrics);
            }
            tokio::select! {
                // Nothing is expected, so whatever comes is the end.
                _ = socket.receive() => return Ok(()),
                () = sleep(READ_PAUSE), if is_timed => {}
                _ = heartbeat.tick() => {
                    confirm(&hub, &caller, &job).await?;
                    socket.ping().await?;
                }
                _ = events.next() => {
                    confirm(&hub, &caller, &job).await?;
                    // Before the counts are read, so that the last that are sent of a run are final.
                    is_timed = is_active(&hub, &caller, &job).await?;
                }
            }
        }
    }
}

async fn confirm(hub: &Hub, caller: &Pass, job: &str) -> Result<()> {
    access::require(&caller.confirm(&hub.store).await?, Subject::Job, job, Permission::Read).await
}

async fn is_active(hub: &Hub, caller: &Pass, job: &str) -> Result<bool> {
    Ok(!jobs::get(&hub.store.read(&caller.actor).await?, job).await?.status.is_inactive())
}
