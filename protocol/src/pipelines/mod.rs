//! The pipeline store. Fragments are kept like pipelines, under the same routes, and told apart by their `kind`.

mod exchange;
mod readiness;
mod trash;
mod versions;

use millrace_model::{EngineType, Pipeline, PipelineKind};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

pub use exchange::*;
pub use readiness::*;
pub use trash::*;
pub use versions::*;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PipelineSummary {
    pub id: String,
    pub kind: PipelineKind,
    pub name: String,
    pub description: String,
    pub engine_type: EngineType,
    pub stage_count: u32,
    /// In alphabetical order.
    pub labels: Vec<String>,
    /// Whether new pipelines can start from its current version.
    pub is_sample: bool,
    /// The current version: the one that was published last.
    pub published: Option<Version>,
    /// A draft lasts until it is published or deleted.
    pub has_draft: bool,
    /// The id of the engine that the designer talks to.
    pub authoring_engine: Option<String>,
    pub updated_at: i64,
    pub updated_by: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct PipelineDetail {
    pub summary: PipelineSummary,
    /// Rises whenever the working copy is replaced.
    pub revision: i64,
    /// The working copy: the draft, or else the current version's. It has references in place of secrets.
    pub document: Pipeline,
    /// The version that the working copy comes from, unless there is none or it was deleted.
    pub based_on: Option<Version>,
    /// The number that publishing the working copy gives, such as `2.1`.
    pub next_number: String,
}

/// Each filter that is left out keeps everything.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct PipelineQuery {
    /// Keeps those whose name holds this text, in any case.
    pub search: Option<String>,
    pub kind: Option<PipelineKind>,
    pub engine_type: Option<EngineType>,
    pub label: Option<String>,
    /// Whether they have a version.
    pub published: Option<bool>,
    pub has_draft: Option<bool>,
    /// The most recently changed come first unless this is given.
    #[param(inline)]
    pub sort: Option<PipelineSort>,
    /// Reverses `sort`.
    pub descending: Option<bool>,
    pub offset: Option<u32>,
    /// 50 unless given, and 500 at most.
    pub limit: Option<u32>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum PipelineSort {
    Name,
    Stages,
    Updated,
}

/// It is blank, unless `sample` or `document` is given.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewPipeline {
    pub name: String,
    /// If blank, that of the sample or document.
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub kind: PipelineKind,
    /// A sample or a document keeps its own.
    #[serde(default)]
    pub engine_type: EngineType,
    /// The id of a sample to start from.
    pub sample: Option<String>,
    /// A document to start from.
    pub document: Option<Pipeline>,
    #[serde(default)]
    pub labels: Vec<String>,
    pub authoring_engine: Option<String>,
}

/// The copy is a draft with the original's labels, secrets and authoring engine, and none of its history.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Duplicate {
    pub name: String,
    /// The id of the version to copy, instead of the working copy.
    pub version: Option<String>,
}

/// Any document is saved, valid or not.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SaveDraft {
    /// The revision that the edits were made on. If another was saved since, the answer is 409.
    pub revision: i64,
    pub document: Pipeline,
}

/// Starts a draft from a version.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct OpenDraft {
    /// The version's id.
    pub version: String,
    /// Moves any present draft to the trash. Without this, a draft is answered with 409 and [`DRAFT_EXISTS`].
    #[serde(default)]
    pub replace: bool,
}

/// An error's code.
pub const DRAFT_EXISTS: &str = "draft_exists";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct AuthoringEngine {
    /// A registered engine's id, or [`crate::SYSTEM_ENGINE`].
    pub engine: Option<String>,
}

/// Labels that it names in neither list stay as they are.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Relabel {
    #[serde(default)]
    pub add: Vec<String>,
    #[serde(default)]
    pub remove: Vec<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct LabelQuery {
    /// Keeps the labels that pipelines have, or those that fragments have.
    pub kind: Option<PipelineKind>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Sample {
    /// For a user-defined sample, that of its pipeline.
    pub id: String,
    pub name: String,
    pub description: String,
    pub engine_type: EngineType,
    pub stage_count: u32,
    /// Bundled with the hub, and not user-defined.
    pub is_system: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct SampleDetail {
    pub sample: Sample,
    pub document: Pipeline,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct MarkSample {
    pub is_sample: bool,
}
