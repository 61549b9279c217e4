//! The stages that read and write relational databases.
//!
//! Change capture shares the [`Database`] connection, its [`Login`], and the mapping of types in [`ColumnType`]. To
//! read a table, it opens a [`Session`], begins a transaction, and gives the [`Rows`] of a query to a [`RecordMaker`].

mod catalog;
mod column;
mod connection;
mod executor;
mod login;
mod lookup;
mod producer;
mod query;
mod read;
mod row;
mod session;
mod sql;
mod tables;
mod tee;
mod write;

use millrace_stage::Entry;

pub use self::catalog::{Listed, Table, TableColumn};
pub use self::column::{Column, ColumnType, NANOSECONDS, RecordMaker};
pub use self::connection::Database;
pub use self::login::{Login, Tls};
pub use self::row::Row;
pub use self::session::{Access, Failure, Outcome, Rows, Session};
pub use self::sql::Dialect;
pub use self::sql::lexer::{after_comment, after_quote, is_in_word};

const LIBRARY: &str = "database";

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    vec![
        Entry::of::<query::DatabaseQuery>(),
        Entry::of::<tables::DatabaseTables>(),
        Entry::of::<lookup::DatabaseLookup>(),
        Entry::of::<tee::DatabaseTee>(),
        Entry::of::<producer::DatabaseProducer>(),
        Entry::of::<executor::DatabaseExecutor>(),
    ]
}
