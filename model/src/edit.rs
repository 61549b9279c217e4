//! The edits that a designer makes, each leaving the document's links and layout consistent.

use serde_json::Value;

use crate::{
    Catalog, EVENT_OUTPUT, Field, Graph, Kind, Pipeline, Port, Position, Role, Settings, Stage, StageDefinition,
    scalar_text,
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
}

impl Pipeline {
    /// Adds a stage with a fresh id and name, and returns the id.
    pub fn add_stage(&mut self, definition: &StageDefinition, position: Position) -> String {
        let numbered = |base: &str, separator: char, number: usize| match number {
            1 => base.to_owned(),
            _ => format!("{base}{separator}{number}"),
        };
        let mut number = 1;
        while self.stage(&numbered(&definition.stage_type, '_', number)).is_some() {
            number += 1;
        }
        let id = numbered(&definition.stage_type, '_', number);
        let name = numbered(&definition.label, ' ', number);
        self.stages.push(Stage { name, ..Stage::new(&id, &definition.stage_type) });
        self.layout.insert(id.clone(), position);
        id
    }

    pub fn remove_stage(&mut self, id: &str) {
        self.stages.retain(|stage| stage.id != id);
        self.layout.shift_remove(id);
        self.drop_links(|port| port.stage == id);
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

    /// Sets one of a stage's settings, and drops the links of any output that this removes.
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
        self.drop_links(|port| port.stage == id && removed.contains(&port.output));
    }

    /// Turns a stage's event output on or off. Its links go with it.
    pub fn set_stage_events(&mut self, id: &str, is_on: bool) {
        if let Some(stage) = self.stage_mut(id) {
            stage.events = is_on;
        }
        self.drop_links(|port| !is_on && port.stage == id && port.output == EVENT_OUTPUT);
    }

    /// The outputs to draw on a stage: its own, then any other that a link leaves from.
    pub fn outputs_of(&self, catalog: &Catalog, stage: &Stage) -> Vec<String> {
        let mut outputs = match (&stage.foreign, catalog.stage(&stage.stage_type)) {
            (Some(foreign), _) => foreign.outputs.clone(),
            (None, Some(definition)) => definition.outputs_of(stage),
            (None, None) => Vec::new(),
        };
        for port in self.stages.iter().flat_map(|other| &other.inputs) {
            if port.stage == stage.id && !outputs.contains(&port.output) {
                outputs.push(port.output.clone());
            }
        }
        outputs
    }

    fn drop_links(&mut self, is_gone: impl Fn(&Port) -> bool) {
        for stage in &mut self.stages {
            stage.inputs.retain(|port| !is_gone(port));
        }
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
