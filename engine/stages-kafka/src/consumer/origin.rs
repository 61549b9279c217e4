//! Reads messages while the group deals partitions out and takes them back.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use millrace_connect::Waiter;
use millrace_stage::{Context, Json, Origin, Output, SettingError, StageError, Supply, json};
use rdkafka::consumer::Consumer;
use rdkafka::error::{KafkaError, KafkaResult, RDKafkaErrorCode};
use rdkafka::{ClientConfig, Message};
use serde::Deserialize;

use super::decode::Decoder;
use super::member::{Change, Client, Member};
use super::offset::{Offset, Partition};
use super::reading::{Reading, Start};
use super::starts::Facts;
use super::topics::Topics;
use crate::cluster::{Kafka, Side, apart};

/// How long the group is kept waiting for a checkpoint of the partitions that it has recalled.
const HANDOVER: Duration = Duration::from_secs(10);
const TOPIC_SEARCH: Duration = Duration::from_secs(30);
const SOON: Supply = Supply::MoreAfter(Duration::from_millis(50));

pub struct KafkaOrigin {
    kafka: Kafka,
    config: ClientConfig,
    topics: Topics,
    group: String,
    start: Start,
    start_timestamp: i64,
    batch_size: usize,
    decoder: Decoder,
    context: Context,
    member: Option<Member>,
    offset: Offset,
    subscribed: Vec<String>,
    searched_at: Instant,
    awaits_partitions: bool,
    /// The partitions that are not yet read as far as they reached when they were given, and how far that is.
    behind: BTreeMap<Partition, i64>,
    troubled_since: Option<Instant>,
}

impl KafkaOrigin {
    pub fn new(kafka: Kafka, topics: Topics, reading: Reading, context: &Context) -> Result<Self, SettingError> {
        let facts = &context.environment.facts;
        let group = match reading.group.trim() {
            "" => format!("millrace-{}", facts.job.as_ref().map_or(&facts.pipeline_id, |job| &job.id)),
            given => given.to_owned(),
        };
        let mut config = kafka.config()?;
        config.set("group.id", &group).set("enable.auto.commit", "false").set("enable.auto.offset.store", "false");
        config.set("queued.max.messages.kbytes", "8192").set("fetch.queue.backoff.ms", "10");
        let reset = match reading.start {
            Start::Earliest | Start::Timestamp => "earliest",
            Start::Latest => "latest",
            Start::Fail => "error",
        };
        config.set("auto.offset.reset", reset).set("enable.partition.eof", "true");
        Side::Consumer.apply(&reading.properties, &mut config)?;
        Ok(Self {
            kafka,
            config,
            topics,
            group,
            start: reading.start,
            start_timestamp: reading.start_timestamp,
            batch_size: reading.batch_size,
            decoder: Decoder::new(reading, context)?,
            context: context.clone(),
            member: None,
            offset: Offset::default(),
            subscribed: Vec::new(),
            searched_at: Instant::now(),
            awaits_partitions: false,
            behind: BTreeMap::new(),
            troubled_since: None,
        })
    }

    fn ask<T: Send + 'static>(
        &self,
        member: &Member,
        question: impl FnOnce(&Client, Duration) -> KafkaResult<T> + Send + 'static,
    ) -> Result<T, StageError> {
        let timeout = self.kafka.timeout();
        let answer = apart(&member.client, move |client| question(client, timeout));
        Waiter::until_stop(&self.context).wait(answer)?.map_err(|error| failure(member, &error))
    }

    fn subscribe(&mut self, member: &mut Member) -> Result<(), StageError> {
        let topics = self.topics.names(|| self.ask(member, |client, timeout| client.fetch_metadata(None, timeout)))?;
        self.searched_at = Instant::now();
        if topics == self.subscribed || topics.is_empty() {
            return Ok(());
        }
        self.subscribed.clone_from(&topics);
        if self.context.is_preview {
            let partitions = self.ask(member, move |client, timeout| partitions_of(client, &topics, timeout))?;
            return self.take(member, partitions);
        }
        self.awaits_partitions = true;
        let topics: Vec<_> = topics.iter().map(String::as_str).collect();
        member.client.subscribe(&topics).map_err(|error| failure(member, &error))
    }

    fn take(&mut self, member: &mut Member, partitions: Vec<Partition>) -> Result<(), StageError> {
        let time = (self.start == Start::Timestamp).then_some(self.start_timestamp);
        let all = self.ask(member, move |client, timeout| Facts::ask(client, &partitions, time, timeout))?;
        let starts = all.into_iter().map(|facts| self.start_in(&facts).map(|start| (facts, start)));
        let mut starts = starts.collect::<Result<Vec<_>, _>>()?;
        if self.context.is_preview && starts.iter().all(|(facts, start)| *start >= facts.end) {
            starts.iter_mut().for_each(|(facts, start)| *start = facts.newest());
        }
        member.take(&starts).map_err(|error| failure(member, &error))?;
        for (Facts { partition, end, .. }, start) in starts {
            self.offset.next.set(&partition.0, partition.1, start);
            if start < end {
                self.behind.insert(partition, end);
            }
        }
        self.awaits_partitions = false;
        self.context.log.info(format!("Partitions held in the group {}: {}.", self.group, member.held().count()));
        Ok(())
    }

    fn start_in(&self, facts: &Facts) -> Result<i64, StageError> {
        let (Facts { partition: (topic, number), oldest, .. }, first) = (facts, facts.first(self.start));
        let problem = match facts.resumption(&self.offset) {
            // An end that seems too near may be a new leader's, so the client is left to judge an offset beyond it.
            Some(next) if next >= *oldest => return Ok(next),
            Some(next) => {
                format!("Offsets {next} to {} of {topic}, partition {number}, were deleted unread.", oldest - 1)
            }
            None => {
                let message = format!("The group {} has no offset for {topic}, partition {number}.", self.group);
                return first.ok_or_else(|| StageError::new("KAFKA_30", message));
            }
        };
        first.inspect(|_| self.context.log.warn(&problem)).ok_or_else(|| StageError::new("KAFKA_26", problem))
    }

    /// Tells whether reading can go on.
    fn follow_group(&mut self, member: &mut Member) -> Result<bool, StageError> {
        match member.change() {
            Some(Change::Given(partitions)) => self.take(member, partitions)?,
            Some(Change::Recalled(partitions, since)) => {
                let is_too_late = member.client.assignment_lost() || since.elapsed() > HANDOVER;
                if !is_too_late && !member.has_settled(&partitions, &self.offset.next) {
                    return Ok(false);
                }
                member.release();
                self.behind.retain(|partition, _| !partitions.contains(partition));
                self.awaits_partitions = true;
            }
            None => {}
        }
        Ok(true)
    }

    fn read_from(&mut self, member: &mut Member, output: &mut Output) -> Result<Supply, StageError> {
        let waiter = Waiter::until_stop(&self.context);
        waiter.check()?;
        if !self.context.is_preview {
            member.catch_up(&waiter);
        }
        if self.searched_at.elapsed() > TOPIC_SEARCH {
            self.subscribe(member)?;
        }
        if !self.follow_group(member)? {
            return Ok(SOON);
        }
        // Once the group has the offsets that a user gave, it is to be followed again.
        self.offset.overrides_group &= self.awaits_partitions || member.is_rewinding();
        // A poll also gives nothing when it has dealt with one of the client's own events.
        let mut empty_polls = 0;
        for _ in 0..self.batch_size {
            match member.client.poll(Duration::ZERO) {
                Some(Ok(message)) => {
                    self.decoder.decode(&message, output)?;
                    self.offset.next.set(message.topic(), message.partition(), message.offset() + 1);
                    self.troubled_since = None;
                }
                Some(Err(error)) => self.bear(member, &error)?,
                None if member.change().is_some() => break,
                None if empty_polls == 2 => return self.when_dry(member),
                None => empty_polls += 1,
            }
            if output.is_full() || output.count() >= self.batch_size {
                return Ok(Supply::More);
            }
        }
        Ok(if empty_polls > 0 && member.change().is_none() { self.when_dry(member)? } else { Supply::More })
    }

    /// A preview shows one batch, so that waits for the messages which are known to be on their way.
    fn read_preview(&mut self, member: &mut Member, output: &mut Output) -> Result<Supply, StageError> {
        let deadline = Instant::now() + self.kafka.timeout();
        loop {
            let supply = self.read_from(member, output)?;
            if supply != SOON || Instant::now() > deadline {
                return Ok(supply);
            }
            Waiter::until_stop(&self.context).pause(Duration::from_millis(10))?;
        }
    }

    /// The client mends most faults by itself.
    fn bear(&mut self, member: &Member, error: &KafkaError) -> Result<(), StageError> {
        use RDKafkaErrorCode::{AllBrokersDown, BrokerTransportFailure, OperationTimedOut, PollExceeded, Resolve};
        match error {
            // It does not say in which topic.
            KafkaError::PartitionEOF(number) if self.subscribed.len() == 1 => {
                self.behind.retain(|(_, other), _| other != number);
            }
            KafkaError::PartitionEOF(_) => {}
            KafkaError::MessageConsumption(
                AllBrokersDown | BrokerTransportFailure | OperationTimedOut | PollExceeded | Resolve,
            ) => {
                if self.troubled_since.is_none() {
                    let cause = member.client.context().troubles.explain(error);
                    self.context.log.warn(format!("Reading from Kafka is held up: {cause}."));
                    self.troubled_since = Some(Instant::now());
                }
            }
            // A topic that matched the pattern has been deleted.
            KafkaError::MessageConsumption(
                RDKafkaErrorCode::UnknownTopicOrPartition | RDKafkaErrorCode::UnknownPartition,
            ) if matches!(self.topics, Topics::Matching(_)) => {}
            _ => return Err(failure(member, error)),
        }
        Ok(())
    }

    fn when_dry(&mut self, member: &Member) -> Result<Supply, StageError> {
        if self.troubled_since.take_if(|since| since.elapsed() > self.kafka.timeout()).is_some() {
            // The run fails here, unless the cluster is back.
            let topic = self.subscribed.first().cloned();
            self.ask(member, move |client, timeout| client.fetch_metadata(topic.as_deref(), timeout))?;
        }
        if !self.behind.is_empty() {
            // The client's position, unlike ours, moves past the markers that end transactions.
            let positions = member.client.position().map_err(|error| failure(member, &error))?.to_topic_map();
            self.behind.retain(|partition, end| positions.get(partition).and_then(|mark| mark.to_raw()) < Some(*end));
        }
        let has_caught_up = !self.awaits_partitions && self.behind.is_empty();
        Ok(if has_caught_up { Supply::Idle(Duration::from_millis(500)) } else { SOON })
    }

    fn join(&mut self, stored: Offset) -> Result<(), StageError> {
        let mut member = Member::new(&self.config, &self.context)?;
        let cluster = self.ask(&member, |client, timeout| Ok(client.client().fetch_cluster_id(timeout)))?;
        if !stored.is_for(&self.group, cluster.as_deref()) {
            self.context.log.warn("The saved offset is of another consumer group or cluster, so it is not used.");
            self.offset = Offset::default();
        }
        (self.offset.group, self.offset.cluster) = (Some(self.group.clone()), cluster.or(stored.cluster));
        self.subscribe(&mut member)?;
        self.member = Some(member);
        Ok(())
    }
}

impl Origin for KafkaOrigin {
    fn check(&self) -> Result<(), SettingError> {
        self.topics.check(&self.kafka.probe(&self.config, &self.context)?)?;
        self.decoder.check()
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        let damaged = |_| StageError::new("bad_offset", "The saved offset is not one of Kafka's. Reset the origin.");
        self.offset = offset.map(Offset::deserialize).transpose().map_err(damaged)?.unwrap_or_default();
        self.join(self.offset.clone())
            .or_else(|error| if self.context.stop.is_cancelled() { Ok(()) } else { Err(error) })
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        let Some(mut member) = self.member.take() else { return Ok(SOON) };
        let supply = match self.context.is_preview {
            true => self.read_preview(&mut member, output),
            false => self.read_from(&mut member, output),
        };
        self.member = Some(member);
        supply.or_else(|error| if self.context.stop.is_cancelled() { Ok(SOON) } else { Err(error) })
    }

    fn offset(&self) -> Json {
        json!(self.offset)
    }

    fn commit(&mut self, offset: &Json) -> Result<(), StageError> {
        let is_ours = |offset: &Offset| offset.is_for(&self.group, self.offset.cluster.as_deref());
        if let (Some(member), Some(offset)) = (&mut self.member, Offset::deserialize(offset).ok().filter(is_ours)) {
            member.commit(offset.next, &Waiter::until_halt(&self.context));
        }
        Ok(())
    }
}

fn partitions_of(client: &Client, topics: &[String], timeout: Duration) -> KafkaResult<Vec<Partition>> {
    let mut all = Vec::new();
    for topic in topics {
        let metadata = client.fetch_metadata(Some(topic), timeout)?;
        let partitions = metadata.topics().iter().flat_map(|described| described.partitions());
        all.extend(partitions.map(|partition| (topic.clone(), partition.id())));
    }
    Ok(all)
}

fn failure(member: &Member, error: &KafkaError) -> StageError {
    StageError::new("KAFKA_29", format!("Kafka cannot be read: {}.", member.client.context().troubles.explain(error)))
}
