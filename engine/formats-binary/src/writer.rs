//! Writes records in any of this crate's formats.

use std::io::Cursor;
use std::sync::Arc;

use jiff::tz::TimeZone;
use millrace_record::{FieldPath, Record, RecordError, Value};

use crate::avro::{self, WriteAvro};
use crate::{parquet, sdc_json, whole};

#[derive(Debug)]
pub struct WriteOptions {
    pub layout: WriteLayout,
    /// That of the dates and times of day which are stored without one.
    pub zone: TimeZone,
    /// Bends data as Data Collector does: drops the fields that a schema lacks, cuts numbers down to their type, and
    /// writes nothing for missing bytes.
    pub lenient: bool,
}

#[derive(Debug)]
pub enum WriteLayout {
    Avro(WriteAvro),
    /// A Parquet file is whole only at its end. So a writer makes a spool, which is whole after each flush, and
    /// [`parquet::convert`] makes the file from that.
    Parquet(avro::SchemaSource, parquet::Codec),
    SdcJson,
    Binary(FieldPath),
    WholeFile,
}

/// Makes the content of one file or message.
pub struct Writer {
    options: Arc<WriteOptions>,
    has_begun: bool,
    container: Option<avro::Container>,
}

impl Writer {
    pub fn new(options: Arc<WriteOptions>) -> Self {
        Self { options, has_begun: false, container: None }
    }

    /// Appends a record, or holds it back until [`Self::flush`]. A record that is refused appends nothing.
    pub fn write(&mut self, record: &Record, bytes: &mut Vec<u8>) -> Result<(), RecordError> {
        let (start, options) = (bytes.len(), &*self.options);
        let outcome = match &options.layout {
            WriteLayout::Avro(layout) => {
                avro::write(&mut self.container, record, &layout.schema, layout.packing, options, bytes)
            }
            WriteLayout::Parquet(schema, _) => {
                avro::write(&mut self.container, record, schema, avro::Packing::Spool, options, bytes)
            }
            WriteLayout::SdcJson => sdc_json::write(record, !self.has_begun, bytes),
            WriteLayout::Binary(field) if options.lenient && record.get(field).is_none_or(Value::is_null) => Ok(()),
            WriteLayout::Binary(field) => whole::write_bytes(record, field, bytes),
            WriteLayout::WholeFile => whole::write_file(record, bytes),
        };
        match outcome {
            Ok(()) => self.has_begun = true,
            Err(_) => bytes.truncate(start),
        }
        outcome
    }

    /// Whether the record brings another schema, and so belongs in a new file.
    pub fn needs_new_file(&self, record: &Record) -> bool {
        !self.options.lenient && self.container.as_ref().is_some_and(|container| container.conflicts_with(record))
    }

    /// About how many bytes a flush would append.
    pub fn held_back(&self) -> usize {
        self.container.as_ref().map_or(0, avro::Container::held_back)
    }

    /// Appends what was held back. The content may end here.
    pub fn flush(&mut self, bytes: &mut Vec<u8>) {
        if let Some(container) = &mut self.container {
            container.end_block(bytes);
        }
    }

    /// The whole content of a file that holds just this record.
    pub fn lone(options: Arc<WriteOptions>, record: &Record) -> Result<Vec<u8>, RecordError> {
        let (mut writer, mut bytes) = (Self::new(options), Vec::new());
        writer.write(record, &mut bytes)?;
        writer.flush(&mut bytes);
        let WriteLayout::Parquet(_, codec) = writer.options.layout else { return Ok(bytes) };
        let mut file = Vec::new();
        parquet::convert(Cursor::new(bytes), &mut file, codec)
            .map_err(|error| RecordError::new("DATA_GENERATOR_01", error.to_string()))?;
        Ok(file)
    }
}
