//! Writes the references of the stages from the definitions.

use std::path::Path;

use millrace_model::{EngineType, Field, Kind, Role, scalar_text};
use millrace_stage::{About, Entry, Example, Json};
use millrace_trials::definitions::lone_stage;

const INTRODUCTION: &str =
    "<!-- Made from the stages' definitions. To rewrite it: UPDATE_DOCS=1 cargo test --test cli reference -->

Settings go by the names that a pipeline's YAML uses. One that is left out has its default.";

#[test]
fn the_reference_is_up_to_date() {
    let mut blocks = vec!["# Stages".to_owned(), INTRODUCTION.to_owned()];
    let stages = crate::stages::all();
    blocks.extend(reference(&stages, |about| about.label.to_owned(), |about| format!(", library `{}`", about.library)));
    assert_current("stages.md", &blocks);
}

#[test]
fn the_reference_of_set_based_stages_is_up_to_date() {
    let [spark, warehouse] = [EngineType::Transformer, EngineType::Snowflake].map(millrace_sql::registry);
    let mut blocks = vec!["# Stages of set-based pipelines".to_owned(), INTRODUCTION.to_owned()];
    let title = |about: &About| match spark.entries().iter().filter(|other| other.about.label == about.label).count() {
        1 => about.label.to_owned(),
        _ => format!("{} {}", about.label, format!("{:?}", about.role).to_lowercase()),
    };
    let place =
        |about: &About| if warehouse.get(about.stage_type).is_some() { "" } else { ", on Spark only" }.to_owned();
    blocks.extend(reference(spark.entries(), title, place));
    let [of_spark, of_warehouse] = [&spark, &warehouse].map(|registry| &registry.catalog().pipeline_settings);
    let own = |fields: &[Field], others: &[Field], are_shared| {
        settings(&fields.iter().filter(|field| others.contains(field) == are_shared).cloned().collect::<Vec<_>>())
    };
    blocks.extend(["## The pipeline".to_owned()].into_iter().chain(own(of_spark, of_warehouse, true)));
    blocks.extend(["### On Spark".to_owned()].into_iter().chain(own(of_spark, of_warehouse, false)));
    blocks.extend(["### In a warehouse".to_owned()].into_iter().chain(own(of_warehouse, of_spark, false)));
    assert_current("transformer-stages.md", &blocks);
}

fn assert_current(name: &str, blocks: &[String]) {
    let (path, page) = (Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(name), blocks.join("\n\n") + "\n");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        std::fs::write(&path, &page).unwrap();
    }
    let is_current = std::fs::read_to_string(&path).unwrap().replace('\r', "") == page;
    assert!(is_current, "docs/{name} is stale. Run this test with UPDATE_DOCS=1.");
}

#[test]
fn no_two_libraries_share_a_name_of_a_stage() {
    millrace_trials::definitions::check(crate::stages::all());
}

fn reference(stages: &[Entry], title: impl Fn(&About) -> String, place: impl Fn(&About) -> String) -> Vec<String> {
    let mut entries: Vec<_> = stages.iter().collect();
    entries.sort_by_key(|entry| entry.about.role);
    let contents = entries.iter().map(|Entry { about, definition, .. }| {
        let anchor = title(about).to_lowercase().replace(' ', "-");
        format!("| [{}](#{anchor}) | {:?} | {} |", about.label, about.role, definition.summary)
    });
    let mut blocks = vec![table("| Stage | Role | What it does |", contents)];
    for entry in entries {
        let Entry { about, definition, .. } = entry;
        blocks.push(format!("## {}", title(about)));
        blocks.push(format!("{} Type `{}`{}.", definition.summary, about.stage_type, place(about)));
        blocks.push(definition.help.clone());
        if !definition.events.is_empty() {
            blocks.push(format!("Its [events](pipelines.md#events) are of type `{}`.", definition.events.join("`, `")));
        }
        if !definition.fields.is_empty() {
            blocks.extend(settings(&definition.fields));
        }
        blocks.extend(entry.examples.iter().flat_map(|shown| example(entry, shown)));
    }
    blocks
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
