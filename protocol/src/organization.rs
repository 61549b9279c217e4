//! Organizations, and what their administrators decide for them.

use millrace_model::EngineType;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub const MAX_SESSION_HOURS: u32 = 30 * 24;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct OrganizationSettings {
    /// Whether the hub's built-in definitions can be chosen as an authoring engine.
    pub system_engine: bool,
    /// Where engines show records to users: in previews, snapshots, rules' samples and error records.
    pub preview: Previews,
    /// How long after signing in a user must do so again.
    pub session_hours: u32,
    /// How long a session lasts after its last request.
    pub session_idle_minutes: u32,
    /// How many runs of each job are kept.
    pub runs_kept: u32,
    /// For how many days a run is kept after it ends. A job's latest is always kept.
    pub run_days_kept: u32,
    pub audit_days_kept: u32,
    /// Whether events trigger subscriptions.
    pub events: bool,
}

impl Default for OrganizationSettings {
    fn default() -> Self {
        Self {
            system_engine: true,
            preview: Previews::ALL,
            session_hours: 14 * 24,
            session_idle_minutes: 7 * 24 * 60,
            runs_kept: 200,
            run_days_kept: 365,
            audit_days_kept: 90,
            events: true,
        }
    }
}

/// A switch for each kind of engine.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Previews {
    pub snowflake: bool,
    pub other_engines: bool,
}

impl Previews {
    pub const ALL: Self = Self { snowflake: true, other_engines: true };

    pub fn include(self, engine: EngineType) -> bool {
        if engine == EngineType::Snowflake { self.snowflake } else { self.other_engines }
    }

    /// Those of these that `limit` has too.
    #[must_use]
    pub fn within(self, limit: Self) -> Self {
        Self { snowflake: self.snowflake && limit.snowflake, other_engines: self.other_engines && limit.other_engines }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Organization {
    pub id: String,
    pub name: String,
    /// The previews that its administrators may turn on. The system administrator has locked any other off.
    pub previews_permitted: Previews,
    /// The email domains that lead to its identity provider.
    pub sso_domains: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewOrganization {
    pub name: String,
    pub administrator: NewAdministrator,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAdministrator {
    pub name: String,
    pub email: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct EditOrganization {
    pub name: String,
    pub previews_permitted: Previews,
    /// Turns its single sign-on off, which frees its domains for another organization.
    #[serde(default)]
    pub end_sso: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CreatedOrganization {
    pub organization: Organization,
    pub administrator: crate::Invitation,
}
