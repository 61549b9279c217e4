//! One TCP connection: its messages on their way in, and their acknowledgements on their way out.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use bytes::BufMut;
use millrace_record::java::Charset;
use millrace_record::{Header, Map, Record, RecordError, Source};
use millrace_stage::form::Setting;
use millrace_stage::{Context, Output};
use millrace_stages_basic::formats::Opener;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio::sync::{mpsc, oneshot};
use tokio::time::timeout;

use super::frames::{Frame, Frames};
use super::syslog;
use crate::listen::{Delivery, Door, Service, Stream};
use crate::message;
use crate::template::{Scene, Template};

const READ_BYTES: usize = 32 * 1024;
/// How many reads of one connection may wait for their commit. Then TCP holds the sender back.
const READS_AHEAD: usize = 64;

pub struct Protocol {
    pub separator: Option<Vec<u8>>,
    pub max_message: usize,
    pub patience: Duration,
    pub content: Content,
    pub record_ack: Template,
    pub batch_ack: Template,
    pub ack_charset: Charset,
    pub context: Context,
}

pub enum Content {
    Syslog(Charset),
    Format(Opener),
}

/// The messages that one read completed.
struct Burst {
    protocol: Arc<Protocol>,
    door: Door,
    name: Arc<str>,
    /// Each with its number in the connection.
    frames: VecDeque<(u64, Frame)>,
    records: i64,
    acks: String,
    sender: oneshot::Sender<String>,
}

impl Service for Protocol {
    async fn serve(self: Arc<Self>, stream: Box<dyn Stream>, door: Door) {
        let ((incoming, outgoing), (promises, promised)) = (tokio::io::split(stream), mpsc::channel(READS_AHEAD));
        let receiving = door.closing.run_until_cancelled(self.receive(incoming, &door, promises));
        tokio::join!(receiving, self.acknowledge(outgoing, promised));
    }
}

impl Protocol {
    async fn receive(
        self: &Arc<Self>,
        mut incoming: impl AsyncRead + Unpin,
        door: &Door,
        promises: mpsc::Sender<oneshot::Receiver<String>>,
    ) {
        let (mut frames, mut numbers) = (Frames::new(self.separator.clone(), self.max_message), 0..);
        let name: Arc<str> = format!("{}-{}", door.sender, jiff::Timestamp::now().as_millisecond()).into();
        let mut is_open = true;
        while is_open && let Ok(promise) = promises.reserve().await {
            frames.buffer.reserve(READ_BYTES);
            let read = timeout(self.patience, incoming.read_buf(&mut (&mut frames.buffer).limit(READ_BYTES))).await;
            let mut taken: Vec<_> = std::iter::from_fn(|| frames.take()).collect();
            is_open = matches!(read, Ok(Ok(1..))) && !frames.is_lost();
            // A sender that waits for acknowledgements will send a broken message again.
            if !is_open && self.record_ack.is_blank() && self.batch_ack.is_blank() {
                taken.extend(frames.rest());
            }
            if !taken.is_empty() {
                let (sender, acks) = oneshot::channel();
                promise.send(acks);
                let frames = taken.into_iter().zip(&mut numbers).map(|(frame, number)| (number, frame)).collect();
                let (protocol, name) = (self.clone(), name.clone());
                door.deliver(Burst {
                    protocol,
                    door: door.clone(),
                    name,
                    frames,
                    records: 0,
                    acks: String::new(),
                    sender,
                })
                .await;
            }
        }
    }

    /// A sender that has stopped listening may still have messages to be read, so a failed write ends nothing.
    async fn acknowledge(
        &self,
        mut outgoing: impl AsyncWrite + Unpin,
        mut promised: mpsc::Receiver<oneshot::Receiver<String>>,
    ) {
        let mut is_heard = true;
        while let Some(promise) = promised.recv().await
            && let Ok(acks) = promise.await
        {
            if is_heard && !acks.is_empty() {
                let write = async {
                    outgoing.write_all(&self.ack_charset.encode(&acks)).await?;
                    outgoing.flush().await
                };
                is_heard = matches!(timeout(self.patience, write).await, Ok(Ok(())));
            }
        }
        _ = timeout(self.patience, outgoing.shutdown()).await;
    }
}

impl Burst {
    /// Each record, and its error if it has one.
    fn read(&self, number: u64, frame: Frame) -> Vec<(Record, Option<RecordError>)> {
        let name = format!("{}-{number}", self.name);
        let source = Source { name, creator: self.protocol.context.stage_id.clone(), ..Source::default() };
        let (text, fields) = match (frame, &self.protocol.content) {
            (Frame::Whole(bytes), Content::Format(opener)) => {
                let read = message::parse(opener, bytes, source).map(|item| match item {
                    Ok(record) => (record, None),
                    Err(bad) => (bad.record, Some(RecordError::new("TCP_08", bad.error.message))),
                });
                return read.collect();
            }
            (Frame::Whole(bytes), Content::Syslog(charset)) => {
                let text = charset.decode(&bytes);
                let fields = syslog::parse(&text, self.door.sender, self.door.receiver);
                (text, fields)
            }
            (Frame::Bad(bytes, cause), _) => {
                (String::from_utf8_lossy(&bytes).into_owned(), Err(RecordError::new("TCP_07", cause)))
            }
        };
        let record = |fields: Map| Record::with_header(fields.into(), Header::new(Arc::new(source), 0));
        vec![match fields {
            Ok(fields) => (record(fields), None),
            Err(error) => (record(Map::from_iter([("text", text.into())])), Some(error)),
        }]
    }

    fn add_ack(&mut self, ack: &Template, record: Option<&Record>) -> Result<(), RecordError> {
        let text = ack.text(Scene { record, number: Some(self.records) });
        self.acks += &text
            .map_err(|cause| RecordError::new("TCP_36", format!("The acknowledgement cannot be made: {cause}.")))?;
        Ok(())
    }
}

impl Delivery for Burst {
    fn give(&mut self, output: &mut Output) -> bool {
        let protocol = self.protocol.clone();
        while !output.is_full()
            && let Some((number, frame)) = self.frames.pop_front()
        {
            let mut records = self.read(number, frame).into_iter().peekable();
            if records.peek().is_none() && self.frames.is_empty() && self.records > 0 {
                _ = self.add_ack(&protocol.batch_ack, None);
            }
            while let Some((record, error)) = records.next() {
                self.records += 1;
                let mut acked = self.add_ack(&protocol.record_ack, Some(&record));
                if records.peek().is_none() && self.frames.is_empty() {
                    acked = acked.and(self.add_ack(&protocol.batch_ack, Some(&record)));
                }
                match error.or(acked.err()) {
                    Some(error) => output.reject(record, error),
                    None => output.emit(record),
                }
            }
        }
        self.frames.is_empty()
    }

    fn acknowledge(self: Box<Self>) {
        // The connection may have ended.
        _ = self.sender.send(self.acks);
    }
}
