//! Deleted pipelines and drafts.

use millrace_model::PipelineKind;
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use super::PipelineSummary;

/// For how long something that was deleted can be restored.
pub const TRASH_DAYS: i64 = 30;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TrashEntry {
    pub id: String,
    /// The id of the pipeline or fragment.
    pub pipeline: String,
    pub kind: PipelineKind,
    pub name: String,
    /// A draft alone, and not the whole with its versions.
    pub is_draft: bool,
    /// The number of the version that a draft was based on, or of the whole's current version.
    pub version: Option<String>,
    pub deleted_at: i64,
    pub deleted_by: String,
    pub expires_at: i64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TrashQuery {
    /// Keeps the entries whose name holds this text, in any case.
    pub search: Option<String>,
    pub kind: Option<PipelineKind>,
    pub is_draft: Option<bool>,
    /// The most recently deleted come first unless this is given.
    #[param(inline)]
    pub sort: Option<TrashSort>,
    /// Reverses `sort`.
    pub descending: Option<bool>,
    pub offset: Option<u32>,
    /// 50 unless given, and 500 at most.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum TrashSort {
    Name,
    Deleted,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Restored {
    pub pipeline: PipelineSummary,
    /// Whether the restored draft took the place of another, which is now in the trash.
    pub replaced_draft: bool,
}
