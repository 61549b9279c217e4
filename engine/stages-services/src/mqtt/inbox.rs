//! The task that holds a subscriber's connection: it reads only while there is room, and acknowledges when it is told.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use millrace_connect::reactor;
use millrace_stage::Bell;
use rumqttc::{Packet, PubComp, SubAck, SubscribeReasonCode};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use tokio::time::{Instant, sleep_until};

use super::wire::{Broker, Incoming, Message, Wire};
use crate::socket::silence;
use crate::trouble::Trouble;

/// What is read ahead of the pipeline, beside one more message.
const ROOM_BYTES: usize = 4 * 1024 * 1024;
/// What a message takes up beside its topic and payload.
const OVERHEAD_BYTES: usize = 256;

type Delivery = Result<(Message, OwnedSemaphorePermit), Trouble>;
/// Packets to send, and whom to tell once they are.
type Receipts = (Vec<Packet>, oneshot::Sender<()>);

/// The task says goodbye to the broker once this is dropped.
pub struct Inbox {
    deliveries: UnboundedReceiver<Delivery>,
    receipts: UnboundedSender<Receipts>,
    loss: Option<Trouble>,
}

struct Porter {
    broker: Broker,
    wire: Wire,
    bell: Bell,
    deliveries: UnboundedSender<Delivery>,
    receipts: UnboundedReceiver<Receipts>,
}

impl Inbox {
    /// `first` has been read from the wire already.
    pub fn open(broker: Broker, wire: Wire, first: Option<Message>, bell: Bell) -> Self {
        let ((deliver, deliveries), (receipts, to_send)) = (unbounded_channel(), unbounded_channel());
        let mut porter = Porter { broker, wire, bell, deliveries: deliver, receipts: to_send };
        reactor().spawn(async move {
            match porter.serve(first).await {
                Ok(()) => porter.wire.close().await,
                Err(trouble) => porter.deliver(Err(trouble)),
            }
        });
        Self { deliveries, receipts, loss: None }
    }

    pub fn take(&mut self) -> Option<Message> {
        self.deliveries.try_recv().ok()?.map_err(|trouble| self.loss = Some(trouble)).ok().map(|(message, _)| message)
    }

    /// Fails once the connection is lost, and every message that came before that has been taken.
    pub fn standing(&mut self) -> Result<(), Trouble> {
        self.loss.take().map_or(Ok(()), Err)
    }

    /// If the connection is lost first, the broker sends those messages again.
    pub async fn acknowledge(&self, receipts: Vec<Packet>) {
        let (done, sent) = oneshot::channel();
        if self.receipts.send((receipts, done)).is_ok() {
            let _ = sent.await;
        }
    }
}

impl Porter {
    async fn serve(&mut self, mut held: Option<Message>) -> Result<(), Trouble> {
        let (room, broker) = (Arc::new(Semaphore::new(ROOM_BYTES)), self.broker.clone());
        let lost = |error: io::Error| broker.lost(&error);
        let keep_alive = Duration::from_secs(broker.keep_alive_seconds.into());
        let (mut pinged_at, mut heard_at) = (Instant::now(), Instant::now());
        loop {
            let weight = held.as_ref().map_or(0, weight_of);
            let silent_at = heard_at + keep_alive + broker.timeout;
            tokio::select! {
                biased;
                receipts = self.receipts.recv() => {
                    let Some((packets, done)) = receipts else { return Ok(()) };
                    self.wire.send(packets).await.map_err(lost)?;
                    let _ = done.send(());
                }
                () = sleep_until(pinged_at + keep_alive / 2), if !keep_alive.is_zero() => {
                    self.wire.send([Packet::PingReq]).await.map_err(lost)?;
                    pinged_at = Instant::now();
                }
                Ok(share) = room.clone().acquire_many_owned(weight), if held.is_some() => {
                    self.deliver(Ok((held.take().expect("the branch is for a held message"), share)));
                    // Nothing could be heard while nothing was read.
                    heard_at = Instant::now();
                }
                incoming = self.wire.next(), if held.is_none() => {
                    heard_at = Instant::now();
                    match incoming.map_err(lost)? {
                        Incoming::Message(message) => held = Some(message),
                        Incoming::Other(Packet::PubRel(release)) => {
                            self.wire.send([Packet::PubComp(PubComp::new(release.pkid))]).await.map_err(lost)?;
                        }
                        Incoming::Other(Packet::SubAck(answer)) => granted(&answer)?,
                        Incoming::Other(_) => {}
                    }
                }
                () = sleep_until(silent_at), if held.is_none() && !keep_alive.is_zero() => {
                    return Err(lost(silence()));
                }
            }
        }
    }

    fn deliver(&self, delivery: Delivery) {
        let _ = self.deliveries.send(delivery);
        self.bell.ring();
    }
}

pub fn granted(answer: &SubAck) -> Result<(), Trouble> {
    let refused = |at| Trouble::new("topics", "MQTT_04", format!("The broker refused to send topics[{at}]."));
    answer.return_codes.iter().position(|code| *code == SubscribeReasonCode::Failure).map(refused).map_or(Ok(()), Err)
}

fn weight_of(message: &Message) -> u32 {
    let bytes = OVERHEAD_BYTES + message.topic.len() + message.payload.as_ref().map_or(0, |payload| payload.len());
    bytes.min(ROOM_BYTES) as u32
}
