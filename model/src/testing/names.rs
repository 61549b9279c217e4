//! The stages, outputs and parameters that a test names: finding them, and following them when they are renamed.

use indexmap::IndexMap;

use super::{Expected, PipelineTest};
use crate::{Catalog, EVENT_OUTPUT, Feed, MAIN_OUTPUT, Pipeline, Port, Stage, closest};

/// Where expected records are looked for, in the expanded pipeline.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Probe {
    Output(Port),
    /// What the destination or executor with this id takes.
    Intake(String),
}

/// What a pipeline's tests can name.
pub struct Names<'a> {
    document: &'a Pipeline,
    expanded: Pipeline,
    catalog: &'a Catalog,
}

impl<'a> Names<'a> {
    pub fn of(document: &'a Pipeline, catalog: &'a Catalog) -> Self {
        let catalog = catalog.of(document.engine);
        Self { document, expanded: document.expanded(catalog), catalog }
    }

    /// For a key of [`PipelineTest::expect`].
    pub fn probe(&self, name: &str) -> Result<Probe, String> {
        let named = Port::from(name.to_owned());
        if named.feed() == Some(Feed::Errors) {
            return Err(format!("`{name}` is no stage. List the error records under `errors`."));
        }
        let port = self.document.resolve_port(self.catalog, &named);
        let stage = self.document.stage(&port.stage).map_or_else(|| self.stage(&port.stage), Ok)?;
        let outputs = self.expanded.outputs_of(self.catalog, stage);
        let is_end = outputs.iter().all(|output| output == EVENT_OUTPUT);
        if outputs.contains(&port.output) {
            Ok(Probe::Output(port))
        } else if is_end && port.output == MAIN_OUTPUT {
            self.stage(&port.stage).map(|_| Probe::Intake(port.stage))
        } else {
            let ports = outputs.iter().map(String::as_str).chain(is_end.then_some(MAIN_OUTPUT));
            let ports: Vec<_> = ports.map(|output| format!("`{}`", Port::new(&stage.id, output))).collect();
            Err(format!("There is no output `{name}`. Write {}.", ports.join(" or ")))
        }
    }

    /// A stage of the expanded pipeline.
    pub fn stage(&self, id: &str) -> Result<&Stage, String> {
        let ids = || self.expanded.stages.iter().map(|stage| stage.id.as_str());
        self.expanded.stage(id).ok_or_else(|| {
            let inside: Vec<_> = ids().filter(|inner| self.document.box_of(inner) == Some(id)).collect();
            if !inside.is_empty() {
                return format!("`{id}` is a fragment. Name one of its stages: `{}`.", inside.join("`, `"));
            }
            match self.expanded.stages.iter().find(|stage| stage.name.eq_ignore_ascii_case(id)) {
                Some(titled) => format!("There is no stage `{id}`. Did you mean `{}`?", titled.id),
                None => format!("There is no stage `{id}`.{}", suggestion(id, ids())),
            }
        })
    }

    /// What keeps the test from meaning anything, one sentence for each fault.
    pub fn faults_of(&self, test: &PipelineTest) -> Vec<String> {
        let mut faults: Vec<_> = test.expect.keys().filter_map(|name| self.probe(name).err()).collect();
        let errors = test.errors.iter().flat_map(Expected::listed).chain(&test.fails);
        let stages = test.stand_ins.keys().chain(errors.flat_map(|error| &error.stage));
        faults.extend(stages.filter_map(|id| self.stage(id).err()));
        let declared = &self.expanded.parameters;
        for name in test.parameters.keys().filter(|name| !declared.contains_key(*name)) {
            let meant = suggestion(name, declared.keys().map(String::as_str));
            faults.push(format!("There is no parameter `{name}`.{meant}"));
        }
        if test.expect.is_empty() && test.errors.is_none() && test.fails.is_none() {
            faults.push("It expects nothing, so it could not fail. Add `expect`, `errors` or `fails`.".to_owned());
        }
        if test.name.trim().is_empty() {
            faults.push("It has no name.".to_owned());
        } else if self.document.tests.iter().filter(|other| other.name == test.name).count() > 1 {
            faults.push("Another test has the same name. Rename one.".to_owned());
        }
        faults.dedup();
        faults
    }
}

/// A sentence to append, if one of `known` is nearly `name`.
pub fn suggestion<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    closest(name, known).map(|meant| format!(" Did you mean `{meant}`?")).unwrap_or_default()
}

impl PipelineTest {
    /// `rename` gives a stage's new id, or none to leave it.
    pub(crate) fn rename_stages(&mut self, rename: &dyn Fn(&str) -> Option<String>) {
        rename_keys(&mut self.stand_ins, rename);
        self.rename_outputs(&|port| Some(Port::new(rename(&port.stage)?, &port.output)));
        let listed = match &mut self.errors {
            Some(Expected::Each(errors)) => errors.as_mut_slice(),
            _ => &mut [],
        };
        for id in listed.iter_mut().chain(&mut self.fails).flat_map(|error| &mut error.stage) {
            *id = rename(id).unwrap_or_else(|| id.clone());
        }
    }

    pub(crate) fn rename_outputs(&mut self, rename: &dyn Fn(&Port) -> Option<Port>) {
        rename_keys(&mut self.expect, &|name| rename(&name.to_owned().into()).map(String::from));
    }

    pub(crate) fn rename_parameters(&mut self, rename: &dyn Fn(&str) -> Option<String>) {
        rename_keys(&mut self.parameters, rename);
    }
}

fn rename_keys<T>(map: &mut IndexMap<String, T>, rename: &dyn Fn(&str) -> Option<String>) {
    *map = map.drain(..).map(|(key, value)| (rename(&key).unwrap_or(key), value)).collect();
}
