//! What an administrator decides for a whole organization.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OrganizationSettings {
    /// Whether the hub's built-in definitions can be chosen as an authoring engine.
    pub system_engine: bool,
}

impl Default for OrganizationSettings {
    fn default() -> Self {
        Self { system_engine: true }
    }
}
