//! Marks each place that wants a secret, whether the export held one there or had it stripped.

use millrace_model::expression::{Literal, NodeKind, Part, Template};
use millrace_model::secrets::{LEFT_OUT, needed};
use millrace_model::{Catalog, Issue, Pipeline, PipelineKind};
use serde_json::{Value, json};

const LOOKUP: &str = "credential:get(";
const STAND_IN: &str = "stand-in";

pub fn leave_out(original: &Pipeline, catalog: &Catalog) -> serde_json::Result<Pipeline> {
    let mut document: Pipeline = serde_json::from_value(millrace_import::without_credentials(original, catalog))?;
    for used in document.stages.iter_mut().filter_map(|stage| stage.fragment.as_mut()) {
        mark_blanks(&mut used.document, catalog);
    }
    mark_blanks(&mut document, catalog);
    Ok(document)
}

fn mark_blanks(document: &mut Pipeline, catalog: &Catalog) {
    let marked = millrace_model::secrets::left_out(document);
    for Issue { stage, field, .. } in needed(document, catalog).into_iter().filter(|issue| !marked.contains(issue)) {
        let field = field.unwrap_or_default();
        match (stage.and_then(|id| document.stage_mut(&id)), field.strip_prefix("parameters.")) {
            (Some(stage), _) => drop(stage.settings.insert(field, LEFT_OUT.into())),
            (None, Some(name)) => drop(document.parameters.insert(name.to_owned(), LEFT_OUT.to_owned())),
            (None, None) => drop(document.settings.insert(field, LEFT_OUT.into())),
        }
    }
    // Each pipeline gives them values, so nobody need be asked for a fragment's own.
    let defaults = document.parameters.values_mut().filter(|_| document.kind == PipelineKind::Fragment);
    defaults.filter(|value| value.contains(LEFT_OUT)).for_each(String::clear);
}

/// A stage that lacks a secret is not built, which would hide its other faults.
pub fn with_stand_ins(document: &Pipeline) -> serde_json::Result<Pipeline> {
    let mut document = json!(document);
    each_text(&mut document, &mut |text| match credential_in(text) {
        Some(_) => STAND_IN.clone_into(text),
        None if text.contains(LEFT_OUT) => *text = text.replace(LEFT_OUT, STAND_IN),
        None => {}
    });
    serde_json::from_value(document)
}

/// The names that it asks a credential store for.
pub fn credentials(document: &Pipeline) -> Vec<String> {
    let mut names = Vec::new();
    each_text(&mut json!([document.parameters, document.settings, document.stages]), &mut |text| {
        let new = credential_in(text).filter(|name| !names.contains(name));
        names.extend(new);
    });
    names
}

/// The name in a text that is one call of `credential:get`. One that is computed is given as it is written.
fn credential_in(text: &str) -> Option<String> {
    let template = Template::parse(text.contains(LOOKUP).then_some(text)?).ok()?;
    let [Part::Expression(call)] = template.parts.as_slice() else { return None };
    let NodeKind::Call { name, arguments } = &call.kind else { return None };
    let last = arguments.get(2).filter(|_| LOOKUP.strip_suffix('(') == Some(name))?;
    Some(match &last.kind {
        NodeKind::Literal(Literal::String(name)) => name.clone(),
        _ => format!("${{{}}}", &text[last.span.clone()]),
    })
}

fn each_text(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| each_text(item, visit)),
        Value::Object(row) => row.values_mut().for_each(|item| each_text(item, visit)),
        _ => {}
    }
}
