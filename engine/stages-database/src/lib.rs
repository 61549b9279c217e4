//! The stages that read and write relational databases.

mod connection;
mod postgres;
mod producer;
mod query;

use millrace_stage::Entry;

const LIBRARY: &str = "database";

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    vec![Entry::of::<query::DatabaseQuery>(), Entry::of::<producer::DatabaseProducer>()]
}
