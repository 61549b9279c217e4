//! Avro that names its schema in a registry.

use std::collections::HashMap;
use std::sync::Arc;

use millrace_formats_binary::avro::{Inference, Packing, SCHEMA_ATTRIBUTE, Schema, SchemaSource, WriteAvro};
use millrace_formats_binary::{WriteLayout, WriteOptions, Writer};
use millrace_record::{Record, RecordError, Value};
use millrace_stage::{Context, SettingError};

use super::compose::{Refusal, UNWRITTEN};
use super::{RegistryUse, SchemaForm};
use crate::registry::{Fault, MAX_SCHEMAS, Registry, Wanted, frame};

pub struct Framer {
    registry: Registry,
    form: SchemaForm,
    /// By subject and schema. One that is looked up, and the last that was inferred, are under no schema.
    known: HashMap<(String, String), Result<Codec, String>>,
    context: Context,
}

#[derive(Clone)]
struct Codec {
    id: u32,
    options: Arc<WriteOptions>,
}

impl Codec {
    fn write(&self, record: &Record) -> Result<Vec<u8>, RecordError> {
        Writer::lone(self.options.clone(), record).map(|datum| frame(self.id, &datum))
    }
}

impl Framer {
    pub fn new(registry: Registry, form: SchemaForm, context: &Context) -> Self {
        Self { registry, form, known: HashMap::new(), context: context.clone() }
    }

    /// It registers nothing. `topic` is the stage's only one, if it has just one.
    pub fn check(&self, topic: Option<&str>) -> Result<(), SettingError> {
        let subject = topic.or((!self.form.subject.is_empty()).then_some("")).map(|topic| self.subject(topic));
        let (wanted, field) = match (self.form.registry_use, self.form.schema_id, &subject) {
            (RegistryUse::LookUp, Some(id), _) => (Wanted::Id(id), "schema_id"),
            (RegistryUse::LookUp, None, Some(subject)) => (Wanted::Subject(subject), "subject"),
            _ => return self.registry.check(),
        };
        self.registry.schema(&wanted).map(drop).map_err(|fault| fault.at(field))
    }

    /// `source` is where the Data Format tab takes the schema from.
    pub fn value(
        &mut self,
        topic: &str,
        record: &Record,
        source: &SchemaSource,
        lenient: bool,
    ) -> Result<Vec<u8>, Refusal> {
        let subject = self.subject(topic);
        let schema = match source {
            _ if self.form.registry_use == RegistryUse::LookUp => String::new(),
            SchemaSource::Given(_) => self.form.given.0.clone(),
            SchemaSource::Header(_) => {
                let missing =
                    || RecordError::new(UNWRITTEN, format!("The record has no {SCHEMA_ATTRIBUTE} attribute."));
                record
                    .header
                    .attribute(SCHEMA_ATTRIBUTE)
                    .filter(|text| !text.is_empty())
                    .ok_or_else(missing)?
                    .into_owned()
            }
            SchemaSource::Inferred => return self.inferred(subject, record),
        };
        let is_every_records =
            self.form.registry_use == RegistryUse::Register && matches!(source, SchemaSource::Given(_));
        match self.codec(subject, schema, lenient) {
            Err(fault) if is_every_records => Err(Refusal::Run(fault.at("avro_schema").into())),
            codec => Ok(codec?.write(record)?),
        }
    }

    /// Bytes are taken to be Avro already.
    pub fn key(&mut self, topic: &str, schema: &str, key: Value) -> Result<Vec<u8>, Refusal> {
        if schema.is_empty() {
            return Err(RecordError::new("KAFKA_52", "The key's Avro schema is empty.").into());
        }
        let codec = self.codec(format!("{topic}-key"), schema.to_owned(), false)?;
        match key {
            Value::ByteArray(datum) => Ok(frame(codec.id, &datum)),
            key => Ok(codec.write(&Record::new(key))?),
        }
    }

    /// A new version is registered only for a record that the last one cannot hold.
    fn inferred(&mut self, subject: String, record: &Record) -> Result<Vec<u8>, Refusal> {
        let last = (subject.clone(), String::new());
        if let Some(Ok(message)) = self.known.get(&last).and_then(|codec| Some(codec.as_ref().ok()?.write(record))) {
            return Ok(message);
        }
        let inference = Inference {
            name: "Row".to_owned(),
            nullable: true,
            null_by_default: true,
            expand_types: true,
            nested_records: true,
            precision: ("precision".to_owned(), None),
            scale: ("scale".to_owned(), None),
            roomy: true,
            ..Inference::default()
        };
        let codec = self.codec(subject, inference.schema_of(record)?, false)?;
        self.known.insert(last, Ok(codec.clone()));
        Ok(codec.write(record)?)
    }

    fn subject(&self, topic: &str) -> String {
        if self.form.subject.is_empty() { format!("{topic}-value") } else { self.form.subject.clone() }
    }

    /// Registers the schema or, if that is blank, looks one up.
    fn codec(&mut self, subject: String, schema: String, lenient: bool) -> Result<Codec, Fault> {
        let key = (subject, schema);
        if let Some(known) = self.known.get(&key) {
            return known.clone().map_err(Fault::Refused);
        }
        let found = match self.identify(&key.0, &key.1) {
            Ok((id, schema)) => {
                let layout = WriteLayout::Avro(WriteAvro {
                    schema: SchemaSource::Given(Arc::new(schema)),
                    packing: Packing::Bare,
                });
                let zone = self.context.environment.time_zone.clone();
                Ok(Codec { id, options: Arc::new(WriteOptions { layout, zone, lenient }) })
            }
            Err(Fault::Refused(cause)) => Err(cause),
            Err(fault) => return Err(fault),
        };
        if self.known.len() >= MAX_SCHEMAS {
            self.known.clear();
        }
        self.known.insert(key, found.clone());
        found.map_err(Fault::Refused)
    }

    fn identify(&self, subject: &str, schema: &str) -> Result<(u32, Schema), Fault> {
        if schema.is_empty() {
            let (id, text) = self.registry.schema(&self.form.schema_id.map_or(Wanted::Subject(subject), Wanted::Id))?;
            return Ok((id, Schema::parse_loosely(&text).map_err(Fault::Refused)?));
        }
        let compiled = Schema::parse(schema).map_err(Fault::Refused)?;
        Ok((self.registry.register(subject, schema)?, compiled))
    }
}
