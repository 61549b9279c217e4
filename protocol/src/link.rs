//! The WebSocket that an engine opens to its hub, with one JSON text message per frame.
//!
//! The hub sends what it wants and the engine reports what is. Both always send their whole state, so a lost or
//! repeated message does no harm.
//!
//! # The lease
//!
//! An engine may run a [`Failover::NeverTwice`] job until [`ENGINE_LEASE_MILLIS`] after it *sent* the last message that
//! the hub acknowledged: a `Report` by its `Renewed`, or a `Hello` by the link's first `Wanted`. Once that has lapsed,
//! it halts those jobs, drops the link, and resumes them only if a new link's `Wanted` lists them. The hub gives them
//! to another engine [`HUB_LEASE_MILLIS`] after it *stored* that message, and from then on refuses the old link. It
//! never sends a `Renewed` ahead of a `Wanted` that was due when the report was stored.

use millrace_model::secrets::Address;
use millrace_model::{Pipeline, RuleKind};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::{Counts, EngineProfile, Failover, Failure, LogLine, Outcome, RunQuery, Vitals};

/// Raised when an older peer could no longer follow.
pub const PROTOCOL: u32 = 1;
/// How often an engine reports, which also renews its lease.
pub const REPORT_MILLIS: u64 = 1_000;
/// How long after sending its last acknowledged message an engine halts the jobs that must never run twice.
pub const ENGINE_LEASE_MILLIS: u64 = 10_000;
/// The hub takes an engine for gone after this long. It is the longer, so that the engine knows first.
pub const HUB_LEASE_MILLIS: i64 = 12_000;

/// The tag stands beside the body, because serde would buffer every report to find a tag inside it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", content = "body", rename_all = "snake_case")]
pub enum FromEngine {
    /// The first message. `instance` names the engine's data folder; a token stays with the first one that uses it.
    Hello { protocol: u32, instance: String, profile: EngineProfile },
    /// Sent every [`REPORT_MILLIS`] and whenever a run changes state, once the first `Wanted` has been acted on.
    Report(Report),
    /// The jobs of which it keeps something on disk. It is sent once on each link, and then hourly.
    Keeping { jobs: Vec<String> },
    /// New lines of its own log and of its jobs'. It sends them again on the next link unless a later report is renewed.
    Logs { lines: Vec<LogLine> },
    /// What its set-based runs have given to their back ends. They are sent again as lines are.
    Queries { queries: Vec<RunQuery> },
    /// Sent once on each link, and then ahead of any report since which they have changed.
    Troubles(Troubles),
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Troubles {
    /// All that stand on the engine, in runs that are going or over.
    pub alerts: Vec<RuleAlert>,
    pub stalls: Vec<Stall>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleAlert {
    pub job: String,
    pub rule: String,
    pub label: String,
    pub kind: RuleKind,
    /// By the engine's clock. It tells one of a rule's alerts from the next.
    pub raised_at: i64,
    /// It quotes no record.
    pub summary: String,
}

/// A run that has batches under way, and has finished none for so long.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stall {
    pub job: String,
    pub seconds: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub renewal: u64,
    pub runs: Vec<RunReport>,
    pub vitals: Option<Vitals>,
    /// It has stopped every run and is shutting down, so its failover jobs can move at once.
    #[serde(default)]
    pub is_last: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum FromHub {
    /// The answer to `Hello`, which a `Wanted` follows at once. It is sent again whenever the hubs' origins change.
    Welcome(Welcome),
    /// The other answer to `Hello`, and the last message to an engine that was removed. Trying again will not help.
    Refused { reason: String },
    /// Every run that this engine should hold, sent whenever that changes. It stops and forgets any other.
    Wanted { assignments: Vec<Assignment> },
    /// The report with this number is stored.
    Renewed { renewal: u64 },
    /// These jobs were deleted, so what is kept of them can be.
    Forget { jobs: Vec<String> },
    /// Users have acknowledged these on the hub, so their rules can raise new ones.
    Acknowledged { alerts: Vec<RuleAlert> },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    pub engine: String,
    /// The public key that checks tickets, in unpadded URL-safe base64.
    pub ticket_key: String,
    /// The origins that the hub's pages are served from, for CORS.
    pub origins: Vec<String>,
    /// The hub's clock, so that a skewed engine still judges tickets rightly.
    pub now: i64,
}

/// A run stays assigned until the hub has stored its outcome.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Assignment {
    pub job: String,
    pub job_name: String,
    pub run: String,
    /// Which of the job's instances, from 1. An engine holds one at a time, but may hold another later.
    pub instance: u32,
    pub wish: Wish,
    pub failover: Failover,
    /// Rises when the instance's origin is reset, or its offset is uploaded.
    pub generation: i64,
    /// Rises each time any instance of the job is given to an engine.
    pub epoch: i64,
    pub pipeline: String,
    pub version: String,
    /// With the job's parameter values in place.
    pub document: Pipeline,
    /// Who started the run, and when.
    pub user: String,
    pub started_at: i64,
    /// The newest of this generation that the hub has.
    pub checkpoint: Option<Checkpoint>,
    /// What the instance had done in this run by that checkpoint. An engine that starts from there counts on from these.
    pub counts: Counts,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Wish {
    Run,
    Stop,
    /// End it now, even in a stage that is blocked, and leave the checkpoint where it is.
    Kill,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct RunReport {
    pub job: String,
    pub run: String,
    pub epoch: i64,
    pub state: RunState,
    /// Of the instance in this run, on all engines. They are as of the checkpoint, so they never count a record that a
    /// crash could take back.
    pub counts: Counts,
    /// It may be left out if a report with the same one was acknowledged on this link.
    pub checkpoint: Option<Checkpoint>,
    /// The name of the engine's administrator, if they stopped it there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped_by: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum RunState {
    Starting,
    Running,
    /// It failed, and will start again by itself.
    Retrying {
        retry: Retry,
    },
    Ended {
        outcome: Outcome,
    },
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Retry {
    pub failure: Failure,
    /// Counts from 1 the retries since records were last read.
    pub attempt: u32,
    pub after_seconds: u64,
}

impl std::fmt::Display for Retry {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Retrying, attempt {}, after a wait of {} s. {}", self.attempt, self.after_seconds, self.failure)
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Checkpoint {
    pub position: CheckpointPosition,
    /// The offset and the stages' state, which only an engine reads.
    pub body: Value,
}

/// Of two checkpoints the greater wins, so a late report cannot undo a newer decision.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct CheckpointPosition {
    pub generation: i64,
    pub epoch: i64,
    pub sequence: i64,
}

/// An engine's request for a secret. It is refused unless the address is the one that the secret was saved with.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Redeem {
    pub secret: String,
    #[schema(value_type = Object)]
    pub address: Address,
    pub on_behalf_of: Principal,
}

/// An engine's request for a connection's values, with its secrets in plain text.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct FetchConnection {
    pub connection: String,
    pub on_behalf_of: Principal,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Principal {
    /// A run that is assigned to the asking engine, and whose document refers to the secret.
    Run(String),
    /// A user's ticket for authoring or for trying connections on the asking engine.
    Ticket(String),
    /// The ticket with which a replay began on the asking engine, and whose version refers to the secret.
    Replay(String),
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Redeemed {
    pub value: String,
}
