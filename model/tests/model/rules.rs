//! Rules: their forms, and what validation makes of them.

use millrace_model::{Catalog, Issue, Kind, Metric, Port, Rule, RuleKind, Verdict, validate};
use serde_json::json;

use crate::{ROUTED, pipeline};

fn catalog() -> Catalog {
    let mut catalog = crate::catalog();
    let functions = json!([
        { "name": "value", "parameters": [], "summary": "", "scope": "metric" },
        { "name": "drift:names", "parameters": ["path", "ignore_missing"], "summary": "", "scope": "drift" },
        { "name": "alert:info", "parameters": [], "summary": "", "scope": "alert" },
    ]);
    catalog.functions.extend(serde_json::from_value::<Vec<_>>(functions).unwrap());
    catalog
}

fn verdict(rule: &str, enabled: bool) -> Verdict {
    validate(&pipeline(&format!("{ROUTED}rules: [{{id: r, label: Mine, enabled: {enabled}, {rule}}}]")), &catalog())
}

fn fields<'a>(issues: impl IntoIterator<Item = &'a Issue>) -> Vec<&'a str> {
    issues.into_iter().map(|issue| issue.field.as_deref().unwrap()).collect()
}

#[test]
fn a_fault_blocks_an_enabled_rule_and_only_warns_of_a_disabled_one() {
    let faults = [
        ("kind: data, on: in", "condition"),
        ("kind: data, on: in, condition: US", "condition"),
        ("kind: data, on: in, condition: '${1 +}'", "condition"),
        ("kind: data, on: in, condition: '${value() > 1}'", "condition"),
        ("kind: data, on: in, condition: '${drift:names(1, true)}'", "condition"),
        ("kind: data, on: in, condition: '${vault:read(1)}'", "condition"),
        ("kind: drift, on: in, condition: '${alert:info()}'", "condition"),
        ("kind: metric, condition: '${record:value(1)}'", "condition"),
        ("kind: metric, condition: '${true}', alert: '${alert:info()}'", "alert"),
        ("kind: data, condition: '${true}'", "on"),
        ("kind: data, on: gone, condition: '${true}'", "on"),
        ("kind: drift, on: split.3, condition: '${true}'", "on"),
        ("kind: data, on: out, condition: '${true}'", "on"),
        ("kind: data, on: pipeline.errors, condition: '${true}'", "on"),
        ("kind: metric, on: in, condition: '${true}'", "on"),
        ("kind: metric, condition: '${true}', settings: {metric: heap}", "metric"),
        ("kind: metric, condition: '${true}', settings: {stage: gone}", "stage"),
        ("kind: data, on: in, condition: '${true}', settings: {sampling_percentage: 0}", "sampling_percentage"),
        ("kind: data, on: in, condition: '${true}', settings: {samples_kept: 101}", "samples_kept"),
        ("kind: data, on: in, condition: '${true}', settings: {threshold: many}", "threshold"),
        ("kind: data, on: in, condition: '${true}', settings: {threshold: -1}", "threshold"),
        (
            "kind: data, on: in, condition: '${true}', settings: {threshold_type: percentage, threshold: 100}",
            "threshold",
        ),
        ("kind: drift, on: in, condition: '${true}', settings: {threshold: 1}", "threshold"),
    ];
    for (rule, field) in faults {
        let (enabled, disabled, place) = (verdict(rule, true), verdict(rule, false), format!("rules[0].{field}"));
        assert_eq!((fields(enabled.blockers()), enabled.warnings.len()), (vec![&*place], 0), "{rule}");
        assert_eq!((disabled.is_valid(), fields(&disabled.warnings)), (true, vec![&*place]), "{rule}");
        assert!(disabled.warnings[0].message.starts_with("The disabled rule “Mine”"));
    }
}

#[test]
fn sound_rules_pass_and_inactive_settings_are_not_judged() {
    for rule in [
        "kind: data, on: split.2, condition: '${record:value(1)}', alert: '${record:value(1)} ${alert:info()}'",
        "kind: data, on: in, condition: '${true}', settings: {threshold_type: percentage, threshold: '0.5'}",
        "kind: data, on: in, condition: '${true}', settings: {raises_alert: false, threshold: many}",
        "kind: metric, condition: '${value() > 1}', settings: {metric: batch_time, statistic: p99, stage: tidy}",
        "kind: metric, condition: '${value() > 1}', settings: {metric: batch_age, stage: gone}",
    ] {
        assert_eq!(verdict(rule, true), Verdict::default(), "{rule}");
    }
}

#[test]
fn new_and_ready_made_rules_are_disabled_distinct_and_sound() {
    let mut document = pipeline(ROUTED);
    document.rules = Rule::ready_made();
    for kind in [RuleKind::ALL, RuleKind::ALL].concat() {
        let mut rule = Rule::new(kind, (kind != RuleKind::Metric).then(|| Port::main("in")), &document.rules);
        assert_eq!(rule.condition.is_empty(), kind == RuleKind::Data);
        rule.condition = kind.example().to_owned();
        document.rules.push(rule);
    }
    assert!(document.rules.iter().all(|rule| !rule.enabled));
    assert_eq!(validate(&document, &catalog()), Verdict::default());
    document.rules.push(Rule { enabled: true, ..document.rules[0].clone() });
    assert_eq!(fields(&validate(&document, &catalog()).issues), ["rules[10].id"]);
}

#[test]
fn the_form_of_a_metric_rule_offers_every_metric_and_stage() {
    let form = RuleKind::Metric.fields_for(&pipeline(ROUTED));
    let options = |name: &str| match &form.iter().find(|field| field.name == name).unwrap().kind {
        Kind::Choice { options } => options.clone(),
        other => panic!("{other:?}"),
    };
    for option in options("metric") {
        let metric = Metric::named(&option.value).unwrap();
        assert_eq!((metric.name(), metric.label()), (&*option.value, &*option.label));
    }
    assert_eq!(
        options("stage").iter().map(|option| &*option.value).collect::<Vec<_>>(),
        ["", "in", "split", "tidy", "out"]
    );
}
