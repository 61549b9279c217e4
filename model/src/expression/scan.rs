//! Splits any text into pieces, however broken its expressions are: for colouring and completing what is half typed.

use std::ops::Range;

use super::lexer::{Token, is_space, next_token};
use super::{Literal, OPENER};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Lexeme {
    /// What stands outside `${…}`.
    Text,
    Opener,
    Closer,
    Space,
    /// With its quotes.
    Quoted {
        is_closed: bool,
    },
    /// A number, `true`, `false` or `null`.
    Constant,
    Name,
    Function,
    Operator,
    Mark(char),
    /// What means nothing in an expression.
    Stray,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Piece {
    pub lexeme: Lexeme,
    pub span: Range<usize>,
}

/// The pieces are in order, none is empty, and together they are the whole text.
pub(crate) fn scan(text: &str) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let rest = &text[start..];
        let (lexeme, length) = match pieces.last().map(|piece| piece.lexeme) {
            None | Some(Lexeme::Text | Lexeme::Closer) => outside(rest),
            Some(_) => inside(rest),
        };
        pieces.push(Piece { lexeme, span: start..start + length });
        start += length;
    }
    pieces
}

fn outside(rest: &str) -> (Lexeme, usize) {
    match rest.find(OPENER) {
        Some(0) => (Lexeme::Opener, OPENER.len()),
        length => (Lexeme::Text, length.unwrap_or(rest.len())),
    }
}

fn inside(rest: &str) -> (Lexeme, usize) {
    if rest.starts_with(is_space) {
        return (Lexeme::Space, rest.len() - rest.trim_start_matches(is_space).len());
    }
    if let Some(quote) = rest.chars().next().filter(|first| matches!(first, '\'' | '"')) {
        return quoted(rest, quote);
    }
    let (token, span) = match next_token(rest, 0) {
        Ok(found) => found,
        Err(error) => return (Lexeme::Stray, error.span.end),
    };
    let lexeme = match token {
        Token::Literal(Literal::String(_)) | Token::End => unreachable!("quotes and the end are dealt with above"),
        Token::Literal(_) => Lexeme::Constant,
        Token::Name => Lexeme::Name,
        Token::Function => Lexeme::Function,
        Token::Unary(_) | Token::Binary(_) => Lexeme::Operator,
        Token::Mark('}') => Lexeme::Closer,
        Token::Mark(mark) => Lexeme::Mark(mark),
    };
    (lexeme, span.end)
}

/// Unlike the lexer, this lets a backslash escape anything.
fn quoted(rest: &str, quote: char) -> (Lexeme, usize) {
    let mut characters = rest.char_indices().skip(1);
    while let Some((at, character)) = characters.next() {
        if character == quote {
            return (Lexeme::Quoted { is_closed: true }, at + 1);
        }
        if character == '\\' {
            characters.next();
        }
    }
    (Lexeme::Quoted { is_closed: false }, rest.len())
}
