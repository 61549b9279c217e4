//! Running the query, and handing on its rows.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use millrace_record::{Map, Record, Source, Value};
use millrace_stage::{Context, Json, Origin, Output, SettingError, StageError, Supply, json};
use serde::Deserialize;

use super::offset::{Offset, digest};
use super::{DatabaseQuery, Root};
use crate::postgres::{Cursor, Failure, Login, Row, Session};

pub const SUCCESS: &str = "jdbc-query-success";
pub const FAILURE: &str = "jdbc-query-failure";
pub const NO_MORE_DATA: &str = "no-more-data";
/// Even with no interval, a query that finds nothing is not run again at once.
const SHORTEST_PAUSE: Duration = Duration::from_millis(100);

pub struct QueryOrigin {
    login: Login,
    settings: DatabaseQuery,
    context: Context,
    offset: Offset,
    reading: Option<Reading>,
    /// The query as it was last sent, and how many rows it has given.
    latest: (String, i64),
    /// The rows since `no-more-data`, unless nothing has happened since.
    spell: Option<i64>,
    is_dry: bool,
    failures: u32,
}

/// A query that has rows left.
struct Reading {
    cursor: Cursor,
    source: Arc<Source>,
    offset_column: Option<usize>,
    /// The rows that an earlier run has read, and that have yet to come by.
    to_skip: Vec<String>,
}

enum Trouble {
    Login(Failure),
    Query(Failure),
    Setting(SettingError),
}

impl From<Failure> for Trouble {
    fn from(failure: Failure) -> Self {
        Self::Query(failure)
    }
}

impl Origin for QueryOrigin {
    fn check(&self) -> Result<(), SettingError> {
        let mut session = Session::checked(&self.login, &self.context)?;
        let names = Cursor::describe(&mut session, &self.query()).map_err(|failure| failure.at("query"))?;
        if names.is_empty() {
            return Err(SettingError::new("query", "This gives no columns. Write a SELECT.").with_code("JDBC_34"));
        }
        self.offset_column(names.iter().map(String::as_str).collect()).map(drop)
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        let unreadable = |_| StageError::new("JDBC_73", "The saved offset cannot be understood. Reset the origin.");
        let offset = offset.filter(|offset| !offset.is_null() && self.is_incremental());
        self.offset = offset.map(Offset::deserialize).transpose().map_err(unreadable)?.unwrap_or_default();
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        let interval = Duration::from_secs(self.settings.interval_seconds.into()).max(SHORTEST_PAUSE);
        if std::mem::take(&mut self.is_dry) {
            // In a batch of its own, so that whatever it sets off comes after the last record.
            if let Some(count) = self.spell.take() {
                output.emit_event(self.context.event(
                    NO_MORE_DATA,
                    1,
                    Map::from_iter([("record-count", Value::Long(count))]),
                ));
            }
            return Ok(Supply::Idle(interval));
        }
        let (failure, error) = match self.read_rows(output) {
            Ok(true) => return Ok(Supply::More),
            Ok(false) => return Ok(self.conclude(output)),
            Err(Trouble::Setting(error)) => return Err(error.into()),
            Err(Trouble::Login(failure)) => (failure.clone(), failure.of_login()),
            Err(Trouble::Query(failure)) => (failure.clone(), failure.ending_run("JDBC_77", "The query failed")),
        };
        if failure.is_abandoned {
            return Ok(Supply::MoreAfter(interval));
        }
        self.failures += 1;
        if self.failures > self.settings.retries {
            return Err(error);
        }
        self.context.log.warn(format_args!("{} It is tried again.", error.message));
        output.emit_event(self.event(FAILURE, Some(failure.message)));
        Ok(Supply::MoreAfter(interval))
    }

    fn offset(&self) -> Json {
        if self.is_incremental() { json!(self.offset) } else { Json::Null }
    }
}

impl QueryOrigin {
    pub fn new(login: Login, settings: DatabaseQuery, context: &Context) -> Self {
        let (offset, reading, latest) = Default::default();
        let context = context.clone();
        Self { login, settings, context, offset, reading, latest, spell: Some(0), is_dry: false, failures: 0 }
    }

    fn is_incremental(&self) -> bool {
        !self.settings.offset_column.is_empty()
    }

    fn query(&self) -> String {
        let DatabaseQuery { query, initial_offset, .. } = &self.settings;
        query.with(|quoting| {
            self.offset.after.as_ref().map_or_else(|| initial_offset.clone(), |last| quoting.write(last))
        })
    }

    /// Its place among the query's columns, which must all have different names.
    fn offset_column(&self, names: Vec<&str>) -> Result<Option<usize>, SettingError> {
        let mut seen = HashSet::new();
        if let Some(name) = names.iter().find(|name| !seen.insert(**name)) {
            let message = format!("Two columns are named {name}. Give one another name with AS.");
            return Err(SettingError::new("query", message).with_code("JDBC_31"));
        }
        let wanted = &self.settings.offset_column;
        let found = names.iter().position(|name| name == wanted);
        match found.or_else(|| names.iter().position(|name| name.eq_ignore_ascii_case(wanted))) {
            None if self.is_incremental() => {
                let message = format!("The query has no column {wanted}. It has {}.", names.join(", "));
                Err(SettingError::new("offset_column", message).with_code("JDBC_33"))
            }
            found => Ok(found),
        }
    }

    /// None if the query finds nothing.
    fn begin(&mut self) -> Result<Option<Reading>, Trouble> {
        self.latest = (self.query(), 0);
        let session = Session::for_reading(&self.login, &self.context).map_err(Trouble::Login)?;
        let mut cursor = Cursor::open(session, &self.latest.0, self.settings.batch_size)?;
        if cursor.peek()?.is_none() {
            return Ok(None);
        }
        let offset_column = self.offset_column(cursor.names().collect()).map_err(Trouble::Setting)?;
        let prefix = &self.settings.attribute_prefix;
        let attributes = if prefix.is_empty() { Map::default() } else { cursor.attributes(prefix) };
        let name = format!("query:{}", Timestamp::now().as_millisecond());
        let source = Arc::new(Source { name, creator: self.context.stage_id.clone(), attributes, ..Source::default() });
        Ok(Some(Reading { cursor, source, offset_column, to_skip: self.offset.seen.clone() }))
    }

    /// Tells whether rows are left. On any trouble, the query is given up.
    fn read_rows(&mut self, output: &mut Output) -> Result<bool, Trouble> {
        let Some(mut reading) = self.reading.take().map_or_else(|| self.begin(), |reading| Ok(Some(reading)))? else {
            return Ok(false);
        };
        while !output.is_full() && output.count() < self.settings.batch_size {
            let Some(row) = reading.cursor.next()? else { break };
            let next = reading.cursor.peek()?;
            let value = reading.offset_column.and_then(|at| row.text(at));
            let is_last = reading.offset_column.is_some_and(|at| next.is_none_or(|next| next.text(at) != value));
            let was_read = reading.was_read(&row);
            match value {
                Some(value) if is_last => self.offset.advance(value),
                _ if was_read || reading.offset_column.is_none() => {}
                _ => self.offset.note(&row),
            }
            if was_read {
                continue;
            }
            let (source, zone) = (reading.source.clone(), &self.context.environment.time_zone);
            let record = reading.cursor.record(&row, source, self.latest.1.cast_unsigned(), zone);
            output.hand_on(record.map(|record| self.settings.root.shape(record)));
            self.latest.1 += 1;
            *self.spell.get_or_insert(0) += 1;
        }
        let has_more = reading.cursor.peek()?.is_some();
        self.reading = has_more.then_some(reading);
        Ok(has_more)
    }

    fn conclude(&mut self, output: &mut Output) -> Supply {
        self.failures = 0;
        output.emit_event(self.event(SUCCESS, None));
        if !self.is_incremental() {
            self.spell.get_or_insert(0);
        }
        // A query that has moved the offset is run again at once, since it may have a LIMIT.
        self.is_dry = self.query() == self.latest.0;
        Supply::More
    }

    fn event(&self, event_type: &str, error: Option<String>) -> Record {
        let offset = self.offset.after.as_ref().unwrap_or(&self.settings.initial_offset);
        let fields = [
            ("query", self.latest.0.as_str().into()),
            ("timestamp", Value::Long(Timestamp::now().as_millisecond())),
            ("rows", Value::Long(self.latest.1)),
            ("offset", offset.as_str().into()),
        ];
        self.context.event(
            event_type,
            1,
            fields.into_iter().chain(error.map(|it| ("error", it.into()))).collect::<Map>(),
        )
    }
}

impl Reading {
    fn was_read(&mut self, row: &Row) -> bool {
        let digest = (!self.to_skip.is_empty()).then(|| digest(row));
        let found = digest.and_then(|digest| self.to_skip.iter().position(|seen| *seen == digest));
        found.map(|at| self.to_skip.swap_remove(at)).is_some()
    }
}

impl Root {
    fn shape(self, mut record: Record) -> Record {
        let cell = |(name, value)| Map::from_iter([("header", Value::String(name)), ("value", value)]).into();
        match (self, &mut record.value) {
            (Root::Map, Value::ListMap(fields)) => record.value = Value::Map(std::mem::take(fields)),
            (Root::List, Value::ListMap(fields)) => {
                let cells = std::mem::take(fields).into_iter().map(cell).collect();
                record.replace_root(Value::List(cells));
            }
            _ => {}
        }
        record
    }
}
