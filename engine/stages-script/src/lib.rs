//! The stages that run JavaScript, Python and Groovy, and shell commands.

use millrace_stage::Entry;

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    Vec::new()
}
