//! The origins.

mod files;
mod inference;
mod offset;
mod query;
mod raw_data;
mod table;

pub use self::files::FilesOrigin;
pub use self::query::QueryOrigin;
pub use self::raw_data::RawData;
pub use self::table::{TableOrigin, table_reader};
