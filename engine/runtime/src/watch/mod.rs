//! What can be seen of a state folder's runs from outside, during and after them: rules, snapshots and stalls.

mod batches;
mod board;
mod snapshots;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, Weak};

pub use self::batches::{Batches, Underway};
pub use self::board::Board;
pub use self::snapshots::{Capture, Snapshots};
use crate::{Runtime, lock};

/// Every method may block, unless it says otherwise.
pub struct Watch {
    pub rules: Board,
    pub snapshots: Arc<Snapshots>,
    pub batches: Arc<Batches>,
}

#[derive(Debug, thiserror::Error)]
pub enum WatchError {
    #[error("{0}")]
    NotFound(String),
    #[error("{message}")]
    BadRequest { field: &'static str, message: String },
    /// It cannot be done as things are now.
    #[error("{message}")]
    Conflict { code: &'static str, message: String },
    #[error("{0}")]
    Disk(#[from] millrace_stage::StageError),
}

/// A run and those who ask about it must share one watch. One that nobody holds is only on disk.
pub type Watches = Mutex<HashMap<PathBuf, Weak<Watch>>>;

impl Runtime {
    /// It blocks, and creates nothing on disk.
    pub fn watch(&self, state_dir: &Path) -> Arc<Watch> {
        let mut watches = lock(&self.watches);
        watches.get(state_dir).and_then(Weak::upgrade).unwrap_or_else(|| {
            let (rules, snapshots) = (Board::load(state_dir), Snapshots::load(state_dir).into());
            let watch = Arc::new(Watch { rules, snapshots, batches: Arc::default() });
            watches.retain(|_, watch| watch.strong_count() > 0);
            watches.insert(state_dir.to_owned(), Arc::downgrade(&watch));
            watch
        })
    }
}
