//! Writes a record as a line of SDC JSON.

use base64::prelude::{BASE64_STANDARD, Engine};
use jiff::tz::TimeZone;
use millrace_record::java::{ZonedPattern, value_text};
use millrace_record::{FieldPath, Header, Record, RecordError, Step, Value};
use serde_json::{Value as Json, json};

use super::{MARK, StoredHeader};

pub fn write(record: &Record, is_first: bool, bytes: &mut Vec<u8>) -> Result<(), RecordError> {
    bytes.extend(is_first.then_some(MARK));
    let stored =
        json!({"header": header(&record.header), "value": field(record, &record.value, &FieldPath::default())});
    let written = serde_json::to_writer(&mut *bytes, &stored);
    written.map_err(|error| RecordError::new("DATA_GENERATOR_01", error.to_string()))?;
    bytes.push(b'\n');
    Ok(())
}

fn header(header: &Header) -> StoredHeader {
    let error = header.error();
    StoredHeader {
        stage_creator: Some(header.source().map(|source| source.creator.clone()).unwrap_or_default()),
        source_id: Some(header.source_id()),
        stages_path: Some(header.stage_path().to_owned()),
        tracking_id: Some(format!("{}::{}", header.source_id(), header.stage_path())),
        error_data_collector_id: error.map(|error| error.engine_id.clone()),
        error_pipeline_name: error.map(|error| error.pipeline.clone()),
        error_stage: error.map(|error| error.stage.clone()),
        error_stage_label: error.map(|error| error.stage_label.clone()),
        error_code: error.map(|error| error.code.clone()),
        error_message: error.map(|error| error.message.clone()),
        error_timestamp: error.map_or(0, |error| error.time),
        error_job_id: error.and_then(|error| error.job_id.clone()),
        error_job_name: error.and_then(|error| error.job_name.clone()),
        values: header.attributes().into_iter().map(|(name, value)| (name.into(), value.as_str().into())).collect(),
    }
}

fn field(record: &Record, value: &Value, path: &FieldPath) -> Json {
    let child = |step, value| field(record, value, &path.child(step));
    let key = |name: &str| Step::Key(name.into());
    let content = match value {
        // A reference means nothing away from its run.
        Value::Null(_) | Value::FileRef(_) => Json::Null,
        Value::Boolean(flag) => json!(flag),
        Value::Byte(_) | Value::Short(_) => json!(value.as_whole()),
        Value::Date(millis) | Value::Time(millis) | Value::DateTime(millis) => json!(millis),
        Value::ZonedDateTime(zoned) => ZonedPattern::ISO_ZONED.format(zoned).as_str().into(),
        Value::ByteArray(bytes) => BASE64_STANDARD.encode(bytes).into(),
        Value::Map(map) => map.iter().map(|(name, value)| (name.as_str(), child(key(name), value))).collect(),
        // Each field's path tells its name.
        Value::ListMap(map) => map.iter().map(|(name, value)| child(key(name), value)).collect(),
        Value::List(items) => items.iter().enumerate().map(|(at, item)| child(Step::Index(at), item)).collect(),
        _ => value_text(value, &TimeZone::UTC).as_str().into(),
    };
    let listed = if path.is_root() { String::new() } else { path.to_string() };
    let mut field = json!({"type": value.value_type().name(), "value": null, "sqpath": listed, "dqpath": listed});
    field["value"] = content;
    let attributes: Json = record.field_attributes(path).collect();
    if attributes.as_object().is_some_and(|attributes| !attributes.is_empty()) {
        field["attributes"] = attributes;
    }
    field
}
