//! A query's rows, fetched a few at a time so that memory stays flat.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;

use jiff::tz::TimeZone;
use millrace_record::{
    Attributes, CompactString, FieldPath, Header, Map, Record, RecordError, Source, Step, Type, Value,
};
use millrace_stage::Rejected;
use sqlx::postgres::{PgColumn, PgRow};
use sqlx::{AssertSqlSafe, Column as _, Row as _};

use super::decode::{ColumnType, NANOSECONDS};
use super::session::{Outcome, Session};

/// Few, until their size is known.
const FIRST_FETCH: usize = 16;
const FETCH_BYTES: usize = 4 << 20;

pub struct Cursor {
    session: Session,
    fetched: VecDeque<Row>,
    /// How many to ask for next, or 0 once there are no more.
    next_fetch: usize,
    most_fetched: usize,
    /// Known from the first row on.
    columns: Vec<Column>,
    tables: BTreeSet<String>,
}

pub struct Row(PgRow);

struct Column {
    name: CompactString,
    path: FieldPath,
    column_type: ColumnType,
    /// Of a decimal: its precision and its scale, or 0 where the table leaves them open.
    digits: Option<(i32, i32)>,
}

impl Row {
    pub fn text(&self, at: usize) -> Option<&str> {
        self.0.try_get_raw(at).ok()?.as_str().ok()
    }

    pub fn texts(&self) -> impl Iterator<Item = Option<&str>> {
        (0..self.0.len()).map(|at| self.text(at))
    }
}

impl Cursor {
    /// The server plans the query here, and runs it as rows are fetched. It can change nothing.
    pub fn open(mut session: Session, query: &str, most_fetched: usize) -> Outcome<Self> {
        session.run("BEGIN READ ONLY; SET LOCAL cursor_tuple_fraction = 1")?;
        // As a prepared statement, it cannot be followed by another.
        let declare =
            sqlx::query(AssertSqlSafe(format!("DECLARE rows NO SCROLL CURSOR FOR {query}"))).persistent(false);
        session.with(async |connection| declare.execute(connection).await)?;
        let (fetched, columns, tables) = Default::default();
        Ok(Self { session, fetched, next_fetch: FIRST_FETCH.min(most_fetched), most_fetched, columns, tables })
    }

    /// The names of a query's columns, without running it.
    pub fn describe(session: &mut Session, query: &str) -> Outcome<Vec<String>> {
        use sqlx::{Executor, SqlSafeStr, Statement};
        let query = AssertSqlSafe(query).into_sql_str();
        let statement = session.with(async |connection| connection.prepare(query).await)?;
        Ok(statement.columns().iter().map(|column| column.name().to_owned()).collect())
    }

    pub fn peek(&mut self) -> Outcome<Option<&Row>> {
        if self.fetched.is_empty() && self.next_fetch > 0 {
            self.fetch()?;
        }
        Ok(self.fetched.front())
    }

    pub fn next(&mut self) -> Outcome<Option<Row>> {
        self.peek()?;
        Ok(self.fetched.pop_front())
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.columns.iter().map(|column| column.name.as_str())
    }

    /// What Data Collector puts in each record's header.
    pub fn attributes(&self, prefix: &str) -> Attributes {
        let mut attributes = Attributes::default();
        for Column { name, column_type, digits, .. } in &self.columns {
            let digits = digits.iter().flat_map(|&(precision, scale)| [("scale", scale), ("precision", precision)]);
            for (fact, number) in [("jdbcType", column_type.jdbc)].into_iter().chain(digits) {
                attributes.insert(format!("{prefix}{name}.{fact}"), number.to_string().into());
            }
        }
        attributes.insert(format!("{prefix}tables"), Vec::from_iter(self.tables.iter().cloned()).join(",").into());
        attributes
    }

    /// A row with a value that its field cannot hold is rejected, with that value as text.
    pub fn record(
        &self,
        row: &Row,
        source: Arc<Source>,
        position: u64,
        zone: &TimeZone,
    ) -> Result<Record, Box<Rejected>> {
        let (mut error, mut finer) = (None, Vec::new());
        let fields = self.columns.iter().zip(row.texts()).map(|(column, text)| {
            let Column { name, column_type, .. } = column;
            let Some(text) = text else { return (name.clone(), Value::Null(column_type.field)) };
            let (value, nanos) = column_type.decode(text, zone).unwrap_or_else(|| {
                let message = format!(
                    "{name} is {text}, which a {} cannot hold. Cast it to text in the query.",
                    column_type.field
                );
                error = Some(RecordError::new("JDBC_03", message));
                (text.into(), 0)
            });
            finer.extend((nanos > 0).then_some((&column.path, nanos)));
            (name.clone(), value)
        });
        let mut record =
            Record::with_header(Value::ListMap(Map::of_distinct(fields, 0)), Header::new(source, position));
        for (path, nanos) in finer {
            record.set_field_attribute(path, NANOSECONDS, nanos.to_string());
        }
        for Column { path, digits, .. } in &self.columns {
            if let Some((precision, scale)) = digits {
                record.set_field_attribute(path, "scale", scale.to_string());
                record.set_field_attribute(path, "precision", precision.to_string());
            }
        }
        match error {
            Some(error) => Err(Box::new(Rejected { record, error })),
            None => Ok(record),
        }
    }

    fn fetch(&mut self) -> Outcome<()> {
        let rows = self.session.run(format!("FETCH {} FROM rows", self.next_fetch))?;
        if let Some(first) = rows.first().filter(|_| self.columns.is_empty()) {
            self.columns = first.columns().iter().map(|column| self.column(column)).collect::<Outcome<_>>()?;
        }
        self.fetched.extend(rows.into_iter().map(Row));
        let bytes: usize = self.fetched.iter().flat_map(Row::texts).flatten().map(str::len).sum();
        let fitting = (FETCH_BYTES * self.fetched.len() / bytes.max(1)).clamp(1, self.most_fetched);
        self.next_fetch = if self.fetched.len() < self.next_fetch { 0 } else { fitting };
        Ok(())
    }

    fn column(&mut self, column: &PgColumn) -> Outcome<Column> {
        let ask = sqlx::query_as::<_, (String, i32)>(
            "SELECT relname::text, atttypmod FROM pg_catalog.pg_class c JOIN pg_catalog.pg_attribute ON attrelid = c.oid
             WHERE c.oid = $1 AND attnum = $2",
        );
        let origin = match (column.relation_id(), column.relation_attribute_no()) {
            (Some(table), Some(number)) => {
                self.session.with(async |connection| ask.bind(table).bind(number).fetch_optional(connection).await)?
            }
            _ => None,
        };
        // Four more than the precision and, in its low 11 bits, the scale.
        let modifier = origin.as_ref().map_or(0, |(_, modifier)| (modifier - 4).max(0));
        self.tables.extend(origin.map(|(table, _)| table));
        let (name, column_type) = (column.name(), ColumnType::of(column.type_info().oid().map_or(0, |oid| oid.0)));
        let digits =
            (column_type.field == Type::Decimal).then_some((modifier >> 16, ((modifier & 0x7ff) ^ 1024) - 1024));
        Ok(Column { name: name.into(), path: [Step::Key(name.into())][..].into(), column_type, digits })
    }
}
