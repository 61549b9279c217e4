//! Records, as a worker gets them.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use jiff::tz::TimeZone;
use millrace_record::java::{self, ZonedPattern};
use millrace_record::{Header, Record, Value};
use serde::ser::SerializeSeq;
use serde::{Serialize, Serializer};

pub struct WireValue<'a>(pub &'a Value);

/// Its value, its attributes, its id, and the rest of its header under the names that scripts use.
pub struct WireRecord<'a>(pub &'a Record);

struct WireAttributes<'a>(&'a Header);

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WireHeader<'a> {
    stage_creator: &'a str,
    stages_path: &'a str,
    #[serde(flatten)]
    error: Option<WireError<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct WireError<'a> {
    error_code: &'a str,
    error_message: &'a str,
    error_stage: &'a str,
    error_stage_label: &'a str,
    error_data_collector_id: &'a str,
    error_pipeline_name: &'a str,
    error_job_id: Option<&'a str>,
    error_timestamp: i64,
}

impl Serialize for WireValue<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let tag = self.0.value_type().name();
        match self.0 {
            Value::String(text) => to.serialize_str(text),
            Value::Boolean(flag) => to.serialize_bool(*flag),
            Value::Integer(number) => to.serialize_i32(*number),
            Value::Null(_) => ("NULL", tag).serialize(to),
            Value::ByteArray(bytes) => (tag, STANDARD.encode(bytes)).serialize(to),
            Value::FileRef(path) => (tag, path.to_string_lossy()).serialize(to),
            Value::Date(millis) | Value::Time(millis) | Value::DateTime(millis) => {
                (tag, millis.to_string()).serialize(to)
            }
            Value::ZonedDateTime(zoned) => {
                let text = ZonedPattern::ISO_ZONED.format(zoned);
                (tag, text.as_str(), zoned.timestamp().as_millisecond(), zoned.offset().seconds()).serialize(to)
            }
            Value::List(items) => {
                let mut array = to.serialize_seq(None)?;
                array.serialize_element(tag)?;
                items.iter().try_for_each(|item| array.serialize_element(&WireValue(item)))?;
                array.end()
            }
            Value::Map(map) | Value::ListMap(map) => {
                let mut array = to.serialize_seq(None)?;
                array.serialize_element(tag)?;
                for (name, value) in map.iter() {
                    array.serialize_element(name.as_str())?;
                    array.serialize_element(&WireValue(value))?;
                }
                array.end()
            }
            other => (tag, java::value_text(other, &TimeZone::UTC).as_str()).serialize(to),
        }
    }
}

impl Serialize for WireRecord<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let Record { value, header, .. } = self.0;
        let rest = WireHeader {
            stage_creator: header.source().map_or("", |source| &source.creator),
            stages_path: header.stage_path(),
            error: header.error().map(|error| WireError {
                error_code: &error.code,
                error_message: &error.message,
                error_stage: &error.stage,
                error_stage_label: &error.stage_label,
                error_data_collector_id: &error.engine_id,
                error_pipeline_name: &error.pipeline,
                error_job_id: error.job_id.as_deref(),
                error_timestamp: error.time,
            }),
        };
        (WireValue(value), WireAttributes(header), header.source_id(), rest).serialize(to)
    }
}

impl Serialize for WireAttributes<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_map(self.0.attributes().iter().map(|(name, value)| (name.as_str(), value.as_str())))
    }
}
