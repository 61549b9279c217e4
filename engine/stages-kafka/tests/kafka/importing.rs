//! The StreamSets mappings.

use millrace_stage::streamsets::{Translated, Translation};
use millrace_stage::{Json, json};
use millrace_trials::Bench;

use crate::cluster::Cluster;
use crate::{reading, stages};

const CONSUMER: usize = 0;
const MULTITOPIC: usize = 1;
const PRODUCER: usize = 2;

fn translate(stage: usize, version: u32, original: Json) -> Translated {
    let mut from = Translation::new(version, original.as_object().cloned().unwrap(), Vec::new());
    (stages()[stage].translate)(&mut from);
    from.finish()
}

#[track_caller]
fn assert_has(translated: &Translated, expected: Json) {
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(translated.settings.get(name), Some(value), "{name}");
    }
}

fn features(translated: &Translated, harmless: bool) -> Vec<&str> {
    translated.unsupported.iter().filter(|it| it.harmless == harmless).map(|it| it.feature.as_str()).collect()
}

fn table(pairs: &[(&str, &str)]) -> Json {
    pairs.iter().map(|(key, value)| json!({"key": key, "value": value})).collect()
}

#[test]
fn every_layout_of_the_settings_is_understood() {
    for (stage, version, brokers, topic, format) in [
        (PRODUCER, 1, "metadataBrokerList", "topic", "dataFormat"),
        (
            PRODUCER,
            2,
            "kafkaConfigBean.kafkaConfig.metadataBrokerList",
            "kafkaConfigBean.kafkaConfig.topic",
            "kafkaConfigBean.dataFormat",
        ),
        (PRODUCER, 7, "conf.metadataBrokerList", "conf.topic", "conf.dataFormat"),
        (PRODUCER, 11, "conf.connectionConfig.connection.metadataBrokerList", "conf.topic", "conf.dataFormat"),
        (CONSUMER, 1, "metadataBrokerList", "topic", "dataFormat"),
        (
            CONSUMER,
            13,
            "kafkaConfigBean.connectionConfig.connection.metadataBrokerList",
            "kafkaConfigBean.topic",
            "kafkaConfigBean.dataFormat",
        ),
    ] {
        let translated = translate(stage, version, json!({brokers: "b:1", topic: "t", format: "TEXT"}));
        assert_has(&translated, json!({"brokers": "b:1", "topic": "t", "format": "text", "lenient": true}));
        assert!(translated.unsupported.is_empty());
    }
    let original = json!({"conf.connectionConfig.connectionSelection": "id:org", "conf.topicList": ["a", "b"]});
    assert_has(&translate(MULTITOPIC, 13, original), json!({"connection": "id:org", "topics": ["a", "b"]}));
}

#[test]
fn java_properties_become_settings_or_are_reported() {
    let login =
        r#"org.apache.kafka.common.security.scram.ScramLoginModule required username = "ann" password="a=\"b; c";"#;
    let translated = translate(
        MULTITOPIC,
        1,
        json!({"conf.kafkaOptions": table(&[
            ("security.protocol", "SASL_SSL"),
            ("sasl.mechanism", "SCRAM-SHA-512"),
            ("sasl.jaas.config", login),
            ("auto.offset.reset", "latest"),
            ("fetch.max.wait.ms", "100"),
            ("partition.assignment.strategy", "org.apache.kafka.clients.consumer.RoundRobinAssignor"),
            ("max.poll.records", "5"),
            ("interceptor.classes", "com.example.Audit"),
        ])}),
    );
    assert_has(
        &translated,
        json!({
            "tls": true, "sasl": "scram_sha_512", "user": "ann", "password": "a=\"b; c", "start": "latest",
            "properties": [
                {"name": "fetch.wait.max.ms", "value": "100"},
                {"name": "partition.assignment.strategy", "value": "roundrobin"},
            ],
        }),
    );
    assert_eq!(features(&translated, true), ["The Kafka property max.poll.records"]);
    assert_eq!(features(&translated, false), ["The Kafka property interceptor.classes"]);
    assert!(translated.unsupported.iter().all(|it| it.settings.is_empty()), "a report must not keep the password");
}

#[test]
fn kerberos_and_keystores_are_reported() {
    let security = |name: &str| format!("conf.connectionConfig.connection.securityConfig.{name}");
    let original = json!({security("securityOption"): "SASL_SSL",
        security("saslMechanism"): false, security("truststoreFile"): "t.jks"});
    assert_eq!(
        features(&translate(PRODUCER, 9, original), false),
        ["A Java keystore or truststore", "Kerberos for Kafka"]
    );
    let plain =
        translate(PRODUCER, 9, json!({security("securityOption"): "SASL_PLAINTEXT", security("saslMechanism"): true}));
    assert_has(&plain, json!({"sasl": "plain", "password": millrace_model::secrets::LEFT_OUT}));
}

#[test]
fn keys_strategies_and_the_registry_carry_over() {
    let producer = translate(
        PRODUCER,
        7,
        json!({
            "conf.partitionStrategy": "DEFAULT", "conf.partition": "${record:value('/id')}", "conf.dataFormat": "AVRO",
            "conf.runtimeTopicResolution": true, "conf.topicWhiteList": "a,b",
            "conf.dataGeneratorFormatConfig.avroSchemaSource": "REGISTRY",
            "conf.dataGeneratorFormatConfig.subject": "s",
            "conf.dataGeneratorFormatConfig.schemaRegistryUrls": ["http://r"],
            "conf.dataGeneratorFormatConfig.includeSchema": false,
        }),
    );
    assert_has(
        &producer,
        json!({
            "partitioning": "by_key", "fallback_key": "${record:value('/id')}", "allowed_topics": ["a,b"],
            "format": "avro", "registry_use": "look_up", "subject": "s", "registry_urls": ["http://r"],
        }),
    );
    let consumer = translate(
        MULTITOPIC,
        6,
        json!({
            "conf.dataFormat": "AVRO", "conf.keyDeserializer": "CONFLUENT", "conf.keyCaptureMode": "RECORD_FIELD",
            "conf.dataFormatConfig.avroSchemaSource": "REGISTRY", "conf.dataFormatConfig.schemaLookupMode": "AUTO",
            "conf.dataFormatConfig.schemaRegistryUrls": ["http://r"],
        }),
    );
    assert_has(
        &consumer,
        json!({"key_format": "avro", "key_field": "/kafkaMessageKey", "key_attribute": "",
            "registry_urls": ["http://r"]}),
    );
    assert!(producer.unsupported.is_empty() && consumer.unsupported.is_empty());
}

#[test]
fn an_imported_pipeline_writes_its_error_records_to_kafka() {
    let (cluster, bench) = (Cluster::with(&[("orders", 1), ("errors", 1)]), Bench::new(stages()));
    let instance = |name: &str, settings: Json, inputs: &[&str], outputs: &[&str]| {
        let pairs = settings.as_object().unwrap().iter().map(|(name, value)| json!({"name": name, "value": value}));
        json!({
            "instanceName": name.rsplit('_').next(), "stageName": format!("com_streamsets_pipeline_stage_{name}"),
            "stageVersion": "4", "configuration": pairs.collect::<Vec<_>>(),
            "inputLanes": inputs, "outputLanes": outputs,
        })
    };
    let origin = json!({"conf.brokerURI": cluster.brokers(), "conf.topicList": ["orders"], "conf.dataFormat": "JSON"});
    let errors =
        json!({"conf.metadataBrokerList": cluster.brokers(), "conf.topic": "errors", "conf.dataFormat": "JSON"});
    let export = json!({"pipelineConfig": {
        "title": "Orders", "schemaVersion": 6, "configuration": [],
        "stages": [
            instance("origin_multikafka_MultiKafkaDSource", origin, &[], &["lane"]),
            instance("destination_devnull_NullDTarget", json!({}), &["lane"], &[]),
        ],
        "errorStage": instance("destination_kafka_ToErrorKafkaDTarget", errors, &[], &[]),
    }});
    cluster.send("orders", [r#"{"id": 1}"#, "{oops"]);
    bench.run(&bench.import(export.to_string().as_bytes()));

    let written = cluster.messages("errors");
    assert!(String::from_utf8_lossy(rdkafka::Message::payload(&written[0]).unwrap()).contains("KAFKA_37"));
    let read = bench.preview(&reading(cluster.consumer(json!({"topic": "errors", "format": "sdc_json"}))));
    assert_eq!((written.len(), &read.stages[0].outputs[0][0].value), (1, &json!("e29vcHM=")));
}
