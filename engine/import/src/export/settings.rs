//! What an export says of the pipeline as a whole: its engine, parameters, special stages and notifications.

use millrace_model::{EngineType, Parameters, Pipeline, Settings, Unsupported};
use millrace_stage::streamsets::{Translation, as_text, is_blank};
use millrace_stage::{Form, PipelineSettings};
use serde_json::Value;

use super::stage::blocking;
use super::{defaults, json, labels};

pub fn translate(config: &Value, instances: &[&Value], pipeline: &mut Pipeline) {
    let original = json::configuration(config);
    let mut from = Translation::new(0, original.clone(), Vec::new());
    let mode = from.get_text("executionMode", "");
    pipeline.engine = engine(&mode, instances);
    pipeline.parameters = from.get("constants").map(parameters).unwrap_or_default();
    pipeline.unsupported.extend(special_stages(config, &from));
    if pipeline.engine != EngineType::Collector {
        let settings = original.into_iter().filter(|(name, value)| name != "constants" && !is_blank(value)).collect();
        let feature = format!("The pipeline settings of {}", pipeline.engine.label());
        pipeline.unsupported.push(Unsupported { feature, harmless: true, settings });
        return;
    }

    from.number("rate_limit", "rateLimit", 0);
    from.set("time_zone", "system");
    from.set("lenient_expressions", true);
    if !matches!(mode.as_str(), "" | "STANDALONE" | "EDGE") {
        from.unsupported("Cluster execution modes", "executionMode");
    }
    if from.get_flag("shouldRetry", false) && from.get_number("retryAttempts", -1) != Some(0) {
        from.harmless("Retrying after a failure", ["shouldRetry", "retryAttempts"]);
    }
    if from.has("notifyOnStates") && from.has("emailIDs") {
        from.harmless("E-mail on a change of state", ["notifyOnStates", "emailIDs"]);
    }
    if from.has("notifyOnStates") && has_webhook(&from) {
        from.harmless("Webhooks on a change of state", ["notifyOnStates", "webhookConfigs"]);
    }
    let translated = from.finish();
    pipeline.settings = defaults::leave_out(&PipelineSettings::fields(), translated.settings);
    pipeline.unsupported.extend(translated.unsupported);
}

/// The editor leaves rows that have a payload but no address.
pub fn has_webhook(from: &Translation) -> bool {
    from.get("webhookConfigs").is_some_and(|rows| json::items(rows).iter().any(|row| !is_blank(&row["webhookUrl"])))
}

fn engine(mode: &str, instances: &[&Value]) -> EngineType {
    let uses = |prefix| instances.iter().any(|instance| json::text(&instance["stageName"]).starts_with(prefix));
    match mode {
        "BATCH" | "STREAMING" => EngineType::Transformer,
        "SNOWPARK" => EngineType::Snowflake,
        _ if uses(labels::TRANSFORMER) => EngineType::Transformer,
        _ if uses(labels::SNOWFLAKE) => EngineType::Snowflake,
        _ => EngineType::Collector,
    }
}

fn parameters(constants: &Value) -> Parameters {
    let value = |value: &Value| match value {
        Value::Null => String::new(),
        _ => as_text(value).unwrap_or_else(|| value.to_string()),
    };
    let named = json::items(constants).iter().map(|row| (json::text(&row["key"]), value(&row["value"])));
    named.filter(|(name, _)| !name.trim().is_empty()).collect()
}

/// The error, start and stop stages that do something. The statistics stage and the test origin never touch a run's
/// records, so they are let go.
fn special_stages(config: &Value, from: &Translation) -> Vec<Unsupported> {
    let slots = [
        ("Error records to", &config["errorStage"], "badRecordsHandling"),
        ("Start event to", &config["startEventStages"][0], "startEventStage"),
        ("Stop event to", &config["stopEventStages"][0], "stopEventStage"),
    ];
    let unsupported = slots.into_iter().filter_map(|(purpose, instance, setting)| {
        // The setting reads `library::stageName::version`. Where it and the stage disagree, the stage is right.
        let notation = from.get_text(setting, "");
        let name = instance["stageName"].as_str().or_else(|| notation.split("::").nth(1))?;
        if name.is_empty() || name.ends_with("NullDTarget") {
            return None;
        }
        let mut kept = Settings::from_iter([("stageName".to_owned(), name.into())]);
        kept.extend(json::pick(instance, &["library", "stageVersion", "services"]));
        kept.extend(json::configuration(instance));
        if setting == "badRecordsHandling" {
            kept.extend(from.get("errorRecordPolicy").map(|policy| ("errorRecordPolicy".to_owned(), policy.clone())));
        }
        Some(blocking(format!("{purpose} {}", labels::of(name)), kept))
    });
    unsupported.collect()
}
