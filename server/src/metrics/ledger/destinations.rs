//! Where a run's output goes.

use std::collections::BTreeSet;

use millrace_model::{Catalog, Feed, Pipeline, Role, Stage};
use serde::{Deserialize, Serialize};

use crate::text;

/// Stages of any jobs that have the same one are added up.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Destination {
    pub kind: String,
    pub name: String,
    /// Tells apart those of one kind and name, such as topics in two clusters.
    pub key: String,
}

/// By id, the stages whose output a run counts as its own. `pipeline` has its fragments expanded.
pub fn destinations(pipeline: &Pipeline, catalog: &Catalog) -> Vec<(String, Destination)> {
    let (catalog, after_errors) = (catalog.of(pipeline.engine), after_errors(pipeline));
    let delivers =
        |stage: &&Stage| catalog.role_of(stage) == Some(Role::Destination) && !after_errors.contains(stage.id.as_str());
    let describe = |stage: &Stage| {
        let kind = catalog.stage(&stage.stage_type).map_or(&stage.stage_type, |definition| &definition.label).clone();
        let name = text::tamed_within(stage.title(), text::MAX_NAME_CHARS);
        (stage.id.clone(), Destination { kind, name, key: String::new() })
    };
    pipeline.stages.iter().filter(delivers).map(describe).collect()
}

/// What these stages write is a note of a failure, and no delivery.
fn after_errors(pipeline: &Pipeline) -> BTreeSet<&str> {
    let mut found = BTreeSet::new();
    loop {
        let follows = |stage: &&Stage| {
            stage.inputs.iter().any(|port| port.feed() == Some(Feed::Errors) || found.contains(port.stage.as_str()))
        };
        let next: BTreeSet<_> = pipeline.stages.iter().filter(follows).map(|stage| stage.id.as_str()).collect();
        if next == found {
            return found;
        }
        found = next;
    }
}
