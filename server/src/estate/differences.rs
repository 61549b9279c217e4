//! What a step changes, setting by setting. Only what an estate shows is quoted, so no secret is.

use std::collections::HashMap;

use millrace_model::diff::{self, Line, Part, Section, Status};
use millrace_model::secrets::LEFT_OUT;
use millrace_model::{Catalog, Pipeline, scalar_text};
use millrace_protocol::estate::EstateDifference;
use serde::Serialize;
use serde_json::{Value, json};

use super::omissions;
use super::strays::without_stray_secrets;

pub fn one(setting: &str, old: Option<&str>, new: Option<&str>) -> EstateDifference {
    let text = |side: Option<&str>| side.filter(|text| !text.is_empty()).map(str::to_owned);
    EstateDifference { setting: setting.to_owned(), old: text(old), new: text(new) }
}

pub fn of_documents(old: &Pipeline, new: &Pipeline, catalog: &Catalog) -> Vec<EstateDifference> {
    let [old, new] = &without_stray_secrets([old, new], catalog);
    let (found, mut all) = (diff::between(old, new, catalog), Vec::new());
    for Section { part, title, status, lines } in &found.sections {
        match status {
            Status::Added => all.push(one(title, None, Some("added"))),
            Status::Removed => all.push(one(title, None, Some("removed"))),
            Status::Changed => {}
        }
        for Line { label, old, new } in lines.iter().filter(|_| *status != Status::Removed) {
            all.push(match (part, old.as_deref(), new.as_deref()) {
                (Part::Links, None, link) => one("Link added", None, link),
                (Part::Links, link, None) => one("Link removed", None, link),
                (_, old, new) => one(&format!("{title} › {label}"), old, new),
            });
        }
    }
    let moved: Vec<_> = found.moves.iter().map(|moved| moved.title.as_str()).collect();
    all.extend((!moved.is_empty()).then(|| one("Moved on the canvas", None, Some(&moved.join(", ")))));
    all
}

/// Of a job, a template or a schedule. A new one has no `old`.
pub fn of_specs<T: Serialize>(old: Option<&T>, new: &T) -> Vec<EstateDifference> {
    let [old, new] = [json!(old), json!(new)].map(settings);
    let gone = old.iter().filter(|(name, _)| new.iter().all(|(other, _)| other != name));
    let value = |side: &[(String, String)], name: &str| side.iter().find(|it| it.0 == name).map(|it| it.1.clone());
    let difference = |(name, _): &(String, String)| EstateDifference {
        setting: name.clone(),
        old: value(&old, name),
        new: value(&new, name),
    };
    new.iter().chain(gone).map(difference).filter(|it| it.old != it.new && it.setting != "name").collect()
}

/// The secrets that others have replaced. `stored` is the thing before and after, and `shown` how it then looks.
pub fn of_secrets<T: Serialize>(stored: [&T; 2], shown: [&T; 2]) -> Vec<EstateDifference> {
    let by_name = |thing: &T| -> HashMap<_, _> {
        omissions::texts(thing).into_iter().map(|(place, text)| (place.name, text)).collect()
    };
    let ([old, new], [old_look, new_look]) = (stored.map(by_name), shown.map(by_name));
    let is_replaced = |name: &String| old.get(name) != new.get(name) && old_look.get(name) == new_look.get(name);
    let names = omissions::left_out(shown[1]).into_iter().map(|place| place.name);
    let difference =
        |name: String| match [&old, &new].map(|side| side.get(&name).is_some_and(|it| !it.contains(LEFT_OUT))) {
            [false, _] => one(&name, None, Some("a secret, where the hub had none")),
            [true, false] => one(&name, Some("a secret"), None),
            [true, true] => one(&name, Some("a secret"), Some("another secret")),
        };
    names.filter(is_replaced).map(difference).collect()
}

fn settings(spec: Value) -> Vec<(String, String)> {
    let text = |value: &Value| match value {
        Value::Array(items) => items.iter().filter_map(scalar_text).collect::<Vec<_>>().join(", "),
        other => scalar_text(other).unwrap_or_default(),
    };
    let mut all = Vec::new();
    for (name, value) in spec.as_object().into_iter().flatten() {
        match value.as_object() {
            Some(members) => all.extend(members.iter().map(|(inner, value)| (format!("{name}.{inner}"), text(value)))),
            None => all.push((name.clone(), text(value))),
        }
    }
    all
}
