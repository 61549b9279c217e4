//! A query with places for the offset.

use std::sync::Arc;

use millrace_stage::form::{Kind, Setting};
use millrace_stage::{Context, Json, SettingError};

use crate::postgres::Quoting;

/// No SQL holds it.
const PLACE: &str = "\0";

#[derive(Default)]
pub struct QueryText {
    /// What is before each place, and what that lies in.
    before: Vec<(String, Quoting)>,
    end: String,
}

impl QueryText {
    /// `offset` gives what to write in a place.
    pub fn with(&self, offset: impl Fn(Quoting) -> String) -> String {
        let parts = self.before.iter().flat_map(|(sql, quoting)| [sql.clone(), offset(*quoting)]);
        parts.chain([self.end.clone()]).collect()
    }

    pub fn check_incremental(&self) -> Result<(), SettingError> {
        let sql = self.with(|_| String::new()).to_uppercase();
        let is_ordered = sql.split_whitespace().collect::<Vec<_>>().join(" ").contains("ORDER BY");
        let lacking = match (self.before.iter().all(|(_, quoting)| *quoting == Quoting::Comment), is_ordered) {
            (true, _) => "compare it with ${OFFSET}",
            (false, false) => "have an ORDER BY for it",
            (false, true) => return Ok(()),
        };
        Err(SettingError::new("query", format!("With an offset column, the query must {lacking}."))
            .with_code("JDBC_38"))
    }
}

impl Setting for QueryText {
    fn kind() -> Kind {
        Kind::LongText
    }

    fn read(value: &Json, kind: &Kind, context: &Context) -> Result<Self, SettingError> {
        let mut context = context.clone();
        let places = ["OFFSET", "offset"].map(|name| (name.to_owned(), PLACE.to_owned()));
        Arc::make_mut(&mut context.environment.parameters).extend(places);
        let sql = String::read(value, kind, &context)?;
        let (mut query, mut rest) = (Self::default(), sql.trim_end().trim_end_matches(';'));
        while let Some((before, after)) = rest.split_once(PLACE) {
            let quoting = Quoting::after(&(query.with(|_| "0".to_owned()) + before));
            if quoting == Quoting::Other {
                return Err(SettingError::new("", "Write ${OFFSET} by itself, or between plain single quotes."));
            }
            query.before.push((before.to_owned(), quoting));
            rest = after;
        }
        Ok(Self { end: rest.to_owned(), ..query })
    }

    fn blank() -> Option<Self> {
        Some(Self::default())
    }

    fn is_blank(&self) -> bool {
        self.before.is_empty() && self.end.trim().is_empty()
    }
}
