//! Making records of messages, and acknowledging those that a checkpoint covers.

use std::collections::VecDeque;
use std::io::Cursor;
use std::iter::Peekable;
use std::sync::Arc;
use std::time::{Duration, Instant};

use millrace_connect::Waiter;
use millrace_record::{Header, Map, Record, RecordError, Source};
use millrace_stage::{Context, Json, Origin, Output, SettingError, StageError, Supply, json};
use millrace_stages_basic::formats::{Opener, Records};
use rumqttc::{Packet, QoS, Subscribe, SubscribeFilter, Unsubscribe};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::inbox::{Inbox, granted};
use super::wire::{Broker, Incoming, Message};
use crate::trouble::Trouble;

/// A broker does not say when it has sent all that it has, so this much silence counts as that.
const QUIET: Duration = Duration::from_secs(1);

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Subscription {
    pub client_id: String,
    pub topics: Vec<String>,
    pub qos: u8,
}

pub struct Listener {
    broker: Broker,
    subscription: Subscription,
    keeps_session: bool,
    max_message_bytes: usize,
    opener: Opener,
    context: Context,
    inbox: Option<Inbox>,
    /// A message's number means nothing on another connection.
    connection: String,
    /// How many messages have given all their records.
    messages: u64,
    /// The one after those, with its receipt.
    current: Option<(Peekable<Records>, Option<Packet>)>,
    /// Each with the count of messages that includes its own.
    receipts: VecDeque<(u64, Packet)>,
    stirred_at: Instant,
}

impl Origin for Listener {
    fn check(&self) -> Result<(), SettingError> {
        Ok(self.broker.check(&Waiter::until_stop(&self.context))?)
    }

    fn restore(&mut self, offset: Option<&Json>) -> Result<(), StageError> {
        let before = offset.and_then(|offset| Subscription::deserialize(&offset["subscription"]).ok());
        let before = before.filter(|before| before.client_id == self.subscription.client_id);
        self.inbox = Waiter::until_stop(&self.context).wait(self.subscribe(before)).ok().transpose()?;
        self.stirred_at = Instant::now();
        Ok(())
    }

    fn read(&mut self, output: &mut Output) -> Result<Supply, StageError> {
        let has_more = self.fill(output)?;
        // The broker sends only so many messages until those are acknowledged.
        output.is_awaited = !self.receipts.is_empty();
        let expects_more = self.context.is_preview || output.is_awaited || self.stirred_at.elapsed() < QUIET;
        Ok(match (has_more, expects_more) {
            (true, _) => Supply::More,
            (_, true) => Supply::MoreAfter(QUIET),
            _ => Supply::Idle(QUIET),
        })
    }

    fn offset(&self) -> Json {
        json!({"subscription": self.subscription, "connection": self.connection, "messages": self.messages})
    }

    fn commit(&mut self, offset: &Json) -> Result<(), StageError> {
        let stored = offset["messages"].as_u64().filter(|_| offset["connection"] == self.connection).unwrap_or(0);
        let covered = self.receipts.partition_point(|(count, _)| *count <= stored);
        if let Some(inbox) = self.inbox.as_ref().filter(|_| covered > 0) {
            let receipts = self.receipts.drain(..covered).map(|(_, receipt)| receipt).collect();
            Waiter::until_halt(&self.context).wait(inbox.acknowledge(receipts))?;
            self.stirred_at = Instant::now();
        }
        Ok(())
    }
}

impl Listener {
    pub fn new(
        broker: Broker,
        subscription: Subscription,
        keeps_session: bool,
        max_message_bytes: usize,
        opener: Opener,
        context: &Context,
    ) -> Self {
        Self {
            broker,
            subscription,
            keeps_session,
            max_message_bytes,
            opener,
            context: context.clone(),
            inbox: None,
            connection: Uuid::new_v4().to_string(),
            messages: 0,
            current: None,
            receipts: VecDeque::new(),
            stirred_at: Instant::now(),
        }
    }

    async fn subscribe(&self, before: Option<Subscription>) -> Result<Inbox, Trouble> {
        let (Subscription { client_id, topics, qos }, is_preview) = (&self.subscription, self.context.is_preview);
        let mut wire = match is_preview {
            true => self.broker.visit(self.max_message_bytes).await?,
            false => self.broker.connect(client_id, !self.keeps_session, self.max_message_bytes).await?,
        };
        let (lost, mut first) = (|error| self.broker.lost(&error), None);
        if before.is_some() && self.keeps_session && !wire.is_resumed {
            self.context.log.warn("The broker no longer had the session, so messages may have been missed.");
        }
        // Each subscription brings the retained messages again, so one that stands is left alone.
        let before = before.filter(|_| wire.is_resumed);
        if before.as_ref() != Some(&self.subscription) {
            let dropped: Vec<_> =
                before.into_iter().flat_map(|it| it.topics).filter(|it| !topics.contains(it)).collect();
            let leave = (!dropped.is_empty()).then_some(Packet::Unsubscribe(Unsubscribe { pkid: 1, topics: dropped }));
            let qos = rumqttc::qos(*qos).ok().filter(|_| !is_preview).unwrap_or(QoS::AtMostOnce);
            let filters = topics.iter().map(|topic| if is_preview { unshared(topic) } else { topic });
            let filters = filters.map(|topic| SubscribeFilter::new(topic.to_owned(), qos)).collect();
            let join = Packet::Subscribe(Subscribe { pkid: 2, filters });
            wire.send(leave.into_iter().chain([join])).await.map_err(lost)?;
            // A resumed session's backlog comes before the answer, which the inbox then sees.
            while !wire.is_resumed && first.is_none() {
                match wire.answer().await.map_err(lost)? {
                    Incoming::Message(message) => first = Some(message),
                    Incoming::Other(Packet::SubAck(answer)) => {
                        granted(&answer)?;
                        break;
                    }
                    Incoming::Other(_) => {}
                }
            }
        }
        Ok(Inbox::open(self.broker.clone(), wire, first, self.context.bell.clone()))
    }

    /// Tells whether there is more to read at once.
    fn fill(&mut self, output: &mut Output) -> Result<bool, Trouble> {
        loop {
            if let Some((records, _)) = &mut self.current {
                while let Some(item) = records.next_if(|_| !output.is_full()) {
                    match item {
                        Ok(record) => output.emit(record),
                        Err(bad) => output.reject(bad.record, bad.error),
                    }
                }
                if records.peek().is_none() {
                    let receipt = self.current.take().and_then(|(_, receipt)| receipt);
                    self.finish(receipt);
                }
            }
            if output.is_full() {
                return Ok(true);
            }
            let Some(inbox) = &mut self.inbox else { return Ok(false) };
            match inbox.take() {
                Some(message) => self.begin(message, output),
                // The records in hand are stored before the run fails, since those of QoS 0 will not come again.
                None if output.count() > 0 => return Ok(true),
                None => return inbox.standing().map(|()| false),
            }
        }
    }

    fn begin(&mut self, Message { topic, payload, receipt }: Message, output: &mut Output) {
        let source = Arc::new(Source {
            name: format!("{topic}::{}-{}", self.connection, self.messages),
            creator: self.context.stage_id.clone(),
            attributes: [("topic", topic.into())].into_iter().collect(),
            ..Source::default()
        });
        let Some(payload) = payload else {
            let message = format!("A message of more than {} bytes was not read.", self.max_message_bytes);
            let record = Record::with_header(Map::new().into(), Header::new(source, 0));
            output.reject(record, RecordError::new("message_too_long", message));
            return self.finish(receipt);
        };
        self.current = Some((self.opener.open(Cursor::new(payload), None, source).peekable(), receipt));
    }

    fn finish(&mut self, receipt: Option<Packet>) {
        self.messages += 1;
        self.receipts.extend(receipt.map(|receipt| (self.messages, receipt)));
        self.stirred_at = Instant::now();
    }
}

/// The filter without its group, whose other members a message would be taken from.
fn unshared(filter: &str) -> &str {
    filter.strip_prefix("$share/").and_then(|rest| rest.split_once('/')).map_or(filter, |(_group, filter)| filter)
}
