//! The call that a caret stands in.

use super::Assistant;
use crate::expression::{Lexeme, Piece, scan};
use crate::{FunctionDefinition, Scope};

#[derive(Debug, Clone, PartialEq)]
pub struct OpenCall {
    pub function: FunctionDefinition,
    /// The one being typed, from 0.
    pub argument: usize,
}

impl Assistant<'_> {
    /// The innermost call whose parentheses hold the caret, if the catalog has its function.
    pub fn call_at(&self, text: &str, caret: usize) -> Option<OpenCall> {
        // Each open bracket, with the function that it follows and the commas in it so far.
        let mut open: Vec<(Option<&str>, usize)> = Vec::new();
        let mut called = None;
        for Piece { lexeme, span } in scan(text).into_iter().take_while(|piece| piece.span.start < caret) {
            match lexeme {
                Lexeme::Function => called = Some(&text[span]),
                Lexeme::Mark('(' | '[') => open.push((called.take(), 0)),
                Lexeme::Mark(')' | ']') => drop(open.pop()),
                Lexeme::Mark(',') => open.last_mut().into_iter().for_each(|(_, commas)| *commas += 1),
                Lexeme::Closer => open.clear(),
                _ => {}
            }
        }
        let (name, argument) = open.into_iter().rev().find_map(|(name, commas)| Some((name?, commas)))?;
        Some(OpenCall { function: self.catalog.function(name)?.clone(), argument })
    }
}

/// Whether this argument is the path of a record's field, rather than that of a file.
pub(super) fn takes_field_path(function: &FunctionDefinition, argument: usize) -> bool {
    function.scope != Scope::Start && function.parameters.get(argument).is_some_and(|name| name == "path")
}
