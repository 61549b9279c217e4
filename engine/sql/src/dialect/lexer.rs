//! Just enough of each dialect to tell code from quotes and comments.

use millrace_stages_database::{after_comment, after_quote, is_in_word};

use super::Dialect;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// A keyword, a bare name or digits.
    Word,
    Symbol,
    /// White space or a comment.
    Gap,
    /// Text or a name.
    Quoted {
        quote: char,
        has_escapes: bool,
    },
    /// Text in which nothing can be escaped.
    Raw,
}

#[derive(Debug, Clone, Copy)]
pub struct Token<'a> {
    pub class: Class,
    pub text: &'a str,
}

impl Token<'_> {
    pub fn is(&self, word: &str) -> bool {
        self.text.eq_ignore_ascii_case(word)
    }
}

/// Together they are all of the SQL. None if it ends inside a quote or a comment.
pub fn tokens(mut sql: &str, dialect: Dialect) -> Option<Vec<Token<'_>>> {
    let mut tokens = Vec::new();
    while !sql.is_empty() {
        let (class, rest) = first_token(sql, dialect)?;
        tokens.push(Token { class, text: &sql[..sql.len() - rest.len()] });
        sql = rest;
    }
    Some(tokens)
}

fn first_token(sql: &str, dialect: Dialect) -> Option<(Class, &str)> {
    let first = sql.chars().next()?;
    let rest = &sql[first.len_utf8()..];
    let quoted =
        |quote, has_escapes, text| Some((Class::Quoted { quote, has_escapes }, after_quote(text, quote, has_escapes)?));
    let line = || Some((Class::Gap, rest.trim_start_matches(|letter| letter != '\n' && letter != '\r')));
    match (first, dialect) {
        ('\'', _) => quoted(first, dialect != Dialect::Postgres, rest),
        ('"', _) => quoted(first, dialect == Dialect::Spark, rest),
        ('`', Dialect::Spark) => quoted(first, false, rest),
        ('e' | 'E', Dialect::Postgres) if rest.starts_with('\'') => quoted('\'', true, &rest[1..]),
        ('r' | 'R', Dialect::Spark) if rest.starts_with(['\'', '"']) => {
            Some((Class::Raw, rest[1..].split_once(&rest[..1])?.1))
        }
        ('$', _) if let Some(tag) = dollar_tag(sql, dialect) => Some((Class::Raw, sql[tag.len()..].split_once(tag)?.1)),
        ('-', _) if rest.starts_with('-') => line(),
        ('/', Dialect::Snowflake) if rest.starts_with('/') => line(),
        ('/', _) if rest.starts_with('*') => {
            let is_hint = dialect == Dialect::Spark && rest.starts_with("*+");
            Some((
                if is_hint { Class::Raw } else { Class::Gap },
                after_comment(&rest[1..], dialect != Dialect::Snowflake)?,
            ))
        }
        _ if first.is_ascii_whitespace() => Some((Class::Gap, rest.trim_ascii_start())),
        _ if is_in_word(first) => Some((Class::Word, rest.trim_start_matches(is_in_word))),
        _ => Some((Class::Symbol, rest)),
    }
}

/// As `$$` or, in PostgreSQL, `$body$`.
fn dollar_tag(sql: &str, dialect: Dialect) -> Option<&str> {
    let name = sql[1..].split_once('$')?.0;
    let is_tag = match dialect {
        Dialect::Spark => false,
        Dialect::Snowflake => name.is_empty(),
        Dialect::Postgres => name.is_empty() || super::is_word(name),
    };
    is_tag.then(|| &sql[..name.len() + 2])
}
