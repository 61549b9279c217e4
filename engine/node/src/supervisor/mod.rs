//! Makes the runs on this engine match what the hub wants.

mod execute;
mod held;

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Once};
use std::time::{Duration, Instant};

use millrace_protocol::Failover;
use millrace_protocol::link::{Assignment, Checkpoint, Wish};
use millrace_runtime::{Permit, Progress};
use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

pub use self::execute::crashed;
pub use self::held::{HeldRun, HeldRuns, state_of};
use crate::{Engine, lock};

/// How long a leaving engine waits for its runs to stop before it halts them.
pub const STOP_LIMIT: Duration = Duration::from_secs(20);
/// How long closing a halted run's files may take while someone waits for it.
pub const SETTLE_LIMIT: Duration = Duration::from_secs(5);
/// Lets a successor that shares the disk close the files first, since it knows exactly where it carries on.
const SUCCESSOR_FIRST: Duration = Duration::from_secs(3);

pub struct Supervisor {
    engine: Arc<Engine>,
    /// By job id, the last of the tasks that take turns in its folder.
    turns: Mutex<HashMap<String, Turn>>,
    changed: Arc<Notify>,
    is_leaving: AtomicBool,
    first_wishes: Once,
}

#[derive(Clone)]
struct Turn {
    permit: Permit,
    over: CancellationToken,
}

impl Supervisor {
    pub fn new(engine: Arc<Engine>) -> Self {
        let (turns, changed, is_leaving) = Default::default();
        Self { engine, turns, changed, is_leaving, first_wishes: Once::new() }
    }

    /// Waits until there is something that the hub should hear at once.
    pub async fn changed(&self) {
        self.changed.notified().await;
    }

    pub fn reconcile(&self, assignments: Vec<Assignment>, lease_ends: Instant) {
        // A permit that is found to have lapsed stays so, and its run is then started afresh.
        self.extend(lease_ends);
        lock(&self.turns).retain(|_, turn| !turn.over.is_cancelled());
        let mut listed = HashMap::new();
        for assignment in assignments {
            let wish = assignment.wish;
            let run = match self.engine.runs.get(&assignment.job) {
                Some(run) if run.fulfils(&assignment) => run,
                _ if self.is_leaving.load(Ordering::Relaxed) => continue,
                before => self.start(assignment, lease_ends, before.as_deref()),
            };
            run.follow(wish);
            listed.insert(run.job.clone(), run);
        }
        let mut left: Vec<_> = self.engine.runs.replace(listed).into_keys().collect();
        self.first_wishes.call_once(|| left.extend(self.engine.data_dir.unsettled_jobs()));
        for job in left.into_iter().filter(|job| self.engine.runs.get(job).is_none()) {
            self.settle(job, SUCCESSOR_FIRST, Permit::default());
        }
        self.changed.notify_one();
    }

    /// Lets the jobs that must never run twice go on until then, and tells whether that was in time for all.
    pub fn extend(&self, lease_ends: Instant) -> bool {
        let leased = self.engine.runs.all().into_iter().filter(|run| run.is_leased);
        leased.filter(|run| !run.permit.extend(lease_ends) && run.is_halted()).count() == 0
    }

    pub fn confirm(&self, job: &str, checkpoint: Checkpoint) {
        if let Some(run) = self.engine.runs.get(job) {
            run.confirm(checkpoint);
        }
    }

    /// Removes a deleted job's folder, once what it left open is closed.
    pub fn forget(&self, job: String) {
        if self.engine.runs.get(&job).is_none() {
            let (engine, permit) = (self.engine.clone(), Permit::default());
            self.take_turn(job.clone(), permit.clone(), execute::forget(engine, job, permit));
        }
    }

    /// Stops every run, cleanly if it will, and starts no other. They can still be reported afterwards.
    pub async fn stop_all(&self) {
        self.is_leaving.store(true, Ordering::Relaxed);
        self.engine.runs.all().iter().for_each(|run| run.stop.cancel());
        let _ = timeout(STOP_LIMIT, self.all_over()).await;
        self.halt_all().await;
    }

    /// Halts what still runs, and closes its files at its last checkpoint.
    pub async fn halt_all(&self) {
        for run in self.engine.runs.all().iter().filter(|run| run.outcome.get().is_none()) {
            self.settle(run.job.clone(), Duration::ZERO, Permit::until(Instant::now() + SETTLE_LIMIT));
        }
        let _ = timeout(2 * SETTLE_LIMIT, self.all_over()).await;
    }

    async fn all_over(&self) {
        let turns: Vec<_> = lock(&self.turns).values().cloned().collect();
        for turn in turns {
            turn.over.cancelled().await;
        }
    }

    fn start(&self, assignment: Assignment, lease_ends: Instant, before: Option<&HeldRun>) -> Arc<HeldRun> {
        let permit = match (assignment.wish, assignment.failover) {
            (Wish::Kill, _) => Permit::until(Instant::now() + SETTLE_LIMIT),
            (_, Failover::NeverTwice) => Permit::until(lease_ends),
            (_, Failover::Off | Failover::StayUp) => Permit::default(),
        };
        let libraries = assignment.document.libraries(self.engine.driver().catalog());
        let run = Arc::new(HeldRun::new(&assignment, libraries, permit.clone(), before));
        run.follow(assignment.wish);
        let span = tracing::info_span!("job", id = run.job, job_name = run.job_name, instance = run.instance);
        let (engine, held, changed) = (self.engine.clone(), run.clone(), self.changed.clone());
        let supervise = async move {
            // A task of its own, so that a panic ends this run alone.
            let running = tokio::spawn(execute::carry_out(engine, assignment, held.clone()).in_current_span());
            let outcome = tokio::select! {
                ended = running => ended.unwrap_or_else(|_| Some(crashed())),
                () = announce_phases(&held, &changed) => None,
            };
            if let Some(outcome) = outcome {
                let _ = held.outcome.set(outcome);
            }
            changed.notify_one();
        };
        self.take_turn(run.job.clone(), permit, supervise.instrument(span));
        run
    }

    fn settle(&self, job: String, after: Duration, permit: Permit) {
        let (engine, id, own) = (self.engine.clone(), job.clone(), permit.clone());
        self.take_turn(job, permit, async move {
            if engine.data_dir.is_unsettled(&id) && timeout(after, own.ended()).await.is_err() {
                execute::settle_leftover(&engine, &id, &own, |_| true).await;
            }
        });
    }

    /// Halts whatever has the job's folder, and does `work` once that has let go.
    fn take_turn(&self, job: String, permit: Permit, work: impl Future<Output = ()> + Send + 'static) {
        let over = CancellationToken::new();
        let previous = lock(&self.turns).insert(job, Turn { permit, over: over.clone() });
        previous.iter().for_each(|previous| previous.permit.withdraw());
        tokio::spawn(async move {
            let _over = over.drop_guard();
            if let Some(previous) = previous {
                previous.over.cancelled().await;
            }
            work.await;
        });
    }
}

/// Goes on for as long as the run is held.
async fn announce_phases(run: &HeldRun, changed: &Notify) {
    let phase = |progress: &Progress| (progress.started, progress.retry.clone(), progress.awaits_hub);
    let (mut progress, mut known) = (run.progress.subscribe(), phase(&Progress::default()));
    while let Ok(now) = progress.wait_for(|progress| phase(progress) != known).await.map(|seen| phase(&seen)) {
        if now == (true, None, false) {
            tracing::info!("running");
        }
        known = now;
        changed.notify_one();
    }
}
