//! The mapping of StreamSets' Kafka Producer, and of its Write to Kafka for error records.

use millrace_stage::streamsets::Translation;
use millrace_stages_basic::formats::WriteFormat;

use crate::cluster::{JavaProperties, Side};
use crate::registry::RegistryForm;

pub const ERROR_STAGE: &str = "com_streamsets_pipeline_stage_destination_kafka_ToErrorKafkaDTarget";

const PREFIXES: &[&str] = &[
    "conf.",
    "conf.kafkaConfig.",
    "conf.dataGeneratorFormatConfig.",
    "kafkaConfigBean.",
    "kafkaConfigBean.kafkaConfig.",
    "kafkaConfigBean.dataGeneratorFormatConfig.",
];
const AVRO_KEY: &str =
    "${avro:decode(record:attribute('avroKeySchema'),base64:decodeBytes(record:attribute('kafkaMessageKey')))}";

pub fn translate(from: &mut Translation) {
    from.under(PREFIXES, |from| {
        let mut java = JavaProperties::of(from);
        java.translate_connection(from);
        translate_topic(from);
        let has_avro_keys = translate_key(from);
        from.set("header_prefix", "");
        if let Some(codec) = java.take("compression.type").or_else(|| java.take("compression.codec")) {
            from.set("compression", codec.to_lowercase());
        }
        if from.stage_name() == ERROR_STAGE {
            from.set("format", "sdc_json");
        } else {
            translate_format(from, &mut java, has_avro_keys);
        }
        java.finish(Side::Producer, from);
    });
    if from.get_flag("responseConf.sendResponseToOrigin", false) {
        from.unsupported("Sending a destination's response to the origin", "responseConf.sendResponseToOrigin");
    }
}

fn translate_topic(from: &mut Translation) {
    from.set("create_topics", true);
    if !from.get_flag("runtimeTopicResolution", false) {
        return from.text("topic", "topic", "topicName");
    }
    from.text("topic", "topicExpression", "${record:value('/topic')}");
    let allowed = from.get_text("topicWhiteList", "*");
    if allowed.trim() != "*" {
        from.set("allowed_topics", vec![allowed]);
    }
}

/// Tells whether keys are Avro.
fn translate_key(from: &mut Translation) -> bool {
    let ways =
        [("DEFAULT", "by_key"), ("ROUND_ROBIN", "round_robin"), ("RANDOM", "random"), ("EXPRESSION", "expression")];
    let strategy = from.choice("partitioning", "partitionStrategy", "ROUND_ROBIN", &ways);
    let packs = from.flag("pack_records", "singleMessagePerBatch", false);
    // Data Collector hands its partitioners the partition expression's result as the key.
    if strategy == "EXPRESSION" {
        from.text("partition", "partition", "${0}");
        from.text("key", "partition", "${0}");
        return false;
    }
    if strategy == "DEFAULT" {
        from.text("fallback_key", "partition", "${0}");
    }
    let is_avro = !packs && from.get_text("messageKeyFormat", "STRING") == "AVRO";
    match from.get_text("avroMessageKey", AVRO_KEY).replace(' ', "") {
        _ if packs => from.set("key", ""),
        _ if !is_avro => from.text("key", "stringMessageKey", "${record:attribute('kafkaMessageKey')}"),
        key if key == AVRO_KEY => {
            from.set("key", "${base64:decodeBytes(record:attribute('kafkaMessageKey'))}");
            from.set("key_schema", "${record:attribute('avroKeySchema')}");
        }
        _ => from.unsupported("A custom expression for a Kafka message's Avro key", "avroMessageKey"),
    }
    is_avro
}

fn translate_format(from: &mut Translation, java: &mut JavaProperties, has_avro_keys: bool) {
    let (is_avro, source) =
        (from.get_text("dataFormat", "JSON") == "AVRO", from.get_text("avroSchemaSource", "INLINE"));
    let (looks_up, registers) = (source == "REGISTRY", from.get_flag("registerSchema", false));
    if (is_avro && (looks_up || registers)) || has_avro_keys {
        match looks_up {
            true => RegistryForm::translate(from, java, "schemaRegistryUrls", "basicAuthUserInfo"),
            false => RegistryForm::translate(
                from,
                java,
                "schemaRegistryUrlsForRegistration",
                "basicAuthUserInfoForRegistration",
            ),
        }
    }
    if !(is_avro && (looks_up || registers)) {
        WriteFormat::translate(from, &[]);
        if !from.has("dataFormat") {
            from.set("format", "json");
        }
        return;
    }
    from.set("format", "avro");
    from.set("lenient", true);
    if looks_up {
        from.set("registry_use", "look_up");
        RegistryForm::translate_lookup(from);
    } else {
        from.choice("schema_source", "avroSchemaSource", "INLINE", &[("INLINE", "given"), ("HEADER", "header")]);
        from.text("avro_schema", "avroSchema", "");
        from.text("subject", "subjectToRegister", "");
    }
    if from.get_flag("includeSchema", true) {
        from.unsupported("Avro messages that hold their schema as well as having it in a registry", "includeSchema");
    }
    if from.get_flag("singleMessagePerBatch", false) {
        from.unsupported("One Kafka message for each batch, with a schema registry", "singleMessagePerBatch");
    }
}
