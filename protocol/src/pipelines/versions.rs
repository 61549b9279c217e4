//! Published versions, and what depends on them.

use millrace_model::Pipeline;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::Named;

/// Publishes the draft, which must pass implicit validation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Publish {
    pub message: String,
    /// If given, the answer is 409 unless this is still the working copy's revision.
    pub revision: Option<i64>,
    #[serde(default)]
    pub validation: Validation,
}

/// What its publisher says of a version's explicit validation.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Validation {
    /// None was tried, as when a script publishes.
    #[default]
    Implicit,
    Passed {
        /// The name of the engine that ran it.
        engine: String,
    },
    Overridden {
        /// The author's.
        reason: String,
        /// Why it failed or could not run.
        findings: Vec<String>,
    },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Version {
    pub id: String,
    /// As shown after a `v`: `1`, `2`, `2.1` and so on. A pipeline never gives a number twice.
    pub number: String,
    /// The number of the version that was edited to make this one.
    pub based_on: Option<String>,
    pub message: String,
    pub tags: Vec<String>,
    pub validation: Validation,
    pub published_at: i64,
    pub published_by: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct VersionDetail {
    pub version: Version,
    pub document: Pipeline,
    /// The number that a draft started from this version would be published under.
    pub next_number: String,
}

/// All of a version's tags. A tag names one version of a pipeline, so any other that has it loses it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Tags {
    pub tags: Vec<String>,
}

/// What could be moved to another version of a pipeline or fragment.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Dependents {
    pub jobs: Vec<Dependent>,
    /// Those whose working copy holds the fragment.
    pub pipelines: Vec<Dependent>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Dependent {
    pub id: String,
    pub name: String,
    /// The id and number of the version that it uses; of several, the oldest.
    pub version: Named,
    /// Whether it is a job that is running.
    pub is_active: bool,
}

/// Moves each use of a fragment in a pipeline to one version. That changes the pipeline's draft if it has one. If not,
/// it publishes a version, or leaves a draft where the pipeline is no longer valid.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UpdateFragment {
    pub fragment: String,
    pub version: String,
}
