//! Many jobs at once: bulk actions, exports and imports.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{JobAction, JobQuery, Named};

/// The most jobs in one bulk action, export or import.
pub const MAX_BULK_JOBS: usize = 10_000;

/// Which jobs are meant: `{"ids": […]}` or `{"filter": {…}}`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobSelection {
    Ids(Vec<String>),
    /// Every job that it keeps, whatever its `offset` and `limit`.
    Filter(JobQuery),
}

/// Each job is dealt with by itself, so one that is refused stops no other.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct BulkJobs {
    pub action: BulkAction,
    pub jobs: JobSelection,
    /// Tells what would happen, and changes nothing.
    #[serde(default)]
    pub dry_run: bool,
}

/// A [`JobAction`], or deletion.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "kebab-case")]
pub enum BulkAction {
    Start,
    Stop,
    ForceStop,
    ResetOrigin,
    Acknowledge,
    Synchronize,
    Balance,
    Upgrade,
    Delete,
}

impl BulkAction {
    /// None for deletion.
    pub fn job_action(self) -> Option<JobAction> {
        Some(match self {
            Self::Start => JobAction::Start,
            Self::Stop => JobAction::Stop,
            Self::ForceStop => JobAction::ForceStop,
            Self::ResetOrigin => JobAction::ResetOrigin,
            Self::Acknowledge => JobAction::Acknowledge,
            Self::Synchronize => JobAction::Synchronize,
            Self::Balance => JobAction::Balance,
            Self::Upgrade => JobAction::Upgrade,
            Self::Delete => return None,
        })
    }
}

impl From<JobAction> for BulkAction {
    fn from(action: JobAction) -> Self {
        match action {
            JobAction::Start => Self::Start,
            JobAction::Stop => Self::Stop,
            JobAction::ForceStop => Self::ForceStop,
            JobAction::ResetOrigin => Self::ResetOrigin,
            JobAction::Acknowledge => Self::Acknowledge,
            JobAction::Synchronize => Self::Synchronize,
            JobAction::Balance => Self::Balance,
            JobAction::Upgrade => Self::Upgrade,
        }
    }
}

/// What happened to one job or, in a dry run, would.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct BulkResult {
    /// Its name is blank if there is no such job.
    pub job: Named,
    pub effect: Effect,
    /// What is done, as in “Moves from v1 to v3, and restarts.”, or why nothing is.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Done,
    /// There was nothing to do.
    Unchanged,
    Refused,
}

/// Asks for `jobs.json`: the jobs with their offsets and the pipeline versions that they use, and no secret.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ExportJobs {
    pub jobs: JobSelection,
}

/// What comes along with imported jobs.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
#[serde(default, deny_unknown_fields)]
pub struct ImportJobs {
    /// True unless given.
    pub labels: bool,
    /// True unless given.
    pub instance_count: bool,
    /// True unless given.
    pub parameters: bool,
    /// False unless given, and a job then reads from the beginning.
    pub offsets: bool,
    /// Creates a job even if the hub had one of the same name on the same version. False unless given.
    pub duplicates: bool,
}

impl Default for ImportJobs {
    fn default() -> Self {
        Self { labels: true, instance_count: true, parameters: true, offsets: false, duplicates: false }
    }
}

/// A file that is no export of jobs is answered with 400 instead.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct JobImportReport {
    /// In the file's order.
    pub jobs: Vec<ImportedJob>,
    pub versions: Vec<ImportedVersion>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ImportedJob {
    pub name: String,
    /// That of the job that was created, or was there already.
    pub id: Option<String>,
    pub effect: Effect,
    /// Why it was not created, or what is left to do, such as entering a secret. It may be blank.
    pub message: String,
}

/// What became of one of the file's pipeline versions.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct ImportedVersion {
    pub name: String,
    /// The id of the pipeline that holds it here, as a version or as a draft.
    pub pipeline: Option<String>,
    /// `Unchanged` if the hub had it already, and `Refused` if it could not be published.
    pub effect: Effect,
    /// Such as “Published as v1.”
    pub message: String,
}
