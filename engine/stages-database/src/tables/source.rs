//! One table that is being read.

use jiff::tz::TimeZone;
use millrace_record::Value;
use millrace_stage::SettingError;

use super::choice::TableChoice;
use super::offset::TableOffset;
use crate::column::Encoding;
use crate::read::{Cursor, Offset, Order, Trouble};
use crate::{Column, ColumnType, Dialect, Row, Table, TableColumn};

pub struct TableSource {
    pub table: Table,
    /// The offset columns. Without any, it is read once.
    keys: Vec<TableColumn>,
    is_unique: bool,
    look_back: u64,
    condition: String,
    /// The initial offsets, as a row.
    start: Option<String>,
    /// What the offset was restored with.
    given_start: Vec<String>,
    dialect: Dialect,
    pub cursor: Cursor,
    pub is_read: bool,
    /// Whether its end has been told of since it last gave a row.
    pub is_announced: bool,
}

impl TableSource {
    /// An error's field is within the choice.
    pub fn new(
        table: Table,
        choice: &TableChoice,
        saved: TableOffset,
        dialect: Dialect,
        zone: &TimeZone,
    ) -> Result<Self, SettingError> {
        let name = qualified(&table.schema, &table.name);
        let fault = |field: &str, code, message: String| SettingError::new(field, message).with_code(code);
        let place = |column: &String| {
            table
                .place_of(column)
                .ok_or_else(|| fault("offset_columns", "JDBC_63", format!("{name} has no column {column}.")))
        };
        let primary = table.key();
        let named: Vec<_> = choice.offset_columns.iter().map(place).collect::<Result<_, _>>()?;
        let places = if named.is_empty() { &primary } else { &named };
        if places.is_empty() && !choice.read_keyless {
            let message =
                format!("{name} has no primary key. Name offset columns, read it without a key, or leave it out.");
            return Err(fault("offset_columns", "JDBC_62", message));
        }
        let keys: Vec<_> = places.iter().map(|at| table.columns[*at].clone()).collect();
        if !saved.columns.is_empty() && !saved.columns.iter().eq(keys.iter().map(|key| &key.name)) {
            let message =
                format!("{name} has been read by {}. To change that, reset the origin.", saved.columns.join(", "));
            return Err(fault("offset_columns", "JDBC_71", message));
        }
        let initial = if saved.start.is_empty() { &choice.initial_offsets } else { &saved.start };
        let start = (!initial.is_empty() && !keys.is_empty()).then(|| {
            start_of(initial, &keys, &Encoding { dialect, zone: zone.clone() }).ok_or_else(|| {
                let names: Vec<_> = keys.iter().map(|key| key.name.as_str()).collect();
                fault(
                    "initial_offsets",
                    "JDBC_64",
                    format!("{name} needs a fitting value for each of {}.", names.join(", ")),
                )
            })
        });
        let damaged = || fault("", "JDBC_61", "The saved offset cannot be understood. Reset the origin.".to_owned());
        let source = Self {
            is_unique: !primary.is_empty() && primary.iter().all(|at| places.contains(at)),
            start: start.transpose()?,
            cursor: Cursor::restore(Offset { after: saved.after, seen: saved.seen }).ok_or_else(damaged)?,
            look_back: choice.look_back,
            condition: choice.condition.trim().to_owned(),
            given_start: saved.start,
            is_read: saved.is_read,
            is_announced: false,
            table,
            keys,
            dialect,
        };
        let columns: Vec<_> = source.keys.iter().map(|key| Column::new(&key.name, key.column_type)).collect();
        source.order(&columns).map(|_| source)
    }

    pub fn name(&self) -> String {
        qualified(&self.table.schema, &self.table.name)
    }

    pub fn is_incremental(&self) -> bool {
        !self.keys.is_empty()
    }

    pub fn offset(&self) -> TableOffset {
        let Offset { after, seen } = self.cursor.offset();
        let start = if after.is_none() { self.given_start.clone() } else { Vec::new() };
        TableOffset {
            columns: self.keys.iter().map(|key| key.name.clone()).collect(),
            after,
            seen,
            start,
            is_read: self.is_read,
        }
    }

    /// For the rows that may be new.
    pub fn query(&self, limit: Option<u64>) -> String {
        let after = self.cursor.after().or(self.start.as_deref());
        let own = (!self.condition.is_empty()).then(|| format!("({})", self.condition));
        let conditions: Vec<_> = after.map(|after| self.beyond(after)).into_iter().chain(own).collect();
        // Only the first query can give nulls in the first column, and they must come before the offset moves.
        let sorted = |(at, key): (usize, &TableColumn)| {
            let nulls_are_last = self.dialect == Dialect::Postgres && key.is_nullable && (at > 0 || after.is_none());
            self.dialect.name(&key.name) + if nulls_are_last { " NULLS FIRST" } else { "" }
        };
        let order: Vec<_> = self.keys.iter().enumerate().map(sorted).collect();
        let clauses = [
            ("WHERE", conditions.join(" AND ")),
            ("ORDER BY", order.join(", ")),
            ("LIMIT", limit.map(|limit| limit.to_string()).unwrap_or_default()),
        ];
        let clauses = clauses.into_iter().filter(|(_, clause)| !clause.is_empty());
        clauses.fold(format!("SELECT * FROM {}", self.table.sql_name), |sql, (word, clause)| {
            format!("{sql} {word} {clause}")
        })
    }

    pub fn begin(&mut self, columns: &[Column]) -> Result<(), Trouble> {
        if let Some(order) = self.order(columns)? {
            self.cursor.begin(order);
        }
        Ok(())
    }

    fn order(&self, columns: &[Column]) -> Result<Option<Order>, SettingError> {
        if !self.is_incremental() {
            return Ok(None);
        }
        let fault = |reason: String| {
            SettingError::new("offset_columns", format!("In {}: {reason}", self.name())).with_code("JDBC_69")
        };
        let place = |key: &TableColumn| {
            columns
                .iter()
                .position(|column| column.name == key.name)
                .ok_or_else(|| fault(format!("{} is gone.", key.name)))
        };
        let keys: Vec<_> = self.keys.iter().map(place).collect::<Result<_, _>>()?;
        Order::new(columns, &keys, self.is_unique, self.look_back, self.dialect).map(Some).map_err(fault)
    }

    /// Spelled out, since MySQL uses no index to compare rows.
    fn beyond(&self, after: &str) -> String {
        let pair = |(key, cell): (&TableColumn, Option<std::borrow::Cow<str>>)| {
            (self.dialect.name(&key.name), key.column_type.literal(cell.as_deref(), self.dialect))
        };
        let pairs: Vec<_> = self.keys.iter().zip(Row(after).cells()).map(pair).collect();
        pairs.iter().rev().fold(String::new(), |rest, (name, value)| match rest.is_empty() {
            true => format!("{name} > {value}"),
            false => format!("({name} >= {value} AND ({name} > {value} OR {rest}))"),
        })
    }
}

pub fn qualified(schema: &str, table: &str) -> String {
    if schema.is_empty() { table.to_owned() } else { format!("{schema}.{table}") }
}

fn start_of(initial: &[String], keys: &[TableColumn], encoding: &Encoding) -> Option<String> {
    let mut line = String::new();
    for (at, key) in keys.iter().enumerate() {
        let mut pairs = initial.iter().filter_map(|pair| pair.split_once('='));
        let (_, text) = pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(&key.name))?;
        line.extend((at > 0).then_some('\t'));
        let (value, nanos) = moment_in(text, key.column_type).unwrap_or_else(|| (text.into(), 0));
        encoding.push(key.column_type, &value, nanos, &mut line)?;
    }
    (initial.len() == keys.len()).then_some(line)
}

/// Data Collector writes a time as epoch milliseconds, and perhaps `<n>` and nanoseconds.
fn moment_in(text: &str, column_type: ColumnType) -> Option<(Value, i32)> {
    let (millis, nanos) = text.split_once("<n>").unwrap_or((text, "0"));
    Some((Value::DateTime(millis.parse().ok()?), nanos.parse().ok()?)).filter(|_| column_type.is_time())
}
