//! A fragment's open ends, which are its box's input and outputs.

use std::collections::HashSet;

use crate::{Catalog, FragmentUse, MAIN_OUTPUT, Pipeline, Port, Role, Stage};

/// An output of a box, and the open output inside that it stands for.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct BoxOutput {
    /// [`MAIN_OUTPUT`] if it is the only one. Otherwise `port` as a link spells it, which no other output can change.
    pub name: String,
    pub port: Port,
    /// The same for people, such as `Route by size · 1`.
    pub label: String,
}

impl FragmentUse {
    pub fn role(&self, catalog: &Catalog) -> Role {
        let is_fed = self.document.engine.is_set_based() && self.document.open_inputs(catalog).next().is_some();
        if !is_fed && self.document.stages.iter().any(|stage| catalog.role_of(stage) == Some(Role::Origin)) {
            Role::Origin
        } else if self.document.open_outputs(catalog).is_empty() {
            Role::Destination
        } else {
            Role::Processor
        }
    }

    pub fn outputs(&self, catalog: &Catalog) -> Vec<String> {
        self.document.open_outputs(catalog).into_iter().map(|output| output.name).collect()
    }
}

impl Pipeline {
    /// The stages that need an input and have none. A valid fragment has one, or else an origin.
    pub fn open_inputs<'a>(&'a self, catalog: &'a Catalog) -> impl Iterator<Item = &'a Stage> {
        self.stages.iter().filter(|stage| stage.inputs.is_empty() && catalog.role_of(stage) != Some(Role::Origin))
    }

    /// The outputs that no stage reads, in the document's order.
    pub fn open_outputs(&self, catalog: &Catalog) -> Vec<BoxOutput> {
        let mut taken: HashSet<Port> = self.stages.iter().flat_map(|stage| &stage.inputs).cloned().collect();
        let mut open = Vec::new();
        for stage in &self.stages {
            for output in stage.own_outputs(catalog).unwrap_or_default() {
                let label = match output.as_str() {
                    MAIN_OUTPUT => stage.title().to_owned(),
                    _ => format!("{} · {output}", stage.title()),
                };
                let port = Port::new(&stage.id, output);
                if taken.insert(port.clone()) {
                    open.push(BoxOutput { name: port.to_string(), port, label });
                }
            }
        }
        if let [only] = open.as_mut_slice() {
            MAIN_OUTPUT.clone_into(&mut only.name);
        }
        open
    }
}

impl Stage {
    /// None if the catalog lacks the stage.
    pub(crate) fn own_outputs(&self, catalog: &Catalog) -> Option<Vec<String>> {
        match (&self.fragment, &self.foreign) {
            (Some(used), _) => Some(used.outputs(catalog)),
            (None, Some(foreign)) => Some(foreign.outputs.clone()),
            (None, None) => Some(catalog.stage(&self.stage_type)?.outputs_of(self)),
        }
    }
}
