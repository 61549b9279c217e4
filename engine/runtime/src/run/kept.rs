//! Checkpoints that a destination keeps in its own transaction.
//!
//! The destination commits first, so after a crash its checkpoint can be newer than the engine's and the hub's. Two
//! engines that write at once cannot both commit, since each replaces only the checkpoint that it started from.

use millrace_protocol::link::{Checkpoint, CheckpointPosition};
use millrace_stage::json;
use serde::Deserialize;

use super::blocking::blocking;
use super::{OrderedStages, Run, RunOptions};
use crate::Facts;
use crate::fault::Fault;
use crate::store::{Snapshot, Stored};

#[derive(Deserialize)]
struct Kept {
    position: CheckpointPosition,
    snapshot: Snapshot,
}

pub fn name(facts: &Facts, instance: u32) -> String {
    match &facts.job {
        Some(job) => format!("job/{}/{}", job.id, instance.max(1)),
        None => format!("pipeline/{}", facts.pipeline_id),
    }
}

pub fn text(stored: &Stored) -> String {
    json!({"position": stored.position, "snapshot": stored.snapshot}).to_string()
}

impl Run {
    /// The checkpoint that one of the stages keeps, if it is newer than `stored`.
    pub(super) async fn recall(
        &self,
        mut stages: OrderedStages,
        stored: Stored,
    ) -> Result<(OrderedStages, Stored), Fault> {
        let (stages, text) = blocking(move || stages.recall().map(|text| (stages, text))).await?;
        let Some(text) = text else { return Ok((stages, stored)) };
        let remedy = "To start afresh, delete the checkpoint in the destination.";
        let Kept { position, snapshot } = serde_json::from_str(&text).map_err(|_| {
            Fault::new(
                "bad_checkpoint",
                format!("The destination's checkpoint is damaged, or from a newer Millrace. {remedy}"),
            )
        })?;
        let RunOptions { generation, epoch, offered, run, counts, .. } = &*self.options;
        if (position.generation, position.epoch) > (*generation, *epoch) {
            let message = format!("The destination holds the checkpoint of a later run, which may be live. {remedy}");
            return Err(Fault::new("superseded", message));
        }
        // A run begins by reporting what it was offered under its own epoch, with sequence 0. That is no progress.
        let is_newer = |offered: &Checkpoint| offered.position > position && offered.position.sequence > 0;
        // A reset has begun a new generation, or the destination kept no checkpoints for a time.
        if position.generation < *generation || offered.as_ref().is_some_and(is_newer) {
            return Ok((stages, stored));
        }
        let counts = if snapshot.run == *run { &snapshot.counts } else { counts }.clone();
        let offered = Some(Checkpoint { position, body: json!(snapshot) });
        let stored = RunOptions { offered, counts, ..(*self.options).clone() }.resume_from(self.load().await?)?;
        self.publish(&stored, None);
        Ok((stages, stored))
    }
}
