//! Where a document can hold a secret, and the references that stand in for secrets in a stored one.
//!
//! The hub replaces each plain secret with a reference and files it with its [`Address`]. An engine walks the same
//! places before a run and gets each secret back only if the address is still the same, so that a reference cannot be
//! pointed at somebody else's server.

use std::collections::BTreeMap;
use std::ops::Range;

use serde_json::Value;

use crate::expression::{Template, contains_expression};
use crate::{Catalog, Field, Kind, Parameters, Pipeline, Settings, Stage, Unsupported, scalar_text};

const REFERENCE_PREFIX: &str = "millrace-secret:";

/// The settings that decide who receives a secret, with the parameters that they mention.
pub type Address = BTreeMap<String, String>;

pub fn reference(id: &str) -> String {
    format!("{REFERENCE_PREFIX}{id}")
}

/// The id of the secret that this value stands for, if it is a reference.
pub fn referenced_id(value: &str) -> Option<&str> {
    value.strip_prefix(REFERENCE_PREFIX)
}

/// A place that holds a secret, in plain text or by reference.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Slot {
    pub stage: Option<String>,
    /// In the notation of [`crate::Issue::field`].
    pub field: String,
    pub value: String,
    pub address: Address,
}

/// Every slot of the document, in a fixed order.
pub fn slots(pipeline: &Pipeline, catalog: &Catalog) -> Vec<Slot> {
    let mut found = Vec::new();
    replace(&mut pipeline.clone(), catalog, |slot| {
        found.push(slot);
        None
    });
    found
}

/// Offers each slot, in the order of [`slots`], and stores any value that is returned in its place.
pub fn replace(pipeline: &mut Pipeline, catalog: &Catalog, mut visit: impl FnMut(Slot) -> Option<String>) {
    let before = pipeline.clone();
    let mut walker = Walker { visit: &mut visit, stage: None, address: Address::new() };
    for (name, value) in &mut pipeline.parameters {
        let users = before.stages.iter().filter(|stage| mentions(stage, name));
        walker.address = users.flat_map(|stage| qualified_address(stage, &before.parameters, catalog)).collect();
        let feeds_secret =
            || before.stages.iter().any(|stage| secret_texts(stage, catalog).any(|text| uses(&text, name)));
        walker.text(&format!("parameters.{name}"), value, is_secret_name(name) || feeds_secret());
    }
    walker.address = Address::new();
    walker.settings("", &mut pipeline.settings, &catalog.pipeline_settings);
    walker.kept(&mut pipeline.unsupported, &before.parameters);
    walker.address = Address::new();
    for (at, rule) in pipeline.rules.iter_mut().enumerate() {
        walker.settings(&format!("rules[{at}]."), &mut rule.settings, &[]);
    }
    for stage in &mut pipeline.stages {
        walker.stage = Some(stage.id.clone());
        walker.address = address_of(stage, &before.parameters, catalog);
        let fields = fields_of(stage, catalog);
        walker.settings("", &mut stage.settings, fields);
        if let Some(foreign) = &mut stage.foreign {
            walker.settings("foreign.source.", &mut foreign.source, &[]);
        }
        walker.kept(&mut stage.unsupported, &before.parameters);
    }
}

struct Walker<'a> {
    visit: &'a mut dyn FnMut(Slot) -> Option<String>,
    stage: Option<String>,
    address: Address,
}

impl Walker<'_> {
    fn kept(&mut self, kept: &mut [Unsupported], parameters: &Parameters) {
        for (at, entry) in kept.iter_mut().enumerate() {
            self.address = Address::new();
            collect_address("", &entry.settings, &[], parameters, &mut self.address);
            self.settings(&format!("unsupported[{at}]."), &mut entry.settings, &[]);
        }
    }

    fn settings(&mut self, prefix: &str, settings: &mut Settings, fields: &[Field]) {
        let pair_name = pair_name(settings);
        for (name, value) in settings {
            let kind = fields.iter().find(|field| field.name == *name).map(|field| &field.kind);
            let meaning = pair_name.as_deref().filter(|_| name == "value").unwrap_or(name);
            let is_secret = kind.map_or_else(|| is_secret_name(meaning), |kind| *kind == Kind::Secret);
            self.value(&format!("{prefix}{name}"), value, kind, is_secret);
        }
    }

    fn value(&mut self, place: &str, value: &mut Value, kind: Option<&Kind>, is_secret: bool) {
        match value {
            Value::String(text) => self.text(place, text, is_secret),
            Value::Number(number) if is_secret => {
                let (plain, mut text) = (number.to_string(), number.to_string());
                self.text(place, &mut text, true);
                if text != plain {
                    *value = Value::String(text);
                }
            }
            Value::Array(items) => {
                for (at, item) in items.iter_mut().enumerate() {
                    self.value(&format!("{place}[{at}]"), item, kind, is_secret);
                }
            }
            Value::Object(row) => self.settings(&format!("{place}."), row, columns_of(kind)),
            _ => {}
        }
    }

    fn text(&mut self, place: &str, text: &mut String, is_secret: bool) {
        let mut address = self.address.clone();
        let is_plain_secret = is_secret && !text.is_empty() && !is_indirect(text);
        let spans = if is_plain_secret || referenced_id(text).is_some() {
            std::iter::once(0..text.len()).collect()
        } else {
            // Only the password is taken out of a URL. The rest stays readable, and is part of the address.
            address.insert("own URL".to_owned(), without_passwords(text));
            password_spans(text)
        };
        for span in spans.into_iter().rev() {
            let (stage, value) = (self.stage.clone(), text[span.clone()].to_owned());
            let slot = Slot { stage, field: place.to_owned(), value, address: address.clone() };
            if let Some(replacement) = (self.visit)(slot) {
                text.replace_range(span, &replacement);
            }
        }
    }
}

fn fields_of<'a>(stage: &Stage, catalog: &'a Catalog) -> &'a [Field] {
    catalog.stage(&stage.stage_type).filter(|_| stage.foreign.is_none()).map_or(&[], |definition| &definition.fields)
}

fn columns_of(kind: Option<&Kind>) -> &[Field] {
    match kind {
        Some(Kind::Table { columns }) => columns,
        _ => &[],
    }
}

/// Imported maps are lists of `{key, value}` or `{name, value}`, in which the first says what the second is.
fn pair_name(row: &Settings) -> Option<String> {
    row.get("key").or_else(|| row.get("name")).and_then(scalar_text)
}

fn address_of(stage: &Stage, parameters: &Parameters, catalog: &Catalog) -> Address {
    let mut address = Address::from([("type".to_owned(), stage.stage_type.clone())]);
    collect_address("", &stage.settings, fields_of(stage, catalog), parameters, &mut address);
    address
}

fn qualified_address(stage: &Stage, parameters: &Parameters, catalog: &Catalog) -> Address {
    let entries = address_of(stage, parameters, catalog).into_iter();
    entries.map(|(name, value)| (format!("{}.{name}", stage.id), value)).collect()
}

fn collect_address(
    prefix: &str,
    settings: &Settings,
    fields: &[Field],
    parameters: &Parameters,
    address: &mut Address,
) {
    for (name, value) in settings {
        let field = fields.iter().find(|field| field.name == *name);
        let place = format!("{prefix}{name}");
        if field.map_or_else(|| is_address_name(name), |field| field.address) {
            add_to_address(place, scalar_text(value).unwrap_or_else(|| value.to_string()), parameters, address);
        } else if let Value::Array(rows) = value {
            let columns = columns_of(field.map(|field| &field.kind));
            for (at, row) in rows.iter().enumerate().filter_map(|(at, row)| Some((at, row.as_object()?))) {
                collect_address(&format!("{place}[{at}]."), row, columns, parameters, address);
            }
        }
    }
}

fn add_to_address(place: String, text: String, parameters: &Parameters, address: &mut Address) {
    address.insert(place, without_passwords(&text));
    for (name, value) in parameters.iter().filter(|(name, _)| !is_secret_name(name) && uses(&text, name)) {
        let place = format!("parameters.{name}");
        if !address.contains_key(&place) {
            add_to_address(place, value.clone(), parameters, address);
        }
    }
}

fn secret_texts<'a>(stage: &'a Stage, catalog: &'a Catalog) -> impl Iterator<Item = String> + 'a {
    let fields = fields_of(stage, catalog);
    stage.settings.iter().filter_map(move |(name, value)| {
        let field = fields.iter().find(|field| field.name == *name);
        field.map_or_else(|| is_secret_name(name), |field| field.kind == Kind::Secret).then(|| scalar_text(value))?
    })
}

fn mentions(stage: &Stage, parameter: &str) -> bool {
    fn in_value(value: &Value, parameter: &str) -> bool {
        match value {
            Value::String(text) => uses(text, parameter),
            Value::Array(items) => items.iter().any(|item| in_value(item, parameter)),
            Value::Object(row) => row.values().any(|item| in_value(item, parameter)),
            _ => false,
        }
    }
    stage.settings.values().any(|value| in_value(value, parameter))
        || stage.preconditions.iter().any(|text| uses(text, parameter))
}

fn uses(text: &str, parameter: &str) -> bool {
    text.contains(parameter)
        && Template::parse(text).is_ok_and(|template| template.names().iter().any(|name| name.name == parameter))
}

/// Whether the text only says where the secret is to be found, as `${PASSWORD}` does.
pub fn is_indirect(text: &str) -> bool {
    let looks_up = |template: Template| !template.names().is_empty() || !template.calls().is_empty();
    contains_expression(text) && Template::parse(text).is_ok_and(looks_up)
}

/// Whether a setting or parameter of this name is likely to hold a credential.
pub fn is_secret_name(name: &str) -> bool {
    const ENDINGS: [&str; 17] = [
        "password",
        "passwd",
        "pwd",
        "passphrase",
        "secret",
        "token",
        "apikey",
        "accesskey",
        "secretkey",
        "privatekey",
        "accountkey",
        "saskey",
        "keycontent",
        "keyplaintext",
        "credentialsfilecontent",
        "authorization",
        "pass",
    ];
    let name = squeezed(name);
    ENDINGS.iter().any(|ending| name.ends_with(ending)) && !name.ends_with("bypass")
}

fn is_address_name(name: &str) -> bool {
    const ENDINGS: [&str; 13] = [
        "host",
        "hosts",
        "hostname",
        "port",
        "url",
        "uri",
        "uris",
        "endpoint",
        "address",
        "account",
        "brokerlist",
        "connectionstring",
        "servers",
    ];
    let name = squeezed(name);
    ENDINGS.iter().any(|ending| name.ends_with(ending))
}

fn squeezed(name: &str) -> String {
    name.chars().filter(char::is_ascii_alphabetic).map(|letter| letter.to_ascii_lowercase()).collect()
}

/// Where the passwords are, in a one-line `scheme://user:password@host` or in its options such as `password=`.
fn password_spans(text: &str) -> Vec<Range<usize>> {
    let is_url = |(scheme, _): &(&str, &str)| !scheme.contains(char::is_whitespace) && !text.contains('\n');
    let Some((_, rest)) = text.split_once("://").filter(is_url) else { return Vec::new() };
    let authority = rest.split(['/', '?', ';']).next().unwrap_or_default();
    let in_authority = authority.rsplit_once('@').and_then(|(login, _)| login.split_once(':')).map(|(_, value)| value);
    let options = rest[authority.len()..].split(['?', '&', ';']).skip(1).filter_map(|option| option.split_once('='));
    let in_options = options.filter(|(name, _)| is_secret_name(name)).map(|(_, value)| value);
    let span = |value: &str| {
        let start = value.as_ptr().addr() - text.as_ptr().addr();
        start..start + value.len()
    };
    in_authority
        .into_iter()
        .chain(in_options)
        .filter(|value| !value.is_empty() && !is_indirect(value))
        .map(span)
        .collect()
}

/// Reads the same before and after the passwords are sealed.
fn without_passwords(text: &str) -> String {
    let mut text = text.to_owned();
    password_spans(&text).into_iter().rev().for_each(|span| text.replace_range(span, ""));
    text
}
