//! Redis: a destination, a lookup, and their connection.

mod cache;
mod connection;
mod destination;
mod finder;
mod lookup;
mod session;
mod writer;

pub use destination::RedisDestination;
pub use lookup::RedisLookup;
use millrace_stage::Choice;

const LIBRARY: &str = "redis";

/// What a key holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Choice)]
enum DataType {
    String,
    List,
    Set,
    Hash,
}
