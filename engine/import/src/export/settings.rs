//! What an export says of the pipeline as a whole: its engine, parameters and error handling.

use millrace_model::{EngineType, Parameters, Pipeline, PipelineKind};
use millrace_stage::Registry;
use millrace_stage::streamsets::{Translation, as_text};
use serde_json::Value;

use super::{defaults, json, labels};

pub fn translate(config: &Value, instances: &[&Value], registry: &Registry, pipeline: &mut Pipeline) {
    let mut from = Translation::new(0, json::configuration(config), Vec::new());
    let mode = from.get_text("executionMode", "");
    pipeline.engine = engine(&mode, instances);
    pipeline.parameters = from.get("constants").map(parameters).unwrap_or_default();
    // A fragment runs with its pipeline's settings. Its own serve only its preview.
    let is_fragment = pipeline.kind == PipelineKind::Fragment;
    let registry = registry.of(pipeline.engine);
    match registry.set_engine() {
        _ if !pipeline.engine.is_set_based() => translate_for_records(&mut from, &mode),
        Some(engine) if !is_fragment => engine.translate(&mut from, &mut pipeline.parameters),
        _ => return,
    }
    if from.get_flag("shouldRetry", !is_fragment) {
        from.number("retry_attempts", "retryAttempts", -1);
    }
    let translated = from.finish();
    pipeline.settings = defaults::leave_out(&registry.catalog().pipeline_settings, translated.settings);
    pipeline.unsupported.extend(translated.unsupported);
}

fn translate_for_records(from: &mut Translation, mode: &str) {
    from.number("rate_limit", "rateLimit", 0);
    from.set("time_zone", "system");
    from.set("lenient_expressions", true);
    if !matches!(mode, "" | "STANDALONE" | "EDGE") {
        from.unsupported("Cluster execution modes", "executionMode");
    }
    from.same_choice("delivery", "deliveryGuarantee", "AT_LEAST_ONCE");
    let policies = [("ORIGINAL_RECORD", "original"), ("STAGE_RECORD", "stage")];
    from.choice("error_records", "errorRecordPolicy", "ORIGINAL_RECORD", &policies);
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
