//! What is said of each thing. A job's, a template's and a schedule's is also its file, so defaults are left out.

use indexmap::IndexMap;
use millrace_model::{Parameters, Pipeline, scalar_text};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;
use utoipa::ToSchema;

use super::{EstateKey, EstateKind};
use crate::{CronDialect, Failover, JobSettings, MissedPolicy, ScheduleAction, Timing};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct PipelineSpec {
    /// Its boxes have no source. Each is known by the name and the content of its copy.
    pub document: Pipeline,
    #[serde(default)]
    pub labels: Vec<String>,
    /// It is kept as a draft, and need not be valid.
    #[serde(default)]
    pub draft: bool,
}

/// A job or a template. Its settings are those of [`JobSettings`].
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct JobSpec {
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub description: String,
    /// Its name.
    pub pipeline: String,
    /// Which of several pipelines of that name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namesake: Option<u32>,
    /// One of the estate's `versions`. Without it, the pipeline's current version.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(default, skip_serializing_if = "is_default", deserialize_with = "parameter_values")]
    #[schema(value_type = Object)]
    pub parameters: Parameters,
    /// Of a template.
    #[serde(default, skip_serializing_if = "is_default")]
    pub static_parameters: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub labels: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub instance_count: Option<u32>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub priority: i32,
    #[serde(default, skip_serializing_if = "is_default")]
    pub failover: Failover,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_failures_per_engine: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_failovers: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stop_seconds: Option<u32>,
    /// Of a template.
    #[serde(default, skip_serializing_if = "is_default")]
    pub archived: bool,
}

impl JobSpec {
    pub fn pipeline_key(&self) -> EstateKey {
        EstateKey::new(EstateKind::Pipeline, &self.pipeline, self.namesake.unwrap_or(1))
    }

    pub fn settings(&self) -> JobSettings {
        let usual = JobSettings::default();
        JobSettings {
            description: self.description.clone(),
            labels: self.labels.clone(),
            tags: self.tags.clone(),
            instance_count: self.instance_count.unwrap_or(usual.instance_count),
            priority: self.priority,
            failover: self.failover,
            max_failures_per_engine: self.max_failures_per_engine,
            max_failovers: self.max_failovers,
            stop_seconds: self.stop_seconds.unwrap_or(usual.stop_seconds),
        }
    }

    #[must_use]
    pub fn with_settings(self, settings: JobSettings) -> Self {
        let usual = JobSettings::default();
        Self {
            description: settings.description,
            labels: settings.labels,
            tags: settings.tags,
            instance_count: Some(settings.instance_count).filter(|count| *count != usual.instance_count),
            priority: settings.priority,
            failover: settings.failover,
            max_failures_per_engine: settings.max_failures_per_engine,
            max_failovers: settings.max_failovers,
            stop_seconds: Some(settings.stop_seconds).filter(|seconds| *seconds != usual.stop_seconds),
            ..self
        }
    }
}

/// Its times are those of a [`Timing`].
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct ScheduleSpec {
    pub name: String,
    pub action: ScheduleAction,
    /// The name of the job, the sequence or the report.
    pub target: String,
    /// Which of several jobs of that name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub namesake: Option<u32>,
    pub cron: String,
    pub dialect: CronDialect,
    pub time_zone: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub missed: MissedPolicy,
    #[serde(default, skip_serializing_if = "is_default")]
    pub paused: bool,
}

impl ScheduleSpec {
    pub fn timing(&self) -> Timing {
        let Self { cron, dialect, time_zone, from, until, .. } = self.clone();
        Timing { cron, dialect, time_zone, from, until }
    }
}

/// Takes whole numbers and booleans as text. A fraction is refused, since `1.10` has become `1.1` by now.
pub fn parameter_values<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Parameters, D::Error> {
    let text = |(name, value): (String, Value)| match scalar_text(&value) {
        Some(text) => Ok((name, text)),
        None => Err(de::Error::custom(format!("the parameter `{name}` must be text; put its value in quotes"))),
    };
    IndexMap::<String, Value>::deserialize(deserializer)?.into_iter().map(text).collect()
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
