//! Jobs and draft runs, their runs and their counts.

use indexmap::IndexMap;
use millrace_model::Parameters;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewJob {
    pub name: String,
    pub pipeline: String,
    /// A version's id. The newest, unless given.
    pub version: Option<String>,
    /// The job runs on an engine that has all of these.
    #[serde(default)]
    pub labels: Vec<String>,
    /// Overrides of the pipeline's defaults.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub parameters: Parameters,
}

/// Moves a job to another version of its pipeline, newer or older.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SetVersion {
    /// A version's id. The current one, unless given.
    pub version: Option<String>,
}

/// Starts a test run of a pipeline's draft, as it is now.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct StartDraftRun {
    /// The id of the authoring engine. The pipeline's own, unless given.
    pub engine: Option<String>,
    /// If given, the answer is 409 unless this is still the draft's revision.
    pub revision: Option<i64>,
    /// Reads from the beginning, rather than from where the last test run left off.
    pub reset_origin: bool,
    /// Overrides of the pipeline's defaults, for this run alone.
    #[schema(value_type = Object)]
    pub parameters: Parameters,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Job {
    pub id: String,
    pub name: String,
    pub pipeline: Named,
    /// The version's id, and its number as the name. A draft run has [`Job::DRAFT`], and a name such as `2-DRAFT`.
    pub version: Named,
    /// The pipeline's current version, if the job is on another.
    pub newer_version: Option<Named>,
    pub labels: Vec<String>,
    #[schema(value_type = Object)]
    pub parameters: Parameters,
    pub status: JobStatus,
    pub status_since: i64,
    /// It is stopping only to start again on the version that it was moved to.
    pub is_restarting: bool,
    /// Why the job needs attention: it is waiting for an engine, its engine is away, it is retrying, or its
    /// last run failed.
    pub problem: Option<String>,
    /// The engines that hold the job now.
    pub engines: Vec<Named>,
    /// The engine that held it last, which keeps its error records, snapshots and alerts.
    pub last_engine: Option<Named>,
    /// Of the current run, or else the last.
    pub records: Totals,
    pub created_at: i64,
}

impl Job {
    /// Starts the problem of a job whose run has failed, and will start again by itself.
    pub const RETRYING: &str = "Retrying";
    /// Stands for the version's id in a draft run.
    pub const DRAFT: &str = "draft";

    pub fn is_draft_run(&self) -> bool {
        self.version.id == Self::DRAFT
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Named {
    pub id: String,
    pub name: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum JobStatus {
    /// Not running. Its files are closed and its counts are stored.
    Inactive,
    /// Waiting for an engine, or for its engine to report it running.
    Activating,
    Active,
    Deactivating,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub id: String,
    /// Counts a job's runs from 1.
    pub number: i64,
    /// The version that it ran, which may have been deleted since.
    pub version: Named,
    pub engine: Option<Named>,
    pub started_at: i64,
    pub ended_at: Option<i64>,
    pub outcome: Option<Outcome>,
    pub records: Totals,
}

/// All that is kept of a run.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RunSummary {
    pub run: Run,
    pub started_by: String,
    /// The value of every parameter, with references in place of secrets.
    #[schema(value_type = Object)]
    pub parameters: Parameters,
    /// The stages that it ran, those inside fragments included, with the titles that they had then.
    pub stages: Vec<Named>,
    pub counts: Counts,
}

/// How a run ended.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Outcome {
    /// The origin had nothing more to give.
    Finished,
    Stopped,
    Failed(Failure),
}

/// Why a run failed. This goes to the hub, so it quotes nothing from a record.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Failure {
    pub stage: Option<String>,
    pub code: String,
    pub message: String,
}

impl std::fmt::Display for Failure {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some(stage) = &self.stage {
            write!(f, "{stage}: ")?;
        }
        write!(f, "{} ({})", self.message, self.code)
    }
}

/// Of the current run, or else the last.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct JobMetrics {
    pub counts: Counts,
    /// The totals over the run's last minutes, oldest first. Rates are the differences between neighbours.
    pub samples: Vec<MetricSample>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct MetricSample {
    pub at: i64,
    pub records: Totals,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Counts {
    pub records: Totals,
    /// By stage id.
    pub stages: IndexMap<String, StageCounts>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Totals {
    /// Read by the origin, bad records included.
    pub input: u64,
    /// Accepted by destinations.
    pub output: u64,
    /// Sent to error by any stage.
    pub error: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct StageCounts {
    pub input: u64,
    /// Passed on or, by a destination, written.
    pub output: u64,
    pub error: u64,
    /// Bad records that the stage's policy dropped.
    pub discarded: u64,
    /// For each of the stage's outputs, in order.
    pub outputs: Vec<u64>,
    pub busy_nanos: u64,
}
