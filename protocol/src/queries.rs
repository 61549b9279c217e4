//! The statements that set-based runs give to their back ends. The hub keeps them, so they quote no secret.

use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub const QUERIES_PER_JOB: u64 = 100;
/// A longer statement is cut off.
pub const MAX_QUERY_CHARS: usize = 100_000;

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct RunQuery {
    /// As a log line's: ids sort by age, and a query that is sent twice is kept once.
    pub id: String,
    /// By the engine's clock.
    pub at: i64,
    pub job: String,
    /// The run's id.
    pub run: String,
    /// The stage's id in the expanded pipeline.
    pub stage: Option<String>,
    pub sql: String,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct RunQueryFilter {
    /// A run's id.
    pub run: Option<String>,
    pub stage: Option<String>,
}
