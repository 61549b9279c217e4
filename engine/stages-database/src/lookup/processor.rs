//! Asking for each record.

use std::sync::Arc;

use jiff::tz::TimeZone;
use millrace_connect::Waiter;
use millrace_record::{FieldPath, Header, Map, Record, RecordError, Step, Value};
use millrace_stage::{Checkpointed, Context, Output, SettingError, StageError, StatefulProcessor};

use super::cache::Cache;
use super::mapping::Mapping;
use super::{DatabaseLookup, Missing, Several};
use crate::column::copy_field;
use crate::read::check_names;
use crate::session::{Dialer, Selection};
use crate::sql::Statement;
use crate::write::Users;
use crate::{Access, Dialect, Failure, RecordMaker, Session, row};

const MAX_ROWS: usize = 10_000;
/// A missing table, column or grant, and bad syntax. Any other refusal may be due to the stand-ins for values.
const FAULTS_OF_THE_QUERY: [&str; 7] = ["42P01", "42703", "42601", "42501", "42S02", "42S22", "42000"];

pub struct Lookup {
    dialer: Dialer,
    query: Statement,
    mappings: Vec<Mapping>,
    /// A row of the columns that have defaults, if any has.
    defaults: Option<Record>,
    several: Several,
    missing: Missing,
    cache: Cache,
    zone: TimeZone,
    context: Context,
}

type Found = Result<Arc<[Record]>, RecordError>;

impl Lookup {
    pub fn new(settings: DatabaseLookup, context: &Context) -> Result<Self, SettingError> {
        let DatabaseLookup { database, query, columns: mappings, several, missing, values_are_sql, caching } = settings;
        let mut login = database.0.login(context)?;
        let zone = login.zone(context);
        let query = query.for_dialect(login.dialect, zone.clone(), values_are_sql).map_err(|it| it.within("query"))?;
        let mut defaults = Map::default();
        for (at, mapping) in mappings.iter().enumerate() {
            if let Some(value) =
                mapping.default_field(&zone).map_err(|error| error.within(&format!("columns[{at}]")))?
            {
                defaults.insert(mapping.column.as_str(), value);
            }
        }
        // A query may draw from a sequence, but not in a preview.
        login.preamble.extend(match login.dialect {
            Dialect::Postgres if context.is_preview => Some("SET default_transaction_read_only = on".to_owned()),
            Dialect::MySql if context.is_preview => Some("SET SESSION TRANSACTION READ ONLY".to_owned()),
            _ => None,
        });
        Users::join(context);
        Ok(Self {
            dialer: Dialer::new(login, Access::Read, Waiter::until_halt(context)),
            defaults: (!defaults.is_empty()).then(|| Record::new(Value::ListMap(defaults))),
            cache: Cache::new(caching),
            context: context.clone(),
            query,
            mappings,
            several,
            missing,
            zone,
        })
    }

    fn find(&mut self, query: &str, session: &mut Option<Session>) -> Result<Found, StageError> {
        if let Some(rows) = self.cache.get(query) {
            return Ok(Ok(rows));
        }
        let session = match session {
            Some(session) => session,
            None => session.insert(self.dialer.take("SELECT 1").map_err(Failure::of_login)?),
        };
        match session.select(query, if self.several == Several::FirstOnly { 1 } else { MAX_ROWS + 1 }) {
            Ok(selection) => Ok(self.rows(&selection).inspect(|rows| self.cache.put(query.to_owned(), rows.clone()))),
            Err(failure) if failure.is_about_statement() => {
                Ok(Err(RecordError::new("JDBC_02", format!("The query {query} failed: {}", failure.described()))))
            }
            Err(failure) => Err(failure.ending_run_quietly("JDBC_02", "A lookup failed")),
        }
    }

    fn rows(&self, Selection { columns, lines }: &Selection) -> Found {
        if !lines.is_empty() {
            check_names(columns).map_err(|error| RecordError::new(error.code, error.message))?;
        }
        if row::rows(lines).nth(MAX_ROWS).is_some() {
            return Err(RecordError::new("JDBC_02", format!("The query finds over {MAX_ROWS} rows. Give it a LIMIT.")));
        }
        let maker = RecordMaker::new(columns, self.zone.clone());
        let record = |row| {
            let mut record = maker.record(row, Header::default()).map_err(|rejected| rejected.error)?;
            for (column, value) in record.value.as_map_mut().into_iter().flat_map(Map::iter_mut) {
                let Some((mapping, wanted)) = self.mapping(column).and_then(|it| Some((it, it.field_type()?))) else {
                    continue;
                };
                let unfit = || RecordError::new("JDBC_03", format!("The value of {column} makes no {wanted}."));
                *value = mapping.converted(std::mem::replace(value, Value::NULL), &self.zone).ok_or_else(unfit)?;
            }
            Ok(record)
        };
        row::rows(lines).map(record).collect()
    }

    fn mapping(&self, column: &str) -> Option<&Mapping> {
        let exact = self.mappings.iter().find(|mapping| mapping.column == column);
        exact.or_else(|| self.mappings.iter().find(|mapping| mapping.column.eq_ignore_ascii_case(column)))
    }

    fn pass_on(&self, record: Record, query: &str, rows: &[Record], output: &mut Output) {
        let rows = if rows.is_empty() { self.defaults.as_slice() } else { rows };
        let mut join = |mut record: Record, row: &Record| match self.add(row, &mut record) {
            Ok(()) => output.emit(record),
            Err(error) => output.reject(record, error),
        };
        match (rows, self.several) {
            ([], _) if self.missing == Missing::PassOn => output.emit(record),
            ([], _) => output.reject(record, RecordError::new("JDBC_04", format!("The query {query} finds nothing."))),
            ([first, ..], Several::FirstOnly) => join(record, first),
            (_, Several::Split) => rows.iter().for_each(|row| join(record.clone(), row)),
            ([first, ..], Several::AllAsList) => {
                let all = |name: &str| rows.iter().filter_map(|row| row.value.as_map()?.get(name).cloned()).collect();
                let names = first.value.as_map().into_iter().flat_map(Map::keys);
                join(
                    record,
                    &Record::new(Value::ListMap(names.map(|it| (it.as_str(), Value::List(all(it)))).collect())),
                );
            }
        }
    }

    fn add(&self, row: &Record, record: &mut Record) -> Result<(), RecordError> {
        for (at, (column, value)) in row.value.as_map().into_iter().flat_map(Map::iter).enumerate() {
            match (self.mapping(column), &mut record.value) {
                (Some(mapping), _) => copy_field(row, at, record, &mapping.field)?,
                (None, Value::List(cells)) => {
                    cells.push(
                        Map::from_iter([("header", Value::String(column.clone())), ("value", value.clone())]).into(),
                    );
                }
                (None, _) => copy_field(row, at, record, &FieldPath::from(&[Step::Key(column.clone())][..]))?,
            }
        }
        Ok(())
    }
}

impl Checkpointed for Lookup {
    fn check(&self) -> Result<(), SettingError> {
        let mut session = Session::checked(&self.dialer.login, &self.context)?;
        let columns = match self.query.sample().map(|sample| session.describe(&sample)) {
            Some(Ok(columns)) => columns,
            Some(Err(failure)) if failure.is_in(&FAULTS_OF_THE_QUERY) => {
                return Err(failure.at("query"));
            }
            _ => return Ok(()),
        };
        check_names(&columns)?;
        let is_lacking = |it: &Mapping| columns.iter().all(|column| !column.name.eq_ignore_ascii_case(&it.column));
        match self.mappings.iter().position(is_lacking) {
            Some(at) => Err(SettingError::new(format!("columns[{at}].column"), "The query has no such column.")
                .with_code("JDBC_95")),
            None => Ok(()),
        }
    }
}

impl StatefulProcessor for Lookup {
    fn process(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let mut session = None;
        for record in records {
            match self.query.for_record(&record) {
                Ok(query) => match self.find(&query, &mut session)? {
                    Ok(rows) => self.pass_on(record, &query, &rows, output),
                    Err(error) => output.reject(record, error),
                },
                Err(reason) => {
                    output.reject(record, RecordError::new("JDBC_01", format!("The query cannot be made: {reason}.")))
                }
            }
        }
        session.into_iter().for_each(|session| self.dialer.put_back(session));
        Ok(())
    }
}
