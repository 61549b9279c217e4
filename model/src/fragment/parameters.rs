//! A fragment's parameters, which join its pipeline's under a prefix. Boxes that give one name share its value.

use std::collections::HashSet;

use super::names::Texts;
use crate::expression::is_name;
use crate::{FragmentUse, Parameters, Pipeline, Stage};

#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("A prefix has only letters, digits and `_`, and does not start with a digit.")]
pub struct BadPrefix;

pub fn check_prefix(prefix: &str) -> Result<(), BadPrefix> {
    if is_name(&format!("{prefix}_")) { Ok(()) } else { Err(BadPrefix) }
}

impl FragmentUse {
    /// What the pipeline calls one of the fragment's parameters.
    pub fn prefixed(&self, name: &str) -> String {
        format!("{}{name}", self.prefix)
    }

    /// The fragment's parameters and their defaults, as the pipeline spells them.
    pub fn prefixed_parameters(&self) -> Parameters {
        let declared = &self.document.parameters;
        let respell = |(name, default): (&String, &String)| {
            let mut default = default.clone();
            default.rename_parameters(&|name| declared.contains_key(name).then(|| self.prefixed(name)));
            (self.prefixed(name), default)
        };
        declared.iter().map(respell).collect()
    }
}

impl Pipeline {
    /// A prefix that nothing here has yet: `MaskP_01_` for the first use of “Mask PII”, `MaskP_02_` for the next.
    pub fn default_prefix(&self, fragment_name: &str) -> String {
        let word_characters = fragment_name.chars().filter(|letter| letter.is_alphanumeric() || *letter == '_');
        let stem: String = word_characters.take(5).collect();
        let stem = if stem.is_empty() || check_prefix(&stem).is_err() { format!("F{stem}") } else { stem };
        let is_free = |prefix: &String| {
            self.boxes().all(|(_, used)| used.prefix != *prefix)
                && !self.parameters.keys().any(|name| name.starts_with(prefix))
        };
        (1..=u32::MAX).map(|number| format!("{stem}_{number:02}_")).find(is_free).unwrap_or_default()
    }

    /// Moves a box's parameters to another prefix with their values. A name that exists already keeps its own value.
    pub fn set_fragment_prefix(&mut self, box_id: &str, prefix: &str) -> Result<(), BadPrefix> {
        check_prefix(prefix)?;
        let Some(used) = self.stage_mut(box_id).and_then(|stage| stage.fragment.as_deref_mut()) else { return Ok(()) };
        let before = used.clone();
        prefix.clone_into(&mut used.prefix);
        let rename = |name: &str| {
            let own = name.strip_prefix(&before.prefix).filter(|own| before.document.parameters.contains_key(*own))?;
            Some(format!("{prefix}{own}"))
        };
        let mut moved = before.prefixed_parameters();
        for (name, value) in &mut moved {
            self.parameters.get(name).into_iter().for_each(|set| value.clone_from(set));
            value.rename_parameters(&rename);
        }
        self.join_parameters(moved.into_iter().filter_map(|(name, value)| Some((rename(&name)?, value))));
        self.tests.iter_mut().for_each(|test| test.rename_parameters(&rename));
        self.tidy_fragment_parameters(&before);
        Ok(())
    }

    /// After a box is deleted or changed: drops those of its parameters that nothing else uses.
    pub fn tidy_fragment_parameters(&mut self, removed: &FragmentUse) {
        let own = removed.prefixed_parameters();
        let mut wanted = self.names();
        wanted.extend(self.parameters.keys().filter(|name| !own.contains_key(*name)).cloned());
        wanted.extend(self.boxes().flat_map(|(_, used)| used.prefixed_parameters().into_keys()));
        self.parameters = needed(&self.parameters, wanted);
    }

    /// The parameters that a stage reads, directly or through other parameters.
    pub fn parameters_read_by(&self, stage: &Stage) -> Parameters {
        needed(&self.parameters, stage.names())
    }

    /// Adds those that the pipeline lacks.
    pub(crate) fn join_parameters(&mut self, parameters: impl IntoIterator<Item = (String, String)>) {
        for (name, value) in parameters {
            self.parameters.entry(name).or_insert(value);
        }
    }
}

/// The parameters that are `wanted`, and those that their values use in turn, in their present order.
pub(crate) fn needed(parameters: &Parameters, mut wanted: HashSet<String>) -> Parameters {
    let mut pending: Vec<String> = wanted.iter().cloned().collect();
    while let Some(name) = pending.pop() {
        let used = parameters.get(&name).map(Texts::names).unwrap_or_default();
        pending.extend(used.into_iter().filter(|name| wanted.insert(name.clone())));
    }
    let kept = parameters.iter().filter(|(name, _)| wanted.contains(*name));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}
