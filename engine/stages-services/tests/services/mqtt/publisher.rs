use std::time::Duration;

use millrace_model::Stage;
use millrace_record::Record;
use millrace_stage::{Entry, Json, json};
use millrace_trials::{DestinationRig, Link, destination_trials, records, stage};
use rumqttc::QoS;

use super::{Peer, guarded, url};
use crate::{bench, blamed, codes, example, into, port, ran, stages, unique, without_retries};

struct Rig {
    topic: String,
    qos: &'static str,
    link: Link,
    peer: Peer,
}

impl Rig {
    fn new(qos: &'static str) -> Self {
        let topic = unique();
        Self { peer: Peer::listening_to(&topic), topic, qos, link: Link::to(port("mosquitto")) }
    }
}

impl DestinationRig for Rig {
    const IS_EXACT: bool = false;

    fn stages(&self) -> Vec<Entry> {
        stages()
    }

    fn destination(&self) -> Stage {
        let url = format!("mqtt://127.0.0.1:{}", self.link.port());
        let topic = format!("{}${{record:value('/more')}}", self.topic);
        stage("mqtt_publisher", json!({"url": url, "topic": topic, "qos": self.qos}))
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn bad_record(&self) -> Record {
        records(r#"{"id": 99, "more": "/+"}"#).remove(0)
    }

    fn written(&self) -> Vec<i64> {
        let id = |payload: &[u8]| serde_json::from_slice::<Json>(payload).unwrap()["id"].as_i64().unwrap();
        self.peer.messages(&self.topic).iter().map(|message| id(&message.payload)).collect()
    }
}

destination_trials!(at_least_once, Rig::new("at_least_once"));
destination_trials!(exactly_once, Rig::new("exactly_once"));

#[test]
fn the_example_leaves_a_retained_message_over_tls() {
    let shown = example("mqtt_publisher", guarded());
    ran(&into(shown.stage), shown.input);
    let [message] = Peer::listening_to("rooms/#").messages("rooms/last").try_into().unwrap();
    let payload: Json = serde_json::from_slice(&message.payload).unwrap();
    assert_eq!([json!({message.topic: payload})], shown.output.as_slice());
}

#[test]
fn messages_arrive_in_order_with_their_qos() {
    let all =
        [("at_most_once", QoS::AtMostOnce), ("at_least_once", QoS::AtLeastOnce), ("exactly_once", QoS::ExactlyOnce)];
    for (name, qos) in all {
        let rig = Rig::new(name);
        ran(&into(rig.destination()), (0..600).map(|id| json!({"id": id})));
        let messages = rig.peer.messages(&rig.topic);
        assert!(messages.iter().all(|message| message.qos == qos && !message.retain));
        let sent: Vec<_> = (0..600).map(|id| json!({"id": id}).to_string()).collect();
        assert_eq!(
            messages.iter().map(|message| &message.payload).collect::<Vec<_>>(),
            sent.iter().collect::<Vec<_>>()
        );
    }
}

#[test]
fn what_would_make_the_broker_hang_up_is_an_error_record() {
    let (name, topic) = (unique(), "${record:value('/to')}");
    let peer = Peer::listening_to(&format!("{name}/#"));
    let bad = ["", "a/#", "a\u{0}", "a\u{85}", "a\u{ffff}", &"a/".repeat(300), &"a".repeat(70_000)]
        .map(|to| json!({"to": to}));
    let (good, long) = (json!({"to": format!("{name}/é")}), json!({"to": name, "text": "x".repeat(80_000)}));
    let settings = json!({"url": url(), "topic": topic, "max_message_bytes": 80_000});
    let input = bad.into_iter().chain([long, good.clone()]);
    assert_eq!(codes(&ran(&without_retries(into(stage("mqtt_publisher", settings))), input)), ["MQTT_01"; 8]);

    let listed = json!({"url": url(), "topic": topic, "allowed_topics": [good["to"]]});
    assert_eq!(codes(&ran(&into(stage("mqtt_publisher", listed)), [json!({"to": name}), good])), ["MQTT_01"]);
    assert_eq!(peer.messages(&name).len(), 2);
    assert_eq!(
        blamed(&bench(), &into(stage("mqtt_publisher", json!({"url": url(), "topic": "a/+"})))),
        "topic MQTT_05"
    );
}

#[test]
fn a_connection_that_was_closed_while_idle_fails_nothing() {
    let (rig, bench) = (Rig::new("at_least_once"), bench());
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
