//! The origin that a preview can read in place of the real one.

use std::collections::HashSet;

use millrace_model::{Pipeline, Role, Stage};
use millrace_stage::Registry;
use serde_json::{Value, json};

use super::{graph, json, stage};

/// None if Millrace lacks the stage, or if it is still the one that StreamSets puts into every new pipeline.
pub fn translate(config: &Value, registry: &Registry, pipeline: &Pipeline) -> Option<Stage> {
    let instance = &config["testOriginStage"];
    let entry = registry.for_streamsets(instance["stageName"].as_str()?)?;
    if entry.about.role != Role::Origin || is_untouched(instance) {
        return None;
    }
    let (origin, _) = stage::translate(instance, graph::free_id("test_origin", pipeline), &HashSet::new(), registry);
    Some(origin)
}

fn is_untouched(instance: &Value) -> bool {
    let data = json::configuration(instance).get("rawData").map(json::text).unwrap_or_default();
    let is_stock =
        serde_json::from_str(&data).is_ok_and(|it: Value| it == json!({"f1": "abc", "f2": "xyz", "f3": "lmn"}));
    json::text(&instance["stageName"]).ends_with("_RawDataDSource") && (is_stock || data.is_empty())
}
