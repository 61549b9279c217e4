//! The SQL for some of a group's rows.

use std::collections::HashSet;

use super::Operation;
use super::plan::Group;
use crate::sql::lexer::tokens;
use crate::{Dialect, Row, row};

impl Group {
    /// The statement to which the rows can be given as they are, if there is one.
    pub fn copy(&self) -> Option<String> {
        let is_plain = self.columns.iter().all(|at| self.target.slots[*at].sql.is_empty());
        (self.operation == Operation::Insert && self.target.table.takes_copy && is_plain)
            .then(|| format!("COPY {} ({}) FROM STDIN", self.target.table.sql_name, self.names(|_| true)))
    }

    /// One or more statements, with no semicolon at the end.
    pub fn sql(&self, lines: &str, dialect: Dialect) -> String {
        let (table, rows) = (&self.target.table.sql_name, row::rows(lines).map(|row| self.values(row, dialect)));
        let statements: Vec<_> = match self.operation {
            Operation::Insert => vec![self.insert(&rows.collect::<Vec<_>>(), dialect)],
            Operation::Upsert => self.upserts(rows, dialect),
            Operation::Update => {
                let update = |values: Vec<_>| {
                    let changes = self.pairs(&values, |at| self.is_changed(at)).join(", ");
                    format!("UPDATE {table} SET {changes} WHERE {}", self.matching(&values))
                };
                rows.map(update).collect()
            }
            Operation::Delete => rows.map(|it| format!("DELETE FROM {table} WHERE {}", self.matching(&it))).collect(),
        };
        statements.join("; ")
    }

    /// Writes one row, and then gives these of its columns.
    pub fn sql_returning(&self, line: &str, columns: &str, dialect: Dialect) -> String {
        let sql = self.sql(line, dialect);
        if dialect != Dialect::MySql {
            return format!("{sql} RETURNING {columns}");
        }
        let values = self.values(Row(line.trim_end_matches('\n')), dialect);
        let matching = self.target.key.iter().map(|key| {
            let given = self.columns.iter().position(|at| at == key).map(|place| values[place].as_str());
            let value = given.filter(|value| *value != "NULL").unwrap_or("LAST_INSERT_ID()");
            format!("{} = {value}", self.target.slots[*key].sql_name)
        });
        format!(
            "{sql}; SELECT {columns} FROM {} WHERE {}",
            self.target.table.sql_name,
            matching.collect::<Vec<_>>().join(" AND ")
        )
    }

    fn values(&self, row: Row, dialect: Dialect) -> Vec<String> {
        let value = |(at, cell): (&usize, Option<std::borrow::Cow<str>>)| {
            let literal = self.target.table.columns[*at].column_type.literal(cell.as_deref(), dialect);
            match self.target.slots[*at].sql.as_str() {
                "" => literal,
                sql => wrapped(sql, &cell.map_or(literal, |text| dialect.text(&text)), dialect),
            }
        };
        self.columns.iter().zip(row.cells()).map(value).collect()
    }

    fn insert(&self, rows: &[Vec<String>], dialect: Dialect) -> String {
        // As COPY does.
        let overriding = if dialect == Dialect::Postgres { " OVERRIDING SYSTEM VALUE" } else { "" };
        let rows: Vec<_> = rows.iter().map(|values| values.join(", ")).collect();
        format!(
            "INSERT INTO {} ({}){overriding} VALUES ({})",
            self.target.table.sql_name,
            self.names(|_| true),
            rows.join("), (")
        )
    }

    /// One statement can change a row only once, so a key that comes again starts another.
    fn upserts(&self, rows: impl Iterator<Item = Vec<String>>, dialect: Dialect) -> Vec<String> {
        let (mut runs, mut keys) = (vec![Vec::new()], HashSet::new());
        for values in rows {
            if let Some(key) = keys.replace(self.matching(&values)) {
                keys = HashSet::from([key]);
                runs.push(Vec::new());
            }
            runs.last_mut().expect("there is always one").push(values);
        }
        let proposed = self.columns.iter().map(|at| match (&self.target.slots[*at].sql_name, dialect) {
            (name, Dialect::MySql) => format!("VALUES({name})"),
            (name, _) => format!("excluded.{name}"),
        });
        let changes = self.pairs(&proposed.collect::<Vec<_>>(), |at| self.is_changed(at)).join(", ");
        let conflict = match dialect {
            Dialect::MySql => "ON DUPLICATE KEY UPDATE".to_owned(),
            _ => format!("ON CONFLICT ({}) DO UPDATE SET", self.names(|at| self.target.key.contains(&at))),
        };
        runs.iter().map(|rows| format!("{} {conflict} {changes}", self.insert(rows, dialect))).collect()
    }

    /// With nothing but keys, those are set to what they are.
    fn is_changed(&self, column: usize) -> bool {
        !self.target.key.contains(&column) || self.columns.iter().all(|at| self.target.key.contains(at))
    }

    fn matching(&self, values: &[String]) -> String {
        self.pairs(values, |at| self.target.key.contains(&at)).join(" AND ")
    }

    fn pairs(&self, values: &[String], is_wanted: impl Fn(usize) -> bool) -> Vec<String> {
        let wanted = self.columns.iter().zip(values).filter(|(at, _)| is_wanted(**at));
        wanted.map(|(at, value)| format!("{} = {value}", self.target.slots[*at].sql_name)).collect()
    }

    fn names(&self, is_wanted: impl Fn(usize) -> bool) -> String {
        let wanted = self.columns.iter().filter(|at| is_wanted(**at));
        wanted.map(|at| self.target.slots[*at].sql_name.as_str()).collect::<Vec<_>>().join(", ")
    }
}

/// A mapping's SQL, with the value in place of each `?`.
pub fn wrapped(sql: &str, value: &str, dialect: Dialect) -> String {
    let (mut filled, mut copied) = (String::new(), 0);
    for mark in tokens(sql, dialect).filter(|token| token.is("?")) {
        filled.extend([&sql[copied..mark.start], " ", value, " "]);
        copied = mark.end();
    }
    filled + &sql[copied..]
}
