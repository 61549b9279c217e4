//! Running the query, and handing on its rows.

use std::collections::HashSet;

use jiff::Timestamp;
use millrace_connect::Waiter;
use millrace_record::{Map, Record, Source, Value};
use millrace_stage::{Context, Json, Origin, Output, SettingError, StageError, Supply, json};
use serde::Deserialize;

use super::DatabaseQuery;
use super::text::Query;
use crate::read::{Cursor, Offset, Order, Reading, Trouble, check_names, no_more_data, unreadable_offset};
use crate::session::Dialer;
use crate::sql::confine;
use crate::sql::lexer::only_statement;
use crate::{Access, Column, Failure, Login, Row, Session};

pub const SUCCESS: &str = "jdbc-query-success";
pub const FAILURE: &str = "jdbc-query-failure";

pub struct QueryOrigin {
    dialer: Dialer,
    query: Query,
    settings: DatabaseQuery,
    context: Context,
    cursor: Cursor,
    /// The query's columns when it last ran, which tell how an offset is written.
    columns: Vec<Column>,
    reading: Option<Reading>,
    latest: Latest,
    /// The rows since `no-more-data`, unless nothing has happened since.
    spell: Option<u64>,
    is_dry: bool,
    failures: u32,
}

/// The query as it was last sent.
#[derive(Default)]
struct Latest {
    sql: String,
    limit: Option<u64>,
    rows: u64,
}

impl Origin for QueryOrigin {
    fn check(&self) -> Result<(), SettingError> {
        let mut session = Session::checked(&self.dialer.login, &self.context)?;
        let columns = session.describe(&self.first_query(None)?).map_err(|failure| failure.at("query"))?;
        self.order(&columns).map(drop)
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        if let Some(offset) = offset.filter(|offset| !offset.is_null() && self.is_incremental()) {
            self.cursor = Offset::deserialize(offset).ok().and_then(Cursor::restore).ok_or_else(unreadable_offset)?;
        }
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        let interval = self.settings.polling.interval();
        if std::mem::take(&mut self.is_dry) {
            // In a batch of its own, so that whatever it sets off comes after the last record.
            output.events.extend(self.spell.take().map(|count| no_more_data(count, &self.context)));
            return Ok(Supply::Idle(interval));
        }
        let Err(trouble) = self.read_rows(output) else {
            return Ok(Supply::More);
        };
        if let Some(cause) = self.settings.polling.bear(trouble, &mut self.failures, &self.context)? {
            output.emit_event(self.event(FAILURE, Some(cause)));
        }
        Ok(Supply::MoreAfter(interval))
    }

    fn offset(&self) -> Json {
        if self.is_incremental() { json!(self.cursor.offset()) } else { Json::Null }
    }
}

impl QueryOrigin {
    pub fn new(login: Login, query: Query, settings: DatabaseQuery, context: &Context) -> Self {
        let dialer = Dialer::new(login, Access::Read, Waiter::until_stop(context));
        let (context, (cursor, columns, reading, latest)) = (context.clone(), Default::default());
        Self {
            dialer,
            query,
            settings,
            context,
            cursor,
            columns,
            reading,
            latest,
            spell: Some(0),
            is_dry: false,
            failures: 0,
        }
    }

    fn is_incremental(&self) -> bool {
        !self.settings.offset_column.is_empty()
    }

    fn first_query(&self, limit: Option<u64>) -> Result<String, SettingError> {
        let (sql, dialect) = (self.query.starting(&self.settings.initial_offset, limit), self.dialer.login.dialect);
        if only_statement(&sql, dialect).is_none() || confine(&sql, dialect).is_err() {
            return Err(SettingError::new("initial_offset", "Write a value, as it would stand in the query."));
        }
        Ok(sql)
    }

    /// None if there is no offset column.
    fn order(&self, columns: &[Column]) -> Result<Option<Order>, SettingError> {
        check_names(columns)?;
        if !self.is_incremental() {
            return Ok(None);
        }
        let wanted = &self.settings.offset_column;
        let found = columns.iter().position(|column| column.name == wanted);
        let Some(at) = found.or_else(|| columns.iter().position(|column| column.name.eq_ignore_ascii_case(wanted)))
        else {
            let names: Vec<_> = columns.iter().map(|column| column.name.as_str()).collect();
            let message = format!("The query has no column {wanted}. It has {}.", names.join(", "));
            return Err(SettingError::new("offset_column", message).with_code("JDBC_33"));
        };
        let keys: Vec<_> = columns.iter().filter_map(|column| column.key_size).collect();
        let is_of_one_table = columns.iter().filter_map(|it| it.table.as_ref()).collect::<HashSet<_>>().len() == 1;
        let has_whole_key =
            !self.query.may_repeat_rows && is_of_one_table && keys.first().is_some_and(|size| *size == keys.len());
        let computed: Vec<_> = (0..columns.len()).filter(|it| columns[*it].table.is_none() && *it != at).collect();
        let is_key = has_whole_key && columns[at].key_size == Some(1) && computed.is_empty();
        let (is_unique, dialect) = (self.settings.offset_is_unique || is_key, self.dialer.login.dialect);
        let order = Order::new(columns, &[at], is_unique, self.settings.look_back, dialect)
            .map_err(|reason| SettingError::new("offset_column", reason).with_code("JDBC_69"))?;
        Ok(Some(if has_whole_key { order.ignoring(computed) } else { order }))
    }

    fn begin(&mut self) -> Result<Reading, Trouble> {
        let dialect = self.dialer.login.dialect;
        let limit = self.query.limit().map(|limit| self.cursor.limit_for(limit));
        self.latest = Latest { sql: self.first_query(limit)?, limit, rows: 0 };
        let mut session = self.dialer.take(dialect.begin_reading()).map_err(Trouble::Login)?;
        if let Some(after) = self.cursor.after() {
            if self.columns.is_empty() {
                self.columns = session.describe(&self.latest.sql)?;
            }
            let values = self.order(&self.columns)?.unwrap_or_default().literals(after, dialect);
            let (literal, text) = values.first().expect("an offset has a value");
            self.latest.sql = self.query.going_on(literal, text, limit).map_err(|it| Failure::refusal("22000", it))?;
        }
        let rows = session.stream(&self.latest.sql)?;
        self.columns = rows.columns().to_vec();
        if let Some(order) = self.order(&self.columns)? {
            self.cursor.begin(order);
        }
        let name = format!("query:{}", Timestamp::now().as_millisecond());
        let source = Source { name, creator: self.context.stage_id.clone(), ..Source::default() };
        Ok(self.settings.polling.read(rows, source, self.dialer.login.zone(&self.context)))
    }

    /// On any trouble, the query is given up.
    fn read_rows(&mut self, output: &mut Output) -> Result<(), Trouble> {
        let mut reading = self.reading.take().map_or_else(|| self.begin(), Ok)?;
        let is_incremental = self.is_incremental();
        let has_more =
            reading.give(is_incremental.then_some(&mut self.cursor), self.settings.polling.batch_size, output);
        let given = reading.given - std::mem::replace(&mut self.latest.rows, reading.given);
        if given > 0 || !is_incremental {
            *self.spell.get_or_insert(0) += given;
        }
        if has_more? {
            self.reading = Some(reading);
            return Ok(());
        }
        self.cursor.finish(self.latest.limit.is_some_and(|limit| reading.passed >= limit));
        self.dialer.put_back(reading.finish()?);
        self.failures = 0;
        output.emit_event(self.event(SUCCESS, None));
        // A query that has found something is run again at once, since it may have been limited.
        self.is_dry = !is_incremental || self.latest.rows == 0;
        Ok(())
    }

    fn event(&self, event_type: &str, error: Option<String>) -> Record {
        let newest = self.cursor.newest().and_then(|newest| Row(newest).cell(0));
        let fields = [
            ("query", self.latest.sql.as_str().into()),
            ("timestamp", Value::Long(Timestamp::now().as_millisecond())),
            ("rows", Value::Long(self.latest.rows.cast_signed())),
            ("offset", newest.as_deref().unwrap_or(&self.settings.initial_offset).into()),
        ];
        let fields: Map = fields.into_iter().chain(error.map(|it| ("error", it.into()))).collect();
        self.context.event(event_type, 1, fields)
    }
}
