//! Questions to a cluster, from a client that joins nothing and creates nothing.

use std::time::{Duration, Instant};

use millrace_connect::Waiter;
use millrace_stage::SettingError;
use rdkafka::config::RDKafkaLogLevel;
use rdkafka::consumer::{BaseConsumer, Consumer, ConsumerContext};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::metadata::Metadata;
use rdkafka::{ClientConfig, ClientContext};

use super::{Owned, Trouble, Troubles, apart};

/// A host may have several addresses, so all brokers can seem to be down before the right one is tried.
const GRACE: Duration = Duration::from_secs(4);

pub struct Probe {
    client: Owned<BaseConsumer<Troubles>>,
    timeout: Duration,
    waiter: Waiter,
}

impl ClientContext for Troubles {
    fn error(&self, error: KafkaError, reason: &str) {
        self.note(&error, reason);
    }
}

impl ConsumerContext for Troubles {}

impl Probe {
    pub(super) fn new(config: &ClientConfig, timeout: Duration, waiter: Waiter) -> Result<Self, SettingError> {
        let mut config = config.clone();
        config.remove("group.id").remove("group.protocol").set("allow.auto.create.topics", "false");
        // It would warn of each of a producer's properties, which it has no use for.
        config.set_log_level(RDKafkaLogLevel::Error).set("log_level", "3");
        let client = config.create_with_context(Troubles::default()).map_err(|error| match error {
            KafkaError::ClientCreation(cause) => SettingError::new("properties", format!("{cause}.")),
            // The others quote a value, which may be a secret.
            _ => SettingError::new("brokers", "A setting holds a character that Kafka's client cannot take."),
        })?;
        Ok(Self { client: Owned::new(client, waiter.clone()), timeout, waiter })
    }

    /// Of one topic, or of all.
    pub fn metadata(&self, topic: Option<&str>) -> Result<Metadata, SettingError> {
        let (topic, timeout) = (topic.map(str::to_owned), self.timeout);
        let answer = apart(&self.client, move |client| client.fetch_metadata(topic.as_deref(), timeout));
        let answered = self.waiter.wait(async {
            tokio::select! {
                biased;
                answer = answer => answer.ok(),
                () = self.hopeless() => None,
            }
        })?;
        answered.ok_or_else(|| blame(self.client.context().latest()))
    }

    /// `field` is the setting that names it.
    pub fn check_topic(&self, field: &str, topic: &str, may_be_missing: bool) -> Result<(), SettingError> {
        let refuse = |code, message: String| Err(SettingError::new(field, message).with_code(code));
        match partition_count(&self.metadata(Some(topic))?) {
            Err(RDKafkaErrorCode::UnknownTopicOrPartition) if may_be_missing => Ok(()),
            Ok(_) | Err(RDKafkaErrorCode::LeaderNotAvailable) => Ok(()),
            Err(RDKafkaErrorCode::UnknownTopicOrPartition) => {
                refuse("KAFKA_04", format!("The topic {topic} does not exist."))
            }
            Err(code) => refuse("KAFKA_68", format!("The topic {topic} cannot be used: {code}.")),
        }
    }

    /// Ends once it is plain that no answer will come.
    async fn hopeless(&self) {
        let mut down_since = None;
        loop {
            match self.client.poll(Duration::ZERO).and_then(|event| event.err()?.rdkafka_error_code()) {
                Some(RDKafkaErrorCode::Authentication) => return,
                Some(RDKafkaErrorCode::AllBrokersDown) => _ = down_since.get_or_insert_with(Instant::now),
                _ => {}
            }
            if down_since.is_some_and(|since| since.elapsed() > GRACE) {
                return;
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    }
}

fn blame(trouble: Option<Trouble>) -> SettingError {
    let (field, message) = match trouble {
        Some(Trouble { code: RDKafkaErrorCode::Authentication, reason }) => {
            ("password", format!("The login was refused: {reason}."))
        }
        Some(Trouble { code: RDKafkaErrorCode::SSL, reason }) => ("tls", format!("TLS failed: {reason}.")),
        Some(Trouble { reason, .. }) => ("brokers", format!("No broker can be reached: {reason}.")),
        None => ("brokers", "No broker answered. Check the addresses, and whether they need TLS or SASL.".to_owned()),
    };
    SettingError::new(field, message).with_code("KAFKA_67")
}

/// Of the one topic that was asked about.
pub fn partition_count(metadata: &Metadata) -> Result<i32, RDKafkaErrorCode> {
    let topic = metadata.topics().first().ok_or(RDKafkaErrorCode::UnknownTopicOrPartition)?;
    match (topic.error(), i32::try_from(topic.partitions().len())) {
        (Some(error), _) => Err(error.into()),
        (None, Ok(count @ 1..)) => Ok(count),
        (None, _) => Err(RDKafkaErrorCode::LeaderNotAvailable),
    }
}

/// In order, without Kafka's own.
pub fn topic_names(metadata: &Metadata) -> Vec<String> {
    let all = metadata.topics().iter().map(|topic| topic.name());
    let mut names: Vec<_> = all.filter(|name| !name.starts_with("__")).map(str::to_owned).collect();
    names.sort_unstable();
    names
}

/// The error is Kafka's rule for names.
pub fn check_topic_name(name: &str) -> Result<(), &'static str> {
    let is_allowed = |letter: u8| letter.is_ascii_alphanumeric() || b"._-".contains(&letter);
    match (1..=249).contains(&name.len()) && name.bytes().all(is_allowed) && !matches!(name, "." | "..") {
        true => Ok(()),
        false => Err("A topic's name is up to 249 letters, digits, dots, hyphens and underscores."),
    }
}
