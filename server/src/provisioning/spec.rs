//! Checking what a user says that a deployment's engines should be.

use millrace_protocol::{ENGINE_CONTAINER, EngineSpec};
use serde_json::Value;

use crate::error::{Error, Result};
use crate::text;

const OVERRIDE: &str = "pod_override";
const MAX_STEM_CHARS: usize = 24;

pub fn checked(spec: &EngineSpec) -> Result<EngineSpec> {
    let image = text::name("image", &spec.image)?;
    if !image.chars().all(|letter| letter.is_ascii_alphanumeric() || "._-/:@[]".contains(letter)) {
        let message = "Write the image as Kubernetes takes it, such as registry.example.com/millrace:0.1.0.";
        return Err(Error::bad_request(message).at("image"));
    }
    let pod_override = text::prose("override", &spec.pod_override).map_err(|error| error.at(OVERRIDE))?;
    parse_override(&pod_override)?;
    Ok(EngineSpec {
        engine_type: spec.engine_type,
        image,
        labels: text::labels("labels", &spec.labels)?,
        libraries: text::labels("libraries", &spec.libraries)?,
        cpu_millis: spec.cpu_millis.map(|millis| text::between("cpu_millis", millis, 10..=1_024_000)).transpose()?,
        memory_mib: spec.memory_mib.map(|mib| text::between("memory_mib", mib, 64..=16_777_216)).transpose()?,
        pod_override,
    })
}

/// Null if there is none. Only its outline is checked: the agent knows Kubernetes' types, and reports the rest.
pub fn parse_override(yaml: &str) -> Result<Value> {
    let refused = |message: String| Err(Error::bad_request(message).at(OVERRIDE));
    let options = serde_saphyr::options! { strict_booleans: true, with_snippet: false };
    let template: Value = match serde_saphyr::from_str_with_options(yaml, options) {
        Ok(template) => template,
        Err(_) if yaml.trim().is_empty() => Value::Null,
        Err(error) => return refused(format!("The override is not YAML: {error}.")),
    };
    let is_template =
        template.as_object().is_some_and(|parts| parts.keys().all(|key| key == "metadata" || key == "spec"));
    if !is_template && !template.is_null() {
        return refused("The override is a part of a Pod template, so it has only `metadata` and `spec`.".to_owned());
    }
    for container in template["spec"]["containers"].as_array().into_iter().flatten() {
        match container["name"].as_str() {
            None => return refused(format!("Each container needs a name. The engine's is `{ENGINE_CONTAINER}`.")),
            Some(ENGINE_CONTAINER) if !container["command"].is_null() => {
                return refused("The agent sets the engine's `command`. Add options with `args`.".to_owned());
            }
            Some(ENGINE_CONTAINER) if !container["image"].is_null() => {
                return refused(
                    "The engine's image is the deployment's own setting. Take it out of the override.".to_owned(),
                );
            }
            Some(_) => {}
        }
    }
    Ok(template)
}

/// A start for names that Kubernetes takes, and by which people know the deployment. The end of an id is random.
pub fn stem(name: &str, id: &str) -> String {
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let slug: String = words.collect::<Vec<_>>().join("-").to_ascii_lowercase().chars().take(MAX_STEM_CHARS).collect();
    let slug = Some(slug.trim_end_matches('-')).filter(|slug| !slug.is_empty()).unwrap_or("engines");
    format!("{slug}-{}", &id[id.len() - 8..])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_name_gives_a_stem_that_kubernetes_takes() {
        let stem = |name| stem(name, "0123456789abcdef");
        assert_eq!(stem(" EU / Orders! "), "eu-orders-89abcdef");
        assert_eq!(stem("東京"), "engines-89abcdef");
        assert_eq!(stem("abcdefghijklmnopqrstuvw xyz"), "abcdefghijklmnopqrstuvw-89abcdef");
    }
}
