//! What a set-based pipeline cannot have, since no record passes through its engine, and the inputs of its stages.

use super::Validator;
use crate::{OnError, Stage, codes};

impl Validator<'_> {
    pub(super) fn check_set_based(&mut self) {
        let pipeline = self.pipeline;
        if !pipeline.engine.is_set_based() {
            return;
        }
        for (at, _) in pipeline.rules.iter().enumerate().filter(|(_, rule)| rule.enabled) {
            let message = "This type of pipeline has no rules. Remove this one.";
            self.issue(Some(&format!("rules[{at}]")), codes::BAD_VALUE, message);
        }
        for stage in pipeline.stages.iter().filter(|stage| stage.foreign.is_none()) {
            self.stage = Some(&stage.id);
            self.check_named_inputs(stage);
            let about_records = [
                ("required_fields", !stage.required_fields.is_empty()),
                ("preconditions", !stage.preconditions.is_empty()),
                ("on_error", stage.on_error != OnError::default()),
                ("inputs", stage.inputs.iter().any(|port| port.feed().is_some())),
            ];
            for (field, _) in about_records.into_iter().filter(|(_, is_used)| *is_used) {
                let message = "This type of pipeline has no error records or events. Remove this, or use a Filter.";
                self.issue(Some(field), codes::BAD_VALUE, message);
            }
        }
        self.stage = None;
    }

    fn check_named_inputs(&mut self, stage: &Stage) {
        let names = self.catalog.input_names(stage);
        if !names.is_empty() && stage.inputs.len() != names.len() && !stage.inputs.is_empty() {
            let message = format!("Link exactly {} stages to it: {}, in that order.", names.len(), names.join(" and "));
            self.issue(Some("inputs"), codes::NO_INPUT, message);
        }
    }
}
