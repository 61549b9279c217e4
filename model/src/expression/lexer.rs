//! Splits the inside of a `${…}` into tokens.

use std::ops::Range;

use super::{BinaryOperator, Literal, SyntaxError, UnaryOperator};

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token {
    Literal(Literal),
    Name,
    /// A name, with or without a prefix, that a `(` follows.
    Function,
    Unary(UnaryOperator),
    Binary(BinaryOperator),
    Mark(char),
    End,
}

/// Reads the first token at or after `start`.
pub(super) fn next_token(text: &str, start: usize) -> Result<(Token, Range<usize>), SyntaxError> {
    let rest = text[start..].trim_start_matches(is_space);
    let start = text.len() - rest.len();
    let scanned = match rest.chars().next() {
        None => Ok((Token::End, 0)),
        Some(quote @ ('\'' | '"')) => string(rest, quote),
        Some(_) if rest.strip_prefix('.').unwrap_or(rest).starts_with(|c: char| c.is_ascii_digit()) => number(rest),
        Some(first) if starts_name(first) => Ok(word(rest)),
        Some(first) => symbol(rest, first),
    };
    match scanned {
        Ok((token, length)) => Ok((token, start..start + length)),
        Err(error) => Err(SyntaxError::new(start + error.span.start..start + error.span.end, error.message)),
    }
}

/// A token and its length, or an error with a span counted from the token's start.
type Scanned = Result<(Token, usize), SyntaxError>;

pub(super) fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r')
}

fn starts_name(c: char) -> bool {
    c.is_alphabetic() || c == '_' || c == '$'
}

pub(crate) fn continues_name(c: char) -> bool {
    starts_name(c) || c.is_numeric()
}

fn name_length(text: &str) -> usize {
    if !text.starts_with(starts_name) {
        return 0;
    }
    text.find(|c: char| !continues_name(c)).unwrap_or(text.len())
}

fn string(text: &str, quote: char) -> Scanned {
    let mut value = String::new();
    let mut characters = text.char_indices().skip(1);
    while let Some((at, c)) = characters.next() {
        match c {
            _ if c == quote => return Ok((Token::Literal(Literal::String(value)), at + 1)),
            '\\' => match characters.next() {
                Some((_, escaped)) if escaped == quote || escaped == '\\' => value.push(escaped),
                Some((_, other)) => {
                    let message = format!("`\\{other}` is not an escape. Double the backslash: `\\\\{other}`");
                    return Err(SyntaxError::new(at..at + 1 + other.len_utf8(), message));
                }
                None => break,
            },
            _ => value.push(c),
        }
    }
    Err(SyntaxError::new(0..text.len(), format!("This text lacks its closing {quote}")))
}

fn number(text: &str) -> Scanned {
    let digits_from = |start: usize| start + text[start..].bytes().take_while(u8::is_ascii_digit).count();
    let whole = digits_from(0);
    let mut end = if text[whole..].starts_with('.') { digits_from(whole + 1) } else { whole };
    if text[end..].starts_with(['e', 'E']) {
        let exponent = end + 1 + usize::from(text[end + 1..].starts_with(['+', '-']));
        if digits_from(exponent) > exponent {
            end = digits_from(exponent);
        }
    }
    let written = &text[..end];
    let literal = match end == whole {
        true => written.parse().ok().map(Literal::Integer),
        false => written.parse().ok().map(Literal::Float),
    };
    let literal = literal.ok_or_else(|| SyntaxError::new(0..end, "This number is too large for 64 bits"))?;
    Ok((Token::Literal(literal), end))
}

fn word(text: &str) -> (Token, usize) {
    let length = name_length(text);
    if let Some(token) = keyword(&text[..length]) {
        return (token, length);
    }
    let is_called = |end: usize| text[end..].trim_start_matches(is_space).starts_with('(');
    match text[length..].strip_prefix(':').map(name_length) {
        Some(local) if local > 0 && is_called(length + 1 + local) => (Token::Function, length + 1 + local),
        _ if is_called(length) => (Token::Function, length),
        _ => (Token::Name, length),
    }
}

fn keyword(word: &str) -> Option<Token> {
    use BinaryOperator::*;
    Some(match word {
        "null" => Token::Literal(Literal::Null),
        "true" | "false" => Token::Literal(Literal::Boolean(word == "true")),
        "not" | "!" => Token::Unary(UnaryOperator::Not),
        "empty" => Token::Unary(UnaryOperator::Empty),
        "or" | "||" => Token::Binary(Or),
        "and" | "&&" => Token::Binary(And),
        "eq" | "==" => Token::Binary(Equal),
        "ne" | "!=" => Token::Binary(NotEqual),
        "lt" | "<" => Token::Binary(Less),
        "le" | "<=" => Token::Binary(LessOrEqual),
        "gt" | ">" => Token::Binary(Greater),
        "ge" | ">=" => Token::Binary(GreaterOrEqual),
        "+" => Token::Binary(Add),
        "-" => Token::Binary(Subtract),
        "*" => Token::Binary(Multiply),
        "div" | "/" => Token::Binary(Divide),
        "mod" | "%" => Token::Binary(Remainder),
        _ => return None,
    })
}

fn symbol(text: &str, first: char) -> Scanned {
    if let Some(found) = [2, 1].into_iter().find_map(|length| Some((keyword(text.get(..length)?)?, length))) {
        return Ok(found);
    }
    let message = match first {
        '(' | ')' | '[' | ']' | '}' | ',' | '.' | '?' | ':' => return Ok((Token::Mark(first), 1)),
        '=' | '&' | '|' => format!("`{first}` is not an operator. Write `{first}{first}`"),
        '{' => "Expressions do not nest. Leave out the inner `${` and `}`".to_owned(),
        '‘' | '’' | '“' | '”' => format!("`{first}` is a curly quote. Write ' or \" instead"),
        _ => format!("`{}` has no meaning in an expression. Text needs quotes", first.escape_debug()),
    };
    Err(SyntaxError::new(0..first.len_utf8(), message))
}
