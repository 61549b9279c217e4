//! Secrets under a misspelt name, which nothing else takes for secrets. A comparison must not show them.

use millrace_model::secrets::{LEFT_OUT, is_indirect, is_secret_name};
use millrace_model::{Catalog, Field, Kind, Pipeline, Settings, Stage, closest};
use serde_json::Value;

const USUAL_NAMES: [&str; 5] = ["password", "passphrase", "secret", "token", "api_key"];

/// The two sides of a comparison, with [`LEFT_OUT`] for each value that was probably meant as a secret.
pub fn without_stray_secrets([old, new]: [&Pipeline; 2], catalog: &Catalog) -> [Pipeline; 2] {
    [(old, new), (new, old)].map(|(own, other)| {
        let mut document = own.clone();
        in_document(&mut document, Some(other), catalog.of(own.engine));
        document
    })
}

fn in_document(document: &mut Pipeline, other: Option<&Pipeline>, catalog: &Catalog) {
    if let Some(Pipeline { parameters: others, .. }) = other
        && others.keys().any(|name| is_secret_name(name) && !document.parameters.contains_key(name))
    {
        let own =
            document.parameters.iter_mut().filter(|(name, value)| !others.contains_key(*name) && !value.is_empty());
        own.for_each(|(_, value)| LEFT_OUT.clone_into(value));
    }
    in_settings(&mut document.settings, other.map(|other| &other.settings), &catalog.pipeline_settings);
    for stage in &mut document.stages {
        in_stage(stage, other.and_then(|other| other.stage(&stage.id)), catalog);
    }
    if let Some(stage) = &mut document.test_origin {
        in_stage(stage, other.and_then(|other| other.test_origin.as_ref()), catalog);
    }
}

fn in_stage(stage: &mut Stage, other: Option<&Stage>, catalog: &Catalog) {
    let fields = catalog.stage(&stage.stage_type).map_or(&[][..], |definition| &definition.fields);
    in_settings(&mut stage.settings, other.map(|other| &other.settings), fields);
    if let Some(used) = &mut stage.fragment {
        in_document(&mut used.document, other.and_then(|other| Some(&other.fragment.as_ref()?.document)), catalog);
    }
}

fn in_settings(settings: &mut Settings, other: Option<&Settings>, fields: &[Field]) {
    let kind_of = |name: &str| fields.iter().find(|field| field.name == name).map(|field| &field.kind);
    let is_secret = |name: &str| kind_of(name).map_or_else(|| is_secret_name(name), |kind| *kind == Kind::Secret);
    let lost_one = other.is_some_and(|other| other.keys().any(|name| is_secret(name) && !settings.contains_key(name)));
    let secret_names =
        || fields.iter().map(|field| field.name.as_str()).filter(|name| is_secret(name)).chain(USUAL_NAMES);
    for (name, value) in settings {
        let before = other.and_then(|other| other.get(name));
        let last_word = name.rsplit(['_', '-', '.']).next().unwrap_or_default();
        let is_misspelt = || [name.as_str(), last_word].iter().any(|word| closest(word, secret_names()).is_some());
        match (kind_of(name), value) {
            (Some(Kind::Table { columns }), Value::Array(rows)) => {
                for (at, row) in rows.iter_mut().enumerate() {
                    let Some(row) = row.as_object_mut() else { continue };
                    in_settings(row, before.and_then(|rows| rows.get(at)?.as_object()), columns);
                }
            }
            (Some(_), _) => {}
            (None, Value::String(text)) if text.is_empty() || is_indirect(text) => {}
            (None, value) if (lost_one && before.is_none()) || is_misspelt() => *value = LEFT_OUT.into(),
            (None, _) => {}
        }
    }
}
