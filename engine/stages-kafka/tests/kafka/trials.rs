//! The trials that every connector is put through.

use std::ops::Range;

use millrace_model::Stage;
use millrace_record::Record;
use millrace_stage::{Entry, Json, json};
use millrace_trials::{DestinationRig, Link, OriginRig, destination_trials, origin_trials, records};

use crate::cluster::Cluster;

/// The mock keeps only 5 MB of each partition.
const PARTITIONS: i32 = 12;

struct Source {
    cluster: Cluster,
    topics: &'static [&'static str],
}

impl Source {
    fn of(topics: &'static [&'static str]) -> Self {
        Self { cluster: Cluster::with(&topics.iter().map(|topic| (*topic, PARTITIONS)).collect::<Vec<_>>()), topics }
    }
}

impl OriginRig for Source {
    const IS_EXACT: bool = true;

    fn stages(&self) -> Vec<Entry> {
        crate::stages()
    }

    fn origin(&self) -> Stage {
        self.cluster.consumer(if self.topics.len() == 1 { json!({}) } else { json!({"topics": self.topics}) })
    }

    fn link(&self) -> &Link {
        self.cluster.link()
    }

    fn supply(&self, ids: Range<i64>, text: &str) {
        for (turn, topic) in self.topics.iter().enumerate() {
            let ids = ids.clone().skip(turn).step_by(self.topics.len());
            self.cluster.send(topic, ids.map(|id| json!({"id": id, "text": text}).to_string()));
        }
    }

    fn supply_bad(&self) {
        self.cluster.send("orders", ["{not JSON"]);
    }
}

struct Target(Cluster);

impl DestinationRig for Target {
    const IS_EXACT: bool = false;

    fn stages(&self) -> Vec<Entry> {
        crate::stages()
    }

    fn destination(&self) -> Stage {
        self.0.producer(json!({"key": "${record:value('/id')}"}))
    }

    fn link(&self) -> &Link {
        self.0.link()
    }

    fn bad_record(&self) -> Record {
        records(&json!({"id": 99, "text": "x".repeat(1_100_000)}).to_string()).remove(0)
    }

    fn written(&self) -> Vec<i64> {
        let id = |value: &String| serde_json::from_str::<Json>(value).unwrap()["id"].as_i64().unwrap();
        self.0.values("orders").iter().map(id).collect()
    }
}

origin_trials!(consumer, Source::of(&["orders"]));
origin_trials!(multitopic_consumer, Source::of(&["orders", "returns"]));
destination_trials!(producer, Target(Cluster::with(&[("orders", 4)])));
