//! What differs between two states of a test, part by part and as YAML.

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::{Lines, Part, Section, section};
use crate::testing::{PipelineTest, yaml};

pub(super) fn test(old: Option<&PipelineTest>, new: Option<&PipelineTest>) -> Option<Section> {
    let name = &new.or(old).filter(|_| old != new)?.name;
    let [before, after] = [old, new].map(|test| test.map(parts).unwrap_or_default());
    let mut lines = Lines::default();
    for label in after.keys().chain(before.keys()).collect::<IndexSet<_>>() {
        lines.push(label, before.get(label).cloned(), after.get(label).cloned());
    }
    section(Part::Test(name.clone()), &format!("Test: {name}"), old, new, lines)
}

fn parts(test: &PipelineTest) -> IndexMap<String, String> {
    fn part(label: impl Into<String>, value: &impl Serialize) -> (String, String) {
        (label.into(), yaml(value).trim_end().to_owned())
    }
    let mut parts = IndexMap::new();
    parts.extend(test.parameters.iter().map(|(name, value)| (format!("Parameter {name}"), value.clone())));
    parts.extend([part("Input", &test.input)]);
    parts.extend(test.stand_ins.iter().map(|(id, answers)| part(format!("Stand-in for {id}"), answers)));
    parts.extend(test.expect.iter().map(|(name, records)| part(format!("Expected at {name}"), records)));
    parts.extend(test.errors.iter().map(|errors| part("Expected errors", errors)));
    parts.extend(test.fails.iter().map(|failure| part("Expected failure", failure)));
    parts.extend((!test.ignore.is_empty()).then(|| ("Not compared".to_owned(), test.ignore.join("\n"))));
    let switches = [("Allow more fields", test.partial), ("Any order", test.any_order)];
    parts.extend(switches.into_iter().filter(|(_, is_on)| *is_on).map(|(label, _)| (label.into(), "On".into())));
    parts
}
