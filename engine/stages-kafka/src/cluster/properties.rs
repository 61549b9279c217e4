//! The client properties that a pipeline may set.
//!
//! They are listed, because among the others are those that load libraries, run commands, read files, send the login
//! elsewhere and commit offsets too soon, and each release of librdkafka may add more.

use millrace_stage::{Form, SettingError};
use rdkafka::ClientConfig;
use rdkafka::error::KafkaError;

const COMMON: &[&str] = &[
    "broker.address.family",
    "broker.address.ttl",
    "client.dns.lookup",
    "client.id",
    "client.rack",
    "connections.max.idle.ms",
    "max.in.flight.requests.per.connection",
    "message.max.bytes",
    "metadata.max.age.ms",
    "receive.message.max.bytes",
    "reconnect.backoff.max.ms",
    "reconnect.backoff.ms",
    "retry.backoff.max.ms",
    "retry.backoff.ms",
    "socket.connection.setup.timeout.ms",
    "socket.keepalive.enable",
    "socket.nagle.disable",
    "socket.receive.buffer.bytes",
    "socket.send.buffer.bytes",
    "socket.timeout.ms",
    "topic.metadata.refresh.interval.ms",
];

const CONSUMER: &[&str] = &[
    "check.crcs",
    "fetch.max.bytes",
    "fetch.min.bytes",
    "fetch.wait.max.ms",
    "group.instance.id",
    "group.protocol",
    "group.remote.assignor",
    "heartbeat.interval.ms",
    "isolation.level",
    "max.partition.fetch.bytes",
    "max.poll.interval.ms",
    "partition.assignment.strategy",
    "queued.max.messages.kbytes",
    "queued.min.messages",
    "session.timeout.ms",
];

const PRODUCER: &[&str] = &[
    "acks",
    "batch.num.messages",
    "batch.size",
    "compression.level",
    "delivery.timeout.ms",
    "enable.idempotence",
    "linger.ms",
    "request.timeout.ms",
    "retries",
];

#[derive(Form)]
pub struct Property {
    /// As librdkafka calls it.
    #[setting(required, example = "client.id")]
    name: String,
    /// What it is set to.
    #[setting(required, example = "orders-loader")]
    value: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Side {
    Consumer,
    Producer,
}

impl Side {
    pub fn allows(self, name: &str) -> bool {
        COMMON.contains(&name) || if self == Self::Consumer { CONSUMER } else { PRODUCER }.contains(&name)
    }

    pub fn apply(self, properties: &[Property], config: &mut ClientConfig) -> Result<(), SettingError> {
        for (at, Property { name, value }) in properties.iter().enumerate() {
            let (name, value) = (name.trim(), value.trim());
            let fault = |column, message| SettingError::new(format!("properties[{at}].{column}"), message);
            if !self.allows(name) {
                let message = format!("{name} cannot be set here. The manual's page on Kafka lists those that can.");
                return Err(fault("name", message).with_code("KAFKA_14"));
            }
            match ClientConfig::new().set(name, value).create_native_config() {
                Ok(_) => _ = config.set(name, value),
                Err(KafkaError::ClientConfig(_, cause, ..)) => {
                    return Err(fault("value", format!("{}.", cause.trim())));
                }
                Err(error) => return Err(fault("value", format!("{error}."))),
            }
        }
        Ok(())
    }
}
