//! A query's columns, with what only the catalog knows of them.

use std::collections::HashMap;

use millrace_record::Type;
use sqlx::{AssertSqlSafe, Column as _, Connection, Executor, SqlSafeStr, Statement, TypeInfo};

use super::driver::{Driver, Origin, Sketch, Sketched, on_any};
use super::{Outcome, Session};
use crate::column::Notation;
use crate::{Column, Dialect, Table, row};

impl Session {
    /// Does not run the query, which must be one statement.
    pub fn describe(&mut self, query: &str) -> Outcome<Vec<Column>> {
        let sql = AssertSqlSafe(query).into_sql_str();
        let sketches: Vec<_> = self.with(async |driver| {
            on_any!(driver, connection => {
                let sketches = connection.prepare(sql).await?.columns().iter().map(Sketched::sketch).collect();
                // The same query may have other columns the next time.
                connection.clear_cached_statements().await.map(|()| sketches)
            })
        })?;
        // What SQLite's driver says of a column does not change with its type.
        if sketches != self.described.0 || self.dialect == Dialect::Sqlite {
            self.described = (sketches.clone(), self.complete(sketches)?);
        }
        Ok(self.described.1.clone())
    }

    /// The name of each column of a query, and the driver's name for its type. It does not run the query.
    pub fn type_names(&mut self, query: &str) -> Outcome<Vec<(String, String)>> {
        let sql = AssertSqlSafe(query).into_sql_str();
        self.with(async |driver| {
            on_any!(driver, connection => {
                let statement = connection.prepare(sql).await?;
                let columns = statement.columns().iter();
                let names = columns.map(|it| (it.name().to_owned(), it.type_info().name().to_owned())).collect();
                connection.clear_cached_statements().await.map(|()| names)
            })
        })
    }

    pub(super) fn complete(&mut self, sketches: Vec<Sketch>) -> Outcome<Vec<Column>> {
        let mut tables: HashMap<String, Option<Table>> = HashMap::new();
        let complete = |Sketch { mut column, origin }| {
            let Some(origin) = origin else {
                return Ok(column);
            };
            let key = match &origin {
                Origin::Numbered(oid, _) => oid.to_string(),
                Origin::Named(table, _) => table.to_string(),
            };
            if !tables.contains_key(&key) {
                let table = match (&origin, key.split_once('.')) {
                    (Origin::Numbered(oid, _), _) => Table::of_oid(self, *oid)?,
                    (_, Some((schema, name))) if self.dialect == Dialect::MySql => Table::find(self, schema, name)?,
                    _ => Table::find(self, "", &key)?,
                };
                tables.insert(key.clone(), table);
            }
            let Some(table) = &tables[&key] else {
                return Ok(column);
            };
            let source = table.columns.iter().find(|source| match &origin {
                Origin::Numbered(_, number) => source.number == *number,
                Origin::Named(_, name) => source.name == **name,
            });
            if let Some(source) = source {
                let is_bits = self.dialect == Dialect::MySql && column.column_type.jdbc == -7;
                if is_bits || self.dialect == Dialect::Sqlite {
                    column.column_type = source.column_type;
                }
                column.digits = (column.column_type.field == Type::Decimal).then(|| source.digits());
                column.key_size = source.key_place.map(|_| table.key().len());
            }
            Ok(Column { table: Some(table.name.clone()), ..column })
        };
        sketches.into_iter().map(complete).collect()
    }
}

/// SQLite's rows were written before their columns' types were known.
pub(super) fn untagged(lines: &str, columns: &[Column]) -> String {
    let mut plain = String::with_capacity(lines.len());
    for row in row::rows(lines) {
        for (at, (cell, Column { column_type, .. })) in row.escaped().zip(columns).enumerate() {
            plain.extend((at > 0).then_some('\t'));
            let is_tagged = column_type.notation == Notation::Tagged;
            plain.push_str(cell.strip_prefix('\'').filter(|_| !is_tagged).unwrap_or(cell));
        }
        plain.push('\n');
    }
    plain
}
