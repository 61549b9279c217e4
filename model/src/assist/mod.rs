//! Help for someone who is typing a setting or a whole document: colours, faults and completions.
//!
//! Spans and carets count bytes of UTF-8. A browser counts units of UTF-16; [`byte_offset`] and [`utf16_offset`] convert.

mod calls;
mod colours;
mod completion;
mod faults;
mod parameters;
pub mod yaml;

pub use calls::OpenCall;
pub use colours::{Ink, Run, runs};
pub use completion::{Completion, MAX_COMPLETIONS, Source};
pub use faults::Fault;
pub use parameters::{ParameterUse, RenameRefusal};

use crate::{Catalog, Kind, Parameters, Scope};

/// How the text of a setting is read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Syntax {
    /// Text with `${…}` parts.
    Template(Scope),
    /// A field path, or a template that gives one at the start.
    Path,
    /// Data or code, in which a `${` that is no valid expression is left as it is.
    Loose,
    /// A column's name, or a template that gives one at the start.
    Column,
    /// SQL, with `${…}` parts that are evaluated at the start.
    Sql,
}

impl Syntax {
    /// None for a kind that is not typed as text.
    pub fn of(kind: &Kind) -> Option<Self> {
        match kind {
            Kind::Expression { scope } => Some(Self::Template(*scope)),
            Kind::Text | Kind::Secret | Kind::Integer { .. } => Some(Self::Template(Scope::Start)),
            Kind::Column => Some(Self::Column),
            Kind::Sql { .. } => Some(Self::Sql),
            Kind::FieldPath => Some(Self::Path),
            Kind::LongText => Some(Self::Loose),
            Kind::Boolean | Kind::Choice { .. } | Kind::Connection { .. } | Kind::OutputName => None,
            Kind::List { .. } | Kind::Table { .. } => None,
        }
    }
}

/// Knows what can be written in one setting.
#[derive(Clone, Copy)]
pub struct Assistant<'a> {
    pub syntax: Syntax,
    pub catalog: &'a Catalog,
    pub parameters: &'a Parameters,
}

/// The byte at which a browser's caret stands. Past the end it is the end, and inside a surrogate pair it is after it.
pub fn byte_offset(text: &str, utf16_offset: usize) -> usize {
    let mut units = 0;
    let mut characters = text.char_indices().skip_while(|(_, character)| {
        let is_before = units < utf16_offset;
        units += character.len_utf16();
        is_before
    });
    characters.next().map_or(text.len(), |(at, _)| at)
}

pub fn utf16_offset(text: &str, byte_offset: usize) -> usize {
    text.char_indices().take_while(|(at, _)| *at < byte_offset).map(|(_, character)| character.len_utf16()).sum()
}

/// Whether `place` is `outer` or a part of it, as `routes[0].condition` is of `routes`. See [`crate::Issue::field`].
pub fn lies_within(place: &str, outer: &str) -> bool {
    place.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
}
