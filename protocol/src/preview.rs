//! What an engine shows a browser directly. None of this passes through the hub.

use indexmap::IndexMap;
use millrace_model::Pipeline;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::Failure;

pub const DEFAULT_PREVIEW_RECORDS: u32 = 10;
pub const MAX_PREVIEW_RECORDS: u32 = 1000;

/// Explicit validation: implicit validation, and then each stage looks at what it would read or write.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ValidateRequest {
    pub document: Pipeline,
}

/// Reads one batch and processes it, writing nothing. Outputs that lead nowhere are allowed; a pipeline that is
/// otherwise invalid is answered with 422 and its verdict.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PreviewRequest {
    pub document: Pipeline,
    /// How many records to read.
    pub records: Option<u32>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Preview {
    /// By stage id, in the order of execution. A stage's input is the outputs that its `inputs` name.
    pub stages: IndexMap<String, StagePreview>,
    /// Set if a run would have stopped here. The stages before it are still shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StagePreview {
    /// What it read from the pipeline's errors and start event.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fed: Vec<RecordView>,
    /// For each of the stage's outputs, in order.
    pub outputs: Vec<Vec<RecordView>>,
    pub errors: Vec<ErrorView>,
    /// Bad records that the stage's policy dropped.
    pub discarded: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct RecordView {
    /// Shared by the records that stem from one record of the origin.
    pub id: String,
    /// Times are epoch milliseconds; zoned times, decimals and characters are text; bytes are base64.
    pub value: Value,
    /// Data Collector's type names, by field path.
    pub types: IndexMap<String, String>,
    pub attributes: IndexMap<String, String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ErrorView {
    pub code: String,
    pub message: String,
    pub record: RecordView,
}

/// An error record of a job, as its engine keeps it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct StoredError {
    pub at: i64,
    pub stage: String,
    #[serde(flatten)]
    pub error: ErrorView,
    /// The record as the origin read it, if a stage has changed it since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub original: Option<RecordView>,
}
