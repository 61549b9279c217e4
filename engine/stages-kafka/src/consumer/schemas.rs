//! Avro whose schemas are in a registry.

use std::collections::HashMap;
use std::io::Cursor;
use std::sync::Arc;

use millrace_formats_binary::avro::{ReadAvro, Schema};
use millrace_formats_binary::{ReadLayout, ReadOptions};
use millrace_record::Source;
use millrace_stage::{Context, SettingError};
use millrace_stages_basic::formats::{Opener, Records};

use crate::registry::{Fault, MAX_SCHEMAS, Registry, Wanted, unframe};

const CONTAINER_MAGIC: &[u8] = b"Obj\x01";

/// A schema's text, and its compiled form.
type Known = Arc<(String, Arc<Schema>)>;

pub struct Schemas {
    registry: Registry,
    /// For messages that name no schema.
    subject: String,
    schema_id: Option<u32>,
    /// By id, each schema or why there is none.
    known: HashMap<u32, Result<Known, String>>,
    context: Context,
}

impl Schemas {
    pub fn new(registry: Registry, subject: String, schema_id: Option<u32>, context: &Context) -> Self {
        Self { registry, subject, schema_id, known: HashMap::new(), context: context.clone() }
    }

    pub fn check(&self) -> Result<(), SettingError> {
        let (wanted, field) = match self.schema_id {
            Some(id) => (Wanted::Id(id), "schema_id"),
            None if self.subject.is_empty() => return self.registry.check(),
            None => (Wanted::Subject(&self.subject), "subject"),
        };
        self.registry.schema(&wanted).map(drop).map_err(|fault| fault.at(field))
    }

    /// Nothing for a message that needs no registry. `layout` is the stage's own, whose schema records are fitted to.
    pub fn open(&mut self, message: &[u8], layout: &ReadAvro, source: &Arc<Source>) -> Result<Option<Records>, Fault> {
        let (id, datum) = match unframe(message) {
            Some(framed) => framed,
            None if message.starts_with(CONTAINER_MAGIC) => return Ok(None),
            None => match self.fallback()? {
                Some(id) => (id, message),
                None if layout.schema.is_some() => return Ok(None),
                None => return Err(Fault::Refused("the message does not start with a schema's id".to_owned())),
            },
        };
        self.open_datum(id, datum, layout, source).map(Some)
    }

    pub fn open_datum(
        &mut self,
        id: u32,
        datum: &[u8],
        layout: &ReadAvro,
        source: &Arc<Source>,
    ) -> Result<Records, Fault> {
        let (text, schema) = &*self.by_id(id)?;
        let (layout, content) = match layout.schema {
            Some(_) => (layout.clone(), container(text, datum)),
            None => (ReadAvro { schema: Some(schema.clone()), ..*layout }, datum.to_vec()),
        };
        let options =
            ReadOptions { layout: ReadLayout::Avro(layout), zone: self.context.environment.time_zone.clone() };
        Ok(Opener::Binary(Arc::new(options)).open(Cursor::new(content), None, source.clone()))
    }

    fn fallback(&mut self) -> Result<Option<u32>, Fault> {
        if self.schema_id.is_none() && !self.subject.is_empty() {
            self.schema_id = Some(self.registry.schema(&Wanted::Subject(&self.subject))?.0);
        }
        Ok(self.schema_id)
    }

    fn by_id(&mut self, id: u32) -> Result<Known, Fault> {
        if let Some(known) = self.known.get(&id) {
            return known.clone().map_err(Fault::Refused);
        }
        let found = match self.registry.schema(&Wanted::Id(id)) {
            Ok((_, text)) => Schema::parse_loosely(&text).map(|schema| Arc::new((text, Arc::new(schema)))),
            Err(Fault::Refused(cause)) => Err(cause),
            Err(fault) => return Err(fault),
        };
        if self.known.len() >= MAX_SCHEMAS {
            self.known.clear();
        }
        self.known.insert(id, found.clone());
        found.map_err(Fault::Refused)
    }
}

/// An Avro file of one record. Only from a file does the reader fit one schema's records to another.
fn container(schema: &str, datum: &[u8]) -> Vec<u8> {
    const MARKER: [u8; 16] = [0; 16];
    let count = |count: usize| {
        let (mut bytes, mut rest) = (Vec::new(), count << 1);
        while rest >= 0x80 {
            bytes.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        bytes.push(rest as u8);
        bytes
    };
    let sized = |bytes: &[u8]| [&count(bytes.len()), bytes].concat();
    let metadata = [count(1), sized(b"avro.schema"), sized(schema.as_bytes()), count(0)].concat();
    [CONTAINER_MAGIC, &metadata, &MARKER, &count(1), &sized(datum), &MARKER].concat()
}
