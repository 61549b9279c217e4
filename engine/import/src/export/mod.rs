//! One StreamSets pipeline or fragment, as a Millrace pipeline.

mod defaults;
mod feeds;
mod fragments;
mod graph;
mod json;
mod labels;
mod notifications;
mod rules;
mod settings;
mod stage;
mod test_origin;

use std::collections::HashSet;

use millrace_model::{Pipeline, PipelineKind};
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
        let Some(entries) = config["stages"].as_array() else {
            return Err(OpenError::Export("it has no list of stages"));
        };
        if entries.len() > MAX_STAGES {
            return Err(OpenError::TooManyStages);
        }
        let listed = fragments::listed(config);
        let instances: Vec<_> = listed.iter().flat_map(|entry| &entry.instances).copied().collect();
        if instances.len() > MAX_STAGES {
            return Err(OpenError::TooManyStages);
        }
        if instances.iter().any(|instance| json::text(&instance["stageName"]).is_empty()) {
            return Err(OpenError::Export("one of its stages has no `stageName`"));
        }

        let kind = if config["fragmentId"].is_null() { PipelineKind::Pipeline } else { PipelineKind::Fragment };
        let name = name_of(config).unwrap_or_else(|| format!("Imported {}", kind.noun()));
        let mut pipeline = Pipeline { kind, ..Pipeline::new(name) };
        pipeline.description = json::text(&config["description"]);
        settings::translate(config, &instances, registry, &mut pipeline);
        let registry = registry.of(pipeline.engine);
        let lanes = graph::translate(&instances, registry, &mut pipeline);
        let has_records = !pipeline.engine.is_set_based();
        pipeline.rules = rules::translate(self.rules, &lanes);
        // Every export of Transformer has the stock ones, disabled.
        pipeline.rules.retain(|rule| has_records || rule.enabled);

        let drawn = match kind {
            PipelineKind::Pipeline => fragments::fold(&listed, registry, &mut pipeline),
            PipelineKind::Fragment => entries.iter().collect(),
        };
        // Stages that came out of a fragment have positions on a canvas of their own.
        let is_one_drawing = drawn.len() == entries.len() && (kind == PipelineKind::Pipeline || drawn == instances);
        graph::lay_out(if is_one_drawing { &drawn } else { &[] }, &mut pipeline);
        if has_records {
            feeds::translate(config, registry, &mut pipeline);
            pipeline.test_origin = test_origin::translate(config, registry, &pipeline);
        }
        notifications::translate(config, self.rules, registry.catalog(), &mut pipeline);
        rules::disable_faulty(&mut pipeline, registry.catalog());
        Ok(pipeline)
    }

    /// What the pipeline was filed under, each label once.
    pub fn labels(&self) -> Vec<String> {
        let mut seen = HashSet::new();
        let labels = json::texts(&self.config["metadata"]["labels"]).into_iter().map(|label| label.trim().to_owned());
        labels.filter(|label| !label.is_empty() && seen.insert(label.clone())).collect()
    }
}

fn name_of(config: &Value) -> Option<String> {
    let info = &config["info"];
    let names = [&config["title"], &info["title"], &info["name"], &config["pipelineId"], &config["fragmentId"]];
    names.into_iter().map(|name| json::text(name).trim().to_owned()).find(|name| !name.is_empty())
}
