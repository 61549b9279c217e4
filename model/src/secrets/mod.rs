//! Where a document can hold a secret, and the references that stand in for secrets in a stored one.
//!
//! The hub replaces each plain secret with a reference and files it with its [`Address`]. An engine walks the same
//! places before a run and gets each secret back only if the address is still the same, so that a reference cannot be
//! pointed at somebody else's server.

mod address;
mod missing;
mod signs;

use std::collections::BTreeMap;

use serde_json::Value;

use self::address::{Readers, address_of, collect_address, values_in};
pub use self::missing::{LEFT_OUT, left_out, needed};
pub use self::signs::{is_indirect, is_indirect_among, is_secret_name};
use self::signs::{password_spans, without_passwords};
use crate::connection::AS_STAGE;
use crate::notifications::{FOR_THE_HUB, Occasion};
use crate::{Catalog, CustomType, Feed, Field, Kind, Parameters, Pipeline, Settings, Stage, Unsupported, scalar_text};

pub const REFERENCE_PREFIX: &str = "millrace-secret:";

/// In an address, the setting that holds the secret, if that is not one for secrets.
const OPEN_SETTING: &str = "own setting";

/// The settings that decide who receives a secret, with the parameters that they mention.
pub type Address = BTreeMap<String, String>;

/// What `credential:get` gives, before the credential's name. Only a secret setting exchanges that for the value.
pub const CREDENTIAL_PREFIX: &str = "millrace-credential:";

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
    let (values, catalog) = (pipeline.parameters.clone(), catalog.of(pipeline.engine));
    let (parameters, address) = Default::default();
    let mut walker = Walker { visit: &mut visit, catalog, parameters, within: None, stage: None, address };
    walker.pipeline(pipeline, &values, &|_| true);
}

struct Walker<'a> {
    visit: &'a mut dyn FnMut(Slot) -> Option<String>,
    catalog: &'a Catalog,
    /// Those that the text being walked can name.
    parameters: Parameters,
    /// The box whose fragment is being walked.
    within: Option<String>,
    stage: Option<String>,
    address: Address,
}

impl Walker<'_> {
    /// `values` are the parameters in force, and `applies` tells whether a default of the document is among them.
    fn pipeline(&mut self, pipeline: &mut Pipeline, values: &Parameters, applies: &dyn Fn(&str) -> bool) {
        let (before, catalog) = (pipeline.clone(), self.catalog);
        let outer = self.parameters.clone();
        self.parameters.extend(values.clone());
        self.stage = None;
        for (name, value) in &mut pipeline.parameters {
            let readers = Readers::of(name, &before, if applies(name) { values } else { &before.parameters }, catalog);
            self.address = readers.address;
            self.text(&format!("parameters.{name}"), value, is_secret_name(name) || readers.want_secret);
        }
        self.address = address_of(&before.settings_as_stage(), values, catalog);
        self.settings("", &mut pipeline.settings, &catalog.pipeline_settings);
        self.kept(&mut pipeline.unsupported, values);
        self.address = Address::new();
        for (at, rule) in pipeline.rules.iter_mut().enumerate() {
            self.settings(&format!("rules[{at}]."), &mut rule.settings, &[]);
        }
        self.notifications(&mut pipeline.notifications, values);
        for stage in pipeline.stages.iter_mut().chain(&mut pipeline.test_origin) {
            self.stage(stage, values);
        }
        self.parameters = outer;
    }

    /// A webhook's URL is a secret, and also the address of its other secrets.
    fn notifications(&mut self, notifications: &mut Settings, parameters: &Parameters) {
        let of_url = Address::from([(FOR_THE_HUB.to_owned(), String::new())]);
        for occasion in Occasion::ALL {
            let webhooks = notifications.get_mut(occasion.webhooks()).and_then(Value::as_array_mut);
            for (at, webhook) in webhooks.into_iter().flatten().enumerate() {
                let Some(webhook) = webhook.as_object_mut() else { continue };
                let (fields, mut of_others) = (occasion.webhook_fields(), of_url.clone());
                collect_address("", webhook, &fields, parameters, &mut of_others);
                for (name, value) in webhook {
                    self.address = if name == "url" { &of_url } else { &of_others }.clone();
                    let kind = fields.iter().find(|field| field.name == *name).map(|field| &field.kind);
                    let place = format!("notifications.{}[{at}].{name}", occasion.webhooks());
                    self.value(&place, value, kind, kind.map_or_else(|| is_secret_name(name), holds_secrets));
                }
            }
        }
    }

    fn stage(&mut self, stage: &mut Stage, values: &Parameters) {
        self.stage = Some(stage.id.clone());
        self.address = address_of(stage, values, self.catalog);
        let fields = fields_of(stage, self.catalog);
        self.settings("", &mut stage.settings, fields);
        if let Some(foreign) = &mut stage.foreign {
            self.settings("foreign.source.", &mut foreign.source, &[]);
        }
        self.kept(&mut stage.unsupported, values);
        if let Some(used) = &mut stage.fragment {
            let (inner, prefix) = (values_in(used, values), &used.prefix);
            let outer = self.within.clone();
            self.within.get_or_insert_with(|| stage.id.clone());
            self.pipeline(&mut used.document, &inner, &|name| !values.contains_key(&format!("{prefix}{name}")));
            self.within = outer;
        }
    }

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
            let is_secret = kind.map_or_else(|| is_secret_name(meaning), holds_secrets);
            self.value(&format!("{prefix}{name}"), value, kind, is_secret);
        }
    }

    fn value(&mut self, place: &str, value: &mut Value, kind: Option<&Kind>, is_secret: bool) {
        match value {
            Value::String(text) if is_secret => self.text(place, text, true),
            Value::String(text) => {
                // Moved into a query or a user name, a secret would come back in a record or an error.
                self.address.insert(OPEN_SETTING.to_owned(), place.split('[').next().unwrap_or(place).to_owned());
                self.text(place, text, false);
                self.address.remove(OPEN_SETTING);
            }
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
        let is_plain_secret = is_secret && !text.is_empty() && !is_indirect_among(text, &self.parameters);
        let mut spans = if is_plain_secret || referenced_id(text).is_some() {
            std::iter::once(0..text.len()).collect()
        } else {
            // Only the password is taken out of a URL. The rest stays readable, and is part of the address.
            address.insert("own URL".to_owned(), without_passwords(text));
            password_spans(text)
        };
        spans.retain(|span| text[span.clone()] != *LEFT_OUT);
        for span in spans.into_iter().rev() {
            let (stage, field) = match (&self.within, &self.stage) {
                (None, stage) => (stage.clone(), place.to_owned()),
                (Some(id), None) => (Some(id.clone()), format!("fragment.{place}")),
                (Some(id), Some(inner)) => (Some(id.clone()), format!("fragment.{inner}.{place}")),
            };
            let slot = Slot { stage, field, value: text[span.clone()].to_owned(), address: address.clone() };
            if let Some(replacement) = (self.visit)(slot) {
                text.replace_range(span, &replacement);
            }
        }
    }
}

fn fields_of<'a>(stage: &Stage, catalog: &'a Catalog) -> &'a [Field] {
    let of_pipeline = (stage.stage_type == Feed::SOURCE).then_some(&catalog.pipeline_settings);
    let of_stage = of_pipeline.or_else(|| Some(&catalog.stage(&stage.stage_type)?.fields));
    let fields = of_stage.or_else(|| Some(&catalog.connection(stage.stage_type.strip_prefix(AS_STAGE)?)?.fields));
    // The hub has no definition of a custom stage, and an engine must find the same secrets and addresses as it.
    fields
        .filter(|_| stage.foreign.is_none() && CustomType::parse(&stage.stage_type).is_none())
        .map_or(&[], Vec::as_slice)
}

fn holds_secrets(kind: &Kind) -> bool {
    matches!(kind, Kind::Secret) || matches!(kind, Kind::List { item } if holds_secrets(item))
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
