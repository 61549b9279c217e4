//! What a stage knows of the run that it is part of.

use std::path::{Path, PathBuf};

use millrace_record::expression::Environment;
use tokio_util::sync::CancellationToken;

#[derive(Clone, Default)]
pub struct Context {
    /// Parameters, the time zone and the other facts that expressions can see.
    pub environment: Environment,
    pub stage_id: String,
    /// Rises each time a job is given to an engine. It belongs in the name of each file written.
    pub epoch: i64,
    /// Where relative paths start.
    pub base_dir: PathBuf,
    /// The stage's own folder on this engine, which outlives the run but does not follow a job to another engine.
    /// The stage creates it when it needs it, and not before `restore`, which preview and validation never call on a
    /// destination.
    pub private_dir: PathBuf,
    /// Cancelled when the run is asked to stop. A call that waits or loops for long must return soon after.
    pub stop: CancellationToken,
}

impl Context {
    pub fn resolve(&self, path: impl AsRef<Path>) -> PathBuf {
        self.base_dir.join(path)
    }
}
