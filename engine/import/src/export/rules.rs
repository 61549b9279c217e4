//! An export's alerting rules.

use millrace_model::notifications::SENDS_MAIL;
use millrace_model::{Catalog, MAX_RULE_SAMPLES, Metric, Pipeline, Rule, RuleKind, Settings, validate};
use serde_json::Value;

use super::graph::Lanes;
use super::json;

const LISTS: [(&str, RuleKind); 3] = [
    ("metricsRuleDefinitions", RuleKind::Metric),
    ("dataRuleDefinitions", RuleKind::Data),
    ("driftRuleDefinitions", RuleKind::Drift),
];

/// Data Collector puts these in every pipeline, and they watch what Millrace does not have.
const STOCK_RULES_WITHOUT_METRIC: [&str; 2] = ["stageErrorAlertID", "memoryLimitAlertID"];

pub fn translate(rules: &Value, lanes: &Lanes) -> Vec<Rule> {
    let mut translated: Vec<Rule> = Vec::new();
    for (list, kind) in LISTS {
        for mut rule in json::items(&rules[list]).iter().filter_map(|original| rule(original, kind, lanes)) {
            if rule.id.trim().is_empty() || translated.iter().any(|other| other.id == rule.id) {
                rule.id = Rule::new(kind, None, &translated).id;
            }
            translated.push(rule);
        }
    }
    translated
}

/// Data Collector runs a pipeline whatever is wrong with its rules. A disabled rule's faults only warn.
pub fn disable_faulty(pipeline: &mut Pipeline, catalog: &Catalog) {
    for used in pipeline.stages.iter_mut().filter_map(|stage| stage.fragment.as_mut()) {
        disable_faulty(&mut used.document, catalog);
    }
    if pipeline.rules.iter().all(|rule| !rule.enabled) {
        return;
    }
    let verdict = validate(pipeline, catalog);
    let fields: Vec<_> =
        verdict.blockers().filter(|issue| issue.stage.is_none()).flat_map(|issue| &issue.field).collect();
    for (at, rule) in pipeline.rules.iter_mut().enumerate() {
        let prefix = format!("rules[{at}].");
        rule.enabled &= !fields.iter().any(|field| field.starts_with(&prefix));
    }
}

fn rule(original: &Value, kind: RuleKind, lanes: &Lanes) -> Option<Rule> {
    original.as_object().filter(|members| !members.is_empty())?;
    let text = |name: &str| json::text(&original[name]);
    let mut rule = Rule {
        id: text("id"),
        kind,
        enabled: text("enabled") == "true",
        label: text("label"),
        condition: text("condition"),
        alert: text("alertText"),
        on: lanes.get(&text("lane")).filter(|_| kind != RuleKind::Metric).cloned(),
        settings: Settings::from_iter([(SENDS_MAIL.to_owned(), (text("sendEmail") == "true").into())]),
    };
    match kind {
        RuleKind::Metric
            if !rule.enabled && STOCK_RULES_WITHOUT_METRIC.contains(&&*rule.id) && metric(original).is_none() =>
        {
            return None;
        }
        RuleKind::Metric => translate_metric(original, &mut rule),
        RuleKind::Data | RuleKind::Drift => translate_sampling(original, &mut rule),
    }
    let fields = kind.fields();
    let chosen = rule.settings.clone();
    rule.settings.retain(|name, value| {
        fields.iter().any(|field| {
            field.name == *name && field.default.as_ref() != Some(value) && field.is_active(&fields, &chosen)
        })
    });
    Some(rule)
}

fn translate_sampling(original: &Value, rule: &mut Rule) {
    let text = |name: &str, default: &str| {
        Some(json::text(&original[name])).filter(|text| !text.is_empty()).unwrap_or(default.into())
    };
    let whole =
        |name: &str, default: i64| text(name, "").parse::<f64>().map_or(default, |number| number.round() as i64);
    let settings = [
        ("sampling_percentage", Value::from(whole("samplingPercentage", 5).clamp(1, 100))),
        ("samples_kept", whole("samplingRecordsToRetain", 10).clamp(0, MAX_RULE_SAMPLES).into()),
        ("raises_alert", (text("alertEnabled", "true") == "true").into()),
        ("threshold_type", text("thresholdType", "COUNT").to_lowercase().into()),
        ("threshold", text("thresholdValue", "100").into()),
        ("min_volume", whole("minVolume", 1000).max(0).into()),
    ];
    rule.settings.extend(settings.map(|(name, value)| (name.to_owned(), value)));
}

fn translate_metric(original: &Value, rule: &mut Rule) {
    // These rules have no label, and their alert is plain text that serves as one.
    rule.label.clone_from(&rule.alert);
    let mut set = |name: &str, value: &str| rule.settings.insert(name.to_owned(), value.into());
    let Some(Watched { mut metric, reading, stage }) = metric(original) else {
        // Validation quotes it as what is lacking.
        set("metric", &format!("{} {}", json::text(&original["metricId"]), json::text(&original["metricElement"])));
        return;
    };
    const IDLE: &str = "time:now() - value()";
    let mut condition = rule.condition.clone();
    if metric == Metric::LastRecordTime
        && condition.starts_with(&format!("${{{IDLE} >"))
        && condition.matches("value()").count() == 1
    {
        (metric, condition) = (Metric::IdleTime, condition.replace(IDLE, "value()"));
    }
    if metric == Metric::BatchTime {
        // Data Collector's timers count nanoseconds.
        condition = condition.replace("value()", "(value() * 1000000)");
    }
    // Data Collector puts numbers in place of these.
    for time in ["time:now()", "pipeline:startTime()"] {
        condition = condition.replace(time, &format!("time:dateTimeToMilliseconds({time})"));
    }
    set("metric", metric.name());
    set(if metric.is_total() { "element" } else { "statistic" }, &reading);
    set("stage", &stage);
    rule.condition = condition;
}

struct Watched {
    metric: Metric,
    /// Our element or statistic.
    reading: String,
    stage: String,
}

/// Of an id such as `pipeline.batchErrorRecords.counter` or `stage.Trash_01.inputRecords.meter`.
fn metric(original: &Value) -> Option<Watched> {
    let (id, element) = (json::text(&original["metricId"]), json::text(&original["metricElement"]));
    let gauge = |metric| Some(Watched { metric, reading: "last".to_owned(), stage: String::new() });
    match element.as_str() {
        "TIME_OF_LAST_RECEIVED_RECORD" => return gauge(Metric::LastRecordTime),
        "CURRENT_BATCH_AGE" => return gauge(Metric::BatchAge),
        "LAST_BATCH_INPUT_RECORDS_COUNT" => return gauge(Metric::InputPerBatch),
        "LAST_BATCH_OUTPUT_RECORDS_COUNT" => return gauge(Metric::OutputPerBatch),
        "LAST_BATCH_ERROR_RECORDS_COUNT" => return gauge(Metric::ErrorsPerBatch),
        _ => {}
    }
    let (stage, name) = match id.split('.').collect::<Vec<_>>()[..] {
        ["pipeline", name, _] => ("", name),
        ["stage", stage, name, _] => (stage, name),
        _ => return None,
    };
    let (total, per_batch) = match name {
        "batchInputRecords" | "inputRecords" | "inputRecordsPerBatch" => (Metric::InputRecords, Metric::InputPerBatch),
        "batchOutputRecords" | "outputRecords" | "outputRecordsPerBatch" => {
            (Metric::OutputRecords, Metric::OutputPerBatch)
        }
        "batchErrorRecords" | "errorRecords" | "errorRecordsPerBatch" => (Metric::ErrorRecords, Metric::ErrorsPerBatch),
        "batchCount" | "batchProcessing" => (Metric::Batches, Metric::BatchTime),
        _ => return None,
    };
    let (kind, reading) = element.split_once('_')?;
    let (metric, reading) = match (kind, reading) {
        // A histogram counts its entries, of which each batch makes one.
        ("HISTOGRAM", "COUNT") => (Metric::Batches, "count".to_owned()),
        (_, "COUNT" | "MEAN_RATE") => (total, reading.to_lowercase()),
        (_, "MEDIAN") => (per_batch, "p50".to_owned()),
        _ => match reading.strip_suffix("_RATE").and_then(|window| window.split_at_checked(1)) {
            Some((unit, count)) => (total, format!("rate_{count}{unit}").to_lowercase()),
            None => (per_batch, reading.to_lowercase()),
        },
    };
    Some(Watched { metric, reading, stage: stage.to_owned() })
}
