//! Finding jobs, and the queue of those that wait for an engine.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::{JobStatus, Named};

/// Keeps the jobs that meet every condition given.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams, ToSchema)]
#[into_params(parameter_in = Query)]
#[serde(deny_unknown_fields)]
pub struct JobQuery {
    /// Its name holds this text, in any case.
    pub search: Option<String>,
    #[param(inline)]
    pub status: Option<JobStatus>,
    /// Whether it has a problem.
    pub attention: Option<bool>,
    /// It has this tag, or one that is nested in it.
    pub tag: Option<String>,
    pub label: Option<String>,
    /// A pipeline's id.
    pub pipeline: Option<String>,
    /// The id of an engine that holds it now.
    pub engine: Option<String>,
    /// The id of the template that it is attached to.
    pub template: Option<String>,
    /// It has been inactive for at least this many days.
    pub idle_days: Option<u32>,
    /// The newest first, unless given.
    #[param(inline)]
    pub sort: Option<JobSort>,
    pub descending: Option<bool>,
    pub offset: Option<u32>,
    /// 50 unless given, and 500 at most.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum JobSort {
    Name,
    Status,
    /// By when its status last changed.
    Changed,
    Created,
}

/// What the organization's jobs can be filtered by, in alphabetical order.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct JobFacets {
    pub tags: Vec<String>,
    pub labels: Vec<String>,
}

/// How many jobs there are of each status. Draft runs are not counted.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct JobTally {
    pub inactive: u64,
    pub inactive_error: u64,
    pub activating: u64,
    pub active: u64,
    pub deactivating: u64,
    /// Of any status, with a problem.
    pub attention: u64,
}

/// An instance that waits for an engine.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct QueueEntry {
    /// Counts from 1. A later entry goes first only to an engine that the earlier ones cannot use.
    pub position: u64,
    pub job: Named,
    pub instance: u32,
    pub priority: i32,
    pub since: i64,
    pub reason: String,
}
