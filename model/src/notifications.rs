//! Whom a pipeline tells of its own changes of state and of its rules' alerts. The hub does the telling.

use std::ops::Range;

use serde_json::{Value, json};

use crate::expression::{NodeKind, Part, Template};
use crate::rule::forms::{choice, field, when};
use crate::secrets::{Address, REFERENCE_PREFIX, is_secret_name};
use crate::{Field, Kind, Parameters, Pipeline, Settings, scalar_text};

/// The states of one instance of a job's pipeline.
pub const STATES: [&str; 7] = ["STARTING", "RUNNING", "RETRY", "STOPPED", "FINISHED", "RUN_ERROR", "DISCONNECTED"];
pub const MAX_WEBHOOKS: usize = 10;
pub const MAX_RECIPIENTS: usize = 50;
/// The setting of a rule that has its alerts mailed.
pub const SENDS_MAIL: &str = "sends_mail";
/// In the address of a secret that only the hub may read.
pub(crate) const FOR_THE_HUB: &str = "sent by the hub";

const NAMES: [&str; 8] = [
    "PIPELINE_TITLE",
    "PIPELINE_URL",
    "JOB_ID",
    "JOB_NAME",
    "TIME",
    "PIPELINE_INPUT_RECORDS_COUNT",
    "PIPELINE_OUTPUT_RECORDS_COUNT",
    "PIPELINE_ERROR_RECORDS_COUNT",
];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Occasion {
    State,
    Alert,
}

impl Occasion {
    pub const ALL: [Self; 2] = [Self::State, Self::Alert];

    /// The setting that lists its recipients.
    pub fn emails(self) -> &'static str {
        ["emails", "alert_emails"][self as usize]
    }

    /// The setting that lists its webhooks.
    pub fn webhooks(self) -> &'static str {
        ["webhooks", "alert_webhooks"][self as usize]
    }

    /// What its webhooks can write as `{{NAME}}`.
    pub fn names(self) -> Vec<&'static str> {
        let own: &[&str] = match self {
            Self::State => &["PIPELINE_STATE", "PIPELINE_STATE_MESSAGE"],
            Self::Alert => &["ALERT_NAME", "ALERT_TEXT", "ALERT_CONDITION"],
        };
        [own, &NAMES].concat()
    }

    /// The form of one of its webhooks.
    pub fn webhook_fields(self) -> Vec<Field> {
        let blank = |name, label, help, kind| Field { default: None, ..field(name, label, help, kind, "") };
        let login = |field| Field { when: when("basic_login", vec![true.into()]), ..field };
        let header = vec![
            Field { required: true, ..blank("name", "Name", "", Kind::Text) },
            blank("value", "Value", "", Kind::Secret),
        ];
        let body = match self {
            Self::State => r#"{"text": "{{PIPELINE_TITLE}} is now {{PIPELINE_STATE}}. {{PIPELINE_URL}}"}"#,
            Self::Alert => r#"{"text": "{{PIPELINE_TITLE}}: {{ALERT_TEXT}} {{PIPELINE_URL}}"}"#,
        };
        let names: Vec<_> = self.names().iter().map(|name| format!("`{{{{{name}}}}}`")).collect();
        let url = blank("url", "URL", "It is kept as a secret, since many are one.", Kind::Secret);
        vec![
            blank("name", "Name", "Tells this webhook from others.", Kind::Text),
            Field { required: true, address: true, ..url },
            field("method", "Method", "", choice(["POST", "PUT", "GET", "DELETE"].map(|name| (name, name))), "POST"),
            field("content_type", "Content type", "Values are escaped for it.", Kind::Text, "application/json"),
            field("body", "Body", &format!("It can hold {}.", names.join(", ")), Kind::LongText, body),
            blank("headers", "Headers", "", Kind::Table { columns: header }),
            field("basic_login", "Basic authentication", "", Kind::Boolean, false),
            login(blank("username", "User name", "", Kind::Text)),
            login(blank("password", "Password", "", Kind::Secret)),
        ]
    }
}

/// The form of [`Pipeline::notifications`].
pub fn fields() -> Vec<Field> {
    let list = |item| Kind::List { item: Box::new(item) };
    let emails = |on: Occasion, label, help| field(on.emails(), label, help, list(Kind::Text), json!([]));
    let webhooks = |on: Occasion, label, help| {
        field(on.webhooks(), label, help, Kind::Table { columns: on.webhook_fields() }, json!([]))
    };
    let states = list(choice(STATES.map(|state| (state, state))));
    let usual = json!(["RUN_ERROR", "STOPPED", "FINISHED"]);
    vec![
        field("states", "Notify on states", "Each instance of a job tells when it enters one.", states, usual),
        emails(Occasion::State, "E-mail on a state", "The hub's mail server sends it."),
        webhooks(Occasion::State, "Webhooks on a state", "The hub calls each."),
        emails(Occasion::Alert, "E-mail on an alert", "For the rules that have “Send e-mail” on."),
        webhooks(Occasion::Alert, "Webhooks on an alert", "The hub calls each, for any rule's alert."),
    ]
}

impl Pipeline {
    /// The entries in force of one of the lists among its notifications.
    pub fn notified(&self, list: &str) -> Vec<Value> {
        let field = fields().into_iter().find(|field| field.name == list);
        field.and_then(|field| field.value_in(&self.notifications)?.as_array().cloned()).unwrap_or_default()
    }
}

/// The text in force of a webhook's setting. It is blank if the setting is inactive.
pub fn text_of(fields: &[Field], webhook: &Settings, name: &str) -> String {
    let field = fields.iter().find(|field| field.name == name && field.is_active(fields, webhook));
    field.and_then(|field| scalar_text(field.value_in(webhook)?)).unwrap_or_default()
}

/// Whether a secret with this address is one that no engine needs.
pub fn is_for_the_hub(address: &Address) -> bool {
    address.contains_key(FOR_THE_HUB)
}

/// Each `{{NAME}}` of a text, with its place.
pub fn placeholders(text: &str) -> impl Iterator<Item = (Range<usize>, &str)> {
    text.match_indices('{').filter_map(|(start, _)| {
        let rest = text[start..].strip_prefix("{{")?;
        let length = rest.find(|letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '_' | ' '))?;
        let name = rest[..length].trim();
        (!name.is_empty() && rest[length..].starts_with("}}")).then_some((start..start + length + 4, name))
    })
}

/// Says what is wrong if the text has a `{{NAME}}` that is not among `known`.
pub fn check_placeholders(text: &str, known: &[&str]) -> Result<(), String> {
    match placeholders(text).find(|(_, name)| !known.contains(name)) {
        Some((_, name)) => Err(format!("There is no value named {name} here. Use one of: {}.", known.join(", "))),
        None => Ok(()),
    }
}

/// Puts each `${PARAMETER}` in, through `escape`. The hub evaluates nothing else, and reads no secret parameter.
pub fn with_parameters(text: &str, parameters: &Parameters, escape: impl Fn(&str) -> String) -> Result<String, String> {
    let Ok(template) = Template::parse(text) else { return Ok(text.to_owned()) };
    let part = |part: Part| {
        let name = match part {
            Part::Text(text) => return Ok(text),
            Part::Expression(node) => match node.kind {
                NodeKind::Name(name) => name,
                _ => return Err("A notification can use a parameter, as `${NAME}`, but no other expression.".into()),
            },
        };
        match parameters.get(&name) {
            None => Err(format!("The pipeline has no parameter named `{name}`.")),
            Some(value) if is_secret_name(&name) || value.contains(REFERENCE_PREFIX) || value.contains("${") => {
                Err(format!("A notification cannot use `{name}`, which holds a secret or an expression."))
            }
            Some(value) => Ok(escape(value)),
        }
    };
    template.parts.into_iter().map(part).collect()
}
