//! What an engine tells a browser of one job's runs: snapshots and rules. None of this passes through the hub.

use millrace_model::{Pipeline, RuleKind};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Preview, RecordView};

/// How many snapshots an engine keeps for one job. It refuses another until one is deleted.
pub const MAX_SNAPSHOTS: usize = 10;
/// The most that one snapshot may take, as JSON. A larger one fails.
pub const MAX_SNAPSHOT_BYTES: usize = 16 * 1024 * 1024;
pub const MAX_SNAPSHOT_NAME_CHARS: usize = 200;

/// Asks a running job for its next batch, as each stage passes it on.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewSnapshot {
    /// If it is blank, the snapshot is named after its number.
    #[serde(default)]
    pub name: String,
    /// The most records to read into that batch. The default and the limit are those of a preview.
    pub records: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SnapshotInfo {
    pub id: String,
    pub name: String,
    pub requested_at: i64,
    pub captured_at: Option<i64>,
    /// The name of who asked for it.
    pub user: String,
    /// How many records the origin read into it or, until it is captured, how many were asked for.
    pub records: u32,
    /// Why it was not captured, and never will be.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
}

impl SnapshotInfo {
    /// Whether it still waits for a batch.
    pub fn is_pending(&self) -> bool {
        self.captured_at.is_none() && self.failure.is_none()
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Snapshot {
    pub info: SnapshotInfo,
    /// As it ran, with references in place of secrets.
    pub document: Pipeline,
    pub preview: Preview,
}

/// An enabled rule, in the job's current run or else its last.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RuleStatus {
    /// The rule's id in the expanded pipeline.
    pub rule: String,
    pub label: String,
    pub kind: RuleKind,
    /// The output that a data or drift rule watches.
    pub on: Option<String>,
    /// The records that were sampled, or the times that a metric was looked at.
    pub evaluated: u64,
    /// For how many of those the condition held.
    pub matched: u64,
    /// For how many the condition could not be evaluated.
    pub failed: u64,
    /// Why not, the last time.
    pub failure: Option<String>,
    /// What a metric rule's `value()` gave last.
    pub value: Option<f64>,
    /// It stands until it is acknowledged.
    pub alert: Option<Alert>,
    /// The latest records that matched, newest first.
    pub samples: Vec<RecordView>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Alert {
    pub raised_at: i64,
    pub text: String,
    /// The text without what could quote a record. The hub gets only this.
    pub summary: String,
}
