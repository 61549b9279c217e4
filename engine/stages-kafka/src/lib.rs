//! The stages that read and write Kafka.

mod cluster;
mod consumer;
mod producer;
mod registry;

use millrace_stage::Entry;

const LIBRARY: &str = "kafka";

/// In the order in which the stage library lists them.
pub fn stages() -> Vec<Entry> {
    vec![
        Entry::of::<consumer::KafkaConsumer>(),
        Entry::of::<consumer::KafkaMultitopicConsumer>(),
        Entry::of::<producer::KafkaProducer>(),
    ]
}
