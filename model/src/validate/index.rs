//! What the checks of links ask again and again, worked out once.

use std::collections::{HashMap, HashSet};

use crate::{Catalog, Pipeline, Role, Stage};

pub(super) struct Index<'a> {
    stages: HashMap<&'a str, Indexed<'a>>,
    /// The outputs that a link leaves from, by stage id and name.
    read: HashSet<(&'a str, &'a str)>,
}

/// Role and outputs are unknown if the catalog lacks the stage, or one in its box.
pub(super) struct Indexed<'a> {
    pub stage: &'a Stage,
    pub role: Option<Role>,
    pub outputs: Option<Vec<String>>,
}

impl<'a> Index<'a> {
    pub fn of(pipeline: &'a Pipeline, catalog: &Catalog) -> Self {
        let mut stages = HashMap::with_capacity(pipeline.stages.len());
        for stage in &pipeline.stages {
            let mut inner = stage.fragment.iter().flat_map(|used| &used.document.stages);
            let is_known = inner.all(|inner| catalog.role_of(inner).is_some());
            let role = catalog.role_of(stage).filter(|_| is_known);
            let outputs = stage.own_outputs(catalog).filter(|_| is_known);
            stages.entry(stage.id.as_str()).or_insert(Indexed { stage, role, outputs });
        }
        let ports = pipeline.stages.iter().flat_map(|stage| &stage.inputs);
        Self { stages, read: ports.map(|port| (&*port.stage, &*port.output)).collect() }
    }

    /// The first stage with this id.
    pub fn get(&self, id: &str) -> Option<&Indexed<'a>> {
        self.stages.get(id)
    }

    pub fn role(&self, stage: &Stage) -> Option<Role> {
        self.get(&stage.id)?.role
    }

    pub fn is_read(&self, stage: &str, output: &str) -> bool {
        self.read.contains(&(stage, output))
    }
}
