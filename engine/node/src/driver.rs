//! What an engine needs from whatever executes its kind of pipeline.

use std::path::Path;
use std::sync::Arc;

use async_trait::async_trait;
use millrace_model::connection::ConnectionValues;
use millrace_model::testing::PipelineTest;
use millrace_model::{Catalog, Description, EngineType, Pipeline, Verdict};
use millrace_protocol::{Contents, DraftedTest, Preview, Reached, TestResult};
use millrace_runtime::{Ending, Launch, PreviewError, PreviewOptions, Progress, Registry, RunOptions, Runtime, Watch};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

/// All but `run` and `settle` may block.
#[async_trait]
pub trait Driver: Send + Sync {
    fn engine_type(&self) -> EngineType;

    fn catalog(&self) -> &Catalog;

    fn libraries(&self) -> Vec<String>;

    /// The one that takes its place when the installed libraries have changed. Runs that have begun keep theirs.
    fn offering(&self, stages: Registry) -> Arc<dyn Driver>;

    fn validate_explicitly(&self, launch: &Launch) -> Verdict;

    /// None for a pipeline of records, which have no columns.
    fn describe(&self, launch: &Launch, stop: &CancellationToken) -> Option<Description>;

    fn preview(
        &self,
        launch: &Launch,
        options: &PreviewOptions,
        stop: &CancellationToken,
    ) -> Result<Preview, PreviewError>;

    fn test(&self, launch: &Launch, test: &PipelineTest, stop: &CancellationToken) -> TestResult;

    fn draft_test(&self, launch: &Launch, preview: &Preview, stop: &CancellationToken) -> Result<DraftedTest, String>;

    fn test_connection(&self, launch: &Launch, stop: &CancellationToken) -> Result<Reached, Verdict>;

    fn connection_contents(&self, launch: &Launch, stop: &CancellationToken) -> Result<Contents, Verdict>;

    fn connection_reader(&self, values: &ConnectionValues, item: &[String]) -> Result<Pipeline, Verdict>;

    fn watch(&self, state_dir: &Path) -> Arc<Watch>;

    async fn run(
        &self,
        launch: Launch,
        options: RunOptions,
        stop: CancellationToken,
        progress: watch::Sender<Progress>,
    ) -> Ending;

    /// Closes what a halted run left open, and adds nothing to its output.
    async fn settle(&self, launch: Launch, options: RunOptions, progress: watch::Sender<Progress>) -> Ending;
}

#[async_trait]
impl Driver for Runtime {
    fn engine_type(&self) -> EngineType {
        self.registry().catalog().engine
    }

    fn catalog(&self) -> &Catalog {
        self.registry().catalog()
    }

    fn libraries(&self) -> Vec<String> {
        self.registry().libraries()
    }

    fn offering(&self, stages: Registry) -> Arc<dyn Driver> {
        Arc::new(self.with_registry(stages))
    }

    fn validate_explicitly(&self, launch: &Launch) -> Verdict {
        Runtime::validate_explicitly(self, launch)
    }

    fn describe(&self, launch: &Launch, stop: &CancellationToken) -> Option<Description> {
        Runtime::describe(self, launch, stop)
    }

    fn preview(
        &self,
        launch: &Launch,
        options: &PreviewOptions,
        stop: &CancellationToken,
    ) -> Result<Preview, PreviewError> {
        Runtime::preview(self, launch, options, stop)
    }

    fn test(&self, launch: &Launch, test: &PipelineTest, stop: &CancellationToken) -> TestResult {
        Runtime::test(self, launch, test, stop)
    }

    fn draft_test(&self, launch: &Launch, preview: &Preview, stop: &CancellationToken) -> Result<DraftedTest, String> {
        Runtime::draft_test(self, launch, preview, stop)
    }

    fn test_connection(&self, launch: &Launch, stop: &CancellationToken) -> Result<Reached, Verdict> {
        Runtime::test_connection(self, launch, stop)
    }

    fn connection_contents(&self, launch: &Launch, stop: &CancellationToken) -> Result<Contents, Verdict> {
        Runtime::connection_contents(self, launch, stop)
    }

    fn connection_reader(&self, values: &ConnectionValues, item: &[String]) -> Result<Pipeline, Verdict> {
        Runtime::connection_reader(self, values, item)
    }

    fn watch(&self, state_dir: &Path) -> Arc<Watch> {
        Runtime::watch(self, state_dir)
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

    async fn settle(&self, launch: Launch, options: RunOptions, progress: watch::Sender<Progress>) -> Ending {
        Runtime::settle(self, launch, options, progress).await
    }
}
