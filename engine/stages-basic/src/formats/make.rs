//! The one way in which a stage makes its output, whatever the format.

use std::sync::Arc;

use millrace_formats_binary as binary;
use millrace_record::format::{Charset, WriteLayout, WriteOptions, Writer};
use millrace_record::{Record, RecordError};

/// A format with its settings.
#[derive(Debug, Clone)]
pub enum Maker {
    Text(Arc<WriteOptions>),
    Binary(Arc<binary::WriteOptions>),
}

impl Maker {
    pub fn writer(&self) -> AnyWriter {
        match self {
            Maker::Text(options) => AnyWriter::Text(Writer::new(options.clone())),
            Maker::Binary(options) => AnyWriter::Binary(binary::Writer::new(options.clone())),
        }
    }

    /// What must follow the last record of a file, if it has any.
    pub fn ending(&self) -> Vec<u8> {
        match self {
            Maker::Text(options) => options.ending(),
            Maker::Binary(_) => Vec::new(),
        }
    }

    /// The whole content of a file or message that holds just this record.
    pub fn lone(&self, record: &Record) -> Result<Vec<u8>, RecordError> {
        let options = match self {
            Maker::Text(options) => options,
            Maker::Binary(options) => return binary::Writer::lone(options.clone(), record),
        };
        let mut bytes = Vec::new();
        self.writer().write(record, &mut bytes)?;
        bytes.extend(self.ending());
        // A line end only parts one JSON value from the next.
        if matches!(options.layout, WriteLayout::Json(_)) && options.charset == Charset::Utf8 {
            bytes.pop_if(|last| *last == b'\n');
        }
        Ok(bytes)
    }
}

/// Makes the content of one file.
pub enum AnyWriter {
    Text(Writer),
    Binary(binary::Writer),
}

impl AnyWriter {
    /// Appends a record, or holds it back until [`Self::flush`]. A record that is refused appends nothing.
    pub fn write(&mut self, record: &Record, bytes: &mut Vec<u8>) -> Result<(), RecordError> {
        match self {
            AnyWriter::Text(writer) => writer.write(record, bytes),
            AnyWriter::Binary(writer) => writer.write(record, bytes),
        }
    }

    pub fn needs_new_file(&self, record: &Record) -> bool {
        matches!(self, AnyWriter::Binary(writer) if writer.needs_new_file(record))
    }

    /// About how many bytes a flush would append.
    pub fn held_back(&self) -> usize {
        if let AnyWriter::Binary(writer) = self { writer.held_back() } else { 0 }
    }

    pub fn flush(&mut self, bytes: &mut Vec<u8>) {
        if let AnyWriter::Binary(writer) = self {
            writer.flush(bytes);
        }
    }
}
