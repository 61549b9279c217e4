//! From the log's events to records.

use std::sync::Arc;

use millrace_stage::{Context, Output, StageError};
use mysql_async::binlog::events::Event;

use super::event::{Meaning, Rows};
use super::gtids::Gtid;
use super::maps::{Mapped, Maps};
use super::offset::{Offset, Partial, rank};
use super::records::{Place, Stamp};
use super::server::Server;
use super::statement::Statement;
use super::stream::{self, Arrival};
use super::{Plan, cells};
use crate::change::Change;
use crate::events;
use crate::origin::Advance;
use crate::relay::Relay;

pub struct Follower {
    plan: Arc<Plan>,
    context: Context,
    relay: Relay<Arrival>,
    has_mysql_gtids: bool,
    maps: Maps,
    /// Where the last event ended.
    file: String,
    position: u32,
    transaction: Option<Transaction>,
    /// It is read a row at a time, since it may have more than a batch takes.
    unpacking: Option<Unpacking>,
    altered: Option<Arc<Mapped>>,
    /// The end of the log when the stream began, until that has been reached.
    target: Option<u64>,
    has_warned: bool,
}

struct Transaction {
    id: String,
    gtid: Option<Gtid>,
    rank: u64,
    has_begun: bool,
    /// The last row that has come, and the last that an earlier run delivered, as in [`Partial`].
    seen: (u64, u64),
    to_skip: (u64, u64),
}

struct Unpacking {
    rows: Rows,
    mapped: Arc<Mapped>,
    stamp: Stamp,
}

impl Follower {
    pub(super) fn start(plan: Arc<Plan>, server: Server, from: &Offset, context: &Context) -> Self {
        // With the id of a running pipeline, a preview would end that one's stream.
        let (server_id, has_mysql_gtids) = (plan.server_id.filter(|_| !context.is_preview), server.has_mysql_gtids());
        Self {
            relay: stream::start(server, from.clone(), server_id, context),
            plan,
            context: context.clone(),
            has_mysql_gtids,
            maps: Maps::default(),
            file: from.file.clone(),
            position: from.position,
            transaction: None,
            unpacking: None,
            altered: None,
            target: Some(u64::MAX),
            has_warned: false,
        }
    }

    pub fn advance(&mut self, offset: &mut Offset, output: &mut Output) -> Result<Advance, StageError> {
        if self.altered.is_some() && output.count() > 0 {
            return Ok(Advance::Deferred);
        } else if let Some(altered) = self.altered.take() {
            events::schema_change(&altered.table, &self.context, output);
        } else if self.unpacking.is_some() {
            self.unpack(offset, output)?;
        } else {
            match self.relay.take()? {
                Some(Arrival::Start(end)) => self.target = Some(end),
                Some(Arrival::Event(event)) => return self.take(event, offset, output),
                None if self.target.is_none() && self.transaction.is_none() => return Ok(Advance::CaughtUp),
                None => return Ok(Advance::Behind),
            }
        }
        Ok(Advance::Made)
    }

    fn take(&mut self, event: Box<Event>, offset: &mut Offset, output: &mut Output) -> Result<Advance, StageError> {
        let meaning = Meaning::of(&event).ok_or_else(|| self.fault("is garbled"))?;
        if matches!(meaning, Meaning::Statement(Statement::Truncate(_))) && output.count() > 0 {
            self.relay.put_back(Arrival::Event(event));
            return Ok(Advance::Deferred);
        }
        // An event that the server makes up, or that was in a compressed transaction, has no place of its own.
        let start = self.position;
        self.position = start.max(event.header().log_pos());
        match meaning {
            Meaning::Rotate { file, position } => {
                (self.file, self.position) = (file, position);
                // The server may yet refuse that position.
                return Ok(Advance::Made);
            }
            Meaning::Start { gtid, has_begun } => {
                self.end(start, offset);
                self.begin(gtid, self.position.saturating_sub(event.header().event_size()), offset).has_begun =
                    has_begun;
            }
            Meaning::Statement(statement) => self.execute(statement, start, offset, output),
            Meaning::Commit => self.end(self.position, offset),
            Meaning::TableMap => {
                // A start that a user gave may be inside a transaction.
                self.begin(None, start, offset).has_begun = true;
                self.altered = self.maps.learn(&event, &self.plan, &self.context)?;
            }
            Meaning::Rows(rows) => self.unpacking = self.receive(rows, &event, offset)?,
            Meaning::UnreadableRows(table, setting) if !matches!(self.maps.get(table), Some(None)) => {
                return Err(self.fault(&format!("was written with {setting} on, and cannot be read")));
            }
            Meaning::Incident => return Err(self.fault("tells that the server has left changes out of its log")),
            Meaning::UnreadableRows(..) | Meaning::Other => {}
        }
        if self.transaction.is_none() {
            self.end(self.position, offset);
        }
        Ok(Advance::Made)
    }

    /// Unless it has been begun.
    fn begin(&mut self, gtid: Option<Gtid>, start: u32, offset: &Offset) -> &mut Transaction {
        self.transaction.get_or_insert_with(|| {
            let id = gtid.as_ref().map_or_else(|| format!("{}:{start}", self.file), ToString::to_string);
            let to_skip = offset.transaction.as_ref().filter(|partial| partial.id == id).map_or((0, 0), |it| it.rows);
            Transaction { id, gtid, rank: rank(&self.file, start), has_begun: false, seen: (0, 0), to_skip }
        })
    }

    /// Moves the offset to this position, past the transaction if there is one.
    fn end(&mut self, position: u32, offset: &mut Offset) {
        if let Some(Transaction { id, gtid, .. }) = self.transaction.take() {
            offset.gtids.iter_mut().zip(gtid).for_each(|(gtids, gtid)| gtids.add(gtid));
            offset.transaction.take_if(|partial| partial.id == id);
            self.maps.end_transaction();
        }
        offset.file.clone_from(&self.file);
        offset.position = position;
        let reached = offset.rank();
        offset.snapshot.take_if(|progress| progress.is_spent_at(reached));
        self.target.take_if(|target| reached >= *target);
    }

    fn execute(&mut self, statement: Statement, start: u32, offset: &mut Offset, output: &mut Output) {
        let open = self.begin(None, start, offset);
        open.has_begun |= statement == Statement::Begin;
        let (rank, is_last) = (open.rank, !open.has_begun || statement == Statement::End);
        match statement {
            Statement::Truncate(name) if self.plan.selection.includes(&name) => {
                let progress = offset.snapshot.as_mut();
                if progress.is_none_or(|progress| progress.screen_truncation(&name, rank)) {
                    events::truncate(&name, &self.context, output);
                }
            }
            Statement::Write if !std::mem::replace(&mut self.has_warned, true) => {
                let place = format!("{}:{start}", self.file);
                self.context.log.warn(format_args!(
                    "At {place}, a session whose binlog_format is not ROW made changes. Those are not read."
                ));
            }
            _ => {}
        }
        if is_last {
            self.end(self.position, offset);
        }
    }

    fn receive(&mut self, rows: Rows, event: &Event, offset: &Offset) -> Result<Option<Unpacking>, StageError> {
        let unmapped =
            self.maps.get(rows.table).ok_or_else(|| self.fault("is inside a statement. Start at a transaction"));
        let (mapped, Some(open)) = (unmapped?, &mut self.transaction) else { return Ok(None) };
        open.seen = (open.seen.0 + 1, 0);
        let Some(mapped) = mapped.filter(|_| open.seen.0 >= open.to_skip.0) else { return Ok(None) };
        let place = Place {
            file: &self.file,
            position: self.position,
            server: event.header().server_id(),
            millis: i64::from(event.header().timestamp()) * 1000,
            gtid: open.gtid.as_ref(),
            earlier: offset.gtids.as_ref().filter(|_| self.has_mysql_gtids),
            number: open.seen.0,
        };
        Ok(Some(Unpacking { rows, mapped, stamp: Stamp::new(&place, &self.context) }))
    }

    fn unpack(&mut self, offset: &mut Offset, output: &mut Output) -> Result<(), StageError> {
        let Some(mut unpacking) = self.unpacking.take().filter(|it| !it.rows.packed.is_empty()) else { return Ok(()) };
        let Unpacking { rows, mapped, stamp } = &mut unpacking;
        let table = &mapped.table;
        let change = next_change(rows, mapped)
            .ok_or_else(|| self.fault(&format!("has a row that does not fit {}", table.name)))?;
        let open = self.transaction.as_mut().expect("rows are received only in one");
        open.seen.1 += 1;
        let news = Some(change).filter(|_| open.seen > open.to_skip).and_then(|change| match &offset.snapshot {
            Some(progress) => progress.screen(table, change, open.rank),
            None => Some(change),
        });
        for change in news.into_iter().flat_map(|change| self.plan.operations.select(table, change)) {
            output.hand_on(stamp.record(&self.plan, table, &change, open.seen.1));
            offset.transaction = Some(Partial { id: open.id.clone(), rows: open.seen });
        }
        self.unpacking = Some(unpacking);
        Ok(())
    }

    fn fault(&self, problem: &str) -> StageError {
        StageError::new("MYSQL_004", format!("The event near {}:{} {problem}.", self.file, self.position))
    }
}

fn next_change(rows: &mut Rows, mapped: &Mapped) -> Option<Change> {
    let size = rows.packed.0.len();
    let mut row = |logged: &Vec<bool>| {
        (logged.len() == mapped.layout.columns.len()).then(|| cells::row(&mut rows.packed, &mapped.layout, logged))?
    };
    let change = match (&rows.before, &rows.after) {
        (Some(before), Some(after)) => Change::update(row(before)?, row(after)?),
        (Some(before), None) => Change::Delete(row(before)?),
        (None, after) => Change::Insert(row(after.as_ref()?)?),
    };
    // Rows of no length would never end.
    (rows.packed.0.len() < size).then_some(change)
}
