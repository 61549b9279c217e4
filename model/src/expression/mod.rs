//! The syntax of expressions: text with `${…}` parts, in the grammar of JSP 2.0.

mod lexer;
mod parser;
mod scan;
mod tree;

use std::ops::Range;

pub(crate) use lexer::continues_name;
pub(crate) use scan::{Lexeme, Piece, scan};
pub use tree::{BinaryOperator, Literal, Node, NodeKind, UnaryOperator};

const OPENER: &str = "${";

/// Whether the text has a part to evaluate, valid or not.
pub fn contains_expression(text: &str) -> bool {
    text.contains(OPENER)
}

/// Whether an expression can refer to something by this name.
pub fn is_name(text: &str) -> bool {
    lexer::next_token(text, 0) == Ok((lexer::Token::Name, 0..text.len()))
}

/// Every span here is a range of bytes in the parsed text.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct SyntaxError {
    pub span: Range<usize>,
    pub message: String,
}

impl SyntaxError {
    fn new(span: Range<usize>, message: impl Into<String>) -> Self {
        SyntaxError { span, message: message.into() }
    }
}

/// A lone `${…}` keeps its type. With anything around it, the result is text.
#[derive(Debug, Clone, PartialEq)]
pub struct Template {
    pub parts: Vec<Part>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Part {
    Text(String),
    Expression(Node),
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Call<'a> {
    /// With its prefix.
    pub name: &'a str,
    pub arguments: usize,
    /// Of the name alone.
    pub span: Range<usize>,
}

/// The use of a parameter or a constant.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Name<'a> {
    pub name: &'a str,
    pub span: Range<usize>,
}

impl Template {
    pub fn parse(text: &str) -> Result<Template, SyntaxError> {
        let mut parts = Vec::new();
        let mut position = 0;
        while position < text.len() {
            let length = text[position..].find(OPENER).unwrap_or(text.len() - position);
            if length > 0 {
                parts.push(Part::Text(text[position..position + length].to_owned()));
                position += length;
            } else {
                let (node, end) = parser::parse_part(text, position)?;
                parts.push(Part::Expression(node));
                position = end;
            }
        }
        Ok(Template { parts })
    }

    /// The text, if there is nothing in it to evaluate.
    pub fn as_literal(&self) -> Option<&str> {
        match self.parts.as_slice() {
            [] => Some(""),
            [Part::Text(text)] => Some(text),
            _ => None,
        }
    }

    pub fn calls(&self) -> Vec<Call<'_>> {
        self.collect(|node| match &node.kind {
            NodeKind::Call { name, arguments } => {
                Some(Call { name, arguments: arguments.len(), span: node.span.start..node.span.start + name.len() })
            }
            _ => None,
        })
    }

    pub fn names(&self) -> Vec<Name<'_>> {
        self.collect(|node| match &node.kind {
            NodeKind::Name(name) => Some(Name { name, span: node.span.clone() }),
            _ => None,
        })
    }

    /// Visits the nodes in reading order.
    fn collect<'a, T>(&'a self, pick: impl Fn(&'a Node) -> Option<T>) -> Vec<T> {
        let roots = self.parts.iter().rev().filter_map(|part| match part {
            Part::Expression(node) => Some(node),
            Part::Text(_) => None,
        });
        let mut pending: Vec<&Node> = roots.collect();
        let mut found = Vec::new();
        while let Some(node) = pending.pop() {
            found.extend(pick(node));
            pending.extend(node.kind.children().into_iter().rev());
        }
        found
    }
}

/// Where the `${…}` that starts at `start` ends.
pub(crate) fn end_of_part(text: &str, start: usize) -> Result<usize, SyntaxError> {
    parser::parse_part(text, start).map(|(_, end)| end)
}

/// Where the text names parameters and constants. Each `${…}` is read by itself, since data and code may also hold a
/// `${` that starts no expression.
pub(crate) fn name_spans(text: &str) -> Vec<Range<usize>> {
    let mut spans = Vec::new();
    let mut done = 0;
    while let Some(start) = text[done..].find(OPENER).map(|found| done + found) {
        done = start + OPENER.len();
        if let Ok((node, end)) = parser::parse_part(text, start) {
            let part = Template { parts: vec![Part::Expression(node)] };
            spans.extend(part.names().into_iter().map(|name| name.span));
            done = end;
        }
    }
    spans
}

#[cfg(test)]
mod tests;
