//! Gathers records into the blocks of an Avro file.

use std::sync::{Arc, Mutex, PoisonError};

use millrace_record::{Record, RecordError};
use uuid::Uuid;

use super::container::{Marker, put_block, put_header};
use super::encode::Encoder;
use super::{Codec, Inference, SCHEMA_ATTRIBUTE, Schema};
use crate::bounds::{MAX_RECORD_BYTES, MIB};
use crate::{WriteOptions, parquet};

const BLOCK_BYTES: usize = 256 * 1024;

#[derive(Debug)]
pub struct WriteAvro {
    pub schema: SchemaSource,
    pub packing: Packing,
}

#[derive(Debug)]
pub enum SchemaSource {
    Given(Arc<Schema>),
    /// With the last one met, since the next record most likely has it too.
    Header(Mutex<Option<Arc<Schema>>>),
    /// From the first record of each file.
    Inferred,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Packing {
    File(Codec),
    /// Records alone, as messages hold them.
    Bare,
    /// A file that is to become Parquet, and so keeps Parquet's rules for schemas instead.
    Spool,
}

impl Packing {
    /// Compiles a schema, if records can be packed so with it.
    pub fn parse(self, json: &str) -> Result<Arc<Schema>, String> {
        if self != Packing::Spool {
            return Schema::parse(json).map(Arc::new);
        }
        let schema = Schema::parse_loosely(json)?;
        parquet::check(&schema).map(|()| Arc::new(schema))
    }
}

impl SchemaSource {
    fn schema_for(&self, record: &Record, packing: Packing) -> Result<Arc<Schema>, RecordError> {
        let parse = |json: &str| {
            let unusable = |cause| format!("The record's schema cannot be used: {cause}.");
            packing.parse(json).map_err(|cause| RecordError::new("AVRO_GENERATOR_03", unusable(cause)))
        };
        match self {
            Self::Given(schema) => Ok(schema.clone()),
            Self::Inferred => parse(&Inference::roomy().schema_of(record)?),
            Self::Header(last) => {
                let json = record.header.attribute(SCHEMA_ATTRIBUTE).ok_or_else(no_schema)?;
                let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
                let schema = last.clone().filter(|schema| schema.text == json).map_or_else(|| parse(&json), Ok)?;
                Ok(last.insert(schema).clone())
            }
        }
    }
}

fn no_schema() -> RecordError {
    let message = format!("The record has no {SCHEMA_ATTRIBUTE} attribute. Put a Schema Generator before this stage.");
    RecordError::new("AVRO_GENERATOR_03", message)
}

/// A file that has begun.
pub struct Container {
    schema: Arc<Schema>,
    follows_header: bool,
    /// Bare records have none.
    codec: Option<Codec>,
    marker: Marker,
    block: Vec<u8>,
    count: i64,
}

/// Begins the file with the first record that is not refused.
pub fn write(
    begun: &mut Option<Container>,
    record: &Record,
    source: &SchemaSource,
    packing: Packing,
    options: &WriteOptions,
    bytes: &mut Vec<u8>,
) -> Result<(), RecordError> {
    // Nobody chose an inferred schema, so it is no reason to bend a record.
    let lenient = options.lenient && !matches!(source, SchemaSource::Inferred);
    if let Some(container) = begun {
        return container.append(record, options, lenient, bytes);
    }
    let codec = match packing {
        Packing::File(codec) => Some(codec),
        Packing::Spool => Some(Codec::None),
        Packing::Bare => None,
    };
    let (schema, marker) = (source.schema_for(record, packing)?, Uuid::new_v4().into_bytes());
    if let Some(codec) = codec {
        put_header(&schema, codec, &marker, bytes);
    }
    let follows_header = matches!(source, SchemaSource::Header(_));
    let mut container = Container { schema, follows_header, codec, marker, block: Vec::new(), count: 0 };
    container.append(record, options, lenient, bytes)?;
    *begun = Some(container);
    Ok(())
}

impl Container {
    pub fn conflicts_with(&self, record: &Record) -> bool {
        self.follows_header && record.header.attribute(SCHEMA_ATTRIBUTE).is_some_and(|json| json != self.schema.text)
    }

    pub fn held_back(&self) -> usize {
        self.block.len()
    }

    pub fn end_block(&mut self, bytes: &mut Vec<u8>) {
        match self.codec {
            _ if self.count == 0 => {}
            Some(codec) => put_block(&mut self.block, self.count, codec, &self.marker, bytes),
            None => bytes.append(&mut self.block),
        }
        // Many files can be open, and most of them idle.
        (self.block, self.count) = (Vec::new(), 0);
    }

    fn append(
        &mut self,
        record: &Record,
        options: &WriteOptions,
        lenient: bool,
        bytes: &mut Vec<u8>,
    ) -> Result<(), RecordError> {
        if self.follows_header && record.header.attribute(SCHEMA_ATTRIBUTE).ok_or_else(no_schema)? != self.schema.text {
            let message = "The record's schema differs from the file's. Turn Lenient off to have it start a new file.";
            return Err(RecordError::new("AVRO_GENERATOR_04", message));
        }
        let encoder = Encoder { schema: &self.schema, zone: &options.zone, drops_unknown_fields: lenient, lenient };
        let start = self.block.len();
        let mut outcome = encoder.encode(&record.value, &mut self.block);
        if self.block.len() - start > MAX_RECORD_BYTES {
            let message = format!("The record takes more than {} MiB.", MAX_RECORD_BYTES / MIB);
            outcome = Err(RecordError::new("DATA_GENERATOR_01", message));
        }
        outcome.inspect_err(|_| self.block.truncate(start))?;
        self.count += 1;
        if self.block.len() >= BLOCK_BYTES {
            self.end_block(bytes);
        }
        Ok(())
    }
}
