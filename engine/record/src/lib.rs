//! Typed records, field paths, expression evaluation and data formats.

mod error;
pub mod expression;
pub mod format;
mod header;
pub mod java;
mod map;
mod path;
mod preview;
mod record;
mod text;
mod value;

pub use bigdecimal::BigDecimal;
pub use compact_str::CompactString;
pub use error::RecordError;
pub use header::{ErrorDetails, Header, Source};
pub use map::{Attributes, Map};
pub use millrace_model::path::PathError;
pub use path::{FieldPath, PathPattern, SetError, Step};
pub use preview::{Misfit, Preview};
pub use record::{FieldAttribute, Record};
pub use text::store_text;
pub use value::{Type, Value};
