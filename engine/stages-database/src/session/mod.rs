//! One connection to a database, for stages that block. Values travel as text, so that every type has a way through.

mod describe;
mod dialer;
mod driver;
mod failure;
mod rows;

use std::time::Duration;

use futures_util::TryStreamExt;
use millrace_connect::{Waiter, reactor};
use millrace_stage::{Context, SettingError};
use sqlx::{AssertSqlSafe, Connection, Executor, Row as _};

pub(crate) use self::dialer::Dialer;
use self::driver::{Cells, Driver, Sketch, Sketched, on_any};
pub use self::failure::{Failure, Outcome};
pub use self::rows::Rows;
use crate::sql::lexer;
use crate::{Column, ColumnType, Dialect, Login, row};

const GOODBYE: Duration = Duration::from_secs(1);
/// The most that a result may take which is held whole.
const MAX_RESULT_BYTES: usize = 32 << 20;

pub struct Session {
    /// Away while rows are streamed.
    driver: Option<Driver>,
    waiter: Waiter,
    dialect: Dialect,
    /// What the catalog said of the last result's columns.
    described: (Vec<Sketch>, Vec<Column>),
}

/// How an SQLite file is opened. A server has its grants.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Read,
    Write,
    Create,
}

/// A whole result. Without rows, its columns are not known.
pub(crate) struct Selection {
    pub columns: Vec<Column>,
    pub lines: String,
}

impl Session {
    pub fn open(login: &Login, access: Access, waiter: Waiter) -> Outcome<Self> {
        let connect = async { tokio::time::timeout(login.patience, Driver::connect(login, access)).await };
        let silent = |_| Failure::new(format!("it did not answer in {} s", login.patience.as_secs()));
        let driver = Some(waiter.wait(connect)?.map_err(silent)??);
        let mut session = Self { driver, waiter, dialect: login.dialect, described: Default::default() };
        if let Some(path) = login.search_path.as_ref().filter(|_| login.dialect == Dialect::Postgres) {
            session.execute(&format!("SELECT set_config('search_path', {}, false)", login.dialect.text(path)))?;
        }
        // Ours come last, since quoting and decoding rely on them.
        let ours = match login.dialect {
            Dialect::Postgres => "SET standard_conforming_strings = on; SET bytea_output = hex; SET DateStyle = ISO",
            Dialect::MySql => {
                "SET NAMES utf8mb4, time_zone = '+00:00', net_write_timeout = 86400,
                 sql_mode = CONCAT(REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', 'STRICT_ALL_TABLES'),
                     ',STRICT_ALL_TABLES')"
            }
            Dialect::Sqlite => "PRAGMA trusted_schema = off",
        };
        for statements in login.preamble.iter().map(String::as_str).chain([ours]) {
            session.execute(statements)?;
        }
        Ok(session)
    }

    /// For validation: a failure is blamed on the setting that is likely at fault.
    pub fn checked(login: &Login, context: &Context) -> Result<Self, SettingError> {
        if login.dialect == Dialect::Sqlite {
            login.bounds.check_setting("url", &login.base_dir.join(&login.database))?;
        }
        Self::open(login, Access::Read, Waiter::until_stop(context)).map_err(|failure| {
            let field = match (failure.state.as_deref(), login.dialect) {
                (Some("28P01"), _) | (Some("28000"), Dialect::MySql) => "password",
                (Some("28000"), _) => "user",
                _ => "url",
            };
            SettingError::new(field, failure.of_login().message).with_code("JDBC_00")
        })
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub fn version(&mut self) -> Outcome<String> {
        let ask = match self.dialect {
            Dialect::Postgres => "SELECT 'PostgreSQL ' || split_part(current_setting('server_version'), ' ', 1)",
            Dialect::MySql => {
                "SELECT CONCAT(IF(VERSION() LIKE '%MariaDB%', 'MariaDB ', 'MySQL '),
                     SUBSTRING_INDEX(VERSION(), '-', 1))"
            }
            Dialect::Sqlite => "SELECT 'SQLite ' || sqlite_version()",
        };
        Ok(self.texts(ask)?.concat().concat())
    }

    /// Runs one or more statements, and tells how many rows they changed.
    pub fn execute(&mut self, statements: &str) -> Outcome<u64> {
        let sql = AssertSqlSafe(statements);
        self.with(async |driver| on_any!(driver, connection => Ok(connection.execute(sql).await?.rows_affected())))
    }

    /// Runs statements, and tells in Data Collector's words how many rows they gave or changed.
    pub(crate) fn count(&mut self, statements: &str) -> Outcome<String> {
        let (sql, mut returned, mut affected) = (AssertSqlSafe(statements), 0_u64, 0);
        self.with(async |driver| {
            on_any!(driver, connection => {
                let mut results = connection.fetch_many(sql);
                while let Some(result) = results.try_next().await? {
                    result.either(|done| affected += done.rows_affected(), |_| returned += 1);
                }
            });
            Ok(())
        })?;
        let is_query = returned > 0 || lexer::code(statements, self.dialect).first().is_some_and(|it| it.is("SELECT"));
        Ok(if is_query { format!("{returned} row(s) returned") } else { format!("{affected} row(s) affected") })
    }

    /// A small result, with blank for null.
    pub fn texts(&mut self, query: &str) -> Outcome<Vec<Vec<String>>> {
        Ok(self.cells(query)?.into_iter().map(|row| row.into_iter().map(Option::unwrap_or_default).collect()).collect())
    }

    /// A small result, as the database writes it.
    pub fn cells(&mut self, query: &str) -> Outcome<Vec<Vec<Option<String>>>> {
        let (sql, text) = (AssertSqlSafe(query), ColumnType::postgres(25));
        let mut lines = String::new();
        self.with(async |driver| {
            on_any!(driver, connection => for row in connection.fetch_all(sql).await? {
                row.push_line(std::iter::repeat_n(text, row.len()), &mut lines);
            });
            Ok(())
        })?;
        Ok(row::rows(&lines).map(|row| row.cells().map(|cell| cell.map(Into::into)).collect()).collect())
    }

    /// The first rows of a result. The others are passed over.
    pub(crate) fn select(&mut self, query: &str, most: usize) -> Outcome<Selection> {
        let sql = AssertSqlSafe(query);
        let (sketches, mut lines) = self.with(async |driver| {
            let (mut sketches, mut lines, mut count) = (Vec::new(), String::new(), 0);
            on_any!(driver, connection => {
                let mut rows = connection.fetch(sql);
                while let Some(row) = rows.try_next().await? {
                    if count == 0 {
                        sketches = row.columns().iter().map(Sketched::sketch).collect();
                    }
                    if count < most && lines.len() <= MAX_RESULT_BYTES && row.len() == sketches.len() {
                        row.push_line(sketches.iter().map(|it: &Sketch| it.column.column_type), &mut lines);
                    }
                    count += 1;
                }
            });
            Ok((sketches, lines))
        })?;
        if lines.len() > MAX_RESULT_BYTES {
            return Err(Failure::refusal("54000", format!("the result is over {} MiB", MAX_RESULT_BYTES >> 20)));
        }
        if !sketches.is_empty() && sketches != self.described.0 {
            self.described = (sketches.clone(), self.complete(sketches.clone())?);
        }
        let columns = if sketches.is_empty() { Vec::new() } else { self.described.1.clone() };
        if self.dialect == Dialect::Sqlite {
            lines = describe::untagged(&lines, &columns);
        }
        Ok(Selection { columns, lines })
    }

    /// PostgreSQL's `COPY … FROM STDIN`.
    pub(crate) fn copy_in(&mut self, statement: &str, lines: &str) -> Outcome<()> {
        self.with(async |driver| {
            let Driver::Postgres(connection) = driver else { unreachable!("only PostgreSQL's tables take a copy") };
            let mut copy = connection.copy_in_raw(statement).await?;
            copy.send(lines.as_bytes()).await?;
            copy.finish().await.map(drop)
        })
    }

    fn with<T>(&mut self, work: impl AsyncFnOnce(&mut Driver) -> sqlx::Result<T>) -> Outcome<T> {
        let driver = self.driver.as_mut().ok_or_else(|| Failure::new("the connection has been given up"))?;
        let outcome = self.waiter.wait(work(driver));
        if outcome.is_err() {
            self.driver = None;
        }
        Ok(outcome??)
    }
}

impl Drop for Session {
    /// Says goodbye, so that the server logs no broken connection. It rolls back what is open.
    fn drop(&mut self) {
        if let Some(driver) = self.driver.take() {
            on_any!(driver, connection => {
                reactor().spawn(async { tokio::time::timeout(GOODBYE, connection.close()).await });
            });
        }
    }
}
