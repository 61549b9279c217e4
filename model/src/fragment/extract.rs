//! Making a fragment of some of a pipeline's stages, and putting its box in their place.

use std::collections::HashMap;

use super::expand::inner_id;
use super::names::Texts;
use super::parameters::needed;
use super::selection::Selection;
use super::{ExtractRefusal, check_prefix, expanded_id};
use crate::expression::is_name;
use crate::{Catalog, FRAGMENT_TYPE, Feed, FragmentUse, Parameters, Pipeline, Port, Stage};

impl Pipeline {
    /// A fragment of these stages, with the parameters that they use and the rules that watch them.
    pub fn fragment_from(&self, catalog: &Catalog, stages: &[String], name: &str) -> Result<Pipeline, ExtractRefusal> {
        let mut fragment = Selection::new(self, catalog, stages)?.fragment(name);
        fragment.parameters = needed(&self.parameters, fragment.names());
        Ok(fragment)
    }

    /// Whether a box could do just what these stages do.
    pub fn check_replacement(&self, catalog: &Catalog, stages: &[String]) -> Result<(), ExtractRefusal> {
        Selection::new(self, catalog, stages)?.check_replacement()
    }

    /// Puts a box with the fragment that was made from these stages in their place, and returns its id. With no
    /// prefix, the parameters keep their names, so jobs that set them go on working.
    pub fn replace_with_fragment(
        &mut self,
        catalog: &Catalog,
        stages: &[String],
        used: FragmentUse,
    ) -> Result<String, ExtractRefusal> {
        self.check_replacement(catalog, stages)?;
        let parameters = used.prefixed_parameters();
        let outer = self.new_box(used);
        let id = outer.id.clone();
        self.swap_in(catalog, stages, outer, str::to_owned)?;
        let moved = |inner: &str| stages.iter().any(|stage| stage == inner).then(|| expanded_id(&id, inner));
        self.tests.iter_mut().for_each(|test| test.rename_stages(&moved));
        self.join_parameters(parameters);
        Ok(id)
    }

    /// The reverse of expanding one box, for stages that have their expanded ids and use prefixed parameters, of which
    /// `declared` are the fragment's defaults. Changes nothing unless the new box expands to the same stages again.
    pub fn fold_into_box(
        &mut self,
        catalog: &Catalog,
        stages: &[String],
        box_id: &str,
        prefix: &str,
        declared: Parameters,
    ) -> Option<&mut Stage> {
        let is_inner = |id: &String| inner_id(box_id, id).is_some_and(|inner| inner != Feed::SOURCE);
        if self.stage(box_id).is_some() || !stages.iter().all(is_inner) {
            return None;
        }
        let selection = Selection::new(self, catalog, stages).ok().filter(|it| it.check_replacement().is_ok())?;
        let mut document = selection.fragment(box_id);
        let wanted = document.names().into_iter().chain(declared.keys().cloned()).collect();
        let mut known = declared;
        for (name, value) in &self.parameters {
            known.entry(name.clone()).or_insert_with(|| value.clone());
        }
        document.parameters = needed(&known, wanted);
        let prefix = if can_strip(&document, prefix) { prefix } else { "" };
        document.rename_declared_parameters(&|name| name.strip_prefix(prefix).map(str::to_owned));
        document.rename_stages(|id| inner_id(box_id, id).unwrap_or(id).to_owned());

        let used = FragmentUse { source: None, prefix: prefix.to_owned(), document };
        let outer = Stage { fragment: Some(Box::new(used)), ..Stage::new(box_id, FRAGMENT_TYPE) };
        self.swap_in(catalog, stages, outer, |id| expanded_id(box_id, id)).ok()?;
        self.stage_mut(box_id)
    }

    /// `former_id` tells what a stage of the fragment was called in this pipeline.
    fn swap_in(
        &mut self,
        catalog: &Catalog,
        stages: &[String],
        mut outer: Stage,
        former_id: impl Fn(&str) -> String,
    ) -> Result<(), ExtractRefusal> {
        let selection = Selection::new(self, catalog, stages)?;
        outer.inputs = selection.entry.map(|entry| entry.inputs.clone()).unwrap_or_default();
        let rules = self.rules.iter().filter(|rule| !selection.holds_rule(rule)).cloned().collect();
        let outputs = outer.fragment.iter().flat_map(|used| used.document.open_outputs(catalog));
        let exits: HashMap<Port, Port> = outputs
            .map(|it| (Port::new(former_id(&it.port.stage), it.port.output), Port::new(&outer.id, it.name)))
            .collect();
        let corner = stages.iter().filter_map(|id| self.layout.get(id)).min_by_key(|at| (at.x, at.y)).copied();
        let first = self.stages.iter().position(|stage| stages.contains(&stage.id)).unwrap_or(0);

        self.rules = rules;
        self.layout.retain(|id, _| !stages.contains(id));
        self.layout.extend(corner.map(|corner| (outer.id.clone(), corner)));
        self.stages.retain(|stage| !stages.contains(&stage.id));
        self.stages.insert(first, outer);
        self.redirect(&exits);
        Ok(())
    }
}

/// Whether every parameter has the prefix, and without it is a name that the fragment uses for nothing else.
fn can_strip(fragment: &Pipeline, prefix: &str) -> bool {
    let mut mentioned = fragment.names();
    mentioned.extend(fragment.parameters.values().flat_map(Texts::names));
    let is_usable = |name: &str| is_name(name) && (fragment.parameters.contains_key(name) || !mentioned.contains(name));
    check_prefix(prefix).is_ok()
        && fragment.parameters.keys().all(|name| name.strip_prefix(prefix).is_some_and(is_usable))
}
