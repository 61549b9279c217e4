//! One StreamSets pipeline or fragment, as a Millrace pipeline.

mod defaults;
mod feeds;
mod fragments;
mod graph;
mod json;
mod labels;
mod rules;
mod settings;
mod stage;

use millrace_model::{Pipeline, Settings};
use millrace_stage::Registry;
use serde_json::Value;

use crate::{MAX_STAGES, OpenError};

pub struct Export<'a> {
    config: &'a Value,
    rules: &'a Value,
}

impl<'a> Export<'a> {
    /// Recognises an export of a pipeline or a fragment, and the bare `pipeline.json` of an engine's data folder.
    pub fn find(file: &'a Value) -> Option<Self> {
        let wrapped = ["pipelineConfig", "pipelineFragmentConfig"].iter().filter_map(|key| file.get(key));
        let is_bare = file.get("stages").is_some() && file.get("configuration").is_some() && file["format"].is_null();
        let config = wrapped.max_by_key(|config| config.is_object()).or(is_bare.then_some(file))?;
        Some(Self { config, rules: &file["pipelineRules"] })
    }

    pub fn translate(&self, registry: &Registry) -> Result<Pipeline, OpenError> {
        let config = self.config;
        let Some(listed) = config["stages"].as_array() else {
            return Err(OpenError::Export("it has no list of stages"));
        };
        if listed.len() > MAX_STAGES {
            return Err(OpenError::TooManyStages);
        }
        let instances = fragments::expand(config);
        if instances.len() > MAX_STAGES {
            return Err(OpenError::TooManyStages);
        }
        if instances.iter().any(|instance| json::text(&instance["stageName"]).is_empty()) {
            return Err(OpenError::Export("one of its stages has no `stageName`"));
        }

        let mut pipeline = Pipeline::new(self.name());
        pipeline.description = json::text(&config["description"]);
        if config.get("fragmentId").is_some() {
            pipeline.unsupported.push(stage::blocking("Fragments outside a pipeline", Settings::new()));
        }
        settings::translate(config, &instances, &mut pipeline);
        let lanes = graph::translate(&instances, registry, &mut pipeline);
        pipeline.rules = rules::translate(self.rules, &lanes);
        pipeline.unsupported.extend(rules::recipients(self.rules));

        // A fragment's stages have positions on a canvas of their own.
        if instances.iter().copied().eq(listed) {
            graph::place(&instances, &mut pipeline);
        }
        pipeline.arrange_if_needed();
        pipeline.arrange_if_tangled();
        feeds::translate(config, registry, &mut pipeline);
        Ok(pipeline)
    }

    fn name(&self) -> String {
        let (config, info) = (self.config, &self.config["info"]);
        let names = [&config["title"], &info["title"], &info["name"], &config["pipelineId"], &config["fragmentId"]];
        let name = names.into_iter().map(json::text).find(|name| !name.trim().is_empty());
        name.map_or_else(|| "Imported pipeline".to_owned(), |name| name.trim().to_owned())
    }
}
