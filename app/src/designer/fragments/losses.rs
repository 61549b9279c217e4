//! What a pipeline loses when a box moves to a version that lacks an output or a parameter.

use millrace_model::{Pipeline, Stage};

use crate::kit::format;

/// As a sentence, if anything is gone. `number` is the version that the box moved to.
pub fn losses(before: &Pipeline, after: &Pipeline, number: &str) -> Option<String> {
    let unlinked = |stage: &Stage| {
        let left = after.stage(&stage.id).map_or(0, |stage| stage.inputs.len());
        std::iter::repeat_n(format!("to “{}”", stage.title()), stage.inputs.len().saturating_sub(left))
    };
    let parameters = before.parameters.keys().filter(|name| !after.parameters.contains_key(*name));
    let rules = before.rules.iter().filter(|rule| after.rules.iter().all(|kept| kept.id != rule.id));
    let kinds: [(&str, Vec<String>); 3] = [
        ("link", before.stages.iter().flat_map(unlinked).collect()),
        ("parameter", parameters.cloned().collect()),
        ("rule", rules.map(|rule| rule.title().to_owned()).collect()),
    ];
    let lost = kinds.into_iter().filter(|(_, names)| !names.is_empty());
    let parts = lost.map(|(noun, names)| format!("{} ({})", format::plural(names.len(), noun), names.join(", ")));
    let list = parts.reduce(|list, part| format!("{list} and {part}"))?;
    Some(format!("Removed {list} that v{number} has no place for."))
}
