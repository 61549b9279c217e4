//! A job's runs. One lasts from a start until every instance has ended, however often they move between engines.

use millrace_model::Parameters;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Counts, InstanceCounts, InstanceOffset, Named, Totals};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Run {
    pub id: String,
    /// Counts a job's runs from 1.
    pub number: i64,
    /// The version that it ran, which may have been deleted since.
    pub version: Named,
    /// Every engine that held an instance of it.
    pub engines: Vec<Named>,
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
    /// Over all instances.
    pub counts: Counts,
    pub instances: Vec<InstanceCounts>,
    /// Where each instance stood when the run ended.
    pub offsets: Vec<InstanceOffset>,
    /// What happened in it, oldest first. A long story keeps its beginning and its end.
    pub events: Vec<RunEvent>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RunEvent {
    pub at: i64,
    /// None if it concerns the whole job.
    pub instance: Option<u32>,
    /// Such as `placed`, `running`, `failed_over` or `forced`.
    pub action: String,
    pub message: String,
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
