//! Avro. Records go straight to and from its bytes; the library checks schemas and packs blocks.

mod container;
mod decode;
mod encode;
mod infer;
mod read;
mod schema;
mod write;

pub(crate) use container::Blocks;
pub use container::Codec;
pub use infer::Inference;
pub use read::ReadAvro;
pub(crate) use read::Records;
pub use schema::Schema;
pub(crate) use schema::{Id, Node};
pub(crate) use write::{Container, write};
pub use write::{Packing, SchemaSource, WriteAvro};

/// The header attribute that holds a record's schema.
pub const SCHEMA_ATTRIBUTE: &str = "avroSchema";
