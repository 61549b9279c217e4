//! The client that sends messages, and what it knows of topics.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use millrace_connect::{Backoff, Waiter};
use millrace_record::RecordError;
use millrace_stage::{Context, StageError};
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::message::{DeliveryResult, Header, OwnedHeaders};
use rdkafka::producer::{BaseRecord, Producer, ProducerContext, ThreadedProducer};
use rdkafka::{ClientConfig, ClientContext};
use tokio::sync::mpsc;

use super::compose::{Message, Refusal, UNWRITTEN};
use crate::cluster::{Owned, Troubles, apart, partition_count};

const MAX_TOPICS: usize = 10_000;
/// How soon new partitions are noticed, and a topic that was missing.
const TOPIC_LIFE: Duration = Duration::from_secs(60);

/// A message's place among those that were sent together, and what became of it.
type Report = (usize, Option<KafkaError>);

pub struct Sender {
    client: Owned<ThreadedProducer<Reporter>>,
    reports: mpsc::UnboundedReceiver<Report>,
    topics: HashMap<String, (Result<i32, RDKafkaErrorCode>, Instant)>,
    timeout: Duration,
    waiter: Waiter,
}

struct Reporter {
    troubles: Troubles,
    reports: mpsc::UnboundedSender<Report>,
}

impl ClientContext for Reporter {
    fn error(&self, error: KafkaError, reason: &str) {
        self.troubles.note(&error, reason);
    }
}

impl ProducerContext for Reporter {
    type DeliveryOpaque = usize;

    fn delivery(&self, result: &DeliveryResult<'_>, place: usize) {
        // Nobody listens once the run has ended.
        let _ = self.reports.send((place, result.as_ref().err().map(|(error, _)| error.clone())));
    }
}

impl Sender {
    pub fn new(config: &ClientConfig, timeout: Duration, context: &Context) -> Result<Self, StageError> {
        let ((sender, reports), waiter) = (mpsc::unbounded_channel(), Waiter::until_halt(context));
        let client = config.create_with_context(Reporter { troubles: Troubles::default(), reports: sender });
        let client = client
            .map_err(|error| StageError::new("KAFKA_10", format!("Kafka's client cannot be set up: {error}.")))?;
        Ok(Self { client: Owned::new(client, waiter.clone()), reports, topics: HashMap::new(), timeout, waiter })
    }

    /// How many a topic has, or why the cluster offers none.
    pub fn partitions(&mut self, topic: &str) -> Result<Result<i32, RDKafkaErrorCode>, StageError> {
        use RDKafkaErrorCode::{InvalidTopic, TopicAuthorizationFailed, UnknownTopicOrPartition};
        if let Some((known, _)) = self.topics.get(topic).filter(|(_, at)| at.elapsed() < TOPIC_LIFE) {
            return Ok(*known);
        }
        // A topic that has just been created is unknown or leaderless for a moment.
        let mut pauses = Backoff::new(Duration::from_millis(100), 5);
        let found = loop {
            let (name, timeout) = (topic.to_owned(), self.timeout);
            let metadata = apart(&self.client, move |client| client.client().fetch_metadata(Some(&name), timeout));
            match (partition_count(&self.waiter.wait(metadata)?.map_err(|error| self.failure(&error))?), pauses.next())
            {
                (found @ (Ok(_) | Err(InvalidTopic | TopicAuthorizationFailed)), _) => break found,
                (Err(_), Some(pause)) => self.waiter.pause(pause)?,
                (missing @ Err(UnknownTopicOrPartition), None) => break missing,
                (Err(code), None) => return Err(self.failure(&KafkaError::MetadataFetch(code))),
            }
        };
        if self.topics.len() >= MAX_TOPICS {
            self.topics.clear();
        }
        self.topics.insert(topic.to_owned(), (found, Instant::now()));
        Ok(found)
    }

    /// Waits for all, and gives the places of those that were refused for what they hold.
    pub fn send(&mut self, messages: &[Message]) -> Result<HashMap<usize, RecordError>, StageError> {
        let mut refused = self.deliver(messages.iter().enumerate())?;
        // A broker refuses a whole batch for one of its messages, so each gets a chance by itself.
        if refused.len() > 1 {
            let mut places: Vec<_> = refused.drain().map(|(place, _)| place).collect();
            places.sort_unstable();
            for place in places {
                refused.extend(self.deliver([(place, &messages[place])])?);
            }
        }
        Ok(refused)
    }

    fn deliver<'a>(
        &mut self,
        messages: impl IntoIterator<Item = (usize, &'a Message)>,
    ) -> Result<HashMap<usize, RecordError>, StageError> {
        self.waiter.check()?;
        let (mut reports, mut expected) = (Vec::new(), 0);
        for (place, message) in messages {
            expected += 1;
            let mut record = record_of(place, message);
            while let Err((error, returned)) = self.client.send(record) {
                if error != KafkaError::MessageProduction(RDKafkaErrorCode::QueueFull) {
                    reports.push((place, Some(error)));
                    break;
                }
                self.waiter.pause(Duration::from_millis(5))?;
                record = returned;
            }
        }
        while reports.len() < expected {
            self.waiter.wait(self.reports.recv_many(&mut reports, expected))?;
        }
        let failed = reports.into_iter().filter_map(|(place, error)| Some((place, error?)));
        failed
            .map(|(place, error)| match self.blame(&error) {
                Refusal::Record(error) => Ok((place, error)),
                Refusal::Run(error) => Err(error),
            })
            .collect()
    }

    fn blame(&self, error: &KafkaError) -> Refusal {
        use RDKafkaErrorCode::{InvalidRecord, InvalidTimestamp, MessageBatchTooLarge, MessageSizeTooLarge};
        let message = match error.rdkafka_error_code() {
            Some(MessageSizeTooLarge | MessageBatchTooLarge) => {
                "The message is larger than the topic or message.max.bytes allows."
            }
            Some(InvalidRecord) => "The topic refuses the message, as a compacted one does a message with no key.",
            Some(InvalidTimestamp) => "The topic refuses the message's timestamp.",
            _ => return Refusal::Run(self.failure(error)),
        };
        Refusal::Record(RecordError::new(UNWRITTEN, message))
    }

    /// The client's last fault may name a topic, which a record may have decided.
    fn failure(&self, error: &KafkaError) -> StageError {
        let cause = error.rdkafka_error_code().map_or_else(|| error.to_string(), |code| code.to_string());
        let detail = self.client.context().troubles.explain(error);
        StageError::new("KAFKA_50", format!("Kafka cannot be written to: {cause}.")).with_detail(detail)
    }
}

fn record_of(place: usize, message: &Message) -> BaseRecord<'_, [u8], [u8], usize> {
    let add = |headers: OwnedHeaders, (key, value): &(String, Option<Vec<u8>>)| {
        headers.insert(Header { key, value: value.as_ref() })
    };
    BaseRecord {
        topic: &message.topic,
        partition: message.partition,
        payload: message.value.as_deref(),
        key: message.key.as_deref(),
        timestamp: message.timestamp,
        headers: (!message.headers.is_empty()).then(|| message.headers.iter().fold(OwnedHeaders::new(), add)),
        delivery_opaque: place,
    }
}
