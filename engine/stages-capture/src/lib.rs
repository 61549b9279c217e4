//! The origins that read the changes of a database from its log.

use millrace_stage::Entry;

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    Vec::new()
}
