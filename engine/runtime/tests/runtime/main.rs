//! The runtime's behaviour, with small stages whose every step can be watched and made to fail.

mod boxes;
mod checkpoints;
mod failover;
mod failures;
mod feeds;
mod flow;
mod given;
mod logs;
mod preview;
mod replay;
mod rules;
mod slices;
mod snapshots;
mod stages;

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use millrace_model::Pipeline;
use millrace_protocol::{Counts, Outcome, Preview, RuleStatus};
use millrace_runtime::{Ending, Facts, Launch, PreviewError, PreviewOptions, Progress, RunOptions, Runtime, Watch};
use tempfile::TempDir;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

/// A runtime and a folder, which holds the state and whatever the stages write.
struct Bench {
    runtime: Runtime,
    dir: TempDir,
}

struct Running {
    stop: CancellationToken,
    progress: watch::Receiver<Progress>,
    task: JoinHandle<Ending>,
}

struct Ran {
    outcome: Outcome,
    detail: Option<String>,
    counts: Counts,
    progress: Progress,
}

impl Bench {
    fn new() -> Self {
        Self { runtime: Runtime::new(stages::registry()), dir: TempDir::new().unwrap() }
    }

    fn path(&self) -> &Path {
        self.dir.path()
    }

    fn launch(&self, yaml: &str) -> Launch {
        let pipeline = Pipeline::from_text(&format!("format: 1\nname: Test\n{yaml}")).unwrap();
        Launch::new(pipeline, Facts::default(), self.path().to_owned())
    }

    fn options(&self, run: &str) -> RunOptions {
        RunOptions { run: run.into(), state_dir: self.path().join("state"), until_idle: true, ..RunOptions::default() }
    }

    fn endless(&self, run: &str) -> RunOptions {
        RunOptions { until_idle: false, ..self.options(run) }
    }

    fn preview(&self, yaml: &str, options: &PreviewOptions) -> Result<Preview, PreviewError> {
        self.runtime.preview(&self.launch(yaml), options, &CancellationToken::new())
    }

    fn watch(&self) -> Arc<Watch> {
        self.runtime.watch(&self.path().join("state"))
    }

    fn rules(&self) -> Vec<RuleStatus> {
        self.watch().rules.statuses().unwrap()
    }

    /// Adds lines of JSON, all at once, to what the `tail` origin reads.
    fn append(&self, rows: &str) {
        let (path, draft) = (self.path().join("rows"), self.path().join("rows.new"));
        std::fs::write(&draft, std::fs::read_to_string(&path).unwrap_or_default() + rows.trim() + "\n").unwrap();
        std::fs::rename(draft, path).unwrap();
    }

    fn start(&self, yaml: &str, options: RunOptions) -> Running {
        let (runtime, launch, stop) = (self.runtime.clone(), self.launch(yaml), CancellationToken::new());
        let (sender, progress) = watch::channel(Progress::default());
        let stopper = stop.clone();
        Running {
            stop,
            progress,
            task: tokio::spawn(async move { runtime.run(launch, options, stopper, sender).await }),
        }
    }

    async fn run(&self, yaml: &str, run: &str) -> Ran {
        self.start(yaml, self.options(run)).end().await
    }

    /// The lines of a file that a stage wrote.
    fn lines(&self, file: &str) -> Vec<String> {
        std::fs::read_to_string(self.path().join(file)).unwrap_or_default().lines().map(str::to_owned).collect()
    }

    fn numbers(&self, file: &str) -> Vec<i64> {
        self.lines(file).iter().map(|line| line.parse().unwrap()).collect()
    }

    /// The stored error records, oldest first, as stage, code and value.
    fn errors(&self) -> Vec<String> {
        self.stored_errors()
            .iter()
            .map(|stored| format!("{} {} {}", stored.stage, stored.error.code, stored.error.record.value["n"]))
            .collect()
    }
}

impl Running {
    async fn until_read(&mut self, records: u64) {
        self.progress.wait_for(|progress| progress.counts.records.input >= records).await.unwrap();
    }

    async fn end(self) -> Ran {
        let Ending { outcome, detail, .. } = self.task.await.unwrap();
        let progress = self.progress.borrow().clone();
        Ran { outcome, detail, counts: progress.counts.clone(), progress }
    }
}

impl Ran {
    /// The stage and code of the failure.
    fn failure(&self) -> (Option<&str>, &str) {
        let Outcome::Failed(failure) = &self.outcome else { panic!("the run ended as {:?}", self.outcome) };
        (failure.stage.as_deref(), &failure.code)
    }
}

async fn until<T>(mut found: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = found() {
            return found;
        }
        assert!(Instant::now() < deadline, "gave up waiting");
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
}

fn up_to(end: i64) -> Vec<i64> {
    (0..end).collect()
}
