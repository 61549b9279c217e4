//! How a job is run. A template has the same settings.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub const MAX_INSTANCES: u32 = 100;
pub const MAX_STOP_SECONDS: u32 = 24 * 3600;
pub const MAX_JOB_DESCRIPTION_CHARS: usize = 2000;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct JobSettings {
    pub description: String,
    /// The job runs on engines that have all of these.
    pub labels: Vec<String>,
    /// For finding jobs. They nest, as in `finance/daily`.
    pub tags: Vec<String>,
    /// How many copies run, each on another engine. The hub does not split the input between them. A set-based
    /// job has one.
    pub instance_count: u32,
    /// The queue serves the higher first, and then the earlier.
    pub priority: i32,
    /// A Snowflake job has none.
    pub failover: Failover,
    /// How often an instance may fail on one engine in a run. Any number, unless given.
    pub max_failures_per_engine: Option<u32>,
    /// How often a run may fail over after a failure before it is stopped. A lost engine does not count.
    pub max_failovers: Option<u32>,
    /// How long a stop may take before it is forced.
    pub stop_seconds: u32,
}

impl Default for JobSettings {
    fn default() -> Self {
        Self {
            description: String::new(),
            labels: Vec::new(),
            tags: Vec::new(),
            instance_count: 1,
            priority: 0,
            failover: Failover::Off,
            max_failures_per_engine: None,
            max_failovers: None,
            stop_seconds: 120,
        }
    }
}

impl JobSettings {
    /// Whether a run that began with these settings must make way for another, to take up the new ones.
    pub fn needs_restart_for(&self, new: &Self) -> bool {
        (&self.labels, self.instance_count, self.failover) != (&new.labels, new.instance_count, new.failover)
    }
}

/// What becomes of an instance when its engine is lost, or its pipeline has used up its retries.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Failover {
    /// It stays with its engine, and runs on while that is out of touch with the hub.
    #[default]
    Off,
    /// It moves. An engine that is out of touch stops it first, so a long outage of the hub pauses it.
    NeverTwice,
    /// It moves. An engine that is out of touch keeps it going, so both copies write until that engine is back.
    StayUp,
}
