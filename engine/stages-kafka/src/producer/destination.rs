//! Turns a batch into messages, and waits for them to be acknowledged.

use std::collections::HashMap;

use millrace_record::expression::{self, Expression};
use millrace_record::{Record, RecordError};
use millrace_stage::{Checkpointed, Choice, Context, Destination, Json, Output, SettingError, StageError};
use millrace_stages_basic::formats::AnyWriter;
use rdkafka::ClientConfig;

use super::compose::{Composer, Message, Refusal};
use super::sender::Sender;
use super::{Compression, KafkaProducer, Partitioning, Routing};
use crate::cluster::{Kafka, Side, check_topic_name};

/// What Java's client and a broker allow by default.
const MAX_MESSAGE_BYTES: usize = 1_048_576;

pub struct KafkaDestination {
    kafka: Kafka,
    config: ClientConfig,
    routing: Routing,
    /// If no record decides it.
    only_topic: Option<String>,
    create_topics: bool,
    composer: Composer,
    sender: Option<Sender>,
    /// Each topic's next turn in the round robin.
    turns: HashMap<String, i32>,
    context: Context,
}

/// The messages of a batch, and each record with the place of its message.
#[derive(Default)]
struct Post {
    messages: Vec<Message>,
    records: Vec<(Record, usize)>,
    /// The messages that can take more records, by topic, partition and key.
    open: HashMap<Address, (usize, AnyWriter)>,
}

type Address = (String, Option<i32>, Option<Vec<u8>>);

impl KafkaDestination {
    pub fn new(settings: KafkaProducer, context: &Context) -> Result<Self, SettingError> {
        let KafkaProducer {
            kafka,
            mut routing,
            create_topics,
            compression,
            properties,
            messages,
            format,
            registry,
            schemas,
        } = settings;
        let mut config = kafka.0.config()?;
        let codec = Compression::OPTIONS.iter().find(|(option, ..)| *option == compression).map_or("none", |it| it.1);
        config.set("compression.type", codec).set("allow.auto.create.topics", create_topics.to_string());
        config.set("partitioner", "murmur2_random").set("message.max.bytes", MAX_MESSAGE_BYTES.to_string());
        config.set("delivery.timeout.ms", "120000").set("linger.ms", "2");
        Side::Producer.apply(&properties, &mut config)?;
        if config.get("enable.idempotence").is_none() {
            let in_flight = config.get("max.in.flight.requests.per.connection").and_then(|most| most.parse().ok());
            let is_possible = matches!(config.get("acks"), None | Some("all" | "-1"))
                && config.get("retries") != Some("0")
                && in_flight.is_none_or(|most: u32| most <= 5);
            config.set("enable.idempotence", is_possible.to_string());
        }
        // One parameter may name several.
        let allowed = routing.allowed_topics.iter().flat_map(|names| names.split(','));
        routing.allowed_topics = allowed.map(|name| name.trim().to_owned()).collect();
        Ok(Self {
            kafka: kafka.0,
            config,
            only_topic: only_topic(&routing.topic)?,
            routing,
            create_topics,
            composer: Composer::new(messages, format.maker(context)?, registry, schemas, context)?,
            sender: None,
            turns: HashMap::new(),
            context: context.clone(),
        })
    }

    fn topic_of(&self, record: &Record) -> Result<String, RecordError> {
        if let Some(topic) = &self.only_topic {
            return Ok(topic.clone());
        }
        let failed = |error| RecordError::new("KAFKA_63", format!("The topic cannot be evaluated. {error}"));
        let (topic, allowed) =
            (String::from(self.routing.topic.evaluate_text(record).map_err(failed)?), &self.routing.allowed_topics);
        match check_topic_name(&topic) {
            _ if topic.is_empty() => Err(RecordError::new("KAFKA_62", "The topic is empty.")),
            _ if !allowed.is_empty() && !allowed.iter().any(|name| *name == topic || name == "*") => {
                Err(RecordError::new("KAFKA_65", format!("The topic {topic} is not among those allowed.")))
            }
            Err(rule) => Err(RecordError::new("KAFKA_63", format!("There can be no topic {topic}. {rule}"))),
            Ok(()) => Ok(topic),
        }
    }

    fn partition_count(&self, sender: &mut Sender, topic: &str) -> Result<i32, Refusal> {
        sender.partitions(topic).map_err(Refusal::Run)?.map_err(|code| {
            let message = format!("The topic {topic} cannot be used: {code}.");
            match self.only_topic {
                Some(_) => Refusal::Run(StageError::new("KAFKA_04", message)),
                None => Refusal::Record(RecordError::new("KAFKA_04", message)),
            }
        })
    }

    fn chosen_partition(&self, record: &Record, count: i32) -> Result<Option<i32>, RecordError> {
        let Some(expression) = &self.routing.partition else { return Ok(None) };
        let failed =
            |cause: String| RecordError::new("KAFKA_54", format!("The partition cannot be evaluated. {cause}"));
        let text = expression.evaluate_text(record).map_err(|error| failed(error.to_string()))?;
        match text.strip_suffix(".0").unwrap_or(&text).parse() {
            Ok(number) if (0..count).contains(&number) => Ok(Some(number)),
            Ok(number) => {
                Err(RecordError::new("KAFKA_56", format!("The topic has {count} partitions, and none is {number}.")))
            }
            Err(_) => Err(failed(format!("`{text}` is not a whole number."))),
        }
    }

    fn dealt_partition(&mut self, topic: &str, count: i32) -> Option<i32> {
        match self.routing.partitioning {
            Partitioning::Random => Some(fastrand::i32(0..count)),
            Partitioning::RoundRobin => {
                let turn = self.turns.entry(topic.to_owned()).or_insert_with(|| fastrand::i32(0..count));
                *turn = (*turn + 1) % count;
                Some(*turn)
            }
            Partitioning::ByKey | Partitioning::Expression => None,
        }
    }

    /// Gives the place of the record's message.
    fn add(&mut self, sender: &mut Sender, record: &Record, post: &mut Post) -> Result<usize, Refusal> {
        let topic = self.topic_of(record)?;
        let count = self.partition_count(sender, &topic)?;
        let chosen = self.chosen_partition(record, count)?;
        let mut message = self.composer.envelope(topic, record)?;
        let (is_tombstone, place) = (self.composer.is_tombstone(record), post.messages.len());
        if self.composer.settings.pack_records {
            let address = (message.topic.clone(), chosen, message.key.clone());
            // Half the limit leaves room for the record that crosses it.
            let limit =
                self.config.get("message.max.bytes").and_then(|most| most.parse().ok()).unwrap_or(MAX_MESSAGE_BYTES)
                    / 2;
            if let Some((place, writer)) = post.open.get_mut(&address).filter(|_| !is_tombstone) {
                let value = post.messages[*place].value.get_or_insert_default();
                if value.len() + writer.held_back() + record.approximate_size() < limit
                    && !writer.needs_new_file(record)
                {
                    return Ok(writer.write(record, value).map(|()| *place)?);
                }
            }
            post.open.remove(&address).into_iter().for_each(|open| self.close(open, &mut post.messages));
            if !is_tombstone {
                let mut writer = self.composer.maker.writer();
                writer.write(record, message.value.insert(Vec::new()))?;
                post.open.insert(address, (place, writer));
            }
        } else if !is_tombstone {
            message.value = Some(self.composer.value(&message.topic, record)?);
        }
        message.partition = chosen.or_else(|| self.dealt_partition(&message.topic, count));
        post.messages.push(message);
        Ok(place)
    }

    fn close(&self, (place, mut writer): (usize, AnyWriter), messages: &mut [Message]) {
        let value = messages[place].value.get_or_insert_default();
        writer.flush(value);
        value.extend(self.composer.maker.ending());
    }

    fn write_with(&mut self, sender: &mut Sender, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let mut post = Post::default();
        if self.turns.len() > 10_000 {
            self.turns.clear();
        }
        for record in records {
            match self.add(sender, &record, &mut post) {
                Ok(place) => post.records.push((record, place)),
                Err(Refusal::Record(error)) => output.reject(record, error),
                Err(Refusal::Run(error)) => return Err(error),
            }
        }
        post.open.into_values().for_each(|open| self.close(open, &mut post.messages));
        let refused = sender.send(&post.messages)?;
        for (record, place) in post.records {
            if let Some(error) = refused.get(&place) {
                output.reject(record, error.clone());
            }
        }
        Ok(())
    }
}

impl Destination for KafkaDestination {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let mut sender = match self.sender.take() {
            Some(sender) => sender,
            None => Sender::new(&self.config, self.kafka.timeout(), &self.context)?,
        };
        // After a failure the sender is dropped, and with it the messages that are still waiting.
        self.write_with(&mut sender, records, output)?;
        self.sender = Some(sender);
        Ok(())
    }
}

impl Checkpointed for KafkaDestination {
    fn check(&self) -> Result<(), SettingError> {
        let probe = self.kafka.probe(&self.config, &self.context)?;
        match &self.only_topic {
            Some(topic) => probe.check_topic("topic", topic, self.create_topics)?,
            None => drop(probe.metadata(None)?),
        }
        self.composer.check(self.only_topic.as_deref())
    }

    fn restore(&mut self, _: Option<&Json>) -> Result<(), StageError> {
        self.sender = Some(Sender::new(&self.config, self.kafka.timeout(), &self.context)?);
        Ok(())
    }
}

fn only_topic(topic: &Expression) -> Result<Option<String>, SettingError> {
    if topic.depends_on_record() || topic.varies() {
        return Ok(None);
    }
    let name = topic.text_in(expression::Context::start()).map_err(|error| SettingError::new("topic", error))?;
    check_topic_name(name.trim()).map_err(|rule| SettingError::new("topic", rule))?;
    Ok(Some(name.trim().to_owned()))
}
