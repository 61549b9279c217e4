//! The names that a document mentions: parameters in its expressions, and stages in its links and rules.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::expression::name_spans;
use crate::{Pipeline, Port, Rule, Settings, Stage};

/// Gives a new name, or none to leave the old one.
pub(crate) type Renaming<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Something with texts that may hold expressions.
pub(crate) trait Texts: Clone {
    fn each_text(&mut self, visit: &mut dyn FnMut(&mut String));

    /// Only where the parser finds a name, so quoted text, members and functions that are spelt alike stay as they are.
    fn rename_parameters(&mut self, rename: Renaming) {
        self.each_text(&mut |text| {
            for span in name_spans(text).into_iter().rev() {
                if let Some(name) = rename(&text[span.clone()]) {
                    text.replace_range(span, &name);
                }
            }
        });
    }

    /// The parameters and constants that it mentions.
    fn names(&self) -> HashSet<String> {
        let mut names = HashSet::new();
        let mut note = |text: &mut String| names.extend(name_spans(text).into_iter().map(|at| text[at].to_owned()));
        self.clone().each_text(&mut note);
        names
    }
}

impl Texts for String {
    fn each_text(&mut self, visit: &mut dyn FnMut(&mut String)) {
        visit(self);
    }
}

impl<T: Texts> Texts for Vec<T> {
    fn each_text(&mut self, visit: &mut dyn FnMut(&mut String)) {
        self.iter_mut().for_each(|item| item.each_text(visit));
    }
}

impl Texts for Value {
    fn each_text(&mut self, visit: &mut dyn FnMut(&mut String)) {
        match self {
            Value::String(text) => visit(text),
            Value::Array(items) => items.each_text(visit),
            Value::Object(settings) => settings.each_text(visit),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
}

impl Texts for Settings {
    fn each_text(&mut self, visit: &mut dyn FnMut(&mut String)) {
        self.values_mut().for_each(|value| value.each_text(visit));
    }
}

impl Texts for Stage {
    fn each_text(&mut self, visit: &mut dyn FnMut(&mut String)) {
        self.required_fields.each_text(visit);
        self.preconditions.each_text(visit);
        self.settings.each_text(visit);
        self.unsupported.iter_mut().for_each(|kept| kept.settings.each_text(visit));
        self.foreign.iter_mut().for_each(|foreign| foreign.source.each_text(visit));
    }
}

impl Texts for Rule {
    fn each_text(&mut self, visit: &mut dyn FnMut(&mut String)) {
        visit(&mut self.condition);
        visit(&mut self.alert);
        self.settings.each_text(visit);
    }
}

/// Without its parameters' values, and without what its boxes hold.
impl Texts for Pipeline {
    fn each_text(&mut self, visit: &mut dyn FnMut(&mut String)) {
        self.settings.each_text(visit);
        self.stages.each_text(visit);
        self.test_origin.iter_mut().for_each(|origin| origin.each_text(visit));
        self.rules.each_text(visit);
        self.notifications.each_text(visit);
        self.unsupported.iter_mut().for_each(|kept| kept.settings.each_text(visit));
    }
}

impl Pipeline {
    /// Renames parameters where they are declared and wherever they are used.
    pub(crate) fn rename_declared_parameters(&mut self, rename: Renaming) {
        let declared = std::mem::take(&mut self.parameters);
        let rename = |name: &str| declared.contains_key(name).then(|| rename(name))?;
        self.rename_parameters(&rename);
        self.tests.iter_mut().for_each(|test| test.rename_parameters(&rename));
        for (name, value) in &declared {
            let mut value = value.clone();
            value.rename_parameters(&rename);
            self.parameters.insert(rename(name).unwrap_or_else(|| name.clone()), value);
        }
    }

    /// Changes the id of every stage, also in links, rules and the layout.
    pub(super) fn rename_stages(&mut self, rename: impl Fn(&str) -> String) {
        for stage in &mut self.stages {
            stage.id = rename(&stage.id);
        }
        for rule in &mut self.rules {
            if let Some(id) = rule.measured_stage() {
                rule.set_measured_stage(rename(&id));
            }
        }
        for port in self.ports_mut().filter(|port| port.feed().is_none()) {
            port.stage = rename(&port.stage);
        }
        self.layout = self.layout.drain(..).map(|(id, position)| (rename(&id), position)).collect();
    }

    /// Makes the links and rules on some outputs use others instead.
    pub(super) fn redirect(&mut self, replacements: &HashMap<Port, Port>) {
        for port in self.ports_mut() {
            if let Some(replacement) = replacements.get(port) {
                port.clone_from(replacement);
            }
        }
    }

    /// Every mention of an output, by a link or by a rule.
    pub(super) fn ports_mut(&mut self) -> impl Iterator<Item = &mut Port> {
        let linked = self.stages.iter_mut().flat_map(|stage| &mut stage.inputs);
        linked.chain(self.rules.iter_mut().filter_map(|rule| rule.on.as_mut()))
    }
}
