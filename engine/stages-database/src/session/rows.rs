//! A result of any size. A task fetches a little ahead of the reader, and the rest waits at the server.

use futures_util::TryStreamExt;
use millrace_connect::reactor;
use sqlx::{AssertSqlSafe, Executor};
use tokio::sync::mpsc;
use tokio::task::AbortHandle;

use super::driver::{Cells, Driver, on_any};
use super::{Failure, Outcome, Session};
use crate::{Column, ColumnType, Row};

const CHUNK_BYTES: usize = 128 << 10;

/// Dropping it before its end closes the connection.
pub struct Rows {
    session: Session,
    columns: Vec<Column>,
    pieces: mpsc::Receiver<Piece>,
    chunk: String,
    /// Where the chunk's next line starts.
    at: usize,
    _fetching: Fetching,
}

struct Fetching(AbortHandle);

enum Piece {
    Lines(String),
    End(Box<Driver>),
    Failed(sqlx::Error),
}

impl Session {
    /// Runs one SELECT, with no semicolon after it, in whatever transaction is open.
    pub fn stream(mut self, query: &str) -> Outcome<Rows> {
        let columns = self.describe(query)?;
        if columns.is_empty() {
            return Err(Failure::refusal("42000", "this gives no columns, so write a SELECT"));
        }
        let mut driver = self.driver.take().expect("it has just been used");
        let (query, types) = (query.to_owned(), columns.iter().map(|column| column.column_type).collect());
        let (sender, pieces) = mpsc::channel(2);
        let task = reactor().spawn(async move {
            let fetched = fetch(&mut driver, query, types, &sender).await;
            _ = sender.send(fetched.map_or_else(Piece::Failed, |()| Piece::End(Box::new(driver)))).await;
        });
        let fetching = Fetching(task.abort_handle());
        Ok(Rows { session: self, columns, pieces, chunk: String::new(), at: 0, _fetching: fetching })
    }
}

impl Rows {
    pub fn columns(&self) -> &[Column] {
        &self.columns
    }

    pub fn has_more(&mut self) -> Outcome<bool> {
        while self.at == self.chunk.len() && self.session.driver.is_none() {
            match self.session.waiter.wait(self.pieces.recv())? {
                Some(Piece::Lines(lines)) => (self.chunk, self.at) = (lines, 0),
                Some(Piece::End(driver)) => self.session.driver = Some(*driver),
                Some(Piece::Failed(error)) => return Err(error.into()),
                None => return Err(Failure::new("the query has been given up")),
            }
        }
        Ok(self.at < self.chunk.len())
    }

    pub fn next_row(&mut self) -> Outcome<Option<Row<'_>>> {
        if !self.has_more()? {
            return Ok(None);
        }
        let rest = &self.chunk[self.at..];
        let length = memchr::memchr(b'\n', rest.as_bytes()).expect("a chunk is whole lines");
        self.at += length + 1;
        Ok(Some(Row(&rest[..length])))
    }

    /// It can be used again if every row has been read.
    pub fn into_session(self) -> Session {
        self.session
    }
}

impl Drop for Fetching {
    fn drop(&mut self) {
        self.0.abort();
    }
}

async fn fetch(
    driver: &mut Driver,
    query: String,
    types: Vec<ColumnType>,
    sender: &mpsc::Sender<Piece>,
) -> sqlx::Result<()> {
    if let Driver::Postgres(connection) = driver {
        // The query may end in a comment.
        let mut rows = connection.copy_out_raw(&format!("COPY ({query}\n) TO STDOUT")).await?;
        let text = |bytes| String::from_utf8(bytes).map_err(|error| sqlx::Error::Decode(error.into()));
        let mut lines = Vec::new();
        while let Some(row) = rows.try_next().await? {
            lines.extend_from_slice(&row);
            if lines.len() >= CHUNK_BYTES && lines.ends_with(b"\n") {
                let full = std::mem::replace(&mut lines, Vec::with_capacity(CHUNK_BYTES + CHUNK_BYTES / 8));
                _ = sender.send(Piece::Lines(text(full)?)).await;
            }
        }
        _ = sender.send(Piece::Lines(text(lines)?)).await;
        return Ok(());
    }
    let mut lines = String::new();
    on_any!(driver, connection => {
        let mut rows = connection.fetch(AssertSqlSafe(query));
        while let Some(row) = rows.try_next().await? {
            if sqlx::Row::len(&row) != types.len() {
                return Err(sqlx::Error::Io(std::io::Error::other("the query's columns changed as it began")));
            }
            row.push_line(types.iter().copied(), &mut lines);
            if lines.len() >= CHUNK_BYTES {
                _ = sender.send(Piece::Lines(std::mem::take(&mut lines))).await;
            }
        }
    });
    _ = sender.send(Piece::Lines(lines)).await;
    Ok(())
}
