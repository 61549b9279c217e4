//! Expressions and paths. What an editor underlines is what is reported here.

use super::Validator;
use crate::assist::{Assistant, Fault, Syntax};
use crate::{Scope, codes};

impl Validator<'_> {
    pub(super) fn check_expression(&mut self, place: &str, text: &str, scope: Scope) {
        self.check_syntax(place, text, Syntax::Template(scope));
    }

    pub(super) fn check_syntax(&mut self, place: &str, text: &str, syntax: Syntax) {
        let assistant = Assistant { syntax, catalog: self.catalog, parameters: &self.pipeline.parameters };
        let mut reported = Vec::new();
        for Fault { code, message, .. } in assistant.faults(text) {
            // A name that is misspelt twice is one thing to mend.
            if reported.contains(&message) {
                continue;
            }
            reported.push(message.clone());
            match code {
                codes::UNSUPPORTED => self.unsupported(Some(place), message),
                _ => self.issue(Some(place), code, message),
            }
        }
    }
}
