//! Runs and previews pipelines. A set-based one is handed to its engine; the rest is about those of records.
//!
//! A run has three parts, joined by bounded queues. One task reads batches from the origin. The stages that remember
//! nothing process those batches on all cores. The rest take them in their original order, and about four times a
//! second their state is stored together with the offset of the last batch that they finished.

mod batch;
mod connections;
mod cores;
mod fault;
mod gate;
mod growth;
mod lifecycle;
mod lineage;
mod originals;
mod plan;
mod preview;
mod replay;
mod rules;
mod run;
mod sets;
mod store;
mod tap;
mod testing;
mod view;
mod watch;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use millrace_model::{Pipeline, Verdict};
use tokio::sync::Semaphore;

pub use millrace_record::expression::{Facts, Job};
pub use millrace_stage::{Bounds, Courier, Credential, Credentials, Level, Log, Permit, Registry};
pub use preview::{PreviewError, PreviewOptions};
pub use replay::{Applicant, ErrorStore, Unfinished};
pub use run::{Ending, Progress, RunOptions};
pub use store::{ERRORS_FOLDER, checkpoint_from, has_checkpoint, offset_in, state_file};
pub use testing::inline_test_file;
pub use watch::{Board, Snapshots, Watch, WatchError};

use crate::cores::Cores;
use crate::plan::{Placement, Purpose};
use crate::watch::Watches;

/// The memory that the batches of all of an engine's pipelines may take together.
const BUDGET_BYTES: usize = 64 * 1024 * 1024;

/// What all the pipelines of one process share. Cheap to clone.
#[derive(Clone)]
pub struct Runtime {
    registry: Registry,
    bytes: Arc<Semaphore>,
    cores: Arc<Cores>,
    watches: Arc<Watches>,
}

/// A pipeline, with its parameter values and secrets in place, and the circumstances that it runs in.
#[derive(Clone)]
pub struct Launch {
    pub pipeline: Pipeline,
    /// The pipeline's title and the host's name are filled in.
    pub facts: Facts,
    /// Where relative paths start.
    pub base_dir: PathBuf,
    pub bounds: Bounds,
    pub credentials: Credentials,
    /// It has a folder of uploaded files for each stage library.
    pub external_dir: Option<PathBuf>,
    /// Whoever asks may see no records, so nothing that is made of them may be told either.
    pub hides_records: bool,
}

impl Launch {
    /// With no bounds, credentials or external libraries.
    pub fn new(pipeline: Pipeline, facts: Facts, base_dir: PathBuf) -> Self {
        let (bounds, credentials) = Default::default();
        Self { pipeline, facts, base_dir, bounds, credentials, external_dir: None, hides_records: false }
    }
}

impl Runtime {
    pub fn new(registry: Registry) -> Self {
        Self {
            registry,
            bytes: Arc::new(Semaphore::new(BUDGET_BYTES)),
            cores: Arc::new(Cores::new()),
            watches: Arc::default(),
        }
    }

    /// One that has other stages, and shares all else with this.
    #[must_use]
    pub fn with_registry(&self, registry: Registry) -> Self {
        Self { registry, ..self.clone() }
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Implicit validation, and whatever compiling the stages finds. It touches no network, and of the disk only the
    /// resources that expressions name.
    pub fn validate(&self, launch: &Launch) -> Verdict {
        match self.set_plan(launch, Placement::default()) {
            Some(plan) => plan.verdict,
            None => plan::build(&self.registry, launch, Purpose::Validate, Placement::default()).verdict,
        }
    }

    /// [`Self::validate`], and each stage looks at what it would read or write. It blocks.
    pub fn validate_explicitly(&self, launch: &Launch) -> Verdict {
        match self.set_plan(launch, Placement::default()) {
            Some(plan) => plan.validate_explicitly(launch),
            None => plan::build(&self.registry, launch, Purpose::ValidateExplicitly, Placement::default()).verdict,
        }
    }

    /// What a run would find at its start: [`Self::validate_explicitly`], and that a fragment cannot run. It blocks.
    pub fn validate_run(&self, launch: &Launch) -> Verdict {
        match self.set_plan(launch, Placement::default()) {
            Some(plan) => plan.validate_run(),
            None => plan::build(&self.registry, launch, Purpose::Run, Placement::default()).verdict,
        }
    }
}

/// A panic fails its own run, and must not take what others share with it.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// In milliseconds since the epoch.
fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
