//! What a place in a statement lies in, and how a value is written there.

use jiff::tz::TimeZone;
use millrace_record::Value;

use super::dialect::{number, push_escaped};
use super::lexer::{Kind, Token, tokens};
use super::{Dialect, is_numeral};
use crate::column::plain_text;
use crate::row::hex;

/// Stands for a value. It is no character, and the lexer takes it for a letter.
pub const HOLE: char = '\u{fdd0}';
const BEFORE_NAMES: [&str; 15] = [
    "ANALYZE", "CALL", "COLUMN", "COPY", "EXISTS", "FROM", "INDEX", "INTO", "JOIN", "SCHEMA", "SET", "TABLE",
    "TRUNCATE", "UPDATE", "VIEW",
];
/// In these, a value follows FROM.
const FUNCTIONS_WITH_FROM: [&str; 5] = ["EXTRACT", "OVERLAY", "SUBSTR", "SUBSTRING", "TRIM"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Value,
    /// After LIMIT or OFFSET, where MySQL takes no quotes.
    Count,
    /// After `IN (`.
    List,
    /// Where only the name of a table or the like can stand.
    Name,
    /// Part of a bare name.
    Word,
    Quoted {
        quote: char,
        has_escapes: bool,
    },
    Comment,
    /// The author vouches for the value.
    Sql,
}

impl Place {
    /// That of each [`HOLE`], or why one cannot be filled safely.
    pub fn all_in(sql: &str, dialect: Dialect) -> Result<Vec<Self>, &'static str> {
        let (mut places, mut code) = (Vec::new(), Vec::new());
        for token in tokens(sql, dialect) {
            for (at, _) in token.text.match_indices(HOLE) {
                places.push(Self::of(&token, &token.text[..at], &code, &sql[token.end()..])?);
            }
            code.extend((token.kind != Kind::Comment).then_some(token));
        }
        Ok(places)
    }

    fn of(token: &Token, lead: &str, before: &[Token], after: &str) -> Result<Self, &'static str> {
        let is_back = |steps: usize, words: &[&str]| {
            before.iter().nth_back(steps).is_some_and(|token| words.iter().any(|word| token.is(word)))
        };
        Ok(match token.kind {
            Kind::Comment => Self::Comment,
            Kind::Sealed => {
                return Err("An expression cannot stand between dollars or brackets. Use plain quotes.");
            }
            Kind::Quoted { .. }
                if lead.ends_with('\\') && (lead.len() - lead.trim_end_matches('\\').len()) % 2 == 1 =>
            {
                return Err("An expression cannot follow a backslash.");
            }
            Kind::Quoted { .. }
                if before.last().is_some_and(|it| it.text.starts_with(['e', 'E']) && it.text.ends_with('\'')) =>
            {
                return Err("An expression cannot stand in text that continues other text. Join them with ||.");
            }
            Kind::Quoted { quote, has_escapes } => Self::Quoted { quote, has_escapes },
            _ if before.is_empty() || is_back(0, &[";"]) => {
                return Err("A record's value stays a value, so it cannot be the statement, unless you let it be SQL.");
            }
            _ if token.text.len() > HOLE.len_utf8() => Self::Word,
            _ if is_back(0, &["FROM"]) && (is_back(1, &["DISTINCT"]) || is_in_function(before)) => Self::Value,
            _ if is_back(0, &BEFORE_NAMES) || is_back(0, &["."]) || after.starts_with('.') => Self::Name,
            _ if is_back(0, &["LIMIT", "OFFSET"]) => Self::Count,
            _ if is_back(0, &["("]) && is_back(1, &["IN"]) => Self::List,
            _ => Self::Value,
        })
    }

    pub fn is_for_value(self, dialect: Dialect) -> bool {
        match self {
            Self::Value | Self::Count | Self::List | Self::Comment => true,
            Self::Quoted { quote, .. } => quote == '\'' || quote == '"' && dialect == Dialect::MySql,
            Self::Name | Self::Word | Self::Sql => false,
        }
    }

    pub fn write(self, value: &Value, dialect: Dialect, zone: &TimeZone, sql: &mut String) -> Result<(), String> {
        let text = plain_text(value, dialect, zone);
        if text.contains('\0') {
            return Err("a value holds a NUL".to_owned());
        }
        let is_word = |text: &str| text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
        let are_numerals = |text: &str| text.split(',').all(|item| is_numeral(item.trim()));
        match (self, value) {
            (Self::Sql, _) => sql.push_str(&text),
            (Self::Comment, _) => sql.push(' '),
            (Self::Quoted { quote, has_escapes }, _) => push_escaped(&text, quote, has_escapes, sql),
            (Self::Word, _) if is_word(&text) => sql.push_str(&text),
            (Self::Word, _) => {
                return Err(format!("`{text}` cannot be part of a name that is not in quotes"));
            }
            (Self::Name, _) if text.split('.').all(|part| !part.is_empty() && is_word(part)) => sql.push_str(&text),
            (Self::Name, _) => sql.push_str(&dialect.name(&text)),
            (Self::Count, _) if is_numeral(&text) => sql.push_str(&number(&text)),
            (Self::List, Value::String(_)) if text.contains(',') && are_numerals(&text) => sql.push_str(&text),
            (Self::List, Value::List(items)) if items.is_empty() => sql.push_str("NULL"),
            (Self::List, Value::List(items)) => {
                for (at, item) in items.iter().enumerate() {
                    sql.push_str(if at > 0 { ", " } else { "" });
                    Self::Value.write(item, dialect, zone, sql)?;
                }
            }
            (_, Value::Null(_)) => sql.push_str("NULL"),
            (_, Value::Boolean(_)) => sql.push_str(&text),
            (_, Value::ByteArray(bytes)) => sql.push_str(&dialect.bytes(&hex(bytes).collect::<String>())),
            _ if value.value_type().is_number() && is_numeral(&text) => sql.push_str(&number(&text)),
            _ => dialect.push_text(&text, sql),
        }
        Ok(())
    }
}

fn is_in_function(before: &[Token]) -> bool {
    let mut depth = 0;
    let opening = before.iter().rposition(|token| {
        depth += i32::from(token.is(")")) - i32::from(token.is("("));
        depth < 0
    });
    let name = opening.and_then(|at| before[..at].last());
    name.is_some_and(|name| FUNCTIONS_WITH_FROM.iter().any(|function| name.is(function)))
}
