//! What differs between two documents, in the words of the designer's forms.
//!
//! Only meaning counts: the order of stages, or a setting spelled out at its default, is no change, and moves on the
//! canvas are listed apart. No secret, and no reference to one, appears in the result.

mod lines;
pub(crate) mod rows;
mod testing;

use indexmap::{IndexMap, IndexSet};
pub use lines::Line;
use lines::Lines;

use crate::{
    Catalog, FragmentUse, MAIN_OUTPUT, OnError, Pipeline, Port, Position, Rule, Stage, notifications, secrets,
};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Diff {
    pub sections: Vec<Section>,
    pub moves: Vec<Move>,
}

impl Diff {
    /// A stage or a rule that came or went is one change, whatever its settings.
    pub fn change_count(&self) -> usize {
        let count = |section: &Section| if section.status == Status::Changed { section.lines.len() } else { 1 };
        self.sections.iter().map(count).sum()
    }
}

/// The changes to one part of the document.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Section {
    pub part: Part,
    pub title: String,
    pub status: Status,
    /// For a part that came or went: what it has that a new one would not.
    pub lines: Vec<Line>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Part {
    Pipeline,
    Parameters,
    Stage(String),
    Links,
    TestOrigin,
    Rule(String),
    Test(String),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Added,
    Removed,
    Changed,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Move {
    pub stage: String,
    pub title: String,
    pub from: Position,
    pub to: Position,
}

pub fn between(old: &Pipeline, new: &Pipeline, catalog: &Catalog) -> Diff {
    let catalog = catalog.of(new.engine);
    let [old, new] = &masked([old, new], catalog);
    let mut sections = Vec::new();
    let whole = |part, title: &str, lines: Lines| section(part, title, Some(()), Some(()), lines);
    sections.extend(whole(Part::Pipeline, "General", general(old, new, catalog)));
    sections.extend(whole(Part::Parameters, "Parameters", parameters(old, new)));
    for (id, (old, new)) in paired(&old.stages, &new.stages, |stage| &stage.id) {
        sections.extend(stage(Part::Stage(id.clone()), old, new, catalog));
    }
    sections.extend(whole(Part::Links, "Links", links(old, new, catalog)));
    let test_origin = stage(Part::TestOrigin, old.test_origin.as_ref(), new.test_origin.as_ref(), catalog);
    sections.extend(test_origin.map(|section| Section { title: "Test origin".to_owned(), ..section }));
    for (before, after) in paired(&old.rules, &new.rules, |rule| &rule.id).into_values() {
        sections.extend(rule(before.map(|rule| (rule, old)), after.map(|rule| (rule, new))));
    }
    for (before, after) in paired(&old.tests, &new.tests, |test| &test.name).into_values() {
        sections.extend(testing::test(before, after));
    }
    Diff { sections, moves: moves(old, new) }
}

/// Numbers the secrets, so that it still shows where one was replaced by another.
fn masked(documents: [&Pipeline; 2], catalog: &Catalog) -> [Pipeline; 2] {
    let mut seen = IndexSet::new();
    let mut mask = |secret: String| format!("‹secret {}›", seen.insert_full(secret).0 + 1);
    let mut masked = documents.map(|document| {
        let mut document = document.clone();
        secrets::replace(&mut document, catalog, |slot| Some(mask(slot.value)));
        document
    });
    // A parameter may be secret only because a stage reads it, and the other document may lack that stage.
    let is_masked =
        |name: &&String| (0..2).any(|at| documents[at].parameters.get(*name) != masked[at].parameters.get(*name));
    let secret_names: Vec<_> = documents[0].parameters.keys().filter(is_masked).collect();
    for (plain, document) in documents.iter().zip(&mut masked) {
        for name in &secret_names {
            let is_bare = |value: &&mut String| !value.is_empty() && **value == plain.parameters[*name];
            if let Some(value) = document.parameters.get_mut(*name).filter(is_bare) {
                *value = mask(std::mem::take(value));
            }
        }
    }
    masked
}

/// By id: those of the new document in its order, and then those that are gone.
fn paired<'a, T>(
    old: &'a [T],
    new: &'a [T],
    id: fn(&T) -> &String,
) -> IndexMap<&'a String, (Option<&'a T>, Option<&'a T>)> {
    let mut pairs: IndexMap<_, _> = new.iter().map(|item| (id(item), (None, Some(item)))).collect();
    for item in old {
        pairs.entry(id(item)).or_default().0 = Some(item);
    }
    pairs
}

fn section<T>(part: Part, title: &str, old: Option<T>, new: Option<T>, Lines(mut lines): Lines) -> Option<Section> {
    let status = match (old, new) {
        (None, _) => Status::Added,
        (_, None) => Status::Removed,
        _ if lines.is_empty() => return None,
        _ => Status::Changed,
    };
    lines.retain_mut(|line| {
        match status {
            Status::Added => line.old = None,
            Status::Removed => line.new = None,
            Status::Changed => {}
        }
        line.old.is_some() || line.new.is_some()
    });
    Some(Section { part, title: title.to_owned(), status, lines })
}

fn general(old: &Pipeline, new: &Pipeline, catalog: &Catalog) -> Lines {
    let mut lines = Lines::default();
    lines.text("Name", [old, new], |document| document.name.clone());
    lines.text("Description", [old, new], |document| document.description.clone());
    lines.text("Engine type", [old, new], |document| document.engine.label().to_owned());
    lines.settings("", &catalog.pipeline_settings, &old.settings, &new.settings);
    lines.settings("Notifications › ", &notifications::fields(), &old.notifications, &new.notifications);
    lines.unsupported(&old.unsupported, &new.unsupported);
    lines
}

fn parameters(old: &Pipeline, new: &Pipeline) -> Lines {
    let mut lines = Lines::default();
    for name in new.parameters.keys().chain(old.parameters.keys()).collect::<IndexSet<_>>() {
        lines.push(name, old.parameters.get(name).cloned(), new.parameters.get(name).cloned());
    }
    lines
}

fn stage(part: Part, old: Option<&Stage>, new: Option<&Stage>, catalog: &Catalog) -> Option<Section> {
    let present = new.or(old).filter(|_| old != new)?;
    let blank = Stage { name: present.name.clone(), ..Stage::default() };
    let sides @ [before, after] = [old, new].map(|stage| stage.unwrap_or(&blank));
    let definition = |stage: &Stage| catalog.stage(&stage.stage_type).filter(|_| stage.foreign.is_none());
    let mut lines = Lines::default();
    lines.text("Type", sides, |stage| match (&stage.foreign, definition(stage)) {
        _ if stage.fragment.is_some() => "Fragment".to_owned(),
        (Some(foreign), _) => foreign.label.clone(),
        (None, Some(definition)) => definition.label.clone(),
        (None, None) => stage.stage_type.clone(),
    });
    lines.text("Name", sides, |stage| stage.name.clone());
    lines.text("Description", sides, |stage| stage.description.clone());
    fragment(&mut lines, sides.map(|stage| stage.fragment.as_deref()), catalog);
    lines.text("Produce events", sides, |stage| lines::switch(stage.events));
    lines.text("Required fields", sides, |stage| stage.required_fields.join("\n"));
    lines.text("Preconditions", sides, |stage| stage.preconditions.join("\n"));
    lines.text("On record error", sides, |stage| {
        let label = match stage.on_error {
            OnError::ToError => "Send to error",
            OnError::Discard => "Discard",
            OnError::StopPipeline => "Stop the pipeline",
        };
        label.to_owned()
    });
    let fields = definition(present).map_or(&[][..], |definition| &definition.fields);
    lines.settings("", fields, &before.settings, &after.settings);
    if let (Some(old), Some(new)) = (&before.foreign, &after.foreign) {
        lines.settings("Imported › ", &[], &old.source, &new.source);
    }
    lines.unsupported(&before.unsupported, &after.unsupported);
    section(part, present.title(), old, new, lines)
}

fn fragment(lines: &mut Lines, sides: [Option<&FragmentUse>; 2], catalog: &Catalog) {
    let version = |used: &FragmentUse| match &used.source {
        Some(source) => format!("{} v{}", used.document.name, source.number),
        None => used.document.name.clone(),
    };
    lines.text("Fragment version", sides, |used| used.map(version).unwrap_or_default());
    lines.text("Parameter prefix", sides, |used| used.map(|used| used.prefix.clone()).unwrap_or_default());
    if let [Some(old), Some(new)] = sides {
        for Section { title, status, lines: inner, .. } in between(&old.document, &new.document, catalog).sections {
            match status {
                Status::Added => lines.push("Inside", None, Some(title)),
                Status::Removed => lines.push("Inside", Some(title), None),
                Status::Changed => {
                    let within = |line: Line| Line { label: format!("Inside › {title} › {}", line.label), ..line };
                    lines.0.extend(inner.into_iter().map(within));
                }
            }
        }
    }
}

fn links(old: &Pipeline, new: &Pipeline, catalog: &Catalog) -> Lines {
    let missing_from = |document: &Pipeline, other: &Pipeline| -> Vec<String> {
        let kept: IndexSet<_> = links_of(other).collect();
        let name = |(from, to): (&Port, &String)| {
            format!("{} → {}", port_name(document, from), document.stage(to).map_or(to.as_str(), Stage::title))
        };
        links_of(document).filter(|link| !kept.contains(link)).map(name).collect()
    };
    let mut lines = Lines::default();
    missing_from(old, new).into_iter().for_each(|link| lines.push("Link", Some(link), None));
    missing_from(new, old).into_iter().for_each(|link| lines.push("Link", None, Some(link)));
    // A set-based stage can tell its inputs apart, so the order of its links matters too.
    let ordered = new.stages.iter().filter(|_| new.engine.is_set_based());
    for (before, after) in ordered.filter_map(|after| Some((old.stage(&after.id)?, after))) {
        for (at, (was, is)) in before.inputs.iter().zip(&after.inputs).enumerate() {
            if was != is && before.inputs.contains(is) {
                let name = catalog.input_names(after).get(at).cloned().unwrap_or_else(|| (at + 1).to_string());
                let label = format!("{}, input {name}", after.title());
                lines.push(&label, Some(port_name(old, was)), Some(port_name(new, is)));
            }
        }
    }
    lines
}

/// Each link, as its output and the id of the stage that it feeds.
pub(crate) fn links_of(document: &Pipeline) -> impl Iterator<Item = (&Port, &String)> {
    document.stages.iter().flat_map(|stage| stage.inputs.iter().map(|port| (port, &stage.id)))
}

fn port_name(document: &Pipeline, port: &Port) -> String {
    let stage = document.stage(&port.stage).map_or(port.stage.as_str(), Stage::title);
    if port.output == MAIN_OUTPUT { stage.to_owned() } else { format!("{stage} ({})", port.output) }
}

fn rule(old: Option<(&Rule, &Pipeline)>, new: Option<(&Rule, &Pipeline)>) -> Option<Section> {
    let (present, document) = new.or(old)?;
    let blank = Rule {
        enabled: !present.enabled,
        condition: String::new(),
        alert: String::new(),
        on: None,
        settings: Default::default(),
        ..present.clone()
    };
    let [before, after] = [old, new].map(|side| side.unwrap_or((&blank, document)));
    let sides = [before.0, after.0];
    let mut lines = Lines::default();
    lines.text("Kind", sides, |rule| rule.kind.label().to_owned());
    lines.text("Label", sides, |rule| rule.label.clone());
    lines.text("Enabled", sides, |rule| lines::switch(rule.enabled));
    if before.0.on != after.0.on {
        lines.text("Link", [before, after], |(rule, document)| {
            rule.on.as_ref().map(|port| port_name(document, port)).unwrap_or_default()
        });
    }
    lines.text("Condition", sides, |rule| rule.condition.clone());
    lines.text("Alert text", sides, |rule| rule.alert.clone());
    lines.settings("", &present.kind.fields(), &before.0.settings, &after.0.settings);
    let name = if present.label.is_empty() { &present.id } else { &present.label };
    section(Part::Rule(present.id.clone()), &format!("Rule: {name}"), old, new, lines)
}

fn moves(old: &Pipeline, new: &Pipeline) -> Vec<Move> {
    let moved = |stage: &Stage| {
        let (from, to) = (*old.layout.get(&stage.id)?, *new.layout.get(&stage.id)?);
        (from != to).then(|| Move { stage: stage.id.clone(), title: stage.title().to_owned(), from, to })
    };
    new.stages.iter().filter_map(moved).collect()
}
