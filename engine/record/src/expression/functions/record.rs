//! `record:` functions.

use std::borrow::Cow;
use std::collections::HashSet;

use super::{borrowed, integer};
use crate::{Map, Record, Value};

functions! { frame;
    Record {
        /// The value of a field, or null if it is absent.
        "record:value"(path: path) => borrowed(frame.record()?.get(&path));
        /// The value of a field, or the default if it is null or absent.
        "record:valueOrDefault"(path: path, default: any) =>
            frame.record()?.get(&path).filter(|value| !value.is_null()).map_or(default, Cow::Borrowed);
        /// The name of a field's type, or null if it is absent.
        "record:type"(path: path) => frame.record()?.get(&path).map(|value| value.value_type().name());
        /// Whether the record has a field, even a null one.
        "record:exists"(path: path) => frame.record()?.get(&path).is_some();
        /// An attribute of the header, or null.
        "record:attribute"(name: text) => attribute(frame.record()?, &name);
        /// An attribute of the header, or the default.
        "record:attributeOrDefault"(name: text, default: text) =>
            Value::from(frame.record()?.header.attribute(&name).as_deref().unwrap_or(&default));
        /// An attribute of a field, or null.
        "record:fieldAttribute"(path: path, name: text) => frame.record()?.field_attribute(&path, &name);
        /// An attribute of a field, or the default.
        "record:fieldAttributeOrDefault"(path: path, name: text, default: text) =>
            Value::from(frame.record()?.field_attribute(&path, &name).unwrap_or(&default));
        /// Where the record came from, such as a file and an offset.
        "record:id"() => frame.record()?.header.source_id();
        /// The ids of the stages that the record has come through, joined by `:`.
        "record:path"() => frame.record()?.header.stage_path();
        /// The id of the stage that made the record.
        "record:creator"() => frame.record()?.header.source().map(|source| source.creator.as_str());

        /// In a delimited record read as a list, the value under a header.
        "record:dValue"(header: text) => Value::from(column_value(frame.record()?, &header));
        /// In a delimited record read as a list, whether there is a value under a header.
        "record:dExists"(header: text) => column_value(frame.record()?, &header).is_some();
        /// In a delimited record read as a list, the value of a column, counting from 0.
        "record:dValueAt"(index: long) => {
            let index = usize::try_from(index).ok();
            index.and_then(|index| columns(frame.record().ok()?).nth(index)?.value?.as_str())
        };
        /// In a delimited record read as a list, the index of the first column with a header, or -1.
        "record:dIndex"(header: text) =>
            integer(columns(frame.record()?).position(|column| column.header == Some(&header)));
        /// In a delimited record read as a list, whether several columns have this header.
        "record:dIsDupHeader"(header: text) =>
            columns(frame.record()?).filter(|column| column.header == Some(&header)).count() > 1;
        /// In a delimited record read as a list, whether any header is repeated.
        "record:dHasDupHeaders"() => {
            let mut seen = HashSet::new();
            columns(frame.record()?).filter_map(|column| column.header).any(|header| !seen.insert(header))
        };
        /// A delimited record read as a list, as a map from headers to values.
        "record:dToMap"() => Value::ListMap(columns_as_map(frame.record()?));

        /// The type of an event record.
        "record:eventType"() => attribute(frame.record()?, "sdc.event.type");
        /// The version of an event record's type.
        "record:eventVersion"() => attribute(frame.record()?, "sdc.event.version");
        /// When an event record was made, as epoch milliseconds in text.
        "record:eventCreation"() => attribute(frame.record()?, "sdc.event.creation_timestamp");

        /// The code of an error record.
        "record:errorCode"() => frame.record()?.header.error().map(|error| error.code.as_str());
        /// The message of an error record.
        "record:errorMessage"() => frame.record()?.header.error().map(|error| error.message.as_str());
        /// Always null: an error record has a code and a message, but no stack trace.
        "record:errorStackTrace"() => Value::NULL;
        /// The id of the stage that refused an error record.
        "record:errorStage"() => frame.record()?.header.error().map(|error| error.stage.as_str());
        /// The label of the stage that refused an error record.
        "record:errorStageLabel"() => frame.record()?.header.error().map(|error| error.stage_label.as_str());
        /// The id of the engine on which an error record failed.
        "record:errorCollectorId"() => frame.record()?.header.error().map(|error| error.engine_id.as_str());
        /// The pipeline in which an error record failed.
        "record:errorPipeline"() => frame.record()?.header.error().map(|error| error.pipeline.as_str());
        /// The id of the job in which an error record failed.
        "record:errorJobId"() => frame.record()?.header.error().and_then(|error| error.job_id.as_deref());
        /// The name of the job in which an error record failed.
        "record:errorJobName"() => frame.record()?.header.error().and_then(|error| error.job_name.as_deref());
        /// When an error record failed, in epoch milliseconds.
        "record:errorTime"() => frame.record()?.header.error().map(|error| error.time);
    }
}

fn attribute(record: &Record, name: &str) -> Value {
    record.header.attribute(name).as_deref().into()
}

/// An item of a delimited record that was read as a list.
struct Column<'a> {
    header: Option<&'a str>,
    value: Option<&'a Value>,
}

fn columns(record: &Record) -> impl Iterator<Item = Column<'_>> {
    let items = if let Value::List(items) = &record.value { items.as_slice() } else { &[] };
    items.iter().map(|item| {
        let entry = |key| item.as_map()?.get(key);
        Column { header: entry("header").and_then(Value::as_str), value: entry("value") }
    })
}

fn column_value<'a>(record: &'a Record, header: &str) -> Option<&'a str> {
    columns(record).filter(|column| column.header == Some(header)).find_map(|column| column.value?.as_str())
}

fn columns_as_map(record: &Record) -> Map {
    let entries = columns(record).enumerate().filter_map(|(index, column)| {
        Some((column.header.map_or_else(|| index.to_string(), str::to_owned), column.value?.clone()))
    });
    entries.collect()
}
