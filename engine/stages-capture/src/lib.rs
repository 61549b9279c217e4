//! The origins that read the changes of a database from its log.

mod change;
mod cursor;
mod database;
mod events;
mod mysql;
mod origin;
mod pattern;
mod postgres;
mod relay;
mod snapshot;
mod table;

use millrace_stage::Entry;

const LIBRARY: &str = "change-capture";

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    vec![Entry::of::<postgres::PostgresChanges>(), Entry::of::<mysql::MySqlChanges>()]
}
