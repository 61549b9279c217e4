//! When a source may be acknowledged.
//!
//! A successor starts from the hub's checkpoint and takes back what was written after it. So a job that can fail over
//! archives or deletes at its source only what the hub's checkpoint covers.

use std::time::Duration;

use millrace_protocol::link::{Checkpoint, CheckpointPosition};
use tokio::sync::watch;

use super::RunOptions;
use crate::store::{Offset, offset_of};

/// How long a run that is closing waits for the hub. What it cannot commit then, the next start will.
const PATIENCE: Duration = Duration::from_secs(3);

/// The checkpoints of this run that the hub has stored.
pub struct Confirmed {
    latest: watch::Receiver<Option<Checkpoint>>,
    generation: i64,
}

impl Confirmed {
    /// Nothing if the engine's own checkpoint is enough.
    pub fn of(options: &RunOptions) -> Option<Self> {
        let latest = options.confirmed.clone().filter(|_| options.can_fail_over())?;
        Some(Self { latest, generation: options.generation })
    }

    pub async fn next_offset(&mut self) -> Option<Offset> {
        while self.latest.changed().await.is_ok() {
            let latest = self.latest.borrow_and_update();
            let ours = latest.as_ref().filter(|checkpoint| checkpoint.position.generation == self.generation);
            if let Some(offset) = ours.and_then(|checkpoint| offset_of(&checkpoint.body)) {
                return Some(offset);
            }
        }
        None
    }

    /// Whether the hub confirms this position soon.
    pub async fn reaches(&mut self, position: CheckpointPosition) -> bool {
        let reached = self.latest.wait_for(|latest| latest.as_ref().is_some_and(|latest| latest.position >= position));
        matches!(tokio::time::timeout(PATIENCE, reached).await, Ok(Ok(_)))
    }
}
