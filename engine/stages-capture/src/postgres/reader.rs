//! Opening the slot, and reading first the snapshot and then the log.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use jiff::Timestamp;
use millrace_stage::{Context, Output, StageError};
use serde::{Deserialize, Serialize};

use super::follower::Follower;
use super::login::Purpose;
use super::lsn::Lsn;
use super::records::{Bundle, Contents, Stamp};
use super::slot::Slot;
use super::stream::end_of_log;
use super::wire::{Failure, Outcome, Wire, quoted_name};
use super::{Plan, Start};
use crate::origin::{Advance, Reader};
use crate::relay::Relay;
use crate::snapshot::{PREVIEW_ROWS, Part, Piece, Progress, Snapshot};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Offset {
    /// Each transaction that was committed before it has been read.
    pub lsn: Lsn,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transaction: Option<Partial>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<Progress>,
}

/// The next transaction, and how many of its changes have been read.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Partial {
    pub commit: Lsn,
    pub changes: u64,
}

pub struct PostgresReader {
    plan: Arc<Plan>,
    context: Context,
    offset: Offset,
    /// Where the slot stood. An earlier offset is of a slot that has been removed, and must not be acknowledged.
    floor: Lsn,
    phase: Phase,
}

enum Phase {
    Snapshot { snapshot: Box<Snapshot<Wire>>, position: Lsn, stamp: Stamp },
    Log(Box<Follower>),
}

impl Offset {
    pub fn pass(&mut self, lsn: Lsn) {
        self.lsn = self.lsn.max(lsn);
        self.transaction.take_if(|partial| partial.commit < lsn);
        self.snapshot.take_if(|progress| progress.is_spent_at(lsn.0));
    }
}

impl PostgresReader {
    pub(super) async fn open(plan: Arc<Plan>, saved: Option<Offset>, context: &Context) -> Result<Self, StageError> {
        let mut wire = plan.server.connect(Purpose::Replication).await?;
        let saved = saved.filter(|_| !plan.is_temporary);
        let floor = claim_slot(&plan, &mut wire, saved.as_ref().map(|saved| saved.lsn), context).await?;
        let is_new = saved.is_none();
        let mut offset = saved.unwrap_or_else(|| first_offset(&plan.start, floor, context));
        let end = end_of_log(&mut wire).await.map_err(failed_to_open)?;
        if offset.lsn > end.max(floor) {
            let remedy = "It may have been restored from a backup. Reset the origin, or correct where it starts.";
            return Err(StageError::new(
                "JDBC_408",
                format!("The server's log ends at {end}, before {}. {remedy}", offset.lsn),
            ));
        }
        let phase = match offset.snapshot.as_mut().filter(|progress| !progress.is_finished()) {
            Some(progress) => {
                let position = Slot::begin_snapshot(&mut wire).await.map_err(failed_snapshot)?;
                if is_new {
                    offset.lsn = position;
                }
                snapshot(&plan, wire, progress, position, context).await.map_err(failed_snapshot)?
            }
            None => Phase::Log(Box::new(Follower::start(plan.clone(), wire, offset.lsn, context))),
        };
        Ok(Self { plan, context: context.clone(), offset, floor, phase })
    }

    /// Some rows of the tables, as if they had just been inserted. It needs no slot and no publication.
    pub(super) async fn preview(plan: Arc<Plan>, context: &Context) -> Result<Self, StageError> {
        let mut wire = plan.server.connect(Purpose::Replication).await?;
        let position = end_of_log(&mut wire).await.map_err(failed_to_open)?;
        wire.run("BEGIN READ ONLY").await.map_err(failed_snapshot)?;
        let phase =
            snapshot(&plan, wire, &mut Progress::default(), position, context).await.map_err(failed_snapshot)?;
        Ok(Self { plan, context: context.clone(), offset: Offset::default(), floor: position, phase })
    }
}

impl Reader for PostgresReader {
    type Offset = Offset;

    fn advance(&mut self, output: &mut Output) -> Result<Advance, StageError> {
        let (snapshot, position, stamp) = match &mut self.phase {
            Phase::Log(follower) => return follower.advance(&mut self.offset, output),
            Phase::Snapshot { snapshot, position, stamp } => (snapshot, *position, &*stamp),
        };
        let (progress, contents) = (self.offset.snapshot.get_or_insert_default(), self.plan.contents);
        let flow = snapshot.advance(progress, &self.context, output, |table, change, number| match contents {
            Contents::Operation => stamp.operation(table, change, position, number),
            Contents::Transaction => {
                let mut bundle = Bundle::default();
                bundle.add(table, change);
                stamp.transaction(bundle, position, number, false)
            }
        })?;
        Ok(match flow {
            ControlFlow::Continue(advance) => advance,
            ControlFlow::Break(wire) => {
                self.phase =
                    Phase::Log(Box::new(Follower::start(self.plan.clone(), wire, self.offset.lsn, &self.context)));
                Advance::Made
            }
        })
    }

    fn offset(&self) -> &Offset {
        &self.offset
    }

    fn acknowledge(&mut self, offset: Offset) {
        if let Phase::Log(follower) = &self.phase {
            follower.stream.acknowledge(offset.lsn.clamp(self.floor, self.offset.lsn));
        }
    }
}

/// Makes the publications and then the slot, where they are missing. It tells where the slot stands.
async fn claim_slot(plan: &Plan, wire: &mut Wire, saved: Option<Lsn>, context: &Context) -> Result<Lsn, StageError> {
    let name = &plan.slot;
    let slot = Slot::find_free(wire, name).await?;
    Slot::check_continuity(slot.as_ref(), name, saved)?;
    if slot.is_some() && plan.is_temporary {
        let message = format!("There is a lasting slot named {name}. Drop it, or give the temporary one another name.");
        return Err(StageError::new("JDBC_407", message));
    }
    let published = plan.selection.publish(wire, name, &context.log).await;
    published.map_err(|failure| failure.ending_run("JDBC_413", "Publishing the tables failed"))?;
    if let Some(slot) = slot {
        return Ok(slot.confirmed);
    }
    let position = Slot::create(wire, name, plan.is_temporary).await.map_err(failed_to_open)?;
    context.log.info(format_args!("The slot {name} is made, at {position}."));
    Ok(position)
}

fn first_offset(start: &Start, slot: Lsn, context: &Context) -> Offset {
    let asked = if let Start::Lsn(asked) = *start { asked } else { slot };
    if asked < slot {
        context
            .log
            .warn(format_args!("The slot has nothing before {slot}, so reading starts there and not at {asked}."));
    }
    Offset {
        lsn: asked.max(slot),
        transaction: None,
        snapshot: matches!(start, Start::Snapshot).then(Progress::default),
    }
}

/// Of what the transaction that is open on `wire` sees.
async fn snapshot(
    plan: &Plan,
    mut wire: Wire,
    progress: &mut Progress,
    position: Lsn,
    context: &Context,
) -> Outcome<Phase> {
    let mut listed = plan.selection.list(&mut wire).await?;
    listed.retain(|table| table.is_readable || !context.is_preview);
    let (mut catalog, mut tables) = (plan.catalog(context), Vec::new());
    for table in &listed {
        // A table that is rewritten or truncated looks empty to an older snapshot. This read's lock keeps that off.
        wire.run(&format!("SELECT FROM {} LIMIT 0", table.source())).await?;
    }
    for table in &listed {
        tables.push(Arc::new(catalog.describe_listed(&mut wire, table).await?));
    }
    let listed: HashMap<_, _> = listed.iter().map(|table| (&table.name, table)).collect();
    let limit = if context.is_preview { format!(" LIMIT {PREVIEW_ROWS}") } else { String::new() };
    let query = |part: &Part| {
        let (table, columns) = (listed[&part.table.name], part.table.columns.iter());
        let columns: Vec<_> = columns.map(|column| quoted_name(&column.name)).collect();
        let clauses = part.clauses(table.filter.as_deref(), quoted_name);
        format!("SELECT {} FROM {}{clauses}{limit}", columns.join(", "), table.source())
    };
    let parts = progress.plan(tables, position.0);
    let queries: Vec<_> = parts.iter().map(query).collect();
    let relay = Relay::start(context, |sender| async move {
        for (at, query) in queries.iter().enumerate() {
            wire.ask(query).await.map_err(failed_snapshot)?;
            while let Some(row) = wire.next_row().await.map_err(failed_snapshot)? {
                sender.send_row(at, row).await;
            }
        }
        wire.run("COMMIT").await.map_err(failed_snapshot)?;
        sender.send(Piece::End(wire), 0).await;
        Ok(())
    });
    let stamp = Stamp::new(None, Timestamp::now().round(jiff::Unit::Microsecond).map_err(Failure::new)?, context);
    Ok(Phase::Snapshot { snapshot: Box::new(Snapshot::new(parts, relay)), position, stamp })
}

fn failed_to_open(failure: Failure) -> StageError {
    failure.ending_run("JDBC_413", "Opening the slot failed")
}

fn failed_snapshot(failure: Failure) -> StageError {
    failure.ending_run("JDBC_77", "The snapshot failed")
}
