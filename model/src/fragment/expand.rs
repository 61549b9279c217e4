//! Swaps boxes for the stages that they stand for.

use std::collections::HashMap;

use super::room;
use crate::{Catalog, FragmentUse, Pipeline, Port, Stage};

/// The id that a fragment's stage or rule has in the expanded pipeline.
pub fn expanded_id(box_id: &str, inner_id: &str) -> String {
    format!("{box_id}_{inner_id}")
}

/// The reverse of [`expanded_id`].
pub(super) fn inner_id<'a>(box_id: &str, expanded_id: &'a str) -> Option<&'a str> {
    expanded_id.strip_prefix(box_id)?.strip_prefix('_').filter(|id| !id.is_empty())
}

impl Pipeline {
    /// The pipeline as it runs: each box swapped for its stages, links and rules, with their parameters prefixed.
    #[must_use]
    pub fn expanded(&self, catalog: &Catalog) -> Pipeline {
        self.expanded_where(catalog, |_| true)
    }

    /// Expands the boxes whose ids `is_open` accepts, and moves the other stages aside to make room.
    #[must_use]
    pub fn expanded_where(&self, catalog: &Catalog, is_open: impl Fn(&str) -> bool) -> Pipeline {
        let (mut expanded, catalog) = (self.clone(), catalog.of(self.engine));
        let mut exits = HashMap::new();
        let mut drawings = Vec::new();
        for mut stage in std::mem::take(&mut expanded.stages) {
            let Some(used) = stage.fragment.take_if(|_| is_open(&stage.id)) else {
                expanded.stages.push(stage);
                continue;
            };
            exits.extend(exits_of(&stage.id, &used, catalog));
            let mut inner = contents(&stage, *used, catalog);
            if self.layout.contains_key(&stage.id) {
                drawings.push((stage.id, room::drawing_of(&mut inner)));
            }
            expanded.join_parameters(inner.parameters);
            expanded.stages.extend(inner.stages);
            expanded.rules.extend(inner.rules);
            expanded.unsupported.extend(inner.unsupported);
        }
        expanded.redirect(&exits);
        room::insert(&mut expanded.layout, &drawings);
        expanded
    }

    /// A box's output as the port of the expanded pipeline; any other port as it is.
    pub fn resolve_port(&self, catalog: &Catalog, port: &Port) -> Port {
        let exits = self.fragment(&port.stage).map(|used| exits_of(&port.stage, used, catalog)).unwrap_or_default();
        exits.into_iter().find(|(outer, _)| outer == port).map_or_else(|| port.clone(), |(_, exit)| exit)
    }
}

/// Each output of a box, with the port of the expanded pipeline that it stands for.
fn exits_of(box_id: &str, used: &FragmentUse, catalog: &Catalog) -> Vec<(Port, Port)> {
    let outputs = used.document.open_outputs(catalog).into_iter();
    let exit = |port: Port| Port::new(expanded_id(box_id, &port.stage), port.output);
    outputs.map(|output| (Port::new(box_id, output.name), exit(output.port))).collect()
}

/// The fragment under the names that it has in the pipeline, reading what its box reads.
fn contents(outer: &Stage, used: FragmentUse, catalog: &Catalog) -> Pipeline {
    let FragmentUse { prefix, document: mut inner, .. } = used;
    inner.rename_declared_parameters(&|name| Some(format!("{prefix}{name}")));
    inner.rename_stages(|id| expanded_id(&outer.id, id));
    for rule in &mut inner.rules {
        rule.id = expanded_id(&outer.id, &rule.id);
    }
    // Fragments do not nest. A box that is left empty is refused by validation, where a full one would pass.
    for stage in &mut inner.stages {
        stage.fragment = None;
    }
    let entry = inner.open_inputs(catalog).next().map(|stage| stage.id.clone());
    if let Some(entry) = entry.and_then(|id| inner.stage_mut(&id)) {
        entry.inputs.clone_from(&outer.inputs);
    }
    inner
}
