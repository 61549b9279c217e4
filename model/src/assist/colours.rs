//! Text as stretches that are each drawn in one way.

use std::ops::Range;

use super::Fault;
use crate::expression::{Lexeme, Piece, scan};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Ink {
    Plain,
    /// `${` and `}`.
    Brace,
    Function,
    /// A parameter or a constant.
    Name,
    Quoted,
    /// A number, `true`, `false` or `null`.
    Constant,
    Punctuation,
    /// The key of a YAML map.
    Key,
    Comment,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Run {
    pub text: String,
    pub ink: Ink,
    pub is_faulty: bool,
}

impl Run {
    pub(super) fn new(text: &str, ink: Ink) -> Self {
        Self { text: text.to_owned(), ink, is_faulty: false }
    }
}

/// The whole of a text with `${…}` parts, split wherever its colour changes or a fault starts or ends.
pub fn runs(text: &str, faults: &[Fault]) -> Vec<Run> {
    let marked: Vec<_> = faults.iter().map(|fault| visible(text, &fault.span)).collect();
    let mut runs: Vec<Run> = Vec::new();
    for Piece { lexeme, span } in scan(text) {
        let (ink, mut start) = (ink_of(lexeme), span.start);
        while start < span.end {
            let edges = marked.iter().flat_map(|mark| [mark.start, mark.end]);
            let end = edges.filter(|edge| *edge > start).fold(span.end, usize::min);
            let is_faulty = marked.iter().any(|mark| mark.contains(&start));
            match runs.last_mut().filter(|last| (last.ink, last.is_faulty) == (ink, is_faulty)) {
                Some(last) => last.text.push_str(&text[start..end]),
                None => runs.push(Run { is_faulty, ..Run::new(&text[start..end], ink) }),
            }
            start = end;
        }
    }
    runs
}

/// What is missing is marked on the last character before the gap.
fn visible(text: &str, span: &Range<usize>) -> Range<usize> {
    match text[..span.start].trim_end().char_indices().next_back() {
        Some((at, last)) if span.is_empty() => at..at + last.len_utf8(),
        _ => span.clone(),
    }
}

fn ink_of(lexeme: Lexeme) -> Ink {
    match lexeme {
        Lexeme::Text | Lexeme::Space | Lexeme::Stray => Ink::Plain,
        Lexeme::Opener | Lexeme::Closer => Ink::Brace,
        Lexeme::Quoted { .. } => Ink::Quoted,
        Lexeme::Constant => Ink::Constant,
        Lexeme::Name => Ink::Name,
        Lexeme::Function => Ink::Function,
        Lexeme::Operator | Lexeme::Mark(_) => Ink::Punctuation,
    }
}
