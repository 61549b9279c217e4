//! The stages that load and query Snowflake, and the client that they share.

pub mod client;
mod connection;
mod destination;
mod executor;
mod origin;

pub use connection::{Snowflake, checked};
use millrace_stage::Entry;

const LIBRARY: &str = "snowflake";

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    vec![
        Entry::of::<origin::SnowflakeTable>(),
        Entry::of::<destination::SnowflakeDestination>(),
        Entry::of::<executor::SnowflakeExecutor>(),
    ]
}
