//! A plan, for people.

use std::collections::BTreeMap;

use millrace_protocol::estate::{EstateAction, EstateDifference, EstateKey, EstatePlan, EstateStep};

use super::reading::Source;
use super::values::Giving;

/// Things that stay as they are and have nothing to tell are only counted.
pub fn plan(plan: &EstatePlan, sources: &BTreeMap<EstateKey, Source>) -> String {
    let mut lines = Vec::new();
    for EstateStep { key, action, differences, notes, .. } in &plan.steps {
        let heading = match action {
            EstateAction::Unchanged if notes.is_empty() => continue,
            EstateAction::Unchanged => "= keep",
            EstateAction::Create => "+ create",
            EstateAction::Change => "~ change",
            EstateAction::Delete => "- delete",
            EstateAction::Refused => "! refuse",
        };
        let path = sources.get(key).map(|source| format!("  ({})", source.path.display())).unwrap_or_default();
        lines.push(format!("{heading} {key}{path}"));
        lines.extend(differences.iter().flat_map(difference).chain(notes.clone()).map(|line| format!("    {line}")));
    }
    let [create, change, delete, unchanged, refused] = [
        EstateAction::Create,
        EstateAction::Change,
        EstateAction::Delete,
        EstateAction::Unchanged,
        EstateAction::Refused,
    ]
    .map(|action| plan.count(action));
    let refused = if refused > 0 { format!(", {refused} refused") } else { String::new() };
    lines.push(format!("{create} to create, {change} to change, {delete} to delete, {unchanged} unchanged{refused}."));
    lines.join("\n")
}

/// Each as `path:line:column: message`, if its thing has a file.
pub fn problems(plan: &EstatePlan, sources: &BTreeMap<EstateKey, Source>, values: Option<&Giving>) -> Vec<String> {
    let all = plan.steps.iter().flat_map(|step| step.problems.iter().map(move |problem| (&step.key, problem)));
    all.map(|(key, problem)| {
        let (place, message) = (problem.place.as_deref().unwrap_or("name"), &problem.message);
        let placed = values.and_then(|values| values.fault(key, place, message));
        placed.or_else(|| Some(sources.get(key)?.fault(place, message))).unwrap_or_else(|| format!("{key}: {message}"))
    })
    .collect()
}

/// Of a script, it gives the lines from the first that differs to the last.
fn difference(EstateDifference { setting, old, new }: &EstateDifference) -> Vec<String> {
    let [before, after] = [old, new].map(|side| side.iter().flat_map(|text| text.lines()).collect::<Vec<_>>());
    if before.len().max(after.len()) <= 1 {
        let [was, is] = [before, after].map(|lines| lines.first().copied().unwrap_or("(blank)"));
        return vec![match (old, new) {
            (None, _) => format!("{setting}: {is}"),
            (_, None) => format!("{setting}: {was} → (none)"),
            _ => format!("{setting}: {was} → {is}"),
        }];
    }
    let start = before.iter().zip(&after).take_while(|(old, new)| old == new).count();
    let end = before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(|(old, new)| old == new).count();
    let marked = |sign, lines: &[&str]| {
        lines[start..lines.len() - end].iter().map(|line| format!("  {sign} {line}")).collect::<Vec<_>>()
    };
    [vec![format!("{setting}:")], marked('-', &before), marked('+', &after)].concat()
}
