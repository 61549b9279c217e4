//! Writing a batch to Redis, in one round trip.

use jiff::tz::TimeZone;
use millrace_connect::Waiter;
use millrace_record::expression::Expression;
use millrace_record::{Record, RecordError, Value};
use millrace_stage::{Checkpointed, Destination, Output, SettingError, StageError};
use millrace_stages_basic::formats::Maker;
use redis::{Cmd, Pipeline, cmd};

use super::DataType;
use super::destination::Mapping;
use super::session::Session;
use crate::text;

const UNFIT: &str = "REDIS_04";

pub(super) struct Writer {
    pub plan: Plan,
    pub session: Session,
    pub checker: Waiter,
}

pub(super) enum Plan {
    /// With a zone, it stores as Data Collector does.
    Store {
        mappings: Vec<Mapping>,
        java_zone: Option<TimeZone>,
    },
    Publish {
        channels: Vec<Expression>,
        maker: Maker,
    },
}

impl Checkpointed for Writer {
    fn check(&self) -> Result<(), SettingError> {
        Ok(self.session.with_waiter(self.checker.clone()).open()?)
    }
}

impl Destination for Writer {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let (mut pipeline, mut sent) = (Pipeline::new(), Vec::with_capacity(records.len()));
        for record in records {
            match self.plan.commands(&record) {
                Ok(commands) => {
                    sent.push((record, commands.len()));
                    for command in commands {
                        pipeline.add_command(command);
                    }
                }
                Err(error) => output.reject(record, error),
            }
        }
        let answers = self.session.send(&pipeline)?;
        let mut rest = answers.as_slice();
        for (record, count) in sent {
            let own = rest.split_off(..count).unwrap_or_default();
            if let Some(refusal) = own.iter().find_map(|answer| answer.as_ref().err()) {
                output.reject(record, RecordError::new("REDIS_03", format!("Redis refused it: {refusal}.")));
            }
        }
        Ok(())
    }
}

impl Plan {
    fn commands(&self, record: &Record) -> Result<Vec<Cmd>, RecordError> {
        let mut commands = Vec::new();
        match self {
            Self::Store { mappings, java_zone } => {
                let deletes = record.header.attribute("sdc.operation.type").is_some_and(|code| code == "2");
                for mapping in mappings {
                    let row = Row { mapping, record, java_zone: java_zone.as_ref() };
                    if deletes { commands.push(row.deletion()?) } else { row.store(&mut commands)? }
                }
            }
            Self::Publish { channels, maker } => {
                let message = maker.lone(record).map_err(|error| RecordError::new(UNFIT, error.message))?;
                for channel in channels {
                    let unnamed = |cause| RecordError::new(UNFIT, format!("The channel {} {cause}.", channel.text()));
                    let name = channel.evaluate_text(record).map_err(|error| unnamed(format!("fails: {error}")))?;
                    if name.is_empty() {
                        return Err(unnamed("is blank".to_owned()));
                    }
                    commands.push(cmd("PUBLISH").arg(name.as_str()).arg(&message).take());
                }
            }
        }
        Ok(commands)
    }
}

/// One mapping, applied to one record.
struct Row<'a> {
    mapping: &'a Mapping,
    record: &'a Record,
    java_zone: Option<&'a TimeZone>,
}

impl Row<'_> {
    fn deletion(&self) -> Result<Cmd, RecordError> {
        let keyless = || RecordError::new("REDIS_09", format!("{} holds no key to delete.", self.mapping.key));
        let key = self.key()?.filter(|key| key.len() > self.mapping.prefix.len()).ok_or_else(keyless)?;
        Ok(cmd("DEL").arg(key).take())
    }

    fn store(&self, commands: &mut Vec<Cmd>) -> Result<(), RecordError> {
        let Mapping { key: key_path, value: value_path, data_type, at_head, ttl_seconds, .. } = self.mapping;
        let (key, value) = match (self.key()?, self.record.get(value_path)) {
            (Some(key), Some(value)) => (key, value),
            _ if self.java_zone.is_some() => return Ok(()),
            (None, _) => return Err(RecordError::new(UNFIT, format!("The key {key_path} is absent or null."))),
            (_, None) => return Err(RecordError::new(UNFIT, format!("The value {value_path} is absent."))),
        };
        let unfit = |wanted| {
            RecordError::new(UNFIT, format!("{value_path} must be {wanted}, and is {}.", text::kind_of(value)))
        };
        let mut arguments = Vec::new();
        let name = match (data_type, value) {
            (DataType::String, _) if self.java_zone.is_some() && value.as_str().is_none() => return Err(unfit("text")),
            (DataType::String, _) => {
                let mut set = cmd("SET").arg(key).arg(self.bytes(value).ok_or_else(|| unfit("a single value"))?).take();
                if *ttl_seconds > 0 {
                    set.arg("EX").arg(ttl_seconds);
                }
                commands.push(set);
                return Ok(());
            }
            (DataType::List | DataType::Set, Value::List(items)) => {
                arguments = items.iter().map(|item| self.member(item)).collect::<Result<_, _>>()?;
                match (data_type, at_head) {
                    (DataType::Set, _) => "SADD",
                    (_, true) => "LPUSH",
                    (_, false) => "RPUSH",
                }
            }
            (DataType::Hash, Value::Map(map) | Value::ListMap(map)) => {
                for (field, item) in map.iter() {
                    arguments.extend([field.as_bytes().to_vec(), self.member(item)?]);
                }
                "HSET"
            }
            (DataType::List | DataType::Set, _) => return Err(unfit("a list")),
            (DataType::Hash, _) => return Err(unfit("a map")),
        };
        if !arguments.is_empty() {
            commands.push(cmd(name).arg(&key).arg(arguments).take());
        }
        if *ttl_seconds > 0 {
            commands.push(cmd("EXPIRE").arg(key).arg(ttl_seconds).take());
        }
        Ok(())
    }

    /// Nothing if the field is absent or null.
    fn key(&self) -> Result<Option<Vec<u8>>, RecordError> {
        let Mapping { key: path, prefix, .. } = self.mapping;
        let Some(value) = self.record.get(path).filter(|value| !value.is_null()) else { return Ok(None) };
        let unfit = || RecordError::new(UNFIT, format!("{path} is {}, which makes no key.", text::kind_of(value)));
        Ok(Some([prefix.as_bytes(), &self.bytes(value).ok_or_else(unfit)?].concat()))
    }

    fn member(&self, item: &Value) -> Result<Vec<u8>, RecordError> {
        self.bytes(item).ok_or_else(|| {
            let (path, kind) = (&self.mapping.value, text::kind_of(item));
            RecordError::new(UNFIT, format!("An item of {path} is {kind}, which Redis cannot hold."))
        })
    }

    fn bytes(&self, value: &Value) -> Option<Vec<u8>> {
        match value {
            Value::ByteArray(bytes) => Some(bytes.clone()),
            _ => text::of_scalar(value, self.java_zone).map(|text| text.as_bytes().to_vec()),
        }
    }
}
