//! The settings of each kind of rule.

use serde_json::Value;

use super::RuleKind;
use crate::notifications::SENDS_MAIL;
use crate::{ChoiceOption, Condition, Field, Kind, Pipeline};

/// The most matching records that a rule keeps.
pub const MAX_RULE_SAMPLES: i64 = 100;

/// What a metric rule can watch. Times are in milliseconds.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Metric {
    InputRecords,
    OutputRecords,
    ErrorRecords,
    DiscardedRecords,
    Batches,
    BatchTime,
    InputPerBatch,
    OutputPerBatch,
    ErrorsPerBatch,
    IdleTime,
    LastRecordTime,
    BatchAge,
    RunTime,
}

/// Each with its name and label.
const METRICS: [(Metric, &str, &str); 13] = [
    (Metric::InputRecords, "input_records", "Input records"),
    (Metric::OutputRecords, "output_records", "Output records"),
    (Metric::ErrorRecords, "error_records", "Error records"),
    (Metric::DiscardedRecords, "discarded_records", "Discarded records"),
    (Metric::Batches, "batches", "Batches"),
    (Metric::BatchTime, "batch_time", "Processing time per batch (ms)"),
    (Metric::InputPerBatch, "input_per_batch", "Input records per batch"),
    (Metric::OutputPerBatch, "output_per_batch", "Output records per batch"),
    (Metric::ErrorsPerBatch, "errors_per_batch", "Error records per batch"),
    (Metric::IdleTime, "idle_time", "Time since the last record (ms)"),
    (Metric::LastRecordTime, "last_record_time", "Time of the last record (ms since 1970)"),
    (Metric::BatchAge, "batch_age", "Age of the current batch (ms)"),
    (Metric::RunTime, "run_time", "Time since the start (ms)"),
];

const ELEMENTS: [(&str, &str); 10] = [
    ("count", "Count"),
    ("mean_rate", "Per second, since the start"),
    ("rate_1m", "Per second, over 1 minute"),
    ("rate_5m", "Per second, over 5 minutes"),
    ("rate_15m", "Per second, over 15 minutes"),
    ("rate_30m", "Per second, over 30 minutes"),
    ("rate_1h", "Per second, over 1 hour"),
    ("rate_6h", "Per second, over 6 hours"),
    ("rate_12h", "Per second, over 12 hours"),
    ("rate_24h", "Per second, over 24 hours"),
];

const STATISTICS: [(&str, &str); 11] = [
    ("mean", "Mean"),
    ("last", "Last batch"),
    ("min", "Minimum"),
    ("max", "Maximum"),
    ("std_dev", "Standard deviation"),
    ("p50", "Median"),
    ("p75", "75th percentile"),
    ("p95", "95th percentile"),
    ("p98", "98th percentile"),
    ("p99", "99th percentile"),
    ("p999", "99.9th percentile"),
];

impl Metric {
    pub fn named(name: &str) -> Option<Self> {
        METRICS.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
    }

    pub fn name(self) -> &'static str {
        METRICS[self as usize].1
    }

    pub fn label(self) -> &'static str {
        METRICS[self as usize].2
    }

    /// Whether it only grows, and so has a count and rates.
    pub fn is_total(self) -> bool {
        use Metric::*;
        matches!(self, InputRecords | OutputRecords | ErrorRecords | DiscardedRecords | Batches)
    }

    /// Whether each batch has a figure of its own.
    pub fn is_per_batch(self) -> bool {
        matches!(self, Self::BatchTime | Self::InputPerBatch | Self::OutputPerBatch | Self::ErrorsPerBatch)
    }

    fn has_stages(self) -> bool {
        !matches!(self, Self::BatchAge | Self::RunTime)
    }
}

impl RuleKind {
    /// The form of [`crate::Rule::settings`].
    pub fn fields(self) -> Vec<Field> {
        let help = "Mails a job's alert to the recipients on the Notifications tab.";
        let mail = field(SENDS_MAIL, "Send e-mail", help, Kind::Boolean, false);
        let mail_if_alerting = vec![Field { when: when("raises_alert", vec![true.into()]), ..mail.clone() }];
        match self {
            Self::Metric => [metric_fields(), vec![mail]].concat(),
            Self::Data => [sampling_fields(), threshold_fields(), mail_if_alerting].concat(),
            Self::Drift => [sampling_fields(), mail_if_alerting].concat(),
        }
    }

    /// [`Self::fields`], in which a metric rule's stage is a choice among those of an expanded pipeline.
    pub fn fields_for(self, expanded: &Pipeline) -> Vec<Field> {
        let mut fields = self.fields();
        for field in fields.iter_mut().filter(|field| field.name == "stage") {
            let stages = expanded.stages.iter().map(|stage| (stage.id.as_str(), stage.title()));
            field.kind = choice([("", "The whole pipeline")].into_iter().chain(stages));
        }
        fields
    }
}

fn metric_fields() -> Vec<Field> {
    let for_metrics = |has: fn(Metric) -> bool| {
        when("metric", METRICS.iter().filter(|entry| has(entry.0)).map(|entry| entry.1.into()).collect())
    };
    let metrics = choice(METRICS.map(|(_, name, label)| (name, label)));
    vec![
        field("metric", "Metric", "The figure that `value()` gives.", metrics, Metric::ErrorRecords.name()),
        Field {
            when: for_metrics(Metric::is_total),
            ..field(
                "element",
                "Element",
                "The run's count so far, or a moving average of its rate.",
                choice(ELEMENTS),
                "count",
            )
        },
        Field {
            when: for_metrics(Metric::is_per_batch),
            ..field("statistic", "Statistic", "It is taken over the latest 1,000 batches.", choice(STATISTICS), "mean")
        },
        Field {
            when: for_metrics(Metric::has_stages),
            ..field("stage", "Stage", "The stage to measure, in place of the whole pipeline.", Kind::Text, "")
        },
    ]
}

fn sampling_fields() -> Vec<Field> {
    vec![
        field(
            "sampling_percentage",
            "Sampling percentage",
            "The share of the link's records that the rule looks at.",
            Kind::Integer { min: Some(1), max: Some(100) },
            100,
        ),
        field(
            "samples_kept",
            "Samples to keep",
            "How many of the latest matching records the engine keeps for the monitor.",
            Kind::Integer { min: Some(0), max: Some(MAX_RULE_SAMPLES) },
            10,
        ),
        field(
            "raises_alert",
            "Raise an alert",
            "If this is off, the rule only counts and keeps samples.",
            Kind::Boolean,
            true,
        ),
    ]
}

fn threshold_fields() -> Vec<Field> {
    let types = choice([("count", "Count"), ("percentage", "Percentage")]);
    vec![
        Field {
            when: when("raises_alert", vec![true.into()]),
            ..field(
                "threshold_type",
                "Threshold type",
                "Whether matches are counted, or taken as a share of the sampled records.",
                types,
                "count",
            )
        },
        Field {
            when: when("raises_alert", vec![true.into()]),
            ..field(
                "threshold",
                "Threshold value",
                "The alert is raised when the matches exceed this. With 0, the first raises it.",
                Kind::Text,
                "0",
            )
        },
        Field {
            when: when("threshold_type", vec!["percentage".into()]),
            ..field(
                "min_volume",
                "Minimum volume",
                "How many records must be sampled before the percentage counts.",
                Kind::Integer { min: Some(0), max: None },
                1000,
            )
        },
    ]
}

pub(crate) fn field(name: &str, label: &str, help: &str, kind: Kind, default: impl Into<Value>) -> Field {
    Field {
        name: name.to_owned(),
        label: label.to_owned(),
        help: help.to_owned(),
        kind,
        default: Some(default.into()),
        example: None,
        required: false,
        advanced: false,
        address: false,
        tab: None,
        when: Vec::new(),
    }
}

pub(crate) fn choice<'a>(options: impl IntoIterator<Item = (&'a str, &'a str)>) -> Kind {
    let option = |(value, label): (&str, &str)| ChoiceOption { value: value.to_owned(), label: label.to_owned() };
    Kind::Choice { options: options.into_iter().map(option).collect() }
}

pub(crate) fn when(field: &str, any_of: Vec<Value>) -> Vec<Condition> {
    vec![Condition { field: field.to_owned(), any_of }]
}
