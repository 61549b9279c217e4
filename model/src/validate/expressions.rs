//! Expressions against the functions and names that exist where they stand.

use super::Validator;
use crate::expression::Template;
use crate::{Scope, codes};

impl Validator<'_> {
    pub(super) fn check_expression(&mut self, place: &str, text: &str, scope: Scope) {
        let template = match Template::parse(text) {
            Ok(template) => template,
            Err(error) => {
                let column = text.char_indices().take_while(|(at, _)| *at < error.span.start).count() + 1;
                let message = format!("The expression is malformed at character {column}: {}", error.message);
                return self.issue(Some(place), codes::BAD_EXPRESSION, message);
            }
        };
        for call in template.calls() {
            self.check_call(place, call.name, call.arguments, scope);
        }
        for name in template.names().iter().map(|name| name.name) {
            self.check_name(place, name, scope);
        }
    }

    fn check_name(&mut self, place: &str, name: &str, scope: Scope) {
        let constant = self.catalog.constants.iter().find(|constant| constant.name == name);
        let message = match constant.map(|constant| constant.only_in) {
            _ if self.pipeline.parameters.contains_key(name) => return,
            Some(Some(needed)) if needed != scope => misplaced(name, needed),
            Some(_) => return,
            None => format!("`{name}` is not a parameter of this pipeline. Declare it, or quote it if it is text."),
        };
        self.issue(Some(place), codes::BAD_EXPRESSION, message);
    }

    fn check_call(&mut self, place: &str, name: &str, arguments: usize, scope: Scope) {
        let message = match self.catalog.function(name) {
            None if self.catalog.unsupported_functions.iter().any(|known| known == name) => {
                return self.unsupported(Some(place), format!("Function {name}"));
            }
            None => format!("There is no function named `{name}`. Check its spelling."),
            Some(function) if !scope.provides(function.scope) => misplaced(name, function.scope),
            Some(function) if function.parameters.len() != arguments => {
                let (wanted, names) = (function.parameters.len(), function.parameters.join(", "));
                let plural = if wanted == 1 { "" } else { "s" };
                format!("`{name}({names})` takes {wanted} argument{plural}, not {arguments}.")
            }
            Some(_) => return,
        };
        self.issue(Some(place), codes::BAD_EXPRESSION, message);
    }
}

fn misplaced(name: &str, needed: Scope) -> String {
    format!("`{name}` cannot be used here; it works only in {}.", needed.place())
}
