//! The rows that the tables hold at one position of the log.

mod progress;

use std::ops::ControlFlow;

use millrace_connect::Waiter;
use millrace_record::Record;
use millrace_stage::{Context, Output, Rejected, StageError};

pub use self::progress::{Part, Progress};
use crate::change::Change;
use crate::events;
use crate::origin::Advance;
use crate::relay::{Relay, Sender};
use crate::table::{Cell, Row, Table};

/// The most rows of one table that a preview asks for.
pub const PREVIEW_ROWS: usize = 1_000;

/// `T` is what its task hands back at the end, such as its connection.
pub struct Snapshot<T> {
    parts: Vec<Part>,
    relay: Relay<Piece<T>>,
    count: u64,
}

pub enum Piece<T> {
    /// Of the part with this index.
    Row(usize, Row),
    End(T),
}

impl<T> Sender<Piece<T>> {
    pub async fn send_row(&self, part: usize, row: Row) {
        let bytes = row.iter().map(Cell::size).sum();
        self.send(Piece::Row(part, row), bytes).await;
    }
}

impl<T: Send + 'static> Snapshot<T> {
    pub fn new(parts: Vec<Part>, relay: Relay<Piece<T>>) -> Self {
        Self { parts, relay, count: 0 }
    }

    /// `record` is also given the row's number.
    pub fn advance(
        &mut self,
        progress: &mut Progress,
        context: &Context,
        output: &mut Output,
        record: impl FnOnce(&Table, &Change, u64) -> Result<Record, Box<Rejected>>,
    ) -> Result<ControlFlow<T, Advance>, StageError> {
        if context.is_preview {
            // It has only one batch.
            self.relay.wait(&Waiter::until_stop(context))?;
        }
        Ok(ControlFlow::Continue(match self.relay.take()? {
            None => Advance::Behind,
            Some(Piece::Row(at, row)) => {
                let Part { table, is_repeat, .. } = &self.parts[at];
                progress.reach(table, &row);
                let change = if *is_repeat { Change::Upsert(row) } else { Change::Insert(row) };
                output.hand_on(record(table, &change, self.count));
                self.count += 1;
                Advance::Made
            }
            Some(Piece::End(_)) if context.is_preview => Advance::Finished,
            Some(end) if output.count() > 0 => {
                self.relay.put_back(end);
                Advance::Deferred
            }
            Some(Piece::End(rest)) => {
                progress.finish();
                events::snapshot_finished(self.count, context, output);
                return Ok(ControlFlow::Break(rest));
            }
        }))
    }
}
