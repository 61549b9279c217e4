//! Which stages of a pipeline can become a fragment, and what goes along with them.

use std::collections::HashSet;

use super::room;
use crate::{Catalog, Graph, Pipeline, PipelineKind, Port, Role, Rule, Stage};

/// Why stages cannot become a fragment, or why its box cannot take their place.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ExtractRefusal {
    #[error("Select at least one stage.")]
    Empty,
    #[error("“{0}” is a fragment, and a fragment cannot hold another. Leave it out of the selection.")]
    Nested(String),
    #[error("A fragment has one way in, but records enter at both “{0}” and “{1}”. Change the selection.")]
    TwoEntries(String, String),
    #[error("“{0}” is fed from both inside and outside the selection. Select all that feeds it, or none.")]
    FedFromBothSides(String),
    #[error("A fragment cannot hold another, so the selected stages have to stay.")]
    InsideFragment,
    #[error(
        "An output of “{0}” feeds both selected and other stages, and a fragment has only outputs that it leaves open."
    )]
    ReadOnBothSides(String),
    #[error("A link leaves “{0}” from an output that this engine does not know.")]
    UnknownOutput(String),
    #[error("Records leave the selected stages and come back to them, so the fragment would feed itself.")]
    Cycle,
}

/// Stages that have one way in.
pub(super) struct Selection<'a> {
    pipeline: &'a Pipeline,
    catalog: &'a Catalog,
    stages: Vec<&'a Stage>,
    ids: HashSet<&'a str>,
    /// The stage whose inputs become the box's. With an origin, there is none.
    pub entry: Option<&'a Stage>,
    read_inside: HashSet<&'a Port>,
}

impl<'a> Selection<'a> {
    pub fn new(pipeline: &'a Pipeline, catalog: &'a Catalog, wanted: &'a [String]) -> Result<Self, ExtractRefusal> {
        let ids: HashSet<&str> = wanted.iter().map(String::as_str).collect();
        let stages: Vec<_> = pipeline.stages.iter().filter(|stage| ids.contains(&*stage.id)).collect();
        let title = |stage: &Stage| stage.title().to_owned();
        if let Some(nested) = stages.iter().find(|stage| stage.fragment.is_some()) {
            return Err(ExtractRefusal::Nested(title(nested)));
        }
        let is_inside = |port: &Port| ids.contains(&*port.stage);
        // The pipeline's feeds can be read from within a fragment, so they are its input only if it has no other.
        let is_entry = |stage: &&Stage| {
            stage.inputs.is_empty() || stage.inputs.iter().any(|port| !is_inside(port) && port.feed().is_none())
        };
        let mut entries = stages.iter().copied().filter(is_entry);
        let first = entries.next().or_else(|| stages.iter().copied().find(|it| !it.inputs.iter().any(is_inside)));
        let first = first.ok_or(if stages.is_empty() { ExtractRefusal::Empty } else { ExtractRefusal::Cycle })?;
        if let Some(second) = entries.next() {
            return Err(ExtractRefusal::TwoEntries(title(first), title(second)));
        }
        if first.inputs.iter().any(is_inside) {
            return Err(ExtractRefusal::FedFromBothSides(title(first)));
        }
        let entry = Some(first).filter(|stage| catalog.role_of(stage) != Some(Role::Origin));
        let read_inside = stages.iter().flat_map(|stage| &stage.inputs).filter(|port| is_inside(port)).collect();
        Ok(Self { pipeline, catalog, stages, ids, entry, read_inside })
    }

    /// A rule on a link that leaves the selection stays with the pipeline.
    pub fn holds_rule(&self, rule: &Rule) -> bool {
        rule.on.as_ref().is_some_and(|port| self.read_inside.contains(port))
            || rule.measured_stage().is_some_and(|id| self.ids.contains(&*id))
    }

    /// Still without its parameters.
    pub fn fragment(&self, name: &str) -> Pipeline {
        let pipeline = self.pipeline;
        let mut fragment = Pipeline { kind: PipelineKind::Fragment, engine: pipeline.engine, ..Pipeline::new(name) };
        fragment.stages = self.stages.iter().copied().cloned().collect();
        if let Some(entry) = self.entry.and_then(|entry| fragment.stage_mut(&entry.id)) {
            entry.inputs.clear();
        }
        fragment.rules = pipeline.rules.iter().filter(|rule| self.holds_rule(rule)).cloned().collect();
        let placed = self.stages.iter().filter_map(|stage| Some((stage.id.clone(), *pipeline.layout.get(&stage.id)?)));
        fragment.layout = placed.collect();
        fragment.layout = room::drawing_of(&mut fragment);
        fragment
    }

    pub fn check_replacement(&self) -> Result<(), ExtractRefusal> {
        let pipeline = self.pipeline;
        if pipeline.kind == PipelineKind::Fragment {
            return Err(ExtractRefusal::InsideFragment);
        }
        let others = pipeline.stages.iter().filter(|stage| !self.ids.contains(&*stage.id));
        for port in others.flat_map(|stage| &stage.inputs).filter(|port| self.ids.contains(&*port.stage)) {
            let Some(source) = pipeline.stage(&port.stage) else { continue };
            if self.read_inside.contains(port) {
                return Err(ExtractRefusal::ReadOnBothSides(source.title().to_owned()));
            }
            if !source.own_outputs(self.catalog).is_some_and(|outputs| outputs.contains(&port.output)) {
                return Err(ExtractRefusal::UnknownOutput(source.title().to_owned()));
            }
        }
        let Some(entry) = pipeline.stages.iter().position(|stage| Some(&stage.id) == self.entry.map(|it| &it.id))
        else {
            return Ok(());
        };
        let feeders = Graph::of(pipeline).upstream_of(entry);
        let comes_back = feeders.into_iter().any(|at| self.ids.contains(&*pipeline.stages[at].id));
        if comes_back { Err(ExtractRefusal::Cycle) } else { Ok(()) }
    }
}
