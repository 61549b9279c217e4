//! Just enough of each dialect to tell code from quotes and comments.

use super::Dialect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A keyword, a bare name or digits.
    Word,
    Symbol,
    Comment,
    /// Text or a name, in which the quote is written twice.
    Quoted {
        quote: char,
        has_escapes: bool,
    },
    /// Between dollars or brackets, where nothing can be escaped.
    Sealed,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub kind: Kind,
    pub text: &'a str,
    pub start: usize,
    /// False if the SQL ends inside it.
    pub is_closed: bool,
}

impl Token<'_> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }

    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }
}

pub fn is_in_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$') || !letter.is_ascii()
}

/// All but white space.
pub fn tokens(sql: &str, dialect: Dialect) -> impl Iterator<Item = Token<'_>> {
    let mut rest = sql;
    std::iter::from_fn(move || {
        let here = rest.trim_start_matches(|letter: char| letter.is_ascii_whitespace() || letter == '\u{b}');
        let (kind, after) = first_token(here, dialect)?;
        rest = after.unwrap_or_default();
        let (text, start) = (&here[..here.len() - rest.len()], sql.len() - here.len());
        Some(Token { kind, text, start, is_closed: after.is_some() })
    })
}

/// The tokens that are no comments.
pub fn code(sql: &str, dialect: Dialect) -> Vec<Token<'_>> {
    tokens(sql, dialect).filter(|token| token.kind != Kind::Comment).collect()
}

/// The statement without the semicolon after it, or none if there are several.
pub fn only_statement(sql: &str, dialect: Dialect) -> Option<&str> {
    let code = code(sql, dialect);
    let Some(end) = code.iter().position(|token| token.is(";")) else {
        return Some(sql);
    };
    code[end..].iter().all(|token| token.is(";")).then(|| &sql[..code[end].start])
}

/// Its kind, and what follows it if it ends.
fn first_token(sql: &str, dialect: Dialect) -> Option<(Kind, Option<&str>)> {
    let (is_postgres, is_mysql) = (dialect == Dialect::Postgres, dialect == Dialect::MySql);
    let first = sql.chars().next()?;
    let rest = &sql[first.len_utf8()..];
    let line = || rest.split_once(|letter| letter == '\n' || is_postgres && letter == '\r').map(|(_, rest)| rest);
    let quoted =
        |quote, has_escapes, text| (Kind::Quoted { quote, has_escapes }, after_quote(text, quote, has_escapes));
    Some(match first {
        '\'' | '"' => quoted(first, is_mysql, rest),
        '`' if !is_postgres => quoted(first, false, rest),
        '[' if dialect == Dialect::Sqlite => (Kind::Sealed, rest.split_once(']').map(|(_, rest)| rest)),
        'e' | 'E' if is_postgres && rest.starts_with('\'') => quoted('\'', true, &rest[1..]),
        '#' if is_mysql => (Kind::Comment, line()),
        '-' if rest.starts_with('-') && !(is_mysql && rest[1..].starts_with(|next| next > ' ')) => {
            (Kind::Comment, line())
        }
        '/' if rest.starts_with('*') => (Kind::Comment, after_comment(&rest[1..], is_postgres)),
        '$' if is_postgres && let Some(tag) = dollar_tag(sql) => {
            (Kind::Sealed, sql[tag.len()..].split_once(tag).map(|(_, rest)| rest))
        }
        _ if is_in_word(first) => (Kind::Word, Some(rest.trim_start_matches(is_in_word))),
        _ => (Kind::Symbol, Some(rest)),
    })
}

/// What follows the closing quote. `text` begins after the opening one.
pub fn after_quote(text: &str, quote: char, has_escapes: bool) -> Option<&str> {
    let mut letters = text.chars();
    loop {
        match letters.next()? {
            '\\' if has_escapes => _ = letters.next(),
            letter if letter != quote => {}
            _ if letters.as_str().starts_with(quote) => _ = letters.next(),
            _ => return Some(letters.as_str()),
        }
    }
}

/// What follows the closing `*/`. `text` begins after the opening `/*`.
pub fn after_comment(mut text: &str, nests: bool) -> Option<&str> {
    let mut depth = 1;
    while depth > 0 {
        let end = text.find("*/")?;
        let start = text[..=end].find("/*").filter(|_| nests);
        depth += if start.is_some() { 1 } else { -1 };
        text = &text[start.unwrap_or(end) + 2..];
    }
    Some(text)
}

/// As `$$` or `$body$`.
fn dollar_tag(sql: &str) -> Option<&str> {
    let name = sql[1..].split_once('$')?.0;
    let is_tag = name.chars().all(is_in_word) && !name.starts_with(|first: char| first.is_ascii_digit());
    is_tag.then(|| &sql[..name.len() + 2])
}
