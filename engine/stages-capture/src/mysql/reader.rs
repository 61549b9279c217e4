//! Finding the start, and reading first the snapshot and then the log.

use std::collections::HashMap;
use std::ops::ControlFlow;
use std::sync::Arc;

use jiff::Timestamp;
use millrace_stage::{Context, Output, SettingError, StageError};
use millrace_stages_database::Dialect;
use mysql_async::Value;
use mysql_async::prelude::Queryable;

use super::catalog::Declared;
use super::follower::Follower;
use super::offset::Offset;
use super::records::{Place, Stamp};
use super::server::{Outcome, Server, cause, failed};
use super::{Plan, Start, stream};
use crate::origin::{Advance, Reader};
use crate::relay::{Relay, Sender};
use crate::snapshot::{PREVIEW_ROWS, Part, Piece, Progress, Snapshot};
use crate::table::Cell;

pub struct MySqlReader {
    plan: Arc<Plan>,
    context: Context,
    offset: Offset,
    phase: Phase,
}

enum Phase {
    Snapshot(Box<Snapshot<Server>>, Stamp),
    Log(Box<Follower>),
}

/// Whether the server and the user are set up for this.
pub(super) async fn check(plan: &Plan) -> Result<(), SettingError> {
    let mut server = Server::connect(plan).await?;
    if let Some(remedy) = server.misconfiguration() {
        server.close().await;
        return Err(SettingError::new("url", remedy).with_code("MYSQL_006"));
    }
    let refused =
        |error| SettingError::new("user", format!("The log cannot be read: {}.", cause(&error))).with_code("MYSQL_006");
    let end = Offset { gtids: None, ..server.end_of_log().await.map_err(refused)? };
    let needs_tables = matches!(plan.start, Start::Snapshot);
    if needs_tables && !server.tables().await.map_err(refused)?.iter().any(|name| plan.selection.includes(name)) {
        return Err(SettingError::new("include", "No table matches that the user may read.").with_code("MYSQL_008"));
    }
    let mut stream = stream::request(server, &end, None).await.map_err(refused)?;
    stream::next(&mut stream).await.map_err(refused)?;
    let _ = stream.close().await;
    Ok(())
}

impl MySqlReader {
    pub(super) async fn open(plan: Arc<Plan>, saved: Option<Offset>, context: &Context) -> Result<Self, StageError> {
        let (mut server, failed_snapshot) = (Server::connect(&plan).await?, failed("The snapshot failed"));
        let is_new = saved.is_none();
        let mut offset = match saved {
            Some(saved) => saved,
            None => {
                first_offset(&plan.start, &mut server, context).await.map_err(failed("Finding the start failed"))?
            }
        };
        adopt(&mut offset, &server)?;
        let phase = match offset.snapshot.take_if(|progress| !progress.is_finished()) {
            Some(mut progress) => {
                let at = if context.is_preview {
                    offset.clone()
                } else {
                    server.begin_snapshot().await.map_err(&failed_snapshot)?
                };
                if is_new {
                    offset = server.complete(at.clone()).await.map_err(&failed_snapshot)?;
                }
                let phase = snapshot(&plan, server, &mut progress, &at, context).await.map_err(&failed_snapshot)?;
                offset.snapshot = Some(progress);
                phase
            }
            None => Phase::Log(Box::new(Follower::start(plan.clone(), server, &offset, context))),
        };
        Ok(Self { plan, context: context.clone(), offset, phase })
    }
}

impl Reader for MySqlReader {
    type Offset = Offset;

    fn advance(&mut self, output: &mut Output) -> Result<Advance, StageError> {
        let (snapshot, stamp) = match &mut self.phase {
            Phase::Log(follower) => return follower.advance(&mut self.offset, output),
            Phase::Snapshot(snapshot, stamp) => (snapshot, &*stamp),
        };
        let record = |table: &_, change: &_, number| stamp.record(&self.plan, table, change, number);
        Ok(match snapshot.advance(self.offset.snapshot.get_or_insert_default(), &self.context, output, record)? {
            ControlFlow::Continue(advance) => advance,
            ControlFlow::Break(server) => {
                self.phase =
                    Phase::Log(Box::new(Follower::start(self.plan.clone(), server, &self.offset, &self.context)));
                Advance::Made
            }
        })
    }

    fn offset(&self) -> &Offset {
        &self.offset
    }
}

async fn first_offset(start: &Start, server: &mut Server, context: &Context) -> Outcome<Offset> {
    let offset = match start {
        Start::Position(offset) => return Ok(Offset::clone(offset)),
        Start::Oldest => server.start_of_log().await?,
        Start::Now if !context.is_preview => server.end_of_log().await?,
        Start::Now | Start::Snapshot => {
            return Ok(Offset { snapshot: Some(Progress::default()), ..server.end_of_log().await? });
        }
    };
    server.complete(offset).await
}

/// Makes it an offset on this server, if it can be one.
fn adopt(offset: &mut Offset, server: &Server) -> Result<(), StageError> {
    let other = offset.server.replace(server.id()).filter(|id| *id != server.id());
    let problem = match (&offset.gtids, other) {
        (None, Some(other)) => {
            format!("is a place in the log of the server with the ID {other}, and this is {}", server.id())
        }
        (Some(gtids), _) if !gtids.suits(server.is_mariadb()) => "has GTIDs of the other kind of server".to_owned(),
        (Some(_), _) if !server.is_mariadb() && !server.has_mysql_gtids() => {
            "has GTIDs, and the server's gtid_mode is not ON".to_owned()
        }
        _ => {
            offset.snapshot.iter_mut().filter(|_| other.is_some()).for_each(Progress::forget_positions);
            return Ok(());
        }
    };
    Err(StageError::new("log_lost", format!("The offset {problem}. Reset the origin, or correct where it starts.")))
}

/// Of what the transaction that is open on `server` sees.
async fn snapshot(
    plan: &Plan,
    mut server: Server,
    progress: &mut Progress,
    at: &Offset,
    context: &Context,
) -> Outcome<Phase> {
    let (mut tables, mut selections, zone) = (Vec::new(), HashMap::new(), plan.login.zone(context));
    for name in server.tables().await?.into_iter().filter(|name| plan.selection.includes(name)) {
        let source = format!("{}.{}", Dialect::MySql.name(&name.schema), Dialect::MySql.name(&name.table));
        // The lock of this read keeps the table from being altered before its turn.
        server.run(&format!("SELECT 1 FROM {source} LIMIT 0")).await?;
        let description = server.describe(&name).await?;
        let columns: Vec<_> = description.columns.iter().map(selected).collect();
        selections.insert(name.clone(), format!("SELECT {} FROM {source}", columns.join(", ")));
        tables.push(Arc::new(plan.values.table(name, description.columns.iter(), &description.key, &zone)));
    }
    let limit = if context.is_preview { format!(" LIMIT {PREVIEW_ROWS}") } else { String::new() };
    let query = |part: &Part| {
        format!("{}{}{limit}", selections[&part.table.name], part.clauses(None, |it| Dialect::MySql.name(it)))
    };
    let parts = progress.plan(tables, at.rank());
    let queries: Vec<_> = parts.iter().map(query).collect();
    let (file, position, millis) = (at.file.as_str(), at.position, Timestamp::now().as_millisecond());
    let earlier = at.gtids.as_ref().filter(|_| server.has_mysql_gtids());
    let stamp =
        Stamp::new(&Place { file, position, server: server.id(), millis, gtid: None, earlier, number: 0 }, context);
    let relay = Relay::start(context, |sender| async {
        fetch(server, queries, sender).await.map_err(failed("The snapshot failed"))
    });
    Ok(Phase::Snapshot(Box::new(Snapshot::new(parts, relay)), stamp))
}

/// A query rounds a FLOAT to six digits, and a DOUBLE to those that it declares. The log does neither.
fn selected(column: &Declared) -> String {
    let name = Dialect::MySql.name(&column.name);
    if matches!(column.base(), "float" | "double") { format!("{name} * 1e0") } else { name }
}

async fn fetch(mut server: Server, queries: Vec<String>, sender: Sender<Piece<Server>>) -> Outcome<()> {
    let cell = |value| if let Value::Bytes(bytes) = value { Cell::Value(bytes.into()) } else { Cell::Null };
    for (at, query) in queries.into_iter().enumerate() {
        let mut rows = server.connection.query_iter(query).await?;
        while let Some(row) = rows.next().await? {
            sender.send_row(at, row.unwrap().into_iter().map(cell).collect()).await;
        }
    }
    server.run("COMMIT").await?;
    sender.send(Piece::End(server), 0).await;
    Ok(())
}
