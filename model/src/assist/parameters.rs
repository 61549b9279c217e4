//! Where a pipeline's parameters are used, and renaming one everywhere.

use indexmap::IndexSet;
use serde_json::Value;

use crate::expression::{is_name, name_spans};
use crate::{Pipeline, Settings, Stage};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ParameterUse {
    pub parameter: String,
    /// None for the pipeline's own settings, parameters, rules and test origin.
    pub stage: Option<String>,
    /// In the notation of [`crate::Issue::field`].
    pub field: String,
}

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RenameRefusal {
    #[error("There is already a parameter named “{0}”. Choose another name.")]
    Taken(String),
    #[error(
        "“{0}” cannot name a parameter. Use letters, digits and _, start with a letter, and avoid words such as \
         “and” or “empty”, which are operators."
    )]
    NotAName(String),
    #[error("This parameter belongs to the fragment “{0}”, which gives it its name.")]
    OfFragment(String),
}

impl Pipeline {
    /// Each place, once for each parameter that it names. A box uses all those of its fragment.
    pub fn parameter_uses(&self) -> Vec<ParameterUse> {
        let mut search = Search { pipeline: self, stage: None, uses: Vec::new() };
        self.parameters.iter().for_each(|(name, default)| search.text(&format!("parameters.{name}"), default));
        search.settings("", &self.settings);
        search.settings("notifications.", &self.notifications);
        for (at, rule) in self.rules.iter().enumerate() {
            search.text(&format!("rules[{at}].condition"), &rule.condition);
            search.text(&format!("rules[{at}].alert"), &rule.alert);
            search.settings(&format!("rules[{at}]."), &rule.settings);
        }
        self.test_origin.iter().for_each(|origin| search.stage("test_origin.", origin));
        for stage in &self.stages {
            search.stage = Some(&stage.id);
            search.stage("", stage);
        }
        search.uses
    }

    /// Renames a parameter where it stands in the list, and in every expression.
    pub fn rename_parameter(&mut self, old: &str, new: &str) -> Result<(), RenameRefusal> {
        if old == new {
            return Ok(());
        }
        if let Some((owner, _)) = self.boxes().find(|(_, used)| used.prefixed_parameters().contains_key(old)) {
            return Err(RenameRefusal::OfFragment(owner.title().to_owned()));
        }
        if !is_name(new) {
            return Err(RenameRefusal::NotAName(new.to_owned()));
        }
        if self.parameters.contains_key(new) {
            return Err(RenameRefusal::Taken(new.to_owned()));
        }
        self.rename_declared_parameters(&|name| (name == old).then(|| new.to_owned()));
        Ok(())
    }
}

struct Search<'a> {
    pipeline: &'a Pipeline,
    stage: Option<&'a str>,
    uses: Vec<ParameterUse>,
}

impl Search<'_> {
    fn stage(&mut self, prefix: &str, stage: &Stage) {
        for (name, entries) in [("required_fields", &stage.required_fields), ("preconditions", &stage.preconditions)] {
            entries.iter().enumerate().for_each(|(at, entry)| self.text(&format!("{prefix}{name}[{at}]"), entry));
        }
        self.settings(prefix, &stage.settings);
        for name in stage.fragment.iter().flat_map(|used| used.prefixed_parameters().into_keys()) {
            self.note(&format!("parameters.{name}"), &name);
        }
    }

    fn settings(&mut self, prefix: &str, settings: &Settings) {
        settings.iter().for_each(|(name, value)| self.value(&format!("{prefix}{name}"), value));
    }

    fn value(&mut self, place: &str, value: &Value) {
        match value {
            Value::String(text) => self.text(place, text),
            Value::Array(items) => {
                items.iter().enumerate().for_each(|(at, item)| self.value(&format!("{place}[{at}]"), item));
            }
            Value::Object(row) => self.settings(&format!("{place}."), row),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }

    fn text(&mut self, place: &str, text: &str) {
        let names: IndexSet<_> = name_spans(text).into_iter().map(|span| &text[span]).collect();
        names.into_iter().for_each(|name| self.note(place, name));
    }

    fn note(&mut self, place: &str, name: &str) {
        if self.pipeline.parameters.contains_key(name) {
            let (parameter, stage, field) = (name.to_owned(), self.stage.map(str::to_owned), place.to_owned());
            self.uses.push(ParameterUse { parameter, stage, field });
        }
    }
}
