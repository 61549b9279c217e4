//! Parquet. The library reads and writes columns; this takes rows apart into them, and puts rows together again.

mod column;
mod file;
mod read;
mod shape;
mod write;

pub(crate) use read::Rows;
pub(crate) use write::check;
pub use write::{Codec, convert};

/// What a Parquet file starts and ends with.
pub const MAGIC: &[u8; 4] = b"PAR1";
