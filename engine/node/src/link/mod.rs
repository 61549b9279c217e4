//! The link to a hub, which is opened again for as long as it takes. Runs do not depend on it: each has a permit, which
//! the link can only extend.

mod conversation;
mod hubs;
mod lease;
mod socket;

use std::sync::Arc;
use std::time::{Duration, Instant};

use tokio::time::{sleep, timeout};
use tokio_util::sync::CancellationToken;

use self::conversation::Link;
pub use self::hubs::Hubs;
use self::socket::Broken;
use crate::supervisor::Supervisor;
use crate::{Engine, EngineError};

/// How long a hub may be silent before the next is tried. It grows while all of them are, as they may only be slow.
const PATIENCE: Duration = Duration::from_secs(3);
/// With no other to turn to, a new link mostly adds to the load of a slow hub. This still leaves time for one.
const PATIENCE_WITH_ONLY_HUB: Duration = Duration::from_secs(6);
/// Between tries while the lease may still be saved, and between the first tries of a new engine.
const EAGER_PAUSE: Duration = Duration::from_millis(200);
const CALM_PAUSE: Duration = Duration::from_secs(1);
/// How long a leaving engine waits for the hub to store its last report.
const FAREWELL: Duration = Duration::from_secs(3);

pub async fn follow(engine: Arc<Engine>, shutdown: CancellationToken) -> Result<(), EngineError> {
    let Some(hubs) = &engine.hubs else {
        shutdown.cancelled().await;
        return Ok(());
    };
    let (supervisor, mut link) = (Supervisor::new(engine.clone()), None);
    // The link stays up while the runs close, which keeps their lease and confirms their last checkpoints.
    let leave = async {
        shutdown.cancelled().await;
        supervisor.stop_all().await;
    };
    let refusal = tokio::select! {
        reason = stay_linked(&engine, hubs, &supervisor, &mut link) => Some(reason),
        () = leave => None,
    };
    if let Some(reason) = refusal {
        supervisor.halt_all().await;
        return Err(EngineError::Refused(reason));
    }
    if let Some(link) = link.as_mut().filter(|link| link.knows_wishes) {
        // Without it the hub only learns the same later.
        let _ = timeout(FAREWELL, link.say_farewell(&engine)).await;
    }
    Ok(())
}

/// Ends only with the reason for which a hub refuses this engine.
async fn stay_linked(engine: &Engine, hubs: &Hubs, supervisor: &Supervisor, current: &mut Option<Link>) -> String {
    let (mut eager_until, mut silences, mut has_warned) = (Instant::now() + lease::TERM, 0, false);
    let least = if hubs.count() == 1 { PATIENCE_WITH_ONLY_HUB } else { PATIENCE };
    let mut outdated = None;
    loop {
        let patience = (least + Duration::from_secs((silences / hubs.count()) as u64)).min(lease::TERM);
        let opening = Link::open(engine, hubs, patience, outdated.take());
        let Err(broken) = async { current.insert(opening.await?).converse(engine, supervisor).await }.await;
        let ended = current.take();
        if let Some(lease_ends) = ended.as_ref().and_then(Link::lease_ends) {
            (eager_until, silences, has_warned) = (lease_ends, 0, false);
        }
        let hub = hubs.current();
        match broken {
            Broken::Refused(reason) => return reason,
            Broken::Outdated => {
                outdated = ended;
                continue;
            }
            _ if has_warned => tracing::debug!(%hub, reason = %broken, "still cannot reach a hub"),
            _ => tracing::warn!(%hub, reason = %broken, "cannot reach the hub; the engine keeps trying"),
        }
        drop(ended);
        (silences, has_warned) = (silences + usize::from(matches!(broken, Broken::Silent)), true);
        hubs.move_on();
        let pause = if Instant::now() < eager_until { EAGER_PAUSE } else { CALM_PAUSE };
        // The jitter keeps a fleet from returning all at once.
        sleep(pause.mul_f64(0.5 + fastrand::f64())).await;
    }
}
