//! The file of a job, a template or a schedule, in the shape in which documents are compared and their secrets hidden.

use millrace_model::{Pipeline, read_yaml, scalar_text};
use millrace_protocol::estate::{JobSpec, ScheduleSpec};
use serde_json::{Value, json};

/// None if the text is of another kind.
pub fn as_document(text: &str) -> Option<Result<Pipeline, millrace_model::TextError>> {
    let written = read_yaml::<Value>(text).ok().filter(|written| written.get("format").is_none())?;
    if written["pipeline"].is_string() {
        return Some(read_yaml(text).map(|job: JobSpec| Pipeline {
            description: job.description.clone(),
            parameters: job.parameters.clone(),
            ..with_settings(&job.name, &json!(job))
        }));
    }
    written.get("cron")?;
    Some(read_yaml(text).map(|schedule: ScheduleSpec| with_settings(&schedule.name, &json!(schedule))))
}

fn with_settings(name: &str, spec: &Value) -> Pipeline {
    let shown = |value: &Value| match value {
        Value::Array(items) => items.iter().filter_map(scalar_text).collect::<Vec<_>>().join(", ").into(),
        other => other.clone(),
    };
    let members = spec.as_object().into_iter().flatten();
    let settings = members.filter(|(key, _)| !["name", "description", "parameters"].contains(&key.as_str()));
    Pipeline { settings: settings.map(|(key, value)| (key.clone(), shown(value))).collect(), ..Pipeline::new(name) }
}
