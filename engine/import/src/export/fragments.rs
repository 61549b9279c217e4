//! Swaps each fragment's placeholder for the stages of the copy that the export embeds, which are already wired in.

use serde_json::Value;

use super::json;

/// The stages of a pipeline or a fragment. A placeholder that has no copy stays.
///
/// Each copy is used once, and the JSON parser bounds how deep they nest, so the result is no larger than the file.
pub fn expand(config: &Value) -> Vec<&Value> {
    let mut copies: Vec<_> = json::items(&config["fragments"]).iter().collect();
    let mut stages = Vec::new();
    for stage in json::items(&config["stages"]) {
        match position_of_copy(stage, &copies) {
            Some(at) => stages.extend(expand(copies.swap_remove(at))),
            None => stages.push(stage),
        }
    }
    stages
}

fn position_of_copy(stage: &Value, copies: &[&Value]) -> Option<usize> {
    stage["stageName"].as_str().filter(|name| name.contains("_fragment_Fragment"))?;
    let settings = json::configuration(stage);
    let (id, instance) = (settings.get("conf.fragmentId")?, settings.get("conf.fragmentInstanceId")?);
    copies.iter().position(|copy| copy["fragmentId"] == *id && copy["fragmentInstanceId"] == *instance)
}
