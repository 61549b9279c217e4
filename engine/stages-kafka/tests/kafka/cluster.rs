//! A mock cluster of one broker, which the stages reach through a link and the tests directly.

use std::time::Duration;

use millrace_model::Stage;
use millrace_stage::{Json, json};
use millrace_trials::{Link, stage, until};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::message::OwnedMessage;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{BaseProducer, BaseRecord, DefaultProducerContext, Producer};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};

use crate::front::{Front, Security};

const PATIENCE: Duration = Duration::from_secs(60);

pub struct Cluster {
    producer: BaseProducer,
    pub front: Front,
    pub mock: MockCluster<'static, DefaultProducerContext>,
}

impl Cluster {
    /// Each topic has that many partitions.
    pub fn with(topics: &[(&str, i32)]) -> Self {
        Self::secured(topics, Security::default())
    }

    pub fn secured(topics: &[(&str, i32)], security: Security) -> Self {
        let mock = MockCluster::new(1).unwrap();
        topics.iter().for_each(|(topic, partitions)| mock.create_topic(topic, *partitions, 1).unwrap());
        let direct = mock.bootstrap_servers();
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", &direct).set("sticky.partitioning.linger.ms", "0").set("batch.size", "65536");
        let front = Front::of(direct.rsplit_once(':').unwrap().1.parse().unwrap(), security);
        Self { producer: config.create().unwrap(), front, mock }
    }

    pub fn link(&self) -> &Link {
        &self.front.link
    }

    pub fn brokers(&self) -> String {
        format!("127.0.0.1:{}", self.link().port())
    }

    /// The mock makes each rebalance last almost as long as a session may.
    pub fn consumer(&self, settings: Json) -> Stage {
        let properties = json!([
            {"name": "session.timeout.ms", "value": "6000"},
            {"name": "heartbeat.interval.ms", "value": "300"},
            {"name": "fetch.wait.max.ms", "value": "50"},
        ]);
        let mut base = json!({"group": "readers", "properties": properties});
        if settings.get("topics").or(settings.get("topic_pattern")).is_some() {
            return self.stage("kafka_multitopic_consumer", base, settings);
        }
        base["topic"] = json!("orders");
        self.stage("kafka_consumer", base, settings)
    }

    pub fn producer(&self, settings: Json) -> Stage {
        self.stage("kafka_producer", json!({"topic": "orders"}), settings)
    }

    pub fn send(&self, topic: &str, values: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        for value in values {
            self.producer.send(BaseRecord::<[u8], [u8]>::to(topic).payload(value.as_ref())).unwrap();
        }
        self.producer.flush(PATIENCE).unwrap();
    }

    pub fn send_ids(&self, ids: std::ops::Range<i64>) {
        self.send("orders", ids.map(|id| json!({"id": id}).to_string()));
    }

    pub fn send_one(&self, message: BaseRecord<'_, str, str>) {
        self.producer.send(message).unwrap();
        self.producer.flush(PATIENCE).unwrap();
    }

    /// By partition, and then in order.
    pub fn messages(&self, topic: &str) -> Vec<OwnedMessage> {
        let (client, mut messages) = (self.client("inspector"), Vec::new());
        let mut partitions = self.partitions(&client, topic);
        partitions.set_all_offsets(Offset::Beginning).unwrap();
        client.assign(&partitions).unwrap();
        let mut unfinished = partitions.count();
        until("every partition's end", || {
            while let Some(event) = client.poll(Duration::from_millis(20)) {
                match event {
                    Ok(message) => messages.push(message.detach()),
                    Err(KafkaError::PartitionEOF(_)) => unfinished -= 1,
                    Err(error) => panic!("{error}"),
                }
            }
            (unfinished == 0).then_some(())
        });
        messages.sort_by_key(|message| (message.partition(), message.offset()));
        messages
    }

    pub fn values(&self, topic: &str) -> Vec<String> {
        self.messages(topic).iter().map(|message| text(message.payload()).unwrap()).collect()
    }

    /// The sum of the offsets that the group `readers` has for `orders`.
    pub fn committed(&self) -> i64 {
        let client = self.client("readers");
        let offsets = client.committed_offsets(self.partitions(&client, "orders"), PATIENCE).unwrap().to_topic_map();
        offsets.values().map(|offset| offset.to_raw().unwrap().max(0)).sum()
    }

    fn partitions(&self, client: &BaseConsumer, topic: &str) -> TopicPartitionList {
        let mut list = TopicPartitionList::new();
        for partition in client.fetch_metadata(Some(topic), PATIENCE).unwrap().topics()[0].partitions() {
            list.add_partition(topic, partition.id());
        }
        list
    }

    fn client(&self, group: &str) -> BaseConsumer {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.mock.bootstrap_servers()).set("group.id", group);
        config.set("enable.partition.eof", "true").set("enable.auto.commit", "false").set("fetch.wait.max.ms", "10");
        config.create().unwrap()
    }

    fn stage(&self, stage_type: &str, mut base: Json, settings: Json) -> Stage {
        base["brokers"] = json!(self.brokers());
        base.as_object_mut().unwrap().extend(settings.as_object().cloned().unwrap_or_default());
        stage(stage_type, base)
    }
}

pub fn text(bytes: Option<&[u8]>) -> Option<String> {
    bytes.map(|bytes| String::from_utf8(bytes.to_vec()).unwrap())
}
