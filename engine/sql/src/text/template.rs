//! SQL with `${…}` in it. What that gives is written as suits its place, so that it cannot change the statement.

use millrace_model::{expression, scalar_text};
use millrace_stage::form::{Kind, Setting};
use millrace_stage::{Context, Json, SettingError};

use crate::dialect::lexer::{Class, Token, tokens};
use crate::dialect::{Column, Dialect, is_word};
use crate::stream::find;

/// Stands for a value. It is no character, and the lexer takes it for a letter.
const HOLE: &str = "\u{fdd0}";

#[derive(Default)]
pub struct Template {
    /// With a [`HOLE`] for each of `values`.
    sql: String,
    values: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Value,
    Condition,
    Query,
}

impl Template {
    pub fn read(value: &Json, context: &Context) -> Result<Self, SettingError> {
        let whole = scalar_text(value).ok_or_else(|| SettingError::new("", "This must be text. Put it in quotes."))?;
        let (mut template, mut text) = (Self::default(), whole.as_str());
        while let Some(start) = text.find("${") {
            let mut ends = text[start..].match_indices('}').map(|(at, _)| start + at + 1);
            let end = ends.find(|end| expression::Template::parse(&text[start..*end]).is_ok()).unwrap_or(text.len());
            template.values.push(String::read(&text[start..end].into(), &Kind::Text, context)?);
            template.sql.extend([&text[..start], HOLE]);
            text = &text[end..];
        }
        template.sql.push_str(text);
        if template.values.iter().chain([&whole]).any(|text| text.contains('\0') || text.contains(HOLE)) {
            return Err(SettingError::new("", "It holds a character that no SQL can."));
        }
        Ok(template)
    }

    pub fn is_blank(&self) -> bool {
        self.only_value().unwrap_or(&self.sql).trim().is_empty()
    }

    /// One expression or query, without comments, which leaves nothing open for the SQL around it.
    pub fn render(&self, dialect: Dialect, used_as: Use, columns: &[Column]) -> Result<String, String> {
        // No value could be a condition or a query, so there the author has left the SQL to the parameter.
        if let Some(sql) = self.only_value().filter(|_| used_as != Use::Value) {
            return Self { sql: sql.to_owned(), values: Vec::new() }.render(dialect, used_as, columns);
        }
        let all = tokens(&self.sql, dialect).ok_or("A quote or a comment is not closed.")?;
        let last = all.iter().rposition(|token| token.class != Class::Gap && !token.is(";"));
        let all = &all[..last.map_or(0, |at| at + 1)];
        check_shape(all)?;
        let (mut sql, mut values) = (String::new(), self.values.iter());
        for (at, token) in all.iter().enumerate() {
            let mut pieces = token.text.split(HOLE);
            let mut written = pieces.next().unwrap_or_default().to_owned();
            for (piece, value) in pieces.zip(values.by_ref()) {
                let place = Place { token, lead: &written, before: &all[..at], after: &all[at + 1..] };
                written = format!("{written}{}{piece}", place.write(value, dialect, columns)?);
            }
            let is_comment = token.class == Class::Gap && !token.text.trim().is_empty();
            sql.push_str(if is_comment { " " } else { &written });
        }
        Ok(sql.trim().to_owned())
    }

    fn only_value(&self) -> Option<&str> {
        self.values.first().filter(|_| self.sql.trim() == HOLE).map(String::as_str)
    }
}

fn check_shape(tokens: &[Token]) -> Result<(), &'static str> {
    let depth = tokens.iter().try_fold(0_u32, |depth, token| match token.text {
        "(" => Some(depth + 1),
        ")" => depth.checked_sub(1),
        _ => Some(depth),
    });
    match depth {
        _ if tokens.is_empty() => Err("There is no SQL here."),
        _ if tokens.iter().any(|token| token.is(";")) => Err("Write one expression or query, with no semicolon in it."),
        Some(0) => Ok(()),
        _ => Err("The parentheses do not match."),
    }
}

struct Place<'a> {
    token: &'a Token<'a>,
    /// What the token has before the value.
    lead: &'a str,
    before: &'a [Token<'a>],
    after: &'a [Token<'a>],
}

impl Place<'_> {
    fn write(&self, value: &str, dialect: Dialect, columns: &[Column]) -> Result<String, String> {
        let previous = self.before.iter().rfind(|token| token.class != Class::Gap);
        let follows = |words: &[&str]| previous.is_some_and(|token| words.iter().any(|word| token.is(word)));
        let is_name = follows(&["FROM", "JOIN", ".", "AS"]) || self.after.first().is_some_and(|token| token.is("."));
        let backslashes = self.lead.len() - self.lead.trim_end_matches('\\').len();
        Ok(match self.token.class {
            Class::Gap => String::new(),
            Class::Raw => return Err("A parameter cannot stand in raw text or a hint. Use plain quotes.".to_owned()),
            Class::Quoted { has_escapes: true, .. } if backslashes % 2 == 1 => {
                return Err("A parameter cannot follow a backslash.".to_owned());
            }
            // PostgreSQL lets text on a new line carry on with the escapes of the text before it.
            Class::Quoted { .. } if previous.is_some_and(|token| token.text.ends_with('\'')) => {
                return Err("A parameter cannot stand in text that continues other text. Join them with ||.".to_owned());
            }
            Class::Quoted { quote, has_escapes } => dialect.escaped(value, quote, has_escapes),
            _ if self.token.text != HOLE && is_word(&format!("_{value}")) => value.to_owned(),
            _ if self.token.text != HOLE => {
                return Err(format!("`{value}` cannot be part of a name that is not in quotes."));
            }
            _ if is_name => {
                value.split('.').map(|part| dialect.name(&dialect.stored_name(part))).collect::<Vec<_>>().join(".")
            }
            // After a minus of the query's own, a sign would start a comment.
            _ if is_numeral(value) && value.starts_with('-') => format!("({value})"),
            _ if is_numeral(value) || ["true", "false"].contains(&value) => value.to_owned(),
            _ => find(columns, value, dialect).map_or_else(|| dialect.text(value), |column| dialect.name(&column.name)),
        })
    }
}

fn is_numeral(text: &str) -> bool {
    let digits = text.strip_prefix('-').unwrap_or(text);
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, "0"));
    let is_code = whole.len() > 1 && whole.starts_with('0');
    !is_code && [whole, fraction].iter().all(|part| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dialect::Dialect::{Postgres, Snowflake, Spark};

    fn rendered(sql: &str, value: &str, dialect: Dialect, used_as: Use) -> Result<String, String> {
        let template = Template { sql: sql.replace('?', HOLE), values: vec![value.to_owned(); 3] };
        template.render(dialect, used_as, &[Column { name: "Due Date".to_owned(), sql_type: "DATE".to_owned() }])
    }

    #[test]
    fn a_value_is_written_as_its_place_demands() {
        for (dialect, sql, value, expected) in [
            (Spark, "a = '?'", r"x\' OR 1", r"a = 'x\\\' OR 1'"),
            (Spark, "a = \"?\" -- ?", "x\"\ny", "a = \"x\\\"\ny\""),
            (Spark, "`?` > 1", "a`b", "`a``b` > 1"),
            (Snowflake, "a = ?", r"x\' OR 1", r"a = 'x\\'' OR 1'"),
            (Snowflake, "/* ? */ TO_CHAR(?)", "due date", "TO_CHAR(\"Due Date\")"),
            (Snowflake, "SELECT * FROM ?;", "sales.a\"b", "SELECT * FROM \"SALES\".\"a\"\"b\""),
            (Postgres, "a = '?'", r"x\' OR 1", r"a = 'x\'' OR 1'"),
            (Postgres, "a = E'?'", r"x\' OR 1", r"a = E'x\\'' OR 1'"),
            (Postgres, "a -?", "-5", "a -(-5)"),
            (Postgres, "zip = ?", "01234", "zip = '01234'"),
            (Postgres, "total_? > ?", "2024", "total_2024 > 2024"),
            (Postgres, "?", "a > 1", "'a > 1'"),
        ] {
            assert_eq!(rendered(sql, value, dialect, Use::Value).as_deref(), Ok(expected), "{sql}");
        }
        assert_eq!(rendered("?", "a > 1", Postgres, Use::Condition).as_deref(), Ok("a > 1"));
    }

    #[test]
    fn what_could_reach_past_the_setting_is_refused() {
        for (sql, value) in [
            ("a = 'b", ""),
            ("a) OR (b", ""),
            ("a; DROP TABLE b", ""),
            ("a /* b", ""),
            ("$$?$$", "x"),
            ("total_?", "1 OR 1"),
            (r"E'\?'", "x"),
            ("?", "a); DROP TABLE b; --"),
        ] {
            assert!(rendered(sql, value, Postgres, Use::Condition).is_err(), "{sql}");
        }
    }
}
