//! One batch through the real stages. Nothing is committed at the source or kept, and only on request is it written.

mod given;
mod writing;

use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use millrace_model::Verdict;
use millrace_protocol::{DEFAULT_PREVIEW_MILLIS, DEFAULT_PREVIEW_RECORDS, Preview, StagePreview};
use millrace_stage::{BatchLimit, Logic, Origin, Output, StageError, Supply};
use tokio_util::sync::CancellationToken;

use self::given::Given;
use crate::batch::Batch;
use crate::fault::Fault;
use crate::plan::{self, Node, Placement, Plan, Purpose};
use crate::tap::{self, Tap};
use crate::{Launch, Runtime, lifecycle};

/// A preview copies its records at every stage, and a browser has to show them.
const PREVIEW_BYTES: usize = 8 * 1024 * 1024;
/// How long past the time limit the stages may take over what was read by then.
const GRACE: Duration = Duration::from_secs(2);
/// An origin that pauses no longer than this expects records soon, as from a sender.
const LONGEST_PAUSE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(50);
/// How long those are waited for, if there is no time limit.
const PATIENCE: Duration = Duration::from_millis(DEFAULT_PREVIEW_MILLIS as u64);

/// See [`millrace_protocol::PreviewRequest`].
#[derive(Debug, Clone)]
pub struct PreviewOptions {
    pub records: usize,
    pub time_limit: Option<Duration>,
    pub test_origin: bool,
    pub given: IndexMap<String, StagePreview>,
    pub write: bool,
}

impl Default for PreviewOptions {
    fn default() -> Self {
        let records = DEFAULT_PREVIEW_RECORDS as usize;
        Self { records, time_limit: None, test_origin: false, given: IndexMap::new(), write: false }
    }
}

#[derive(Debug, thiserror::Error)]
pub enum PreviewError {
    #[error("the pipeline cannot run as it is")]
    Invalid(Verdict),
    /// `field` is the member of the request that is at fault.
    #[error("{message}")]
    Given { field: String, message: String },
    #[error("cannot make a temporary folder for the stages that write: {0}")]
    Scratch(std::io::Error),
}

impl Runtime {
    /// Reads one batch from the start of the origin. It blocks, and gives up soon after `abandoned` is cancelled.
    pub fn preview(
        &self,
        launch: &Launch,
        options: &PreviewOptions,
        abandoned: &CancellationToken,
    ) -> Result<Preview, PreviewError> {
        if let Some(preview) = self.preview_sets(launch, options, abandoned) {
            return preview;
        }
        let scratch = options.write.then(|| tempfile::TempDir::with_prefix("millrace-preview-"));
        let scratch = scratch.transpose().map_err(PreviewError::Scratch)?;
        let state_dir = scratch.as_ref().map(|scratch| scratch.path().to_owned()).unwrap_or_default();
        let placement =
            Placement { state_dir, stop: abandoned.child_token(), is_preview: true, ..Placement::default() };
        let trial = Trial { runtime: self, launch, options, abandoned, placement, started: Instant::now() };
        within(options.time_limit, &trial.placement.stop, || trial.run())
    }
}

/// Cancels `stop` if `work` is not done in time.
pub fn within<T>(limit: Option<Duration>, stop: &CancellationToken, work: impl FnOnce() -> T) -> T {
    let Some(limit) = limit else { return work() };
    std::thread::scope(|scope| {
        let (_busy, ended) = mpsc::channel::<()>();
        scope.spawn(move || (ended.recv_timeout(limit) == Err(RecvTimeoutError::Timeout)).then(|| stop.cancel()));
        work()
    })
}

/// One preview under way.
struct Trial<'a> {
    runtime: &'a Runtime,
    launch: &'a Launch,
    options: &'a PreviewOptions,
    abandoned: &'a CancellationToken,
    /// Its `stop` is cancelled at the time limit, so that stages stop waiting.
    placement: Placement,
    started: Instant,
}

impl Trial<'_> {
    fn run(&self) -> Result<Preview, PreviewError> {
        let Plan { nodes, logic, context, .. } = self.plan().map_err(PreviewError::Invalid)?;
        let (given, nodes) = (Given::read(&nodes, &self.options.given, &context.bounds)?, Arc::<[Node]>::from(nodes));
        let mut batch = Batch::tapped(&nodes);
        batch.lifecycle = Some(lifecycle::start(&context));
        let (mut used, mut ended) = (Vec::new(), Ok(()));
        for (at, (mut logic, given)) in logic.into_iter().zip(given).enumerate() {
            ended = match given {
                Some(given) => given.deliver(&mut batch, &nodes, at),
                None => {
                    let stepped = self.step(&mut batch, &nodes, at, &mut logic);
                    used.push((at, logic));
                    stepped
                }
            };
            if ended.is_ok() && batch.tap.as_ref().is_some_and(Tap::has_overflowed) {
                ended = Err(Tap::overflow());
            }
            if ended.is_err() || self.is_overdue() {
                break;
            }
        }
        let mut preview = Preview { timed_out: self.placement.stop.is_cancelled(), ..Preview::default() };
        tap::describe(&nodes, &batch, &mut preview);
        for (id, given) in &self.options.given {
            if let Some(stage) = preview.stages.get_mut(id) {
                (stage.errors, stage.discarded) = (given.errors.clone(), given.discarded);
            }
        }
        if self.options.write {
            ended = self.finish_writing(nodes, used, ended, &mut preview);
        }
        if let Err(fault) = ended {
            tap::describe_fault(&fault, &mut preview);
        }
        Ok(preview)
    }

    fn plan(&self) -> Result<Plan, Verdict> {
        let purpose = Purpose::Preview(self.options);
        let built = plan::build(&self.runtime.registry, self.launch, purpose, self.placement.clone());
        built.plan.ok_or(built.verdict)
    }

    fn is_overdue(&self) -> bool {
        self.abandoned.is_cancelled()
            || self.options.time_limit.is_some_and(|limit| self.started.elapsed() > limit + GRACE)
    }

    fn step(&self, batch: &mut Batch, nodes: &[Node], at: usize, logic: &mut Logic) -> Result<(), Fault> {
        let fault = |error| Fault::of_stage(&nodes[at].id, error);
        match logic {
            Logic::Origin(origin) => batch.receive(nodes, self.read(origin.as_mut()).map_err(fault)?, Duration::ZERO),
            Logic::Processor(processor) => batch.process(nodes, at, processor.as_ref()),
            Logic::StatefulProcessor(processor) => {
                processor.restore(None).map_err(fault)?;
                batch.step(nodes, at, |records, output| processor.process(records, output))?;
                batch.follow_up(nodes, at, |output| processor.tick(true, output))
            }
            Logic::Destination(destination) if self.options.write => {
                destination.restore(None).map_err(fault)?;
                batch.step(nodes, at, |records, output| destination.write(records, output))?;
                batch.follow_up(nodes, at, |output| destination.tick(true, output))
            }
            Logic::Destination(_) => batch.step(nodes, at, |_, _| Ok(())),
        }
    }

    fn read(&self, origin: &mut dyn Origin) -> Result<Output, StageError> {
        let limit = BatchLimit { records: self.options.records, bytes: PREVIEW_BYTES, may_defer: false };
        let (mut output, stop) = (Output::limited(limit), &self.placement.stop);
        origin.restore(None)?;
        let is_patient = || self.options.time_limit.is_some() || self.started.elapsed() < PATIENCE;
        loop {
            match origin.read(&mut output)? {
                _ if output.count() > 0 || stop.is_cancelled() => return Ok(output),
                Supply::More => {}
                Supply::MoreAfter(pause) if pause <= LONGEST_PAUSE && is_patient() => {
                    std::thread::sleep(pause.min(POLL))
                }
                _ => return Ok(output),
            }
        }
    }
}
