//! The stages that load and query Snowflake.

use millrace_stage::Entry;

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    Vec::new()
}
