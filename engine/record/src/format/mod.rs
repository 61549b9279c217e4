//! Data formats: bytes to records and back, streamed.
//!
//! A [`Reader`] turns any input into records, and knows its exact [`Position`] after each. A [`Writer`] appends
//! records to a buffer that its caller owns. Neither opens a file, so every origin and destination can use them.

mod charset;
mod delimited;
mod json;
mod log;
mod reader;
pub(crate) mod scan;
mod text;
mod window;
mod writer;
mod xml;

pub use charset::Charset;
pub use delimited::{Dialect, HeaderLine, Quoting, ReadDelimited, WriteDelimited};
pub use json::{JsonLayout, json_text};
pub use log::{LogSyntax, ReadLog, StrayLines};
pub use reader::{BadInput, Chunk, Damage, ReadLayout, ReadOptions, Reader};
pub use text::{ReadText, WriteText};
pub use window::Position;
pub use writer::{WriteLayout, WriteOptions, Writer};
pub use xml::{ElementPath, ReadXml, WriteXml, XmlAttribute, XmlElement, XmlNode, is_xml_name};

#[cfg(test)]
mod tests;
