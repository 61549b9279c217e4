//! Carrying a local pipeline's latest run to its end.

use std::convert::Infallible;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use millrace_protocol::link::{Retry, RunState};
use millrace_protocol::{MAX_LOG_MESSAGE_CHARS, MAX_QUERY_CHARS, Outcome, RunSummary};
use millrace_runtime::{Facts, Launch, Level, Log, Permit, Progress, RunOptions};
use tokio::sync::watch;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::Track;
use crate::secrets::{self, Claimant};
use crate::supervisor::{SETTLE_LIMIT, STOP_LIMIT, crashed};
use crate::{Engine, lock, trust};

/// How long a stop that was asked for may take before it is forced.
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone)]
pub struct Going {
    stop: CancellationToken,
    permit: Permit,
    pub progress: watch::Sender<Progress>,
}

impl Going {
    pub fn stop(&self, is_forced: bool) {
        self.stop.cancel();
        if is_forced {
            self.permit.withdraw();
        }
    }
}

pub fn state_dir(engine: &Engine, id: &str) -> PathBuf {
    engine.home.state_of(id).join("run")
}

/// The caller holds the track, and puts what this gives in it.
pub fn spawn(engine: &Arc<Engine>, id: &str, track: &Arc<Mutex<Track>>) -> Going {
    let runs = &engine.home.runs;
    let going =
        Going { stop: runs.leaving.child_token(), permit: Permit::default(), progress: watch::Sender::default() };
    runs.tasks.spawn(see_through(engine.clone(), id.to_owned(), track.clone(), going.clone()));
    going
}

async fn see_through(engine: Arc<Engine>, id: String, track: Arc<Mutex<Track>>, going: Going) {
    // A task of its own, so that a panic ends this run alone.
    let running = tokio::spawn(run(engine.clone(), id, track.clone(), going.clone()));
    let outcome = tokio::select! {
        ended = running => ended.unwrap_or_else(|_| crashed()),
        never = force_in_time(&engine, &going) => match never {},
        never = keep_sampling(&track, &going) => match never {},
    };
    let conclude = move || {
        let track = &mut *lock(&track);
        if outcome != Outcome::Stopped || track.journal.stop_asked_at.is_some() {
            let (mut ended, progress) = (RunState::Ended { outcome }, going.progress.borrow().clone());
            engine.logbook.mask_failure(&mut ended);
            track.samples.add(trust::now(), progress.counts.records);
            if let RunState::Ended { outcome } = ended {
                track.journal.conclude(outcome, progress);
            }
            track.going = None;
        }
        track.journal.store()
    };
    if let Ok(Err(error)) = tokio::task::spawn_blocking(conclude).await {
        tracing::error!(detail = %error, "the end of a local pipeline's run cannot be stored");
    }
}

async fn run(engine: Arc<Engine>, id: String, track: Arc<Mutex<Track>>, going: Going) -> Outcome {
    let Going { stop, permit, progress } = going;
    let Some((mut launch, options)) = prepare(&engine, &id, &lock(&track), &stop) else { return Outcome::Stopped };
    let log = log_into(engine.clone(), id, track);
    let options = RunOptions { permit, log: log.clone(), ..options };
    let unredeemed = launch.clone();
    let waiting =
        |failure| progress.send_modify(|now| now.retry = Some(Retry { failure, attempt: 1, after_seconds: 1 }));
    let redeemed =
        secrets::redeem_patiently(&engine, &mut launch.pipeline, &Claimant::Home, &stop, &log, waiting).await;
    progress.send_modify(|now| now.retry = None);
    let outcome = match redeemed {
        Ok(()) => match engine.driver().run(launch, options.clone(), stop, progress.clone()).await {
            ending if ending.is_halted => Outcome::Stopped,
            ending => {
                ending.detail.iter().for_each(|detail| log.error(detail));
                return ending.outcome;
            }
        },
        Err(outcome) => outcome,
    };
    // What its checkpoint covers counts as written, so those files must be closed.
    let options = RunOptions { permit: Permit::until(Instant::now() + SETTLE_LIMIT), ..options };
    engine.driver().settle(unredeemed, options, progress).await;
    outcome
}

/// With references still in the place of secrets.
fn prepare(engine: &Engine, id: &str, track: &Track, stop: &CancellationToken) -> Option<(Launch, RunOptions)> {
    let journal = &track.journal;
    let (RunSummary { run, started_by, .. }, document) = (journal.runs.first()?, journal.document.clone()?);
    if journal.stop_asked_at.is_some() {
        stop.cancel();
    }
    let options = RunOptions {
        run: run.id.clone(),
        state_dir: state_dir(engine, id),
        generation: journal.generation,
        epoch: run.number,
        shown: Some(document.clone()),
        ..RunOptions::default()
    };
    let facts = Facts {
        pipeline_id: id.to_owned(),
        pipeline_version: run.version.name.clone(),
        user: started_by.clone(),
        start_time: run.started_at,
        ..Facts::default()
    };
    Some((engine.launch(document, facts), options))
}

/// A local run's lines stay on the engine, as the story of the run.
fn log_into(engine: Arc<Engine>, id: String, track: Arc<Mutex<Track>>) -> Log {
    Log::new(move |level, stage, message| {
        let masked = |most| engine.logbook.masked(&message, most);
        let action = match level {
            Level::Query => return lock(&track).journal.note_query(&id, stage, masked(MAX_QUERY_CHARS)),
            Level::Info => "info",
            Level::Warning => "warning",
            Level::Error => "error",
        };
        let about = stage.map(|stage| format!("{stage}: ")).unwrap_or_default();
        lock(&track).journal.note(action, about + &masked(MAX_LOG_MESSAGE_CHARS));
    })
}

async fn force_in_time(engine: &Engine, going: &Going) -> Infallible {
    let after = async |token: &CancellationToken, limit| {
        token.cancelled().await;
        sleep(limit).await;
    };
    tokio::select! {
        () = after(&going.stop, PATIENCE) => {}
        () = after(&engine.home.runs.leaving, STOP_LIMIT) => {}
    }
    going.permit.withdraw();
    std::future::pending().await
}

async fn keep_sampling(track: &Mutex<Track>, going: &Going) -> Infallible {
    // A resumed run counts on from its checkpoint, which must not show as a burst.
    let _ = going.progress.subscribe().wait_for(|progress| progress.started).await;
    loop {
        let records = going.progress.borrow().counts.records;
        lock(track).samples.add(trust::now(), records);
        sleep(Duration::from_secs(1)).await;
    }
}
