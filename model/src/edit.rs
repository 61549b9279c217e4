//! The edits that a designer makes, each leaving the document's links and layout consistent.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::{
    Catalog, CustomType, EVENT_OUTPUT, Field, Graph, Kind, Pipeline, Port, Position, Role, Settings, Stage,
    StageDefinition, scalar_text,
};

/// Why two stages cannot be linked.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum LinkRefusal {
    #[error("That stage is no longer in the pipeline.")]
    NoSuchStage,
    #[error("An origin takes no input.")]
    IntoOrigin,
    #[error("These two are linked already.")]
    AlreadyLinked,
    #[error("That link would send records round in a circle.")]
    Cycle,
    #[error("A stage with no output cannot go between two others.")]
    NoOutput,
}

impl Pipeline {
    /// Adds a stage with a fresh id and name, and returns the id.
    pub fn add_stage(&mut self, definition: &StageDefinition, position: Position) -> String {
        let stem = CustomType::parse(&definition.stage_type).map_or(&*definition.stage_type, |custom| custom.stage);
        let (id, name) = self.unused_names(stem, &definition.label);
        self.stages.push(Stage { name, ..Stage::new(&id, &definition.stage_type) });
        self.layout.insert(id.clone(), position);
        id
    }

    /// An id and a name that no stage has: these, or these with a number.
    pub(crate) fn unused_names(&self, id: &str, name: &str) -> (String, String) {
        let ids: HashSet<_> = self.stages.iter().map(|stage| stage.id.as_str()).collect();
        let names: HashSet<_> = self.stages.iter().map(|stage| stage.name.as_str()).collect();
        (
            first_unused(id, '_', |id| ids.contains(id) || self.box_of(id).is_some()),
            first_unused(name, ' ', |name| !name.is_empty() && names.contains(name)),
        )
    }

    /// Its links go with it, and so do the rules on its outputs and the parameters that only its fragment used.
    pub fn remove_stage(&mut self, id: &str) {
        let Some(at) = self.stages.iter().position(|stage| stage.id == id) else { return };
        let removed = self.stages.remove(at);
        self.layout.shift_remove(id);
        self.drop_outputs(|port| port.stage == id);
        if let Some(used) = removed.fragment {
            self.tidy_fragment_parameters(&used);
        }
    }

    /// Removes a stage, and links what fed it to what it fed. Those that read its events lose that input.
    pub fn remove_and_heal(&mut self, id: &str) {
        let mut sources = self.stage(id).map(|stage| stage.inputs.clone()).unwrap_or_default();
        sources.retain(|port| port.stage != id);
        for stage in &mut self.stages {
            if let Some(at) = stage.inputs.iter().position(|port| port.stage == id && !port.is_for_events()) {
                let is_new = |port: &&Port| port.stage != stage.id && !stage.inputs.contains(port);
                let new: Vec<_> = sources.iter().filter(is_new).cloned().collect();
                stage.inputs.splice(at..at, new);
            }
        }
        self.remove_stage(id);
    }

    pub fn check_link(&self, catalog: &Catalog, from: &Port, to: &str) -> Result<(), LinkRefusal> {
        let index = |id: &str| self.stages.iter().position(|stage| stage.id == id).ok_or(LinkRefusal::NoSuchStage);
        let (source, target) = (from.feed().is_none().then(|| index(&from.stage)).transpose()?, index(to)?);
        if catalog.role_of(&self.stages[target]) == Some(Role::Origin) {
            Err(LinkRefusal::IntoOrigin)
        } else if self.stages[target].inputs.contains(from) {
            Err(LinkRefusal::AlreadyLinked)
        } else if source.is_some_and(|source| Graph::of(self).reaches(target, source)) {
            Err(LinkRefusal::Cycle)
        } else {
            Ok(())
        }
    }

    pub fn link(&mut self, catalog: &Catalog, from: Port, to: &str) -> Result<(), LinkRefusal> {
        self.check_link(catalog, &from, to)?;
        self.stage_mut(to).ok_or(LinkRefusal::NoSuchStage)?.inputs.push(from);
        Ok(())
    }

    pub fn unlink(&mut self, from: &Port, to: &str) {
        if let Some(stage) = self.stage_mut(to) {
            stage.inputs.retain(|port| port != from);
        }
    }

    /// Puts a stage on the link from `from` to `to`, which goes on from the stage's first output.
    pub fn splice(&mut self, catalog: &Catalog, from: &Port, to: &str, id: &str) -> Result<(), LinkRefusal> {
        self.check_link(catalog, from, id)?;
        let outputs = self.stage(id).and_then(|stage| stage.own_outputs(catalog)).unwrap_or_default();
        let mut ports = outputs.into_iter().map(|output| Port::new(id, output));
        let onward = ports.find(|port| !port.is_for_events()).ok_or(LinkRefusal::NoOutput)?;
        self.check_link(catalog, &onward, to)?;
        let input = self.stage_mut(to).and_then(|stage| stage.inputs.iter_mut().find(|port| *port == from));
        *input.ok_or(LinkRefusal::NoSuchStage)? = onward;
        self.stage_mut(id).ok_or(LinkRefusal::NoSuchStage)?.inputs.push(from.clone());
        Ok(())
    }

    /// Sets one of a stage's settings, and drops the links and rules of any output that this removes.
    pub fn set_stage_setting(&mut self, catalog: &Catalog, id: &str, name: &str, value: Value) {
        let Some(stage) = self.stage_mut(id) else { return };
        let Some(definition) = catalog.stage(&stage.stage_type) else { return };
        let mut removed = definition.output_names(&stage.settings);
        match definition.fields.iter().find(|field| field.name == name) {
            Some(field) => field.set_in(&mut stage.settings, value),
            None if value.is_null() => drop(stage.settings.shift_remove(name)),
            None => drop(stage.settings.insert(name.to_owned(), value)),
        }
        let remaining = definition.output_names(&stage.settings);
        removed.retain(|output| !remaining.contains(output));
        self.drop_outputs(|port| port.stage == id && removed.contains(&port.output));
    }

    /// Turns a stage's event output on or off. Its links and rules go with it.
    pub fn set_stage_events(&mut self, id: &str, is_on: bool) {
        if let Some(stage) = self.stage_mut(id) {
            stage.events = is_on;
        }
        self.drop_outputs(|port| !is_on && port.stage == id && port.output == EVENT_OUTPUT);
    }

    /// The outputs to draw on a stage: its own, then any other that a link leaves from.
    pub fn outputs_of(&self, catalog: &Catalog, stage: &Stage) -> Vec<String> {
        let linked = self.stages.iter().flat_map(|other| &other.inputs).filter(|port| port.stage == stage.id);
        with_linked(stage.own_outputs(catalog), linked)
    }

    /// [`Self::outputs_of`] for each stage in turn, with one pass over the links.
    pub fn all_outputs(&self, catalog: &Catalog) -> Vec<Vec<String>> {
        let mut linked = HashMap::<&str, Vec<&Port>>::new();
        for port in self.stages.iter().flat_map(|stage| &stage.inputs) {
            linked.entry(&port.stage).or_default().push(port);
        }
        let linked_from = |stage: &Stage| linked.get(stage.id.as_str()).into_iter().flatten().copied();
        self.stages.iter().map(|stage| with_linked(stage.own_outputs(catalog), linked_from(stage))).collect()
    }

    fn drop_outputs(&mut self, is_gone: impl Fn(&Port) -> bool) {
        for stage in &mut self.stages {
            stage.inputs.retain(|port| !is_gone(port));
        }
        self.rules.retain(|rule| !rule.on.as_ref().is_some_and(&is_gone));
    }
}

fn with_linked<'a>(own: Option<Vec<String>>, linked: impl Iterator<Item = &'a Port>) -> Vec<String> {
    let mut outputs = own.unwrap_or_default();
    for port in linked {
        if !outputs.contains(&port.output) {
            outputs.push(port.output.clone());
        }
    }
    outputs
}

/// `trash`, `trash_2`, `trash_3`. One that has a number already counts on from it.
pub(crate) fn first_unused(wanted: &str, separator: char, is_used: impl Fn(&str) -> bool) -> String {
    let numbered = wanted.rsplit_once(separator).and_then(|(stem, number)| Some((stem, number.parse::<u8>().ok()?)));
    let (stem, number) = numbered.unwrap_or((wanted, 1));
    let later = (u32::from(number) + 1..).map(|number| format!("{stem}{separator}{number}"));
    std::iter::once(wanted.to_owned()).chain(later).find(|name| !is_used(name)).unwrap_or_default()
}

impl Port {
    /// A box names such an output after the stage inside, as in `read.events`.
    pub fn is_for_events(&self) -> bool {
        self.output.rsplit('.').next() == Some(EVENT_OUTPUT)
    }
}

impl Field {
    /// Stores a value, unless leaving it out says the same. Null restores the default.
    pub fn set_in(&self, settings: &mut Settings, value: Value) {
        let is_empty = value.as_str() == Some("") || value.as_array().is_some_and(Vec::is_empty);
        if value.is_null() || self.default.as_ref().map_or(is_empty, |default| *default == value) {
            settings.shift_remove(&self.name);
        } else {
            settings.insert(self.name.clone(), value);
        }
    }

    /// [`Self::set_in`]. Choosing a connection also drops the settings that it stands in for, a password among them.
    pub fn set_among(&self, siblings: &[Field], settings: &mut Settings, value: Value) {
        self.set_in(settings, value);
        if matches!(self.kind, Kind::Connection { .. }) && settings.contains_key(&self.name) {
            let replaced = siblings.iter().filter(|sibling| sibling.when.iter().any(|when| when.field == self.name));
            replaced.for_each(|sibling| drop(settings.shift_remove(&sibling.name)));
        }
    }

    /// A row to append to this table, with an unused name in each output column.
    pub fn new_row(&self, rows: &[Value]) -> Value {
        let Kind::Table { columns } = &self.kind else { return Value::Null };
        let name_output = |column: &Field| {
            let numbers = rows.iter().filter_map(|row| scalar_text(row.get(&column.name)?)?.parse::<u32>().ok());
            (column.name.clone(), Value::String((u64::from(numbers.max().unwrap_or(0)) + 1).to_string()))
        };
        Value::Object(columns.iter().filter(|column| column.kind == Kind::OutputName).map(name_output).collect())
    }
}
