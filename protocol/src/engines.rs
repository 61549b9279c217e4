//! Registered engines.

use millrace_model::EngineType;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

/// Stands where an authoring engine's id would, for the definitions that are built into the hub.
pub const SYSTEM_ENGINE: &str = "system";
/// Raised when the designer comes to need a route or a field that engines before it lack.
pub const OLDEST_AUTHORING_VERSION: &str = "0.1.0";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Engine {
    pub id: String,
    #[serde(flatten)]
    pub profile: EngineProfile,
    pub settings: EngineSettings,
    pub presence: Presence,
    pub last_seen_at: i64,
    /// How many instances of jobs it holds.
    pub active_jobs: u32,
    /// From its latest report.
    pub vitals: Option<Vitals>,
}

impl Engine {
    pub fn is_online(&self) -> bool {
        self.presence == Presence::Online
    }

    /// Those that it was started with, and those given to it on the hub.
    pub fn labels(&self) -> impl Iterator<Item = &String> {
        let added = self.settings.labels.iter().filter(|label| !self.profile.labels.contains(label));
        self.profile.labels.iter().chain(added)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Presence {
    Online,
    /// It is out of touch, but its lease may still hold.
    Away,
    /// Its lease has run out or it has left, so it runs no job that must never run twice.
    Lost,
}

/// What an operator decides for an engine. It takes no further job while it is at any of the limits.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct EngineSettings {
    /// Beside those that it was started with.
    pub labels: Vec<String>,
    pub max_jobs: Option<u32>,
    pub max_cpu_percent: Option<u32>,
    pub max_memory_percent: Option<u32>,
    /// It takes no job, and its failover jobs move to other engines.
    pub draining: bool,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Vitals {
    /// What the engine's process uses of all the cores that it may, from 0 to 100.
    pub cpu_percent: f32,
    pub cores: u32,
    /// What its process has resident.
    pub memory_bytes: u64,
    /// Its container's limit, or else the machine's memory.
    pub memory_limit_bytes: u64,
    pub started_at: i64,
}

impl Vitals {
    pub fn memory_percent(&self) -> f32 {
        100.0 * self.memory_bytes as f32 / self.memory_limit_bytes.max(1) as f32
    }
}

/// What an engine says about itself.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct EngineProfile {
    pub name: String,
    #[serde(default)]
    pub engine_type: EngineType,
    pub version: String,
    /// Where a browser reaches it: a scheme, a host and a port.
    pub public_url: String,
    pub labels: Vec<String>,
    pub libraries: Vec<String>,
}

impl EngineProfile {
    /// Whether it is new enough for the designer. An older engine may still run jobs.
    pub fn can_author(&self) -> bool {
        let numbers = |version: &str| -> Vec<u64> {
            version.split(['.', '-', '+']).map_while(|part| part.parse().ok()).collect()
        };
        numbers(&self.version) >= numbers(OLDEST_AUTHORING_VERSION)
    }
}
