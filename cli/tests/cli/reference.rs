//! Writes docs/stages.md from the definitions.

use std::path::Path;

use millrace_model::{Field, Kind, Role, scalar_text};
use millrace_stage::{Entry, Example, Json};
use millrace_trials::definitions::lone_stage;

const INTRODUCTION: &str = "# Stages

<!-- Made from the stages' definitions. To rewrite it: UPDATE_DOCS=1 cargo test --test cli reference -->

Settings go by the names that a pipeline's YAML uses. One that is left out has its default.";

#[test]
fn the_reference_is_up_to_date() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/stages.md");
    let reference = reference();
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &reference).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).unwrap().replace('\r', "") == reference;
    assert!(is_current, "docs/stages.md is stale. Run this test with UPDATE_DOCS=1.");
}

#[test]
fn no_two_libraries_share_a_name_of_a_stage() {
    millrace_trials::definitions::check(crate::stages::all());
}

fn reference() -> String {
    let stages = crate::stages::all();
    let mut entries: Vec<_> = stages.iter().collect();
    entries.sort_by_key(|entry| entry.about.role);
    let contents = entries.iter().map(|Entry { about, definition, .. }| {
        let anchor = about.label.to_lowercase().replace(' ', "-");
        format!("| [{}](#{anchor}) | {:?} | {} |", about.label, about.role, definition.summary)
    });
    let mut blocks = vec![INTRODUCTION.to_owned(), table("| Stage | Role | What it does |", contents)];
    for entry in entries {
        let Entry { about, definition, .. } = entry;
        blocks.push(format!("## {}", about.label));
        blocks.push(format!("{} Type `{}`, library `{}`.", definition.summary, about.stage_type, about.library));
        blocks.push(definition.help.clone());
        if !definition.events.is_empty() {
            blocks.push(format!("Its [events](pipelines.md#events) are of type `{}`.", definition.events.join("`, `")));
        }
        if !definition.fields.is_empty() {
            blocks.extend(settings(&definition.fields));
        }
        blocks.extend(entry.examples.iter().flat_map(|shown| example(entry, shown)));
    }
    blocks.join("\n\n") + "\n"
}

fn table(heading: &str, rows: impl Iterator<Item = String>) -> String {
    [heading.to_owned(), "|---|---|---|".to_owned()].into_iter().chain(rows).collect::<Vec<_>>().join("\n")
}

fn settings(fields: &[Field]) -> Vec<String> {
    let row =
        |field: &Field| format!("| `{}` | {} | {} |", field.name, default(field), meaning(field).replace('|', "\\|"));
    let mut blocks = vec![table("| Setting | Default | Meaning |", fields.iter().map(row))];
    let mut earlier: Option<(&str, &[Field])> = None;
    for field in fields {
        let Kind::Table { columns } = &field.kind else { continue };
        // Columns that the table before has too are not spelt out again.
        let is_shared = |column: &&Field| earlier.is_some_and(|(_, before)| before.contains(column));
        let (shared, own): (Vec<_>, Vec<_>) = columns.iter().partition(is_shared);
        blocks.push(match (earlier, shared.first()) {
            (Some((name, _)), Some(first)) => {
                format!("Each row of `{}` has the columns of `{name}` from `{}` on, and:", field.name, first.name)
            }
            _ => format!("Each row of `{}`:", field.name),
        });
        blocks.extend(settings(&own.into_iter().cloned().collect::<Vec<_>>()));
        earlier = Some((&field.name, columns));
    }
    blocks
}

fn default(field: &Field) -> String {
    match field.default.as_ref().map(scalar_text) {
        Some(Some(text)) if text.is_empty() => String::new(),
        Some(Some(text)) if !text.contains('\n') => format!("`{}`", text.replace('|', "\\|")),
        Some(_) => "a sample".to_owned(),
        None if field.required => "required".to_owned(),
        None => String::new(),
    }
}

fn meaning(field: &Field) -> String {
    let mut sentences = vec![field.help.replace('\n', " ")];
    if let Kind::Choice { options } = &field.kind {
        sentences.push(format!("One of {}.", either(options.iter().map(|option| option.value.clone()))));
    }
    let conditions = field.when.iter().map(|condition| {
        if condition.any_of == [""] {
            return format!("`{}` is blank", condition.field);
        }
        format!(
            "`{}` is {}",
            condition.field,
            either(condition.any_of.iter().filter_map(|value: &Json| scalar_text(value)))
        )
    });
    if !field.when.is_empty() {
        sentences.push(format!("Applies if {}.", conditions.collect::<Vec<_>>().join(" and ")));
    }
    sentences.join(" ")
}

fn either(values: impl Iterator<Item = String>) -> String {
    let mut quoted: Vec<_> = values.map(|value| format!("`{value}`")).collect();
    let last = quoted.pop().unwrap_or_default();
    if quoted.is_empty() { last } else { format!("{} or {last}", quoted.join(", ")) }
}

fn example(entry: &Entry, example: &Example) -> Vec<String> {
    if example.settings.is_empty() && example.outputs.is_empty() {
        return Vec::new();
    }
    let fenced = |language, text: &str| format!("```{language}\n{}\n```", text.trim().replace('\r', ""));
    let mut blocks = vec![format!("### {}", example.title), fenced("yaml", example.settings)];
    if !example.input.is_empty() {
        blocks.extend(["Input:".to_owned(), fenced("text", example.input)]);
    }
    let names = entry.definition.output_names(&lone_stage(entry.about.stage_type, example.settings).stages[0].settings);
    for (at, output) in example.outputs.iter().enumerate() {
        blocks.push(match entry.about.role {
            Role::Destination => "Written:".to_owned(),
            _ if names.len() > 1 => format!("Output `{}`:", names[at]),
            _ => "Output:".to_owned(),
        });
        blocks.push(fenced("text", output));
    }
    blocks
}
