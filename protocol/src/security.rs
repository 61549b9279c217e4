//! Users, sessions and tokens. Types that carry a credential do not implement `Debug`.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Named, Previews, Role, Roles};

pub const MIN_PASSWORD_CHARS: usize = 10;
pub const MAX_TOKEN_DAYS: u32 = 3650;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SetupStatus {
    /// True until the first administrator has chosen a password.
    pub needed: bool,
    /// Whether any organization has single sign-on.
    pub has_sso: bool,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Setup {
    /// The one-time code from the link that the hub printed, `/setup#CODE`.
    pub code: String,
    pub name: String,
    pub email: String,
    pub password: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SignIn {
    pub email: String,
    pub password: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChoosePassword {
    /// From the link of an invitation or a reset, `/password#CODE`.
    pub code: String,
    pub password: String,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ChangePassword {
    pub current: String,
    pub password: String,
}

/// The caller.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct User {
    pub id: String,
    pub name: String,
    pub email: String,
    /// The organization's name.
    pub organization: String,
    /// Their own and their groups', with all that those include.
    #[schema(value_type = Vec<Role>)]
    pub roles: Roles,
    pub is_system_administrator: bool,
    /// Those that their organization has on.
    pub preview: Previews,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TokenKind {
    /// Acts as the user who created it.
    Api,
    /// Registers one engine, and opens nothing else.
    Engine,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewToken {
    pub name: String,
    pub kind: TokenKind,
    /// For how many days an API token works. Without this, it works until it is revoked.
    #[serde(default)]
    pub days: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: String,
    pub name: String,
    pub kind: TokenKind,
    /// Who created it.
    pub user: Named,
    pub created_at: i64,
    pub expires_at: Option<i64>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CreatedToken {
    pub id: String,
    /// Shown this once. The hub keeps only its hash.
    pub token: String,
}
