//! The settings that both origins have, and their StreamSets mapping.

use millrace_record::FieldPath;
use millrace_stage::streamsets::Translation;
use millrace_stage::{Choice, Form};
use millrace_stages_basic::formats::ReadFormat;

use crate::cluster::{JavaProperties, Property, Side};
use crate::registry::RegistryForm;

#[derive(Form)]
pub struct Reading {
    /// Its members share the partitions, and Kafka keeps its offsets. Blank makes a name from the job's id.
    #[setting(label = "Consumer group", example = "billing")]
    pub group: String,
    /// Where to start in a partition that the group has no offset for, or whose messages at that offset are gone.
    #[setting(label = "Start at", default = "earliest")]
    pub start: Start,
    /// In milliseconds since the epoch.
    #[setting(default = 0, min = 0, when(start = "timestamp"))]
    pub start_timestamp: i64,
    /// A batch ends with the message that brings it to this many records.
    #[setting(default = 1000, min = 1, advanced)]
    pub batch_size: usize,
    /// Those of librdkafka that tune the client, such as `session.timeout.ms` and `isolation.level`.
    #[setting(label = "Client properties", advanced)]
    pub properties: Vec<Property>,
    #[setting(flatten, tab = "Messages")]
    pub messages: Messages,
    #[setting(flatten, default_of = ("format", "json"))]
    pub format: ReadFormat,
    #[setting(flatten, tab = "Schema Registry")]
    pub registry: RegistryForm,
    /// Avro that does not start with a schema's id is read with this subject's latest schema.
    #[setting(example = "orders-value", advanced, when(format = "avro"))]
    pub subject: String,
    /// In place of the subject, a schema's id.
    #[setting(label = "Schema id", advanced, when(format = "avro"))]
    pub schema_id: Option<u32>,
}

#[derive(Form)]
pub struct Messages {
    /// The attribute that gets a message's key, as base64 unless the key is text. Blank sets none.
    #[setting(default = "kafkaMessageKey")]
    pub key_attribute: String,
    /// The field, if any, that gets the key.
    #[setting(example = "/key")]
    pub key_field: Option<FieldPath>,
    /// What keys are. The schema of an Avro key is in the registry, and is put in the attribute `avroKeySchema`.
    #[setting(default = "text")]
    pub key_format: KeyFormat,
    /// Each of a message's headers becomes an attribute, whose name starts with this. Blank leaves them out.
    #[setting(default = "kafka.header.")]
    pub header_prefix: String,
    /// Sets the attributes `timestamp` and `timestampType`.
    #[setting(default = true)]
    pub timestamps: bool,
    /// What becomes of a message that has no value, as says that its key was deleted.
    #[setting(default = "error")]
    pub tombstones: Tombstones,
    /// Makes one record of each message: a list of all that it holds.
    #[setting(label = "One record for each message", advanced)]
    pub single_record: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Start {
    #[choice(label = "The oldest message")]
    Earliest,
    #[choice(label = "New messages")]
    Latest,
    #[choice(label = "A time")]
    Timestamp,
    #[choice(label = "Nowhere: fail")]
    Fail,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum KeyFormat {
    Text,
    Bytes,
    Avro,
}

#[derive(Debug, Clone, Copy, PartialEq, Choice)]
pub enum Tombstones {
    #[choice(label = "Send to error")]
    Error,
    Discard,
    #[choice(label = "Make an empty record with the delete operation")]
    Delete,
}

impl Reading {
    /// Call it under the prefixes of the stage's bean and of its format.
    pub fn translate(from: &mut Translation) {
        let mut java = JavaProperties::of(from);
        java.translate_connection(from);
        from.text("group", "consumerGroup", "streamsetsDataCollector");
        if let Some(group) = java.take("group.id").filter(|_| from.get_flag("overrideConfigurations", false)) {
            from.set("group", group);
        }
        translate_start(from, java.take("auto.offset.reset"));
        from.number("batch_size", "maxBatchSize", 1000);
        from.flag("single_record", "produceSingleRecordPerMessage", false);
        from.flag("timestamps", "timestampsEnabled", false);
        let capture = from.get_text("keyCaptureMode", "NONE");
        match capture.contains("HEADER") {
            true => from.text("key_attribute", "keyCaptureAttribute", "kafkaMessageKey"),
            false => from.set("key_attribute", ""),
        }
        if capture.contains("FIELD") {
            from.text("key_field", "keyCaptureField", "/kafkaMessageKey");
        }
        from.set("header_prefix", "");
        translate_format(from, &mut java, capture != "NONE");
        java.finish(Side::Consumer, from);
    }
}

fn translate_start(from: &mut Translation, property: Option<String>) {
    match property.as_deref().filter(|_| !from.has("kafkaAutoOffsetReset")) {
        Some("latest" | "largest") => from.set("start", "latest"),
        Some("none") => from.set("start", "fail"),
        _ => {
            let starts = [("EARLIEST", "earliest"), ("LATEST", "latest"), ("TIMESTAMP", "timestamp"), ("NONE", "fail")];
            if from.choice("start", "kafkaAutoOffsetReset", "EARLIEST", &starts) == "TIMESTAMP" {
                from.number("start_timestamp", "timestampToSearchOffsets", 0);
            }
        }
    }
}

fn translate_format(from: &mut Translation, java: &mut JavaProperties, captures_keys: bool) {
    let is_avro = from.get_text("dataFormat", "") == "AVRO";
    let is_confluent = |name| is_avro && from.get_text(name, "") == "CONFLUENT";
    let (has_avro_keys, has_ids) =
        (captures_keys && is_confluent("keyDeserializer"), is_confluent("valueDeserializer"));
    let looks_up = is_avro && from.get_text("avroSchemaSource", "") == "REGISTRY";
    if has_avro_keys {
        from.set("key_format", "avro");
    }
    if has_avro_keys || has_ids || looks_up {
        RegistryForm::translate(from, java, "schemaRegistryUrls", "basicAuth");
    }
    if looks_up {
        from.set("format", "avro");
        from.set("union_indexes", !from.get_flag("avroSkipUnionIndex", false));
        RegistryForm::translate_lookup(from);
    } else {
        ReadFormat::translate(from, &[]);
    }
}
