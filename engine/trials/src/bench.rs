//! Runs pipelines on the real runtime, from tests that block.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use millrace_model::{Pipeline, Port, Stage, Verdict};
use millrace_protocol::link::Checkpoint;
use millrace_protocol::{Counts, ErrorSearch, Failure, Outcome, Preview, StoredError};
use millrace_runtime::{Ending, ErrorStore, Facts, Launch, Permit, PreviewOptions, Progress, RunOptions, Runtime};
use millrace_stage::{Entry, Json, Registry};
use tempfile::TempDir;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::{Feed, Sink, until};

/// A runtime with the basic stages, those under test and `feed`, `sink` and `event_sink`, and a folder for the state.
pub struct Bench {
    pub runtime: Runtime,
    pub feed: Feed,
    pub sink: Sink,
    pub event_sink: Sink,
    dir: TempDir,
}

/// Dropping it halts the run.
pub struct Running {
    stop: CancellationToken,
    permit: Permit,
    progress: watch::Receiver<Progress>,
    task: JoinHandle<Ending>,
    /// The run's own, so that its threads can be counted.
    executor: Option<tokio::runtime::Runtime>,
    threads: Arc<AtomicUsize>,
}

#[derive(Debug)]
pub struct Ran {
    pub outcome: Outcome,
    pub detail: Option<String>,
    pub counts: Counts,
    pub checkpoint: Option<Checkpoint>,
}

/// Its id is its type.
pub fn stage(stage_type: &str, settings: Json) -> Stage {
    Stage { settings: settings.as_object().cloned().unwrap_or_default(), ..Stage::new(stage_type, stage_type) }
}

/// Each stage that has no inputs reads the one before it. The events of any that has them on go to `event_sink`.
pub fn pipeline(stages: impl IntoIterator<Item = Stage>) -> Pipeline {
    let mut stages: Vec<_> = stages.into_iter().collect();
    for at in 1..stages.len() {
        if stages[at].inputs.is_empty() {
            stages[at].inputs = vec![Port::main(&stages[at - 1].id)];
        }
    }
    let with_events = stages.iter().filter(|stage| stage.events);
    let inputs: Vec<_> = with_events.map(|stage| Port::new(&stage.id, millrace_model::EVENT_OUTPUT)).collect();
    if !inputs.is_empty() {
        stages.push(Stage { inputs, ..Stage::new("event_sink", "event_sink") });
    }
    Pipeline { stages, ..Pipeline::new("Trial") }
}

impl Bench {
    pub fn new(stages: Vec<Entry>) -> Self {
        let (feed, sink, event_sink) = (Feed::default(), Sink::default(), Sink::default());
        let ends = [feed.entry(), sink.entry("sink"), event_sink.entry("event_sink")];
        let registry = Registry::new(millrace_stages_basic::stages().into_iter().chain(stages).chain(ends));
        Self { runtime: Runtime::new(registry), feed, sink, event_sink, dir: TempDir::new().unwrap() }
    }

    /// Where relative paths start. A library's uploaded files are in `external/LIBRARY`.
    pub fn path(&self) -> &Path {
        self.dir.path()
    }

    pub fn launch(&self, pipeline: &Pipeline) -> Launch {
        let pipeline_id = self.path().file_name().unwrap().to_string_lossy().replace('.', "");
        let launch = Launch::new(pipeline.clone(), Facts { pipeline_id, ..Facts::default() }, self.path().to_owned());
        Launch { external_dir: Some(self.path().join("external")), ..launch }
    }

    /// Those of an endless run that carries on from the last.
    pub fn options(&self) -> RunOptions {
        RunOptions { run: "trial".to_owned(), state_dir: self.path().join("state"), ..RunOptions::default() }
    }

    /// The first pipeline of a StreamSets export.
    pub fn import(&self, export: &[u8]) -> Pipeline {
        millrace_import::open(export, self.runtime.registry()).unwrap().pipelines.remove(0).pipeline
    }

    pub fn validate_explicitly(&self, pipeline: &Pipeline) -> Verdict {
        self.runtime.validate_explicitly(&self.launch(pipeline))
    }

    #[track_caller]
    pub fn preview(&self, pipeline: &Pipeline) -> Preview {
        self.runtime.preview(&self.launch(pipeline), &PreviewOptions::default(), &CancellationToken::new()).unwrap()
    }

    pub fn start(&self, pipeline: &Pipeline) -> Running {
        self.start_with(self.launch(pipeline), self.options())
    }

    pub fn start_with(&self, launch: Launch, options: RunOptions) -> Running {
        let threads = Arc::<AtomicUsize>::default();
        let (started, ended) = (threads.clone(), threads.clone());
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        builder.on_thread_start(move || _ = started.fetch_add(1, Ordering::SeqCst));
        builder.on_thread_stop(move || _ = ended.fetch_sub(1, Ordering::SeqCst));
        let executor = builder.worker_threads(1).enable_all().build().unwrap();
        let (runtime, stop, permit) = (self.runtime.clone(), CancellationToken::new(), options.permit.clone());
        let ((sender, progress), stopper) = (watch::channel(Progress::default()), stop.clone());
        let task = executor.spawn(async move { runtime.run(launch, options, stopper, sender).await });
        Running { stop, permit, progress, task, executor: Some(executor), threads }
    }

    /// Runs until the origin has no more, or something fails. Each call is a new run, from the last one's offset.
    pub fn try_run(&self, pipeline: &Pipeline) -> Ran {
        static RUNS: AtomicUsize = AtomicUsize::new(0);
        let run = RUNS.fetch_add(1, Ordering::Relaxed).to_string();
        self.start_with(self.launch(pipeline), RunOptions { run, until_idle: true, ..self.options() }).end()
    }

    #[track_caller]
    pub fn run(&self, pipeline: &Pipeline) -> Ran {
        let ran = self.try_run(pipeline);
        assert_eq!(ran.outcome, Outcome::Finished, "{:?}", ran.detail);
        ran
    }

    /// The last page of stored error records, oldest first.
    pub fn errors(&self) -> Vec<StoredError> {
        let page = ErrorStore::of(&self.options().state_dir).search(&ErrorSearch::default()).unwrap();
        page.items.into_iter().rev().collect()
    }
}

impl Running {
    /// As of the last checkpoint.
    pub fn progress(&self) -> Progress {
        self.progress.borrow().clone()
    }

    /// Fails if the run ends first.
    #[track_caller]
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(&Progress) -> bool) {
        if until(what, || {
            let has_ended = self.task.is_finished();
            if holds(&self.progress()) { Some(false) } else { has_ended.then_some(true) }
        }) {
            panic!("the run ended before {what}: {:?}", self.ran());
        }
    }

    #[track_caller]
    pub fn until_started(&mut self) {
        self.until("the start", |now| now.started);
    }

    /// Waits for it to end by itself.
    #[track_caller]
    pub fn end(mut self) -> Ran {
        self.ran()
    }

    #[track_caller]
    pub fn stop(mut self) -> Ran {
        self.stop.cancel();
        let ran = self.ran();
        assert!(!matches!(ran.outcome, Outcome::Failed(_)), "it was to stop, and failed: {ran:?}");
        ran
    }

    /// A force stop, which to the stages is as a crash. It fails if a stage's thread stays behind.
    #[track_caller]
    pub fn halt(mut self) -> Ran {
        self.permit.withdraw();
        let ran = self.ran();
        self.executor.take().unwrap().shutdown_timeout(Duration::from_secs(10));
        assert_eq!(self.threads.load(Ordering::SeqCst), 0, "a stage goes on waiting after the halt");
        ran
    }

    #[track_caller]
    fn ran(&mut self) -> Ran {
        until("the run's end", || self.task.is_finished().then_some(()));
        let Ending { outcome, detail, .. } = self.executor.as_ref().unwrap().block_on(&mut self.task).unwrap();
        let Progress { counts, checkpoint, .. } = self.progress();
        Ran { outcome, detail, counts, checkpoint }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.permit.withdraw();
        self.stop.cancel();
        self.executor.take().into_iter().for_each(tokio::runtime::Runtime::shutdown_background);
    }
}

impl Ran {
    #[track_caller]
    pub fn failure(&self) -> &Failure {
        let Outcome::Failed(failure) = &self.outcome else { panic!("the run ended as {:?}", self.outcome) };
        failure
    }
}

/// With a rate limit, if that is not 0, and retries for ever.
pub(crate) fn persevering(stages: [Stage; 2], rate_limit: u64) -> Pipeline {
    let settings =
        [("rate_limit", rate_limit.into()), ("retry_attempts", (-1).into()), ("retry_delay_seconds", 1.into())];
    Pipeline {
        settings: settings.into_iter().map(|(name, value)| (name.to_owned(), value)).collect(),
        ..pipeline(stages)
    }
}
