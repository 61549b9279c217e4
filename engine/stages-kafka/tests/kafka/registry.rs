//! Avro with a schema registry, for which a small server stands in.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use axum::Router;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode, Uri};
use millrace_connect::reactor;
use millrace_stage::{Json, json};
use millrace_trials::{Bench, pipeline};
use rdkafka::Message;

use crate::cluster::Cluster;
use crate::{error_codes, issue, reading, stages, writing};

const SALE: &str = r#"{"type":"record","name":"Sale","fields":[{"name":"id","type":"long"}]}"#;

/// Each entry has a `subject` and a `schema`, and its id is its place counted from 1.
#[derive(Default)]
struct Store {
    entries: Mutex<Vec<Json>>,
    is_down: AtomicBool,
}

struct Registry {
    url: String,
    store: Arc<Store>,
}

async fn answer(State(store): State<Arc<Store>>, uri: Uri, headers: HeaderMap, body: String) -> (StatusCode, String) {
    let mut entries = store.entries.lock().unwrap();
    let found = match uri.path().split('/').collect::<Vec<_>>()[1..] {
        _ if store.is_down.load(Ordering::SeqCst) => return (StatusCode::SERVICE_UNAVAILABLE, String::new()),
        _ if headers.get("authorization").is_none_or(|login| login != "Basic a2V5OnNlY3JldA==") => {
            return (StatusCode::UNAUTHORIZED, String::new());
        }
        ["schemas", "types"] => return (StatusCode::OK, r#"["AVRO"]"#.to_owned()),
        ["schemas", "ids", id] => Some(id.parse::<usize>().unwrap() - 1).filter(|at| *at < entries.len()),
        ["subjects", subject, "versions", _] => entries.iter().rposition(|entry| entry["subject"] == subject),
        ["subjects", "frozen", "versions"] => {
            return (StatusCode::CONFLICT, json!({"error_code": 409, "message": "It is incompatible"}).to_string());
        }
        ["subjects", subject, "versions"] => {
            let entry = json!({"subject": subject, "schema": serde_json::from_str::<Json>(&body).unwrap()["schema"]});
            if !entries.contains(&entry) {
                entries.push(entry.clone());
            }
            entries.iter().position(|known| *known == entry)
        }
        _ => return (StatusCode::NOT_FOUND, String::new()),
    };
    let Some(at) = found else {
        return (StatusCode::NOT_FOUND, json!({"error_code": 40403, "message": "Schema not found"}).to_string());
    };
    let mut entry = entries[at].clone();
    entry["id"] = json!(at + 1);
    (StatusCode::OK, entry.to_string())
}

impl Registry {
    fn with(entries: Vec<Json>) -> Self {
        let store = Arc::new(Store { entries: Mutex::new(entries), ..Store::default() });
        let listener = reactor().block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        reactor().spawn(axum::serve(listener, Router::new().fallback(answer).with_state(store.clone())).into_future());
        Self { url, store }
    }

    fn avro(&self, settings: Json) -> Json {
        let mut all = json!({"format": "avro", "registry_urls": [self.url], "registry_login": "key:secret"});
        all.as_object_mut().unwrap().extend(settings.as_object().cloned().unwrap());
        all
    }

    fn subjects(&self) -> Vec<Json> {
        self.store.entries.lock().unwrap().iter().map(|entry| entry["subject"].clone()).collect()
    }
}

fn payloads(cluster: &Cluster, topic: &str) -> Vec<Vec<u8>> {
    cluster.messages(topic).iter().map(|message| message.payload().unwrap().to_vec()).collect()
}

fn previewed(cluster: &Cluster, settings: Json) -> Vec<Json> {
    let preview = Bench::new(stages()).preview(&reading(cluster.consumer(settings)));
    preview.stages[0].outputs[0].iter().map(|view| view.value.clone()).collect()
}

#[test]
fn a_message_is_written_as_confluents_clients_write_it() {
    let cluster = Cluster::with(&[("orders", 1)]);
    let registry = Registry::with(vec![json!({"subject": "sales", "schema": SALE})]);
    for settings in [
        json!({"schema_source": "given", "avro_schema": SALE}),
        json!({"registry_use": "look_up", "subject": "sales"}),
        json!({"registry_use": "look_up", "schema_id": 2}),
    ] {
        let bench = Bench::new(stages());
        bench.feed.add_json([json!({"id": 21}), json!({"id": "none"})]);
        assert_eq!(bench.run(&writing(cluster.producer(registry.avro(settings)))).counts.records.error, 1);
    }
    assert_eq!(payloads(&cluster, "orders"), [[0, 0, 0, 0, 2, 42], [0, 0, 0, 0, 1, 42], [0, 0, 0, 0, 2, 42]]);
    assert_eq!(registry.subjects(), ["sales", "orders-value"]);
}

#[test]
fn an_inferred_schema_gets_a_new_version_only_when_a_record_needs_one() {
    let (cluster, registry, bench) =
        (Cluster::with(&[("orders", 1)]), Registry::with(Vec::new()), Bench::new(stages()));
    bench.feed.add_json([json!({"id": 1}), json!({"id": null}), json!({"id": 2, "note": "new"})]);
    bench.run(&writing(cluster.producer(registry.avro(json!({})))));
    assert_eq!(registry.subjects().len(), 2);
    let expected = [json!({"id": 1}), json!({"id": null}), json!({"id": 2, "note": "new"})];
    assert_eq!(previewed(&cluster, registry.avro(json!({}))), expected);
}

#[test]
fn each_message_is_read_with_the_schema_that_it_names() {
    let (cluster, bench) = (Cluster::with(&[("orders", 1)]), Bench::new(stages()));
    let order = r#"{"type":"record","name":"Order","fields":[{"name":"a","type":"Sale"},{"name":"b","type":"Sale"}]}"#;
    let registry = Registry::with(vec![
        json!({"subject": "sales", "schema": SALE}),
        json!({"subject": "orders", "schema": order,
            "references": [{"name": "Sale", "subject": "sales", "version": 1}]}),
        json!({"subject": "other", "schema": "syntax = \"proto3\";", "schemaType": "PROTOBUF"}),
    ]);
    let messages: [&[u8]; 6] = [
        &[0, 0, 0, 0, 1, 42],
        &[0, 0, 0, 0, 2, 2, 4],
        &[0, 0, 0, 0, 3, 2],
        &[0, 0, 0, 0, 9, 2],
        &[0, 0, 0, 0, 1, 0x80],
        &[14],
    ];
    cluster.send("orders", messages);
    assert_eq!(previewed(&cluster, registry.avro(json!({"subject": "sales"})))[2], json!({"id": 7}));
    let wider = SALE.replace("}]", r#"},{"name":"note","type":"string","default":"none"}]"#);
    assert_eq!(previewed(&cluster, registry.avro(json!({"avro_schema": wider})))[0], json!({"id": 21, "note": "none"}));

    bench.run(&reading(cluster.consumer(registry.avro(json!({})))));
    assert_eq!(bench.sink.values(), [json!({"id": 21}), json!({"a": {"id": 1}, "b": {"id": 2}})]);
    assert_eq!(bench.sink.views()[0].attributes["avroSchema"], SALE);
    assert_eq!(error_codes(&bench), ["KAFKA_37"; 4]);
}

#[test]
fn avro_keys_are_written_read_and_passed_on() {
    let (cluster, registry) = (Cluster::with(&[("orders", 1), ("copy", 1)]), Registry::with(Vec::new()));
    let bench = Bench::new(stages());
    bench.feed.add_json([json!({"id": 21})]);
    let keyed = json!({"format": "json", "key": "${record:value('/')}", "key_schema": SALE});
    bench.run(&writing(cluster.producer(registry.avro(keyed))));

    let consumer =
        cluster.consumer(registry.avro(json!({"format": "json", "key_format": "avro", "key_field": "/key"})));
    let producer = cluster.producer(registry.avro(json!({
        "format": "json", "topic": "copy", "key": "${base64:decodeBytes(record:attribute('kafkaMessageKey'))}",
        "key_schema": "${record:attribute('avroKeySchema')}",
    })));
    Bench::new(stages()).run(&pipeline([consumer, producer]));
    assert_eq!(cluster.messages("copy")[0].key().unwrap(), [0, 0, 0, 0, 2, 42]);
    assert_eq!(cluster.values("copy"), [r#"{"id":21,"key":{"id":21}}"#]);
    assert_eq!(registry.subjects(), ["orders-key", "copy-key"]);
}

#[test]
fn a_registry_that_goes_away_makes_no_error_records() {
    let (cluster, bench) = (Cluster::with(&[("orders", 1)]), Bench::new(stages()));
    let registry = Registry::with(vec![json!({"subject": "sales", "schema": SALE})]);
    let mut pipeline = reading(cluster.consumer(registry.avro(json!({}))));
    pipeline.settings.insert("retry_attempts".to_owned(), json!(0));
    let mut running = bench.start(&pipeline);
    running.until_started();
    registry.store.is_down.store(true, Ordering::SeqCst);
    cluster.send("orders", [[0, 0, 0, 0, 1, 42]]);
    assert_eq!(running.end().failure().code, "schema_registry");

    registry.store.is_down.store(false, Ordering::SeqCst);
    assert_eq!(bench.run(&pipeline).counts.records.error, 0);
    assert_eq!(bench.sink.values(), [json!({"id": 21})]);
}

#[test]
fn what_the_registry_refuses_is_blamed_on_the_setting() {
    let (cluster, registry) = (Cluster::with(&[("orders", 1)]), Registry::with(Vec::new()));
    for (settings, field) in [
        (json!({"registry_login": "key:guess"}), "registry_login"),
        (json!({"registry_urls": [format!("{}/elsewhere", registry.url)]}), "registry_urls"),
        (json!({"registry_urls": ["registry"]}), "registry_urls[0]"),
        (json!({"registry_use": "look_up"}), "subject"),
        (json!({"pack_records": true}), "pack_records"),
    ] {
        assert_eq!(issue(&writing(cluster.producer(registry.avro(settings)))).0, field);
    }
    let bench = Bench::new(stages());
    bench.feed.add_json([json!({"id": 1})]);
    let settings = json!({"schema_source": "given", "avro_schema": SALE, "subject": "frozen"});
    let mut pipeline = writing(cluster.producer(registry.avro(settings)));
    pipeline.settings.insert("retry_attempts".to_owned(), json!(0));
    assert!(bench.try_run(&pipeline).failure().message.contains("It is incompatible"));
}
