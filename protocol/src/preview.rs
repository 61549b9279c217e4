//! What an engine shows a browser directly. None of this passes through the hub.

use indexmap::IndexMap;
use millrace_model::Pipeline;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::Failure;

pub const DEFAULT_PREVIEW_RECORDS: u32 = 10;
pub const MAX_PREVIEW_RECORDS: u32 = 1000;
pub const DEFAULT_PREVIEW_MILLIS: u32 = 10_000;
pub const MAX_PREVIEW_MILLIS: u32 = 120_000;

/// Explicit validation: implicit validation, and then each stage looks at what it would read or write.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ValidateRequest {
    pub document: Pipeline,
}

/// Reads one batch and processes it. Outputs that lead nowhere are allowed, and rules are left out; a pipeline that is
/// otherwise invalid is answered with 422 and its verdict.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PreviewRequest {
    pub document: Pipeline,
    /// How many records to read.
    pub records: Option<u32>,
    /// When this time is up, the preview stops waiting and shows what it has.
    pub time_limit_millis: Option<u32>,
    /// Read the document's test origin in place of its origin. Its records are shown under the origin's id, or under
    /// its own where it feeds an open input. A fragment with no origin always reads it.
    #[serde(default)]
    pub test_origin: bool,
    /// By the id of a stage of the expanded pipeline: do not run it, but take these as its outputs and errors.
    #[serde(default, skip_serializing_if = "IndexMap::is_empty")]
    pub given: IndexMap<String, StagePreview>,
    /// Destinations and executors really act. Even so, nothing is acknowledged, archived or deleted at the source.
    #[serde(default)]
    pub write: bool,
}

impl PreviewRequest {
    pub fn of(document: Pipeline) -> Self {
        Self {
            document,
            records: None,
            time_limit_millis: None,
            test_origin: false,
            given: IndexMap::new(),
            write: false,
        }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Preview {
    /// By id in the expanded pipeline, in the order of execution. A stage's input is the outputs that its `inputs` name.
    pub stages: IndexMap<String, StagePreview>,
    /// Set if a run would have stopped here. The stages before it are still shown.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
    /// The time limit cut it short, so records may be missing, and so may the last stages.
    #[serde(default)]
    pub timed_out: bool,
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

/// All of a record, so that an engine can make the same record of it again.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default)]
pub struct RecordView {
    /// Shared by the records that stem from one record of the origin.
    pub id: String,
    /// Times are epoch milliseconds; zoned times, decimals and characters are text; bytes are base64. An engine
    /// also takes a number or a boolean as text.
    pub value: Value,
    /// Data Collector's type names, by field path. A field that is not listed has the type that its JSON suggests.
    pub types: IndexMap<String, String>,
    /// Those of the header.
    pub attributes: IndexMap<String, String>,
    /// By field path, and then by name.
    #[serde(skip_serializing_if = "IndexMap::is_empty")]
    pub field_attributes: IndexMap<String, IndexMap<String, String>>,
    /// The id of the stage that made the record.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub creator: String,
    /// What `record:path()` gives, in a pipeline that calls it.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stage_path: String,
    /// What the `record:error…` functions give, for a record that came from the pipeline's errors.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Value>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ErrorView {
    pub code: String,
    pub message: String,
    pub record: RecordView,
}
