//! Runs and previews record pipelines.
//!
//! A run has three parts, joined by bounded queues. One task reads batches from the origin. The stages that remember
//! nothing process those batches on all cores. The rest take them in their original order, and about four times a
//! second their state is stored together with the offset of the last batch that they finished.

mod batch;
mod cores;
mod fault;
mod gate;
mod growth;
mod lifecycle;
mod originals;
mod plan;
mod preview;
mod run;
mod store;
mod view;

use std::path::PathBuf;
use std::sync::Arc;

use millrace_model::{Pipeline, Verdict};
use millrace_stage::Registry;
use tokio::sync::Semaphore;

pub use millrace_record::expression::{Facts, Job};
pub use run::{Ending, Progress, RunOptions};
pub use store::{ERRORS_FOLDER, has_checkpoint, recent_errors};

use crate::cores::Cores;
use crate::plan::{Placement, Purpose};

/// The memory that the batches of all of an engine's pipelines may take together.
const BUDGET_BYTES: usize = 64 * 1024 * 1024;

/// What all the pipelines of one process share. Cheap to clone.
#[derive(Clone)]
pub struct Runtime {
    registry: Registry,
    bytes: Arc<Semaphore>,
    cores: Arc<Cores>,
}

/// A pipeline, with its parameter values and secrets in place, and the circumstances that it runs in.
#[derive(Clone)]
pub struct Launch {
    pub pipeline: Pipeline,
    /// The pipeline's title and the host's name are filled in.
    pub facts: Facts,
    /// Where relative paths start.
    pub base_dir: PathBuf,
}

impl Runtime {
    pub fn new(registry: Registry) -> Self {
        Self { registry, bytes: Arc::new(Semaphore::new(BUDGET_BYTES)), cores: Arc::new(Cores::new()) }
    }

    pub fn registry(&self) -> &Registry {
        &self.registry
    }

    /// Implicit validation, and whatever compiling the stages finds. It touches no network, and of the disk only the
    /// resources that expressions name.
    pub fn validate(&self, launch: &Launch) -> Verdict {
        plan::build(&self.registry, launch, Purpose::Validate, Placement::default()).verdict
    }

    /// [`Self::validate`], and each stage looks at what it would read or write. It blocks.
    pub fn validate_explicitly(&self, launch: &Launch) -> Verdict {
        plan::build(&self.registry, launch, Purpose::ValidateExplicitly, Placement::default()).verdict
    }
}
