//! Users, sessions and tokens. Types that carry a credential do not implement `Debug`.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub const MIN_PASSWORD_CHARS: usize = 10;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SetupStatus {
    /// True until the first administrator has chosen a password.
    pub needed: bool,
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

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct User {
    pub id: String,
    pub name: String,
    pub email: String,
    /// The organization's name.
    pub organization: String,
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
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Token {
    pub id: String,
    pub name: String,
    pub kind: TokenKind,
    pub created_at: i64,
}

#[derive(Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct CreatedToken {
    pub id: String,
    /// Shown this once. The hub keeps only its hash.
    pub token: String,
}
