//! The stages that need no heavy dependency.

use millrace_stage::Entry;

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    vec![]
}
