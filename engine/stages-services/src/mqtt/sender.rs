//! Publishing a batch, a window of messages at a time.

use std::collections::HashSet;
use std::io;
use std::time::Instant;

use millrace_connect::{Waiter, reactor};
use millrace_record::Record;
use millrace_stage::{Checkpointed, Context, Destination, Output, SettingError, StageError};
use millrace_stages_basic::formats::Maker;
use rumqttc::{Packet, PubRel, Publish, QoS};

use super::publisher::Messages;
use super::wire::{Broker, Incoming, Wire};
use crate::socket::TRUSTED_IDLE;
use crate::trouble::Trouble;

const WINDOW: usize = 250;
/// A broker holds each QoS 2 message until it is released, and Mosquitto no more than 20 for a client.
const EXACT_WINDOW: usize = 16;

pub(super) struct Sender {
    pub broker: Broker,
    pub client_id: String,
    pub messages: Messages,
    pub maker: Maker,
    pub context: Context,
    /// With when it was last used.
    pub open: Option<(Wire, Instant)>,
}

impl Checkpointed for Sender {
    fn check(&self) -> Result<(), SettingError> {
        Ok(self.broker.check(&Waiter::until_stop(&self.context))?)
    }
}

impl Destination for Sender {
    fn write(&mut self, records: Vec<Record>, output: &mut Output) -> Result<(), StageError> {
        let mut messages = Vec::with_capacity(records.len());
        for record in records {
            match self.messages.of(&record, &self.maker) {
                Ok(message) => messages.push(message),
                Err(error) => output.reject(record, error),
            }
        }
        let (waiter, qos) = (Waiter::until_halt(&self.context), self.messages.qos.qos());
        for window in messages.chunks(if qos == QoS::ExactlyOnce { EXACT_WINDOW } else { WINDOW }) {
            let mut wire = waiter.wait(self.resume())??;
            waiter.wait(publish(&mut wire, window, qos))?.map_err(|error| self.broker.lost(&error))?;
            self.open = Some((wire, Instant::now()));
        }
        Ok(())
    }
}

impl Sender {
    /// Nothing keeps an idle connection alive, so the broker may have closed it.
    async fn resume(&mut self) -> Result<Wire, Trouble> {
        if let Some((mut wire, used_at)) = self.open.take()
            && (used_at.elapsed() < TRUSTED_IDLE || ping(&mut wire).await.is_ok())
        {
            return Ok(wire);
        }
        match self.client_id.as_str() {
            "" => self.broker.visit(0).await,
            id => self.broker.connect(id, true, 0).await,
        }
    }
}

impl Drop for Sender {
    fn drop(&mut self) {
        if let Some((wire, _)) = self.open.take() {
            reactor().spawn(wire.close());
        }
    }
}

async fn publish(wire: &mut Wire, window: &[Publish], qos: QoS) -> io::Result<()> {
    let numbered = (1..).zip(window).map(|(pkid, message)| Packet::Publish(Publish { pkid, ..message.clone() }));
    wire.send(numbered).await?;
    if qos == QoS::AtMostOnce {
        // A broker reads in order, so its answer to this says that it has them all.
        return ping(wire).await;
    }
    let mut awaited: HashSet<u16> = (1..).take(window.len()).collect();
    while !awaited.is_empty() {
        match wire.answer().await? {
            Incoming::Other(Packet::PubAck(answer)) => _ = awaited.remove(&answer.pkid),
            Incoming::Other(Packet::PubComp(answer)) => _ = awaited.remove(&answer.pkid),
            Incoming::Other(Packet::PubRec(answer)) => wire.send([Packet::PubRel(PubRel::new(answer.pkid))]).await?,
            _ => {}
        }
    }
    Ok(())
}

async fn ping(wire: &mut Wire) -> io::Result<()> {
    wire.send([Packet::PingReq]).await?;
    while !matches!(wire.answer().await?, Incoming::Other(Packet::PingResp)) {}
    Ok(())
}
