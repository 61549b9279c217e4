//! Adding a box to a pipeline, and moving it to another version.

use std::collections::HashSet;

use super::expanded_id;
use crate::{Catalog, FRAGMENT_TYPE, FragmentSource, FragmentUse, MAIN_OUTPUT, Pipeline, Port, Position, Role, Stage};

/// Keeps the ids of the expanded stages short enough to read.
const MAX_STEM: usize = 24;

impl Pipeline {
    /// Adds a box with a fresh id, which it returns. The fragment's parameters join the pipeline's.
    pub fn add_fragment(&mut self, _catalog: &Catalog, used: FragmentUse, position: Position) -> String {
        self.join_parameters(used.prefixed_parameters());
        let stage = self.new_box(used);
        let id = stage.id.clone();
        self.stages.push(stage);
        self.layout.insert(id.clone(), position);
        id
    }

    /// Gives a box another version of its fragment. Links, rules and values follow the outputs and parameters that
    /// remain. A link from an output that is gone is dropped; a rule on it stays, for validation to point out.
    pub fn update_fragment(&mut self, catalog: &Catalog, box_id: &str, source: FragmentSource, document: Pipeline) {
        let catalog = catalog.of(self.engine);
        let Some(stage) = self.stage_mut(box_id) else { return };
        let Some(used) = stage.fragment.as_deref_mut() else { return };
        let after =
            FragmentUse { source: Some(source), prefix: used.prefix.clone(), document: document.without_tests() };
        let before = std::mem::replace(used, after);
        let (old, new) = (before.document.open_outputs(catalog), used.document.open_outputs(catalog));
        let parameters = used.prefixed_parameters();
        if used.role(catalog) == Role::Origin {
            stage.inputs.clear();
        }

        let successor = |port: &Port| match (old.iter().find(|output| output.name == port.output), new.len()) {
            (Some(_), 1) if old.len() == 1 => Some(MAIN_OUTPUT),
            (Some(was), _) => new.iter().find(|output| output.port == was.port).map(|output| output.name.as_str()),
            (None, _) => new.iter().map(|output| output.name.as_str()).find(|name| *name == port.output),
        };
        for stage in &mut self.stages {
            stage.inputs.retain(|port| port.stage != box_id || successor(port).is_some());
        }
        for port in self.ports_mut().filter(|port| port.stage == box_id) {
            successor(port).into_iter().for_each(|name| name.clone_into(&mut port.output));
        }
        let moved = |port: &Port| Some(Port::new(box_id, successor(port).filter(|_| port.stage == box_id)?));
        self.tests.iter_mut().for_each(|test| test.rename_outputs(&moved));
        self.join_parameters(parameters);
        self.tidy_fragment_parameters(&before);
    }

    /// A box, such as `mask_pii_01`, whose id and whose stages' expanded ids are all unused.
    pub(crate) fn new_box(&self, mut used: FragmentUse) -> Stage {
        used.document.drop_tests();
        let mut taken: HashSet<String> = self.stages.iter().map(|stage| stage.id.clone()).collect();
        for (outer, other) in self.boxes() {
            taken.extend(other.document.stages.iter().map(|inner| expanded_id(&outer.id, &inner.id)));
        }
        let (title, inner) = (used.document.name.trim(), &used.document.stages);
        let is_free =
            |id: &str| !taken.contains(id) && inner.iter().all(|stage| !taken.contains(&expanded_id(id, &stage.id)));
        let stem = id_stem(title);
        let mut candidates = (1..=u32::MAX).map(|number| (number, format!("{stem}_{number:02}")));
        let (number, id) = candidates.find(|(_, id)| is_free(id)).unwrap_or_default();
        let name = if number == 1 { title.to_owned() } else { format!("{title} {number}") };
        Stage { name, fragment: Some(Box::new(used)), ..Stage::new(id, FRAGMENT_TYPE) }
    }
}

fn id_stem(name: &str) -> String {
    let name = name.to_lowercase();
    let words: Vec<_> = name.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let stem: String = words.join("_").chars().take(MAX_STEM).collect();
    if stem.is_empty() { FRAGMENT_TYPE.to_owned() } else { stem.trim_end_matches('_').to_owned() }
}
