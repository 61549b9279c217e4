//! What an administrator decides for a whole organization.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OrganizationSettings {
    /// Whether the hub's built-in definitions can be chosen as an authoring engine.
    pub system_engine: bool,
    /// How many runs of each job are kept.
    pub runs_kept: u32,
    /// For how many days a run is kept after it ends. A job's latest is always kept.
    pub run_days_kept: u32,
}

impl Default for OrganizationSettings {
    fn default() -> Self {
        Self { system_engine: true, runs_kept: 200, run_days_kept: 365 }
    }
}
