//! Alerting rules: what they watch, and the forms of their settings.

pub(crate) mod forms;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::forms::{MAX_RULE_SAMPLES, Metric};
use crate::{Port, Scope, Settings, scalar_text};

/// A condition that an engine watches for in every run, and the alert that it then raises.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    /// Unique in the pipeline.
    pub id: String,
    pub kind: RuleKind,
    #[serde(default)]
    pub enabled: bool,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub label: String,
    #[serde(default)]
    pub condition: String,
    /// The text of the alert, which may hold expressions. If it is blank, the alert tells what was found.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub alert: String,
    /// The output that a data or drift rule watches.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schema(value_type = Option<String>)]
    pub on: Option<Port>,
    /// Their form is [`RuleKind::fields`].
    #[serde(default, skip_serializing_if = "Settings::is_empty")]
    #[schema(value_type = Object)]
    pub settings: Settings,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum RuleKind {
    /// Watches one of the run's figures.
    Metric,
    /// Counts the records on a link that meet a condition.
    Data,
    /// Compares each record on a link with the one before.
    Drift,
}

impl RuleKind {
    pub const ALL: [Self; 3] = [Self::Metric, Self::Data, Self::Drift];

    pub fn label(self) -> &'static str {
        match self {
            Self::Metric => "Metric",
            Self::Data => "Data",
            Self::Drift => "Drift",
        }
    }

    pub fn condition_scope(self) -> Scope {
        match self {
            Self::Metric => Scope::Metric,
            Self::Data => Scope::Record,
            Self::Drift => Scope::Drift,
        }
    }

    pub fn alert_scope(self) -> Scope {
        match self {
            Self::Metric => Scope::Metric,
            Self::Data | Self::Drift => Scope::Alert,
        }
    }

    /// A typical condition, for an empty input to show.
    pub fn example(self) -> &'static str {
        match self {
            Self::Metric => "${value() > 100}",
            Self::Data => "${record:value('/amount') > 1000}",
            Self::Drift => "${drift:names('/', true)}",
        }
    }
}

impl Rule {
    /// A disabled rule with an id that none of `existing` has. Only a data rule's condition is left to be written.
    pub fn new(kind: RuleKind, on: Option<Port>, existing: &[Rule]) -> Self {
        let id = |number: usize| format!("{}_rule_{number}", kind.label().to_lowercase());
        let number = (1..).find(|&number| existing.iter().all(|rule| rule.id != id(number))).unwrap_or_default();
        Self {
            id: id(number),
            kind,
            enabled: false,
            label: format!("{} rule {number}", kind.label()),
            condition: if kind == RuleKind::Data { "" } else { kind.example() }.to_owned(),
            alert: if kind == RuleKind::Drift { "${alert:info()}" } else { "" }.to_owned(),
            on,
            settings: Settings::new(),
        }
    }

    /// The metric rules that most pipelines want, all disabled.
    pub fn ready_made() -> Vec<Self> {
        let rule = |id: &str, label: &str, metric: Metric, limit: u32, alert: &str| Self {
            id: id.to_owned(),
            label: label.to_owned(),
            condition: format!("${{value() > {limit}}}"),
            alert: alert.to_owned(),
            settings: Settings::from_iter([("metric".to_owned(), metric.name().into())]),
            ..Self::new(RuleKind::Metric, None, &[])
        };
        vec![
            rule("many_errors", "Many error records", Metric::ErrorRecords, 100, "${value()} records went to error."),
            rule(
                "many_discarded",
                "Many discarded records",
                Metric::DiscardedRecords,
                100,
                "${value()} bad records were discarded.",
            ),
            rule("idle", "Pipeline is idle", Metric::IdleTime, 120_000, "No record has come for ${value()} ms."),
            rule(
                "slow_batch",
                "Batch is slow",
                Metric::BatchAge,
                30_000,
                "A batch has been under way for ${value()} ms.",
            ),
        ]
    }

    /// What to call the rule in front of a user.
    pub fn title(&self) -> &str {
        if self.label.trim().is_empty() { &self.id } else { &self.label }
    }

    /// The value in force of one of its kind's settings, unless that is inactive or blank.
    pub fn setting(&self, name: &str) -> Option<String> {
        let fields = self.kind.fields();
        let field = fields.iter().find(|field| field.name == name && field.is_active(&fields, &self.settings))?;
        let filled = |value| scalar_text(value).filter(|text| !text.is_empty());
        field.value_in(&self.settings).and_then(filled).or_else(|| filled(field.default.as_ref()?))
    }

    /// The id of the stage whose figures a metric rule watches, unless it watches the whole pipeline's.
    pub fn measured_stage(&self) -> Option<String> {
        self.setting("stage")
    }

    pub fn set_measured_stage(&mut self, id: impl Into<String>) {
        self.settings.insert("stage".to_owned(), id.into().into());
    }
}

/// Reads a data rule's threshold, or says what is wrong with it.
pub fn rule_threshold(text: &str, is_percentage: bool) -> Result<f64, String> {
    match text.trim().parse::<f64>().ok().filter(|number| number.is_finite()) {
        None => Err(format!("`{text}` is not a number.")),
        Some(number) if number < 0.0 => Err("This must be at least 0.".to_owned()),
        Some(number) if is_percentage && number >= 100.0 => {
            Err("No share of the records can be over 100 percent. Choose a threshold below 100.".to_owned())
        }
        Some(number) => Ok(number),
    }
}
