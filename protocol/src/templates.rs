//! Job templates. A template does not run: it makes jobs, its instances, that differ in their parameter values.

use millrace_model::{EngineType, Parameters};
use serde::{Deserialize, Serialize};
use utoipa::{IntoParams, ToSchema};

use crate::{Job, JobSettings, Named, Run};

/// The most instances that one request creates.
pub const MAX_NEW_INSTANCES: usize = 200;

/// All that a template is given. An edit replaces it, and keeps the pipeline.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct NewTemplate {
    pub name: String,
    pub pipeline: String,
    /// A version's id. Unless given, the current one or, in an edit, the one that it has.
    pub version: Option<String>,
    /// Overrides of the pipeline's defaults.
    #[serde(default)]
    #[schema(value_type = Object)]
    pub parameters: Parameters,
    /// The parameters that no instance may override. The others are dynamic.
    #[serde(default)]
    pub static_parameters: Vec<String>,
    #[serde(flatten)]
    pub settings: JobSettings,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Template {
    pub id: String,
    pub name: String,
    pub pipeline: Named,
    pub engine_type: EngineType,
    /// The version's id, and its number as the name.
    pub version: Named,
    /// The pipeline's current version, if the template is on another.
    pub newer_version: Option<Named>,
    /// With references in place of secrets.
    #[schema(value_type = Object)]
    pub parameters: Parameters,
    pub static_parameters: Vec<String>,
    #[serde(flatten)]
    pub settings: JobSettings,
    /// It makes no further instance. Those that it has carry on.
    pub is_archived: bool,
    /// How many instances are attached to it.
    pub attached: u64,
    pub updated_at: i64,
}

impl From<Template> for NewTemplate {
    /// An edit that changes nothing.
    fn from(Template { name, pipeline, version, parameters, static_parameters, settings, .. }: Template) -> Self {
        Self { name, pipeline: pipeline.id, version: Some(version.id), parameters, static_parameters, settings }
    }
}

impl From<Job> for NewTemplate {
    fn from(Job { name, pipeline, version, parameters, settings, .. }: Job) -> Self {
        Self { name, pipeline: pipeline.id, version: Some(version.id), parameters, settings, ..Self::default() }
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct TemplateQuery {
    /// Keeps those whose name holds this text, in any case.
    pub search: Option<String>,
    /// Keeps the archived ones, or the others.
    pub archived: Option<bool>,
    pub offset: Option<u32>,
    /// 50 unless given, and 500 at most.
    pub limit: Option<u32>,
}

/// Creates a job for each row, or none at all. A refusal names the row as its field: `rows[2]` or `rows[2].HOST`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(default, deny_unknown_fields)]
pub struct NewInstances {
    /// Each instance's own values of dynamic parameters. One instance with none, unless given.
    #[schema(value_type = Vec<Object>)]
    pub rows: Vec<Parameters>,
    pub suffix: Suffix,
    /// Whether they follow the template's edits and are in its history. True unless given.
    pub attached: bool,
    /// True unless given.
    pub start: bool,
    /// Deletes an attached instance once a run of it has finished with no error record.
    pub delete_when_done: bool,
}

impl Default for NewInstances {
    fn default() -> Self {
        let rows = vec![Parameters::new()];
        Self { rows, suffix: Suffix::Counter, attached: true, start: true, delete_when_done: false }
    }
}

/// What follows the template's name in an instance's.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Suffix {
    /// A number that the template gives once.
    #[default]
    Counter,
    /// When it was created, in UTC.
    TimeStamp,
    /// The value of this dynamic parameter, which may not be a secret.
    Parameter(String),
}

/// An entry in a template's history: a job that is, or was, attached to it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct TemplateInstance {
    /// The job's id.
    pub id: String,
    pub name: String,
    /// Its own values of dynamic parameters, with references in place of secrets.
    #[schema(value_type = Object)]
    pub parameters: Parameters,
    pub delete_when_done: bool,
    pub created_at: i64,
    pub standing: Attachment,
    /// While it is attached.
    pub job: Option<Job>,
    /// Once it is no longer attached: the last run that it had by then.
    pub last_run: Option<Run>,
    /// Why it has not followed an edit, or was not deleted when it was done.
    pub note: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum Attachment {
    Attached,
    Detached,
    Deleted,
}
