//! Who would receive a secret.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::signs::{is_address_name, is_secret_name, without_passwords};
use super::{Address, columns_of, fields_of, holds_secrets};
use crate::expression::{Template, contains_expression};
use crate::{Catalog, CustomType, Field, FragmentUse, Parameters, Pipeline, Settings, Stage, scalar_text};

/// What reads a parameter.
#[derive(Default)]
pub struct Readers {
    pub address: Address,
    /// One of them takes it for a secret.
    pub want_secret: bool,
}

impl Readers {
    /// `values` are the parameters in force, which inside a box are not the document's own.
    pub fn of(parameter: &str, pipeline: &Pipeline, values: &Parameters, catalog: &Catalog) -> Self {
        let mut readers = Self::default();
        readers.add(parameter, pipeline, values, catalog);
        readers
    }

    fn add(&mut self, parameter: &str, pipeline: &Pipeline, values: &Parameters, catalog: &Catalog) {
        for name in with_aliases(parameter, values) {
            for value in values.values().filter(|value| uses(value, name) && **value != format!("${{{name}}}")) {
                self.address.insert(value.replace(name, ""), "alias".to_owned());
            }
            for stage in pipeline.stages.iter().chain(&pipeline.test_origin).chain([&pipeline.settings_as_stage()]) {
                let mentions = mentions(stage, name, catalog);
                if !mentions.is_empty() {
                    let secrets = secret_texts(&stage.settings, fields_of(stage, catalog));
                    self.want_secret |= secrets.iter().any(|text| uses(text, name));
                    // Not by its id, so that a copy of a reader, or one in a box, has the same address.
                    self.address
                        .insert(json!([address_of(stage, values, catalog), mentions]).to_string(), "reader".to_owned());
                }
                if let Some(used) = &stage.fragment
                    && let Some(inner) = name.strip_prefix(&used.prefix)
                {
                    self.add(inner, &used.document, &values_in(used, values), catalog);
                }
            }
            if pipeline.rules.iter().any(|rule| uses(&rule.condition, name) || uses(&rule.alert, name)) {
                self.address.insert("rules".to_owned(), "reader".to_owned());
            }
        }
    }
}

/// A fragment's parameters with the values that its host gives them.
pub fn values_in(used: &FragmentUse, host: &Parameters) -> Parameters {
    let value = |(name, default): (&String, &String)| match host.get(&format!("{}{name}", used.prefix)) {
        // It names the host's parameters, so it is not the default even where it is spelt alike.
        Some(given) if contains_expression(given) => (name.clone(), format!("host {given} {}", spelt_out(given, host))),
        given => (name.clone(), given.unwrap_or(default).clone()),
    };
    used.document.parameters.iter().map(value).collect()
}

fn spelt_out(text: &str, parameters: &Parameters) -> String {
    let mut address = Address::new();
    add_to_address(String::new(), text.to_owned(), parameters, &mut address);
    address.into_values().collect::<Vec<_>>().join(" ")
}

/// A parameter, and those whose values lead to it.
fn with_aliases<'a>(parameter: &'a str, values: &'a Parameters) -> Vec<&'a str> {
    let mut names = vec![parameter];
    while let Some((alias, _)) = values
        .iter()
        .find(|(alias, value)| !names.contains(&alias.as_str()) && names.iter().any(|name| uses(value, name)))
    {
        names.push(alias);
    }
    names
}

pub fn address_of(stage: &Stage, parameters: &Parameters, catalog: &Catalog) -> Address {
    let stage_type =
        CustomType::parse(&stage.stage_type).map_or_else(|| stage.stage_type.clone(), CustomType::unversioned);
    let mut address = Address::from([("type".to_owned(), stage_type)]);
    collect_address("", &stage.settings, fields_of(stage, catalog), parameters, &mut address);
    address
}

pub fn collect_address(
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

fn secret_texts(settings: &Settings, fields: &[Field]) -> Vec<String> {
    let mut texts = Vec::new();
    for (name, value) in settings {
        let kind = fields.iter().find(|field| field.name == *name).map(|field| &field.kind);
        let is_secret = kind.map_or_else(|| is_secret_name(name), holds_secrets);
        for item in value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice) {
            match item {
                Value::Object(row) => texts.extend(secret_texts(row, columns_of(kind))),
                _ => texts.extend(scalar_text(item).filter(|_| is_secret)),
            }
        }
    }
    texts
}

/// The texts that read the parameter, each with its setting. A new one, even in the same stage, could give it away.
fn mentions(stage: &Stage, parameter: &str, catalog: &Catalog) -> BTreeSet<String> {
    fn texts(value: &Value) -> Vec<&String> {
        match value {
            Value::String(text) => vec![text],
            Value::Array(items) => items.iter().flat_map(texts).collect(),
            Value::Object(row) => row.values().flat_map(texts).collect(),
            _ => Vec::new(),
        }
    }
    let in_settings =
        stage.settings.iter().flat_map(|(name, value)| texts(value).into_iter().map(|text| (&**name, text)));
    let all = in_settings.chain(stage.preconditions.iter().map(|text| ("preconditions", text)));
    let reading = all.filter(|(_, text)| uses(text, parameter));
    let fields = fields_of(stage, catalog);
    // Without the parameter's name, which a box changes. An address setting is spelt out in the address already.
    let describe = |(name, text): (&str, &String)| match fields.iter().any(|field| field.name == name && field.address)
    {
        true => name.to_owned(),
        false => format!("{name} {}", text.replace(parameter, "")),
    };
    reading.map(describe).collect()
}

fn uses(text: &str, parameter: &str) -> bool {
    text.contains(parameter)
        && Template::parse(text).is_ok_and(|template| template.names().iter().any(|name| name.name == parameter))
}
