//! What is wrong with a setting's text, and exactly where.

use std::ops::Range;

use super::{Assistant, Syntax};
use crate::expression::{Call, Name, Template, contains_expression};
use crate::{Scope, codes, did_you_mean, path};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fault {
    /// Empty where something is missing.
    pub span: Range<usize>,
    /// One of [`codes`].
    pub code: &'static str,
    pub message: String,
}

impl Fault {
    fn in_expression(span: Range<usize>, message: String) -> Self {
        Self { span, code: codes::BAD_EXPRESSION, message }
    }
}

impl Assistant<'_> {
    /// In reading order. A text that cannot be parsed has just one.
    pub fn faults(&self, text: &str) -> Vec<Fault> {
        match self.syntax {
            Syntax::Template(scope) if contains_expression(text) => self.template_faults(text, scope),
            Syntax::Column | Syntax::Sql if contains_expression(text) => self.template_faults(text, Scope::Start),
            Syntax::Template(_) | Syntax::Loose | Syntax::Column | Syntax::Sql => Vec::new(),
            Syntax::Path => match path::check(text) {
                Ok(()) => Vec::new(),
                Err(_) if contains_expression(text) => self.template_faults(text, Scope::Start),
                Err(error) => vec![Fault { span: 0..text.len(), code: codes::BAD_VALUE, message: error.to_string() }],
            },
        }
    }

    fn template_faults(&self, text: &str, scope: Scope) -> Vec<Fault> {
        let template = match Template::parse(text) {
            Ok(template) => template,
            Err(error) => {
                let column = text[..error.span.start].chars().count() + 1;
                let message = format!("The expression is malformed at character {column}: {}", error.message);
                return vec![Fault::in_expression(error.span, message)];
            }
        };
        let of_calls = template.calls().into_iter().filter_map(|call| self.fault_of_call(call, scope));
        let of_names = template.names().into_iter().filter_map(|name| self.fault_of_name(name, scope));
        let mut faults: Vec<_> = of_calls.chain(of_names).collect();
        faults.sort_by_key(|fault| fault.span.start);
        faults
    }

    fn fault_of_name(&self, Name { name, span }: Name, scope: Scope) -> Option<Fault> {
        let constant = self.catalog.constants.iter().find(|constant| constant.name == name);
        let message = match constant.map(|constant| constant.only_in) {
            _ if self.parameters.contains_key(name) => return None,
            Some(Some(needed)) if needed != scope => misplaced(name, needed),
            Some(_) => return None,
            None => {
                let suggestion = did_you_mean(name, self.parameters.keys().map(String::as_str));
                let remedy = suggestion.as_deref().unwrap_or("Declare it, or quote it if it is text.");
                format!("`{name}` is not a parameter of this pipeline. {remedy}")
            }
        };
        Some(Fault::in_expression(span, message))
    }

    fn fault_of_call(&self, Call { name, arguments, span }: Call, scope: Scope) -> Option<Fault> {
        let message = match self.catalog.function(name) {
            None if self.catalog.unsupported_functions.iter().any(|known| known == name) => {
                return Some(Fault { span, code: codes::UNSUPPORTED, message: format!("Function {name}") });
            }
            None => {
                let suggestion = did_you_mean(name, self.catalog.functions.iter().map(|known| known.name.as_str()));
                format!(
                    "There is no function named `{name}`. {}",
                    suggestion.as_deref().unwrap_or("Check its spelling.")
                )
            }
            Some(function) if !scope.provides(function.scope) => misplaced(name, function.scope),
            Some(function) if function.parameters.len() != arguments => {
                let (wanted, names) = (function.parameters.len(), function.parameters.join(", "));
                let plural = if wanted == 1 { "" } else { "s" };
                format!("`{name}({names})` takes {wanted} argument{plural}, not {arguments}.")
            }
            Some(_) => return None,
        };
        Some(Fault::in_expression(span, message))
    }
}

fn misplaced(name: &str, needed: Scope) -> String {
    format!("`{name}` cannot be used here; it works only in {}.", needed.place())
}
