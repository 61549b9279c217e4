//! A query with places for the offset.

use std::ops::Range;
use std::sync::Arc;

use jiff::tz::TimeZone;
use millrace_stage::form::{Kind, Setting};
use millrace_stage::{Context, Json, SettingError};

use crate::Dialect;
use crate::sql::lexer::{Token, code, only_statement};
use crate::sql::{HOLE, Place, confine};

/// The setting, with a [`HOLE`] for each `${OFFSET}`.
#[derive(Default)]
pub struct QueryText(String);

pub struct Query {
    sql: String,
    places: Vec<Place>,
    /// Where the number is that limits an incremental query's rows, and what it is.
    limit: Option<(Range<usize>, u64)>,
    /// Whether it may give a table's row more than once.
    pub may_repeat_rows: bool,
    dialect: Dialect,
}

impl QueryText {
    pub fn for_dialect(&self, dialect: Dialect, is_incremental: bool) -> Result<Query, SettingError> {
        let fault = |message: &str| SettingError::new("", message);
        let sql =
            only_statement(&self.0, dialect).ok_or_else(|| fault("Write only one statement.").with_code("JDBC_34"))?;
        confine(sql, dialect).map_err(|reason| fault(&format!("It cannot be run: {reason}.")))?;
        let (places, code) = (Place::all_in(sql, dialect).map_err(fault)?, code(sql, dialect));
        let is_ordered = code.windows(2).any(|pair| pair[0].is("ORDER") && pair[1].is("BY"));
        let lacking = match (places.iter().all(|place| *place == Place::Comment), is_ordered) {
            (true, _) => Some("compare it with ${OFFSET}"),
            (false, false) => Some("have an ORDER BY for it"),
            (false, true) => None,
        };
        if let Some(lacking) = lacking.filter(|_| is_incremental) {
            return Err(fault(&format!("With an offset column, the query must {lacking}.")).with_code("JDBC_38"));
        }
        let tables = code.iter().skip_while(|token| !token.is("FROM")).take_while(|token| !token.is("WHERE"));
        let may_repeat_rows = tables.clone().any(|token| token.is(",") || token.is("("))
            || code.iter().any(|token| token.is("JOIN") || token.is("UNION"));
        let limit = limit_after_offset(&code).filter(|_| is_incremental);
        Ok(Query { sql: sql.to_owned(), places, limit, may_repeat_rows, dialect })
    }
}

impl Query {
    pub fn limit(&self) -> Option<u64> {
        self.limit.as_ref().map(|(_, limit)| *limit)
    }

    /// With the offset as the author wrote it.
    pub fn starting(&self, initial_offset: &str, limit: Option<u64>) -> String {
        self.limited(limit).replace(HOLE, initial_offset)
    }

    /// With a value that a row had, as SQL and as text.
    pub fn going_on(&self, literal: &str, text: &str, limit: Option<u64>) -> Result<String, String> {
        let (limited, mut sql) = (self.limited(limit), String::new());
        let mut places = self.places.iter();
        for piece in limited.split(HOLE) {
            sql.push_str(piece);
            match places.next() {
                Some(Place::Value | Place::List) => sql.push_str(literal),
                Some(place) => place.write(&text.into(), self.dialect, &TimeZone::UTC, &mut sql)?,
                None => {}
            }
        }
        Ok(sql)
    }

    fn limited(&self, limit: Option<u64>) -> String {
        let mut sql = self.sql.clone();
        if let Some(((place, _), limit)) = self.limit.clone().zip(limit) {
            sql.replace_range(place, &limit.to_string());
        }
        sql
    }
}

/// The first LIMIT or FETCH of a SELECT that the offset is in.
fn limit_after_offset(code: &[Token]) -> Option<(Range<usize>, u64)> {
    let after = &code[code.iter().rposition(|token| token.text.contains(HOLE))?..];
    let (mut depth, mut shallowest) = (0, 0);
    let at = after.iter().position(|token| {
        depth += i32::from(token.is("(")) - i32::from(token.is(")"));
        shallowest = shallowest.min(depth);
        depth == shallowest && (token.is("LIMIT") || token.is("FETCH"))
    })?;
    let count = match &after[at..] {
        [fetch, _, count, ..] if fetch.is("FETCH") => count,
        [_, _, comma, count, ..] if comma.is(",") => count,
        other => other.get(1)?,
    };
    Some((count.start..count.end(), count.text.parse().ok()?))
}

impl Setting for QueryText {
    fn kind() -> Kind {
        Kind::LongText
    }

    fn read(value: &Json, kind: &Kind, context: &Context) -> Result<Self, SettingError> {
        let mut context = context.clone();
        let places = ["OFFSET", "offset"].map(|name| (name.to_owned(), HOLE.to_string()));
        Arc::make_mut(&mut context.environment.parameters).extend(places);
        String::read(value, kind, &context).map(Self)
    }

    fn blank() -> Option<Self> {
        Some(Self::default())
    }

    fn is_blank(&self) -> bool {
        self.0.trim().is_empty()
    }
}
