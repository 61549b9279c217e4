//! What a back end says of a set-based pipeline, without running it.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Issue;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Description {
    /// By id in the expanded pipeline. A stage that has an issue is left out, and so are those after it.
    pub stages: IndexMap<String, DescribedStage>,
    /// What kept stages from being described, beside what implicit validation finds.
    pub issues: Vec<Issue>,
    /// What kept stages from being described, but is no obstacle to a run.
    pub warnings: Vec<Issue>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DescribedStage {
    /// In order. A destination has none.
    pub outputs: Vec<DescribedOutput>,
    /// What a destination would run.
    pub statements: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct DescribedOutput {
    pub columns: Vec<DescribedColumn>,
    /// The query that gives its rows.
    pub sql: String,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct DescribedColumn {
    pub name: String,
    /// As the back end calls it.
    #[serde(rename = "type")]
    pub sql_type: String,
    /// The name as SQL must spell it, which is in quotes only if it has to be.
    pub spelling: String,
}
