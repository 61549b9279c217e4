//! MQTT against Mosquitto, with rumqttc's own client at the other end.

mod publisher;
mod subscriber;

use std::sync::{Arc, Mutex};

use millrace_stage::{Json, json};
use millrace_trials::until;
use rumqttc::{AsyncClient, Event, MqttOptions, Packet, Publish, QoS};
use tokio_util::task::AbortOnDropHandle;

use crate::{PASSWORD, block_on, browse, certificate, contents, port, test_connection, unique, with};

fn url() -> String {
    format!("mqtt://127.0.0.1:{}", port("mosquitto"))
}

fn guarded() -> Json {
    let url = format!("ssl://127.0.0.1:{}", port("mosquitto_tls"));
    json!({"url": url, "user": "reader", "password": PASSWORD, "ca_certificate": certificate("mosquitto")})
}

/// Another client of the broker.
struct Peer {
    client: AsyncClient,
    heard: Arc<Mutex<Vec<Packet>>>,
    _task: AbortOnDropHandle<()>,
}

impl Peer {
    fn new() -> Self {
        let mut options = MqttOptions::new(unique(), "127.0.0.1", port("mosquitto"));
        options.set_max_packet_size(1 << 24, 1 << 24).set_inflight(16);
        let ((client, mut events), heard) = (AsyncClient::new(options, 100), Arc::<Mutex<Vec<_>>>::default());
        events.network_options.set_connection_timeout(60).set_tcp_nodelay(true);
        let packets = heard.clone();
        let task = millrace_connect::spawn(async move {
            loop {
                if let Event::Incoming(packet) = events.poll().await.unwrap() {
                    packets.lock().unwrap().push(packet);
                }
            }
        });
        Self { client, heard, _task: task }
    }

    fn listening_to(filter: &str) -> Self {
        let peer = Self::new();
        block_on(peer.client.subscribe(filter, QoS::ExactlyOnce)).unwrap();
        until("the subscription", || (peer.count(|packet| matches!(packet, Packet::SubAck(_))) > 0).then_some(()));
        peer
    }

    fn count(&self, is_counted: fn(&Packet) -> bool) -> usize {
        self.heard.lock().unwrap().iter().filter(|packet| is_counted(packet)).count()
    }

    /// Returns once the broker has them.
    fn publish(&self, topic: &str, retain: bool, payloads: impl IntoIterator<Item = impl ToString>) {
        let done = || self.count(|packet| matches!(packet, Packet::PubComp(_)));
        let mut expected = done();
        for payload in payloads {
            block_on(self.client.publish(topic, QoS::ExactlyOnce, retain, payload.to_string())).unwrap();
            expected += 1;
        }
        until("the broker's answers", || (done() == expected).then_some(()));
    }

    /// All that the broker had by now. `topic` is one that this peer listens to.
    fn messages(&self, topic: &str) -> Vec<Publish> {
        const LAST: &str = "the last";
        self.publish(topic, false, [LAST]);
        until("the last message", || {
            let heard = self.heard.lock().unwrap().clone().into_iter();
            let mut all: Vec<_> =
                heard.filter_map(|it| if let Packet::Publish(it) = it { Some(it) } else { None }).collect();
            all.pop_if(|last| last.payload == LAST).map(|_| all)
        })
    }
}

#[test]
fn a_test_tells_what_answered_or_which_setting_is_at_fault() {
    assert!(test_connection("mqtt", &guarded()).unwrap().starts_with("An MQTT 3.1.1 broker"));
    for (change, field, part) in [
        (json!({"password": "wrong"}), "password", "refused the login"),
        (json!({"ca_certificate": certificate("redis")}), "url", "certificate"),
        (json!({"url": "ws://127.0.0.1"}), "url", "Write it like"),
        (json!({"url": url().replace("//", "//a:b@")}), "url", "Give the login in"),
        (json!({"url": format!("mqtt://127.0.0.1:{}", port("smtp")), "timeout_seconds": 2}), "url", "Cannot connect"),
    ] {
        let error = test_connection("mqtt", &with(guarded(), change)).unwrap_err();
        assert!(error.field == field && error.message.contains(part), "{error}");
    }
}

#[test]
fn a_topic_with_a_retained_message_is_listed_and_shown() {
    let (topic, settings) = (format!("{}/${{a}}", unique()), json!({"url": url()}));
    Peer::new().publish(&topic, true, ["kept"]);
    assert!(contents("mqtt", &settings).contains(&topic));
    assert_eq!(browse("mqtt", &settings, &topic), [json!({"text": "kept"})]);
}
