//! Jobs and draft runs: what they are to run, and how they stand.

mod batch;
mod counts;
mod lists;
mod offsets;
mod pace;
mod runs;
mod settings;

use millrace_model::{EngineType, Parameters};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use batch::*;
pub use counts::*;
pub use lists::*;
pub use offsets::*;
pub use pace::*;
pub use runs::*;
pub use settings::*;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewJob {
    pub name: String,
    pub pipeline: String,
    /// A version's id. The newest, unless given.
    pub version: Option<String>,
    /// Overrides of the pipeline's defaults.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub parameters: Parameters,
    #[serde(flatten)]
    pub settings: JobSettings,
}

/// Replaces all that can be edited. An active job is restarted if its parameters change, or its settings do in a way
/// that [`JobSettings::needs_restart_for`] names.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EditJob {
    pub name: String,
    #[serde(default)]
    #[schema(value_type = Object)]
    pub parameters: Parameters,
    #[serde(flatten)]
    pub settings: JobSettings,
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

/// What can be asked of a job with no more than its id. Each is a route: `POST /jobs/{id}/force-stop` and so on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum JobAction {
    Start,
    /// Becomes a forced stop once the job's `stop_seconds` have passed.
    Stop,
    /// Gives up the work since the last checkpoint.
    ForceStop,
    ResetOrigin,
    /// Clears the error with which the last run ended.
    Acknowledge,
    /// Moves instances off engines that no longer match, and starts failed ones again.
    Synchronize,
    /// Moves the instances of a failover job to engines with less to do.
    Balance,
    /// Moves it to its pipeline's current version.
    Upgrade,
}

impl JobAction {
    /// A set-based job's work is in its back end, so moving its one instance would only cancel a statement.
    pub fn applies_to(self, engine_type: EngineType) -> bool {
        !(engine_type.is_set_based() && matches!(self, Self::Synchronize | Self::Balance))
    }

    /// The last segment of its route.
    pub fn path(self) -> &'static str {
        match self {
            Self::Start => "start",
            Self::Stop => "stop",
            Self::ForceStop => "force-stop",
            Self::ResetOrigin => "reset-origin",
            Self::Acknowledge => "acknowledge",
            Self::Synchronize => "synchronize",
            Self::Balance => "balance",
            Self::Upgrade => "upgrade",
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Job {
    pub id: String,
    pub name: String,
    pub pipeline: Named,
    pub engine_type: EngineType,
    /// The version's id, and its number as the name. A draft run has [`Job::DRAFT`], and a name such as `2-DRAFT`.
    pub version: Named,
    /// The pipeline's current version, if the job is on another.
    pub newer_version: Option<Named>,
    #[schema(value_type = Object)]
    pub parameters: Parameters,
    #[serde(flatten)]
    pub settings: JobSettings,
    /// The id of the template that it is attached to. It is then edited and upgraded only through that.
    pub template: Option<String>,
    pub status: JobStatus,
    pub status_since: i64,
    /// It is stopping only to start again with what was changed.
    pub is_restarting: bool,
    /// What makes its status red. Of several, the oldest.
    pub problem: Option<Problem>,
    /// What is worth knowing and stops nothing, such as an engine of another version than the authoring engine.
    pub warnings: Vec<String>,
    /// Those of the current run, or else the last.
    pub instances: Vec<Instance>,
    /// The engines that hold the job now.
    pub engines: Vec<Named>,
    /// Every engine that has held it, latest first. Each keeps the error records, snapshots and alerts that arose there.
    pub past_engines: Vec<Named>,
    /// Of the current run, or else the last, over all instances.
    pub records: Totals,
    /// How many runs it has had, which is the number of the latest.
    pub run_count: i64,
    pub created_at: i64,
}

impl Job {
    /// Stands for the version's id in a draft run.
    pub const DRAFT: &str = "draft";

    pub fn is_draft_run(&self) -> bool {
        self.version.id == Self::DRAFT
    }

    pub fn last_engine(&self) -> Option<&Named> {
        self.past_engines.first()
    }

    pub fn is_retrying(&self) -> bool {
        self.instances.iter().any(|instance| instance.state == InstanceState::Retrying)
    }

    /// Whether the action would be taken, and do something.
    pub fn offers(&self, action: JobAction) -> bool {
        use JobStatus::{Activating, Active, Deactivating, Inactive, InactiveError};
        let is_job = !self.is_draft_run();
        match action {
            _ if !action.applies_to(self.engine_type) => false,
            JobAction::Start => is_job && self.status == Inactive,
            JobAction::Stop => matches!(self.status, Activating | Active) || self.is_restarting,
            JobAction::ForceStop => matches!(self.status, Activating | Active | Deactivating),
            JobAction::ResetOrigin => self.status == Inactive,
            JobAction::Acknowledge => self.status.is_inactive() && self.problem.is_some(),
            JobAction::Synchronize => is_job && self.status == Active,
            JobAction::Balance => self.status == Active && self.settings.failover != Failover::Off,
            JobAction::Upgrade => {
                self.newer_version.is_some() && self.template.is_none() && self.status != InactiveError
            }
        }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Named {
    pub id: String,
    pub name: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum JobStatus {
    /// Not running. Its files are closed and its counts are stored.
    #[default]
    Inactive,
    /// An engine never confirmed that it stopped. The job stays so until that is acknowledged.
    InactiveError,
    /// Its engines have yet to report it running.
    Activating,
    /// Running or, with a problem, meant to be.
    Active,
    Deactivating,
}

impl JobStatus {
    pub fn is_inactive(self) -> bool {
        matches!(self, Self::Inactive | Self::InactiveError)
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Problem {
    pub kind: ProblemKind,
    /// The cause, and the remedy where there is one.
    pub message: String,
    pub since: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum ProblemKind {
    /// It is in the queue.
    Waiting,
    /// Its engine is out of touch.
    EngineAway,
    /// Its engine is being drained, and it cannot leave.
    Draining,
    /// It failed, and its engine will start it again.
    Retrying,
    Failed,
    /// It failed once more than it may fail over.
    FailoversExhausted,
    /// Its engine never confirmed that it stopped.
    StopUnconfirmed,
    /// The administrator of its engine stopped it there.
    StoppedOnEngine,
}

/// One copy of a job's pipeline, with an offset of its own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Instance {
    /// Counts from 1.
    pub number: u32,
    pub state: InstanceState,
    pub since: i64,
    /// The engine that holds it, or else held it last in this run.
    pub engine: Option<Named>,
    pub problem: Option<Problem>,
    pub records: Totals,
    /// When an engine last spoke of it.
    pub reported_at: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum InstanceState {
    Queued,
    Starting,
    Running,
    Retrying,
    Stopping,
    /// Stopping, to carry on on another engine.
    Moving,
    Stopped,
    Finished,
    Failed,
}
