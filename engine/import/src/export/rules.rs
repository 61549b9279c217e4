//! An export's alerting rules.

use millrace_model::{Rule, RuleKind, Settings, Unsupported};
use millrace_stage::streamsets::Translation;
use serde_json::Value;

use super::graph::Lanes;
use super::{json, settings};

const LISTS: [(&str, RuleKind); 3] = [
    ("metricsRuleDefinitions", RuleKind::Metric),
    ("dataRuleDefinitions", RuleKind::Data),
    ("driftRuleDefinitions", RuleKind::Drift),
];

pub fn translate(rules: &Value, lanes: &Lanes) -> Vec<Rule> {
    let of_kind =
        |(list, kind)| json::items(&rules[list]).iter().filter_map(move |original| rule(original, kind, lanes));
    LISTS.into_iter().flat_map(of_kind).collect()
}

fn rule(original: &Value, kind: RuleKind, lanes: &Lanes) -> Option<Rule> {
    let on = lanes.get(&json::text(&original["lane"])).cloned();
    let mut settings = original.as_object().filter(|members| !members.is_empty())?.clone();
    settings.retain(|name, _| match name.as_str() {
        "id" | "enabled" | "condition" | "alertText" | "valid" | "timestamp" => false,
        // A lane that no longer exists is all that is known of what the rule watched.
        "lane" => on.is_none(),
        _ => true,
    });
    Some(Rule {
        id: json::text(&original["id"]),
        kind,
        enabled: json::text(&original["enabled"]) == "true",
        condition: json::text(&original["condition"]),
        alert: json::text(&original["alertText"]),
        on,
        settings,
    })
}

/// Whom the rules would alert.
pub fn recipients(rules: &Value) -> Vec<Unsupported> {
    let mut original: Settings = json::pick(rules, &["emailIds"]);
    original.extend(json::configuration(rules));
    let mut from = Translation::new(0, original, Vec::new());
    if from.has("emailIDs") || from.has("emailIds") {
        from.harmless("E-mail on an alert", ["emailIDs", "emailIds"]);
    }
    if settings::has_webhook(&from) {
        from.harmless("Webhooks on an alert", "webhookConfigs");
    }
    from.finish().unsupported
}
