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
    /// Whether its lease with the hub holds.
    pub online: bool,
    pub last_seen_at: i64,
    pub active_jobs: u32,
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
