//! What an engine needs from whatever executes its kind of pipeline.

use std::io;
use std::path::Path;

use async_trait::async_trait;
use millrace_model::{Catalog, Verdict};
use millrace_protocol::{Preview, StoredError};
use millrace_runtime::{Ending, Launch, Progress, RunOptions, Runtime};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// All but `run` may block.
#[async_trait]
pub trait Driver: Send + Sync {
    fn catalog(&self) -> &Catalog;

    fn libraries(&self) -> Vec<String>;

    fn validate_explicitly(&self, launch: &Launch) -> Verdict;

    fn preview(&self, launch: &Launch, records: usize, stop: &CancellationToken) -> Result<Preview, Verdict>;

    fn recent_errors(&self, state_dir: &Path, limit: usize) -> io::Result<Vec<StoredError>>;

    async fn run(
        &self,
        launch: Launch,
        options: RunOptions,
        stop: CancellationToken,
        progress: watch::Sender<Progress>,
    ) -> Ending;
}

#[async_trait]
impl Driver for Runtime {
    fn catalog(&self) -> &Catalog {
        self.registry().catalog()
    }

    fn libraries(&self) -> Vec<String> {
        self.registry().libraries()
    }

    fn validate_explicitly(&self, launch: &Launch) -> Verdict {
        Runtime::validate_explicitly(self, launch)
    }

    fn preview(&self, launch: &Launch, records: usize, stop: &CancellationToken) -> Result<Preview, Verdict> {
        Runtime::preview(self, launch, records, stop)
    }

    fn recent_errors(&self, state_dir: &Path, limit: usize) -> io::Result<Vec<StoredError>> {
        millrace_runtime::recent_errors(state_dir, limit)
    }

    async fn run(
        &self,
        launch: Launch,
        options: RunOptions,
        stop: CancellationToken,
        progress: watch::Sender<Progress>,
    ) -> Ending {
        Runtime::run(self, launch, options, stop, progress).await
    }
}
