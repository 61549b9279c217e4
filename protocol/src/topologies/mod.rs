//! Topologies: versioned maps of jobs and the systems between them.

mod map;

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use map::*;

use crate::{Job, JobMetrics, Named};

pub const MAX_TOPOLOGY_JOBS: usize = 200;
pub const MAX_TOPOLOGY_SYSTEMS: usize = 600;
pub const MAX_TOPOLOGY_LINKS: usize = 3000;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewTopology {
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// Its draft starts as the map that is proposed for these.
    #[serde(default)]
    pub jobs: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct TopologyTitle {
    pub name: String,
    #[serde(default)]
    pub description: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TopologyQuery {
    /// Keeps those that have this job.
    pub job: Option<String>,
    /// Keeps those whose name holds this text, in any case.
    pub search: Option<String>,
    pub offset: Option<u32>,
    /// 50 unless given, and 500 at most.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TopologySummary {
    pub id: String,
    pub name: String,
    pub description: String,
    /// The number of the version that was published last.
    pub latest: Option<i64>,
    pub has_draft: bool,
    /// Rises with each change.
    pub revision: i64,
    /// On its latest version, or on its draft if it has none.
    pub jobs: usize,
    /// Of those that the user may read.
    pub running: usize,
    /// Of those that the user may read: how many have a problem or breach a data SLA.
    pub troubled: usize,
    pub updated_at: i64,
    pub updated_by: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Topology {
    #[serde(flatten)]
    pub summary: TopologySummary,
    /// The version that the map is of. None for the draft.
    pub version: Option<i64>,
    pub map: TopologyMap,
    /// Where the map differs from what its jobs now read and write.
    pub mismatches: Vec<String>,
    pub may_write: bool,
    pub may_execute: bool,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct WhichMap {
    /// A version's number, or `draft`. Unless it is given, the latest version, or the draft if there is none.
    pub version: Option<String>,
}

impl WhichMap {
    pub const DRAFT: &str = "draft";
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TopologyRevision {
    /// Refuses the request if the topology has been changed since it had this revision.
    pub revision: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EditMap {
    pub edit: MapEdit,
    /// Refuses the edit if the topology has been changed since it had this revision.
    pub revision: Option<i64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PublishTopology {
    pub message: String,
    /// Refuses to publish if the topology has been changed since it had this revision.
    pub revision: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TopologyVersion {
    pub number: i64,
    pub message: String,
    pub jobs: i64,
    pub published_at: i64,
    pub published_by: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct JobHealth {
    pub job: Job,
    pub metrics: JobMetrics,
    /// It breaches one of the topology's data SLAs.
    pub is_breached: bool,
}

/// Jobs of which each reads what another writes, or writes what another reads.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TopologyProposal {
    pub name: String,
    /// Upstream ones first.
    pub jobs: Vec<Named>,
    /// The names of the systems through which they are joined.
    pub systems: Vec<String>,
    /// The topologies that have all these jobs already.
    pub drawn_in: Vec<Named>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ChosenJobs {
    pub jobs: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LineageQuery {
    /// The id or the name of a job or a system. All that have the name are meant.
    pub of: String,
    /// `downstream`, unless it is `upstream`.
    #[param(inline)]
    pub direction: Option<FlowDirection>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Lineage {
    pub of: Vec<MapNode>,
    pub direction: FlowDirection,
    /// The nearest first. What was asked about is among them if it lies on a cycle.
    pub reached: Vec<ReachedNode>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ReachedNode {
    /// How many links away it is.
    pub steps: usize,
    #[serde(flatten)]
    pub node: MapNode,
}
