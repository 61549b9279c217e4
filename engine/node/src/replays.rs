//! Runs the replays of error records, beside the jobs' own runs and whether or not those are going.
//!
//! The hub is asked only what the ticket stands for, and for secrets. A replay that the engine's end cuts short goes on
//! from its checkpoint when the engine is back.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use millrace_protocol::link::Principal;
use millrace_protocol::{NewReplay, Outcome, Replay, ReplayOrder};
use millrace_runtime::{
    Applicant, ErrorStore, Facts, Job, Launch, Permit, Progress, RunOptions, Unfinished, WatchError,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::watch;
use tokio::task::spawn_blocking;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::secrets::{self, Claimant};
use crate::{Engine, lock};

/// How long a replay that is asked to stop may take before it is halted.
const STOP_LIMIT: Duration = Duration::from_secs(5);
const HUB_POLL: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Replays {
    /// By job id.
    latest: Mutex<HashMap<String, Handle>>,
    /// Stops them all, to be resumed.
    leaving: CancellationToken,
}

#[derive(Clone)]
struct Handle {
    stop: CancellationToken,
    over: CancellationToken,
}

/// All that it takes to run a replay again after a crash. The ticket redeems its secrets, and has expired for all else.
#[derive(Serialize, Deserialize)]
pub struct Papers {
    pub ticket: String,
    pub order: ReplayOrder,
}

impl Replays {
    /// Returns once the job's replay, if it has one, has ended.
    pub async fn stop(&self, job: &str) {
        let handle = lock(&self.latest).get(job).cloned();
        if let Some(Handle { stop, over }) = handle {
            stop.cancel();
            over.cancelled().await;
        }
    }

    /// Closes their files, and leaves them unfinished.
    pub async fn pause_all(&self) {
        self.leaving.cancel();
        let handles: Vec<_> = lock(&self.latest).values().cloned().collect();
        for handle in handles {
            handle.over.cancelled().await;
        }
    }
}

/// It blocks, and returns once the records are taken.
pub fn begin(
    engine: &Arc<Engine>,
    job: &str,
    request: &NewReplay,
    user: String,
    papers: &Papers,
) -> Result<Replay, WatchError> {
    let stages =
        papers.order.document.expanded(engine.driver().catalog()).stages.into_iter().map(|stage| stage.id).collect();
    let applicant = Applicant { user, version: papers.order.version.clone(), stages, papers: json!(papers) };
    let unfinished = ErrorStore::of(&engine.data_dir.job(job)).begin(request, applicant)?;
    let replay = unfinished.replay.clone();
    let Replay { number, user, version, chosen, held_back, .. } = &replay;
    let log = engine.logbook.of_replay(job, *number);
    log.info(format_args!("Begun by {user} through v{version}. Records taken: {chosen}."));
    if *held_back > 0 {
        log.warn(format_args!("Records held back, since a destination might get them twice: {held_back}."));
    }
    spawn(engine, job, unfinished);
    Ok(replay)
}

/// It blocks. It must be called before any request is served, so that no replay is run twice over.
pub fn resume_all(engine: &Arc<Engine>) {
    for job in engine.data_dir.jobs() {
        match ErrorStore::of(&engine.data_dir.job(&job)).unfinished() {
            Ok(Some(unfinished)) => spawn(engine, &job, unfinished),
            Ok(None) => {}
            Err(error) => tracing::warn!(job, %error, "a job's replays cannot be read"),
        }
    }
}

fn spawn(engine: &Arc<Engine>, job: &str, unfinished: Unfinished) {
    let (stop, over) = (engine.replays.leaving.child_token(), CancellationToken::new());
    lock(&engine.replays.latest).insert(job.to_owned(), Handle { stop: stop.clone(), over: over.clone() });
    let span = tracing::info_span!("replay", job, number = unfinished.replay.number);
    let (engine, job) = (engine.clone(), job.to_owned());
    let see_through = async move {
        let _over = over.drop_guard();
        let outcome = run(&engine, &job, unfinished, &stop).await;
        if outcome == Outcome::Stopped && engine.replays.leaving.is_cancelled() {
            return;
        }
        let store = ErrorStore::of(&engine.data_dir.job(&job));
        if let Ok(Err(error)) = spawn_blocking(move || store.conclude(outcome)).await {
            tracing::error!(%error, "its end cannot be noted; it counts as under way until the engine is restarted");
        }
    };
    tokio::spawn(see_through.instrument(span));
}

async fn run(engine: &Engine, job: &str, unfinished: Unfinished, stop: &CancellationToken) -> Outcome {
    let Unfinished { replay, papers, options } = unfinished;
    let log = engine.logbook.of_replay(job, replay.number);
    let Ok(Papers { ticket, order }) = Papers::deserialize(papers) else {
        log.error("It was begun by another version of Millrace, and cannot go on.");
        return Outcome::Stopped;
    };
    // An engine that its hub no longer accepts must not write.
    while engine.trust.engine_id().is_empty() && stop.run_until_cancelled(sleep(HUB_POLL)).await.is_some() {}
    let mut launch = launch(engine, job, &replay, order);
    let claimant = Claimant::Hub(Principal::Replay(ticket));
    let outcome = match secrets::redeem_patiently(engine, &mut launch.pipeline, &claimant, stop, &log, drop).await {
        Ok(()) => match run_until_halted(engine, launch.clone(), RunOptions { log, ..options.clone() }, stop).await {
            Some(outcome) => return outcome,
            None => Outcome::Stopped,
        },
        Err(outcome) => outcome,
    };
    // What its checkpoint covers counts as replayed, so those files must be closed.
    engine.driver().settle(launch, RunOptions { permit: Permit::default(), ..options }, watch::Sender::default()).await;
    outcome
}

/// Gives no outcome if it would not stop.
async fn run_until_halted(
    engine: &Engine,
    launch: Launch,
    options: RunOptions,
    stop: &CancellationToken,
) -> Option<Outcome> {
    let permit = options.permit.clone();
    let halt = async {
        stop.cancelled().await;
        sleep(STOP_LIMIT).await;
        permit.withdraw();
        std::future::pending().await
    };
    let driver = engine.driver();
    let ending = tokio::select! {
        ending = driver.run(launch, options, stop.clone(), watch::Sender::new(Progress::default())) => ending,
        never = halt => never,
    };
    if let Outcome::Failed(failure) = &ending.outcome {
        tracing::warn!(%failure, detail = ending.detail, "failed");
    }
    (!ending.is_halted).then_some(ending.outcome)
}

fn launch(engine: &Engine, job: &str, replay: &Replay, order: ReplayOrder) -> Launch {
    let (ReplayOrder { job_name, pipeline, version, mut document }, user) = (order, replay.user.clone());
    document.rules.clear();
    let facts = Facts {
        pipeline_id: pipeline,
        pipeline_version: version,
        user: user.clone(),
        start_time: replay.started_at,
        job: Some(Job { id: job.to_owned(), name: job_name, user, start_time: replay.started_at }),
        ..Facts::default()
    };
    engine.launch(document, facts)
}
