//! Makes the runs on this engine match what the hub wants, and tells what they are.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use millrace_protocol::link::{Assignment, Principal, RunReport, RunState, Wish};
use millrace_protocol::{Failure, Outcome};
use millrace_runtime::{Facts, Job, Launch, Progress, RunOptions};
use tokio::sync::{Notify, watch};
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::{Engine, secrets};

pub struct Supervisor {
    engine: Arc<Engine>,
    /// By job id.
    runs: HashMap<String, Held>,
    changed: Arc<Notify>,
}

struct Held {
    run: String,
    epoch: i64,
    /// None once the hub no longer lists it; it is then only kept until it has stopped.
    wish: Option<Wish>,
    stop: CancellationToken,
    progress: watch::Receiver<Progress>,
    outcome: Arc<OnceLock<Outcome>>,
    task: JoinHandle<()>,
}

impl Supervisor {
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { engine, runs: HashMap::new(), changed: Arc::default() }
    }

    /// Waits until a run has started, begun or ended a retry, or ended.
    pub async fn changed(&self) {
        self.changed.notified().await;
    }

    pub fn reconcile(&mut self, assignments: Vec<Assignment>) {
        let mut before = std::mem::take(&mut self.runs);
        for assignment in assignments {
            let (job, wish) = (assignment.job.clone(), assignment.wish);
            let held = match before.remove(&job) {
                Some(held) if held.wish.is_some() && held.run == assignment.run && held.epoch == assignment.epoch => {
                    held
                }
                previous => self.start(assignment, previous),
            };
            if wish == Wish::Stop {
                held.stop.cancel();
            }
            self.runs.insert(job, Held { wish: Some(wish), ..held });
        }
        for (job, held) in before.into_iter().filter(|(_, held)| !held.task.is_finished()) {
            held.stop.cancel();
            self.runs.insert(job, Held { wish: None, ..held });
        }
    }

    pub fn report(&self) -> Vec<RunReport> {
        let report = |(job, held): (&String, &Held)| {
            let wish = held.wish?;
            // The outcome is read first: it is set after the last progress, so an ended run's counts are final.
            let outcome = held.outcome.get().cloned();
            let Progress { started, counts, checkpoint, retry, .. } = held.progress.borrow().clone();
            let state = match outcome {
                // A run that only this engine's shutdown stopped is to be resumed.
                Some(outcome) if outcome != Outcome::Stopped || wish == Wish::Stop => RunState::Ended { outcome },
                _ if let Some(retry) = retry => RunState::Retrying { retry },
                _ if started => RunState::Running,
                _ => RunState::Starting,
            };
            Some(RunReport { job: job.clone(), run: held.run.clone(), epoch: held.epoch, state, counts, checkpoint })
        };
        self.runs.iter().filter_map(report).collect()
    }

    /// Stops every run cleanly. They can still be reported afterwards.
    pub async fn stop_all(&mut self) {
        self.runs.values().for_each(|held| held.stop.cancel());
        for held in self.runs.values_mut() {
            // The task only fails by a panic, which was logged when it happened.
            let _ = (&mut held.task).await;
        }
    }

    fn start(&self, assignment: Assignment, previous: Option<Held>) -> Held {
        let (sender, progress) = watch::channel(Progress::default());
        let (stop, outcome) = (CancellationToken::new(), Arc::new(OnceLock::new()));
        if assignment.wish == Wish::Stop {
            stop.cancel();
        }
        let (run, epoch, wish) = (assignment.run.clone(), assignment.epoch, Some(assignment.wish));
        let span = tracing::info_span!("job", id = assignment.job, name = assignment.job_name);
        let running = execute(self.engine.clone(), assignment, stop.clone(), sender);
        let (changed, ended, mut watcher) = (self.changed.clone(), outcome.clone(), progress.clone());
        let supervise = async move {
            // Two runs of one job share a state folder.
            if let Some(previous) = previous {
                previous.stop.cancel();
                let _ = previous.task.await;
            }
            let running = tokio::spawn(running.in_current_span());
            let phase = |progress: &Progress| (progress.started, progress.retry.clone());
            let mut known = (false, None);
            // The run holds the sender, so this ends with it.
            while let Ok(now) = watcher.wait_for(|progress| phase(progress) != known).await.map(|seen| phase(&seen)) {
                if now.1.is_none() {
                    tracing::info!("running");
                }
                known = now;
                changed.notify_one();
            }
            let crashed = |_| failed(None, "crashed", "The run crashed. The engine's log has the details.".into());
            let _ = ended.set(running.await.unwrap_or_else(crashed));
            changed.notify_one();
        };
        Held { run, epoch, wish, stop, progress, outcome, task: tokio::spawn(supervise.instrument(span)) }
    }
}

async fn execute(
    engine: Arc<Engine>,
    assignment: Assignment,
    stop: CancellationToken,
    progress: watch::Sender<Progress>,
) -> Outcome {
    let Assignment { job, job_name, run, generation, epoch, mut document, checkpoint, .. } = assignment;
    let (shown, used) = (Some(document.clone()), document.expanded(engine.driver.catalog()));
    if let Err(verdict) = secrets::redeem(&engine, &mut document, used, &Principal::Run(run.clone())).await
        && let Some(issue) = verdict.issues.into_iter().next()
    {
        return failed(issue.stage, &issue.code, issue.message);
    }
    let state_dir = engine.data_dir.job(&job);
    let options = RunOptions { run, state_dir, generation, epoch, offered: checkpoint, until_idle: false, shown };
    let facts = Facts {
        engine_id: engine.trust.engine_id(),
        pipeline_id: assignment.pipeline,
        pipeline_version: assignment.version,
        user: assignment.user.clone(),
        start_time: assignment.started_at,
        job: Some(Job { id: job, name: job_name, user: assignment.user, start_time: assignment.started_at }),
        resources_dir: Some(engine.resources_dir.clone()),
        ..Facts::default()
    };
    let launch = Launch { pipeline: document, facts, base_dir: engine.data_dir.files() };
    let ending = engine.driver.run(launch, options, stop, progress).await;
    match &ending.outcome {
        Outcome::Failed(failure) => tracing::warn!(%failure, detail = ending.detail, "failed"),
        Outcome::Finished => tracing::info!("finished"),
        Outcome::Stopped => tracing::info!("stopped"),
    }
    ending.outcome
}

fn failed(stage: Option<String>, code: &str, message: String) -> Outcome {
    Outcome::Failed(Failure { stage, code: code.to_owned(), message })
}
