//! The parts of a record's message.

use millrace_connect::Waiter;
use millrace_formats_binary::WriteLayout;
use millrace_formats_binary::avro::SchemaSource;
use millrace_record::expression::Expression;
use millrace_record::java::value_text;
use millrace_record::{Record, RecordError, Value};
use millrace_stage::{Context, SettingError, StageError};
use millrace_stages_basic::formats::Maker;

use super::avro::Framer;
use super::{Messages, RegistryUse, SchemaForm};
use crate::registry::{Fault, Registry, RegistryForm};

pub const UNWRITTEN: &str = "KAFKA_51";

type Headers = Vec<(String, Option<Vec<u8>>)>;

pub struct Composer {
    pub settings: Messages,
    pub maker: Maker,
    framer: Option<Framer>,
    context: Context,
}

#[derive(Default)]
pub struct Message {
    pub topic: String,
    /// Without one, the key decides.
    pub partition: Option<i32>,
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
    pub headers: Headers,
    pub timestamp: Option<i64>,
}

/// Why a record was not written.
pub enum Refusal {
    Record(RecordError),
    Run(StageError),
}

impl Composer {
    pub fn new(
        settings: Messages,
        maker: Maker,
        registry: RegistryForm,
        schemas: SchemaForm,
        context: &Context,
    ) -> Result<Self, SettingError> {
        let framer = match registry.is_given() {
            true => Some(Framer::new(Registry::new(registry, Waiter::until_halt(context))?, schemas, context)),
            false if settings.key_schema.is_some() => return Err(RegistryForm::missing("An Avro key")),
            false if schemas.registry_use == RegistryUse::LookUp => {
                return Err(RegistryForm::missing("Looking a schema up"));
            }
            false => None,
        };
        Ok(Self { settings, maker, framer, context: context.clone() })
    }

    pub fn check(&self, topic: Option<&str>) -> Result<(), SettingError> {
        let is_parquet =
            matches!(&self.maker, Maker::Binary(options) if matches!(options.layout, WriteLayout::Parquet(..)));
        if self.settings.pack_records && (is_parquet || (self.framer.is_some() && avro_of(&self.maker).is_some())) {
            return Err(SettingError::new(
                "pack_records",
                "With Parquet or a schema registry, a message holds one record.",
            ));
        }
        self.framer.as_ref().map_or(Ok(()), |framer| framer.check(topic))
    }

    /// All but its partition and its value.
    pub fn envelope(&mut self, topic: String, record: &Record) -> Result<Message, Refusal> {
        let key = self.key(&topic, record)?;
        Ok(Message {
            topic,
            key,
            headers: self.headers(record)?,
            timestamp: self.timestamp(record)?,
            ..Message::default()
        })
    }

    pub fn is_tombstone(&self, record: &Record) -> bool {
        self.settings.tombstones && record.header.attribute("sdc.operation.type").is_some_and(|code| code == "2")
    }

    pub fn value(&mut self, topic: &str, record: &Record) -> Result<Vec<u8>, Refusal> {
        match (&mut self.framer, avro_of(&self.maker)) {
            (Some(framer), Some((source, lenient))) => framer.value(topic, record, source, lenient),
            _ => self.maker.lone(record).map_err(Refusal::from),
        }
    }

    fn key(&mut self, topic: &str, record: &Record) -> Result<Option<Vec<u8>>, Refusal> {
        for expression in [&self.settings.key, &self.settings.fallback_key].into_iter().flatten() {
            let key = evaluate(expression, record, "KAFKA_52", "key")?;
            if key.is_null() || key.as_str() == Some("") || matches!(&key, Value::ByteArray(bytes) if bytes.is_empty())
            {
                continue;
            }
            let (Some(schema), Some(framer)) = (&self.settings.key_schema, &mut self.framer) else {
                return Ok(self.bytes_of(key));
            };
            let schema = evaluate(schema, record, "KAFKA_52", "key's schema")?;
            return framer.key(topic, schema.as_str().unwrap_or_default(), key).map(Some);
        }
        Ok(None)
    }

    fn headers(&self, record: &Record) -> Result<Headers, RecordError> {
        let Messages { headers: listed, header_prefix: prefix, .. } = &self.settings;
        let mut headers = Vec::new();
        if !prefix.is_empty() {
            for (name, value) in record.header.attributes().iter() {
                let name = name.strip_prefix(prefix.as_str()).filter(|name| listed.iter().all(|it| it.name != *name));
                headers.extend(name.map(|name| (name.to_owned(), Some(value.as_bytes().to_vec()))));
            }
        }
        for header in listed {
            headers.push((header.name.clone(), self.bytes_of(evaluate(&header.value, record, UNWRITTEN, "header")?)));
        }
        Ok(headers)
    }

    fn timestamp(&self, record: &Record) -> Result<Option<i64>, RecordError> {
        let Some(expression) = &self.settings.timestamp else { return Ok(None) };
        let millis = match evaluate(expression, record, UNWRITTEN, "timestamp")? {
            Value::Null(_) => return Ok(None),
            Value::String(text) if text.is_empty() => return Ok(None),
            Value::String(text) => text.parse().ok(),
            Value::ZonedDateTime(time) => Some(time.timestamp().as_millisecond()),
            other => other.as_millis().or(other.as_whole()),
        };
        // The client takes 0 for the present.
        let unusable =
            || RecordError::new(UNWRITTEN, "The timestamp must be a date after 1970, or milliseconds since then.");
        millis.filter(|millis| *millis > 0).map(Some).ok_or_else(unusable)
    }

    fn bytes_of(&self, value: Value) -> Option<Vec<u8>> {
        match value {
            Value::Null(_) => None,
            Value::ByteArray(bytes) => Some(bytes),
            other => Some(value_text(&other, &self.context.environment.time_zone).as_bytes().to_vec()),
        }
    }
}

/// Where the schema comes from, and whether writing is lenient.
fn avro_of(maker: &Maker) -> Option<(&SchemaSource, bool)> {
    let Maker::Binary(options) = maker else { return None };
    let WriteLayout::Avro(layout) = &options.layout else { return None };
    Some((&layout.schema, options.lenient))
}

pub fn evaluate(
    expression: &Expression,
    record: &Record,
    code: &'static str,
    what: &str,
) -> Result<Value, RecordError> {
    expression
        .evaluate(record)
        .map_err(|error| RecordError::new(code, format!("The {what} cannot be evaluated. {error}")))
}

impl From<RecordError> for Refusal {
    fn from(error: RecordError) -> Self {
        Self::Record(error)
    }
}

impl From<Fault> for Refusal {
    fn from(fault: Fault) -> Self {
        fault.for_record(UNWRITTEN).map_or_else(Self::Run, Self::Record)
    }
}
