//! The records of one message.

use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use millrace_connect::Waiter;
use millrace_formats_binary::ReadLayout;
use millrace_formats_binary::avro::{ReadAvro, SCHEMA_ATTRIBUTE};
use millrace_record::java::encode_base64;
use millrace_record::{Header, Map, Record, RecordError, Source, Value};
use millrace_stage::{Context, Output, SettingError, StageError};
use millrace_stages_basic::formats::{Opener, Records};
use rdkafka::message::{BorrowedMessage, Headers};
use rdkafka::{Message, Timestamp};

use super::reading::{KeyFormat, Messages, Reading, Tombstones};
use super::schemas::Schemas;
use crate::registry::{Fault, Registry, RegistryForm, unframe};

pub const UNPARSED: &str = "KAFKA_37";
const BAD_KEY: &str = "KAFKA_201";
/// How much room the records of one message may take.
const MAX_MESSAGE_MIB: usize = 256;

pub struct Decoder {
    settings: Messages,
    opener: Opener,
    schemas: Option<Schemas>,
    stage_id: String,
}

struct Key {
    value: Value,
    text: String,
    schema: Option<String>,
}

type Item = Result<Record, (Record, RecordError)>;

impl Decoder {
    pub fn new(reading: Reading, context: &Context) -> Result<Self, SettingError> {
        let Reading { messages: settings, format, registry, subject, schema_id, .. } = reading;
        let schemas = match registry.is_given() {
            true => {
                Some(Schemas::new(Registry::new(registry, Waiter::until_stop(context))?, subject, schema_id, context))
            }
            false if settings.key_format == KeyFormat::Avro => return Err(RegistryForm::missing("An Avro key")),
            false if schema_id.is_some() || !subject.is_empty() => {
                return Err(RegistryForm::missing("Looking a schema up"));
            }
            false => None,
        };
        Ok(Self { settings, opener: format.opener(context)?, schemas, stage_id: context.stage_id.clone() })
    }

    pub fn check(&self) -> Result<(), SettingError> {
        if matches!(&self.opener, Opener::Binary(options) if matches!(options.layout, ReadLayout::WholeFile)) {
            return Err(SettingError::new("format", "A message is not a file. Choose Binary to take it whole."));
        }
        self.schemas.as_ref().map_or(Ok(()), Schemas::check)
    }

    /// If it fails, it has put nothing in `output`.
    pub fn decode(&mut self, message: &BorrowedMessage, output: &mut Output) -> Result<(), StageError> {
        let name = format!("{}::{}::{}", message.topic(), message.partition(), message.offset());
        let source = Arc::new(Source { name, creator: self.stage_id.clone(), ..Source::default() });
        let record_of = |value| Record::with_header(value, Header::new(source.clone(), 0));
        let whole = |error| Err((record_of(Value::ByteArray(message.payload().unwrap_or_default().to_vec())), error));
        let (key, items) = match (self.key_of(message, &source), message.payload()) {
            (Err(fault), _) => (None, vec![whole(fault.for_record(BAD_KEY)?)]),
            (Ok(key), None) => (key, self.tombstone(message, record_of).into_iter().collect()),
            (Ok(key), Some(payload)) => match self.open(payload, &source) {
                Ok(records) => (key, self.gather(records).unwrap_or_else(|error| vec![whole(error)])),
                Err(fault) => (key, vec![whole(fault.for_record(UNPARSED)?)]),
            },
        };
        for item in items {
            let (mut record, error) = match item {
                Ok(mut record) => {
                    let error = self.place_key(&mut record, key.as_ref()).err();
                    (record, error)
                }
                Err((record, error)) => (record, Some(error)),
            };
            self.describe(&mut record.header, message, key.as_ref());
            match error {
                Some(error) => output.reject(record, error),
                None => output.emit(record),
            }
        }
        Ok(())
    }

    fn open(&mut self, payload: &[u8], source: &Arc<Source>) -> Result<Records, Fault> {
        if let (Some(schemas), Opener::Binary(options)) = (&mut self.schemas, &self.opener)
            && let ReadLayout::Avro(layout) = &options.layout
            && let Some(records) = schemas.open(payload, layout, source)?
        {
            return Ok(records);
        }
        Ok(self.opener.open(Cursor::new(payload.to_vec()), None, source.clone()))
    }

    /// The error is that of a message which makes no record at all.
    fn gather(&self, records: Records) -> Result<Vec<Item>, RecordError> {
        let (mut good, mut bad, mut size) = (Vec::new(), Vec::new(), 0);
        for item in records {
            size += item.as_ref().unwrap_or_else(|bad| &bad.record).approximate_size();
            if size > MAX_MESSAGE_MIB << 20 {
                return Err(RecordError::new(
                    UNPARSED,
                    format!("The message makes over {MAX_MESSAGE_MIB} MiB of records."),
                ));
            }
            match item {
                Ok(record) => good.push(record),
                Err(input) => {
                    let message = format!("The message cannot be parsed. {}", input.error.message);
                    bad.push((input.record, RecordError::new(UNPARSED, message)));
                }
            }
        }
        if good.is_empty() && !bad.is_empty() {
            return Err(bad.swap_remove(0).1);
        }
        if let Some(header) = good.first().filter(|_| self.settings.single_record).map(|first| first.header.clone()) {
            let values = good.into_iter().map(|record| record.value).collect();
            good = vec![Record::with_header(Value::List(values), header)];
        }
        Ok(good.into_iter().map(Ok).chain(bad.into_iter().map(Err)).collect())
    }

    fn tombstone(&self, message: &BorrowedMessage, record_of: impl Fn(Value) -> Record) -> Option<Item> {
        match self.settings.tombstones {
            Tombstones::Discard => None,
            Tombstones::Error => {
                let key = message.key().map(|key| String::from_utf8_lossy(key).into_owned());
                Some(Err((record_of(key.into()), RecordError::new("KAFKA_74", "The message has no value."))))
            }
            Tombstones::Delete => {
                let mut record = record_of(Value::Map(Map::new()));
                record.header.set_attribute("sdc.operation.type", "2");
                Some(Ok(record))
            }
        }
    }

    fn key_of(&mut self, message: &BorrowedMessage, source: &Arc<Source>) -> Result<Option<Key>, Fault> {
        let is_wanted = !self.settings.key_attribute.is_empty() || self.settings.key_field.is_some();
        let Some(key) = message.key().filter(|_| is_wanted) else { return Ok(None) };
        Ok(Some(match (self.settings.key_format, &mut self.schemas) {
            (KeyFormat::Text, _) => {
                let text = String::from_utf8_lossy(key).into_owned();
                Key { value: text.as_str().into(), text, schema: None }
            }
            (KeyFormat::Avro, Some(schemas)) => {
                let refused = |cause: &str| Fault::Refused(format!("its key {cause}"));
                let (id, datum) = unframe(key).ok_or_else(|| refused("does not start with a schema's id"))?;
                let read = schemas.open_datum(id, datum, &ReadAvro::default(), source)?.next().and_then(Result::ok);
                let Record { value, header, .. } =
                    read.ok_or_else(|| refused("does not fit the schema that it names"))?;
                Key {
                    value,
                    text: encode_base64(datum, false),
                    schema: header.attribute(SCHEMA_ATTRIBUTE).map(Into::into),
                }
            }
            _ => Key { value: Value::ByteArray(key.to_vec()), text: encode_base64(key, false), schema: None },
        }))
    }

    fn place_key(&self, record: &mut Record, key: Option<&Key>) -> Result<(), RecordError> {
        let Some((path, key)) = self.settings.key_field.as_ref().zip(key) else { return Ok(()) };
        record.put(path, key.value.clone()).map_err(|error| RecordError::new(BAD_KEY, error.to_string()))
    }

    fn describe(&self, header: &mut Header, message: &BorrowedMessage, key: Option<&Key>) {
        let Messages { key_attribute, header_prefix, timestamps, .. } = &self.settings;
        if let Some(headers) = message.headers().filter(|_| !header_prefix.is_empty()) {
            // The client panics at a name that is not UTF-8, which would stop every run at the same message.
            let readable = |at| catch_unwind(AssertUnwindSafe(|| headers.try_get(at))).ok().flatten();
            for theirs in (0..headers.count()).filter_map(readable) {
                let value = String::from_utf8_lossy(theirs.value.unwrap_or_default());
                header.set_attribute(&format!("{header_prefix}{}", theirs.key), &*value);
            }
        }
        let timestamp = match message.timestamp() {
            Timestamp::CreateTime(millis) => Some((millis, "CreateTime")),
            Timestamp::LogAppendTime(millis) => Some((millis, "LogAppendTime")),
            Timestamp::NotAvailable => None,
        };
        if let Some((millis, kind)) = timestamp.filter(|_| *timestamps) {
            header.set_attribute("timestamp", millis.to_string());
            header.set_attribute("timestampType", kind);
        }
        header.set_attribute("topic", message.topic());
        header.set_attribute("partition", message.partition().to_string());
        header.set_attribute("offset", message.offset().to_string());
        if let Some(key) = key.filter(|_| !key_attribute.is_empty()) {
            header.set_attribute(key_attribute, key.text.as_str());
            key.schema.iter().for_each(|schema| header.set_attribute("avroKeySchema", schema.as_str()));
        }
    }
}
