//! The origins.

use std::collections::BTreeSet;

use millrace_stage::{BatchLimit, Context, Json, Logic, Origin, Output, Settings, Supply, Upload, json};
use millrace_trials::{Bench, until};
use rdkafka::message::{Header, OwnedHeaders};
use rdkafka::producer::BaseRecord;
use rdkafka::types::{RDKafkaApiKey as Api, RDKafkaRespErr};

use crate::cluster::Cluster;
use crate::{error_codes, issue, reading, stages};

fn ids(values: &[Json]) -> Vec<i64> {
    let mut ids: Vec<_> = values.iter().map(|value| value["id"].as_i64().unwrap()).collect();
    ids.sort_unstable();
    ids
}

fn restored(cluster: &Cluster, settings: Json, offset: Option<&Json>) -> Box<dyn Origin> {
    let built = (stages()[0].build)(&cluster.consumer(settings).settings, &Context::default());
    let Ok(Logic::Origin(mut origin)) = built else { panic!("it was not built") };
    origin.restore(offset).unwrap();
    origin
}

fn drain(origin: &mut dyn Origin) -> Vec<i64> {
    let mut output = Output::limited(BatchLimit { records: usize::MAX, bytes: usize::MAX, may_defer: false });
    until("the origin to catch up", || matches!(origin.read(&mut output).unwrap(), Supply::Idle(_)).then_some(()));
    ids(&output.lanes[0].iter().map(|record| record.to_preview().value).collect::<Vec<_>>())
}

#[test]
fn a_record_tells_of_its_message() {
    let (cluster, bench) = (Cluster::with(&[("orders", 2)]), Bench::new(stages()));
    let headers = OwnedHeaders::new().insert(Header { key: "trace", value: Some("t-1") });
    let message = BaseRecord::to("orders").partition(1).key("ann").payload(r#"{"id": 1} {"id": 2}"#);
    cluster.send_one(message.timestamp(1_700_000_000_000).headers(headers));
    bench.run(&reading(cluster.consumer(json!({"key_field": "/key"}))));

    assert_eq!(bench.sink.values(), [json!({"id": 1, "key": "ann"}), json!({"id": 2, "key": "ann"})]);
    let expected = json!({
        "topic": "orders", "partition": "1", "offset": "0", "kafkaMessageKey": "ann", "kafka.header.trace": "t-1",
        "timestamp": "1700000000000", "timestampType": "CreateTime",
    });
    assert_eq!(json!(bench.sink.views()[1].attributes), expected);
    assert_eq!(cluster.committed(), 1);
}

#[test]
fn bad_messages_and_tombstones_are_kept_as_errors_and_committed() {
    let (cluster, bench) = (Cluster::with(&[("orders", 1)]), Bench::new(stages()));
    cluster.send("orders", ["{oops", r#"{"id": 1} {"id": 2}"#]);
    cluster.send_one(BaseRecord::to("orders").key("gone"));
    bench.run(&reading(cluster.consumer(json!({"single_record": true}))));

    assert_eq!(bench.sink.values(), [json!([{"id": 1}, {"id": 2}])]);
    assert_eq!(error_codes(&bench), ["KAFKA_37", "KAFKA_74"]);
    let kept: Vec<_> = bench.errors().into_iter().map(|stored| stored.error.record.value).collect();
    assert_eq!(kept, ["e29vcHM=", "gone"]);
    assert_eq!(cluster.committed(), 3);

    let preview = bench.preview(&reading(cluster.consumer(json!({"tombstones": "delete", "key_format": "bytes"}))));
    let delete = preview.stages[0].outputs[0].last().unwrap();
    assert_eq!(delete.attributes["sdc.operation.type"], "2");
    assert_eq!(delete.attributes["kafkaMessageKey"], "Z29uZQ==");
}

#[test]
fn the_group_learns_only_what_commit_is_given_even_if_the_first_try_fails() {
    let cluster = Cluster::with(&[("orders", 1)]);
    cluster.send_ids(0..3);
    let mut origin = restored(&cluster, json!({}), None);
    assert_eq!(drain(&mut *origin), [0, 1, 2]);
    let stored = origin.offset();
    cluster.send_ids(3..5);
    until("the later messages", || drain(&mut *origin).contains(&4).then_some(()));
    assert!(!cluster.front.was_asked(Api::OffsetCommit));

    cluster.mock.request_errors(Api::OffsetCommit, &[RDKafkaRespErr::RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED]);
    origin.commit(&stored).unwrap();
    assert_eq!(cluster.committed(), 0);
    until("the second try", || (drain(&mut *origin).is_empty() && cluster.committed() > 0).then_some(()));
    drop(origin);
    assert_eq!(cluster.committed(), 3);
    assert_eq!(drain(&mut *restored(&cluster, json!({}), None)), [3, 4]);
}

#[test]
fn an_uploaded_offset_moves_the_group_back_and_a_stale_one_does_not() {
    let cluster = Cluster::with(&[("orders", 1)]);
    cluster.send_ids(0..5);
    Bench::new(stages()).run(&reading(cluster.consumer(json!({}))));
    let given = json!({"next": {"orders": {"0": 2}}});
    assert!(drain(&mut *restored(&cluster, json!({}), Some(&given))).is_empty());

    let accept = |json: &Json| (stages()[0].accept_offset)(&Settings::new(), Upload::read(json).unwrap());
    let mut origin = restored(&cluster, json!({}), Some(&accept(&given).unwrap()));
    assert_eq!(drain(&mut *origin), [2, 3, 4]);
    until("the group to move back", || (drain(&mut *origin).is_empty() && cluster.committed() == 2).then_some(()));
    until("the group to count again", || {
        drain(&mut *origin);
        origin.offset().get("overrides_group").is_none().then_some(())
    });
    assert!(accept(&json!({"next": {"orders": {"0": -1}}})).is_err() && accept(&json!({"orders": 3})).is_err());
}

#[test]
fn the_offset_of_another_group_or_cluster_skips_nothing() {
    let cluster = Cluster::with(&[("orders", 1)]);
    cluster.send_ids(0..2);
    for (group, other) in [("first", "group"), ("second", "cluster")] {
        let stored = json!({other: "another", "next": {"orders": {"0": 2}}});
        assert_eq!(drain(&mut *restored(&cluster, json!({"group": group}), Some(&stored))), [0, 1]);
    }
}

#[test]
fn starting_at_new_messages_misses_none_between_runs() {
    let (cluster, bench) = (Cluster::with(&[("orders", 3)]), Bench::new(stages()));
    let pipeline = reading(cluster.consumer(json!({"start": "latest"})));
    cluster.send_ids(0..10);
    bench.run(&pipeline);
    cluster.send_ids(10..13);
    bench.run(&pipeline);
    assert_eq!(ids(&bench.sink.values()), [10, 11, 12]);
}

#[test]
fn a_group_with_no_offset_fails_if_told_to() {
    let cluster = Cluster::with(&[("orders", 1)]);
    let ran = Bench::new(stages()).try_run(&reading(cluster.consumer(json!({"start": "fail"}))));
    assert_eq!(ran.failure().code, "KAFKA_30");
}

fn engines_share_and_hand_over(strategy: &str) {
    let (cluster, first, second) = (Cluster::with(&[("orders", 4)]), Bench::new(stages()), Bench::new(stages()));
    let mut origin = cluster.consumer(json!({}));
    let strategy = json!({"name": "partition.assignment.strategy", "value": strategy});
    origin.settings["properties"].as_array_mut().unwrap().push(strategy);
    let (pipeline, mut sent) = (reading(origin), 40);
    let mut staying = first.start(&pipeline);
    cluster.send_ids(0..sent);
    staying.until("the first commit", |_| cluster.committed() == sent);

    let leaving = second.start(&pipeline);
    let partitions = |bench: &Bench, from: i64| -> BTreeSet<String> {
        let recent = bench.sink.views().into_iter().filter(|view| view.value["id"].as_i64() >= Some(from));
        recent.map(|view| view.attributes["partition"].clone()).collect()
    };
    until("each engine to read partitions of its own", || {
        cluster.send_ids(sent..sent + 20);
        sent += 20;
        until("the round's commit", || (cluster.committed() == sent).then_some(()));
        let (ours, theirs) = (partitions(&first, sent - 20), partitions(&second, sent - 20));
        (!ours.is_empty() && !theirs.is_empty() && ours.is_disjoint(&theirs)).then_some(())
    });
    leaving.stop();

    let (before, mut all) = (first.sink.count(), Vec::new());
    cluster.send_ids(sent..sent + 40);
    staying.until("the last commit", |_| cluster.committed() == sent + 40);
    staying.stop();
    assert_eq!(first.sink.count() - before, 40, "it read again what the other had committed");
    all.extend(ids(&[first.sink.values(), second.sink.values()].concat()));
    all.dedup();
    assert_eq!(all, (0..sent + 40).collect::<Vec<_>>());
}

#[test]
fn engines_share_partitions_by_range() {
    engines_share_and_hand_over("range");
}

#[test]
fn engines_share_partitions_cooperatively() {
    engines_share_and_hand_over("cooperative-sticky");
}

#[test]
fn a_preview_joins_nothing_and_shows_what_is_next_or_else_what_is_newest() {
    let (cluster, bench) = (Cluster::with(&[("orders", 1)]), Bench::new(stages()));
    let pipeline = reading(cluster.consumer(json!({})));
    let shown = || {
        ids(&bench.preview(&pipeline).stages[0].outputs[0].iter().map(|view| view.value.clone()).collect::<Vec<_>>())
    };
    cluster.send_ids(0..15);
    assert_eq!(shown()[0], 0);
    assert!(!cluster.front.was_asked(Api::JoinGroup) && !cluster.front.was_asked(Api::OffsetCommit));
    bench.run(&pipeline);
    assert_eq!((shown()[0], cluster.committed()), (5, 15));
    cluster.send_ids(15..16);
    assert_eq!((shown(), cluster.committed()), (vec![15], 15));
}

#[test]
fn a_pattern_matches_whole_names() {
    let (cluster, bench) = (Cluster::with(&[("eu-1", 1), ("eu-2", 2), ("old-eu-1", 1)]), Bench::new(stages()));
    for (id, topic) in ["eu-1", "eu-2", "old-eu-1"].iter().enumerate() {
        cluster.send(topic, [json!({"id": id}).to_string()]);
    }
    bench.run(&reading(cluster.consumer(json!({"subscription": "by_pattern", "topic_pattern": r"eu-\d"}))));
    assert_eq!(ids(&bench.sink.values()), [0, 1]);
}

#[test]
fn a_cluster_that_stays_away_fails_the_run() {
    let (cluster, bench) = (Cluster::with(&[("orders", 1)]), Bench::new(stages()));
    let mut pipeline = reading(cluster.consumer(json!({"timeout_seconds": 5})));
    pipeline.settings.insert("retry_attempts".to_owned(), json!(0));
    let mut running = bench.start(&pipeline);
    cluster.send_ids(0..1);
    running.until("a record", |now| now.counts.records.input == 1);
    cluster.link().cut();
    assert_eq!(running.end().failure().code, "KAFKA_29");
}

#[test]
fn validation_blames_the_setting_at_fault() {
    let cluster = Cluster::with(&[("orders", 1)]);
    for (settings, field) in [
        (json!({"topic": "missing"}), "topic"),
        (json!({"topic": "^orders"}), "topic"),
        (json!({"topics": ["orders", "missing"]}), "topics[1]"),
        (json!({"subscription": "by_pattern", "topic_pattern": "("}), "topic_pattern"),
        (json!({"format": "whole_file"}), "format"),
        (json!({"key_format": "avro"}), "registry_urls"),
    ] {
        assert_eq!(issue(&reading(cluster.consumer(settings))).0, field);
    }
}
