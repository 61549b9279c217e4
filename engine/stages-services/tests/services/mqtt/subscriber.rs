use std::ops::Range;
use std::time::Duration;

use millrace_model::{Pipeline, Stage};
use millrace_stage::{Entry, Json, json};
use millrace_trials::{Bench, Link, OriginRig, origin_trials, stage};

use super::{Peer, guarded};
use crate::{bench, blamed, codes, example, out_of, port, stages, unique, with, without_retries};

struct Rig {
    topic: String,
    qos: &'static str,
    link: Link,
    peer: Peer,
}

impl Rig {
    fn new(qos: &'static str) -> Self {
        Self { topic: unique(), qos, link: Link::to(port("mosquitto")), peer: Peer::new() }
    }

    fn pipeline(&self, more: Json) -> Pipeline {
        without_retries(out_of(stage("mqtt_subscriber", with(json!(self.origin().settings), more))))
    }
}

impl OriginRig for Rig {
    const IS_EXACT: bool = false;

    fn stages(&self) -> Vec<Entry> {
        stages()
    }

    fn origin(&self) -> Stage {
        let url = format!("mqtt://127.0.0.1:{}", self.link.port());
        stage("mqtt_subscriber", json!({"url": url, "topics": [self.topic], "qos": self.qos}))
    }

    fn link(&self) -> &Link {
        &self.link
    }

    fn supply(&self, ids: Range<i64>, text: &str) {
        self.peer.publish(&self.topic, false, ids.map(|id| json!({"id": id, "text": text})));
    }

    fn supply_bad(&self) {
        self.peer.publish(&self.topic, false, ["{no JSON"]);
    }
}

origin_trials!(at_least_once, Rig::new("at_least_once"));
origin_trials!(exactly_once, Rig::new("exactly_once"));

/// Runs until the sink has so many records in all.
#[track_caller]
fn read(bench: &Bench, pipeline: &Pipeline, count: usize, meanwhile: impl FnOnce()) {
    let mut running = bench.start(pipeline);
    running.until_started();
    meanwhile();
    running.until("the records", |_| bench.sink.count() >= count);
    running.stop();
}

fn ids(bench: &Bench) -> Vec<i64> {
    bench.sink.values().iter().map(|value| value["id"].as_i64().unwrap()).collect()
}

#[test]
fn the_example_reads_over_tls_and_tells_the_topic() {
    let (bench, shown) = (bench(), example("mqtt_subscriber", guarded()));
    read(&bench, &out_of(shown.stage), 1, || Peer::new().publish("sensors/hall/climate", false, shown.input));
    assert_eq!(bench.sink.values(), shown.output);
    assert_eq!(bench.sink.views()[0].attributes["topic"], "sensors/hall/climate");
}

#[test]
fn a_stop_repeats_nothing_and_a_kept_session_misses_nothing() {
    for (keep_session, expected) in [(true, vec![0, 1, 2, 3]), (false, vec![0, 1, 0, 3])] {
        let (bench, rig) = (bench(), Rig::new("at_least_once"));
        let pipeline = rig.pipeline(json!({"keep_session": keep_session}));
        rig.peer.publish(&rig.topic, true, [json!({"id": 0})]);
        read(&bench, &pipeline, 2, || rig.supply(1..2, "running"));
        // The broker drops a connection's unread receipts when its successor comes.
        std::thread::sleep(Duration::from_secs(1));
        rig.supply(2..3, "stopped");
        read(&bench, &pipeline, 4, || rig.supply(3..4, "running again"));
        assert_eq!(ids(&bench), expected);
    }
}

#[test]
fn a_message_is_not_acknowledged_while_its_records_are_not_stored() {
    let (bench, rig) = (bench(), Rig::new("at_least_once"));
    let mut slow = rig.pipeline(json!({}));
    slow.settings.insert("rate_limit".to_owned(), 20.into());
    let mut running = bench.start(&slow);
    running.until_started();
    rig.peer.publish(&rig.topic, false, [(0..5_000).map(|id| json!({"id": id}).to_string()).collect::<String>()]);
    running.until("some of its records", |now| now.counts.records.input > 0);
    let stored = running.stop().counts.records.input as usize;
    read(&bench, &rig.pipeline(json!({})), stored + 5_000, || {});
    assert_eq!(ids(&bench)[stored..], (0..5_000).collect::<Vec<_>>());
}

#[test]
fn a_topic_that_is_taken_off_the_list_is_no_longer_read() {
    let (bench, rig, other) = (bench(), Rig::new("at_least_once"), unique());
    read(&bench, &rig.pipeline(json!({})), 1, || rig.supply(0..1, "first"));
    rig.peer.publish(&other, true, [json!({"id": 1})]);
    let mut running = bench.start(&rig.pipeline(json!({"topics": [other]})));
    running.until("the other topic", |_| ids(&bench).contains(&1));
    rig.supply(2..3, "unwanted");
    rig.peer.publish(&other, false, [json!({"id": 3})]);
    running.until("a later message", |_| ids(&bench).contains(&3));
    assert!(!ids(&bench).contains(&2));
}

#[test]
fn validation_and_a_preview_leave_the_session_and_its_group_alone() {
    let (bench, rig) = (bench(), Rig::new("at_least_once"));
    let pipeline = rig.pipeline(json!({"topics": [format!("$share/group/{}", rig.topic)]}));
    let mut running = bench.start(&pipeline);
    running.until_started();
    assert!(bench.validate_explicitly(&pipeline).is_valid());
    let mut sent = 0;
    let preview = std::thread::scope(|scope| {
        let previewing = scope.spawn(|| bench.preview(&pipeline));
        while !previewing.is_finished() {
            rig.supply(sent..sent + 2, "for both");
            sent += 2;
        }
        previewing.join().unwrap()
    });
    assert!(!preview.stages["mqtt_subscriber"].outputs[0].is_empty());
    running.until("every message", |_| bench.sink.count() >= sent as usize);
    assert_eq!(ids(&bench), (0..sent).collect::<Vec<_>>());
}

#[test]
fn a_message_that_is_too_long_is_one_error_record() {
    let (bench, rig) = (bench(), Rig::new("at_least_once"));
    read(&bench, &rig.pipeline(json!({"max_message_bytes": 100})), 1, || {
        rig.supply(0..1, &"x".repeat(100));
        rig.supply(1..2, &"x".repeat(3_000_000));
        rig.supply(2..3, "short");
    });
    assert_eq!((ids(&bench), codes(&bench)), (vec![2], vec!["message_too_long".to_owned(); 2]));
    assert_eq!(bench.errors()[1].error.record.attributes["topic"], rig.topic);
}

#[test]
fn a_flood_without_acknowledgements_is_not_read_ahead() {
    let (bench, rig) = (bench(), Rig::new("at_most_once"));
    let mut slow = rig.pipeline(json!({}));
    slow.settings.insert("rate_limit".to_owned(), 1.into());
    let mut running = bench.start(&slow);
    running.until_started();
    rig.supply(0..400, &"x".repeat(100_000));
    running.until("a checkpoint", |now| now.counts.records.input > 1);
    let ahead = rig.link.carried().saturating_sub(bench.sink.count() as u64 * 100_000);
    assert!(ahead < 25_000_000, "it fetched {ahead} bytes ahead");
}

#[test]
fn a_broker_that_falls_silent_fails_the_run() {
    let (bench, rig) = (bench(), Rig::new("at_least_once"));
    let mut running = bench.start(&rig.pipeline(json!({"keep_alive_seconds": 2, "timeout_seconds": 5})));
    running.until_started();
    rig.link.hang();
    assert_eq!(running.end().failure().code, "MQTT_00");
}

#[test]
fn validation_blames_the_setting_at_fault() {
    let rig = Rig::new("at_least_once");
    for (change, fault) in [
        (json!({"topics": ["a", "a/#/b"]}), "topics[1] bad_value"),
        (json!({"client_id": "a\nb"}), "client_id bad_value"),
        (with(guarded(), json!({"user": "stranger"})), "password MQTT_04"),
    ] {
        assert_eq!(blamed(&bench(), &rig.pipeline(change)), fault);
    }
}
