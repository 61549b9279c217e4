//! Rules. The faults of a disabled one are only warnings, since no engine reads it.

use super::Validator;
use crate::expression::contains_expression;
use crate::{Issue, Port, Rule, RuleKind, Verdict, codes, rule_threshold};

impl Validator<'_> {
    pub(super) fn check_rules(&mut self) {
        let rules = &self.pipeline.rules;
        for (at, rule) in rules.iter().enumerate() {
            let others = std::mem::take(&mut self.verdict);
            let prefix = format!("rules[{at}].");
            if rule.id.trim().is_empty() || rules[..at].iter().any(|other| other.id == rule.id) {
                self.issue(Some(&format!("{prefix}id")), codes::BAD_ID, "Give the rule an id that no other has.");
            }
            self.check_rule(&prefix, rule);
            let Verdict { issues, unsupported, .. } = std::mem::replace(&mut self.verdict, others);
            if rule.enabled {
                self.verdict.issues.extend(issues);
                self.verdict.unsupported.extend(unsupported);
                continue;
            }
            let lacking = |issue: Issue| Issue { message: format!("{} is not supported.", issue.message), ..issue };
            self.verdict.warnings.extend(issues.into_iter().chain(unsupported.into_iter().map(lacking)).map(|issue| {
                let message = format!("The disabled rule “{}” could not run: {}", rule.title(), issue.message);
                Issue { message, ..issue }
            }));
        }
    }

    fn check_rule(&mut self, prefix: &str, rule: &Rule) {
        let place = |name: &str| format!("{prefix}{name}");
        if let Some(message) = self.fault_of_watched_link(rule) {
            self.issue(Some(&place("on")), codes::BAD_LINK, message);
        }
        if rule.condition.trim().is_empty() {
            self.issue(Some(&place("condition")), codes::REQUIRED, "The rule needs a condition.");
        } else if rule.condition.contains("${") {
            self.check_expression(&place("condition"), &rule.condition, rule.kind.condition_scope());
        } else {
            let message = "Write the condition inside ${ and }. Outside them it is plain text.";
            self.issue(Some(&place("condition")), codes::BAD_EXPRESSION, message);
        }
        self.check_expression(&place("alert"), &rule.alert, rule.kind.alert_scope());
        self.check_fields(prefix, &rule.kind.fields(), &rule.settings);
        if let Some(id) = rule.measured_stage().filter(|id| !self.has_measurable_stage(id)) {
            let message = format!("The rule measures `{id}`, which is not a stage of this pipeline. Choose another.");
            self.issue(Some(&place("stage")), codes::BAD_VALUE, message);
        }
        let is_percentage = rule.setting("threshold_type").is_some_and(|kind| kind == "percentage");
        let threshold = rule.setting("threshold").filter(|text| !contains_expression(text));
        if let Some(Err(message)) = threshold.map(|text| rule_threshold(&text, is_percentage)) {
            self.issue(Some(&place("threshold")), codes::BAD_VALUE, message);
        }
    }

    fn fault_of_watched_link(&self, rule: &Rule) -> Option<String> {
        match (rule.kind, &rule.on) {
            (RuleKind::Metric, None) => None,
            (RuleKind::Metric, Some(_)) => Some("A metric rule watches no link. Remove `on`.".to_owned()),
            (_, None) => Some("The rule is on no link. Choose one, or delete the rule.".to_owned()),
            (_, Some(port)) if port.feed().is_some() => Some(format!(
                "A rule watches the output of a stage, which `{port}` is not. Put it on a link further on."
            )),
            (_, Some(port)) if self.has_output(port) => None,
            (_, Some(port)) => {
                Some(format!("The rule is on `{port}`, which does not exist. Choose another link, or delete the rule."))
            }
        }
    }

    /// A stage that the catalog lacks may have any output, and it is reported already.
    fn has_output(&self, port: &Port) -> bool {
        let outputs = self.pipeline.stage(&port.stage).map(|stage| stage.own_outputs(self.catalog));
        outputs.is_some_and(|outputs| outputs.is_none_or(|outputs| outputs.contains(&port.output)))
    }

    /// A box has no figures, but the stages in it do.
    fn has_measurable_stage(&self, id: &str) -> bool {
        self.pipeline.stage(id).is_some_and(|stage| stage.fragment.is_none()) || self.pipeline.box_of(id).is_some()
    }
}
