//! The three drivers behind one face.

use std::fmt::Write;
use std::sync::{Arc, Weak};
use std::time::Duration;

use millrace_record::Type;
use sqlx::mysql::{MySqlColumn, MySqlRow};
use sqlx::postgres::{PgColumn, PgRow};
use sqlx::sqlite::{SqliteColumn, SqliteConnectOptions, SqliteRow};
use sqlx::{Column as _, ConnectOptions, MySql, MySqlConnection, PgConnection, SqliteConnection, TypeInfo, ValueRef};

use super::Access;
use crate::column::Notation;
use crate::{Column, ColumnType, Dialect, Login, row};

/// How long SQLite waits for another writer.
const BUSY_TIMEOUT: Duration = Duration::from_secs(30);

pub enum Driver {
    Postgres(PgConnection),
    MySql(MySqlConnection),
    /// A statement runs on a thread of the driver's, and is interrupted once the token is gone.
    Sqlite {
        connection: SqliteConnection,
        _token: Arc<()>,
    },
}

/// Runs the same code on whichever connection it is.
macro_rules! on_any {
    ($driver:expr, $connection:ident => $work:expr) => {
        match $driver {
            Driver::Postgres($connection) => $work,
            Driver::MySql($connection) => $work,
            Driver::Sqlite { connection: $connection, .. } => $work,
        }
    };
}
pub(super) use on_any;

impl Driver {
    /// Statements are not logged, since they hold records' values.
    pub async fn connect(login: &Login, access: Access) -> sqlx::Result<Self> {
        Ok(match login.dialect {
            Dialect::Postgres => Self::Postgres(login.postgres_options().disable_statement_logging().connect().await?),
            Dialect::MySql => Self::MySql(login.mysql_options().disable_statement_logging().connect().await?),
            Dialect::Sqlite => {
                let options = SqliteConnectOptions::new()
                    .filename(login.sqlite_file()?)
                    .read_only(access == Access::Read)
                    .create_if_missing(access == Access::Create)
                    .statement_cache_capacity(0)
                    .busy_timeout(BUSY_TIMEOUT);
                let (mut connection, token) = (options.disable_statement_logging().connect().await?, Arc::new(()));
                let wanted: Weak<()> = Arc::downgrade(&token);
                connection.lock_handle().await?.set_progress_handler(10_000, move || wanted.strong_count() > 0);
                Self::Sqlite { connection, _token: token }
            }
        })
    }
}

/// A result's column, before the catalog has been asked about it.
#[derive(Clone, PartialEq)]
pub struct Sketch {
    pub column: Column,
    pub origin: Option<Origin>,
}

#[derive(Clone, PartialEq)]
pub enum Origin {
    /// A table's OID and a column's number.
    Numbered(u32, i16),
    /// A table, perhaps after its schema and a dot, and a column.
    Named(Arc<str>, Arc<str>),
}

pub trait Sketched {
    fn sketch(&self) -> Sketch;
}

impl Sketched for PgColumn {
    fn sketch(&self) -> Sketch {
        let origin = self.relation_id().zip(self.relation_attribute_no());
        Sketch {
            column: Column::new(self.name(), ColumnType::postgres(self.type_info().oid().map_or(0, |oid| oid.0))),
            origin: origin.map(|(table, number)| Origin::Numbered(table.0, number)),
        }
    }
}

impl Sketched for MySqlColumn {
    fn sketch(&self) -> Sketch {
        let mut column_type = ColumnType::mysql(self.type_info().name());
        // The driver names text with a binary collation as it does bytes.
        if column_type.field == Type::ByteArray && <str as sqlx::Type<MySql>>::compatible(self.type_info()) {
            column_type = ColumnType::mysql("varchar");
        }
        Sketch { column: Column::new(self.name(), column_type), origin: named_origin(self) }
    }
}

impl Sketched for SqliteColumn {
    fn sketch(&self) -> Sketch {
        Sketch { column: Column::new(self.name(), ColumnType::sqlite("")), origin: named_origin(self) }
    }
}

fn named_origin(column: &impl sqlx::Column) -> Option<Origin> {
    column.origin().table_column().map(|origin| Origin::Named(origin.table.clone(), origin.name.clone()))
}

pub trait Cells: sqlx::Row {
    /// Writes a cell, unless it is null.
    fn push_cell(&self, at: usize, column_type: ColumnType, line: &mut String) -> Option<()>;

    fn push_line(&self, types: impl Iterator<Item = ColumnType>, lines: &mut String) {
        for (at, column_type) in types.enumerate() {
            if at > 0 {
                lines.push('\t');
            }
            if self.push_cell(at, column_type, lines).is_none() {
                lines.push_str(row::NULL);
            }
        }
        lines.push('\n');
    }
}

impl Cells for PgRow {
    fn push_cell(&self, at: usize, _: ColumnType, line: &mut String) -> Option<()> {
        row::push_text(sqlx::Row::try_get_raw(self, at).ok()?.as_str().ok()?, line);
        Some(())
    }
}

impl Cells for MySqlRow {
    fn push_cell(&self, at: usize, column_type: ColumnType, line: &mut String) -> Option<()> {
        let bytes = sqlx::Row::try_get_unchecked::<Option<&[u8]>, _>(self, at).ok()??;
        if column_type.field == Type::ByteArray {
            row::push_bytes(bytes, line);
        } else if column_type.jdbc == -7 && sqlx::Row::columns(self)[at].type_info().name() == "BIT" {
            _ = write!(line, "{}", bytes.iter().fold(0_u64, |bits, byte| bits << 8 | u64::from(*byte)));
        } else {
            row::push_text(&String::from_utf8_lossy(bytes), line);
        }
        Some(())
    }
}

impl Cells for SqliteRow {
    fn push_cell(&self, at: usize, column_type: ColumnType, line: &mut String) -> Option<()> {
        use sqlx::Row;
        let value = self.try_get_raw(at).ok().filter(|value| !value.is_null())?;
        let bytes = || self.try_get_unchecked::<&[u8], _>(at).ok();
        match value.type_info().name() {
            _ if column_type.field == Type::ByteArray => row::push_bytes(bytes()?, line),
            "INTEGER" => _ = write!(line, "{}", self.try_get_unchecked::<i64, _>(at).ok()?),
            "REAL" => _ = write!(line, "{:?}", self.try_get_unchecked::<f64, _>(at).ok()?),
            "BLOB" => row::push_bytes(bytes()?, line),
            _ => {
                let text = String::from_utf8_lossy(bytes()?);
                line.extend((column_type.notation == Notation::Tagged).then_some('\''));
                row::push_text(&text, line);
            }
        }
        Some(())
    }
}
