//! The records of an Avro file, or of bare records that follow one another.

use std::io::{BufReader, Chain, Cursor, Read};
use std::sync::Arc;

use jiff::tz::TimeZone;
use millrace_record::format::Damage;
use millrace_record::{Header, Record, Source};

use super::container::MAGIC;
use super::decode::decode;
use super::encode::Encoder;
use super::{Blocks, SCHEMA_ATTRIBUTE, Schema};
use crate::Content;
use crate::bounds::{MAX_RECORD_BYTES, MIB, text};
use crate::reader::{Decoder, Item, PARSER_ERROR, bad};

#[derive(Debug, Clone, Default)]
pub struct ReadAvro {
    /// What a file's records are fitted to, and what bare records were written with.
    pub schema: Option<Arc<Schema>>,
    /// Notes the branch taken in each union in a header attribute.
    pub union_indexes: bool,
}

type Input = BufReader<Chain<Cursor<Vec<u8>>, Box<dyn Content>>>;

pub struct Records {
    /// Bare records have none, and are all in `block`.
    blocks: Option<Blocks<Input>>,
    written_with: Arc<Schema>,
    layout: ReadAvro,
    zone: TimeZone,
    source: Arc<Source>,
    block: Vec<u8>,
    decoded: usize,
    records_left: usize,
}

impl Records {
    pub fn open(
        mut content: Box<dyn Content>,
        mut layout: ReadAvro,
        zone: TimeZone,
        source: Arc<Source>,
    ) -> Result<Self, String> {
        let (mut start, mut block) = (Vec::new(), Vec::new());
        (&mut content).take(MAGIC.len() as u64).read_to_end(&mut start).map_err(text)?;
        let bare_schema = layout.schema.take_if(|_| start != MAGIC);
        let input = BufReader::new(Cursor::new(start).chain(content));
        let (blocks, written_with) = match bare_schema {
            Some(schema) => {
                if input.take(MAX_RECORD_BYTES as u64 + 1).read_to_end(&mut block).map_err(text)? > MAX_RECORD_BYTES {
                    return Err(format!("it has no header, and is larger than {} MiB", MAX_RECORD_BYTES / MIB));
                }
                (None, schema)
            }
            None => Blocks::open(input).map(|(blocks, schema)| (Some(blocks), Arc::new(schema)))?,
        };
        let mut source = Arc::unwrap_or_clone(source);
        let schema = layout.schema.as_ref().unwrap_or(&written_with);
        source.attributes.insert(SCHEMA_ATTRIBUTE, schema.text.as_str().into());
        Ok(Self { blocks, written_with, layout, zone, source: Arc::new(source), block, decoded: 0, records_left: 0 })
    }

    fn has_record(&mut self) -> Result<bool, String> {
        let Some(blocks) = &mut self.blocks else { return Ok(self.decoded < self.block.len()) };
        while self.records_left == 0 {
            if self.decoded < self.block.len() {
                return Err("a block holds more than its records".to_owned());
            }
            let Some((count, block)) = blocks.next_packed()? else { return Ok(false) };
            (self.block, self.decoded, self.records_left) = (blocks.unpack(block)?, 0, count);
        }
        Ok(true)
    }

    /// Avro's schema resolution: fields go by name, new ones take their defaults, and numbers widen.
    fn fit(&self, record: Record, schema: &Schema) -> Result<Item, String> {
        let mut bytes = Vec::new();
        let encoder = Encoder { schema, zone: &self.zone, drops_unknown_fields: true, lenient: false };
        match encoder.encode(&record.value, &mut bytes) {
            Ok(()) => decode(&mut &bytes[..], schema, &self.zone, self.layout.union_indexes, record.header).map(Ok),
            Err(error) => Ok(bad(record, Damage::Malformed, PARSER_ERROR, error.message)),
        }
    }
}

impl Decoder for Records {
    fn next(&mut self, number: u64) -> Result<Option<Item>, String> {
        if !self.has_record()? {
            return Ok(None);
        }
        let (mut rest, header) = (&self.block[self.decoded..], Header::new(self.source.clone(), number));
        let union_indexes = self.layout.union_indexes && self.layout.schema.is_none();
        let record = decode(&mut rest, &self.written_with, &self.zone, union_indexes, header)?;
        let end = self.block.len() - rest.len();
        if self.blocks.is_none() && end == self.decoded {
            return Err("it holds bytes that the schema does not describe".to_owned());
        }
        (self.decoded, self.records_left) = (end, self.records_left.saturating_sub(1));
        match &self.layout.schema {
            Some(schema) => self.fit(record, schema).map(Some),
            None => Ok(Some(Ok(record))),
        }
    }

    fn progress(&self) -> u64 {
        self.blocks.as_ref().map_or(self.decoded as u64, |blocks| blocks.progress)
    }

    fn leap(&mut self, count: u64) -> Result<u64, String> {
        let Some(blocks) = &mut self.blocks else { return Ok(0) };
        let mut passed = 0;
        while let Some((records, block)) = blocks.next_packed()? {
            if passed + records as u64 >= count {
                (self.block, self.records_left) = (blocks.unpack(block)?, records);
                break;
            }
            passed += records as u64;
        }
        Ok(passed)
    }
}
