//! What is done in a job's folder: a run, the closing of what a halted one left open, or the folder's removal.

use std::sync::Arc;

use millrace_protocol::link::{Assignment, Principal, Wish};
use millrace_protocol::{Failure, Outcome};
use millrace_runtime::{Ending, Facts, Job, Launch, Permit, Progress, RunOptions};
use tokio::sync::watch;

use super::HeldRun;
use crate::Engine;
use crate::data_dir::DataDir;
use crate::secrets::{self, Claimant};

/// Gives no outcome if the run was halted.
pub async fn carry_out(engine: Arc<Engine>, assignment: Assignment, held: Arc<HeldRun>) -> Option<Outcome> {
    let (job, is_kill) = (&held.job, assignment.wish == Wish::Kill);
    // This run's stages would not know the files of another instance, or of a stage that has gone.
    let is_unlike = |left: &Assignment| (left.instance, &left.version) != (assignment.instance, &assignment.version);
    settle_leftover(&engine, job, &held.permit, is_unlike).await;
    let noted = assignment.clone();
    on_disk(&engine, move |data_dir| data_dir.note_unsettled(&noted)).await;
    let (watcher, watched) = (engine.clone(), job.clone());
    tokio::task::spawn_blocking(move || watcher.keep_watch_on(&watched)).await.ok();

    let log = engine.logbook.of_run(&assignment);
    match assignment.wish {
        Wish::Run => {
            log.info(format_args!("Starting v{} on the engine “{}”.", assignment.version, engine.profile.borrow().name))
        }
        Wish::Stop => {}
        Wish::Kill => log.warn("Stopped by force. The work since the last checkpoint is given up."),
    }
    let (mut launch, options) = prepare(&engine, assignment, &held.permit);
    let options = RunOptions { confirmed: Some(held.confirmed.subscribe()), log: log.clone(), ..options };
    let ending = if is_kill {
        engine.driver().settle(launch, options, held.progress.clone()).await
    } else {
        let run = Claimant::Hub(Principal::Run(options.run.clone()));
        let redeemed = tokio::select! {
            redeemed = secrets::redeem_patiently(&engine, &mut launch.pipeline, &run, &held.stop, &log, drop) => redeemed,
            () = held.permit.ended() => return None,
        };
        if let Err(outcome) = redeemed {
            return Some(outcome);
        }
        engine.driver().run(launch, options, held.stop.clone(), held.progress.clone()).await
    };
    match &ending {
        Ending { is_halted: true, .. } => tracing::warn!("halted"),
        Ending { outcome: Outcome::Failed(failure), detail, .. } => tracing::warn!(%failure, detail, "failed"),
        Ending { outcome: Outcome::Finished, .. } => tracing::info!("finished"),
        Ending { outcome: Outcome::Stopped, .. } => tracing::info!("stopped"),
    }
    note_ending(&engine, job, &ending).await;
    if is_kill { Some(Outcome::Stopped) } else { (!ending.is_halted).then_some(ending.outcome) }
}

/// Closes what a run left open when it was halted or the engine died.
pub async fn settle_leftover(engine: &Arc<Engine>, job: &str, permit: &Permit, is_due: impl Fn(&Assignment) -> bool) {
    let id = job.to_owned();
    let left = on_disk(engine, move |data_dir| data_dir.unsettled(&id)).await;
    let Some(left) = left.flatten().filter(is_due) else { return };
    let (launch, options) = prepare(engine, left, permit);
    let ending = engine.driver().settle(launch, options, watch::Sender::new(Progress::default())).await;
    if let Outcome::Failed(failure) = &ending.outcome {
        tracing::warn!(job, %failure, detail = ending.detail, "what an interrupted run left open cannot be closed");
    }
    note_ending(engine, job, &ending).await;
}

pub async fn forget(engine: Arc<Engine>, job: String, permit: Permit) {
    engine.replays.stop(&job).await;
    engine.watches.forget(&job);
    settle_leftover(&engine, &job, &permit, |_| true).await;
    if permit.holds() {
        tracing::info!(job, "removing the folder of a deleted job");
        on_disk(&engine, move |data_dir| data_dir.remove(&job)).await;
    }
}

pub fn crashed() -> Outcome {
    let message = "The run crashed. The engine's log has the details.".to_owned();
    Outcome::Failed(Failure { stage: None, code: "crashed".to_owned(), message })
}

/// With references still in the place of secrets.
fn prepare(engine: &Engine, assignment: Assignment, permit: &Permit) -> (Launch, RunOptions) {
    let Assignment { job, job_name, run, document, user, started_at, .. } = assignment;
    let options = RunOptions {
        run,
        state_dir: engine.data_dir.job(&job),
        instance: assignment.instance,
        generation: assignment.generation,
        epoch: assignment.epoch,
        offered: assignment.checkpoint,
        counts: assignment.counts,
        failover: assignment.failover,
        permit: permit.clone(),
        courier: Some(engine.courier.clone()),
        shown: Some(document.clone()),
        ..RunOptions::default()
    };
    let facts = Facts {
        pipeline_id: assignment.pipeline,
        pipeline_version: assignment.version,
        user: user.clone(),
        start_time: started_at,
        job: Some(Job { id: job, name: job_name, user, start_time: started_at }),
        ..Facts::default()
    };
    (engine.launch(document, facts), options)
}

async fn note_ending(engine: &Arc<Engine>, job: &str, ending: &Ending) {
    if !ending.is_halted {
        let job = job.to_owned();
        on_disk(engine, move |data_dir| data_dir.note_settled(&job)).await;
    }
}

/// No run depends on this work. One whose folder is really out of order says so itself.
async fn on_disk<R: Send + 'static>(
    engine: &Arc<Engine>,
    work: impl FnOnce(&DataDir) -> std::io::Result<R> + Send + 'static,
) -> Option<R> {
    let engine = engine.clone();
    let done = tokio::task::spawn_blocking(move || work(&engine.data_dir)).await.ok()?;
    done.inspect_err(|error| tracing::warn!(%error, "a job's folder cannot be kept in order")).ok()
}
