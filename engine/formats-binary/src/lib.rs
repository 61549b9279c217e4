//! The data formats that are not lines of text: Avro, Parquet, Excel, SDC JSON, binary and whole files.
//!
//! A [`Reader`] and a [`Writer`] work as those for text do, in `millrace_record::format`.

pub mod avro;
mod bounds;
mod clock;
mod cursor;
pub mod excel;
pub mod parquet;
mod reader;
mod sdc_json;
pub mod whole;
mod writer;

pub use reader::{Content, ReadLayout, ReadOptions, Reader};
pub use writer::{WriteLayout, WriteOptions, Writer};
