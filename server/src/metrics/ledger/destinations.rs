//! Where a run's output goes.

use std::collections::BTreeSet;

use millrace_model::{Feed, Flow, Pipeline, Role, Stage};
use serde::{Deserialize, Serialize};

use crate::error::Result;
use crate::store::Tx;
use crate::{Hub, text, topologies};

/// Stages of any jobs that have the same one are added up.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Destination {
    pub name: String,
    pub location: String,
}

/// By id, the stages whose output a run counts as its own. `document` has its parameters' values in place.
pub async fn destinations(tx: &Tx, hub: &Hub, document: &Pipeline) -> Result<Vec<(String, Destination)>> {
    let (ends, pipeline) = (topologies::ends_in(tx, hub, document).await?, document.expanded(hub.system.catalog()));
    let (catalog, after_errors) = (hub.system.catalog().of(pipeline.engine), after_errors(&pipeline));
    let delivers =
        |stage: &&Stage| catalog.role_of(stage) == Some(Role::Destination) && !after_errors.contains(stage.id.as_str());
    let describe = |stage: &Stage| {
        let places: Vec<_> = ends.iter().filter(|end| end.stage == stage.id && end.flow == Flow::Writes).collect();
        let label = catalog.stage(&stage.stage_type).map_or(&stage.stage_type, |definition| &definition.label);
        // A stage has one count, however many places it writes to.
        let (name, location) = match places.first() {
            Some(first) => (text::or_none(places.iter().map(|end| end.name.as_str())), &first.location),
            None => (stage.title().to_owned(), label),
        };
        let [name, location] = [&name, location].map(|words| text::tamed_within(words, text::MAX_NAME_CHARS));
        (stage.id.clone(), Destination { name, location })
    };
    Ok(pipeline.stages.iter().filter(delivers).map(describe).collect())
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
