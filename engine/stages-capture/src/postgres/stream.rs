//! A slot's stream. A task of its own keeps the connection alive, however long the pipeline takes over a batch.

use std::sync::mpsc as blocking;
use std::time::Duration;

use bytes::{BufMut, BytesMut};
use jiff::Timestamp;
use millrace_stage::{Context, Permit, StageError};
use tokio::sync::watch;
use tokio::time::timeout;

use super::lsn::Lsn;
use super::pgoutput::{EPOCH_MICROS, Message};
use super::wire::{Failure, Inbox, Outbox, Outcome, Wire, quoted_name, quoted_text};
use crate::relay::{Relay, Sender};

const STATUS_INTERVAL: Duration = Duration::from_secs(1);
/// Each status asks for an answer, but a server that is passing over a large transaction gives few.
const LONGEST_SILENCE: Duration = Duration::from_secs(300);
const GOODBYE: Duration = Duration::from_secs(2);

pub enum Arrival {
    /// Comes first, with the end of the server's log.
    Start(Lsn),
    Message(Message),
}

pub struct Stream {
    pub relay: Relay<Arrival>,
    /// Dropping it ends the stream.
    acknowledged: Option<watch::Sender<Lsn>>,
    ended: blocking::Receiver<()>,
    permit: Permit,
}

impl Stream {
    /// Of the transactions that are committed at `from` or later.
    pub fn start(wire: Wire, slot: &str, publications: &[String], from: Lsn, context: &Context) -> Self {
        let publications: Vec<_> = publications.iter().map(|name| quoted_name(name)).collect();
        let command = format!(
            "START_REPLICATION SLOT {} LOGICAL {from} (proto_version '1', publication_names {})",
            quoted_name(slot),
            quoted_text(&publications.join(","))
        );
        // The server ignores the position 0.
        let ((acknowledged, positions), (ending, ended)) = (watch::channel(Lsn(0)), blocking::channel());
        let relay = Relay::start(context, |sender| async move {
            let _ending = ending;
            follow(wire, &command, sender, positions).await.map_err(explained)
        });
        Self { relay, acknowledged: Some(acknowledged), ended, permit: context.permit.clone() }
    }

    pub fn acknowledge(&self, lsn: Lsn) {
        if let Some(acknowledged) = self.acknowledged.as_ref().filter(|sent| *sent.borrow() < lsn) {
            acknowledged.send_replace(lsn);
        }
    }
}

impl Drop for Stream {
    /// Gives the server a moment to take the last acknowledgement, and to free the slot.
    fn drop(&mut self) {
        self.acknowledged = None;
        self.relay.close();
        if self.permit.holds() {
            let _ = self.ended.recv_timeout(GOODBYE);
        }
    }
}

async fn follow(
    mut wire: Wire,
    command: &str,
    sender: Sender<Arrival>,
    positions: watch::Receiver<Lsn>,
) -> Outcome<()> {
    let end = end_of_log(&mut wire).await?;
    wire.ask(command).await?;
    while wire.inbox.receive().await?.0 != b'W' {}
    sender.send(Arrival::Start(end), 0).await;
    tokio::try_join!(listen(wire.inbox, sender), report(wire.outbox, positions)).map(drop)
}

/// As far as it has been flushed. It needs a replication connection.
pub async fn end_of_log(wire: &mut Wire) -> Outcome<Lsn> {
    let [_system, _timeline, end] = wire.row("IDENTIFY_SYSTEM").await?;
    end.parse().map_err(Failure::new)
}

async fn listen(mut inbox: Inbox, sender: Sender<Arrival>) -> Outcome<()> {
    let silent = |_| Failure::new(format!("the server has sent nothing for {} s", LONGEST_SILENCE.as_secs()));
    loop {
        match timeout(LONGEST_SILENCE, inbox.receive()).await.map_err(silent)?? {
            (b'd', body) => {
                let bytes = body.0.len();
                sender.send(Arrival::Message(Message::parse(body).ok_or_else(Failure::garbled)?), bytes).await;
            }
            (b'c' | b'C', _) => return Err(Failure::new("the server is shutting down")),
            _ => {}
        }
    }
}

async fn report(mut outbox: Outbox, mut positions: watch::Receiver<Lsn>) -> Outcome<()> {
    loop {
        let is_over = matches!(timeout(STATUS_INTERVAL, positions.changed()).await, Ok(Err(_)));
        let (Lsn(stored), mut status) = (*positions.borrow_and_update(), BytesMut::from(&b"r"[..]));
        // As what was received, flushed and applied.
        (0..3).for_each(|_| status.put_u64(stored));
        status.put_i64(Timestamp::now().as_microsecond() - EPOCH_MICROS);
        status.put_u8(u8::from(!is_over));
        outbox.copy_data(status.freeze()).await?;
        if is_over {
            return outbox.terminate().await;
        }
    }
}

fn explained(failure: Failure) -> StageError {
    match failure.state.as_deref() {
        // The server looks a publication up as it was at the time of each change.
        Some("42704") if failure.message.contains("publication") => {
            let remedy = "It has to be older than the slot's changes. Drop the slot, and reset the origin.";
            StageError::new("JDBC_607", format!("The slot cannot be read: {}. {remedy}", failure.message))
        }
        _ => failure.ending_run("JDBC_607", "Reading the log failed"),
    }
}
