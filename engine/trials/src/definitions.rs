//! Every definition makes a form that works.

use std::collections::HashSet;

use millrace_model::{Field, Issue, Kind, Pipeline, Settings, codes, validate};
use millrace_stage::streamsets::Translation;
use millrace_stage::{Context, Entry, Json, Registry, json};

/// Each library's tests call this on its stages.
pub fn check(stages: Vec<Entry>) {
    let registry = &Registry::new(stages);
    each_stage_is_named_once_and_described(registry);
    each_stage_has_an_example_that_is_valid(registry);
    a_new_stage_lacks_only_what_is_required(registry);
    a_form_filled_with_its_placeholders_is_read_with_each_choice(registry);
    a_mapping_given_nothing_sets_only_what_the_form_has(registry);
}

/// A pipeline of one stage, whose settings are written as YAML.
pub fn lone_stage(stage_type: &str, settings: &str) -> Pipeline {
    let indented: String = settings.lines().map(|line| format!("      {line}\n")).collect();
    let settings = if settings.trim().is_empty() { " {}".to_owned() } else { format!("\n{indented}") };
    let text = format!("format: 1\nname: Test\nstages:\n  - id: it\n    type: {stage_type}\n    settings:{settings}");
    Pipeline::from_text(&text).unwrap_or_else(|error| panic!("{stage_type}: {error}"))
}

/// What validation says of a lone stage, its missing links aside.
pub fn faults_in_settings(registry: &Registry, pipeline: &Pipeline) -> Vec<Issue> {
    let verdict = validate(pipeline, registry.catalog());
    verdict.blockers().filter(|issue| issue.field.as_ref().is_some_and(|field| field != "inputs")).cloned().collect()
}

fn each_stage_has_an_example_that_is_valid(registry: &Registry) {
    for Entry { about, examples, .. } in registry.entries() {
        assert!(!examples.is_empty(), "{} has no example", about.label);
        for example in *examples {
            assert_eq!(
                faults_in_settings(registry, &lone_stage(about.stage_type, example.settings)),
                [],
                "{}",
                example.title
            );
        }
    }
}

fn each_stage_is_named_once_and_described(registry: &Registry) {
    let mut names = HashSet::new();
    for entry in registry.entries() {
        let about = entry.about;
        for name in [about.stage_type, about.label].iter().chain(about.streamsets) {
            assert!(names.insert(*name), "{name} is used twice");
        }
        assert!(entry.definition.summary.ends_with('.') && !entry.definition.help.is_empty(), "{}", about.label);
        check_form(about.label, &entry.definition.fields);
    }
}

fn check_form(place: &str, fields: &[Field]) {
    for (at, field) in fields.iter().enumerate() {
        let place = format!("{place}, {}", field.name);
        let earlier = |name: &str| fields[..at].iter().find(|other| other.name == name);
        assert!(earlier(&field.name).is_none(), "{place} is declared twice");
        for condition in &field.when {
            let sibling = earlier(&condition.field).unwrap_or_else(|| panic!("{place} depends on no earlier field"));
            let possible = alternatives(sibling);
            assert!(condition.any_of.iter().all(|value| possible.contains(value)), "{place} waits for {condition:?}");
        }
        if let Kind::Table { columns } = &field.kind {
            check_form(&place, columns);
        }
    }
}

fn a_new_stage_lacks_only_what_is_required(registry: &Registry) {
    for entry in registry.entries() {
        let faults = faults_in_settings(registry, &lone_stage(entry.about.stage_type, ""));
        assert!(faults.iter().all(|fault| fault.code == codes::REQUIRED), "{}: {faults:?}", entry.about.label);
    }
}

fn a_form_filled_with_its_placeholders_is_read_with_each_choice(registry: &Registry) {
    for entry in registry.entries() {
        let mut pipeline = lone_stage(entry.about.stage_type, "");
        for settings in variants(&entry.definition.fields) {
            let place = format!("{} with {}", entry.about.label, json!(settings));
            let fault = (entry.build)(&settings, &Context::default()).err();
            // A choice may call for a change in another setting, which is still at its default.
            let is_untouched = |name: &str| !settings.keys().any(|key| name.split('[').next() == Some(key));
            assert_eq!(
                fault.filter(|fault| fault.code == codes::REQUIRED || !is_untouched(&fault.field)),
                None,
                "{place}"
            );
            pipeline.stages[0].settings = settings;
            assert_eq!(faults_in_settings(registry, &pipeline), [], "{place}");
        }
    }
}

fn a_mapping_given_nothing_sets_only_what_the_form_has(registry: &Registry) {
    for entry in registry.entries() {
        let mut translation = Translation::new(1, Settings::new(), Vec::new());
        (entry.translate)(&mut translation);
        let translated = translation.finish();
        let is_declared = |name: &String| entry.definition.fields.iter().any(|field| field.name == *name);
        assert!(translated.settings.keys().all(is_declared), "{}: {translated:?}", entry.about.label);
        assert!(translated.unsupported.iter().all(|kept| kept.harmless), "{}: {translated:?}", entry.about.label);
    }
}

/// The form with its placeholders typed in, and again for each other value that a field offers.
fn variants(fields: &[Field]) -> Vec<Settings> {
    let base: Settings = fields.iter().filter_map(|field| Some((field.name.clone(), placeholder(field)?))).collect();
    let mut variants = vec![base.clone()];
    for field in fields {
        for value in alternatives(field) {
            let mut settings = base.clone();
            activate(field, fields, &mut settings);
            settings.insert(field.name.clone(), value);
            variants.push(settings);
        }
    }
    variants
}

fn placeholder(field: &Field) -> Option<Json> {
    match &field.kind {
        Kind::Table { .. } => alternatives(field).into_iter().next(),
        Kind::OutputName => Some(json!("1")),
        Kind::List { .. } => field.example.as_ref().map(|example| json!([example])),
        _ => field.example.as_ref().filter(|_| field.required && field.default.is_none()).map(|example| json!(example)),
    }
}

fn alternatives(field: &Field) -> Vec<Json> {
    match &field.kind {
        Kind::Connection { .. } => vec![json!("")],
        Kind::Boolean => vec![json!(false), json!(true)],
        Kind::Choice { options } => options.iter().map(|option| json!(option.value)).collect(),
        Kind::Table { columns } => variants(columns).into_iter().map(|row| json!([row])).collect(),
        Kind::List { .. } => Vec::new(),
        _ => field.example.iter().map(|example| json!(example)).collect(),
    }
}

fn activate(field: &Field, siblings: &[Field], settings: &mut Settings) {
    for condition in &field.when {
        activate(siblings.iter().find(|sibling| sibling.name == condition.field).unwrap(), siblings, settings);
        settings.insert(condition.field.clone(), condition.any_of[0].clone());
    }
}
