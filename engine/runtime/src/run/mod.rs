//! A run from start to end: where it resumes, and how it leaves things when it ends.

mod backoff;
mod blocking;
mod confirmed;
mod halt;
mod kept;
mod lead;
mod metrics;
mod ordered;
mod reader;
mod resume;
mod rounds;
mod story;
mod throttle;
mod unordered;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use millrace_model::Pipeline;
use millrace_protocol::link::{Checkpoint, Retry};
use millrace_protocol::{Counts, Failover, Outcome};
use millrace_stage::{Courier, Extent, Log, Logic, Permit, StageError};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use self::backoff::Backoff;
use self::blocking::{Blocking, blocking};
use self::lead::Lead;
pub use self::ordered::OrderedStages;
use self::reader::{Reader, Source};
pub use self::rounds::ALL_ORIGINS;
use self::unordered::Unordered;
use self::writer::Writer;
use crate::fault::Fault;
use crate::plan::{self, Placement, Plan, Purpose};
use crate::rules::{Gauge, Meters};
use crate::store::{Store, Stored};
use crate::{Launch, Runtime, Watch};

#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    /// Counts carry on from the checkpoint only if it is this run's.
    pub run: String,
    pub state_dir: PathBuf,
    /// Each of a job's instances has a checkpoint of its own in the folder.
    pub instance: u32,
    /// A checkpoint of an earlier generation is not resumed from.
    pub generation: i64,
    pub epoch: i64,
    /// The hub's checkpoint, which is used if it is newer than the folder's.
    pub offered: Option<Checkpoint>,
    /// What this run had done by the hub's checkpoint.
    pub counts: Counts,
    pub failover: Failover,
    /// The last of this run's checkpoints that the hub is known to have stored.
    pub confirmed: Option<watch::Receiver<Option<Checkpoint>>>,
    /// When it ends, the run is halted: it writes nothing more, and closes nothing.
    pub permit: Permit,
    pub courier: Option<Courier>,
    /// Finish as soon as the origin has no more data.
    pub until_idle: bool,
    /// The pipeline as snapshots show it, with references in place of secrets. Without it, none can be taken.
    pub shown: Option<Pipeline>,
    pub log: Log,
    /// It reads the error records that [`ErrorStore::begin`](crate::ErrorStore::begin) took, and not its origin.
    pub is_replay: bool,
}

/// A run as of its last checkpoint.
#[derive(Debug, Clone, Default)]
pub struct Progress {
    /// Whether the stages have been restored and reading has begun.
    pub started: bool,
    pub counts: Counts,
    pub extent: Option<Extent>,
    pub checkpoint: Option<Checkpoint>,
    /// Set while the run waits to start again.
    pub retry: Option<Retry>,
    /// It has closed, and ends as soon as the hub confirms the checkpoint.
    pub awaits_hub: bool,
}

#[derive(Debug, Clone)]
pub struct Ending {
    pub outcome: Outcome,
    /// More about a failure. It may quote records, so it is not for the hub.
    pub detail: Option<String>,
    /// Its permit ended, so it is to be resumed or [settled](Runtime::settle).
    pub is_halted: bool,
}

impl From<&Fault> for Ending {
    fn from(fault: &Fault) -> Self {
        let (outcome, detail) = (Outcome::Failed(fault.failure().clone()), fault.detail().map(str::to_owned));
        Self { outcome, detail, is_halted: false }
    }
}

impl Runtime {
    /// Runs until the origin finishes, something fails or `stop` is cancelled, and then closes the destinations.
    /// If `stop` is cancelled already, it only closes what an interrupted run left open.
    pub async fn run(
        &self,
        launch: Launch,
        options: RunOptions,
        stop: CancellationToken,
        progress: watch::Sender<Progress>,
    ) -> Ending {
        let (log, seen, has_errors) =
            (options.log.clone(), progress.subscribe(), !launch.pipeline.engine.is_set_based());
        let ending = match Run::open(self.clone(), launch, options, &stop, progress).await {
            Ok(run) => run.while_permitted(run.run()).await,
            Err(fault) => Ending::from(&fault),
        };
        story::ending(&log, &ending, seen.borrow().counts.records, has_errors);
        ending
    }
}

#[derive(Clone)]
struct Run {
    runtime: Runtime,
    launch: Arc<Launch>,
    options: Arc<RunOptions>,
    store: Arc<Store>,
    watch: Arc<Watch>,
    /// Only if a metric rule is enabled.
    meters: Option<Arc<Meters>>,
    stop: CancellationToken,
    progress: watch::Sender<Progress>,
}

impl Run {
    async fn open(
        runtime: Runtime,
        launch: Launch,
        options: RunOptions,
        stop: &CancellationToken,
        progress: watch::Sender<Progress>,
    ) -> Result<Self, Fault> {
        let (launch, options, stop) = (Arc::new(launch), Arc::new(options), stop.child_token());
        blocking(move || {
            let store = Arc::new(Store::open(&options.state_dir, options.permit.clone())?);
            let watch = runtime.watch(&options.state_dir);
            Ok(Self { runtime, launch, options, store, watch, meters: None, stop, progress })
        })
        .await
    }

    async fn begin_rules(&self) -> Result<Vec<Gauge>, Fault> {
        let Run { runtime, launch, options, watch, .. } = self.clone();
        blocking(move || {
            let expanded = launch.pipeline.expanded(runtime.registry.catalog());
            watch.batches.forget_all();
            watch.rules.begin(&options.run, &expanded);
            Ok(plan::gauges(&launch, &expanded))
        })
        .await
    }

    async fn run(&self) -> Result<Outcome, Fault> {
        if self.is_set_based() {
            return self.run_rounds().await;
        }
        let gauges = self.begin_rules().await?;
        let local = self.load().await?;
        if local.position.generation < self.options.generation
            && local.snapshot.offset.is_some()
            && !local.snapshot.closed
        {
            // The reset forgets the offset, but what was committed before it must still be closed and kept.
            self.close(local, None).await?;
        }
        let stored = self.resume_point().await?;
        self.publish(&stored, None);
        if let Some(outcome) = stored.snapshot.outcome.clone() {
            self.close(stored, None).await?;
            return Ok(outcome);
        }
        if self.stop.is_cancelled() {
            return self.close(stored, None).await.map(|()| Outcome::Stopped);
        }
        let _live = self.options.shown.clone().map(|shown| self.watch.snapshots.go_live(shown));
        if gauges.is_empty() { self.see_through(stored).await } else { self.see_through_measured(stored, gauges).await }
    }

    async fn see_through(&self, stored: Stored) -> Result<Outcome, Fault> {
        let ended = self.persevere(stored).await;
        if let Err(fault) = &ended {
            self.close_after(Some(fault)).await;
        }
        ended
    }

    /// Streams, and starts again after a failure for as long as the pipeline's settings say.
    async fn persevere(&self, mut stored: Stored) -> Result<Outcome, Fault> {
        let mut backoff: Option<Backoff> = None;
        loop {
            let attempt = Run { stop: self.stop.child_token(), ..self.clone() };
            let streamed = match attempt.plan(Purpose::Run).await {
                Ok(plan) => {
                    backoff.get_or_insert_with(|| Backoff::new(&plan.settings.retrying));
                    attempt.stream(plan, stored).await
                }
                Err(fault) => Err(fault),
            };
            let Err(fault) = streamed else { return streamed };
            self.options.permit.check()?;
            let code = &fault.failure().code;
            if code == StageError::OVERTAKEN
                || code == StageError::TAKEN_OVER && self.options.failover == Failover::StayUp
            {
                tracing::warn!("another engine has written to this run's output; carrying on from there");
                stored = self.resume_point().await?;
                continue;
            }
            let read = self.progress.borrow().counts.records.input;
            // A pipeline that never started is misconfigured, and a bad record would only come again.
            let backoff = backoff.as_mut().filter(|_| fault.culprit().is_none() && !self.stop.is_cancelled());
            let Some(retry) = backoff.and_then(|backoff| backoff.next(fault.failure(), read)) else {
                return Err(fault);
            };
            let Retry { attempt, after_seconds, .. } = retry;
            tracing::warn!(failure = %retry.failure, detail = fault.detail(), attempt, after_seconds, "retrying");
            story::retry(&self.options.log, &retry);
            self.close_after(None).await;
            self.progress.send_modify(|progress| progress.retry = Some(retry));
            if self.stop.run_until_cancelled(tokio::time::sleep(Duration::from_secs(after_seconds))).await.is_none() {
                return Ok(Outcome::Stopped);
            }
            stored = self.resume_point().await?;
        }
    }

    /// The stages may be part of the way through a batch, so fresh ones go back to the last checkpoint.
    async fn close_after(&self, fault: Option<&Fault>) {
        if let Err(also) = async { self.close(self.resume_point().await?, fault).await }.await {
            tracing::debug!(failure = %also.failure(), "the failed run's stages could not be closed");
        }
    }

    async fn load(&self) -> Result<Stored, Fault> {
        let (store, instance) = (self.store.clone(), self.options.instance);
        blocking(move || Ok(store.load()?.of_instance(instance))).await
    }

    async fn resume_point(&self) -> Result<Stored, Fault> {
        Ok(self.options.resume_from(self.load().await?)?)
    }

    async fn plan(&self, purpose: Purpose<'static>) -> Result<Plan, Fault> {
        let (Run { runtime, launch, .. }, placement) = (self.clone(), self.placement());
        blocking(move || {
            let built = plan::build(&runtime.registry, &launch, purpose, placement);
            built.plan.ok_or_else(|| Fault::invalid(&built.verdict))
        })
        .await
    }

    fn placement(&self) -> Placement {
        let options = &self.options;
        Placement {
            state_dir: options.state_dir.clone(),
            instance: options.instance,
            epoch: options.epoch,
            stop: self.stop.clone(),
            permit: options.permit.clone(),
            can_fail_over: options.can_fail_over(),
            courier: options.courier.clone(),
            log: options.log.clone(),
            is_replay: options.is_replay,
            is_preview: false,
            checkpoint_name: (!options.is_replay).then(|| kept::name(&self.launch.facts, options.instance)),
        }
    }

    fn is_set_based(&self) -> bool {
        let engine = self.launch.pipeline.engine;
        self.runtime.registry.of(engine).set_engine().is_some_and(|own| own.engine_type() == engine)
    }

    async fn stream(&self, plan: Plan, stored: Stored) -> Result<Outcome, Fault> {
        let Plan { nodes, logic, settings, context } = plan;
        let nodes: Arc<[_]> = nodes.into();
        let deletes_files = logic.iter().any(|logic| matches!(logic, Logic::Origin(origin) if origin.deletes_files()));
        let (mut origin, mut unordered, mut ordered) = (None, Vec::new(), Vec::new());
        for (at, logic) in logic.into_iter().enumerate() {
            match logic {
                Logic::Origin(logic) => origin = Some(Blocking::new(Source::new(&nodes[at], logic))),
                Logic::Processor(processor) if !nodes[at].is_ordered => {
                    unordered.push((at, Unordered::Process(processor)))
                }
                Logic::Destination(ref destination) if !nodes[at].is_fed_in_order => {
                    unordered.extend(destination.encoder().map(|encoder| (at, Unordered::Encode(encoder))));
                    ordered.push((at, logic));
                }
                logic => ordered.push((at, logic)),
            }
        }
        let reads_large_batches = !ordered.is_empty()
            && ordered.iter().all(|(_, logic)| matches!(logic, Logic::Destination(it) if it.prefers_large_batches()));
        let source = origin.expect("a valid pipeline has an origin");
        let (mut stages, mut stored) = self.recall(self.ordered(nodes.clone(), ordered), stored).await?;
        // A destination's checkpoint can be that of an attempt that ended, but this one has begun.
        stored.snapshot.outcome = None;
        stages.keep_refused_files(deletes_files);
        story::resume_point(&self.options.log, &stored);
        let (offset, bell) = (stored.snapshot.offset.clone(), context.bell.clone());
        let mut writer = Writer::restore(self.clone(), stages, context, stored).await?;
        source.call(move |source| source.restore(offset.as_ref())).await?;
        writer.start(source.clone(), settings.delivery).await?;
        self.progress
            .send_modify(|progress| (progress.started, progress.retry, progress.awaits_hub) = (true, None, false));

        // The spare batches keep the cores at work while the reader and the writer wait for their turn on one.
        let spare = 2 * self.runtime.cores.count + 8;
        let ((batches, arrivals), lead) = (mpsc::channel(spare), Lead::of_at_most(spare));
        let (unordered, rate_limit) = (unordered.into(), settings.rate_limit);
        let reader = Reader {
            run: self.clone(),
            source,
            nodes,
            unordered,
            rate_limit,
            bell,
            reads_large_batches,
            lead,
            batches,
        };
        let reading = AbortOnDropHandle::new(tokio::spawn(reader.read()));
        let ended = writer.write(arrivals).await;
        self.stop.cancel();
        reading.await?;
        ended
    }

    /// Goes back to a checkpoint and closes the stages there, noting the fault that ended the run, if any.
    async fn close(&self, stored: Stored, fault: Option<&Fault>) -> Result<(), Fault> {
        let Plan { nodes, logic, context, .. } = self.plan(Purpose::Close).await?;
        let stages = self.ordered(nodes.into(), logic.into_iter().enumerate().collect());
        let (stages, stored) = self.recall(stages, stored).await?;
        let mut writer = Writer::restore(self.clone(), stages, context, stored).await?;
        if let Some(fault) = fault {
            writer.note(fault).await?;
        }
        writer.close().await
    }

    fn publish(&self, stored: &Stored, extent: Option<Extent>) {
        self.progress.send_modify(|progress| {
            progress.counts.clone_from(&stored.snapshot.counts);
            progress.checkpoint = stored.for_hub();
            progress.extent = extent;
        });
    }
}
