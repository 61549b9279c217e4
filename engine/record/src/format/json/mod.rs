//! JSON: values one after another, or the items of one array.

mod ordinary;
mod read;
mod value;
mod write;

pub(super) use read::JsonParser;
pub(super) use write::ARRAY_END;
pub use write::json_text;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JsonLayout {
    /// Read with any spacing between them, and written one to a line.
    Sequence,
    Array,
}

/// Finds, among eight bytes, those that a JSON string cannot hold as they are.
#[inline]
fn needs_escape(word: u64) -> u64 {
    use super::scan::{below, equal};
    below(word, b' ') | equal(word, b'"') | equal(word, b'\\')
}
