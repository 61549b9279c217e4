//! Exports and imports.

use millrace_model::{Issue, PipelineKind, Verdict};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Readiness, WantedConnection};

/// The most pipelines in one export.
pub const MAX_EXPORTED: usize = 500;

/// Asks for one JSON file, or a zip of several. A refusal names the entry at fault as its field: `pipelines[2]`.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Export {
    pub pipelines: Vec<ToExport>,
    /// Where no version is named, takes the current one instead of the working copy.
    #[serde(default)]
    pub published: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ToExport {
    pub id: String,
    /// A version's id.
    pub version: Option<String>,
}

/// A file that holds no pipeline at all is answered with 400 instead.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ImportReport {
    /// The file's own pipelines and fragments.
    pub pipelines: Vec<ImportedPipeline>,
    /// The fragments that were embedded in those, and are now published here.
    pub fragments: Vec<ImportedPipeline>,
    /// The members of an archive that could not be read, each with its name and the reason.
    pub refused: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct ImportedPipeline {
    pub id: String,
    pub kind: PipelineKind,
    pub name: String,
    /// The hub already had an equal fragment, and this is that one.
    pub is_reused: bool,
    /// The places whose credential the file left out.
    pub secrets_needed: Vec<Issue>,
    pub connections_needed: Vec<WantedConnection>,
    /// Without the issues that only repeat what is needed.
    pub verdict: Verdict,
}

impl ImportedPipeline {
    pub fn is_ready(&self) -> bool {
        self.readiness() == Readiness::Ready
    }
}
