use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use millrace_model::Stage;
use millrace_record::{Map, Record, Value};
use millrace_stage::{Entry, Json, json};
use millrace_trials::{DestinationRig, Link, destination_trials, records, stage};

use super::{ask, url, user_of};
use crate::{bench, blamed, codes, example, into, port, ran, stages, unique, with, without_retries};

struct Rig {
    key: String,
    link: Link,
}

impl Rig {
    fn new() -> Self {
        Self { key: unique(), link: Link::to(port("redis")) }
    }
}

impl DestinationRig for Rig {
    const IS_EXACT: bool = false;

    fn stages(&self) -> Vec<Entry> {
        stages()
    }

    fn destination(&self) -> Stage {
        let keys = json!([{"prefix": self.key, "key": "/key", "value": "/ids", "data_type": "list"}]);
        stage("redis", json!({"url": format!("redis://127.0.0.1:{}", self.link.port()), "keys": keys}))
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn record(&self, id: i64) -> Record {
        records(&json!({"key": "", "ids": [id]}).to_string()).remove(0)
    }

    fn bad_record(&self) -> Record {
        ask::<()>(&["SET", &format!("{}text", self.key), "no list"]);
        records(r#"{"key": "text", "ids": [99]}"#).remove(0)
    }

    fn written(&self) -> Vec<i64> {
        ask(&["LRANGE", &self.key, "0", "-1"])
    }
}

destination_trials!(trials, Rig::new());

fn storing(keys: Json, more: Json) -> millrace_model::Pipeline {
    into(stage("redis", with(json!({"url": url(), "keys": keys}), more)))
}

#[test]
fn the_example_stores_a_hash_that_expires() {
    let shown = example("redis", json!({"url": url()}));
    ran(&into(shown.stage), shown.input);
    let hash: BTreeMap<String, String> = ask(&["HGETALL", "customer:7"]);
    assert_eq!([json!({"customer:7": hash})], shown.output.as_slice());
    assert!((80_000..=86_400).contains(&ask::<i64>(&["TTL", "customer:7"])));
}

#[test]
fn each_type_is_stored_and_then_deleted() {
    let (name, bench) = (unique(), bench());
    let row = |kind: &str, more| with(json!({"prefix": format!("{kind}:"), "key": "/k", "value": "/items"}), more);
    let pipeline = storing(
        json!([
            row("bytes", json!({"value": "/bytes", "ttl_seconds": 900})),
            row("date", json!({"value": "/date"})),
            row("tail", json!({"data_type": "list"})),
            row("head", json!({"data_type": "list", "at_head": true})),
            row("set", json!({"data_type": "set"})),
        ]),
        json!({}),
    );
    let items = vec!["a\r\nFLUSHALL".into(), 2.0.into(), 2.0.into()];
    let fields = [
        ("k", Value::from(name.as_str())),
        ("bytes", Value::ByteArray(vec![0, 255])),
        ("date", Value::DateTime(1_500)),
        ("items", Value::List(items)),
    ];
    let mut record = Record::new(Map::from_iter(fields));
    bench.feed.add([record.clone()]);
    bench.run(&pipeline);
    let key = |kind: &str| format!("{kind}:{name}");
    assert_eq!(ask::<Vec<u8>>(&["GET", &key("bytes")]), [0, 255]);
    assert!(ask::<i64>(&["TTL", &key("bytes")]) > 0 && ask::<i64>(&["TTL", &key("date")]) == -1);
    assert_eq!(ask::<String>(&["GET", &key("date")]), "1970-01-01T00:00:01.5Z");
    assert_eq!(ask::<Vec<String>>(&["LRANGE", &key("tail"), "0", "-1"]), ["a\r\nFLUSHALL", "2.0", "2.0"]);
    assert_eq!(ask::<Vec<String>>(&["LRANGE", &key("head"), "0", "-1"]), ["2.0", "2.0", "a\r\nFLUSHALL"]);
    assert_eq!(ask::<BTreeSet<String>>(&["SMEMBERS", &key("set")]).len(), 2);

    record.header.set_attribute("sdc.operation.type", "2");
    let mut keyless = record.clone();
    keyless.value = Map::from_iter([("k", Value::from(""))]).into();
    bench.feed.add([record, keyless]);
    bench.run(&pipeline);
    assert_eq!(ask::<Vec<String>>(&["KEYS", &format!("*{name}")]), [""; 0]);
    assert_eq!(codes(&bench), ["REDIS_09"]);
}

#[test]
fn what_does_not_fit_is_an_error_and_data_collector_passes_over_some_of_it() {
    let input = [json!({"v": "x"}), json!({"k": "a"}), json!({"k": "b", "v": 1}), json!({"k": "c", "v": [1]})];
    for (as_data_collector, errors, stored) in [(false, 3, 1), (true, 2, 0)] {
        let prefix = unique();
        let keys = json!([{"prefix": prefix, "key": "/k", "value": "/v"}]);
        let bench = ran(&storing(keys, json!({"as_data_collector": as_data_collector})), input.clone());
        assert_eq!(codes(&bench), vec!["REDIS_04"; errors]);
        assert_eq!(ask::<Vec<String>>(&["KEYS", &format!("{prefix}*")]).len(), stored);
    }
}

#[test]
fn a_record_with_one_bad_row_stores_none() {
    let prefix = unique();
    let keys = json!([
        {"prefix": prefix, "key": "/k", "value": "/k"},
        {"prefix": format!("{prefix}h"), "key": "/k", "value": "/", "data_type": "hash"},
    ]);
    assert_eq!(codes(&ran(&storing(keys, json!({})), [json!({"k": "a", "none": null})])), ["REDIS_04"]);
    assert_eq!(ask::<Vec<String>>(&["KEYS", &format!("{prefix}*")]), [""; 0]);
}

#[test]
fn records_are_published_to_each_channel() {
    let name = unique();
    let mut connection = redis::Client::open(url()).unwrap().get_connection().unwrap();
    let mut listener = connection.as_pubsub();
    listener.psubscribe(format!("{name}*")).unwrap();
    listener.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
    let settings = json!({"url": url(), "mode": "publish", "channels": [name, "${record:value('/to')}"]});
    let record = json!({"to": format!("{name}:own")});
    assert_eq!(codes(&ran(&into(stage("redis", settings)), [json!({}), record.clone()])), ["REDIS_04"]);
    for channel in [name.clone(), format!("{name}:own")] {
        let message = listener.get_message().unwrap();
        assert_eq!((message.get_channel_name(), message.get_payload().unwrap()), (&*channel, record.to_string()));
    }
}

#[test]
fn a_lack_of_rights_fails_the_run_and_blames_no_record() {
    let (bench, keys) = (bench(), json!([{"key": "/k", "value": "/k"}]));
    bench.feed.add_json([json!({"k": "private"})]);
    let ran = bench.try_run(&without_retries(storing(keys.clone(), user_of("other:*"))));
    assert!(ran.failure().message.contains("does not allow") && !ran.failure().message.contains("private"), "{ran:?}");
    assert_eq!(ran.counts.records.error, 0);
    assert_eq!(blamed(&bench, &storing(keys, with(user_of("*"), json!({"password": "x"})))), "password REDIS_01");
}

#[test]
fn a_connection_that_was_closed_while_idle_fails_nothing() {
    let (rig, bench) = (Rig::new(), bench());
    bench.feed.add([rig.record(0)]);
    let mut running = bench.start(&without_retries(into(rig.destination())));
    running.until("a record", |now| now.counts.records.output == 1);
    rig.link.cut();
    std::thread::sleep(Duration::from_millis(1_200));
    rig.link.mend();
    bench.feed.add([rig.record(1)]);
    running.until("another", |now| now.counts.records.output == 2);
    assert_eq!(rig.written(), [0, 1]);
}
