//! JSON: values one after another, or the items of one array.

mod read;
mod value;
mod write;

pub(super) use read::JsonParser;
pub(super) use write::ARRAY_END;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum JsonLayout {
    /// Read with any spacing between them, and written one to a line.
    Sequence,
    Array,
}
