//! The pipeline store: drafts, published versions, samples and imports.

use millrace_model::{EngineType, Pipeline, Verdict};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PipelineSummary {
    pub id: String,
    pub name: String,
    pub description: String,
    pub engine_type: EngineType,
    pub stage_count: u32,
    /// The newest published version.
    pub published: Option<Version>,
    /// Whether there are edits that no version holds.
    pub has_draft: bool,
    /// The id of the engine that the designer talks to.
    pub authoring_engine: Option<String>,
    pub updated_at: i64,
    pub updated_by: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PipelineDetail {
    pub summary: PipelineSummary,
    /// Rises with each save.
    pub revision: i64,
    /// The working copy, with references in place of secrets.
    pub document: Pipeline,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewPipeline {
    pub name: String,
    #[serde(default)]
    pub description: String,
    /// The id of a sample to start from, instead of a blank canvas.
    pub sample: Option<String>,
    pub authoring_engine: Option<String>,
}

/// Any document is saved, valid or not.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SaveDraft {
    /// The revision that the edits were made on. If another was saved since, the answer is 409.
    pub revision: i64,
    pub document: Pipeline,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AuthoringEngine {
    pub engine: Option<String>,
}

/// Publishes the working copy, which must pass implicit validation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Publish {
    pub message: String,
    /// If given, the answer is 409 unless this is still the working copy's revision.
    pub revision: Option<i64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Version {
    pub id: String,
    /// As shown after a `v`: `1`, `2` and so on.
    pub number: String,
    pub message: String,
    pub published_at: i64,
    pub published_by: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct VersionDetail {
    pub version: Version,
    pub document: Pipeline,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sample {
    pub id: String,
    pub name: String,
    pub description: String,
}

/// A file that holds no pipeline at all is answered with 400 instead.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ImportReport {
    pub pipelines: Vec<ImportedPipeline>,
    /// The members of an archive that could not be read, each with its name and the reason.
    pub refused: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ImportedPipeline {
    pub id: String,
    pub name: String,
    pub verdict: Verdict,
}
