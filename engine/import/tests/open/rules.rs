//! An export's metric, data and drift rules.

use millrace_model::{Pipeline, Verdict};
use millrace_stage::{Json, json};

use crate::{export_around, import};

fn with_rules(rules: Json) -> (Pipeline, Verdict) {
    let mut export = export_around(&[], json!({}));
    export["pipelineRules"] = rules;
    import(&export)
}

fn metric_rule(id: &str, element: &str, condition: &str) -> Json {
    json!({"id": "m", "enabled": true, "alertText": "Look", "metricId": id, "metricElement": element, "condition": condition})
}

#[test]
fn metric_rules_watch_the_same_figures() {
    let cases = [
        ("pipeline.batchErrorRecords.counter", "COUNTER_COUNT", json!(null)),
        ("pipeline.batchInputRecords.meter", "METER_M5_RATE", json!({"metric": "input_records", "element": "rate_5m"})),
        ("pipeline.batchCount.meter", "METER_H12_RATE", json!({"metric": "batches", "element": "rate_12h"})),
        ("pipeline.batchProcessing.timer", "TIMER_MEAN_RATE", json!({"metric": "batches", "element": "mean_rate"})),
        ("stage.drop.outputRecords.meter", "METER_COUNT", json!({"metric": "output_records", "stage": "drop"})),
        ("pipeline.inputRecordsPerBatch.histogramM5", "HISTOGRAM_COUNT", json!({"metric": "batches"})),
        (
            "stage.make.errorRecords.histogramM5",
            "HISTOGRAM_MEDIAN",
            json!({"metric": "errors_per_batch", "statistic": "p50", "stage": "make"}),
        ),
        (
            "pipeline.outputRecordsPerBatch.histogramM5",
            "HISTOGRAM_STD_DEV",
            json!({"metric": "output_per_batch", "statistic": "std_dev"}),
        ),
        ("RuntimeStatsGauge.gauge", "CURRENT_BATCH_AGE", json!({"metric": "batch_age"})),
        (
            "RuntimeStatsGauge.gauge",
            "LAST_BATCH_INPUT_RECORDS_COUNT",
            json!({"metric": "input_per_batch", "statistic": "last"}),
        ),
    ];
    for (id, element, settings) in cases {
        let (pipeline, verdict) =
            with_rules(json!({"metricsRuleDefinitions": [metric_rule(id, element, "${value() > 1}")]}));
        let rule = &pipeline.rules[0];
        assert_eq!((&json!(rule)["settings"], &*rule.condition), (&settings, "${value() > 1}"), "{id} {element}");
        assert_eq!((rule.enabled, rule.title(), verdict), (true, "Look", Verdict::default()), "{id} {element}");
    }
}

#[test]
fn conditions_about_time_keep_their_meaning() {
    let last_record = |condition| metric_rule("RuntimeStatsGauge.gauge", "TIME_OF_LAST_RECEIVED_RECORD", condition);
    let rules = [
        last_record("${time:now() - value() > 120000}"),
        last_record("${value() < pipeline:startTime() + 5}"),
        metric_rule("pipeline.batchProcessing.timer", "TIMER_P99", "${value() > 5000000}"),
    ];
    let (pipeline, verdict) = with_rules(json!({"metricsRuleDefinitions": rules}));
    let found: Vec<_> =
        pipeline.rules.iter().map(|rule| (rule.settings["metric"].as_str().unwrap(), &*rule.condition)).collect();
    let expected = [
        ("idle_time", "${value() > 120000}"),
        ("last_record_time", "${value() < time:dateTimeToMilliseconds(pipeline:startTime()) + 5}"),
        ("batch_time", "${(value() * 1000000) > 5000000}"),
    ];
    assert_eq!((found, verdict), (expected.to_vec(), Verdict::default()));
}

#[test]
fn data_and_drift_rules_sit_on_their_links() {
    let (pipeline, verdict) = with_rules(json!({
        "dataRuleDefinitions": [{
            "id": "d", "label": "Dear", "enabled": true, "lane": "in", "condition": "${record:value('/a') > 1}",
            "alertText": "${record:value('/a')}", "samplingPercentage": 0.2, "samplingRecordsToRetain": 500,
            "alertEnabled": true, "thresholdType": "PERCENTAGE", "thresholdValue": "2.5", "minVolume": 20,
        }],
        "driftRuleDefinitions": [{
            "id": "w", "enabled": true, "lane": "in", "condition": "${drift:size('/',true)}", "alertText": "${alert:info()}",
            "samplingPercentage": 100.0, "alertEnabled": false,
        }],
    }));
    let expected = json!([
        {
            "id": "d", "kind": "data", "enabled": true, "label": "Dear", "condition": "${record:value('/a') > 1}",
            "alert": "${record:value('/a')}", "on": "make",
            "settings": {"sampling_percentage": 1, "samples_kept": 100, "threshold_type": "percentage", "threshold": "2.5", "min_volume": 20},
        },
        {
            "id": "w", "kind": "drift", "enabled": true, "condition": "${drift:size('/',true)}", "alert": "${alert:info()}",
            "on": "make", "settings": {"raises_alert": false},
        },
    ]);
    assert_eq!((json!(pipeline.rules), verdict), (expected, Verdict::default()));
}

#[test]
fn a_rule_that_cannot_work_is_disabled_with_a_warning_and_blocks_nothing() {
    let data = |id, lane, condition| json!({"id": id, "enabled": true, "lane": lane, "condition": condition});
    let stock = json!({"id": "memoryLimitAlertID", "enabled": false, "metricId": "pipeline.memoryConsumed.counter"});
    let (pipeline, verdict) = with_rules(json!({
        "metricsRuleDefinitions": [stock, metric_rule("pipeline.memoryConsumed.counter", "COUNTER_COUNT", "${value() > 1}")],
        "dataRuleDefinitions": [
            data("lost", "gone", "${true}"),
            data("plain", "in", "US"),
            data("vault", "in", "${vault:read('a', 'b') == 1}"),
            data("sound", "in", "${true}"),
        ],
    }));
    let enabled: Vec<_> = pipeline.rules.iter().map(|rule| (&*rule.id, rule.enabled)).collect();
    assert_eq!(enabled, [("m", false), ("lost", false), ("plain", false), ("vault", false), ("sound", true)]);
    let warned: Vec<_> = verdict.warnings.iter().flat_map(|warning| warning.field.as_deref()).collect();
    assert_eq!(warned, ["rules[0].metric", "rules[1].on", "rules[2].condition", "rules[3].condition"]);
    assert!(
        verdict.is_valid() && verdict.warnings[0].message.contains("pipeline.memoryConsumed.counter"),
        "{verdict:?}"
    );
}
