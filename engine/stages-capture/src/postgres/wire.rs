//! A connection in PostgreSQL's own protocol, since the driver of the other stages cannot do replication.

use std::fmt::Display;
use std::io;

use bytes::{Buf, Bytes, BytesMut};
use millrace_stage::{SettingError, StageError};
use millrace_stages_database::Dialect;
use postgres_protocol::message::frontend;
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, ReadHalf, WriteHalf};

use crate::cursor::Cursor;
use crate::table::{Cell, Row};

const HEADER_BYTES: usize = 5;
const READ_BYTES: usize = 64 << 10;
/// The server sends nothing larger.
const MOST_MESSAGE_BYTES: usize = 1 << 30;

pub trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}

impl<S: AsyncRead + AsyncWrite + Send + Unpin> Socket for S {}

pub struct Wire {
    pub inbox: Inbox,
    pub outbox: Outbox,
}

pub struct Inbox {
    socket: ReadHalf<Box<dyn Socket>>,
    buffer: BytesMut,
}

pub struct Outbox(WriteHalf<Box<dyn Socket>>);

#[derive(Debug)]
pub struct Failure {
    /// The SQLSTATE, if it was the server that refused.
    pub state: Option<String>,
    pub message: String,
}

pub type Outcome<T> = Result<T, Failure>;

impl Wire {
    pub fn new(socket: Box<dyn Socket>) -> Self {
        let (socket, outbox) = tokio::io::split(socket);
        Self { inbox: Inbox { socket, buffer: BytesMut::new() }, outbox: Outbox(outbox) }
    }

    /// Its rows are then to be taken with [`Self::next_row`].
    pub async fn ask(&mut self, statements: &str) -> Outcome<()> {
        self.outbox.send(|out| frontend::query(statements, out)).await
    }

    /// None at the end of the answer.
    pub async fn next_row(&mut self) -> Outcome<Option<Row>> {
        loop {
            match self.inbox.receive().await? {
                (b'D', body) => return cells(body).map(Some).ok_or_else(Failure::garbled),
                (b'Z', _) => return Ok(None),
                _ => {}
            }
        }
    }

    /// For short answers. A null is blank.
    pub async fn rows<const N: usize>(&mut self, statements: &str) -> Outcome<Vec<[String; N]>> {
        self.ask(statements).await?;
        let mut rows = Vec::new();
        while let Some(row) = self.next_row().await? {
            rows.push(std::array::from_fn(|at| row.get(at).and_then(Cell::text).unwrap_or_default().to_owned()));
        }
        Ok(rows)
    }

    pub async fn row<const N: usize>(&mut self, statement: &str) -> Outcome<[String; N]> {
        self.rows(statement).await?.pop().ok_or_else(Failure::garbled)
    }

    pub async fn run(&mut self, statements: &str) -> Outcome<()> {
        self.rows::<0>(statements).await.map(drop)
    }

    /// So that the server logs no broken connection.
    pub async fn close(mut self) {
        let _ = self.outbox.terminate().await;
    }
}

impl Inbox {
    /// A message's type and its body. After an error, the connection is of no more use.
    pub async fn receive(&mut self) -> Outcome<(u8, Cursor)> {
        loop {
            let mut wanted = HEADER_BYTES;
            if let Some(&[tag, length @ ..]) = self.buffer.first_chunk::<HEADER_BYTES>() {
                wanted = 1 + u32::from_be_bytes(length) as usize;
                if !(HEADER_BYTES..=MOST_MESSAGE_BYTES).contains(&wanted) {
                    return Err(Failure::garbled());
                }
                if self.buffer.len() >= wanted {
                    self.buffer.advance(HEADER_BYTES);
                    let body = Cursor(self.buffer.split_to(wanted - HEADER_BYTES).freeze());
                    return if tag == b'E' { Err(refusal(body)) } else { Ok((tag, body)) };
                }
            }
            if self.buffer.capacity() < wanted {
                self.buffer.reserve(wanted.max(READ_BYTES));
            }
            if self.socket.read_buf(&mut self.buffer).await? == 0 {
                return Err(Failure::new("the server closed the connection"));
            }
        }
    }
}

impl Outbox {
    pub async fn send(&mut self, write: impl FnOnce(&mut BytesMut) -> io::Result<()>) -> Outcome<()> {
        let mut message = BytesMut::new();
        write(&mut message)?;
        self.0.write_all(&message).await?;
        Ok(self.0.flush().await?)
    }

    pub async fn copy_data(&mut self, data: Bytes) -> Outcome<()> {
        self.send(|out| frontend::CopyData::new(data).map(|message| message.write(out))).await
    }

    pub async fn terminate(&mut self) -> Outcome<()> {
        self.send(|out| {
            frontend::terminate(out);
            Ok(())
        })
        .await
    }
}

impl Failure {
    pub fn new(message: impl Display) -> Self {
        Self { state: None, message: message.to_string() }
    }

    pub fn garbled() -> Self {
        Self::new("the answer is not in PostgreSQL's protocol")
    }

    pub fn at(self, field: &str) -> SettingError {
        SettingError::new(field, format!("The database refused: {}.", self.message)).with_code("JDBC_00")
    }

    /// `what` has failed. A message about data may quote it, so that stays on the engine.
    pub fn ending_run(self, code: &'static str, what: &str) -> StageError {
        match self.state.as_ref().filter(|state| state.starts_with("22")) {
            Some(state) => {
                StageError::new(code, format!("{what} on a value, with SQLSTATE {state}.")).with_detail(self.message)
            }
            None => StageError::new(code, format!("{what}: {}.", self.message)),
        }
    }
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::new(error)
    }
}

pub fn quoted_name(name: &str) -> String {
    Dialect::Postgres.name(name)
}

/// Every connection has `standard_conforming_strings` on.
pub fn quoted_text(text: &str) -> String {
    Dialect::Postgres.text(text)
}

fn cells(mut body: Cursor) -> Option<Row> {
    const NULL: u64 = u32::MAX as u64;
    let cell = |body: &mut Cursor| match body.big(4)? {
        NULL => Some(Cell::Null),
        length => body.bytes(length as usize).map(Cell::Value),
    };
    (0..body.big(2)?).map(|_| cell(&mut body)).collect()
}

fn refusal(mut body: Cursor) -> Failure {
    let (mut state, mut sentences) = (None, Vec::new());
    while let Some((kind, text)) = body.byte().zip(body.text()) {
        match kind {
            b'C' => state = Some(text),
            b'M' | b'D' => sentences.push(text.trim_end_matches('.').to_owned()),
            _ => {}
        }
    }
    Failure { state, message: sentences.join(". ") }
}
