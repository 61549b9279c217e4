//! Who owns a thing, and who else may read, write or execute it.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Named, Subject};

pub const MAX_SHARES: usize = 200;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Permission {
    Read,
    Write,
    Execute,
}

/// What is allowed beside reading, which any share allows.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct Allowed {
    pub write: bool,
    pub execute: bool,
}

impl Allowed {
    pub const ALL: Self = Self { write: true, execute: true };

    pub fn includes(self, permission: Permission) -> bool {
        match permission {
            Permission::Read => true,
            Permission::Write => self.write,
            Permission::Execute => self.execute,
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sharing {
    pub subject: Subject,
    pub owner: Named,
    pub shares: Vec<Share>,
    /// The id of the pipeline or template whose sharing this is, for a draft run or an attached job.
    pub follows: Option<String>,
    /// What the caller's roles and permissions together allow.
    pub own: Allowed,
    pub can_share: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Share {
    pub with: Party,
    pub allowed: Allowed,
}

/// A user or a group.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Party {
    pub id: String,
    pub name: String,
    /// A group has none.
    pub email: Option<String>,
    pub is_group: bool,
    /// Whether it is the built-in group of all users.
    pub is_everyone: bool,
}

/// Replaces all shares.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewSharing {
    /// The id of a user to hand it over to. The former owner keeps only what `shares` gives them.
    pub owner: Option<String>,
    pub shares: Vec<NewShare>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewShare {
    /// The id of a user or a group.
    pub with: String,
    #[serde(default)]
    pub allowed: Allowed,
}
