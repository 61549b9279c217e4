//! Registered engines.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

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
    pub version: String,
    /// Where a browser reaches it: a scheme, a host and a port.
    pub public_url: String,
    pub labels: Vec<String>,
    pub libraries: Vec<String>,
}
