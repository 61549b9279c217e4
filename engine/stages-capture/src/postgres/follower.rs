//! From a slot's messages to records.

use std::collections::HashMap;
use std::sync::Arc;

use millrace_connect::Waiter;
use millrace_stage::{Context, Output, StageError};

use super::catalog::Catalog;
use super::login::Purpose;
use super::lsn::Lsn;
use super::pgoutput::{Begin, Message, Relation, RowMessage};
use super::reader::{Offset, Partial};
use super::records::{Bundle, Contents, Stamp};
use super::stream::{Arrival, Stream};
use super::wire::{Failure, Wire};
use super::{Plan, Start};
use crate::change::Change;
use crate::events;
use crate::origin::Advance;
use crate::table::{Cell, Table};

pub struct Follower {
    plan: Arc<Plan>,
    context: Context,
    pub stream: Stream,
    catalog: Catalog,
    /// A table that is not selected has none.
    relations: HashMap<u32, (Relation, Option<Table>)>,
    transaction: Option<Transaction>,
    /// The end of the log when the stream began.
    target: Option<Lsn>,
}

struct Transaction {
    commit: Lsn,
    stamp: Stamp,
    /// How many of its changes have come, and how many of them are not to be delivered.
    seen: u64,
    to_skip: u64,
    bundle: Bundle,
}

impl Follower {
    pub(super) fn start(plan: Arc<Plan>, wire: Wire, from: Lsn, context: &Context) -> Self {
        let stream = Stream::start(wire, &plan.slot, &plan.selection.publications(&plan.slot), from, context);
        let (catalog, context) = (plan.catalog(context), context.clone());
        Self { plan, context, stream, catalog, relations: HashMap::new(), transaction: None, target: None }
    }

    pub fn advance(&mut self, offset: &mut Offset, output: &mut Output) -> Result<Advance, StageError> {
        let message = match self.stream.relay.take()? {
            Some(Arrival::Message(message)) => message,
            Some(Arrival::Start(end)) => {
                self.target = Some(end);
                return Ok(Advance::Made);
            }
            None if self.transaction.is_none() && self.target.is_some_and(|end| offset.lsn >= end) => {
                return Ok(Advance::CaughtUp);
            }
            None => return Ok(Advance::Behind),
        };
        if self.makes_event(&message) {
            self.transaction.iter_mut().for_each(|open| open.flush(offset, output));
            if output.count() > 0 {
                self.stream.relay.put_back(Arrival::Message(message));
                return Ok(Advance::Deferred);
            }
        }
        match message {
            Message::Keepalive(sent) if self.transaction.is_none() => offset.pass(sent),
            Message::Keepalive(_) | Message::Other => {}
            Message::Begin(begin) => self.transaction = Some(self.begin(begin, offset)),
            Message::Commit(end) => {
                let Transaction { stamp, bundle, seen, .. } = self.transaction.take().ok_or_else(out_of_order)?;
                if !bundle.is_empty() {
                    output.hand_on(stamp.transaction(bundle, end, seen, false));
                }
                offset.pass(end);
            }
            Message::Relation(relation) => self.learn(relation, output)?,
            Message::Row(row) => self.change(row, offset, output)?,
            Message::Truncate(relations) => self.truncate(&relations, offset, output)?,
        }
        Ok(Advance::Made)
    }

    fn makes_event(&self, message: &Message) -> bool {
        let selected = |id| self.relations.get(id).filter(|(_, table)| table.is_some()).map(|(relation, _)| relation);
        self.context.wants_events
            && match message {
                Message::Truncate(relations) => relations.iter().any(|id| selected(id).is_some()),
                Message::Relation(new) => selected(&new.id).is_some_and(|old| old.columns != new.columns),
                _ => false,
            }
    }

    fn begin(&self, Begin { commit, time, xid }: Begin, offset: &Offset) -> Transaction {
        let to_skip = match (offset.transaction, &self.plan.start) {
            (_, Start::Time(first)) if time < *first => u64::MAX,
            (Some(partial), _) if partial.commit == commit => partial.changes,
            _ => 0,
        };
        let stamp = Stamp::new(Some(xid), time, &self.context);
        Transaction { commit, stamp, seen: 0, to_skip, bundle: Bundle::default() }
    }

    fn learn(&mut self, relation: Relation, output: &mut Output) -> Result<(), StageError> {
        if self.relations.get(&relation.id).is_some_and(|(known, _)| *known == relation) {
            return Ok(());
        }
        let table = self.plan.selection.includes(&relation.name).then(|| self.describe(&relation)).transpose()?;
        if let (Some((_, Some(old))), Some(new)) = (self.relations.get(&relation.id), &table)
            && !new.has_columns_of(old)
        {
            events::schema_change(new, &self.context, output);
        }
        self.relations.insert(relation.id, (relation, table));
        Ok(())
    }

    fn describe(&mut self, relation: &Relation) -> Result<Table, StageError> {
        if let Some(table) = self.catalog.known(relation) {
            return Ok(table);
        }
        Waiter::until_stop(&self.context).wait(async {
            let mut wire = self.plan.server.connect(Purpose::Queries).await?;
            let table = self.catalog.describe(&mut wire, relation).await;
            wire.close().await;
            table.map_err(|failure| failure.ending_run("JDBC_607", "Describing a table failed"))
        })?
    }

    fn change(&mut self, message: RowMessage, offset: &mut Offset, output: &mut Output) -> Result<(), StageError> {
        let open = self.transaction.as_mut().ok_or_else(out_of_order)?;
        let (relation, table) = self.relations.get(&message.relation).ok_or_else(out_of_order)?;
        // Only now is it known that the full bundle is not the transaction's last.
        if open.bundle.is_full() {
            open.flush(offset, output);
        }
        open.seen += 1;
        let Some(table) = table.as_ref().filter(|_| open.seen > open.to_skip) else { return Ok(()) };
        let lsn = message.lsn;
        let change = change_of(message, relation).ok_or_else(out_of_order)?;
        let news = match &offset.snapshot {
            Some(progress) => progress.screen(table, change, open.commit.0),
            None => Some(change),
        };
        for change in news.into_iter().flat_map(|change| self.plan.operations.select(table, change)) {
            match self.plan.contents {
                Contents::Transaction => open.bundle.add(table, &change),
                Contents::Operation => {
                    output.hand_on(open.stamp.operation(table, &change, lsn, open.seen));
                    open.note_delivery(offset);
                }
            }
        }
        Ok(())
    }

    fn truncate(&mut self, relations: &[u32], offset: &mut Offset, output: &mut Output) -> Result<(), StageError> {
        let open = self.transaction.as_mut().ok_or_else(out_of_order)?;
        open.seen += 1;
        if open.seen <= open.to_skip {
            return Ok(());
        }
        for Table { name, .. } in relations.iter().filter_map(|id| self.relations.get(id)?.1.as_ref()) {
            if offset.snapshot.as_mut().is_none_or(|progress| progress.screen_truncation(name, open.commit.0)) {
                events::truncate(name, &self.context, output);
            }
        }
        if open.bundle.is_empty() {
            open.note_delivery(offset);
        }
        Ok(())
    }
}

impl Transaction {
    /// The position after the commit is not known yet, so the record has that of the commit.
    fn flush(&mut self, offset: &mut Offset, output: &mut Output) {
        if !self.bundle.is_empty() {
            output.hand_on(self.stamp.transaction(std::mem::take(&mut self.bundle), self.commit, self.seen, true));
            self.note_delivery(offset);
        }
    }

    fn note_delivery(&self, offset: &mut Offset) {
        offset.transaction = Some(Partial { commit: self.commit, changes: self.seen });
    }
}

fn change_of(message: RowMessage, relation: &Relation) -> Option<Change> {
    let RowMessage { is_insert, old, new, .. } = message;
    if old.iter().chain(&new).any(|row| row.len() != relation.columns.len()) {
        return None;
    }
    Some(match (old, new) {
        (None, Some(row)) if is_insert => Change::Insert(row),
        (None, Some(row)) => {
            let cells = relation.columns.iter().zip(&row);
            let identity = cells.map(|(column, cell)| if column.is_identity { cell.clone() } else { Cell::Absent });
            Change::update(identity.collect(), row)
        }
        (Some(old), Some(new)) => Change::update(old, new),
        (old, None) => Change::Delete(old?),
    })
}

fn out_of_order() -> StageError {
    Failure::garbled().ending_run("JDBC_607", "Reading the log failed")
}
