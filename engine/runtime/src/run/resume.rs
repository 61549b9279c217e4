//! Which checkpoint a run starts from.

use millrace_protocol::link::CheckpointPosition;
use millrace_protocol::{Failover, Outcome};
use millrace_stage::StageError;

use super::RunOptions;
use crate::rules::Tallies;
use crate::store::{Snapshot, Stored};

impl RunOptions {
    /// Whether another engine may carry on from the hub's checkpoint while this one has a later.
    pub(super) fn can_fail_over(&self) -> bool {
        self.failover != Failover::Off
    }

    /// The newer of the folder's checkpoint and the hub's, carried into this generation, epoch and run.
    pub(super) fn resume_from(&self, mut stored: Stored) -> Result<Stored, StageError> {
        let Self { run, generation, epoch, .. } = self;
        // An engine that held the job in between has cut our files back to the hub's checkpoint, even if it stored none.
        if stored.can_fail_over && *epoch > stored.position.epoch + 1 {
            (stored.position, stored.snapshot) = Default::default();
        }
        let is_hubs = self.offered.as_ref().map_or(Ok(false), |offered| stored.catch_up(offered))?;
        if stored.position.generation < *generation {
            stored.snapshot = Snapshot::default();
        }
        let snapshot = &mut stored.snapshot;
        if is_hubs || snapshot.run != *run {
            snapshot.counts.clone_from(&self.counts);
        }
        // A failure is the reason for giving the job to an engine anew.
        let is_new_chance = stored.position.epoch < *epoch && matches!(snapshot.outcome, Some(Outcome::Failed(_)));
        if is_new_chance || snapshot.run != *run {
            (snapshot.run, snapshot.outcome) = (run.clone(), None);
        }
        stored.position =
            stored.position.max(CheckpointPosition { generation: *generation, epoch: *epoch, sequence: 0 });
        stored.can_fail_over = self.can_fail_over();
        if stored.tallies.run != *run {
            stored.tallies = Tallies::of(run);
        }
        Ok(stored)
    }
}
