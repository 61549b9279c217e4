//! An organization's users and groups, as its administrators manage them.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Named, Role, Roles};

pub const INVITATION_DAYS: i64 = 7;
pub const RESET_DAYS: i64 = 1;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Member {
    pub id: String,
    pub name: String,
    pub email: String,
    pub status: MemberStatus,
    /// Their own. They also have those of their groups.
    #[schema(value_type = Vec<Role>)]
    pub roles: Roles,
    /// Without Everyone.
    pub groups: Vec<Named>,
    pub is_system_administrator: bool,
    pub signed_in_at: Option<i64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum MemberStatus {
    Active,
    /// They have a link at which to choose a password.
    Invited,
    Deactivated,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewMember {
    pub name: String,
    pub email: String,
    #[serde(default)]
    #[schema(value_type = Vec<Role>)]
    pub roles: Roles,
    /// By id.
    #[serde(default)]
    pub groups: Vec<String>,
}

/// The link is shown this once, for the administrator to pass on.
#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Invitation {
    pub user: Member,
    /// `/password#CODE` on the hub. It works once.
    pub link: String,
    pub expires_at: i64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Group {
    pub id: String,
    pub name: String,
    #[schema(value_type = Vec<Role>)]
    pub roles: Roles,
    /// The built-in group, of which every user is a member. It lists none.
    pub is_everyone: bool,
    pub members: Vec<Named>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewGroup {
    pub name: String,
    #[serde(default)]
    #[schema(value_type = Vec<Role>)]
    pub roles: Roles,
    /// Users, by id.
    #[serde(default)]
    pub members: Vec<String>,
}

/// A browser that is signed in.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OpenSession {
    pub id: String,
    pub user: Named,
    pub started_at: i64,
    /// To within a minute.
    pub last_seen_at: i64,
    /// From which it signed in.
    pub address: Option<String>,
    pub browser: Option<String>,
    /// Whether it is the one that asks.
    pub is_current: bool,
}
