//! The destination.

use millrace_stage::{Json, json};
use millrace_trials::{Bench, pipeline, records};
use rdkafka::Message;
use rdkafka::message::{Header, Headers, OwnedHeaders};
use rdkafka::producer::BaseRecord;
use rdkafka::types::{RDKafkaApiKey as Api, RDKafkaRespErr};

use crate::cluster::{Cluster, text};
use crate::{error_codes, issue, stages, writing};

fn write(cluster: &Cluster, settings: Json, values: impl IntoIterator<Item = Json>) -> Bench {
    let bench = Bench::new(stages());
    bench.feed.add_json(values);
    bench.run(&writing(cluster.producer(settings)));
    bench
}

#[test]
fn a_key_goes_where_javas_client_puts_it() {
    // What Kafka's own `Utils.murmur2` gives.
    let hashes = [
        ("21", -973_932_308),
        ("foobar", -790_332_482),
        ("a-little-bit-long-string", -985_981_536),
        ("abc", 479_470_107),
    ];
    let cluster = Cluster::with(&[("orders", 23)]);
    write(&cluster, json!({"key": "${record:value('/key')}"}), hashes.map(|(key, _)| json!({"key": key})));
    let messages = cluster.messages("orders");
    for (key, hash) in hashes {
        let message = messages.iter().find(|message| message.key() == Some(key.as_bytes())).unwrap();
        assert_eq!(message.partition(), (hash & i32::MAX) % 23, "{key}");
    }
}

#[test]
fn a_round_robin_is_even_and_an_expression_is_checked() {
    let cluster = Cluster::with(&[("orders", 3), ("chosen", 3)]);
    let partitions = |topic| cluster.messages(topic).iter().map(Message::partition).collect::<Vec<_>>();
    write(&cluster, json!({"partitioning": "round_robin", "key": "same"}), (0..6).map(|id| json!({"id": id})));
    assert_eq!(partitions("orders"), [0, 0, 1, 1, 2, 2]);

    let settings = json!({"topic": "chosen", "partitioning": "expression", "partition": "${record:value('/at')}"});
    let bench = write(&cluster, settings, [json!(2), json!(3), json!("left"), json!("0")].map(|at| json!({"at": at})));
    assert_eq!(partitions("chosen"), [0, 2]);
    assert_eq!(error_codes(&bench), ["KAFKA_56", "KAFKA_54"]);
}

#[test]
fn a_record_can_choose_its_topic_among_those_allowed() {
    let cluster = Cluster::with(&[("orders", 1), ("returns", 1), ("payroll", 1)]);
    let settings = json!({"topic": "${record:value('/to')}", "allowed_topics": ["orders, returns", "missing", "a b"]});
    let topics = ["orders", "payroll", "", "missing", "a b", "returns"];
    let bench = write(&cluster, settings, topics.map(|to| json!({"to": to})));
    assert_eq!(error_codes(&bench), ["KAFKA_65", "KAFKA_62", "KAFKA_04", "KAFKA_63"]);
    assert_eq!(["orders", "returns", "payroll"].map(|topic| cluster.messages(topic).len()), [1, 1, 0]);
}

#[test]
fn a_missing_topic_is_created_only_by_a_run_that_may() {
    let (cluster, bench) = (Cluster::with(&[]), Bench::new(stages()));
    let creating = writing(cluster.producer(json!({"create_topics": true})));
    bench.feed.add_json([json!({"id": 1})]);
    assert!(bench.validate_explicitly(&creating).is_valid() && bench.preview(&creating).failure.is_none());
    assert_eq!(issue(&writing(cluster.producer(json!({})))).0, "topic");
    bench.run(&creating);
    assert_eq!(cluster.values("orders"), [r#"{"id":1}"#]);
}

#[test]
fn a_copied_message_keeps_its_key_headers_and_time_and_a_tombstone_stays_one() {
    let cluster = Cluster::with(&[("orders", 1), ("copy", 1)]);
    let headers = OwnedHeaders::new().insert(Header { key: "trace", value: Some("t-1") });
    cluster.send_one(BaseRecord::to("orders").key("ann").payload(r#"{"id":1}"#).timestamp(1_234).headers(headers));
    cluster.send_one(BaseRecord::to("orders").key("ann"));
    let producer = cluster.producer(json!({
        "topic": "copy", "tombstones": true, "timestamp": "${record:attribute('timestamp')}", "compression": "zstd",
        "headers": [{"name": "from", "value": "${record:attribute('topic')}"}],
    }));
    Bench::new(stages()).run(&pipeline([cluster.consumer(json!({"tombstones": "delete"})), producer]));

    let copies = cluster.messages("copy");
    let parts: Vec<_> = copies.iter().map(|copy| json!([text(copy.key()), text(copy.payload())])).collect();
    assert_eq!(parts, [json!(["ann", r#"{"id":1}"#]), json!(["ann", null])]);
    let headers: Vec<_> = copies[0].headers().unwrap().iter().map(|it| json!([it.key, text(it.value)])).collect();
    assert_eq!(headers, [json!(["trace", "t-1"]), json!(["from", "orders"])]);
    assert_eq!(copies[0].timestamp().to_millis(), Some(1_234));
}

#[test]
fn packed_records_share_a_message_until_it_is_full() {
    let cluster = Cluster::with(&[("orders", 1), ("large", 1)]);
    let settings = json!({"pack_records": true, "key": "${record:value('/k')}", "format": "delimited"});
    write(&cluster, settings, ["a", "b", "a"].map(|key| json!({"k": key})));
    assert_eq!(cluster.values("orders"), ["k\r\na\r\na\r\n", "k\r\nb\r\n"]);

    let settings = json!({"topic": "large", "pack_records": true, "json_content": "array"});
    write(&cluster, settings, std::iter::repeat_n(json!({"text": "x".repeat(100_000)}), 15));
    let count = |value: &String| serde_json::from_str::<Vec<Json>>(value).unwrap().len();
    let counts: Vec<_> = cluster.values("large").iter().map(count).collect();
    assert!(counts.iter().sum::<usize>() == 15 && (2..8).contains(&counts.len()), "{counts:?}");
}

#[test]
fn a_batch_that_the_broker_refuses_costs_only_the_message_to_blame() {
    let (cluster, bench) = (Cluster::with(&[("orders", 1)]), Bench::new(stages()));
    // First all three together, and then the first by itself.
    cluster.mock.request_errors(Api::Produce, &[RDKafkaRespErr::RD_KAFKA_RESP_ERR_INVALID_RECORD; 2]);
    bench.feed.add(records("1 2 3"));
    bench.run(&writing(cluster.producer(json!({"properties": [{"name": "linger.ms", "value": "1000"}]}))));
    assert_eq!(error_codes(&bench), ["KAFKA_51"]);
    assert_eq!(cluster.values("orders"), ["2", "3"]);
}

#[test]
fn a_refusal_that_is_no_records_fault_fails_the_run() {
    let (cluster, bench) = (Cluster::with(&[("orders", 1)]), Bench::new(stages()));
    cluster.mock.request_errors(Api::Produce, &[RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED]);
    bench.feed.add(records("1"));
    let mut pipeline = writing(cluster.producer(json!({})));
    pipeline.settings.insert("retry_attempts".to_owned(), json!(0));
    let ran = bench.try_run(&pipeline);
    assert_eq!((ran.failure().code.as_str(), ran.counts.records.error), ("KAFKA_50", 0));
}
