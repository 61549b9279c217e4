//! Who did what, and when.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Named, Subject};

pub const MAX_AUDIT_EXPORT: u64 = 100_000;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AuditEntry {
    pub at: i64,
    pub user: Named,
    /// The name of the API token that was used, if one was.
    pub token: Option<String>,
    /// None for what the hub did in the user's name, such as firing their schedule.
    pub address: Option<String>,
    pub subject: Subject,
    /// By the name that it had then.
    pub thing: Named,
    pub action: String,
    pub detail: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct AuditQuery {
    /// Keeps the entries whose thing's name, action, detail, token or address holds this text, in any case.
    pub search: Option<String>,
    /// The id of the user who acted.
    pub user: Option<String>,
    pub subject: Option<Subject>,
    /// The id of the thing.
    pub thing: Option<String>,
    pub from: Option<i64>,
    /// The first moment that is left out.
    pub to: Option<i64>,
    pub offset: Option<u32>,
    pub limit: Option<u32>,
}
