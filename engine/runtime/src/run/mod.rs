//! A run from start to end: where it resumes, and how it leaves things when it ends.

mod backoff;
mod blocking;
mod metrics;
mod ordered;
mod reader;
mod throttle;
mod writer;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use millrace_model::Pipeline;
use millrace_protocol::link::{Checkpoint, CheckpointPosition, Retry};
use millrace_protocol::{Counts, Outcome};
use millrace_stage::{Extent, Logic};
use tokio::sync::{mpsc, watch};
use tokio_util::sync::CancellationToken;

use self::backoff::Backoff;
use self::blocking::{Blocking, blocking};
pub use self::ordered::OrderedStages;
use self::reader::{Reader, Source, Unordered};
use self::writer::Writer;
use crate::fault::Fault;
use crate::plan::{self, Placement, Plan, Purpose};
use crate::rules::{Gauge, Meters, Tallies};
use crate::store::{Snapshot, Store, Stored};
use crate::{Launch, Runtime, Watch};

#[derive(Debug, Clone, Default)]
pub struct RunOptions {
    /// Counts carry on from the checkpoint only if it is this run's.
    pub run: String,
    pub state_dir: PathBuf,
    /// A checkpoint of an earlier generation is not resumed from.
    pub generation: i64,
    pub epoch: i64,
    /// The hub's checkpoint, which is used if it is newer than the folder's.
    pub offered: Option<Checkpoint>,
    /// Finish as soon as the origin has no more data.
    pub until_idle: bool,
    /// The pipeline as snapshots show it, with references in place of secrets. Without it, none can be taken.
    pub shown: Option<Pipeline>,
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
}

#[derive(Debug, Clone)]
pub struct Ending {
    pub outcome: Outcome,
    /// More about a failure. It may quote records, so it is not for the hub.
    pub detail: Option<String>,
}

impl From<&Fault> for Ending {
    fn from(fault: &Fault) -> Self {
        Self { outcome: Outcome::Failed(fault.failure().clone()), detail: fault.detail().map(str::to_owned) }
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
        let (runtime, launch, options) = (self.clone(), Arc::new(launch), Arc::new(options));
        let open = move || {
            let (store, watch) = (Arc::new(Store::open(&options.state_dir)?), runtime.watch(&options.state_dir));
            let expanded = launch.pipeline.expanded(runtime.registry.catalog());
            watch.rules.begin(&options.run, &expanded);
            let gauges = plan::gauges(&launch, &expanded);
            Ok((Run { runtime, launch, options, store, watch, meters: None, stop, progress }, gauges))
        };
        let ended = async {
            let (run, gauges) = blocking(open).await?;
            run.run(gauges).await
        };
        match ended.await {
            Ok(outcome) => Ending { outcome, detail: None },
            Err(fault) => Ending::from(&fault),
        }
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
    async fn run(self, gauges: Vec<Gauge>) -> Result<Outcome, Fault> {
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
                    backoff.get_or_insert_with(|| Backoff::new(&plan.settings));
                    attempt.stream(plan, stored).await
                }
                Err(fault) => Err(fault),
            };
            let Err(fault) = streamed else { return streamed };
            let read = self.progress.borrow().counts.records.input;
            // A pipeline that never started is misconfigured, and a bad record would only come again.
            let backoff = backoff.as_mut().filter(|_| fault.culprit().is_none() && !self.stop.is_cancelled());
            let Some(retry) = backoff.and_then(|backoff| backoff.next(fault.failure(), read)) else {
                return Err(fault);
            };
            let Retry { attempt, after_seconds, .. } = retry;
            tracing::warn!(failure = %retry.failure, detail = fault.detail(), attempt, after_seconds, "retrying");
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
        let store = self.store.clone();
        blocking(move || Ok(store.load()?)).await
    }

    /// The newer of the folder's checkpoint and the hub's, carried into this generation, epoch and run.
    async fn resume_point(&self) -> Result<Stored, Fault> {
        let RunOptions { run, generation, epoch, offered, .. } = &*self.options;
        let mut stored = self.load().await?;
        if let Some(offered) = offered {
            stored.catch_up(offered)?;
        }
        let fresh = CheckpointPosition { generation: *generation, epoch: *epoch, sequence: 0 };
        if stored.position.generation < *generation {
            stored.snapshot = Snapshot::default();
        }
        stored.position = stored.position.max(fresh);
        if stored.snapshot.run != *run {
            stored.snapshot =
                Snapshot { run: run.clone(), counts: Counts::default(), outcome: None, ..stored.snapshot };
        }
        if stored.tallies.run != *run {
            stored.tallies = Tallies::of(run);
        }
        Ok(stored)
    }

    async fn plan(&self, purpose: Purpose<'static>) -> Result<Plan, Fault> {
        let Run { runtime, launch, options, stop, .. } = self.clone();
        blocking(move || {
            let placement = Placement { state_dir: options.state_dir.clone(), epoch: options.epoch, stop };
            let built = plan::build(&runtime.registry, &launch, purpose, placement);
            built.plan.ok_or_else(|| Fault::invalid(&built.verdict))
        })
        .await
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
        let source = origin.expect("a valid pipeline has an origin");
        let mut stages = OrderedStages::new(nodes.clone(), ordered, &self.options.state_dir);
        stages.keep_refused_files(deletes_files);
        let offset = stored.snapshot.offset.clone();
        let mut writer = Writer::restore(self.clone(), stages, context, stored).await?;
        source.call(move |source| source.restore(offset.as_ref())).await?;
        writer.start(source.clone(), settings.delivery).await?;
        self.progress.send_modify(|progress| (progress.started, progress.retry) = (true, None));

        let (batches, arrivals) = mpsc::channel(2 * self.runtime.cores.count + 2);
        let (unordered, rate_limit) = (unordered.into(), settings.rate_limit);
        let reader = Reader { run: self.clone(), source, nodes, unordered, rate_limit, batches };
        let reading = tokio::spawn(reader.read());
        let ended = writer.write(arrivals).await;
        self.stop.cancel();
        reading.await?;
        ended
    }

    /// Goes back to a checkpoint and closes the stages there, noting the fault that ended the run, if any.
    async fn close(&self, stored: Stored, fault: Option<&Fault>) -> Result<(), Fault> {
        let Plan { nodes, logic, context, .. } = self.plan(Purpose::Close).await?;
        let stages = OrderedStages::new(nodes.into(), logic.into_iter().enumerate().collect(), &self.options.state_dir);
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
